"""One GET, with no redirect followed and no proxy asked."""

import asyncio
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit

MAX_BYTES = 32 * 1024 * 1024

T = TypeVar("T")


class Fetched(NamedTuple):
    """A reply, with its headers by lower-case name."""

    status: int
    headers: Mapping[str, str]
    content: bytes


def fetch(url: str, headers: Mapping[str, str], seconds: float) -> Fetched:
    """Raises OSError, whatever went wrong."""
    import http.client

    parts = urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    try:
        connection = kind(parts.hostname or "", parts.port, timeout=seconds)
        try:
            target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            connection.request("GET", target, headers={name: value.encode() for name, value in headers.items()})
            response = connection.getresponse()
            content = response.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise OSError(f"the reply is larger than {MAX_BYTES >> 20} MiB")
            if response.length:
                raise OSError("the reply was cut short")
            return Fetched(response.status, {name.lower(): value for name, value in response.getheaders()}, content)
        finally:
            connection.close()
    except (http.client.HTTPException, ValueError) as error:
        raise OSError(f"the exchange was not valid HTTP ({type(error).__name__})") from None


async def in_thread(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, work that never ends does not keep the process alive."""
    done: Future[T] = Future()

    def run() -> None:
        if done.set_running_or_notify_cancel():
            try:
                done.set_result(work())
            except Exception as error:  # noqa: BLE001 - raised again in the caller
                done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(done)
