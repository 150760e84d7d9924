"""The socket messages in a recording."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from postcond._util.decoding import value_of
from postcond.effects.polled_sockets import carries_messages, frames_in, session_of
from postcond.effects.sockets import Conversation, read_message
from postcond.evidence import SeenMessage
from postcond.recorded.attachments import Attachments
from postcond.recorded.entries import Entry, content_of
from postcond.recorded.writes import Recorded

_TEXT_FRAME = 1


def socket_messages(
    sockets: Sequence[Entry], requests: Sequence[Recorded], attachment: Attachments, since: float
) -> tuple[list[SeenMessage], int]:
    """The messages from `since` on, in order of time, and how many sockets have none on record.

    A request that only carries messages is marked as no write of its own.
    """
    messages, unrecorded = [], 0
    numbers: dict[object, int] = {}
    for entry in sockets:
        number = numbers.setdefault(session_of(entry.request.url) or id(entry), len(numbers))
        own = _frames(entry, attachment)
        unrecorded += own is None and entry.response is not None and entry.response.status == 101
        messages += [message for frame in own or () for message in _messages(frame, entry.request.url, number)]
    for one in requests:
        if carries_messages(one.request.url):
            messages += _polled(one, numbers.setdefault(session_of(one.request.url), len(numbers)), attachment)
    messages = [message for message in messages if (message.at or since) >= since]
    conversation = Conversation()
    for message in sorted(messages, key=lambda message: message.at or 0):
        conversation.add(message)
    return conversation.messages, unrecorded


def _polled(one: Recorded, socket: int, attachment: Attachments) -> Iterator[SeenMessage]:
    request, reply = one.request, one.entry.response
    if request.method == "GET":
        arrived = (request.at or 0) + max(one.entry.time or 0, 0) / 1000
        payload = content_of(reply.content if reply else None, attachment)
        for frame in frames_in(payload) if payload else ():
            yield from read_message("received", frame, request.url, socket, arrived)
    elif request.body and request.body.kind in ("text", "json"):
        one.request = replace(request, only_reads=True)
        for frame in frames_in(str(request.body.value)):
            yield from read_message("sent", frame, request.url, socket, request.at)


def _frames(entry: Entry, attachment: Attachments) -> list[Any] | None:
    with suppress(ValueError):
        if isinstance(inline := value_of(bytes(entry.messages)), list):
            return inline
        # A trace keeps them in a file of their own, one to a line.
        if lines := content_of(entry.response.content if entry.response else None, attachment):
            return [value_of(line) for line in lines.splitlines() if line.strip()]
    return None


def _messages(frame: Any, url: str, socket: int) -> Iterator[SeenMessage]:
    if isinstance(frame, dict) and frame.get("type") in ("send", "receive") and frame.get("opcode", 1) in (1, 2):
        text = str(frame.get("data")) if frame.get("opcode", _TEXT_FRAME) == _TEXT_FRAME else None
        at = frame["time"] if isinstance(frame.get("time"), int | float) else None
        # Chrome writes seconds, and Playwright milliseconds.
        seconds = at / 1000 if at and at > 1e11 else at
        yield from read_message("sent" if frame["type"] == "send" else "received", text, url, socket, seconds)
