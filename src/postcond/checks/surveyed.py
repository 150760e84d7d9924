"""Answers from a survey, for queries that were not asked while the page was open."""

from collections.abc import Sequence
from typing import Protocol

import msgspec

from postcond.checks.matching import Spec
from postcond.checks.phrases import options
from postcond.checks.roles import UNSURVEYED
from postcond.checks.words import find_pattern, has_words
from postcond.evidence import Element, Found, Passage, Survey
from postcond.evidence.text import MASKED, is_partial, normalise


class Query(Protocol):
    @property
    def role(self) -> str | None: ...
    @property
    def selector(self) -> str | None: ...
    @property
    def text(self) -> Spec: ...
    @property
    def within(self) -> "Query | None": ...


def find_text(phrase: Spec, survey: Survey) -> Found:
    return Found(passages=_passages(phrase, survey.passages), gap=survey.gap)


def find_elements(query: Query, survey: Survey) -> Found | None:
    if not _can_answer(query):
        return None
    candidates = (index for index, e in enumerate(survey.elements) if query.role in (None, e.role))
    return Found([_described(query, index, survey) for index in candidates], gap=survey.gap)


def around(index: int | None, survey: Survey) -> list[int]:
    """This element and those around it, innermost first."""
    chain: list[int] = []
    while index is not None and 0 <= index < len(survey.elements) and index not in chain:
        chain.append(index)
        index = survey.elements[index].parent
    return chain


def _can_answer(query: Query | None) -> bool:
    return query is None or (not query.selector and query.role not in UNSURVEYED and _can_answer(query.within))


def _described(query: Query, index: int, survey: Survey) -> Element:
    element = survey.elements[index]
    if query.text is not None:
        inside = [passage for passage in survey.passages if index in around(passage.parent, survey)]
        element = msgspec.structs.replace(element, passages=_passages(query.text, inside))
    if query.within:
        outer = (i for i in around(element.parent, survey) if query.within.role in (None, survey.elements[i].role))
        element = msgspec.structs.replace(element, within=[_described(query.within, i, survey) for i in outer])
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
