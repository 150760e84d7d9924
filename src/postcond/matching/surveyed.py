"""Answers from a survey, for queries that were not asked while the page was open.

This is the second engine for page queries; the first is the probe. A survey holds less than the page did, so wherever
what it leaves out could change an answer, the answer has a gap. tests/live/test_scenes.py holds the two to each other.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from postcond._util.text import is_partial, normalise
from postcond.evidence import Evidence, Found, Passage, SeenElement, Signal, Survey, absent
from postcond.evidence.page import SurveyedField, SurveyedTable
from postcond.evidence.screen import NOT_ON_A_SCREEN, SCROLLS
from postcond.evidence.verdict import FAILED
from postcond.matching import outline, screen_limits, surveyed_values
from postcond.matching.phrases import literals
from postcond.matching.queries import ElementQuery, PageQuery
from postcond.matching.roles import UNSURVEYED
from postcond.matching.surveyed_text import find_phrase, words_in
from postcond.matching.values import Spec, match
from postcond.matching.words import plain

_ALWAYS_SURVEYED = ("current", "invalid", "busy", "modal")
"""An element in one of these states is in every survey, whatever its role."""
_PARTLY_SURVEYED = {"img": "svg", "option": "select", "group": "select"}
"""Roles that a survey leaves out in or on this tag."""


def found_for(query: PageQuery, evidence: Evidence) -> Signal[Found]:
    """The page's own answer if it was asked, and otherwise as much as its survey can tell."""
    if query.key in evidence.found:
        return evidence.found[query.key]
    survey, gap = evidence.survey.read()
    if survey is None:
        return Signal(None, gap)
    if query.signs:
        return evidence.signs.map(Found)
    if query.text is not None:
        return Signal(Found(passages=find_phrase(query.text, survey.passages)), gap)
    if survey.platform and (why := _beyond_a_screen(query, survey.platform)):
        return absent(why)
    if query.element and _can_answer(query.element, survey):
        return _find_elements(query.element, survey, gap)
    values = surveyed_values.find(query, survey, gap, evidence.signs.so_far or ())
    if values is not None and (query.within is None or _can_answer(query.within, survey)):
        return _placed(values, query.within, survey)
    return absent("the page was not read for this check, and its survey cannot tell")


def _beyond_a_screen(query: PageQuery, platform: str) -> str | None:
    if not (query.element or query.labels):
        return NOT_ON_A_SCREEN
    outermost = query.element or query.within
    reasons = (screen_limits.unanswerable(part, platform) for part in (outermost.chain() if outermost else ()))
    return next(filter(None, reasons), None)


def _placed(values: surveyed_values.SurveyedValues, within: ElementQuery | None, survey: Survey) -> Signal[Found]:
    """The tables and fields, each with the elements around it that `within` might mean."""
    places, gap = _find_elements(within, survey, values.gap).read() if within else (Found(), values.gap)

    def elements_around(source: SurveyedTable | SurveyedField) -> list[SeenElement]:
        candidates = places.elements if places else []
        if source.node is None:
            outer = [_identity(survey.elements[index]) for index in around(source.parent, survey)]
            return [one for one in candidates if _identity(one) in outer]
        nodes = set(outline.upwards(source.node, survey.nodes))
        return [one for one in candidates if one.node in nodes]

    tables = [msgspec.structs.replace(one, within=elements_around(source)) for one, source in values.tables]
    fields = [msgspec.structs.replace(one, within=elements_around(source)) for one, source in values.fields]
    return Signal(Found(tables=tables, fields=fields, labels=values.labels), gap)


def _identity(element: SeenElement) -> tuple[object, ...]:
    """What tells an element from the others where there are no nodes. A row and a view over it may share a box."""
    return element.box, element.role, element.names, element.parent


def _find_elements(query: ElementQuery, survey: Survey, gap: str | None) -> Signal[Found]:
    # Where the survey was cut short, an element may have more words than it holds.
    query = query._replace(is_read_whole=query.is_read_whole and gap is None)
    blind_spots = screen_limits.blind_spots if survey.platform else _blind_spots
    # A check may overlook that a screen scrolls, so that gap must not hide another.
    if gap in (None, SCROLLS):
        gap = next((why for part in query.chain() for why in blind_spots(part, survey)), gap)
    if selectors := [part.selector for part in query.chain() if part.selector]:
        survey, has_blanks = outline.as_elements(survey, selectors)
        if query.selector in has_blanks and query.text is None and not query.role:
            gap = gap or "the survey does not say whether an element without text can be seen"
    inside: defaultdict[int, list[Passage]] = defaultdict(list)
    for passage in survey.passages if any(part.text is not None for part in query.chain()) else ():
        for index in around(passage.parent, survey):
            inside[index].append(passage)
    candidates = [index for index in range(len(survey.elements)) if _is_of_kind(query, index, survey)]
    elements = [_described(query, index, survey, inside) for index in candidates]
    if _may_cross_frames(query, survey):
        gap = gap or "the survey does not say which elements a frame lies in"
    return Signal(Found(elements), gap)


