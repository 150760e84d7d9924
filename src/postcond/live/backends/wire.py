"""Numbered JSON commands over a websocket, which is how both protocols travel."""

import asyncio
import itertools
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec

from postcond._util.decoding import value_of
from postcond._util.text import quote
from postcond.live.backends.base import Message
from postcond.live.errors import Gone
from postcond.receipt.secrets import Secrets

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

LOST = "the connection to the browser was lost"

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


class Calls:
    """Commands that await their replies. Each has an owner, so that one session's can be given up alone."""

    def __init__(self) -> None:
        self._ids = itertools.count(1)
        self._waiting: dict[int, tuple[object, asyncio.Future[Message | str]]] = {}

    async def make(self, deliver: Callable[[str], Awaitable[object]], message: Message, owner: object) -> Message:
        """The whole reply, which may be an error. Raises Gone if none can come any more."""
        number, reply = next(self._ids), asyncio.get_running_loop().create_future()
        self._waiting[number] = owner, reply
        try:
            await deliver(msgspec.json.encode({"id": number, **message}).decode())
            answer: Message | str = await reply
        finally:
            del self._waiting[number]
        if isinstance(answer, str):
            raise Gone(answer)
        return answer

    def answer(self, message: Message) -> None:
        if (call := self._waiting.get(message["id"])) and not call[1].done():
            call[1].set_result(message)

    def abandon(self, why: str, owner: object = None) -> None:
        """Give up this owner's commands, or everybody's."""
        for its_owner, reply in self._waiting.values():
            if owner in (None, its_owner) and not reply.done():
                reply.set_result(why)


class Wire:
    """One websocket. Whatever is no reply goes to `on_event`."""

    def __init__(
        self, socket: "ClientConnection", on_event: Callable[[Message], object], on_lost: Callable[[str], object]
    ) -> None:
        self.calls = Calls()
        self._socket = socket
        self._reader = asyncio.ensure_future(self._read(on_event, on_lost))

    @classmethod
    async def open(cls, url: str, on_event: Callable[[Message], object], on_lost: Callable[[str], object]) -> "Wire":
        from websockets.asyncio.client import connect
        from websockets.exceptions import WebSocketException

        is_local = _LOOPBACK.fullmatch(urlsplit(url).hostname or "")
        options: dict[str, Any] = {"max_size": None, "compression": None, "ping_interval": None}
        try:
            socket = await connect(url, open_timeout=None, proxy=None if is_local else True, **options)
        except ImportError:
            advice = "install python-socks[asyncio], or add the host to no_proxy"
            raise Gone(f"{shown(url)} cannot be reached, since a SOCKS proxy is set: {advice}") from None
        except (OSError, EOFError, ValueError, WebSocketException) as error:
            raise no_browser(url, error) from None
        return cls(socket, on_event, on_lost)

    async def call(self, message: Message, owner: object = None) -> Message:
        return await self.calls.make(self._deliver, message, owner)

    async def close(self) -> None:
        self._socket.transport.abort()
        await asyncio.wait([self._reader])

    async def _deliver(self, text: str) -> None:
        from websockets.exceptions import ConnectionClosed

        try:
            await self._socket.send(text)
        except ConnectionClosed:
            raise Gone(LOST) from None

    async def _read(self, on_event: Callable[[Message], object], on_lost: Callable[[str], object]) -> None:
        from websockets.exceptions import ConnectionClosed

        try:
            with suppress(ConnectionClosed):
                while True:
                    message = value_of(await self._socket.recv(), any_depth=True)
                    if "id" in message:
                        self.calls.answer(message)
                    else:
                        on_event(message)
        finally:
            on_lost(LOST)
            self.calls.abandon(LOST)


def no_browser(address: str, error: Exception) -> Gone:
    """The outage to raise when connecting failed with this error."""
    cause = "the connection was refused" if isinstance(error, ConnectionRefusedError) else str(error)
    return Gone(f"no browser answers at {shown(address)}: {cause}")


def shown(url: str) -> str:
    """An address for a message. A hosted browser's has a token in it."""
    return quote(Secrets().mask(url), 200)
