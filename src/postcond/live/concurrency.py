"""Small helpers for work that runs side by side, and may fail in the browser."""

import asyncio
from collections.abc import Awaitable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from postcond.live.errors import BrowserError, Refused

T = TypeVar("T")

# The loop holds a task only weakly.
_running: set["asyncio.Task[Any]"] = set()


def soon(work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
    """Start work that nobody has to wait for, and whose failure in the browser does not matter."""
    task = asyncio.ensure_future(work)
    _running.add(task)
    task.add_done_callback(_forget)
    return task


def _forget(task: "asyncio.Task[Any]") -> None:
    _running.discard(task)
    if not task.cancelled() and not isinstance(task.exception(), BrowserError):
        task.result()


async def attempt(command: Awaitable[T]) -> T | None:
    """The reply, or None from a browser that does not know or cannot do this."""
    with suppress(Refused):
        return await command
    return None


async def together(*work: Awaitable[Any]) -> list[Any]:
    """Like `gather`, but a failure leaves nothing running."""
    tasks = [asyncio.ensure_future(one) for one in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def wait_for(event: asyncio.Event, seconds: float) -> bool:
    """Whether the event was set in time."""
    try:
        async with asyncio.timeout(seconds):
            return await event.wait()
    except TimeoutError:
        return False
