"""One snapshot of a trace, put in a browser and looked at as a live page is."""

import asyncio
from typing import NamedTuple

import msgspec

from postcond.evidence import Evidence, absent
from postcond.evidence.network import REDIRECTS
from postcond.live.backends.base import Message
from postcond.live.backends.cdp.rebuilding_tab import RebuildingTab, Served, Setting, Window
from postcond.live.dom import Depth, look_at_dom
from postcond.live.errors import BrowserError
from postcond.live.plan import Plan
from postcond.live.tab import TabState
from postcond.offline.losses import why_unrecorded, why_unreliable, with_doubts, with_gaps
from postcond.recorded.entries import Entry, content_name, pairs
from postcond.recorded.snapshots import RecordedPage, Snapshot, SnapshotError, TraceRow
from postcond.recorded.trace import Trace
from postcond.recorded.trace_actions import media_at, uploads_until

_PAGE_SECONDS = 30

_LARGEST_WINDOW = 10_000


class _DocumentKey(NamedTuple):
    """What takes a new document when it changes."""

    tab: str
    document: float
    window: Window
    sheets: dict[str, bytes]


class Rebuilder:
    """Looks at the snapshots of one trace."""

    def __init__(self, trace: Trace, tab: RebuildingTab) -> None:
        self._trace, self._tab, self._state = trace, tab, TabState.of(tab)
        self._key: _DocumentKey | None = None
        self._shown: tuple[tuple[RecordedPage, Setting], Message | None] | None = None
        self._until = 0.0
        self._missing_sheets: list[str] = []
        self._sources: dict[str, str | None] = {}
        self._loaded: dict[str, list[Entry]] = {}
        for entry in (one for one in trace.entries if one.request.method == "GET" and not one.is_the_drivers):
            self._loaded.setdefault(entry.request.url.partition("#")[0], []).append(entry)

    async def look(self, snapshot: Snapshot, plan: Plan, depth: Depth) -> Evidence:
        """Its title, and the answers to the plan's queries. Raises BrowserError if the browser is of no further use."""
        try:
            page = self._trace.log.page_at(snapshot, self._trace.attachment)
        except SnapshotError as error:
            return without_page(str(error))
        if why := self._why_unrecorded(page, snapshot):
            return without_page(why)
        try:
            async with asyncio.timeout(_PAGE_SECONDS):
                losses = await self._show(snapshot, page)
                if losses is None:
                    return without_page("the page in the trace did not finish loading")
                if why := why_unreliable(losses, self._missing_sheets, self._loaded):
                    return without_page(why)
                seen = (await look_at_dom(self._state, plan, depth)).evidence
                if plan.queries or depth.survey:
                    seen = await self._with_lost_states(seen, plan, losses["revealing"])
        except TimeoutError:
            raise BrowserError(f"the page in the trace was not rebuilt and read within {_PAGE_SECONDS} s") from None
        # The browser marks a field only once the user has been at its form.
        losses = losses | {"invalid": losses["invalid"] and bool(self._inputs_until(snapshot))}
        return with_gaps(seen, [asked.query for asked in plan.queries], losses)

    async def picture(self, snapshot: Snapshot) -> bytes:
        """A PNG of it, whatever it has lost. Raises SnapshotError, or BrowserError as `look` does."""
        page = self._trace.log.page_at(snapshot, self._trace.attachment)
        try:
            async with asyncio.timeout(_PAGE_SECONDS):
                await self._show(snapshot, page)
                return await self._tab.screenshot()
        except TimeoutError:
            raise BrowserError(f"the page in the trace was not rebuilt within {_PAGE_SECONDS} s") from None

    def looks_alike(self, one: Snapshot, other: Snapshot) -> bool:
        """Whether the same tree would be displayed in the same way at both."""
        return (self._window_of(one), self._hovered(one)) == (self._window_of(other), self._hovered(other))

    async def _with_lost_states(self, seen: Evidence, plan: Plan, extremes: list[str]) -> Evidence:
        for extreme in extremes:
            await self._tab.suppose(extreme)
            seen = with_doubts(seen, (await look_at_dom(self._state, plan, Depth())).evidence)
            await self._tab.suppose("recorded")
        return seen

    def _why_unrecorded(self, page: RecordedPage, snapshot: Snapshot) -> str | None:
        """Of the page's scripts, only those in its own source are recorded."""
        documents = (one for one in self._trace.entries if one.type == "document" and one.frame in page.frames)
        latest = {one.frame: one.response for one in documents if (one.clock or 0) <= snapshot.timestamp}
        names = [name for reply in latest.values() if reply and (name := content_name(reply))]
        for name in (name for name in names if name not in self._sources):
            self._sources[name] = why_unrecorded(self._trace.attachment(name) or b"")
        return next(filter(None, map(self._sources.get, names)), None)

    async def _show(self, snapshot: Snapshot, page: RecordedPage) -> Message | None:
        key = _DocumentKey(snapshot.pageId, self._trace.document_of(snapshot), self._window_of(snapshot), page.sheets)
        self._until = snapshot.timestamp
        if key != self._key:
            self._key, self._shown, self._missing_sheets = key, None, []
            await self._state.ready()
            await self._tab.clear(key.window, self._serve)
        point, fragment = self._hovered(snapshot), snapshot.frameUrl.partition("#")[2]
        setting = Setting(
            fragment, None if point else self._pointer(snapshot), uploads_until(self._trace.log, snapshot)
        )
        if self._shown is None or self._shown[0] != (page, setting):
            self._shown = (page, setting), await self._tab.show(page.frames, setting)
        if point:
            await self._tab.point_at(point.get("x", 0), point.get("y", 0))
            self._key = None
        return self._shown[1]

    def _window_of(self, snapshot: Snapshot) -> Window:
        options = [row.options for row in self._trace.log.context_options if row.options]
        width, height = (int(min(max(one, 1), _LARGEST_WINDOW)) for one in msgspec.structs.astuple(snapshot.viewport))
        is_mobile = any(one.isMobile for one in options)
        return Window(width, height, snapshot.doctype is not None, is_mobile, media_at(self._trace.log, snapshot))

    def _inputs_until(self, snapshot: Snapshot) -> list[tuple[TraceRow, TraceRow]]:
        """The driver's clicks and keys in its document, each after its call."""
        log, since = self._trace.log, self._trace.document_of(snapshot)
        calls = {call.callId: call for call in log.calls if since < call.startTime <= snapshot.timestamp}
        return [(calls[row.callId], row) for row in log.rows if row.type == "input" and row.callId in calls]

    def _hovered(self, snapshot: Snapshot) -> dict[str, float] | None:
        """Where the mouse is, if the driver last moved it only to hover there."""
        moves = [(call.method, row.point) for call, row in self._inputs_until(snapshot) if row.point]
        return moves[-1][1] if moves and moves[-1][0] in ("hover", "mouseMove") else None

    def _pointer(self, snapshot: Snapshot) -> dict[str, float] | None:
        """Where the mouse was last. It stays there when another page is loaded."""
        log = self._trace.log
        begun = {call.callId for call in log.calls if call.startTime <= snapshot.timestamp}
        point = next((row.point for row in reversed(log.rows) if row.point and row.callId in begun), None)
        return point and {axis: point.get(axis, 0) for axis in "xy"}

    def _serve(self, url: str, is_a_sheet: bool) -> Served | None:
        assert self._key
        if url in self._key.sheets:
            return Served(200, {"content-type": "text/css; charset=utf-8"}, self._key.sheets[url])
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


def without_page(why: str) -> Evidence:
    """The look at a page of which nothing can be said."""
    nothing = absent(why)
    return Evidence(title=nothing, survey=nothing, signs=nothing)
