"""Contradictions in what became of a run's writes."""

from collections.abc import Iterator

from postcond._util.text import listing
from postcond.checks.base import Cause, cause_of_write
from postcond.checks.contradictions.assignment import Assignment, Contradiction
from postcond.effects.carrying import has_value
from postcond.effects.condensing import may_stand
from postcond.effects.fates import Fate, Write
from postcond.effects.operations import is_mutation
from postcond.effects.story import Story, cargo_of
from postcond.evidence import SeenMessage, SeenRequest
from postcond.matching.vocabulary.causes import LOGIN


def done_for(story: Story, task: Assignment) -> list[Write]:
    """The writes that may have done the task. Logging in is one only if nothing else is known to be wanted."""
    is_about_login = bool(LOGIN.search(task.text)) if task.text else not task.values
    last_press = story.journal.presses[-1] if story.journal.presses else None
    return [
        write
        for write in story.standing
        if not story.is_login(write) or (is_about_login and story.press_before(write) in (last_press, None))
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
    sent = write.sent
    if story.is_lookup(write) and not story.entries_in(write):
        return False
    if cargo_of(write).values and (story.entries_in(write) or story.is_prompted(write)):
        return True
    is_deliberate = (
        isinstance(sent, SeenMessage) or sent.type == "document" or sent.method != "POST" or is_mutation(sent)
    )
    press = story.press_before(write)
    is_alone = not any(story.press_before(one) is press for one in done) if story.is_watched else not done
    fails_all_along = (
        len(
            {
                story.press_before(one) and id(story.press_before(one))
                for one in story.writes
                if _target(one) == _target(write)
            }
        )
        > 2
    )
    return story.is_prompted(write) and (is_deliberate or (is_alone and not (done and fails_all_along)))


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
    if stored := [one for view in story.last_views for one in view.stored if _is_stated_now(one, story)]:
        return f"{stored[0]!r} is shown, and kept in the browser's own storage"
    others = [write for write in story.all_writes.to("other") if may_stand(write) and not story.is_lookup(write)]
    if framed := [write for write in others if isinstance(write.sent, SeenRequest) and write.sent.from_frame]:
        return f"a frame of another site wrote: {framed[0]}"
    for press in story.journal.presses:
        # Some sites change a record with a link, and then show its list again.
        changed = {change.record for change in story.journal.changes if change.kind in ("changed", "removed")}
        asked = (one for one in network.requests if not one.writes and 0 <= (one.at or 0) - press.at < 1)
        if changed.intersection(press.record) and (read := next((one for one in asked if one.is_redirect), None)):
            return f"the record changed after a {read.method}, which may have been a write"
    return None


def _is_stated_now(value: str, story: Story) -> bool:
    is_entered = any(entry.text == value for entry in story.inputs)
    return is_entered and any(has_value(line, value) for view in story.last_views for line in view.lines)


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
