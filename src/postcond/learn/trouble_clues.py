"""Clues that nothing has gone wrong: no sign of trouble, and no failed request for data, that a good visit lacks."""

from collections.abc import Iterator, Sequence

from postcond.checks.clear_of import SIGNS
from postcond.evidence import Resource
from postcond.learn.clue import Clue, Written, clue, whole
from postcond.learn.identity_clues import address
from postcond.learn.layout import Page
from postcond.learn.volatile import is_token
from postcond.matching.urls import parse, site_of


def data_requests(page: Page) -> list[Resource]:
    """What the page fetched from its own site."""
    site = site_of(page.evidence.url.whole or "")
    return [one for one in page.evidence.resources.so_far or () if one.type == "data" and site_of(one.url) == site]


def has_failed(resource: Resource) -> bool:
    """It was answered with an error."""
    return (resource.status or 0) >= 400


def trouble_clues(pages: Sequence[Page]) -> Iterator[Clue]:
    """Whatever any good visit showed is allowed."""
    present = [(sign.sign, whole(page, sign.name)) for page in pages for sign in page.signs]
    signs = [sign for sign in SIGNS if (sign, None) not in present]
    allowed = [
        name for place, (sign, name) in enumerate(present) if sign in signs and (sign, name) not in present[:place]
    ]
    if signs:
        why = "Nothing spoils the page: no modal, error, refused field, spinner or login form that a good visit lacks."
        yield clue("signs", why, {"clear_of": {"signs": signs, "allow": allowed} if allowed else signs})

    loads = [(page, one) for page in pages for one in data_requests(page) if one.status is not None]
    wanted = sorted({_origin(page, one.url) + "/**" for page, one in loads})
    failed = sorted({_endpoint(page, one.url) for page, one in loads if has_failed(one)})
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
