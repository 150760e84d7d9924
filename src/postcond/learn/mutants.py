"""Wrong pages made from the evidence of a right one. Each changes as little as it can, and the ready marker stays."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import replace

from postcond.checks import writes
from postcond.checks.base import Scope
from postcond.evidence import Evidence, Found, Passage, Reply, SeenElement, SuppliedValue, Survey
from postcond.evidence.page import Node
from postcond.learn.identity import main_heading
from postcond.learn.page import Page
from postcond.matching.urls import parse

Seen = TypeVar("Seen", SeenElement, Passage)


def mutants(good: Evidence) -> Iterator[tuple[str, Evidence]]:
    """Each under the name of its kind of wrong state. Those that this evidence gives no ground for are left out."""
    good = replace(good, before=None, sealed={}, asked_by=None)
    if parts := parse(good.url or ""):
        yield "other route", _moved(good, f"{parts.origin}/somewhere/else")
        yield "other site", _moved(good, parts.href.replace(parts.origin, "https://elsewhere.invalid", 1))
        if parts.query:
            yield "lost query", _moved(good, parts.href.replace(f"?{parts.query}", "", 1))
    if good.survey:
        password = SeenElement("textbox", ["Password"], tag="input", secret=True, sign="login")
        yield "login", _in_place_of_content(good, "Sign in", password)
        yield "soft 404", _in_place_of_content(good, "Page not found")
        yield "overlay", _covered(good, good.survey)
        error = SeenElement("alert", ["Something went wrong."], tag="div", sign="error")
        yield "error message", _with(good, good.survey, error)
        yield "empty shell", _shell(good, keeps_heading=True)
    if good.network and any(writes.is_write(request, Scope(good)) for request in good.network.requests):
        requests = [
            replace(request, status=500, state="answered", response=None) if request.writes else request
            for request in good.network.requests
        ]
        replies = {url: Reply(reply.url, 404) for url, reply in good.replies.items()}
        stored = {name: SuppliedValue() for name in good.supplied}
        network = replace(good.network, requests=requests)
        yield "failed write", replace(good, network=network, replies=replies, supplied=stored)


def _moved(good: Evidence, url: str) -> Evidence:
    return replace(good, url=url, document=good.document and replace(good.document, url=url))


def _markers(good: Evidence) -> dict[str, Found]:
    return {query: found for query, found in good.found.items() if found.count is not None}


def _shell(good: Evidence, *, keeps_heading: bool) -> Evidence:
    page = Page(good)
    heading = main_heading(page) if keeps_heading else None
    top = heading.node if heading else -1

    def stays(node: int | None) -> bool:
        return page.area(node) == "shell" or top in page.up(node) or page.roles.get(node) == "main"

    def hidden(one: Seen) -> Seen:
        return one if stays(one.node) else replace(one, sight="hidden", why="it is not there")

    survey = page.survey
    kept = {outer for index in range(len(page.nodes)) if stays(index) for outer in page.up(index)}
    nodes = [node if index in kept else Node("gone") for index, node in enumerate(survey.nodes)]
    emptied = Survey(list(map(hidden, survey.elements)), list(map(hidden, survey.passages)), None, nodes, [])
    return replace(good, survey=emptied, found=_markers(good))


def _in_place_of_content(good: Evidence, heading: str, *more: SeenElement) -> Evidence:
    shell = _shell(good, keeps_heading=False)
    assert shell.survey
    return _with(shell, shell.survey, SeenElement("heading", [heading], tag="h1", level=1), *more)


def _with(evidence: Evidence, survey: Survey, *added: SeenElement) -> Evidence:
    passages = [Passage([("", one.name, "")], parent=len(survey.elements) + n) for n, one in enumerate(added)]
    signs = [*(survey.signs or ()), *(one for one in added if one.sign)]
    fuller = replace(survey, elements=[*survey.elements, *added], passages=[*survey.passages, *passages], signs=signs)
    # What was found stays found. What was not has to be looked for again, in the survey.
    found = {query: one for query, one in evidence.found.items() if _has_match(one) and "clear_of" not in query}
    return replace(evidence, survey=replace(fuller, gap=None), found=found)


def _has_match(found: Found) -> bool:
    sights = [one.sight for one in found.elements] + [one.sight for one in found.passages]
    return found.count is not None or "shown" in sights


def _cover(one: Seen) -> Seen:
    return replace(one, sight="covered", why="it is behind a modal") if one.sight == "shown" else one


def _covered(good: Evidence, survey: Survey) -> Evidence:
    def all_of(whole: Found | Survey) -> dict[str, object]:
        elements, passages = [_cover(one) for one in whole.elements], [_cover(one) for one in whole.passages]
        return {"elements": elements, "passages": passages}

    found = {query: replace(one, **all_of(one)) for query, one in good.found.items()}
    dialog = SeenElement("dialog", ["Are you sure?"], tag="dialog", modal=True, sign="dialog")
    return _with(replace(good, found=found), replace(survey, **all_of(survey)), dialog)
