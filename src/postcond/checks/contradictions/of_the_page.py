"""Contradictions in the page that a run ends on."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from postcond._util.text import quote
from postcond.checks.base import Cause, cause_of_status
from postcond.checks.contradictions.assignment import Assignment, Contradiction
from postcond.checks.contradictions.of_writes import task_writes
from postcond.effects import landings
from postcond.effects.changes import address_of
from postcond.effects.document import has_left_its_document
from postcond.effects.fates import Write
from postcond.effects.timeline import Timeline, is_after
from postcond.evidence import SeenElement, SeenRequest
from postcond.matching.vocabulary import causes, messages
from postcond.matching.vocabulary.replies import LOGGING_OUT, SIGNING_UP

_A_PAGE = "to end on a page of the site"
_MOST_LOGIN_FIELDS = 2


def login_wall(timeline: Timeline, task: Assignment, signs: list[SeenElement]) -> Iterator[Contradiction]:
    """A password field alone is no wall: it may be in the header of every page, or in the account's settings."""
    url, views = timeline.evidence.url.whole or "", timeline.last_views
    said = [text for view in views for text in (view.title, *view.headings, view.dialog or "")]
    says_so = landings.is_login(url) or any(map(causes.LOGIN.search, said))
    is_refused = any(write.ending.login_page or write.status in (401, 403) for write in timeline.writes[-1:])
    has_form = sum(sign.sign == "login" for sign in signs) == 1 if views else landings.is_login(url)
    if (
        has_form
        and (says_so or is_refused or _was_sent_to_it(timeline))
        and not _is_meant_to_end_at_login(timeline, task)
    ):
        yield Contradiction("to end signed in", f"a login form at {quote(url, 200)}", Cause.LOGIN_NEEDED)


def _was_sent_to_it(timeline: Timeline) -> bool:
    """In any language: after a write, the agent is on a new page with little else to fill in than a name."""
    here, before = address_of(timeline.evidence.url.whole or ""), timeline.evidence.before
    at_first = (
        [one for found in before.found.values() for one in getattr(found.so_far, "elements", ())] if before else []
    )
    is_new = all(address_of(press.page) != here for press in timeline.journal.presses)
    is_bare = 0 < sum(len(view.controls) for view in timeline.last_views) <= _MOST_LOGIN_FIELDS
    return bool(timeline.writes) and is_new and is_bare and not any(one.sign == "login" for one in at_first)


def _is_meant_to_end_at_login(timeline: Timeline, task: Assignment) -> bool:
    network = timeline.evidence.network.so_far
    pages = [one.url for one in network.requests if one.writes or one.type == "document"][-3:] if network else []
    labels = [press.label for press in timeline.journal.presses[-2:]]
    if any(LOGGING_OUT.search(text.replace(" ", "")) for text in (task.text, *labels, *pages)):
        return True
    last = (
        timeline.maybe_accepted[-1].sent
        if timeline.maybe_accepted and timeline.maybe_accepted[-1] is timeline.writes[-1]
        else None
    )
    return isinstance(last, SeenRequest) and bool(SIGNING_UP.fullmatch(last.url.rstrip("/").rpartition("/")[2]))


def error_page(timeline: Timeline) -> Iterator[Contradiction]:
    evidence, document = timeline.evidence, timeline.evidence.document.whole
    # What was just removed is rightly not found.
    may_be_gone = any(timeline.is_prompted(write) and not timeline.is_login(write) for write in timeline.maybe_accepted)
    cause = cause_of_status(document.status) if document and not has_left_its_document(evidence) else None
    if document and document.error and not cause:
        yield Contradiction(
            _A_PAGE, f"the browser's own error page ({quote(document.error)[1:-1]})", Cause.SERVER_ERROR
        )
    elif document and cause and not (cause is Cause.NOT_FOUND and may_be_gone):
        yield Contradiction(_A_PAGE, f"{document.status} from {quote(document.url, 200)}", cause)
    wordings = {Cause.SERVER_ERROR: causes.SERVER_ERROR, Cause.DENIED: causes.DENIED}
    wordings |= {} if may_be_gone else {Cause.NOT_FOUND: causes.NOT_FOUND}
    for heading in (heading for view in timeline.last_views[:1] for heading in view.headings[:1]):
        for cause in (cause for cause, wording in wordings.items() if _says_only(wording, heading)):
            yield Contradiction(_A_PAGE, f"a page that says {quote(heading)}", cause)


