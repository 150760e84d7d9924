"""Changes that should have come and did not, or that came and went. Each needs the old state to be seen again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from postcond.effects.carrying import has_value, is_figure, is_value, words_in
from postcond.effects.changes import address_of, changes_between
from postcond.effects.differences import as_field, is_notice, lines_only_in, listings_in, rows_between
from postcond.evidence.journal import Change, FieldEntry, Journal, PageView

_MOST_VIEWS_COMPARED = 5
_MOST_ENTRIES = 20


def setbacks(
    journal: Journal, earlier: Sequence[PageView], last: PageView, sought: Sequence[str], values: Sequence[str]
) -> Iterator[Change]:
    """`last` is the page that the run ended on, and `earlier` the views in which that page was acted on.

    `sought` are the task's values, and `values` has what was entered too.
    """
    same = [view for view in earlier if address_of(view.url) == address_of(last.url)]
    if not same or last.is_cut:
        return
    yield from _lost_by_itself(journal, same[-1], last, values)
    for entry in journal.entries[-_MOST_ENTRIES:]:
        if entry.earlier and entry.text and not entry.is_search and not is_value(entry.earlier, entry.text):
            yield from _kept(entry, journal, same[0], last)
            yield from _kept_in_its_field(entry, same[0], last)
            yield from (
                _set_back(entry, journal, same[0], last) if any(has_value(entry.text, one) for one in sought) else ()
            )
    yield from (
        Change("untouched", value, page=last.url) for value in sought if _is_untouched(value, journal, same, last)
    )


def _shows(view: PageView, value: str) -> bool:
    return any(has_value(line, value) for line in view.lines if not is_notice(line, view))


def _lost_by_itself(journal: Journal, before: PageView, last: PageView, values: Sequence[str]) -> Iterator[Change]:
    """A value that a row or a field took after the agent's last action, and lost again."""
    end = max((one.at for actions in (journal.entries, journal.presses) for one in actions), default=last.at)
    between = [view for view in journal.views if end < view.at < last.at and view.document == last.document]
    for view in between[-_MOST_VIEWS_COMPARED:]:
        for change in changes_between([view], last, ()):
            if change.kind == "removed":
                lost, is_as_before = change.record, not (_shows(before, change.record) or _shows(last, change.record))
            else:
                lost, is_as_before = (
                    change.before,
                    _shows(before, change.after) and not has_value(change.after, change.before),
                )
            if change.kind != "added" and is_as_before and any(is_value(lost, value) for value in values):
                yield Change("reverted", change.record, change.label, lost, change.after, last.url)


def _kept(entry: FieldEntry, journal: Journal, before: PageView, last: PageView) -> Iterator[Change]:
    """The row that was picked still has the value that was typed over, in a table that was loaded since."""
    old = listings_in(before) if before.document != last.document and before.at <= entry.at else {}
    picked = {*entry.record, *(text for press in journal.presses if press.at <= entry.at for text in press.record)}
    for key, listing in listings_in(last).items():
        columns = [place for place, header in enumerate(listing.headers) if words_in(header) == words_in(entry.label)]
        for row in listing.rows if columns and key in old and not rows_between(old[key], listing) else ():
            if is_value(row[columns[0]], entry.earlier) and (name := row[listing.key_of(row) or 0]) in picked:
                yield Change("kept", name, entry.label, entry.earlier, entry.text, last.url)


def _kept_in_its_field(entry: FieldEntry, before: PageView, last: PageView) -> Iterator[Change]:
    """The page was loaded again, and has the old text under the same label. A figure may be a new form's default."""
    fields = [*last.controls, *filter(None, map(as_field, last.lines))]
    held = [value for label, value in fields if words_in(label) == words_in(entry.label)]
    is_again = (
        before.document != last.document and before.at <= entry.at and address_of(entry.page) == address_of(last.url)
    )
    is_text = entry.is_typed and not entry.is_part and not is_figure(entry.text)
    is_anywhere = any(has_value(text, entry.text) for text in (last.title, *last.lines, *(one for _, one in fields)))
    if is_again and is_text and held == [entry.earlier] and not is_anywhere:
        yield Change("kept", "", entry.label, entry.earlier, entry.text, last.url)


def _set_back(entry: FieldEntry, journal: Journal, before: PageView, last: PageView) -> Iterator[Change]:
    """A line that had the old value, gave way to one with the new, and is back, by whichever means."""
    old = [line for line in before.lines if has_value(line, entry.earlier) and line in last.lines]
    later = [
        view for view in journal.views if entry.at < view.at < last.at and address_of(view.url) == address_of(last.url)
    ]
    for view in later if old and before.at <= entry.at else ():
        new = [line for line in lines_only_in(view, last) if has_value(line, entry.text)]
        is_editing = any(has_value(held, entry.text) for _, held in view.controls)
        if (
            new
            and not is_editing
            and any(line not in view.lines for line in old)
            and not any(has_value(line, entry.text) for line in lines_only_in(last, before))
        ):
            yield Change("reverted", "", entry.label, entry.text, entry.earlier, last.url)
            return


def _is_untouched(name: str, journal: Journal, same: Sequence[PageView], last: PageView) -> bool:
    """The record's own page, or the list in which it was picked, has lost nothing since."""
    before = next((view for view in same if _shows(view, name)), None)
    if before is None or last.dialog != before.dialog:
        return False
    is_its_page = any(is_value(text, name) for text in before.headings)
    was_picked = any(
        is_value(text, name)
        for press in journal.presses
        if address_of(press.page) == address_of(last.url)
        for text in press.record
    )
    naming = [line for line in before.lines if any(is_value(text, name) for text in line.split("\t"))]
    edits = SequenceMatcher(None, before.lines, last.lines).get_opcodes()
    has_lost = any(end - start > new_end - new_start for _, start, end, new_start, new_end in edits)
    return (is_its_page or was_picked) and bool(naming) and not Counter(naming) - Counter(last.lines) and not has_lost
