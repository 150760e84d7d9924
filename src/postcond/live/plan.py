"""What a contract needs from a page, in the form that the probe takes."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from postcond.checks import Check, Element, Heading, LooksLike, Selector, Text
from postcond.checks.pixels import Pictured
from postcond.checks.shown import STATES, Shown
from postcond.checks.signs import ClearOf
from postcond.contract import Contract
from postcond.evidence.verdict import FAILED
from postcond.matching.phrases import options
from postcond.matching.values import Spec, match
from postcond.matching.words import find_pattern

MOST_PICKED = 200

C = TypeVar("C")


class Asked:
    """One query. The probe knows only literals, so a matcher is run here, over what the last look listed."""

    def __init__(self, check: Shown | Selector) -> None:
        self.check = check
        self.key: str = check._query
        self.gap: str | None = None
        self._names: list[str] = []
        self._matches: dict[tuple[str, bool], list[str]] = {}
        self._element = (
            check._as_element if isinstance(check, Heading) else check if isinstance(check, Element) else None
        )
        phrases = [check.text] if isinstance(check, Text) else [part.text for part in self.chain() if part.text]
        self._patterns = [(o.text, o.ignore_case) for phrase in phrases for o in options(phrase) if o.is_pattern]

    @property
    def needs_corpus(self) -> bool:
        return bool(self._patterns)

    def chain(self) -> Iterator[Element]:
        element = self._element
        while element:
            yield element
            element = element.within

    def for_probe(self) -> dict[str, Any]:
        if isinstance(self.check, Selector):
            return {"css": self.check.css}
        if isinstance(self.check, Text):
            return {"text": self._phrases(self.check.text)}
        if isinstance(self.check, ClearOf):
            return {"signs": list(self.check.signs)}
        assert self._element
        return {"element": {**self._query(self._element), "asRead": isinstance(self.check, Heading)}}

    def learn(self, corpus: Sequence[str], names: Sequence[str]) -> bool:
        """Whether the last look shows literals that it was not asked about."""
        self.gap = None
        is_news = False
        for pattern in self._patterns:
            try:
                found = list(dict.fromkeys(words for text in corpus for words in find_pattern(text, *pattern)))
            except TimeoutError:
                found, self.gap = [], "the pattern ran too long"
            is_news |= not set(self._capped(found)) <= set(self._matches.get(pattern, ()))
            self._matches[pattern] = self._capped(found)
        if self._element and names:
            picked = self._capped([name for name in names if match(self._element.name, name) is not FAILED])
            is_news |= not set(picked) <= set(self._names)
            self._names = picked
        return is_news

    def _capped(self, literals: list[str]) -> list[str]:
        if len(literals) > MOST_PICKED:
            self.gap = f"more than {MOST_PICKED} different texts match"
        return literals[:MOST_PICKED]

    def _phrases(self, phrase: Spec) -> list[dict[str, Any]]:
        return [
            {"text": text, "anyCase": option.ignore_case and not option.is_pattern}
            for option in options(phrase)
            for text in (
                self._matches.get((option.text, option.ignore_case), []) if option.is_pattern else [option.text]
            )
        ]

    def _query(self, element: Element) -> dict[str, Any]:
        names = _literals(element.name)
        is_matched_here = element.name is not None and names is None
        return {
            "role": element.role,
            "selector": element.selector,
            "names": names,
            "picked": self._names if is_matched_here else None,
            "text": self._phrases(element.text) if element.text is not None else None,
            "level": element.level,
            "states": {name: wanted for name in STATES if (wanted := getattr(element, name)) is not None},
            "within": self._query(element.within) if element.within else None,
            "counts": element.count is not None,
            "value": element.value if isinstance(element.value, str) else None,
            "isPlain": isinstance(element.value, str | None) and not is_matched_here,
        }


def _literals(spec: Spec) -> list[str] | None:
    """The texts that a matcher accepts, if it accepts no others but for their case."""
    if isinstance(spec, str):
        return [spec]
    keys = spec.keys() - {"$ignore_case"} if isinstance(spec, dict) else set()
    if keys not in ({"$eq"}, {"$one_of"}):
        return None
    parts = [_literals(option) for option in spec.get("$one_of", [spec.get("$eq")])]
    return None if None in parts else [text for part in parts for text in part or ()]


class Plan:
    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        self.checks: list[Check] = [check for check, _ in contract._all]
        self.signals = {check.signal for check in self.checks}
        subjects = [check._subject() for check in self.of(Pictured)]
        masks = [mask for check in self.of(LooksLike) for mask in check._masks]
        dom = [check for check in (*self.checks, *subjects, *masks) if isinstance(check, Shown | Selector)]
        self.queries = list({check._query: Asked(check) for check in dom}.values())

    def of(self, kind: type[C]) -> list[C]:
        return [check for check in self.checks if isinstance(check, kind)]

    def selectors(self) -> dict[str, int | None]:
        """Each CSS selector, with its line. Only a browser can tell whether it is valid."""
        found = {check.css: check.line for check in self.of(Selector)}
        return found | {e.selector: asked.check.line for asked in self.queries for e in asked.chain() if e.selector}