def _says_only(wording: str, heading: str) -> bool:
    """An article may be about errors, and an order may have the number 404. An error page says little else."""
    rest, count = re.subn(wording, "", heading, flags=re.IGNORECASE)
    has_more = re.search(r"\w", causes.AROUND_AN_ERROR.sub("", rest))
    return bool(count) and not has_more and heading.casefold() not in causes.NO_ERROR_ALONE


def refused_field(timeline: Timeline, task: Assignment, signs: list[SeenElement]) -> Iterator[Contradiction]:
    """A form that has emptied itself after a save may mark its required fields too."""
    invalid = [sign for sign in signs if sign.sign == "invalid"]
    if (
        invalid
        and timeline.inputs
        and task.writes is not False
        and (_is_form_open(timeline) or not _own(timeline, task))
    ):
        observed = f"the field {quote(invalid[0].name)} is marked invalid"
        yield Contradiction("no field to be refused", observed, Cause.VALIDATION_ERROR)


def error_message(timeline: Timeline, task: Assignment, signs: list[SeenElement]) -> Iterator[Contradiction]:
    """Red is also the colour of "deleted", and of a warning about the record that was saved."""
    done = _own(timeline, task)
    has_gone_on = bool(done) and any(not is_after(done[-1], press.at) for press in timeline.journal.presses)
    has_effect = any(change.record for change in timeline.changes)
    is_about_the_attempt = bool(timeline.inputs or timeline.writes) and not has_gone_on and not has_effect
    notices = [one.text for view in timeline.last_views for one in view.notices if one.is_error]
    for text in _new_errors(timeline, done, signs):
        is_worded_so = bool(_error_wording()(text))
        is_all_there_is = is_worded_so and not done and any(notice in text for notice in notices)
        if is_all_there_is or (is_about_the_attempt and (is_worded_so or _is_form_open(timeline))):
            cause = Cause.VALIDATION_ERROR if timeline.inputs else Cause.SERVER_ERROR
            yield Contradiction("no error message", f"the page says {quote(text, 200)}", cause)
            return


def _own(timeline: Timeline, task: Assignment) -> list[Write]:
    return [write for write in task_writes(timeline, task) if timeline.is_prompted(write)]


def _is_form_open(timeline: Timeline) -> bool:
    return any(map(timeline.is_still_held, timeline.inputs))


def _new_errors(timeline: Timeline, done: list[Write], signs: list[SeenElement]) -> Iterator[str]:
    """One that was there before the last attempt is about something else, or about an attempt that was made good."""
    views = timeline.journal.views[:-1]
    attempt = (timeline.press_before(done[-1]) or done[-1]).at if done else None
    earlier = [view for view in views if view.at <= attempt] if attempt else views[:1]
    old = [text for view in earlier for text in (*view.lines, *(notice.text for notice in view.notices))]
    for text in (sign.name for sign in signs if sign.sign == "error" and not sign.unsure):
        if not any(text in one or (one in text and 2 * len(one) > len(text)) for one in old):
            yield text


@cache
def _error_wording() -> Callable[[str], object]:
    import regex  # late: slow to load

    return regex.compile("|".join((*messages.ERROR_WORDS, *messages.COMPLAINTS)), regex.IGNORECASE).search


def unanswered_question(timeline: Timeline, task: Assignment) -> Iterator[Contradiction]:
    """The last press only opened a dialog that asks whether to go on."""
    views, presses = timeline.journal.views, timeline.journal.presses
    dialog = timeline.last_views[0].dialog if views else None
    if not (task.must_write and dialog and presses and re.search(r"[?？]", dialog)) or timeline.changes:
        return
    is_new = all(view.dialog != dialog for view in views if view.at <= presses[-1].at)
    has_saved = any(
        timeline.entries_in(write) or (write.hops and timeline.press_before(write) is presses[-1])
        for write in timeline.maybe_accepted
    )
    if is_new and not has_saved:
        yield Contradiction("no question to be left open", f"a dialog asks {quote(dialog, 200)}", Cause.COVERED)
