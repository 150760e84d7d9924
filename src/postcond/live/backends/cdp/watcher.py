"""A script that runs in every document of a step, in our isolated world, and reports through a binding.

A binding's calls queue up while a sync caller sleeps, and outlast their document.
"""

import asyncio
import secrets
from collections.abc import Coroutine
from typing import Any

from postcond.live.backends.base import Message
from postcond.live.backends.cdp.session import Session
from postcond.live.backends.events import Listener, PageReported
from postcond.live.concurrency import soon

_WORLD = "postcond"
_STOP_SECONDS = 0.3
_DOCUMENTS_KEPT = 100


class PageWatcher:
    """`source` is a function that is given a function to report with, and returns one that stops it."""

    def __init__(self, source: str, listener: Listener) -> None:
        # Several steps may watch one page at once.
        self._name = f"postcond{secrets.token_hex(4)}"
        self._source = f"globalThis.{self._name}Stop ??= ({source})((text) => globalThis.{self._name}(text))"
        self._listener = listener
        self._documents: dict[tuple[Session, int], None] = {}

    def follow(self, session: Session, tab: str) -> list[Coroutine[Any, Any, object]]:
        """Listen now, and give the commands to send. The Page and Runtime domains have to be on."""

        def called(event: Message) -> None:
            if event["name"] == self._name:
                self._documents[session, event["executionContextId"]] = None
                if len(self._documents) > _DOCUMENTS_KEPT:
                    del self._documents[next(iter(self._documents))]
                self._listener(PageReported(tab, event["payload"]))

        session.on("Runtime.bindingCalled", called)
        script = {"source": self._source, "worldName": _WORLD, "runImmediately": True}
        return [
            session.send("Runtime.addBinding", name=self._name, executionContextName=_WORLD),
            session.send("Page.addScriptToEvaluateOnNewDocument", **script),
        ]

    async def stop(self) -> None:
        """Closing the session would leave it running in the documents that have it."""
        stop = f"globalThis.{self._name}Stop?.()"
        commands = [soon(one.send("Runtime.evaluate", expression=stop, contextId=id_)) for one, id_ in self._documents]
        if commands:
            await asyncio.wait(commands, timeout=_STOP_SECONDS)
