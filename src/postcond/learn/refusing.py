"""Pages that are not fit to learn from, and reasons to doubt those that are."""

from collections.abc import Iterator, Sequence

from postcond._util.errors import InputError
from postcond._util.text import escape, quote
from postcond.checks.base import Cause, cause_of_status
from postcond.checks.clear_of import show_sign
from postcond.effects.document import has_left_its_document
from postcond.evidence import Evidence
from postcond.evidence.page import EMPTY_DOCUMENT, OUT_OF_TIME
from postcond.learn.clue import CONTENT_KINDS, Clue
from postcond.learn.layout import Page
from postcond.learn.trouble_clues import data_requests, has_failed
from postcond.receipt.diagnosis import what_it_says


class LearnError(InputError):
    """The page is not one to learn from. `cause` is one of a diagnosis's causes."""

    def __init__(self, cause: Cause, why: str) -> None:
        super().__init__(escape(f"nothing was learned: {why}"))
        self.cause = cause


def is_blank(evidence: Evidence) -> bool:
    """The page was surveyed, and has no text and no named element."""
    survey = evidence.survey.so_far
    return survey is not None and not survey.passages and not any(e.name or e.values for e in survey.elements)


def ran_out_of_time(evidence: Evidence) -> bool:
    """Whether a survey stopped at a chance place, so that the very value that matters may be missing from it."""
    return any(one and one.survey.gap == OUT_OF_TIME for one in (evidence, evidence.before))


def refuse_unfit(evidence: Evidence) -> None:
    """Raise `LearnError` for a page that is unseen, blank, still loading or an error page."""
    document = evidence.document.whole
    if evidence.outage:
        raise LearnError(Cause.EVIDENCE_MISSING, evidence.outage)
    if document and document.error:
        raise LearnError(Cause.SERVER_ERROR, f"the tab shows the browser's own error page ({document.error})")
    if document and not has_left_its_document(evidence) and (cause := cause_of_status(document.status)):
        raise LearnError(cause, f"this is an error page: it was answered {document.status}")
    if document and document.loading:
        raise LearnError(Cause.STILL_LOADING, "the document is still loading")
    if ran_out_of_time(evidence):
        raise LearnError(Cause.EVIDENCE_MISSING, "the page could not be surveyed in time; try on a less busy machine")
    if is_blank(evidence) and any(sign.sign == "loading" for sign in evidence.signs.so_far or ()):
        raise LearnError(Cause.STILL_LOADING, "the page is still loading: it shows nothing but a loading indicator")
    if is_blank(evidence) or evidence.survey.gap == EMPTY_DOCUMENT:
        raise LearnError(Cause.OTHER, "the page is blank")
    if evidence.survey.is_absent:
        raise LearnError(Cause.OTHER, "this receipt did not keep the page; save it with `check -o`, or survey=True")


def doubts(page: Page, clues: Sequence[Clue]) -> Iterator[str]:
    """Reasons to think that the visit was not a good one. Raises when there is nothing but a loading page."""
    has_content = any(one.kind in CONTENT_KINDS for one in clues)
    for sign in (sign for sign in page.signs if sign.sight == "shown"):
        if sign.sign == "loading" and not has_content:
            raise LearnError(Cause.STILL_LOADING, f"the page is still loading: it shows {show_sign(sign)}")
        doubt = "it may still be loading" if sign.sign == "loading" else "if that is not right, learn again without it"
        yield f"the page shows {show_sign(sign)}, so the contract allows it; {doubt}"
    if gap := page.evidence.survey.gap:
        yield f"only a part of the page was read ({gap}), so see that the contract checks what matters"
    for cause, why in list(what_it_says(page.evidence))[:1]:
        yield f"this may be the wrong page ({cause.replace('_', ' ')}): {why}"
    if page.evidence.timing and page.evidence.timing.arriving:
        yield f"the page may still be loading: {page.evidence.timing.arriving}"
    # A request may be refused on a good page too, such as one for a feature that is switched off.
    failures = [one for one in data_requests(page) if has_failed(one) and ((one.status or 0) >= 500 or not has_content)]
    for failed in failures[:3]:
        yield f"the data request {quote(failed.url)} failed with {failed.status}, so the contract allows that"
    if not has_content:
        yield "nothing but the page's shell could be checked; if its content had not come, learn again"
