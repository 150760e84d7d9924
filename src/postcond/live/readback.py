"""Server-side evidence: an HTTP GET, or the caller's function.

A read-back is sent from this process with the browser's cookies. A `fetch` in the page would follow redirects
unseen, and could change the browser's cookies and cache.
"""

import asyncio
import hashlib
from collections.abc import Awaitable, Collection
from typing import Any

import msgspec

from postcond._util.decoding import too_deep
from postcond._util.errors import InputError
from postcond._util.text import quote
from postcond.evidence import Reply, Signal, SuppliedValue, absent
from postcond.evidence.bodies import parse_body
from postcond.evidence.network import REDIRECTS
from postcond.live.backends.base import Backend
from postcond.live.fetching import fetch, in_thread
from postcond.matching.urls import parse

MOST_REDIRECTS = 10


def origins_of(urls: Collection[str]) -> set[str]:
    origins = set()
    for url in [urls] if isinstance(urls, str) else urls:
        parts = parse(url)
        if parts is None or not parts.origin.startswith(("http://", "https://")):
            raise InputError(f"{quote(url)} is not an origin; it looks like https://api.shop.test")
        origins.add(parts.origin)
    return origins


async def read_back(
    backend: Backend, url: str, base: str | None, allowed: Collection[str], seconds: float
) -> Signal[Reply]:
    try:
        async with asyncio.timeout(seconds):
            return await _follow(backend, url, base, allowed, seconds)
    except TimeoutError:
        return absent(f"{quote(url)} gave no answer within {seconds:.1f} s")
    except OSError as error:
        return absent(f"{quote(url)} could not be read: {error}")


async def _follow(
    backend: Backend, url: str, base: str | None, allowed: Collection[str], seconds: float
) -> Signal[Reply]:
    agent = await backend.user_agent()
    for hop in range(MOST_REDIRECTS + 1):
        parts = parse(url, base)
        if parts is None or parts.origin not in allowed:
            how = "it was redirected to" if hop else "it would go to"
            why = "which is neither the contract's site nor an origin allowed by the caller"
            return absent(f"{how} {quote(parts.origin if parts else url)}, {why}")
        url = base = parts.href
        cookies = await backend.cookies(url)
        headers = {"User-Agent": agent, "Accept": "application/json, */*;q=0.9", "Cache-Control": "no-cache"}
        if cookies:
            headers["Cookie"] = "; ".join(f"{cookie.name}={cookie.value}" for cookie in cookies)
        answer = await in_thread(lambda u=url, h=headers: fetch(u, h, seconds))  # type: ignore[misc]
        if answer.status not in REDIRECTS or "location" not in answer.headers:
            if answer.headers.get("content-encoding", "identity") != "identity":
                return Signal(Reply(url, answer.status))
            body = parse_body(answer.content, answer.headers.get("content-type", ""))
            return Signal(Reply(url, answer.status, body, hashlib.sha256(answer.content).hexdigest()))
        url = answer.headers["location"]
    return absent(f"it was redirected more than {MOST_REDIRECTS} times")


async def supplied_by(value: Awaitable[object]) -> Signal[SuppliedValue]:
    """What a call of the caller's function gives."""
    try:
        result = await value
    except Exception as error:  # noqa: BLE001 - the caller's database being down is an outage, not our bug
        return absent(f"the function raised {type(error).__name__}: {quote(str(error))}")
    return as_supplied(result)


def as_supplied(value: object) -> Signal[SuppliedValue]:
    try:
        plain = msgspec.json.decode(msgspec.json.Encoder(enc_hook=_as_mapping, decimal_format="number").encode(value))
    except (TypeError, ValueError, RecursionError):
        return absent(f"the function returned a {type(value).__name__}, which is not plain data")
    return absent("the function's value is nested too deeply") if too_deep(plain) else Signal(SuppliedValue(plain))


def _as_mapping(value: Any) -> dict[Any, Any]:
    """A database row, and the like."""
    if not hasattr(value, "keys"):
        raise TypeError
    return dict(value)
