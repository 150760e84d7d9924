"""What the screen really shows, for what the DOM cannot tell."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import msgspec

from postcond._util.text import quote
from postcond.checks.base import Cause, Check, Finding, Scope
from postcond.checks.shown import Element, Shown, Text
from postcond.evidence import Pixels
from postcond.evidence.verdict import UNRESOLVED, VERIFIED, holds
from postcond.schema.declared import Nested, about
from postcond.schema.errors import ContractError
from postcond.schema.matchers import TextMatcher
from postcond.schema.shapes import PHRASE, WORDS, ListOf, number

_ELEMENT = Nested("element", lambda: Element)


@dataclass(frozen=True)
class Pictured(Check):
    signal = "pixels"

    @cached_property
    def _query(self) -> str:
        return msgspec.json.encode(self._stored(), order="sorted").decode()

    def _subject(self) -> Shown | None:
        raise NotImplementedError

    def _measure(self, pixels: Pixels) -> Finding:
        raise NotImplementedError

    def _judge(self, scope: Scope) -> Finding:
        subject = self._subject()
        if subject and (found := subject._judge(scope)).verdict is not VERIFIED:
            return self._finding(found.verdict, found.observed, nearest=found.nearest, cause=found.cause, box=found.box)
        pixels = scope.evidence.pixels.get(self._query)
        if pixels is None:
            return self._missing(scope)
        if pixels.error:
            return self._finding(UNRESOLVED, f"nothing: {pixels.error}", cause=Cause.EVIDENCE_MISSING)
        return self._measure(pixels)


@dataclass(frozen=True)
class Painted(Pictured):
    """This text or element is in the viewport, and its pixels stand out from their background."""

    kind = "painted"
    short: ClassVar[str | None] = "text"

    text: TextMatcher | None = field(default=None, metadata=about(PHRASE, "The words that must be legible."))
    element: Element | None = field(default=None, metadata=about(_ELEMENT, "Or an element that must be."))
    contrast: float = field(default=2.0, metadata=about(number("a ratio from 1 to 21", 1, 21), "Least WCAG ratio."))

    def _validate(self) -> None:
        if (self.text is None) == (self.element is None):
            raise ContractError("give either text or element")

    @cached_property
    def _shown(self) -> Shown:
        return self.element or Text(self.text or "")

    def _subject(self) -> Shown:
        return self._shown

    def _expected(self) -> str:
        return f"{self._shown._expected()}, painted with a contrast of {self.contrast:g} or more"

    def _measure(self, pixels: Pixels) -> Finding:
        contrast = pixels.contrast or 1.0
        observed = f"a contrast of {contrast:.2f}" + (f"; {pixels.note}" if pixels.note else "")
        return self._finding(holds(contrast >= self.contrast), observed, cause=Cause.COVERED)


@dataclass(frozen=True)
class LooksLike(Pictured):
    """An element, or the viewport, matches a saved picture."""

    kind = "looks_like"
    short: ClassVar[str | None] = "baseline"

    baseline: str = field(metadata=about(WORDS, "A PNG file, relative to the contract."))
    element: Element | None = field(default=None, metadata=about(_ELEMENT, "Default: the whole viewport."))
    masks: Sequence[Element] | None = field(default=None, metadata=about(ListOf(_ELEMENT), "Elements to leave out."))
    tolerance: float = field(
        default=0.001, metadata=about(number("a share from 0 to 0.99", 0, 0.99), "The share of pixels that may differ.")
    )

    @cached_property
    def _masks(self) -> list[Element]:
        # With a count, every match is found, not only the first.
        return [replace(mask, count={"$min": 0}) for mask in self.masks or ()]

    def _subject(self) -> Shown | None:
        return self.element

    def _expected(self) -> str:
        subject = self.element._expected() if self.element else "the viewport"
        return f"{subject} to look like {quote(self.baseline)}, within {self.tolerance:.2%}"

    def _measure(self, pixels: Pixels) -> Finding:
        differing = 1.0 if pixels.differing is None else pixels.differing
        return self._finding(holds(differing <= self.tolerance), pixels.note or f"{differing:.2%} of its pixels differ")
