"""Contradictions in the page that a run ends on."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from postcond._util.text import quote
from postcond.checks.base import Cause, cause_of_status
from postcond.checks.contradictions.assignment import Assignment, Contradiction
from postcond.checks.contradictions.of_writes import done_for
from postcond.effects import landings
from postcond.effects.changes import address_of
from postcond.effects.document import has_left_its_document
from postcond.effects.story import Story, is_after
from postcond.evidence import SeenElement, SeenRequest
from postcond.matching.vocabulary import causes, messages
from postcond.matching.vocabulary.replies import LOGGING_OUT, SIGNING_UP

_A_PAGE = "to end on a page of the site"
_MOST_LOGIN_FIELDS = 2


def login_wall(story: Story, task: Assignment, signs: list[SeenElement]) -> Iterator[Contradiction]:
    """A password field alone is no wall: it may be in the header of every page, or in the account's settings."""
    url, views = story.evidence.url.whole or "", story.last_views
    said = [text for view in views for text in (view.title, *view.headings, view.dialog or "")]
    says_so = landings.is_login(url) or any(map(causes.LOGIN.search, said))
    is_refused = any(write.ending.login_page or write.status in (401, 403) for write in story.writes[-1:])
    # In any language: the site has sent the agent to a page with little else to fill in than a name.
    is_bare = 0 < sum(len(view.controls) for view in views) <= _MOST_LOGIN_FIELDS
    was_sent_here = all(address_of(press.page) != address_of(url) for press in story.journal.presses) and bool(
        story.journal.presses
    )
    has_one_password = sum(sign.sign == "login" for sign in signs) == 1
    is_wall = has_one_password and (says_so or is_refused or (is_bare and was_sent_here and _is_new_here(story)))
    if (is_wall if views else landings.is_login(url)) and not _is_meant_to_end_at_login(story, task):
        yield Contradiction("to end signed in", f"a login form at {quote(url, 200)}", Cause.LOGIN_NEEDED)


def _is_new_here(story: Story) -> bool:
    """The run did not begin on a page with a password field, and it was to write something."""
    before = story.evidence.before
    found = (
        one for answer in (before.found.values() if before else ()) for one in getattr(answer.so_far, "elements", ())
    )
    return bool(story.writes) and not any(one.sign == "login" for one in found)


def _is_meant_to_end_at_login(story: Story, task: Assignment) -> bool:
    network = story.evidence.network.so_far
    pages = [one.url for one in network.requests if one.writes or one.type == "document"][-3:] if network else []
    labels = [press.label for press in story.journal.presses[-2:]]
    if any(LOGGING_OUT.search(text.replace(" ", "")) for text in (task.text, *labels, *pages)):
        return True
    last = story.standing[-1].sent if story.standing and story.standing[-1] is story.writes[-1] else None
    return isinstance(last, SeenRequest) and bool(SIGNING_UP.fullmatch(last.url.rstrip("/").rpartition("/")[2]))


def error_page(story: Story) -> Iterator[Contradiction]:
    evidence, document = story.evidence, story.evidence.document.whole
    # What was just removed is rightly not found.
    may_be_gone = any(story.is_prompted(write) and not story.is_login(write) for write in story.standing)
    cause = cause_of_status(document.status) if document and not has_left_its_document(evidence) else None
    if document and document.error and not cause:
        yield Contradiction(
            _A_PAGE, f"the browser's own error page ({quote(document.error)[1:-1]})", Cause.SERVER_ERROR
        )
    elif document and cause and not (cause is Cause.NOT_FOUND and may_be_gone):
        yield Contradiction(_A_PAGE, f"{document.status} from {quote(document.url, 200)}", cause)
    wordings = {Cause.SERVER_ERROR: causes.SERVER_ERROR, Cause.DENIED: causes.DENIED}
    wordings |= {} if may_be_gone else {Cause.NOT_FOUND: causes.NOT_FOUND}
    for heading in (heading for view in story.last_views[:1] for heading in view.headings[:1]):
        for cause in (cause for cause, wording in wordings.items() if _says_only(wording, heading)):
            yield Contradiction(_A_PAGE, f"a page that says {quote(heading)}", cause)


def _says_only(wording: str, heading: str) -> bool:
    """An article may be about errors, and an order may have the number 404. An error page says little else."""
    rest, count = re.subn(wording, "", heading, flags=re.IGNORECASE)
    return (
        bool(count)
        and heading.casefold() != "permission"
        and not re.search(r"\w", causes.AROUND_AN_ERROR.sub("", rest))
    )


def error_message(story: Story, task: Assignment, signs: list[SeenElement]) -> Iterator[Contradiction]:
    """One that was there before the last attempt is about something else, or about an attempt that was made good."""
    journal = story.journal
    done = [write for write in done_for(story, task) if story.is_prompted(write)]
    attempt = (story.press_before(done[-1]) or done[-1]).at if done else None
    earlier = [view for view in journal.views[:-1] if view.at <= attempt] if attempt else journal.views[:-1][:1]
    old = [text for view in earlier for text in (*view.lines, *(notice.text for notice in view.notices))]
    is_form_open = any(map(story.is_still_held, story.inputs))
    has_effect = any(change.record for change in story.changes)
    has_gone_on = bool(done) and sum(not is_after(done[-1], press.at) for press in journal.presses) > 0
    for sign in (sign for sign in signs if not sign.unsure):
        if sign.sign == "invalid" and story.inputs and task.writes is not False and (is_form_open or not done):
            yield Contradiction(
                "no field to be refused", f"the field {quote(sign.name)} is marked invalid", Cause.VALIDATION_ERROR
            )
            return
        if sign.sign != "error" or any(
            sign.name in text or (text in sign.name and 2 * len(text) > len(sign.name)) for text in old
        ):
            continue
        # Red is also the colour of "deleted", and of a warning about the record that was saved.
        is_worded_so = _error_wording()(sign.name)
        is_notice = any(one.is_error and one.text in sign.name for view in story.last_views for one in view.notices)
        is_about_the_attempt = bool(story.inputs or story.writes) and not has_gone_on and not has_effect
        if (is_worded_so and is_notice and not done) or (is_about_the_attempt and (is_worded_so or is_form_open)):
            cause = Cause.VALIDATION_ERROR if story.inputs else Cause.SERVER_ERROR
            yield Contradiction("no error message", f"the page says {quote(sign.name, 200)}", cause)
            return


@cache
def _error_wording() -> Callable[[str], object]:
    import regex  # late: slow to load

    return regex.compile("|".join((*messages.ERROR_WORDS, *messages.COMPLAINTS)), regex.IGNORECASE).search


def unanswered_question(story: Story, task: Assignment) -> Iterator[Contradiction]:
    """The last press only opened a dialog that asks whether to go on."""
    views, presses = story.journal.views, story.journal.presses
    dialog = story.last_views[0].dialog if views else None
    if not (task.must_write and dialog and presses and re.search(r"[?？]", dialog)) or story.changes:
        return
    is_new = all(view.dialog != dialog for view in views if view.at <= presses[-1].at)
    has_saved = any(
        story.entries_in(write) or (write.hops and story.press_before(write) is presses[-1]) for write in story.standing
    )
    if is_new and not has_saved:
        yield Contradiction("no question to be left open", f"a dialog asks {quote(dialog, 200)}", Cause.COVERED)
