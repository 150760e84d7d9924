"""Contradictions in what became of a run's writes."""

from collections.abc import Iterator

from postcond._util.text import listing, quote
from postcond.checks.base import Cause, cause_of_write
from postcond.checks.contradictions.assignment import Assignment, Contradiction
from postcond.effects.carrying import has_value, is_value
from postcond.effects.fates import Fate, Write, may_be_accepted
from postcond.effects.operations import is_mutation
from postcond.effects.timeline import Timeline, carried_in
from postcond.evidence import SeenMessage, SeenRequest
from postcond.matching.vocabulary.actions import PREVIEWING
from postcond.matching.vocabulary.causes import LOGIN


def task_writes(timeline: Timeline, task: Assignment) -> list[Write]:
    """The writes that may have done the task. A login or a preview is one only if that may be the task."""
    may_be_login = task.says(LOGIN) if task.text else not task.values
    last_press = timeline.journal.presses[-1] if timeline.journal.presses else None
    return [
        write
        for write in timeline.maybe_accepted
        if not timeline.is_login(write) or (may_be_login and timeline.press_before(write) in (last_press, None))
        if not timeline.is_preview(write) or task.says(PREVIEWING)
    ]


def last_attempt_failed(timeline: Timeline, task: Assignment) -> Iterator[Contradiction]:
    """One press may send several writes, of which the one that matters may fail while the others are accepted."""
    done = [write for write in task_writes(timeline, task) if timeline.is_prompted(write)]
    for write in reversed(timeline.writes):
        if (
            may_be_accepted(write)
            or timeline.all_writes.is_made_good(write)
            or not _is_an_attempt(write, timeline, done)
        ):
            continue
        press, values = timeline.press_before(write), set(carried_in(write).values)
        later = [one for one in done if (one.at or 0) > (write.at or 0)]
        has_gone_on = any(timeline.press_before(one) not in (press, None) or not timeline.is_watched for one in later)
        if has_gone_on and not _was_left_behind(write, later, timeline, task):
            continue  # the agent has tried again, in whichever way
        if has_gone_on or not any(
            _target(one) == _target(write) and values <= set(carried_in(one).values) for one in later
        ):
            cause = cause_of_write(write) or Cause.SERVER_ERROR
            yield Contradiction("the last attempt to write to be accepted", str(write), cause)
            return


def _was_left_behind(write: Write, later: list[Write], timeline: Timeline, task: Assignment) -> bool:
    """It was for one of the task's records, and all that came after it was for others."""
    press = timeline.press_before(write)
    since = [text for one in timeline.presses_since(write.at) for text in (*one.record, one.label)]
    since += [value for one in later for value in carried_in(one).values]
    own = [value for value in task.sought if press and any(is_value(text, value) for text in press.record)]
    is_for_another = any(is_value(text, value) for text in since for value in task.sought if value not in own)
    return bool(own) and is_for_another and not any(has_value(text, value) for text in since for value in own)


def _is_an_attempt(write: Write, timeline: Timeline, done: list[Write]) -> bool:
    """A page's own reports and polls fail too, and say nothing of the task."""
    if timeline.entries_in(write) and not timeline.is_lookup(write):
        return True
    if timeline.is_lookup(write) or not timeline.is_prompted(write):
        return False
    sent, press = write.sent, timeline.press_before(write)
    if carried_in(write).values or isinstance(sent, SeenMessage):
        return True
    if sent.type == "document" or sent.method != "POST" or is_mutation(sent) or timeline.is_removal(write) or not done:
        return True
    # A plain POST that failed beside an accepted write counts if it is all that its press sent, and is no habit.
    presses = {id(timeline.press_before(one)) for one in timeline.writes if _target(one) == _target(write)}
    return timeline.is_watched and len(presses) < 3 and not any(timeline.press_before(one) is press for one in done)


def unanswered(timeline: Timeline) -> Iterator[Contradiction]:
    """On a page that lives on a socket, a press that got no answer and left its dialog as it was."""
    press = timeline.journal.presses[-1] if timeline.journal.presses else None
    sent = [write for write in timeline.writes if press and timeline.press_before(write) is press]
    is_unheard = bool(sent) and all(isinstance(one.sent, SeenMessage) and not one.sent.answered for one in sent)
    is_open = any(view.dialog for view in timeline.last_views) and any(map(timeline.is_still_held, timeline.inputs))
    if press and is_unheard and is_open and not timeline.changes:
        observed = f"nothing answered {quote(press.label)}, and its dialog is still open"
        yield Contradiction("the last attempt to write to be accepted", observed, Cause.NOT_SENT)


def _target(write: Write) -> tuple[str, str]:
    return getattr(write.sent, "method", ""), write.sent.url.partition("?")[0]


def nothing_accepted(timeline: Timeline, task: Assignment) -> Iterator[Contradiction]:
    if not task.must_write or task_writes(timeline, task) or why_writes_may_be_unseen(timeline):
        return
    if timeline.writes:
        observed = f"only {listing(map(str, timeline.writes), 3)}"
        yield Contradiction("an accepted write", observed, cause_of_write(timeline.writes[-1]) or Cause.NOT_SENT)
    else:
        yield Contradiction("an accepted write", "no write went out", Cause.NOT_SENT)


def why_writes_may_be_unseen(timeline: Timeline) -> str | None:
    """Why something may have been stored although no write of the site's is seen to be accepted."""
    network, gap = timeline.evidence.all_messages.read()
    if gap or network is None:
        return gap
    if network.sockets_gap and timeline.evidence.timing:
        return network.sockets_gap
    in_storage = {value for view in timeline.last_views for value in view.stored}
    if kept := [
        one.text for one in timeline.inputs if one.text in in_storage and timeline.is_shown_at_the_end(one.text)
    ]:
        return f"{quote(kept[0])} is shown, and kept in the browser's own storage"
    others = [
        write for write in timeline.all_writes.to("other") if may_be_accepted(write) and not timeline.is_lookup(write)
    ]
    if framed := [write for write in others if isinstance(write.sent, SeenRequest) and write.sent.from_frame]:
        return f"a frame of another site wrote: {framed[0]}"
    # Some sites change a record with a link, and then show its list again.
    changed = {change.record for change in timeline.changes}
    for press in (press for press in timeline.journal.presses if changed.intersection(press.record)):
        if any(not one.writes and one.is_redirect and 0 <= (one.at or 0) - press.at < 1 for one in network.requests):
            return f"the record changed after {quote(press.label)}, whose GET may have been a write"
    return None


def possible_changes(timeline: Timeline) -> list[Write]:
    """The writes that are not known to be a login, a search or a report."""
    return [
        one
        for one in timeline.maybe_accepted
        if not (timeline.is_login(one) or timeline.is_lookup(one) or timeline.is_preview(one))
    ]


def wrote_although_read_only(timeline: Timeline, task: Assignment) -> Iterator[Contradiction]:
    def is_the_agents(write: Write) -> bool:
        # A page that lives on a socket sends every click over it.
        is_plain = isinstance(write.sent, SeenRequest) or bool(timeline.entries_in(write)) or timeline.is_removal(write)
        press = timeline.press_before(write)
        # What the next page sends as it loads does not come from the link that led there.
        is_on_its_page = press is None or getattr(write.sent, "page", None) in (None, press.page)
        return write.fate is Fate.ACCEPTED and is_plain and timeline.is_prompted(write) and is_on_its_page

    if task.writes is False and (changes := list(filter(is_the_agents, possible_changes(timeline)))):
        yield Contradiction("no write", listing(map(str, changes), 3), Cause.UNWANTED_WRITE)
