"""Socket.IO over HTTP. It starts that way, and stays so where it gets no WebSocket.

A POST carries messages out and a GET brings their answers. The POST's own 200 says nothing of what became of them.
"""

import re

from postcond._util.decoding import text_of
from postcond.matching.urls import query_of

_SEPARATOR = "\x1e"
_LENGTH = re.compile(r"(\d+):")


def carries_messages(url: str) -> bool:
    return "EIO=" in url and "transport=polling" in url


def session_of(url: str | None) -> str | None:
    """What the requests of one connection share with the WebSocket that it moves to."""
    return str(query_of(url).get("sid", "")) or None if url and "EIO=" in url else None


def frames_in(content: bytes | str) -> list[str]:
    """Version 4 of the protocol puts a separator between frames, and version 3 a length before each."""
    payload = content if isinstance(content, str) else text_of(content, "replace")
    frames, start = [], 0
    while length := _LENGTH.match(payload, start):
        start = length.end() + int(length[1])
        frames.append(payload[length.end() : start])
    return frames or payload.split(_SEPARATOR)
