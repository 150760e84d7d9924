"""Hearing of secrets as they are typed. A login page is usually gone, with its probe, before the next look."""

from collections.abc import Coroutine
from typing import Any

import msgspec

from postcond.live.backends.base import Message
from postcond.live.backends.cdp.session import Session
from postcond.live.backends.events import Listener, SecretsTyped
from postcond.live.concurrency import attempt
from postcond.live.script import secrets_source

_BINDING = "postcondSecrets"
_WORLD = "postcond"


def follow_secrets(session: Session, listener: Listener) -> list[Coroutine[Any, Any, object]]:
    """Listen now, and give the commands to send. Only our isolated world has the binding, so the page cannot see it."""

    def called(event: Message) -> None:
        if event["name"] == _BINDING:
            listener(msgspec.json.decode(event["payload"], type=SecretsTyped))

    session.on("Runtime.bindingCalled", called)
    script = {"source": secrets_source(_BINDING), "worldName": _WORLD, "runImmediately": True}
    return [
        # Without this, and the Page domain, a new document gets neither the script nor the binding.
        session.send("Runtime.enable"),
        attempt(session.send("Runtime.addBinding", name=_BINDING, executionContextName=_WORLD)),
        attempt(session.send("Page.addScriptToEvaluateOnNewDocument", **script)),
    ]
