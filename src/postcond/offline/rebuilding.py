"""One snapshot of a trace, put in a browser and looked at as a live page is. What it has lost becomes a gap."""

import asyncio
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from postcond._util.text import quote
from postcond.evidence import Evidence, Found, Signal, Survey, absent
from postcond.evidence.network import REDIRECTS
from postcond.evidence.page import Box
from postcond.live.backends.base import Message
from postcond.live.backends.cdp.rebuilding_tab import RebuildingTab, Served, Window
from postcond.live.dom import Depth, look_at_dom
from postcond.live.errors import BrowserError
from postcond.live.frames import sighted_in
from postcond.live.plan import Plan
from postcond.live.tab import TabState
from postcond.matching.queries import PageQuery
from postcond.recorded.entries import Entry, content_name, pairs
from postcond.recorded.snapshots import RecordedPage, Snapshot, SnapshotError, TraceRow
from postcond.recorded.trace import Trace

PAGE_SECONDS = 30

_LARGEST_WINDOW = 10_000
_CLOSED_ROOT = re.compile(rb"""shadowrootmode=["']?closed|attachShadow\(\s*\{\s*mode:\s*["'`]closed""")

_Seen = TypeVar("_Seen", Found, Survey)


class _Setting(NamedTuple):
    """What takes a new document when it changes."""

    tab: str
    document: float
    window: Window
    sheets: dict[str, bytes]


class Rebuilder:
    """Looks at the snapshots of one trace."""

    def __init__(self, trace: Trace, tab: RebuildingTab) -> None:
        self._trace, self._tab, self._state = trace, tab, TabState.of(tab)
        self._setting: _Setting | None = None
        self._shown: tuple[RecordedPage, Message | None] | None = None
        self._until = 0.0
        self._missing_sheets: list[str] = []
        self._sources: dict[str, bool] = {}
        self._loaded: dict[str, list[Entry]] = {}
        for entry in (one for one in trace.entries if one.request.method == "GET" and not one.is_the_drivers):
            self._loaded.setdefault(entry.request.url.partition("#")[0], []).append(entry)

    def document_of(self, snapshot: Snapshot) -> float:
        """When its document was asked for, which tells it from the others."""
        times = (entry.clock or 0 for entry in self._trace.loads_of(snapshot))
        return max((time for time in times if time <= snapshot.timestamp), default=0)

    async def look(self, snapshot: Snapshot, plan: Plan, depth: Depth) -> Evidence:
        """Its title, and the answers to the plan's queries. Raises BrowserError if the browser is of no further use."""
        try:
            page = self._trace.log.page_at(snapshot, self._trace.attachment)
        except SnapshotError as error:
            return without_page(str(error))
        if self._makes_a_closed_root(page, snapshot):
            return without_page("the page's source makes a closed shadow root, which a trace does not hold")
        try:
            async with asyncio.timeout(PAGE_SECONDS):
                losses = await self._show(snapshot, page)
                if losses is None:
                    return without_page("the page in the trace did not finish loading")
                if why := self._why_unlike(losses):
                    return without_page(why)
                seen = (await look_at_dom(self._state, plan, depth)).evidence
        except TimeoutError:
            raise BrowserError(f"the page in the trace was not rebuilt and read within {PAGE_SECONDS} s") from None
        # The browser marks a field only once the user has been at its form.
        losses = losses | {"invalid": losses["invalid"] and bool(self._inputs_until(snapshot))}
        found = {
            asked.key: _answer_despite(losses, asked.query, seen.found[asked.key])
            for asked in plan.queries
            if asked.key in seen.found
        }
        gap = next(_blind_spots(losses), None)
        # The survey is kept for the diagnosis, and must not prove to another contract what these answers could not.
        survey = seen.survey.with_gap(gap).map(lambda one: _with_hosts_in_doubt(one, losses))
        return replace(seen, found=found, survey=survey, signs=seen.signs.with_gap(gap))

    async def picture(self, snapshot: Snapshot) -> bytes:
        """A PNG of it, whatever it has lost. Raises SnapshotError, or BrowserError as `look` does."""
        page = self._trace.log.page_at(snapshot, self._trace.attachment)
        try:
            async with asyncio.timeout(PAGE_SECONDS):
                await self._show(snapshot, page)
                return await self._tab.screenshot()
        except TimeoutError:
            raise BrowserError(f"the page in the trace was not rebuilt within {PAGE_SECONDS} s") from None

    def _makes_a_closed_root(self, page: RecordedPage, snapshot: Snapshot) -> bool:
        """A plain element may have one too. Of the page's scripts, only those in its own source are recorded."""
        documents = (one for one in self._trace.entries if one.type == "document" and one.frame in page.frames)
        latest = {one.frame: one.response for one in documents if (one.clock or 0) <= snapshot.timestamp}
        return any(self._has_closed_root(content_name(reply)) for reply in latest.values() if reply)

    def _has_closed_root(self, name: str | None) -> bool:
        if name and name not in self._sources:
            self._sources[name] = bool(_CLOSED_ROOT.search(self._trace.attachment(name) or b""))
        return self._sources.get(name or "", False)

    async def _show(self, snapshot: Snapshot, page: RecordedPage) -> Message | None:
        setting = _Setting(snapshot.pageId, self.document_of(snapshot), self._window_of(snapshot), page.sheets)
        self._until = snapshot.timestamp
        if setting != self._setting:
            self._setting, self._shown, self._missing_sheets = setting, None, []
            await self._state.ready()
            await self._tab.clear(setting.window, self._serve)
        if self._shown is None or self._shown[0] != page:
            self._shown = page, await self._tab.show(page.frames, snapshot.frameUrl.partition("#")[2])
        if point := self._hovered(snapshot):
            await self._tab.point_at(point.get("x", 0), point.get("y", 0))
            self._setting = None
        return self._shown[1]

    def _window_of(self, snapshot: Snapshot) -> Window:
        options = [row.options for row in self._trace.log.openings if row.options]
        width, height = (int(min(max(one, 1), _LARGEST_WINDOW)) for one in msgspec.structs.astuple(snapshot.viewport))
        is_dark, is_mobile = any(one.colorScheme == "dark" for one in options), any(one.isMobile for one in options)
        return Window(width, height, snapshot.doctype is not None, is_dark, is_mobile)

    def _inputs_until(self, snapshot: Snapshot) -> list[tuple[TraceRow, TraceRow]]:
        """The driver's clicks and keys in its document, each after its call."""
        log, since = self._trace.log, self.document_of(snapshot)
        calls = {call.callId: call for call in log.calls if since < call.startTime <= snapshot.timestamp}
        return [(calls[row.callId], row) for row in log.rows if row.type == "input" and row.callId in calls]

    def _hovered(self, snapshot: Snapshot) -> dict[str, float] | None:
        """Where the mouse is, if the driver last moved it only to hover there."""
        moves = [(call.method, row.point) for call, row in self._inputs_until(snapshot) if row.point]
        return moves[-1][1] if moves and moves[-1][0] in ("hover", "mouseMove") else None

    def _serve(self, url: str, is_a_sheet: bool) -> Served | None:
        assert self._setting
        if url in self._setting.sheets:
            return Served(200, {"content-type": "text/css; charset=utf-8"}, self._setting.sheets[url])
        # The latest reply before the snapshot, or else the first after it.
        entries = sorted(
            self._loaded.get(url, ()),
            key=lambda one: ((one.clock or 0) > self._until, abs(self._until - (one.clock or 0))),
        )
        served = next(filter(None, map(self._as_served, entries)), None)
        if served is None and is_a_sheet:
            self._missing_sheets.append(url)
        return served

    def _as_served(self, entry: Entry) -> Served | None:
        reply = entry.response
        if reply is None or not (reply.failure or (reply.status or 0) > 0):
            return None
        headers = {name: value for name, value in pairs(reply.headers).items() if name in ("content-type", "location")}
        if reply.status in REDIRECTS or (reply.status or 0) >= 400 or reply.failure:
            # The page did without it then, too.
            is_cut_off = reply.failure and ("ABORTED" in reply.failure or "cancel" in reply.failure.lower())
            return None if is_cut_off else Served(reply.status if reply.status in REDIRECTS else 404, headers)
        name = content_name(reply)
        content = self._trace.attachment(name) if name else b"" if reply.content and reply.content.size == 0 else None
        return None if content is None or (reply.status == 304 and not content) else Served(200, headers, content)

    def _why_unlike(self, losses: Message) -> str | None:
        """Why the rebuilt page may show what the real one did not."""
        never_asked_for = [url for url in losses["sheets"] if url.partition("#")[0] not in self._loaded]
        for url in (url for url in (*self._missing_sheets, *never_asked_for) if url not in losses["unused"]):
            return f"the trace lacks the style sheet {quote(url, 200)}; start tracing before the page is loaded"
        for host in (host for host in losses["hosts"] if host["box"] is None):
            return _may_have_a_root(host)
        return "a trace does not say which of the open dialogs lies on top" if losses["layers"] > 1 else None


