"""Following a recording's writes to their ends, so that each gets the fate that it had live, or an unknown one.

A HAR file has no word for much of this. Where an exporter's marks leave two readings, the one that claims less
is taken.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal

from msgspec.structs import replace

from postcond.effects.replies import is_worth_reading, objection_to, objection_to_onward, onward_address
from postcond.evidence import SeenRequest
from postcond.matching.urls import parse
from postcond.recorded.attachments import Attachments
from postcond.recorded.entries import Entry, content_of, pairs

_NAVIGATION_SECONDS = 0.5
"""How soon after a request was given up a navigation may begin, and still be its cause."""
_CLOCK_SLACK = 0.05


@dataclass(slots=True)
class Recorded:
    """A request, with the entry that it came from."""

    request: SeenRequest
    entry: Entry


def followed_to_their_ends(
    recorded: Sequence[Recorded], attachment: Attachments
) -> tuple[list[SeenRequest], str | None]:
    """The requests, in order, and why writes may be missing from them."""
    recorded = _once_each(recorded)
    has_worker = any(one.entry.service_worker for one in recorded)
    navigations = sorted(one.request.at or 0 for one in recorded if one.request.type == "document")
    # For each address that a write was redirected to, the writes that have yet to arrive there.
    expected: defaultdict[str, deque[SeenRequest]] = defaultdict(deque)
    requests = []
    for number, one in enumerate(recorded):
        request, entry = one.request, one.entry
        write = expected[request.url].popleft() if expected.get(request.url) else None
        if write is None and request.writes:
            write = request = replace(request, chain=number)
        if write is not None:
            request = replace(
                request, chain=write.chain, answered_by=_stand_in(entry, has_worker) if request.writes else None
            )
            if request.state == "cancelled" and not _is_cut_by_navigation(one, navigations):
                request = replace(request, state="failed")
            if request.is_redirect:
                expected[_location(entry)].append(write)
            else:
                request = _with_reply_read(request, write, entry, attachment)
        requests.append(request)
    is_blind = any(map(_is_a_shared_workers_script, recorded))
    return requests, "the page may have started a shared worker, whose requests are not recorded" if is_blind else None


def _once_each(recorded: Sequence[Recorded]) -> list[Recorded]:
    """A request that a service worker passes on is recorded twice. The page's is kept, with the worker's answer."""
    of_workers = [one for one in recorded if one.entry.service_worker]
    if not of_workers:
        return list(recorded)
    of_pages: defaultdict[tuple[str, str], deque[Recorded]] = defaultdict(deque)
    for one in recorded:
        if not one.entry.service_worker:
            of_pages[one.request.method, one.request.url].append(one)
    # A worker hands a form's redirect back to the page. The hop that it does not follow is recorded as aborted.
    handed_back = {
        _location(one.entry) for one in recorded if one.request.type == "document" and one.request.is_redirect
    }
    copies = {id(one) for one in of_workers if one.request.state == "cancelled" and one.request.url in handed_back}
    for one in (one for one in of_workers if id(one) not in copies):
        # The worker's own request begins while the page's is under way.
        began, waiting = one.request.at or 0, of_pages[one.request.method, one.request.url]
        while waiting and _end_of(waiting[0]) + _CLOCK_SLACK < began:
            waiting.popleft()
        if waiting and (waiting[0].request.at or 0) - _CLOCK_SLACK <= began:
            _take_answer(waiting.popleft(), one)
            copies.add(id(one))
    return [one for one in recorded if id(one) not in copies]


def _take_answer(original: Recorded, copy: Recorded) -> None:
    """The worker's copy has the server's status, but often lacks the bodies, which it only streams through."""
    reply, own = copy.entry.response, original.entry.response
    if reply and own and own.content and not (reply.content and (reply.content.size or 0) > 0):
        reply = replace(reply, content=own.content)
    sent = {name: getattr(original.request, name) for name in ("type", "page", "body", "only_reads", "operation")}
    original.request = replace(copy.request, response=original.request.response or copy.request.response, **sent)
    original.entry = replace(copy.entry, response=reply)


def _end_of(one: Recorded) -> float:
    """When a request ended. One with no duration on record never did."""
    return (one.request.at or 0) + (one.entry.time / 1000 if one.entry.time and one.entry.time > 0 else inf)


def _stand_in(entry: Entry, has_worker: bool) -> Literal["service_worker", "driver"] | None:
    reply = entry.response
    if entry.was_fulfilled:
        return "driver"
    if reply is None or (reply.status or 0) <= 0 or entry.service_worker:
        return None
    # Playwright has no mark for it. But no server's address is named, and no byte crossed the network.
    came_from_nowhere = entry.frame and not entry.serverIPAddress and (reply.transferred == 0 or has_worker)
    return "service_worker" if reply.via_service_worker or came_from_nowhere else None


def _is_cut_by_navigation(one: Recorded, navigations: Sequence[float]) -> bool:
    if one.request.type == "document" or one.request.at is None:
        return True
    following = bisect_left(navigations, one.request.at)
    return following < len(navigations) and navigations[following] <= _end_of(one) + _NAVIGATION_SECONDS


def _location(entry: Entry) -> str:
    assert entry.response
    target = parse(entry.response.redirectURL or pairs(entry.response.headers).get("location", ""), entry.request.url)
    return target.href.partition("#")[0] if target else ""


def _with_reply_read(request: SeenRequest, write: SeenRequest, entry: Entry, attachment: Attachments) -> SeenRequest:
    headers = pairs(entry.response.headers) if entry.response else {}
    if objection := objection_to_onward(write, onward_address(headers)):
        return replace(request, objection=objection)
    recorded = entry.response.content if entry.response else None
    kind = (recorded.mimeType or "").lower() if recorded else ""
    if not (recorded and is_worth_reading(request, kind)):
        return request
    content = content_of(recorded, attachment)
    if not content and headers.get("content-length") == "0":
        return request
    # An exporter that leaves out every body still gives its size. Playwright gives -1 for one that it was too late for.
    is_unseen = recorded.size == -1 and bool(entry.response and entry.response.transferred is not None)
    return replace(request, objection=objection_to(write, request, content or None, kind, is_unseen=is_unseen))


def _is_a_shared_workers_script(one: Recorded) -> bool:
    """Playwright does not follow a shared worker. All that it records is a script that is never answered."""
    request, entry = one.request, one.entry
    if not (entry.frame and request.type == "script" and request.state in ("pending", "cancelled")):
        return False
    script, page = parse(request.url), parse(request.page or "")
    # A script of the page itself that was cut off has the browser's usual headers.
    return bool(script and page and script.origin == page.origin) and "user-agent" not in pairs(entry.request.headers)
