"""Answers from a survey, for queries that were not asked while the page was open."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Protocol

import msgspec

from postcond._util.text import MASKED, is_partial, normalise
from postcond.evidence import Found, Passage, SeenElement, Survey
from postcond.matching import outline
from postcond.matching.phrases import options
from postcond.matching.roles import UNSURVEYED
from postcond.matching.values import Spec
from postcond.matching.words import find_pattern, has_words


class Query(Protocol):
    @property
    def role(self) -> str | None: ...
    @property
    def selector(self) -> str | None: ...
    @property
    def name(self) -> Spec: ...
    @property
    def text(self) -> Spec: ...
    @property
    def within(self) -> "Query | None": ...


def find_text(phrase: Spec, survey: Survey) -> Found:
    return Found(passages=_passages(phrase, survey.passages), gap=survey.gap)


def find_elements(query: Query, survey: Survey) -> Found | None:
    if not _can_answer(query, survey):
        return None
    gap = survey.gap
    if any(part.selector for part in _chain(query)):
        survey, has_blanks = outline.as_elements(survey, [part.selector for part in _chain(query) if part.selector])
        if query.selector in has_blanks and query.text is None and not query.role:
            gap = gap or "the survey does not say whether an element without text can be seen"
        if any(part.selector and not part.role and part.name is not None for part in _chain(query)):
            gap = gap or "the survey names only the elements that have a role"
    inside: defaultdict[int, list[Passage]] = defaultdict(list)
    for passage in survey.passages if any(part.text is not None for part in _chain(query)) else ():
        for index in around(passage.parent, survey):
            inside[index].append(passage)
    candidates = (index for index in range(len(survey.elements)) if _is_of_kind(query, index, survey))
    return Found([_described(query, index, survey, inside) for index in candidates], gap=gap)


def around(index: int | None, survey: Survey) -> list[int]:
    """This element and those around it, innermost first."""
    chain: list[int] = []
    while index is not None and 0 <= index < len(survey.elements) and index not in chain:
        chain.append(index)
        index = survey.elements[index].parent
    return chain


def _chain(query: Query | None) -> list[Query]:
    return [query, *_chain(query.within)] if query else []


def _can_answer(query: Query, survey: Survey) -> bool:
    return all(
        part.role not in UNSURVEYED and (not part.selector or (survey.nodes and outline.is_simple(part.selector)))
        for part in _chain(query)
    )


def _is_of_kind(query: Query, index: int, survey: Survey) -> bool:
    element = survey.elements[index]
    return query.role in (None, element.role) and (
        not query.selector or (element.node is not None and outline.matches(query.selector, survey.nodes[element.node]))
    )


def _described(query: Query, index: int, survey: Survey, inside: Mapping[int, list[Passage]]) -> SeenElement:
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
