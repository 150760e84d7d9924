"""What the document calls itself."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from postcond._util.text import quote
from postcond.checks.base import Check, Finding, Needs, Scope
from postcond.matching.nearest import how_it_differs
from postcond.matching.values import describe, match
from postcond.schema.declared import about
from postcond.schema.matchers import TextMatcher
from postcond.schema.shapes import TEXT


@dataclass(frozen=True)
class Title(Check):
    """The document's whole title. Single-page apps often leave an old one in place."""

    kind = "title"
    capturable = frozenset({"title"})
    short: ClassVar[str | None] = "is"
    only_short: ClassVar[bool] = True

    title: TextMatcher = field(metadata=about(TEXT, "The title.", "is"))

    def needs(self) -> Needs:
        return Needs(frozenset({"title"}))

    def expected(self) -> str:
        return describe(self.title)

    def values(self, scope: Scope) -> Iterable[Mapping[str, Any]]:
        return [{"title": scope.evidence.title.whole}]

    def judge(self, scope: Scope) -> Finding:
        title = scope.evidence.title.whole
        if title is None:
            return self._unseen(scope.evidence.title.gap, scope)
        return self._finding(match(self.title, title), quote(title), nearest=how_it_differs(self.title, title))
