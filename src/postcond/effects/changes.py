"""What changed on the pages of a run, from the views in its journal.

A page is compared with itself as it was when the agent first acted on it. An earlier view may show it half loaded.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from postcond.effects.carrying import has_value
from postcond.effects.differences import RowDifference, fields_between, listings_in, rows_between
from postcond.evidence.journal import Change, Journal, PageView
from postcond.matching.urls import parse

_ITEMS = ("li", "tr", "article")


def address_of(url: str) -> str:
    """The URL without a fragment that only scrolls."""
    page, _, fragment = url.partition("#")
    return url if fragment.startswith(("/", "!")) else page


def _path_of(url: str) -> tuple[str, str]:
    parts = parse(address_of(url))
    return (parts.origin + parts.path.rstrip("/"), parts.fragment.partition("?")[0]) if parts else (url, "")


def acted_on(journal: Journal) -> list[PageView]:
    """The views that the agent had before it when it entered or pressed something, in order."""
    views = sorted(journal.views, key=lambda view: view.at)
    times, chosen = [view.at for view in views], set()
    for at, page in ((one.at, one.page) for actions in (journal.entries, journal.presses) for one in actions):
        earlier = (n for n in reversed(range(bisect_right(times, at))) if address_of(views[n].url) == address_of(page))
        chosen.add(next(earlier, None))
    return [view for place, view in enumerate(views) if place in chosen]


def visits(journal: Journal, since: float | None) -> Iterator[tuple[list[PageView], PageView]]:
    """For each page that was seen since then: the earlier views in which it was acted on, and its last view."""
    ready = acted_on(journal) or journal.views[:1]
    for path, last in {_path_of(view.url): view for view in journal.views if view.at >= (since or 0)}.items():
        yield [view for view in ready if _path_of(view.url) == path and view is not last], last


def changes_between(earlier: Sequence[PageView], last: PageView, values: Sequence[str]) -> list[Change]:
    """The rows and fields that differ. Boxes that only look like a list count where they have one of the values."""
    rows = list(_rows(earlier, last, values))
    fields = [one for one in _fields(earlier, last) if not any(one.after in (row.new or ()) for row in rows)]
    return [*(change for row in rows for change in _as_changes(row, last)), *fields]


def _rows(earlier: Sequence[PageView], last: PageView, values: Sequence[str]) -> Iterator[RowDifference]:
    older = [(view, listings_in(view)) for view in earlier]
    told: set[str] = set()
    for key, listing in listings_in(last).items():
        view, before = next(((view, found[key]) for view, found in older if key in found), (None, None))
        if view is None or before is None:
            continue
        for row in rows_between(before, listing):
            texts = {*(row.old or ()), *(row.new or ())}
            is_sought = any(has_value(text, value) for text in texts for value in values)
            is_listed = bool(listing.headers) or (bool(listing.item and listing.item.tag in _ITEMS) and len(texts) > 1)
            # Under another query, or at the end of a view that was cut, other rows are shown.
            is_whole = address_of(view.url) == address_of(last.url) and not (view.is_cut or last.is_cut)
            is_comparable = bool(row.old and row.new) or is_whole
            is_meant = (is_listed and is_comparable) or (is_sought and bool(is_comparable or row.new))
            # Boxes lie inside each other, so that one change is that of several.
            if is_meant and not (listing.item and texts & told):
                told |= texts if listing.headers or is_sought else set()
                yield row


def _as_changes(row: RowDifference, last: PageView) -> Iterator[Change]:
    if row.old and row.new:
        yield from (Change("changed", row.name, *cell, page=last.url) for cell in row.cells())
    else:
        rest = ", ".join(text for text in row.new or row.old or () if text and text != row.name)
        texts = {"after": rest} if row.new else {"before": rest}
        yield Change("added" if row.new else "removed", row.name, page=last.url, **texts)


def _fields(earlier: Sequence[PageView], last: PageView) -> Iterator[Change]:
    # One address may serve many screens.
    same = [view for view in earlier if address_of(view.url) == address_of(last.url) or view.title == last.title]
    shared = [view for view in same if 2 * len({*view.lines} & {*last.lines}) >= len({*last.lines})]
    for view in shared[:1]:
        yield from (Change("changed", "", *field, page=last.url) for field in fields_between(view, last))
