"""Contradictions in where the values went: those that were entered, and those that the task names."""

from collections.abc import Iterator

from postcond._util.text import is_partial, listing, quote
from postcond.checks.base import Cause
from postcond.checks.contradictions.assignment import Assignment, Contradiction
from postcond.checks.contradictions.of_writes import done_for, why_writes_may_be_unseen
from postcond.effects.carrying import has_value, is_figure, is_value
from postcond.effects.fates import Write
from postcond.effects.story import Story, cargo_of, is_after, names
from postcond.evidence import SeenMessage
from postcond.evidence.journal import Entry


def show_entry(entry: Entry) -> str:
    return quote(entry.text, 60) + (f" under {quote(entry.label, 60)}" if entry.label else "")


def typed_and_not_sent(story: Story, task: Assignment) -> Iterator[Contradiction]:
    """What was entered and then cleared or typed over is no part of the task."""
    # A recording does not tell a form from a filter.
    if why_writes_may_be_unseen(story) or not (story.is_watched or task.must_write):
        return
    done = done_for(story, task)
    latest = {(entry.page, entry.label): entry for entry in story.journal.entries}.values()
    if unsent := [entry for entry in latest if entry in story.inputs and _is_unsent(entry, story, done)]:
        observed = f"{listing(map(show_entry, unsent), 3)}: only entered, and never submitted"
        yield Contradiction("what was entered to be sent", observed, Cause.NOT_SENT)


def _is_unsent(entry: Entry, story: Story, done: list[Write]) -> bool:
    is_submitted = bool(story.presses_since(entry.at))
    writes = [write for write in story.writes if write in done or not story.is_preview(write)]
    if carriers := [write for write in story.carriers(entry) if write in writes]:
        # A page that lives on a socket sends each key as it is typed, and saves only when its button is pressed.
        is_only_echoed = all(isinstance(one.sent, SeenMessage) and one.sent.answered != "own" for one in carriers)
        return is_only_echoed and story.is_still_held(entry) and entry.has_button and not is_submitted
    later = [write for write in writes if is_after(write, entry.at)]
    if later and (is_submitted or not entry.has_button or any(cargo_of(write).is_opaque for write in later)):
        return False  # it may have gone in a form that cannot be recognised
    if not entry.has_button and (done or _may_only_steer_the_page(entry, story)):
        return False
    return story.is_still_held(entry) or not done


def _may_only_steer_the_page(entry: Entry, story: Story) -> bool:
    """A control outside any form may filter a list or feed a sum, and is then not meant to be sent."""
    earlier = (line.casefold() for view in story.journal.views if view.at < entry.at for line in view.lines)
    was_shown = entry.is_typed and any(entry.text.casefold() in line for line in earlier)
    return was_shown or any(not is_value(change.after, entry.text) for change in story.changes)


def missing(story: Story, task: Assignment) -> Iterator[Contradiction]:
    """A value counts as written if a write carries it, or is about the record or the button that it names."""
    done = done_for(story, task)
    prompted = [write for write in done if story.is_prompted(write) and not story.is_lookup(write)]
    if not done or not (task.must_write or prompted) or why_writes_may_be_unseen(story):
        return
    known = [one for one in task.sought if one in (story.evidence.condensed_for or ()) and not is_partial(one)]
    if lacking := [value for value in known if not _is_accounted_for(value, story, done, value in task.values)]:
        sent = [entry for write in done for entry in story.entries_in(write)]
        others = [entry for entry in sent if not any(has_value(entry.text, value) for value in task.sought)]
        instead = f"; sent instead: {listing(map(show_entry, others), 3)}" if others else ""
        observed = f"{listing(map(quote, lacking))} in no accepted write{instead}"
        yield Contradiction("the task's values to be written", observed, Cause.WRONG_VALUE)


def _is_accounted_for(value: str, story: Story, done: list[Write], is_given: bool) -> bool:
    writes = [write for write in story.standing if write in done or story.is_login(write)]
    # What the page listed beforehand is a record, and it can be seen whether that was picked.
    was_listed = any(
        names(text, value) for view in story.journal.views[:1] for line in view.lines for text in line.split("\t")
    )
    is_entered = any(has_value(entry.text, value) for entry in story.inputs)
    may_be_hidden = (is_entered or not was_listed) and any(cargo_of(write).is_opaque for write in writes)
    if may_be_hidden or any(value in cargo_of(write).values for write in writes):
        return True
    if not story.is_watched:
        # A recording does not tell which record an id stands for, nor what a code means.
        return not is_given
    for entry in (entry for entry in story.journal.entries if has_value(entry.text, value)):
        later = [write for write in done if is_after(write, entry.at)]
        may_be_converted = bool(later) and (is_figure(value) or not entry.is_typed)
        is_written = may_be_converted or any(write in later for write in story.carriers(entry))
        # A task may quote what is only to be searched for.
        if is_written if entry in story.inputs else not is_given:
            return True
    return story.is_about(done[-1], value) or _is_a_result(value, story, done[0])


def _is_a_result(value: str, story: Story, first: Write) -> bool:
    """The page shows it as what came of a write, as it does a status that a button has set."""
    # A total under that name changes with any other record.
    changes = [one for one in story.changes if one.kind != "changed" or not is_figure(one.after)]
    if any(names(text, value) for one in changes for text in (one.record, *one.after.split(", "))):
        return True
    later = [view for view in story.journal.views if not is_after(first, view.at)]
    notices = [notice.text for view in later for notice in view.notices if not notice.is_error]
    if any(has_value(text, value) for text in (*notices, *(one for view in later for one in view.headings))):
        return True
    # On a page that was not seen before, any line is new. Only one that is no row of a list speaks of this record.
    earlier = {line for view in story.journal.views if view not in later for line in view.lines}
    new = [line for view in later for line in view.lines if line not in earlier and line.count("\t") < 2]
    return any(names(line.rpartition("\t")[2], value) for line in new)
