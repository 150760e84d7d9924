"""Contradictions in an effect that came and went, or that the page shows never to have come."""

from collections.abc import Iterator

from postcond._util.text import is_partial, quote
from postcond.checks.base import Cause
from postcond.checks.contradictions.assignment import Assignment, Contradiction
from postcond.checks.contradictions.of_values import show_entry
from postcond.effects.carrying import has_value
from postcond.effects.fates import Write
from postcond.effects.timeline import Timeline, carried_in, is_after, is_named_in
from postcond.evidence.journal import FieldEntry
from postcond.matching.vocabulary.actions import DELETING, REMOVING


def by_the_page(timeline: Timeline, task: Assignment) -> Iterator[Contradiction]:
    """The page shows the old state, after a write that should have changed it."""
    for change in timeline.journal.changes if timeline.maybe_accepted else ():
        what = " of ".join(quote(one) for one in (change.label, change.record) if one)
        # With no value named, the agent may have put right a mistake of its own.
        is_wanted = not task.sought or any(has_value(f"{change.before} | {change.after}", one) for one in task.sought)
        if change.kind == "reverted" and is_wanted and (task.sought or change.record):
            now = f"is {quote(change.after)} again" if change.after else "is gone again"
            yield Contradiction(f"{quote(change.before)} to stay", f"it was shown, and {what} {now}", Cause.ROLLED_BACK)
        elif change.kind == "kept" and any(
            entry.text == change.after for entry in _entries_of_the_only_write(timeline)
        ):
            observed = f"{what} is still {quote(change.before)}"
            yield Contradiction(f"{quote(change.after)} to be stored", observed, Cause.NOT_STORED)
        elif change.kind == "untouched" and task.says(DELETING) and task.sought == (change.record,):
            yield Contradiction(f"{what} to be gone", "the page shows it as it was before", Cause.NOT_STORED)


def _entries_of_the_only_write(timeline: Timeline) -> list[FieldEntry]:
    """The entries of the last write that carried any, unless a mistake has been made and put right."""
    carrying = [write for write in timeline.maybe_accepted if timeline.entries_in(write)]
    return timeline.entries_in(carrying[0]) if len(carrying) == 1 else []


def by_the_agent(timeline: Timeline, task: Assignment) -> Iterator[Contradiction]:
    """One of the task's values was saved and then replaced or removed; or what was removed was made again."""
    for value in (value for value in task.sought if not is_partial(value)):
        entered = [one for one in timeline.inputs if has_value(one.text, value) and not has_value(one.earlier, value)]
        if not entered:
            continue
        why = _why_replaced(value, entered[-1], timeline, task)
        if why := why or (None if task.speaks_of_removing else _why_removed(value, entered[-1], timeline)):
            yield Contradiction(f"{quote(value)} to stay", why, Cause.ROLLED_BACK)
            return
        if len(task.sought) == 1 and task.speaks_of_removing and (why := _why_back(value, entered[-1], timeline)):
            yield Contradiction(f"{quote(value)} to stay removed", why, Cause.ROLLED_BACK)


def _why_replaced(value: str, entry: FieldEntry, timeline: Timeline, task: Assignment) -> str | None:
    for later in (one for one in timeline.journal.entries if one.at > entry.at and one.label == entry.label):
        if not has_value(later.earlier, value) or has_value(later.text, value) or later.is_search:
            continue
        # A form that was only submitted, and not opened again, may be filled in anew for the next record.
        was_reopened = (
            len(timeline.presses_since(entry.at)) - len(timeline.presses_since(later.at)) != 1 or entry.earlier
        )
        is_next_value = any(has_value(later.text, other) for other in task.sought)
        sent = [
            one for one in timeline.maybe_accepted if is_after(one, later.at) and value not in carried_in(one).values
        ]
        if was_reopened and not is_next_value and sent and not _is_written_after(sent[0], value, timeline):
            return f"it was replaced by {show_entry(later)}: {sent[0]}"
    return None


def _removals(timeline: Timeline) -> list[Write]:
    """Those that the agent asked for in so many words. A page also removes its own drafts, when it saves."""
    presses = timeline.journal.presses

    def is_asked_for(write: Write) -> bool:
        press = timeline.press_before(write)
        # The last press may be a bare "OK", and a button with only an icon has no words at all.
        recent = [one.label for one in presses if press and one.at <= press.at][-2:]
        return bool(press) and (any(map(REMOVING.search, recent)) or not any(map(str.isalpha, recent[-1])))

    return [
        one
        for one in timeline.maybe_accepted
        if timeline.is_removal(one) and is_asked_for(one) and not timeline.entries_in(one)
    ]


def _why_removed(value: str, entry: FieldEntry, timeline: Timeline) -> str | None:
    saved = [write for write in timeline.carriers(entry) if write in timeline.maybe_accepted]
    for write in _removals(timeline)[-1:] if saved else ():
        picked = [text for press in timeline.presses_since(saved[0].at) for text in (*press.record, *press.stated)]
        is_gone = any(is_named_in(text, value) for text in picked) and not timeline.is_shown_at_the_end(value)
        is_later = is_after(write, saved[0].at or 0) and timeline.press_before(write) is not timeline.press_before(
            saved[0]
        )
        if (
            is_later
            and (is_gone or value in carried_in(write).values)
            and not _is_written_after(write, value, timeline)
        ):
            return f"it was removed again: {write}"
    return None


def _is_written_after(write: Write, value: str, timeline: Timeline) -> bool:
    later = timeline.maybe_accepted[timeline.maybe_accepted.index(write) + 1 :]
    return any(value in carried_in(one).values for one in later if one.hops)


def _why_back(value: str, entry: FieldEntry, timeline: Timeline) -> str | None:
    removals = _removals(timeline)
    was_removed = any(value in carried_in(one).values or timeline.is_about(one, value) for one in removals)
    again = [write for write in timeline.carriers(entry) if write in timeline.maybe_accepted]
    # Some sites ask for the name to be typed, to confirm that the record is to go.
    if was_removed and again and timeline.presses_since(entry.at) and not is_after(removals[-1], entry.at):
        is_confirmation = timeline.is_removal(again[-1]) and any(
            REMOVING.search(one.label) for one in timeline.presses_since(entry.at)
        )
        return None if is_confirmation else f"it was entered again: {again[-1]}"
    return None
