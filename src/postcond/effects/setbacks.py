"""Changes that should have come and did not, or that came and went. Each needs the old state to be seen again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from postcond.effects.carrying import has_value, is_value, words_in
from postcond.effects.changes import address_of, changes_between
from postcond.effects.differences import is_notice, lines_only_in, listings_in, rows_between
from postcond.evidence.journal import Change, Entry, Journal, View

_MOST_VIEWS_COMPARED = 5


def setbacks(journal: Journal, earlier: Sequence[View], last: View, values: Sequence[str]) -> Iterator[Change]:
    """`last` is the page that the run ended on, and `earlier` the views in which that page was acted on."""
    same = [view for view in earlier if address_of(view.url) == address_of(last.url)]
    if not same:
        return
    yield from _lost_by_itself(journal, same[-1], last, values)
    for entry in journal.entries:
        if entry.earlier and entry.text and not entry.is_search and not is_value(entry.earlier, entry.text):
            yield from _kept(entry, journal, same[0], last)
            yield from (
                _set_back(entry, journal, same[0], last) if any(has_value(entry.text, one) for one in values) else ()
            )
    yield from (
        Change("untouched", value, page=last.url) for value in values if _is_untouched(value, journal, same, last)
    )


def _shows(view: View, value: str) -> bool:
    return any(has_value(line, value) for line in view.lines if not is_notice(line, view))


def _lost_by_itself(journal: Journal, before: View, last: View, values: Sequence[str]) -> Iterator[Change]:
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


def _kept(entry: Entry, journal: Journal, before: View, last: View) -> Iterator[Change]:
    """The row that was picked still has the value that was typed over, in a table that was loaded since."""
    old = listings_in(before) if before.document != last.document and before.at <= entry.at else {}
    picked = {*entry.record, *(text for press in journal.presses if press.at <= entry.at for text in press.record)}
    for key, listing in listings_in(last).items():
        columns = [place for place, header in enumerate(listing.headers) if words_in(header) == words_in(entry.label)]
        for row in listing.rows if columns and key in old and not rows_between(old[key], listing) else ():
            if is_value(row[columns[0]], entry.earlier) and (name := row[listing.key_of(row) or 0]) in picked:
                yield Change("kept", name, entry.label, entry.earlier, entry.text, last.url)


def _set_back(entry: Entry, journal: Journal, before: View, last: View) -> Iterator[Change]:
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


def _is_untouched(name: str, journal: Journal, same: Sequence[View], last: View) -> bool:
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
