"""Headings that a person can see on the page."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import msgspec

from postcond._util.text import listing, normalise, quote
from postcond.checks.base.dom import NAMED_PAGE, Match, SightCheck, show
from postcond.checks.element import Element
from postcond.evidence import Found, Survey
from postcond.evidence.verdict import VERIFIED
from postcond.matching.nearest import closest
from postcond.matching.queries import PageQuery
from postcond.matching.values import match
from postcond.schema.declared import about
from postcond.schema.errors import ContractError
from postcond.schema.matchers import TextMatcher
from postcond.schema.shapes import LEVEL, TEXT


@dataclass(frozen=True)
class Heading(SightCheck):
    """A person can see a heading with this whole name."""

    kind = "heading"
    capturable = frozenset({"name"})
    catches = NAMED_PAGE
    short: ClassVar[str | None] = "name"

    name: TextMatcher = field(metadata=about(TEXT, "The whole heading."))
    level: int | None = field(default=None, metadata=about(LEVEL, "1 for <h1>, and so on."))

    def _validate(self) -> None:
        if isinstance(self.name, str) and not normalise(self.name):
            raise ContractError("this heading is empty", ("name",))

    @cached_property
    def _as_element(self) -> Element:
        return Element("heading", self.name, level=self.level)

    def expected(self) -> str:
        return self._as_element.expected()

    @cached_property
    def page_query(self) -> PageQuery:
        return self._asking(element=self._as_element.element_query, as_read=True)

    def _matches(self, found: Found) -> list[Match]:
        as_read = (msgspec.structs.replace(e, names=e.reads) if e.reads else e for e in found.elements)
        return [self._as_element.match(element) for element in as_read]

    def _cause(self, found: Found) -> None:
        """Another heading is another page, and nothing here tells which or why."""

    def _instead(self, found: Found, survey: Survey | None) -> tuple[str, str | None]:
        headings = [e for e in (survey or found).elements if e.role == "heading" and e.sight == "shown"]
        names = [(heading.reads or heading.names or [""])[0] for heading in headings]
        for heading, name in zip(headings, names, strict=True):
            if match(self.name, name) is VERIFIED:
                return f"{show(heading)} at level {heading.level}", None
        nearest = closest(self.name, names)
        if survey and not nearest and any(match(self.name, p.text) is VERIFIED for p in survey.passages):
            nearest = "the page has those words, but not as a heading"
        if names:
            return f"heading{'s' * (len(set(names)) > 1)} {listing(quote(name, 60) for name in names)}", nearest
        return "no heading at all" if survey else "no such heading", nearest
