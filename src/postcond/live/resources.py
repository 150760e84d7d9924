"""What the document loaded, from where, and which bytes it got."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from postcond.evidence import Resource
from postcond.evidence.verdict import FAILED
from postcond.live.plan import Plan
from postcond.live.recording import Recording
from postcond.live.session import Message, attempt
from postcond.live.tab import Tab
from postcond.matching.urls import parse

_TYPES = {"navigation": "document", "fetch": "data", "xmlhttprequest": "data", "xhr": "data", "script": "script"}
_TYPES |= {"img": "image", "image": "image", "stylesheet": "style"}
_BY_ENDING = {"css": "style", "js": "script", "mjs": "script"}
_BY_ENDING |= dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp", "avif", "svg", "ico"), "image")


def listed(seen: Message, recording: Recording | None) -> list[Resource]:
    page = parse(seen["url"])
    entries = [*filter(None, [seen.get("navigation")]), *seen["resources"]]
    # The last load of each counts: a request that failed and then succeeded has left the page whole.
    latest = {(entry["name"], entry["initiatorType"] == "navigation"): entry for entry in entries}
    resources = [_from_timing(entry, page.origin if page else "") for entry in latest.values()]
    if recording is None:
        return resources
    exchanges = {exchange.request.url: exchange for exchange in recording.traffic.exchanges}
    for place, resource in enumerate(resources):
        exchange = exchanges.get(resource.url.partition("#")[0])
        status = exchange.request.status if exchange else recording.failures.get(resource.url)
        source = resource.source
        if (
            exchange
            and exchange.request.status is not None
            and (source != "cache" or exchange.source == "service_worker")
        ):
            source = exchange.source or (source if source != "service_worker" else "network")  # type: ignore[assignment]
        resources[place] = replace(
            resource, status=status if resource.status is None else resource.status, source=source
        )
    known = {resource.url for resource in resources}
    failed = [(url, status) for url, status in recording.failures.items() if url not in known]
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
    resources: Sequence[Resource], plan: Plan, tab: Tab, recording: Recording | None
) -> list[Resource]:
    hashed = []
    for resource in resources:
        if any(is_about(resource, plan.contract.urls) is not FAILED for is_about in plan.needs.hashed_loads):
            content = await _content(resource.url.partition("#")[0], tab, recording)
            digests = [hashlib.sha256(one).hexdigest() for one in _encodings(content)] if content else []
            resource = replace(resource, sha256=list(dict.fromkeys(digests)))
        hashed.append(resource)
    return hashed


async def _content(url: str, tab: Tab, recording: Recording | None) -> bytes | str | None:
    for exchange in reversed(recording.traffic.exchanges if recording else []):
        if recording and exchange.request.url == url and (content := await recording.traffic.content_of(exchange)):
            return content
    reply = await attempt(tab.session.send("Page.getResourceContent", frameId=tab.frame, url=url))
    return None if reply is None else base64.b64decode(reply["content"]) if reply["base64Encoded"] else reply["content"]


def _encodings(content: bytes | str) -> Iterator[bytes]:
    if isinstance(content, bytes):
        yield content
        return
    yield content.encode(errors="replace")
    yield content.encode("utf-8-sig", "replace")
    # What a browser assumes when no encoding is stated. Its five undefined bytes decode as themselves.
    with suppress(UnicodeEncodeError):
        yield b"".join(char.encode("latin-1" if char <= "\xff" else "cp1252") for char in content)
