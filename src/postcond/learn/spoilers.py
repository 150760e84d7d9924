"""What would spoil the page: noted as absent on a good visit, and a reason to distrust one that shows it."""

from collections.abc import Iterator, Sequence

from postcond._util.errors import InputError
from postcond._util.text import escape, quote
from postcond.checks.base import Cause, cause_of_status
from postcond.checks.clear_of import SIGNS, show_sign
from postcond.effects.document import has_left_its_document
from postcond.evidence import Evidence, Resource
from postcond.evidence.page import EMPTY_DOCUMENT
from postcond.learn.clue import Clue, Written, clue, whole
from postcond.learn.identity import address
from postcond.learn.page import Page
from postcond.learn.volatile import is_token
from postcond.matching.urls import parse, site_of
from postcond.receipt.diagnosis import what_it_says

CONTENT_KINDS = frozenset({"field", "value", "prose", "row", "list"})


class LearnError(InputError):
    """The page is not one to learn from. `cause` is one of a diagnosis's causes."""

    def __init__(self, cause: Cause, why: str) -> None:
        super().__init__(escape(f"nothing was learned: {why}"))
        self.cause = cause


def is_blank(evidence: Evidence) -> bool:
    survey = evidence.survey.so_far
    return survey is not None and not survey.passages and not any(e.name or e.values for e in survey.elements)


def refuse_unfit(evidence: Evidence) -> None:
    document = evidence.document.whole
    if evidence.outage:
        raise LearnError(Cause.EVIDENCE_MISSING, evidence.outage)
    if document and document.error:
        raise LearnError(Cause.SERVER_ERROR, f"the tab shows the browser's own error page ({document.error})")
    if document and not has_left_its_document(evidence) and (cause := cause_of_status(document.status)):
        raise LearnError(cause, f"this is an error page: it was answered {document.status}")
    if document and document.loading:
        raise LearnError(Cause.STILL_LOADING, "the document is still loading")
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
    for cause, why in list(what_it_says(page.evidence))[:1]:
        yield f"this may be the wrong page ({cause.replace('_', ' ')}): {why}"
    if page.evidence.timing and page.evidence.timing.arriving:
        yield f"the page may still be loading: {page.evidence.timing.arriving}"
    for failed in [one for one in _data(page) if (one.status or 0) >= 500 or (_has_failed(one) and not has_content)][
        :3
    ]:
        yield f"the data request {quote(failed.url)} failed with {failed.status}, so the contract allows that"
    if not has_content:
        yield "nothing but the page's shell could be checked; if its content had not come, learn again"


def _data(page: Page) -> list[Resource]:
    site = site_of(page.evidence.url.whole or "")
    return [one for one in page.evidence.resources.so_far or () if one.type == "data" and site_of(one.url) == site]


def _has_failed(resource: Resource) -> bool:
    return (resource.status or 0) >= 400


def spoiler_clues(pages: Sequence[Page]) -> Iterator[Clue]:
    """Whatever any good visit showed is allowed."""
    present = [(sign.sign, whole(page, sign.name)) for page in pages for sign in page.signs]
    signs = [sign for sign in SIGNS if (sign, None) not in present]
    allowed = [
        name for place, (sign, name) in enumerate(present) if sign in signs and (sign, name) not in present[:place]
    ]
    if signs:
        why = "Nothing spoils the page: no modal, error, refused field, spinner or login form that a good visit lacks."
        yield clue("signs", why, {"clear_of": {"signs": signs, "allow": allowed} if allowed else signs})

    loads = [(page, one) for page in pages for one in _data(page) if one.status is not None]
    wanted = sorted({_origin(page, one.url) + "/**" for page, one in loads})
    failed = sorted({_endpoint(page, one.url) for page, one in loads if _has_failed(one)})
    if wanted:
        url: Written = {"$one_of": wanted, **({"$not": {"$one_of": failed}} if failed else {})}
        check = {"type": "data", "url": url if failed or wanted[1:] else wanted[0], "status": {"$min": 400}}
        yield clue("data", "No data request failed that did not fail on a good visit.", {"not": {"loaded": check}})


def _origin(page: Page, url: str) -> str:
    own, other = parse(page.evidence.url.whole or ""), parse(url)
    return "" if own is None or other is None or own.origin == other.origin else other.origin


def _endpoint(page: Page, url: str) -> str:
    path = address(page, url, with_query=False)[0].removeprefix(_origin(page, url))
    return _origin(page, url) + "/".join("*" if one.isdigit() or is_token(one) else one for one in path.split("/"))
