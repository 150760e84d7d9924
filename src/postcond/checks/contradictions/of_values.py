"""Contradictions in where the values went: those that were entered, and those that the task names."""

from collections.abc import Iterator

from postcond._util.text import is_partial, listing, quote
from postcond.checks.base import Cause
from postcond.checks.contradictions.assignment import Assignment, Contradiction
from postcond.checks.contradictions.of_writes import task_writes, why_writes_may_be_unseen
from postcond.effects.carrying import has_value, is_figure, is_value
from postcond.effects.fates import Write
from postcond.effects.timeline import Timeline, carried_in, is_after, is_named_in
from postcond.evidence import SeenMessage
from postcond.evidence.journal import FieldEntry

_LONGEST_STATE = 16


def show_entry(entry: FieldEntry) -> str:
    return quote(entry.text, 60) + (f" under {quote(entry.label, 60)}" if entry.label else "")


def typed_and_not_sent(timeline: Timeline, task: Assignment) -> Iterator[Contradiction]:
    """What was entered and then cleared or typed over is no part of the task."""
    # A recording does not tell a form from a filter.
    if why_writes_may_be_unseen(timeline) or not (timeline.is_watched or (timeline.is_a_recording and task.must_write)):
        return
    done = task_writes(timeline, task)
    latest = {(entry.page, entry.label): entry for entry in timeline.journal.entries}.values()
    if unsent := [entry for entry in latest if entry in timeline.inputs and _is_unsent(entry, timeline, done)]:
        observed = f"{listing(map(show_entry, unsent), 3)}: only entered, and never submitted"
        yield Contradiction("what was entered to be sent", observed, Cause.NOT_SENT)


def _is_unsent(entry: FieldEntry, timeline: Timeline, done: list[Write]) -> bool:
    is_submitted = bool(timeline.presses_since(entry.at))
    writes = [write for write in timeline.writes if write in done or not timeline.is_preview(write)]
    if carriers := [write for write in timeline.carriers(entry) if write in writes]:
        # A page that lives on a socket sends each key as it is typed, and saves only when its button is pressed.
        is_only_echoed = all(isinstance(one.sent, SeenMessage) and one.sent.answered != "own" for one in carriers)
        return is_only_echoed and timeline.is_still_held(entry) and entry.has_button and not is_submitted
    later = [write for write in writes if is_after(write, entry.at) and not timeline.is_lookup(write)]
    if later and (is_submitted or not entry.has_button or any(carried_in(write).is_opaque for write in later)):
        return False  # it may have gone in a form that cannot be recognised
    if not entry.has_button and (done or _may_only_steer_the_page(entry, timeline)):
        return False
    return timeline.is_still_held(entry) or not done


def _may_only_steer_the_page(entry: FieldEntry, timeline: Timeline) -> bool:
    """A control outside any form may filter a list or feed a sum, and is then not meant to be sent."""
    earlier = (line.casefold() for view in timeline.journal.views if view.at < entry.at for line in view.lines)
    was_shown = entry.is_typed and any(entry.text.casefold() in line for line in earlier)
    return was_shown or any(not is_value(change.after, entry.text) for change in timeline.changes)


def missing(timeline: Timeline, task: Assignment) -> Iterator[Contradiction]:
    """A value counts as written if a write carries it, or is about the record or the button that it names."""
    done = task_writes(timeline, task)
    prompted = [write for write in done if timeline.is_prompted(write) and not timeline.is_lookup(write)]
    if not done or not (task.must_write or prompted) or why_writes_may_be_unseen(timeline):
        return
    known = [one for one in task.sought if one in (timeline.evidence.condensed_for or ()) and not is_partial(one)]
    lacking = [value for value in known if not _is_accounted_for(value, timeline, done, value in task.values)]
    # A task also quotes records that are to stay as they are, or to be copied from. One of them has to be written.
    records = [value for value in known if value in timeline.journal.records]
    if not set(records) <= set(lacking):
        lacking = [value for value in lacking if value in task.values or value not in records]
    if len(lacking) < len(known):
        lacking = [value for value in lacking if not _may_name_a_state(value, timeline)]
    if lacking:
        sent = [entry for write in done for entry in timeline.entries_in(write)]
        others = [entry for entry in sent if not any(has_value(entry.text, value) for value in task.sought)]
        instead = f"; sent instead: {listing(map(show_entry, others), 3)}" if others else ""
        observed = f"{listing(map(quote, lacking))} in no accepted write{instead}"
        yield Contradiction("the task's values to be written", observed, Cause.WRONG_VALUE)


