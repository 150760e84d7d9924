"""The WebSocket messages of one step, in bounded memory."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from postcond.effects.polled_sockets import session_of
from postcond.effects.sockets import Conversation, read_message
from postcond.evidence import SeenMessage
from postcond.live.backends import events

MOST_READS = 5_000
MOST_WRITES = 100_000
TEXT_LENGTH = 16 << 20
"""How much text is kept of the writes, and again of the other messages."""
_ENGINE_IO_PING = "2"


class SocketLog:
    """Keeps every message that may be a write, and the first of the others."""

    def __init__(self, wake: Callable[[], object]) -> None:
        self.gap: str | None = None
        self.reads_gap: str | None = None
        self.heard: list[float] = []
        """When we heard of each write, by the monotonic clock."""
        self.last_answered = 0.0
        self._conversation = Conversation()
        self._wake = wake
        self._sockets: dict[str, int] = {}
        self._pinged: set[int] = set()
        self._reads = self._read_length = self._written_length = 0

    @property
    def messages(self) -> list[SeenMessage]:
        return self._conversation.messages

    def note(self, event: events.SocketMessage) -> None:
        text = event.content if isinstance(event.content, str) else None
        socket = self._sockets.setdefault(session_of(event.url) or event.socket, len(self._sockets))
        if (event.direction, text) == ("received", _ENGINE_IO_PING):
            self._pinged.add(socket)
        was_pinged = socket in self._pinged
        for message in read_message(event.direction, text, event.url or "", socket, event.at, was_pinged=was_pinged):
            if message.direction == "sent" and not message.only_reads:
                self._note_write(message, len(text or ""))
                continue
            self._reads, self._read_length = self._reads + 1, self._read_length + len(text or "")
            has_room = self._reads <= MOST_READS and self._read_length <= TEXT_LENGTH
            if not has_room:
                self.reads_gap = "too many socket messages came in to keep them all"
            if self._conversation.add(message, keep=has_room):
                self.last_answered = time.monotonic()
            if not message.only_reads:
                self._wake()

    def _note_write(self, message: SeenMessage, length: int) -> None:
        if len(self.heard) >= MOST_WRITES:
            self.gap = f"only the first {MOST_WRITES:,} socket messages were recorded"
            return
        self._written_length += length
        self._conversation.add(message if self._written_length <= TEXT_LENGTH else replace(message, body=None))
        self.heard.append(time.monotonic())
        self._wake()
