"""What changed on the pages of a run, from the views in its journal.

A page is compared with itself as it was when the agent first acted on it. An earlier view may show it half loaded.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from postcond.effects.carrying import has_value, is_value, words_in
from postcond.effects.differences import RowDifference, fields_between, listings_in, rows_between
from postcond.evidence.journal import Change, Entry, Journal, View
from postcond.matching.urls import parse

_MOST_CHANGES = 30


def address_of(url: str) -> str:
    """The URL without a fragment that only scrolls."""
    page, _, fragment = url.partition("#")
    return url if fragment.startswith(("/", "!")) else page


def _path_of(url: str) -> tuple[str, str]:
    parts = parse(address_of(url))
    return (parts.origin + parts.path.rstrip("/"), parts.fragment.partition("?")[0]) if parts else (url, "")


def acted_on(journal: Journal) -> list[View]:
    """The views that the agent had before it when it entered or pressed something, in order."""
    views = sorted(journal.views, key=lambda view: view.at)
    times, chosen = [view.at for view in views], set()
    for at, page in ((one.at, one.page) for actions in (journal.entries, journal.presses) for one in actions):
        earlier = (n for n in reversed(range(bisect_right(times, at))) if address_of(views[n].url) == address_of(page))
        chosen.add(next(earlier, None))
    return [view for place, view in enumerate(views) if place in chosen]


def changes_in(journal: Journal, values: Sequence[str], written_at: float | None) -> list[Change]:
    """Those about the values come first. `written_at` is the time of the last write that may have been accepted."""
    ready = acted_on(journal) or journal.views[:1]
    latest = {_path_of(view.url): view for view in journal.views if written_at is None or view.at >= written_at}
    found: list[Change] = []
    for path, last in latest.items():
        earlier = [view for view in ready if _path_of(view.url) == path and view is not last]
        rows = list(_rows(earlier, last, values))
        found += [change for row in rows for change in _as_changes(row, last)]
        found += [one for one in _fields(earlier, last) if not any(one.after in (row.new or ()) for row in rows)]
        found += _reverted(journal, earlier, last, values)
        if written_at is not None and last is journal.views[-1]:
            found += [one for entry in journal.entries if entry.at <= written_at for one in _kept(entry, earlier, last)]

    def is_beside_the_point(change: Change) -> bool:
        return not any(has_value(f"{change.record} | {change.before} | {change.after}", value) for value in values)

    return sorted(dict.fromkeys(found), key=is_beside_the_point)[:_MOST_CHANGES]


def _rows(earlier: Sequence[View], last: View, values: Sequence[str]) -> Iterator[RowDifference]:
    older = [(view, listings_in(view)) for view in earlier]
    told: set[str] = set()
    for key, listing in listings_in(last).items():
        view, before = next(((view, found[key]) for view, found in older if key in found), (None, None))
        if view is None or before is None:
            continue
        for row in rows_between(before, listing):
            texts = {*(row.old or ()), *(row.new or ())}
            # Under another query other rows are shown, and like boxes that come and go may be no list at all.
            is_sure = address_of(view.url) == address_of(last.url) and (listing.headers or len(texts) > 1)
            is_sought = any(has_value(text, value) for text in texts for value in values)
            if ((row.old and row.new) or is_sure or (is_sought and row.new)) and not (listing.item and texts & told):
                told |= texts if listing.headers or is_sought else set()
                yield row


def _as_changes(row: RowDifference, last: View) -> Iterator[Change]:
    if row.old and row.new:
        yield from (Change("changed", row.name, *cell, page=last.url) for cell in row.cells())
    else:
        rest = ", ".join(text for text in row.new or row.old or () if text and text != row.name)
        texts = {"after": rest} if row.new else {"before": rest}
        yield Change("added" if row.new else "removed", row.name, page=last.url, **texts)


def _fields(earlier: Sequence[View], last: View) -> Iterator[Change]:
    # One address may serve many screens.
    same = [view for view in earlier if address_of(view.url) == address_of(last.url) or view.title == last.title]
    shared = [view for view in same if 2 * len({*view.lines} & {*last.lines}) >= len({*last.lines})]
    for view in shared[:1]:
        yield from (Change("changed", "", *field, page=last.url) for field in fields_between(view, last))


def _reverted(journal: Journal, earlier: Sequence[View], last: View, values: Sequence[str]) -> Iterator[Change]:
    """A value that a row or a field took after the agent's last action, and lost again by itself."""
    end = max((one.at for actions in (journal.entries, journal.presses) for one in actions), default=last.at)
    between = [view for view in journal.views if end < view.at < last.at and view.document == last.document]
    for view in between[-5:] if earlier else ():
        for change in (
            *(one for row in _rows([view], last, ()) for one in _as_changes(row, last)),
            *_fields([view], last),
        ):
            lost = change.record if change.kind == "removed" else change.before
            was_there = any(has_value(line, lost) for line in earlier[-1].lines) and change.kind == "removed"
            is_as_before = change.kind == "removed" or any(has_value(line, change.after) for line in earlier[-1].lines)
            is_lost = not has_value(change.after, lost) and (
                change.kind != "removed" or not any(has_value(line, lost) for line in last.lines)
            )
            if (
                change.kind != "added"
                and is_lost
                and is_as_before
                and not was_there
                and any(is_value(lost, one) for one in values)
            ):
                yield Change("reverted", change.record, change.label, lost, change.after, last.url)


def _kept(entry: Entry, earlier: Sequence[View], last: View) -> Iterator[Change]:
    """A row that still has the value which was typed over, on a page that was loaded since."""
    old, new = entry.earlier, entry.text
    if entry.is_search or not old or not new or is_value(old, new):
        return
    for view in (view for view in earlier[:1] if view.document != last.document and view.at <= entry.at):
        before = listings_in(view)
        for key, listing in listings_in(last).items():
            if key not in before or not listing.headers or rows_between(before[key], listing):
                continue
            for place, header in enumerate(listing.headers):
                rows = [row for row in listing.rows if is_value(row[place], old)]
                if rows and words_in(header) == words_in(entry.label):
                    name = rows[0][listing.key_of(rows[0]) or 0] if len(rows) == 1 else ""
                    yield Change("kept", name, header, old, new, last.url)
