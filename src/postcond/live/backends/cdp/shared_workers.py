"""Which of the browser's shared workers the run uses, and whether each was heard from its start.

A shared worker is nobody's child. One counts as the run's if it is in the run's profile and has the origin of one of
the run's documents, since only such a document can talk to it.
"""

from collections.abc import Awaitable, Callable

from postcond.live.backends.base import Message
from postcond.live.backends.cdp.scripts import any_script_names
from postcond.live.backends.cdp.session import Session
from postcond.live.backends.events import GapClosed, GapOpened, Listener
from postcond.matching.urls import parse

_MAY_SEND = r"\b(fetch|XMLHttpRequest|WebSocket|WebTransport|EventSource|import|importScripts|eval|Function|Worker)\b"


class SharedWorkers:
    """Keeps each worker of the profile until the run turns out to have its origin."""

    def __init__(self, profile: str | None) -> None:
        self._profile = profile
        self._origins: set[str] = set()
        self._known: set[str] = set()
        self._waiting: list[tuple[str, Callable[[], object]]] = []

    def note_document(self, url: str) -> None:
        """The run has a document from this address."""
        if (origin := _origin_of(url)) not in self._origins:
            self._origins.add(origin)
            waiting, self._waiting = self._waiting, []
            for its_origin, follow in waiting:
                follow() if its_origin == origin else self._waiting.append((its_origin, follow))

    def has_origin(self, url: str) -> bool:
        """Whether one of the run's documents has the origin of this address."""
        return _origin_of(url) in self._origins

    def offer(self, target: Message, follow: Callable[[], object]) -> bool:
        """Call `follow` once the worker is the run's. Returns whether that was now."""
        if target.get("browserContextId") != self._profile or target["targetId"] in self._known:
            return False
        self._known.add(target["targetId"])
        if is_ours := self.has_origin(target["url"]):
            follow()
        else:
            self._waiting.append((_origin_of(target["url"]), follow))
        return is_ours


async def start_shared_worker(
    session: Session, worker: str, start: Callable[[], Awaitable[object]], listener: Listener
) -> None:
    """Start a new worker's session, and close its gap if nothing can have been missed.

    Playwright resumes a shared worker at once, and reports nothing of it. We were in time if we heard its script
    arrive. If not, a script that names no way to send anything has sent nothing.
    """
    heard: list[Message] = []
    session.on("Network.dataReceived", lambda event: heard.append(event) if event["requestId"] == worker else None)
    await start()
    may_have_sent = not heard and await any_script_names(session, _MAY_SEND)
    # The script may have arrived while we were asking.
    if heard or not may_have_sent:
        listener(GapClosed(worker))


def unheard(worker: str) -> GapOpened:
    """The gap that a new shared worker starts with."""
    return GapOpened(worker, "a shared worker started before it could be watched")


def _origin_of(url: str) -> str:
    parts = parse(url.removeprefix("blob:"))
    return parts.origin if parts else ""
