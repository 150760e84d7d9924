"""Rows of a table or a grid, by the headers of their columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from postcond.checks.base import Scope
from postcond.checks.base.seen_values import Outcome
from postcond.checks.base.tables import RowRule
from postcond.checks.base.within import WithinCheck
from postcond.checks.element import WITHIN, Element
from postcond.evidence import Found
from postcond.matching.queries import PageQuery, TableQuery
from postcond.schema.declared import about
from postcond.schema.errors import ContractError
from postcond.schema.matchers import Matcher, NumberMatcher
from postcond.schema.shapes import CELLS, COUNT, FLAG


@dataclass(frozen=True)
class Row(WithinCheck):
    """A person can see a row with these whole cells. Says nothing about what the server stored."""

    kind = "row"
    capturable = frozenset({"where", "has", "count"})

    where: Matcher | None = field(default=None, metadata=about(CELLS, "The cells that pick the row out, by column."))
    has: Matcher | None = field(default=None, metadata=about(CELLS, "The cells that it must have, by column."))
    count: NumberMatcher | None = field(default=None, metadata=about(COUNT, "How many such rows. Default: 1 or more."))
    within: Element | None = field(default=None, metadata=WITHIN)
    typed: bool = field(default=True, metadata=about(FLAG, "With false, a form control does not meet `has`."))

    def _validate(self) -> None:
        if self.where is None and self.has is None and self.count is None:
            raise ContractError("say which row: give where, has or a count")

    @cached_property
    def rule(self) -> RowRule:
        """What it asks of a table."""
        return RowRule(self.where or {}, self.has or {}, self.count, self.typed)

    @cached_property
    def page_query(self) -> PageQuery:
        # A total is a row that can be asked for, but not one to count.
        return self._placed(table=TableQuery(self.rule.columns, self.rule.words, has_footer=self.count is None))

    def values(self, scope: Scope) -> Iterable[Mapping[str, Any]]:
        found, gap = self._found(scope).read()
        return self.rule.values(found.tables, gap, scope) if found else []

    def _subject(self) -> str:
        return self.rule.expected()

    def _outcome(self, found: Found, gap: str | None, scope: Scope) -> Outcome:
        return self.rule.judge(found.tables, gap, scope)
