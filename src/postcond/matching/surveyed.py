"""Answers from a survey, for queries that were not asked while the page was open."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec

from postcond._util.text import MASKED, is_partial, normalise
from postcond.evidence import Evidence, Found, Passage, SeenElement, Signal, Survey, absent
from postcond.matching import outline
from postcond.matching.phrases import options
from postcond.matching.queries import ElementQuery, PageQuery
from postcond.matching.roles import UNSURVEYED
from postcond.matching.values import Spec
from postcond.matching.words import find_pattern, has_words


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
        return Signal(Found(passages=_passages(query.text, survey.passages)), gap)
    if query.element and _can_answer(query.element, survey):
        return _find_elements(query.element, survey, gap)
    return absent("the page was not read for this check, and its survey cannot tell")


def _find_elements(query: ElementQuery, survey: Survey, gap: str | None) -> Signal[Found]:
    if any(part.selector for part in query.chain()):
        survey, has_blanks = outline.as_elements(survey, [part.selector for part in query.chain() if part.selector])
        if query.selector in has_blanks and query.text is None and not query.role:
            gap = gap or "the survey does not say whether an element without text can be seen"
        if any(part.selector and not part.role and part.name is not None for part in query.chain()):
            gap = gap or "the survey names only the elements that have a role"
    inside: defaultdict[int, list[Passage]] = defaultdict(list)
    for passage in survey.passages if any(part.text is not None for part in query.chain()) else ():
        for index in around(passage.parent, survey):
            inside[index].append(passage)
    candidates = (index for index in range(len(survey.elements)) if _is_of_kind(query, index, survey))
    return Signal(Found([_described(query, index, survey, inside) for index in candidates]), gap)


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
        element = msgspec.structs.replace(element, passages=_passages(query.text, inside[index]))
    if query.within:
        outer = (i for i in around(element.parent, survey) if _is_of_kind(query.within, i, survey))
        element = msgspec.structs.replace(element, within=[_described(query.within, i, survey, inside) for i in outer])
    return element


def _passages(phrase: Spec, passages: Sequence[Passage]) -> list[Passage]:
    """The phrase among the shown text, or else among the text that is shown or covered."""
    found = []
    for sights in (("shown",), ("shown", "covered")):
        pool = [passage for passage in passages if passage.sight in sights]
        for reading in (0, -1):
            text = normalise(" ".join(passage.readings[reading][1] for passage in pool))
            for words in _occurrences(phrase, text):
                why = next((passage.why for passage in pool if passage.sight == sights[-1]), None)
                found.append(Passage([("", words, "")], "covered" if len(sights) > 1 else "shown", why))
    return found


def _occurrences(phrase: Spec, text: str) -> list[str]:
    found = []
    for option in options(phrase):
        try:
            if option.is_pattern:
                found += list(find_pattern(text, option.text, option.ignore_case))[:1]
            elif has_words(option.fold(text), option.fold(option.text)):
                found.append(option.text)
        except TimeoutError:
            found.append(MASKED)
    return found or ([MASKED] if is_partial(text) else [])
