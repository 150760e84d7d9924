"""What the document loaded, from where, and which bytes it got."""

import hashlib
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from postcond.evidence import Resource
from postcond.evidence.verdict import FAILED
from postcond.live.backends.base import Message
from postcond.live.backends.events import TOP, BrowserEvent, LoadFailed, Navigated
from postcond.live.plan import Plan
from postcond.live.traffic import Exchange
from postcond.matching.urls import parse

_TYPES = {"navigation": "document", "fetch": "data", "xmlhttprequest": "data", "xhr": "data", "script": "script"}
_TYPES |= {"img": "image", "image": "image", "stylesheet": "style"}
_BY_ENDING = {"css": "style", "js": "script", "mjs": "script"}
_BY_ENDING |= dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp", "avif", "svg", "ico"), "image")


class FailedLoads:
    """Collects the loads that the tab's document has failed. Its own timing entries leave some of them out."""

    def __init__(self, tab: str) -> None:
        self.statuses: dict[str, int] = {}
        """By URL; 0 for no answer."""
        self._tab = tab

    def note(self, event: BrowserEvent) -> None:
        if isinstance(event, LoadFailed):
            self.statuses[event.url] = event.status
        elif isinstance(event, Navigated) and (event.tab, event.frame) == (self._tab, TOP):
            self.statuses.clear()


def listed(seen: Message, exchanges: Sequence[Exchange], failures: Mapping[str, int]) -> list[Resource]:
    """The page's own timing entries, filled in from what the recorder heard."""
    page = parse(seen["url"])
    entries = [*filter(None, [seen.get("navigation")]), *seen["resources"]]
    # The last load of each counts: a request that failed and then succeeded has left the page whole.
    latest = {(entry["name"], entry["initiatorType"] == "navigation"): entry for entry in entries}
    resources = [_from_timing(entry, page.origin if page else "") for entry in latest.values()]
    by_url = {exchange.request.url: exchange for exchange in exchanges}
    for place, resource in enumerate(resources):
        exchange = by_url.get(resource.url.partition("#")[0])
        status = exchange.request.status if exchange else failures.get(resource.url)
        source, by = resource.source, exchange.answered_by if exchange else None
        if by == "service_worker" or by == "cache":
            source = by
        elif by and source == "service_worker":
            source = "network"
        resources[place] = replace(
            resource, status=status if resource.status is None else resource.status, source=source
        )
    known = {resource.url for resource in resources}
    failed = [(url, status) for url, status in failures.items() if url not in known]
    return resources + [Resource(url, _type_of(url, "other", "data"), status) for url, status in failed]


def _type_of(url: str, initiator: str, otherwise: str = "other") -> str:
    ending = url.partition("?")[0].rpartition(".")[2].lower()
    return _TYPES.get(initiator) or _BY_ENDING.get(ending, otherwise)


def _from_timing(entry: Message, origin: str) -> Resource:
    parts = parse(entry["name"])
    is_own = parts is not None and parts.origin == origin
    # Another origin's entry reads 0 for whatever that origin has not agreed to share.
    status = entry["responseStatus"] or (0 if is_own else None)
    kind = _type_of(entry["name"], entry["initiatorType"])
    if entry["fromWorker"] or entry.get("deliveryType") == "cache-storage":
        return Resource(entry["name"], kind, status, "service_worker")
    if entry.get("deliveryType") == "cache":
        return Resource(entry["name"], kind, status, "cache")
    return Resource(entry["name"], kind, status, "network" if entry["transferSize"] else None)


async def with_hashes(
    resources: Sequence[Resource], plan: Plan, content_of: Callable[[str], Awaitable[bytes | str | None]]
) -> list[Resource]:
    """The same, with the hashes of those that the contract asks about."""
    hashed = []
    for resource in resources:
        if any(is_about(resource, plan.contract.urls) is not FAILED for is_about in plan.needs.hashed_loads):
            content = await content_of(resource.url.partition("#")[0])
            digests = [hashlib.sha256(one).hexdigest() for one in _encodings(content)] if content else []
            resource = replace(resource, sha256=list(dict.fromkeys(digests)))
        hashed.append(resource)
    return hashed


def _encodings(content: bytes | str) -> Iterator[bytes]:
    if isinstance(content, bytes):
        yield content
        return
    yield content.encode(errors="replace")
    yield content.encode("utf-8-sig", "replace")
    # What a browser assumes when no encoding is stated. Its five undefined bytes decode as themselves.
    with suppress(UnicodeEncodeError):
        yield b"".join(char.encode("latin-1" if char <= "\xff" else "cp1252") for char in content)
