"""The pages that a Playwright trace holds: a snapshot of each frame before and after each of the driver's calls.

A snapshot is a tree of `[TAG, attributes, ...children]` and texts. What has not changed is `[[k, n]]`: node n, counted
in post-order, of the frame's snapshot k before this one.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Raw, Struct, field

from postcond._util.decoding import typed_reader, value_of
from postcond.recorded.attachments import Attachments

_MAX_NODES = 500_000
_MAX_FRAMES = 60

_Tree = str | list[Any]

_FRAME_SOURCE = "/snapshot/"
_NEEDED_ROWS = ("context-options", "before", "input", "event")


class SnapshotError(ValueError):
    """A snapshot cannot be put together. The message says why."""


class _Size(Struct):
    width: float = 1280
    height: float = 720


class _Override(Struct):
    url: str
    sha1: str | None = None
    file: str | None = None
    ref: int | None = None


class Snapshot(Struct, eq=False):
    """One frame at one moment, under the trace's own names."""

    frameId: str = ""
    frameUrl: str = ""
    pageId: str = ""
    callId: str = ""
    isMainFrame: bool = False
    timestamp: float = 0
    """In milliseconds, by the clock of the trace's requests."""
    doctype: str | None = None
    html: Raw = Raw(b'""')
    viewport: _Size = field(default_factory=_Size)
    phase: str = ""
    snapshotName: str = ""
    """Older formats have this in place of `phase`."""
    resourceOverrides: list[_Override] = []

    @property
    def is_after_its_call(self) -> bool:
        return (self.phase or self.snapshotName).startswith("after")


class _Options(Struct):
    colorScheme: str | None = None
    reducedMotion: str | None = None
    forcedColors: str | None = None
    contrast: str | None = None
    isMobile: bool | None = None


class _Typed(Struct):
    type: str = ""


class TraceRow(_Typed):
    """A line of a `.trace` file, of any type."""

    callId: str = ""
    owner: str = field(default="", name="class")
    """What the method was called on."""
    method: str = ""
    params: dict[str, Any] = {}
    startTime: float = 0
    message: str = ""
    wallTime: float | None = None
    monotonicTime: float | None = None
    origin: str = ""
    options: _Options | None = None
    point: dict[str, float] | None = None
    snapshot: Snapshot | None = None


class RecordedPage(NamedTuple):
    """A tab at one moment, with nothing left to look up but what it loaded."""

    frames: dict[str, dict[str, Any]]
    """The `tree` and `doctype` of each frame, by its id. The top one comes first."""
    sheets: dict[str, bytes]
    """The linked style sheets that a script had changed, by their address."""


_read_row = typed_reader(TraceRow)
_read_type = typed_reader(_Typed)


def _may_be_needed(line: bytes) -> bool:
    """For a row that cannot be read. Those of other types have other fields under the same names."""
    try:
        return _read_type(line).type in (*_NEEDED_ROWS, "frame-snapshot", "")
    except (ValueError, RecursionError):
        return True


