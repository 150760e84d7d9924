"""Elements in the DOM, whether or not anyone can see them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from postcond._util.text import quote
from postcond.checks.base import Cause, Finding, Scope
from postcond.checks.base.dom import DomCheck
from postcond.evidence.verdict import UNRESOLVED
from postcond.matching.queries import PageQuery
from postcond.matching.surveyed import found_for
from postcond.matching.values import describe, match_count
from postcond.schema.declared import about
from postcond.schema.matchers import NumberMatcher
from postcond.schema.shapes import COUNT, CSS


@dataclass(frozen=True)
class Selector(DomCheck):
    """An element in the top document matches this CSS selector. Says nothing about whether anyone can see it."""

    kind = "selector"
    capturable = frozenset({"count"})
    short: ClassVar[str | None] = "css"

    css: str = field(metadata=about(CSS, "A CSS selector."))
    count: NumberMatcher | None = field(default=None, metadata=about(COUNT, "How many match. Default: 1 or more."))

    @cached_property
    def page_query(self) -> PageQuery:
        return PageQuery(f"selector {self.css}", css=self.css, line=self.line)

    def expected(self) -> str:
        number = "an element" if self.count is None else f"{describe(self.count)} × element"
        return f"{number} matching {quote(self.css)}"

    def values(self, scope: Scope) -> Iterable[Mapping[str, Any]]:
        found = found_for(self.page_query, scope.evidence).whole
        return [{"count": found.count}] if found else []

    def judge(self, scope: Scope) -> Finding:
        found, gap = found_for(self.page_query, scope.evidence).read()
        if found is None or found.count is None:
            return self._unseen(gap or "the matches were not counted", scope)
        wanted = {"$min": 1} if self.count is None else self.count
        verdict = match_count(wanted, found.count, None if gap else found.count)
        observed = f"{found.count} match{'' if found.count == 1 else 'es'}"
        if verdict is UNRESOLVED:
            return self._finding(verdict, f"{observed}, but {gap}", cause=Cause.EVIDENCE_MISSING)
        return self._finding(verdict, observed)
