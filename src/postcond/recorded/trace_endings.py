"""Whether the last snapshot of a trace shows how the run ended. A page goes on after the driver's last call."""

from collections.abc import Callable, Iterator

from postcond._util.text import listing, quote
from postcond.evidence import Network
from postcond.recorded.entries import Entry, content_name
from postcond.recorded.snapshots import Snapshot
from postcond.recorded.trace import Trace
from postcond.recorded.trace_methods import INPUTS

_RENDERING_MILLISECONDS = 100
"""A page that has got a reply is given this long to show it."""
_HELD_OPEN_MILLISECONDS = 1000
"""A read that had hung this long at the last click or key was not asked for by it, and is taken for a long poll."""

_END_WITH_A_WAIT = "end the run with a call that waits for the page"
_DATA = ("fetch", "xhr", "eventsource", None)
_CHANGE_THE_PAGE = ("document", "script", "stylesheet", *_DATA)


def why_outdated(trace: Trace, network: Network, is_ignored: Callable[[str], bool]) -> str | None:
    """Why the page may have come to show anything else after the last snapshot."""
    last = trace.log.main_snapshots[-1]
    events = [row for row in trace.log.rows if row.type == "event"]
    closed = {row.params.get("pageId") for row in events if row.method == "pageClosed"}
    if last.pageId in closed and {one.pageId for one in trace.log.main_snapshots} - closed:
        return "the trace's last snapshot is of a tab that was then closed"
    for entry in _page_changing_requests(trace, last, is_ignored):
        if _outlasts(entry, last):
            return f"{_shown(entry)} ended after the trace's last snapshot, or not at all; {_END_WITH_A_WAIT}"
    if not last.is_after_its_call:
        return f"the trace has no snapshot after the driver's last call; {_END_WITH_A_WAIT}"
    at = trace.log.seconds(last.timestamp)
    messages = [one for one in network.messages if not one.only_reads]
    earlier = [(one.direction, one.body) for one in messages if (one.at or 0) <= at]
    if any((one.at or 0) > at and (one.body is None or (one.direction, one.body) not in earlier) for one in messages):
        return "a socket carried something new after the trace's last snapshot"
    return None


def last_reply(trace: Trace, network: Network, is_ignored: Callable[[str], bool]) -> float | None:
    """When the page last got data, by the trace's clock, if that was just before the last snapshot."""
    last = trace.log.main_snapshots[-1]
    ends = [
        _end_of(entry) or 0 for entry in _page_changing_requests(trace, last, is_ignored) if entry.type != "document"
    ]
    ends += [(one.at - trace.log.seconds(0)) * 1000 for one in network.messages if one.at and not one.only_reads]
    return max((end for end in ends if 0 <= last.timestamp - end < _RENDERING_MILLISECONDS), default=None)


def excuses(trace: Trace, is_ignored: Callable[[str], bool]) -> list[str]:
    """Notes on the requests that outlasted the last snapshot, and were taken to change nothing."""
    last, excused = trace.log.main_snapshots[-1], dict[str, list[str]]()
    for entry, excuse in _with_excuses(trace, last, is_ignored):
        if excuse and _outlasts(entry, last):
            excused.setdefault(excuse, []).append(_shown(entry))
    return [f"not waited for, as taken for {why}: {listing(dict.fromkeys(some), 3)}" for why, some in excused.items()]


def _page_changing_requests(trace: Trace, last: Snapshot, is_ignored: Callable[[str], bool]) -> Iterator[Entry]:
    return (entry for entry, excuse in _with_excuses(trace, last, is_ignored) if excuse is None)


def _with_excuses(
    trace: Trace, last: Snapshot, is_ignored: Callable[[str], bool]
) -> Iterator[tuple[Entry, str | None]]:
    """Each request of a kind that can change the page, with the reason, if any, to think that this one did not."""
    acted = max((call.startTime for call in trace.log.calls if call.method in INPUTS), default=0)
    answered: dict[tuple[str, str], list[Entry]] = {}
    latest = {(one.clock, one.request.method, one.request.url): one for one in trace.entries}.values()
    for entry in (one for one in latest if one.pageref in (None, last.pageId) and not one.is_the_drivers):
        request, began, ended = entry.request, entry.clock or 0, _end_of(entry)
        if entry.type not in _CHANGE_THE_PAGE or not request.url.startswith("http") or is_ignored(request.url):
            continue
        if entry.type is None and b'"image' in bytes(request.headers):
            continue  # older formats do not say what asked for it
        earlier = answered.setdefault((request.method, request.url.partition("?")[0]), [])
        # The reply to one that was under way when tracing stopped is not known, so the two before it have to do.
        is_recorded = entry.response is not None and content_name(entry.response) is not None
        replies = [*earlier[-1:], entry] if is_recorded else earlier[-2:]
        is_poll = request.method == "GET" and entry.type in _DATA and len(replies) == 2 and _is_same_reply(*replies)
        if ended is not None and ended <= last.timestamp:
            earlier.append(entry)
        if began < (trace.log.began or 0):
            continue
        is_open_read = ended is None and request.method == "GET" and entry.type in _DATA
        if is_open_read and began < acted - _HELD_OPEN_MILLISECONDS:
            yield entry, "a read that is held open"
        else:
            yield entry, "a poll that brings nothing new" if is_poll else None


def _outlasts(entry: Entry, snapshot: Snapshot) -> bool:
    return (ended := _end_of(entry)) is None or ended > snapshot.timestamp


def _is_same_reply(one: Entry, other: Entry) -> bool:
    """A trace names a body after its content."""
    if one.response is None or other.response is None or one.response.status != other.response.status:
        return False
    return content_name(one.response) == content_name(other.response)


def _end_of(entry: Entry) -> float | None:
    has_ended = entry.response and ((entry.response.status or 0) > 0 or entry.response.failure)
    return (entry.clock or 0) + max(entry.time or 0, 0) if has_ended else None


def _shown(entry: Entry) -> str:
    return f"{quote(entry.request.method)[1:-1]} {quote(entry.request.url, 200)}"