def _blind_spots(part: ElementQuery, survey: Survey) -> Iterator[str]:
    """Why an element that the survey leaves out, or knows too little about, might be the one."""
    tags = {node.tag for node in survey.nodes}
    if part.selector and not part.role:
        if part.name is not None:
            yield "the survey names only the elements that have a role"
        if part.counts and part.text is None:
            yield "the survey keeps only one of the elements that have no text and look alike"
    elif not part.role and not any(part.states.get(state) for state in _ALWAYS_SURVEYED):
        is_marked = any(wanted for state, wanted in part.states.items() if state != "enabled")
        if survey.other_names is None or (not is_marked and _may_name_another(part.name, survey)):
            yield "the survey leaves out table cells, and elements that have no role"
        elif is_marked and "select" in tags and part.states.get("selected"):
            yield "the survey leaves out the options of a list"
    if _PARTLY_SURVEYED.get(part.role or "") in tags and _may_be_among(part.name, survey.other_names):
        yield f"the survey leaves out each {part.role} of <{_PARTLY_SURVEYED[part.role or '']}>"
    if part.name is None:
        return
    if any(element.unsure and part.role in (None, element.role) for element in survey.elements):
        yield "only the browser can tell the name of some elements"
    if part.role and any(match(part.name, text) is not FAILED for text in _texts_of_custom_elements(survey)):
        yield "only the browser can tell the role of a custom element"


def _may_be_among(name: Spec, names: Sequence[str] | None) -> bool:
    return name is None or names is None or any(match(name, other) is not FAILED for other in names)


def _may_name_another(name: Spec, survey: Survey) -> bool:
    """Whether an element that was left out may have this name. A cell's name is part of its row's name and text."""
    wanted = literals(name)
    if wanted is None or _may_be_among(name, survey.other_names):
        return True
    names = " ".join(name for element in survey.elements for name in element.names)
    texts = ["".join(passage.readings[spelling][1] for passage in survey.passages) for spelling in (0, -1)]
    return any(is_partial(text) or _squashed(one) in _squashed(text) for text in (names, *texts) for one in wanted)


def _squashed(text: str) -> str:
    return plain(normalise(text)).casefold().replace(" ", "")


def _texts_of_custom_elements(survey: Survey) -> list[str]:
    """The words of each custom element with no role of ours. It may have set one through ElementInternals."""
    with_roles = {element.node for element in survey.elements if element.role != "generic"}
    texts: defaultdict[int, list[str]] = defaultdict(list)
    for passage in survey.passages if any("-" in node.tag for node in survey.nodes) else ():
        for piece in outline.pieces_of(passage):
            for index in outline.upwards(piece.node, survey.nodes):
                if index in with_roles:
                    break
                if "-" in survey.nodes[index].tag:
                    texts[index].append(piece.text)
    return [joint.join(pieces) for pieces in texts.values() for joint in ("", " ")]


def _may_cross_frames(query: ElementQuery, survey: Survey) -> bool:
    """Whether one part of a query may be met in a frame, and the part around it in the document around that frame."""
    framed = [passage for passage in survey.passages if passage.frame]
    if any(part.text is not None and find_phrase(part.text, framed) for part in query.chain()):
        return True
    return any(
        element.frame and _is_of_kind(part, index, survey) and _may_be_among(part.name, element.names or [""])
        for part in query.chain()
        if part.within
        for index, element in enumerate(survey.elements)
    )


def around(index: int | None, survey: Survey) -> list[int]:
    """This element and those around it, innermost first."""
    chain: list[int] = []
    while index is not None and 0 <= index < len(survey.elements) and index not in chain:
        chain.append(index)
        index = survey.elements[index].parent
    return chain


def _can_answer(query: ElementQuery, survey: Survey) -> bool:
    return all(
        part.role not in UNSURVEYED and (not part.selector or (survey.nodes and outline.is_simple(part.selector)))
        for part in query.chain()
    )


def _is_of_kind(query: ElementQuery, index: int, survey: Survey) -> bool:
    element = survey.elements[index]
    return query.role in (None, element.role) and (
        not query.selector or (element.node is not None and outline.matches(query.selector, survey.nodes[element.node]))
    )


def _described(query: ElementQuery, index: int, survey: Survey, inside: Mapping[int, list[Passage]]) -> SeenElement:
    element = survey.elements[index]
    if query.text is not None:
        element = msgspec.structs.replace(element, passages=find_phrase(query.text, inside[index]))
    if query.is_read_whole:
        element = msgspec.structs.replace(element, reads=words_in(inside[index]))
    if query.within:
        outer = (i for i in around(element.parent, survey) if _is_of_kind(query.within, i, survey))
        element = msgspec.structs.replace(element, within=[_described(query.within, i, survey, inside) for i in outer])
    return element