class TraceLog:
    """What the driver did, and the snapshots around that."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        self.rows: list[TraceRow] = []
        self.is_whole = True
        self._frames: dict[str, list[Snapshot]] = {}
        self._nodes: dict[Snapshot, list[_Tree]] = {}
        self._places: dict[Snapshot, int] = {}
        self._pages: dict[Snapshot, RecordedPage] = {}
        """The last few that were put together."""
        for line in lines:
            try:
                row = _read_row(line)
            except (ValueError, RecursionError):
                self.is_whole &= not _may_be_needed(line)
                continue
            if row.snapshot and row.type == "frame-snapshot":
                own = self._frames.setdefault(row.snapshot.frameId, [])
                self._places[row.snapshot] = len(own)
                own.append(row.snapshot)
            elif row.type in ("frame-snapshot", ""):
                self.is_whole = False
            elif row.type in _NEEDED_ROWS or "resolved to" in row.message:
                self.rows.append(row)

    @cached_property
    def main_snapshots(self) -> list[Snapshot]:
        """Those of the tabs themselves, in the order of time."""
        return sorted((one for one in self._places if one.isMainFrame), key=lambda one: one.timestamp)

    @cached_property
    def calls(self) -> list[TraceRow]:
        return [row for row in self.rows if row.type == "before"]

    @cached_property
    def context_options(self) -> list[TraceRow]:
        """The first row for each of the browser's profiles. Playwright Test adds one of its own."""
        return [row for row in self.rows if row.type == "context-options" and row.origin != "testRunner"]

    @property
    def began(self) -> float | None:
        """When this chunk of the trace began. It holds the requests of earlier chunks too."""
        return min((row.monotonicTime for row in self.context_options if row.monotonicTime), default=None)

    def seconds(self, clock: float) -> float:
        """A time of the trace, in seconds since 1970."""
        offsets = (
            row.wallTime - row.monotonicTime for row in self.context_options if row.wallTime and row.monotonicTime
        )
        return (clock + next(offsets, 0)) / 1000

    def page_at(self, top: Snapshot, attachment: Attachments) -> RecordedPage:
        """Raises SnapshotError if it is damaged or too large. A frame that has no snapshot is left out."""
        if top not in self._pages:
            self._pages = {**dict(list(self._pages.items())[-2:]), top: self._page_at(top, attachment)}
        return self._pages[top]

    def _page_at(self, top: Snapshot, attachment: Attachments) -> RecordedPage:
        page, waiting, left = RecordedPage({}, {}), [top], [_MAX_NODES]
        try:
            for snapshot in waiting:
                inner: list[str] = []
                tree = self._resolved(self._written(snapshot), snapshot, left, inner)
                if tree[0].lower() not in ("html", "svg"):
                    raise SnapshotError("a snapshot in the trace is damaged")
                page.frames[snapshot.frameId] = {"tree": tree, "doctype": snapshot.doctype}
                page.sheets.update(self._changed_sheets(snapshot, attachment))
                taken = (self._taken_with(top, frame) for frame in inner if frame not in page.frames)
                waiting += [one for one in taken if one and one not in waiting][: _MAX_FRAMES - len(waiting)]
        except SnapshotError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError):
            raise SnapshotError("a snapshot in the trace is damaged") from None
        except RecursionError:
            raise SnapshotError("a page in the trace is nested too deeply to read") from None
        return page

    def _taken_with(self, top: Snapshot, frame: str) -> Snapshot | None:
        moment = top.callId, top.phase, top.snapshotName
        own = reversed(self._frames.get(frame, ()))
        return next((one for one in own if (one.callId, one.phase, one.snapshotName) == moment), None)

    def _written(self, snapshot: Snapshot) -> _Tree:
        return self._nodes_of(snapshot)[-1] if bytes(snapshot.html)[:2] != b"[[" else value_of(bytes(snapshot.html))

    def _nodes_of(self, snapshot: Snapshot) -> list[_Tree]:
        if snapshot not in self._nodes:
            self._nodes[snapshot] = list(_in_post_order(value_of(bytes(snapshot.html), any_depth=True)))
        return self._nodes[snapshot]

    def _earlier(self, snapshot: Snapshot, back: int) -> Snapshot:
        if not 0 < back <= self._places[snapshot]:
            raise SnapshotError("a snapshot in the trace refers to one that is missing")
        return self._frames[snapshot.frameId][self._places[snapshot] - back]

    def _resolved(self, node: _Tree, snapshot: Snapshot, left: list[int], frames: list[str]) -> _Tree:
        """`left` counts the nodes down, since references can multiply them. The ids of frames go in `frames`."""
        left[0] -= 1
        if left[0] < 0:
            raise SnapshotError(f"a page in the trace has more than the limit of {_MAX_NODES:,} nodes")
        if isinstance(node, str):
            return node
        if isinstance(node[0], list):
            earlier = self._earlier(snapshot, node[0][0])
            return self._resolved(self._nodes_of(earlier)[node[0][1]], earlier, left, frames)
        attributes = node[1] if node[1:] else {}
        if node[0].upper() in ("IFRAME", "FRAME") and attributes.get("src", "").startswith(_FRAME_SOURCE):
            frames.append(attributes["src"].removeprefix(_FRAME_SOURCE))
        return [node[0], attributes, *[self._resolved(child, snapshot, left, frames) for child in node[2:]]]

    def _changed_sheets(self, snapshot: Snapshot, attachment: Attachments) -> Iterator[tuple[str, bytes]]:
        for sheet in snapshot.resourceOverrides:
            if (sheet.ref or 0) > self._places[snapshot]:
                raise SnapshotError("a script changed a style sheet before this chunk began, so the trace lacks it")
            if sheet.ref:
                sheet = next(
                    (one for one in self._earlier(snapshot, sheet.ref).resourceOverrides if one.url == sheet.url), sheet
                )
            if (content := attachment(sheet.file or sheet.sha1 or "")) is None:
                raise SnapshotError("a style sheet that a script had changed is missing from the trace")
            yield sheet.url, content


def _in_post_order(tree: _Tree) -> Iterator[_Tree]:
    """References have no number of their own."""
    found: list[_Tree] = []
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str) or isinstance(node[0], str):
            found.append(node)
            waiting += [] if isinstance(node, str) else node[2:]
    return reversed(found)
