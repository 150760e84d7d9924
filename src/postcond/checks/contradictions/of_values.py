"""Contradictions in what became of the values: those that were entered, and those that the task names."""

from collections.abc import Iterator

from postcond._util.text import is_partial, listing, quote
from postcond.checks.base import Cause
from postcond.checks.contradictions.assignment import Assignment, Contradiction
from postcond.checks.contradictions.of_writes import done_for, why_writes_may_be_unseen
from postcond.effects.carrying import has_value, is_figure, is_value
from postcond.effects.fates import Fate, Write
from postcond.effects.story import Story, cargo_of, is_after, names
from postcond.evidence import SeenMessage, SeenRequest
from postcond.evidence.journal import Entry
from postcond.matching.vocabulary.actions import REMOVING


def show_entry(entry: Entry) -> str:
    return quote(entry.text, 60) + (f" under {quote(entry.label, 60)}" if entry.label else "")


def typed_and_not_sent(story: Story, task: Assignment) -> Iterator[Contradiction]:
    """What was entered and then cleared or typed over is no part of the task."""
    # A recording does not tell a form from a filter.
    if why_writes_may_be_unseen(story) or not (story.is_watched or task.must_write):
        return
    done = done_for(story, task)
    latest = {(entry.page, entry.label): entry for entry in story.journal.entries}.values()
    unsent = [entry for entry in latest if entry in story.inputs and _is_unsent(entry, story, done)]
    if unsent:
        yield Contradiction(
            "what was entered to be sent", f"{listing(map(show_entry, unsent), 3)}: never sent", Cause.NOT_SENT
        )


def _is_unsent(entry: Entry, story: Story, done: list[Write]) -> bool:
    is_still_there = (entry.label, entry.text) in (one for view in story.last_views for one in view.controls)
    is_submitted = any(press.at >= entry.at and not press.is_choice for press in story.journal.presses)
    carriers = story.carriers(entry)
    if carriers:
        # A page that lives on a socket sends each key as it is typed, and saves only when its button is pressed.
        is_only_echoed = all(isinstance(one.sent, SeenMessage) and one.sent.answered != "own" for one in carriers)
        return is_only_echoed and is_still_there and entry.has_button and not is_submitted
    later = [write for write in story.writes if is_after(write, entry.at)]
    if later and (is_submitted or not entry.has_button or any(cargo_of(write).is_opaque for write in later)):
        return False  # it may have gone in a form that cannot be recognised
    # A control outside any form may filter a list or feed a sum, and is then not meant to be sent.
    was_shown = any(
        has_value(line, entry.text) or entry.text.casefold() in line.casefold()
        for view in story.journal.views
        if view.at < entry.at
        for line in view.lines
    )
    has_changed_the_page = any(
        change.kind == "removed" or not is_value(change.after, entry.text) for change in story.journal.changes
    )
    if not entry.has_button and (has_changed_the_page or (was_shown and entry.is_typed) or done):
        return False
    return is_still_there or not done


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
    if any(value in cargo_of(write).values or cargo_of(write).is_opaque for write in story.standing):
        return True
    if not story.is_watched:
        # A recording does not tell which record an id stands for, nor what a code means.
        return not is_given
    for entry in (entry for entry in story.journal.entries if has_value(entry.text, value)):
        later = [write for write in done if is_after(write, entry.at)]
        if entry not in story.inputs:
            if not is_given:
                return True
        elif set(story.carriers(entry)) & set(later) or (later and (is_figure(value) or not entry.is_typed)):
            return True
    return story.is_about(done[-1], value) or _is_a_result(value, story, done[0])


def _is_a_result(value: str, story: Story, first: Write) -> bool:
    """The page shows it as what came of a write, as a status that a button has set."""
    journal = story.journal
    changed = [one for one in journal.changes if one.kind in ("changed", "added", "removed")]
    if any(names(text, value) for one in changed for text in (one.record, *one.after.split(", "))):
        return True
    later = [view for view in journal.views if not is_after(first, view.at)]
    said = [
        text for view in later for text in (*view.headings, *(one.text for one in view.notices if not one.is_error))
    ]
    earlier = {line for view in journal.views if view not in later for line in view.lines}
    # On a page that was not seen before, any line is new. Only one that is no row of a list speaks of this record.
    new = [line for view in later for line in view.lines if line not in earlier and line.count("\t") < 2]
    return any(has_value(text, value) for text in said) or any(names(line.rpartition("\t")[2], value) for line in new)


