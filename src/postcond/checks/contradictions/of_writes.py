"""Contradictions in what became of a run's writes."""

from collections.abc import Iterator

from postcond._util.text import listing, quote
from postcond.checks.base import Cause, cause_of_write
from postcond.checks.contradictions.assignment import Assignment, Contradiction
from postcond.effects.condensing import may_stand
from postcond.effects.fates import Fate, Write
from postcond.effects.operations import is_mutation
from postcond.effects.story import Story, cargo_of
from postcond.evidence import SeenMessage, SeenRequest
from postcond.matching.vocabulary.actions import PREVIEWING
from postcond.matching.vocabulary.causes import LOGIN


def done_for(story: Story, task: Assignment) -> list[Write]:
    """The writes that may have done the task. A login or a preview is one only if that may be the task."""
    may_be_login = task.says(LOGIN) if task.text else not task.values
    last_press = story.journal.presses[-1] if story.journal.presses else None
    return [
        write
        for write in story.standing
        if not story.is_login(write) or (may_be_login and story.press_before(write) in (last_press, None))
        if not story.is_preview(write) or task.says(PREVIEWING)
    ]


def last_attempt_failed(story: Story, task: Assignment) -> Iterator[Contradiction]:
    """One press may send several writes, of which the one that matters may fail while the others are accepted."""
    done = [write for write in done_for(story, task) if story.is_prompted(write)]
    for write in reversed(story.writes):
        if may_stand(write) or story.all_writes.is_made_good(write) or not _is_an_attempt(write, story, done):
            continue
        press, values = story.press_before(write), set(cargo_of(write).values)
        later = [one for one in done if (one.at or 0) > (write.at or 0)]
        # The agent has tried again, in whichever way.
        if any(story.press_before(one) not in (press, None) or not story.is_watched for one in later):
            return
        if not any(_target(one) == _target(write) and values <= set(cargo_of(one).values) for one in later):
            cause = cause_of_write(write) or Cause.SERVER_ERROR
            yield Contradiction("the last attempt to write to be accepted", str(write), cause)
            return


def _is_an_attempt(write: Write, story: Story, done: list[Write]) -> bool:
    """A page's own reports and polls fail too, and say nothing of the task."""
    if story.entries_in(write) and not story.is_lookup(write):
        return True
    if story.is_lookup(write) or not story.is_prompted(write):
        return False
    sent, press = write.sent, story.press_before(write)
    if cargo_of(write).values or isinstance(sent, SeenMessage):
        return True
    if sent.type == "document" or sent.method != "POST" or is_mutation(sent) or story.is_removal(write) or not done:
        return True
    # A plain POST that failed beside an accepted write counts if it is all that its press sent, and is no habit.
    presses = {id(story.press_before(one)) for one in story.writes if _target(one) == _target(write)}
    return story.is_watched and len(presses) < 3 and not any(story.press_before(one) is press for one in done)


def unanswered(story: Story) -> Iterator[Contradiction]:
    """On a page that lives on a socket, a press that got no answer and left its dialog as it was."""
    press = story.journal.presses[-1] if story.journal.presses else None
    sent = [write for write in story.writes if press and story.press_before(write) is press]
    is_unheard = bool(sent) and all(isinstance(one.sent, SeenMessage) and not one.sent.answered for one in sent)
    is_open = any(view.dialog for view in story.last_views) and any(map(story.is_still_held, story.inputs))
    if press and is_unheard and is_open and not story.changes:
        observed = f"nothing answered {quote(press.label)}, and its dialog is still open"
        yield Contradiction("the last attempt to write to be accepted", observed, Cause.NOT_SENT)


def _target(write: Write) -> tuple[str, str]:
    return getattr(write.sent, "method", ""), write.sent.url.partition("?")[0]


def nothing_accepted(story: Story, task: Assignment) -> Iterator[Contradiction]:
    if not task.must_write or done_for(story, task) or why_writes_may_be_unseen(story):
        return
    if story.writes:
        observed = f"only {listing(map(str, story.writes), 3)}"
        yield Contradiction("an accepted write", observed, cause_of_write(story.writes[-1]) or Cause.NOT_SENT)
    else:
        yield Contradiction("an accepted write", "no write went out", Cause.NOT_SENT)


def why_writes_may_be_unseen(story: Story) -> str | None:
    """Why something may have been stored although no write of the site's is seen to be accepted."""
    network, gap = story.evidence.all_messages.read()
    if gap or network is None:
        return gap
    if network.sockets_gap and story.evidence.timing:
        return network.sockets_gap
    in_storage = {value for view in story.last_views for value in view.stored}
    if kept := [one.text for one in story.inputs if one.text in in_storage and story.is_shown_at_the_end(one.text)]:
        return f"{quote(kept[0])} is shown, and kept in the browser's own storage"
    others = [write for write in story.all_writes.to("other") if may_stand(write) and not story.is_lookup(write)]
    if framed := [write for write in others if isinstance(write.sent, SeenRequest) and write.sent.from_frame]:
        return f"a frame of another site wrote: {framed[0]}"
    for press in story.journal.presses:
        # Some sites change a record with a link, and then show its list again.
        changed = {change.record for change in story.changes}
        asked = (one for one in network.requests if not one.writes and 0 <= (one.at or 0) - press.at < 1)
        if changed.intersection(press.record) and (read := next((one for one in asked if one.is_redirect), None)):
            return f"the record changed after a {read.method}, which may have been a write"
    return None


def wrote_although_read_only(story: Story, task: Assignment) -> Iterator[Contradiction]:
    def is_a_change(write: Write) -> bool:
        if write.fate is not Fate.ACCEPTED or story.is_login(write) or story.is_lookup(write):
            return False
        # A page that lives on a socket sends every click over it.
        is_plain = isinstance(write.sent, SeenRequest) or bool(story.entries_in(write)) or story.is_removal(write)
        press = story.press_before(write)
        is_on_its_page = press is None or getattr(write.sent, "page", None) in (None, press.page)
        return is_plain and story.is_prompted(write) and is_on_its_page

    if task.writes is False and (changes := list(filter(is_a_change, story.writes))):
        yield Contradiction("no write", listing(map(str, changes), 3), Cause.UNWANTED_WRITE)