def without_page(why: str) -> Evidence:
    """The look at a page of which nothing can be said."""
    nothing = absent(why)
    return Evidence(title=nothing, survey=nothing, signs=nothing)


def _may_have_a_root(host: Message) -> str:
    return f"<{quote(host['tag'], 60)[1:-1]}> may have had a closed shadow root, which a trace does not hold"


def _blind_spots(losses: Message) -> Iterator[str]:
    """Why the rebuilt page may lack what the real one showed."""
    yield from map(_may_have_a_root, losses["hosts"])
    yield from ["the trace lacks the content of a frame"] * bool(losses["frames"])
    yield from ["something on the page fades out, and the trace does not say how far it had got"] * losses["fading"]


def _answer_despite(losses: Message, query: PageQuery, answer: Signal[Found]) -> Signal[Found]:
    outermost = query.element or query.within
    states = {
        state: wanted for part in (outermost.chain() if outermost else ()) for state, wanted in part.states.items()
    }
    if states.get("checked") == "mixed":
        return absent("a trace does not say whether a box is partly checked")
    if "focused" in states:
        return absent("a trace does not say which element has the focus")
    gap = next(_blind_spots(losses), None)
    if losses["invalid"] and ("invalid" in states or "invalid" in query.signs):
        gap = gap or "a field lacks a valid value, and a trace does not say whether the browser had marked it"
    if gap is None:
        return answer
    return Signal(replace(_with_hosts_in_doubt(answer.so_far or Found(), losses), unrendered=False), answer.gap or gap)


def _with_hosts_in_doubt(seen: _Seen, losses: Message) -> _Seen:
    """A closed shadow root decides whether its host's own content is shown."""
    if not losses["hosts"]:
        return seen
    plain: Any = msgspec.to_builtins(seen)
    for one in sighted_in(plain):
        for host in (host for host in losses["hosts"] if one.get("box") and _lies_in(one["box"], host["box"])):
            one.update(sight="unknown", why=_may_have_a_root(host))
    return msgspec.convert(plain, type(seen))


def _lies_in(inner: Box, outer: Box) -> bool:
    return all(outer[axis] <= inner[axis] + inner[axis + 2] / 2 <= outer[axis] + outer[axis + 2] for axis in (0, 1))