def _is_accounted_for(value: str, timeline: Timeline, done: list[Write], is_given: bool) -> bool:
    """`is_given` says that it is among `values`. A task also quotes labels, and what is only to be searched for."""
    if _may_be_carried(
        value, timeline, [write for write in timeline.maybe_accepted if write in done or timeline.is_login(write)]
    ):
        return True
    if not timeline.is_watched:
        # A recording does not tell which record an id stands for, so there the caller gives values as they are sent.
        return not (is_given and timeline.is_a_recording)
    if not is_given and (_is_a_label(value, timeline) or _was_searched_for(value, timeline)):
        return True
    return (
        _was_submitted(value, timeline, done)
        or timeline.is_about(done[-1], value)
        or _is_a_result(value, timeline, done[0])
    )


def _may_name_a_state(value: str, timeline: Timeline) -> bool:
    """What a switch or a menu sets is sent as a code or as `true`, and the task has only the page's word for it."""
    at_first = (line for view in timeline.journal.views[:1] for line in view.lines)
    has_entered = bool(timeline.inputs) or any(press.is_choice for press in timeline.journal.presses)
    is_a_word = value.isalpha() and len(value) <= _LONGEST_STATE
    return timeline.is_watched and is_a_word and not has_entered and not any(has_value(one, value) for one in at_first)


def _may_be_carried(value: str, timeline: Timeline, writes: list[Write]) -> bool:
    # What the first page listed is a record, and whether that was picked can be seen without the body.
    listed = (text for view in timeline.journal.views[:1] for line in view.lines for text in line.split("\t"))
    is_a_record = any(is_named_in(text, value) for text in listed) and not any(
        has_value(one.text, value) for one in timeline.inputs
    )
    return any(value in carried_in(one).values or (carried_in(one).is_opaque and not is_a_record) for one in writes)


def _is_a_label(value: str, timeline: Timeline) -> bool:
    views = timeline.journal.views
    labels = [label for view in views for label, _ in view.controls]
    return any(
        is_value(one, value)
        for one in (*labels, *(one for view in views for table in view.tables for one in table.headers))
    )


def _was_searched_for(value: str, timeline: Timeline) -> bool:
    return any(has_value(entry.text, value) and entry not in timeline.inputs for entry in timeline.journal.entries)


def _was_submitted(value: str, timeline: Timeline, done: list[Write]) -> bool:
    """A choice is sent as its code, and a figure may be converted, as a price is from gross to net."""
    for entry in (entry for entry in timeline.inputs if has_value(entry.text, value)):
        later = [write for write in done if is_after(write, entry.at)]
        if (later and (is_figure(value) or not entry.is_typed)) or any(one in done for one in timeline.carriers(entry)):
            return True
    return False


def _is_a_result(value: str, timeline: Timeline, first: Write) -> bool:
    """The page shows it as what came of a write, as it does a status that a button has set."""
    # A total under that name changes with any other record.
    changes = [one for one in timeline.changes if one.kind != "changed" or not is_figure(one.after)]
    if any(is_named_in(text, value) for one in changes for text in (one.record, *one.after.split(", "))):
        return True
    later = [view for view in timeline.journal.views if not is_after(first, view.at)]
    notices = [notice.text for view in later for notice in view.notices if not notice.is_error]
    if any(has_value(text, value) for text in (*notices, *(one for view in later for one in view.headings))):
        return True
    # On a page that was not seen before, any line is new. Only one that is no row of a list speaks of this record.
    earlier = {line for view in timeline.journal.views if view not in later for line in view.lines}
    new = [line for view in later for line in view.lines if line not in earlier and line.count("\t") < 2]
    return any(is_named_in(line.rpartition("\t")[2], value) for line in new)
