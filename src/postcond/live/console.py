"""The console messages of one step."""

from collections.abc import Callable

from postcond.evidence import ConsoleMessage, Signal
from postcond.live.backends.events import BrowserEvent, Logged

MOST_MESSAGES = 1_000


class ConsoleLog:
    """Collects the `console` signal."""

    def __init__(self, wake: Callable[[], object]) -> None:
        self._messages: list[ConsoleMessage] = []
        self._gap: str | None = None
        self._wake = wake

    def note(self, event: BrowserEvent) -> None:
        if not isinstance(event, Logged):
            return
        if len(self._messages) >= MOST_MESSAGES:
            self._gap = f"only the first {MOST_MESSAGES} console messages were recorded"
        else:
            # Playwright passes on half a surrogate pair, which cannot be stored.
            self._messages.append(ConsoleMessage(event.level, event.text.encode(errors="replace").decode()))
            self._wake()

    def signal(self) -> Signal[list[ConsoleMessage]]:
        return Signal(list(self._messages), self._gap)
