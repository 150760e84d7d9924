"""Wrong pages made from the evidence of a right one. Each changes as little as it can, and the ready marker stays."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from postcond.checks.base import Scope
from postcond.evidence import Evidence, Found, Passage, SeenElement, Signal, Survey
from postcond.evidence.page import Node
from postcond.learn.effect_mutants import effect_mutants, without_server_side
from postcond.learn.identity_clues import main_heading
from postcond.learn.layout import Page
from postcond.matching.queries import PageQuery
from postcond.matching.urls import parse

Seen = TypeVar("Seen", SeenElement, Passage)


def mutants(good: Evidence, queries: Sequence[PageQuery]) -> Iterator[tuple[str, Evidence]]:
    """Each under the name of its kind of wrong state. Those that this evidence gives no ground for are left out."""
    yield from effect_mutants(good)
    good = replace(good, before=None, sealed={}, asked_by=None)
    if parts := parse(good.url.whole or ""):
        yield "other route", _moved(good, f"{parts.origin}/somewhere/else")
        yield "other site", _moved(good, parts.href.replace(parts.origin, "https://elsewhere.invalid", 1))
        if parts.query:
            yield "lost query", _moved(good, parts.href.replace(f"?{parts.query}", "", 1))
    if survey := good.survey.so_far:
        # These pages gain signs, so a query for signs has to be answered again, from the survey.
        of_signs = {query.key for query in queries if query.signs}
        page = replace(good, found={key: one for key, one in good.found.items() if key not in of_signs})
        password = SeenElement("textbox", ["Password"], tag="input", secret=True, sign="login")
        yield "login", _in_place_of_content(page, "Sign in", password)
        yield "soft 404", _in_place_of_content(page, "Page not found")
        yield "overlay", _covered(page, survey)
        error = SeenElement("alert", ["Something went wrong."], tag="div", sign="error")
        yield "error message", _with(page, survey, error)
        yield "empty shell", _shell(good, keeps_heading=True)
    network = good.network.so_far
    if network and any(write.hops for write in Scope(good).writes.to("site")):
        requests = [
            replace(request, status=500, state="answered", response=None, retried=False) if request.writes else request
            for request in network.requests
        ]
        refused = Signal(replace(network, requests=requests), good.network.gap)
        yield "failed write", replace(without_server_side(good), network=refused)


def _moved(good: Evidence, url: str) -> Evidence:
    return replace(good, url=Signal(url), document=good.document.map(lambda document: replace(document, url=url)))


def _markers(good: Evidence) -> dict[str, Signal[Found]]:
    return {query: found for query, found in good.found.items() if (found.so_far or Found()).count is not None}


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
    emptied = Survey(list(map(hidden, survey.elements)), list(map(hidden, survey.passages)), nodes)
    return replace(good, survey=Signal(emptied), signs=Signal([]), found=_markers(good))


def _in_place_of_content(good: Evidence, heading: str, *more: SeenElement) -> Evidence:
    shell = _shell(good, keeps_heading=False)
    return _with(shell, shell.survey.so_far or Survey(), SeenElement("heading", [heading], tag="h1", level=1), *more)


def _with(evidence: Evidence, survey: Survey, *added: SeenElement) -> Evidence:
    passages = [Passage([("", one.name, "")], parent=len(survey.elements) + n) for n, one in enumerate(added)]
    signs = [*(evidence.signs.so_far or ()), *(one for one in added if one.sign)]
    fuller = replace(survey, elements=[*survey.elements, *added], passages=[*survey.passages, *passages])
    # What was found stays found. What was not has to be looked for again, in the survey.
    found = {query: one for query, one in evidence.found.items() if _has_match(one.so_far or Found())}
    return replace(evidence, survey=Signal(fuller), signs=Signal(signs), found=found)


def _has_match(found: Found) -> bool:
    sights = [one.sight for one in found.elements] + [one.sight for one in found.passages]
    return found.count is not None or "shown" in sights


def _cover(one: Seen) -> Seen:
    return replace(one, sight="covered", why="it is behind a modal") if one.sight == "shown" else one


def _covered(good: Evidence, survey: Survey) -> Evidence:
    def all_of(whole: Found | Survey) -> dict[str, object]:
        elements, passages = [_cover(one) for one in whole.elements], [_cover(one) for one in whole.passages]
        return {"elements": elements, "passages": passages}

    found = {query: signal.map(lambda one: replace(one, **all_of(one))) for query, signal in good.found.items()}
    dialog = SeenElement("dialog", ["Are you sure?"], tag="dialog", modal=True, sign="dialog")
    return _with(replace(good, found=found), replace(survey, **all_of(survey)), dialog)