def undone(story: Story, task: Assignment) -> Iterator[Contradiction]:
    accepted = [write for write in story.standing if write.fate is Fate.ACCEPTED or isinstance(write.sent, SeenMessage)]
    for value in (value for value in task.sought if not is_partial(value)):
        entered = [
            entry for entry in story.inputs if has_value(entry.text, value) and not has_value(entry.earlier, value)
        ]
        if why := _why_gone_again(value, entered[-1], story, task, accepted) if entered else None:
            yield Contradiction(f"{quote(value)} to stay", why, Cause.ROLLED_BACK)
            return
        if len(task.sought) == 1 and task.speaks_of_removing and (why := _why_back(value, entered, story, accepted)):
            yield Contradiction(f"{quote(value)} to stay removed", why, Cause.ROLLED_BACK)


def _why_gone_again(value: str, entry: Entry, story: Story, task: Assignment, accepted: list[Write]) -> str | None:
    for later in (one for one in story.journal.entries if one.at > entry.at and one.label == entry.label):
        is_typed_over = has_value(later.earlier, value) and not has_value(later.text, value) and not later.is_search
        # One form may be filled in again for the task's next value, or for a record that the task does not quote.
        is_next = any(has_value(later.text, other) for other in task.sought) or not _was_loaded(later, entry, story)
        sent = [write for write in accepted if is_after(write, later.at) and value not in cargo_of(write).values]
        if is_typed_over and not is_next and sent and not _is_written_since(value, sent[0], accepted):
            return f"it was replaced by {show_entry(later)}: {sent[0]}"
    removals = [write for write in accepted if story.is_removal(write) and not story.entries_in(write)]
    for write in removals[-1:] if not task.speaks_of_removing else ():
        press = story.press_before(write)
        saved = [one for one in story.carriers(entry) if one in accepted and story.press_before(one) is not press]
        is_shown = any(
            has_value(line, value)
            for view in story.last_views
            for line in view.lines
            if not any(line in notice.text for notice in view.notices)
        )
        if saved and press and is_after(write, saved[0].at or 0) and not _is_written_since(value, write, accepted):
            is_its_own = value in cargo_of(write).values or any(
                names(text, value)
                for one in story.journal.presses
                if one.at > (saved[-1].at or 0)
                for text in (*one.record, *one.stated)
            )
            if (
                is_its_own
                and (not is_shown or value in cargo_of(write).values)
                and REMOVING.search(press.label + " ".join(one.label for one in story.journal.presses[-2:]))
            ):
                return f"it was removed again: {write}"
    return None


def _was_loaded(later: Entry, entry: Entry, story: Story) -> bool:
    """The value was in the control because the record was opened again, or is edited where it stands."""
    presses = [press for press in story.journal.presses if entry.at <= press.at <= later.at]
    return len(presses) != 1 or bool(entry.earlier)


def _is_written_since(value: str, write: Write, accepted: list[Write]) -> bool:
    return any(
        value in cargo_of(one).values
        for one in accepted[accepted.index(write) + 1 :]
        if isinstance(one.sent, SeenRequest)
    )


def _why_back(value: str, entered: list[Entry], story: Story, accepted: list[Write]) -> str | None:
    """A record that was removed is written again, or shown again after one more write."""
    removals = [write for write in accepted if story.is_removal(write) and not story.entries_in(write)]
    own = [write for write in removals if value in cargo_of(write).values or story.is_about(write, value)]
    for entry in entered[-1:] if own else ():
        again = [write for write in story.carriers(entry) if write in accepted and write not in removals]
        is_last = (
            not any(
                story.press_before(one) is not story.press_before(again[-1]) and is_after(one, again[-1].at or 0)
                for one in removals
            )
            if again
            else False
        )
        if is_last and not is_after(own[0], entry.at) and any(press.at >= entry.at for press in story.journal.presses):
            return f"it was entered again: {again[-1]}"
    return None
