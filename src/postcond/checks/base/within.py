"""What the checks share that read values from a page, and may be confined to one part of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from postcond.checks.base.check import Scope, WrongState
from postcond.checks.base.dom import NAMED_PAGE, DomCheck
from postcond.checks.base.needs import Needs
from postcond.checks.base.seen_values import Outcome
from postcond.evidence import Found, SeenElement, SeenField, SeenTable, Signal, Verdict
from postcond.evidence.finding import Finding
from postcond.evidence.verdict import FAILED, UNRESOLVED, every, some
from postcond.matching.queries import ElementQuery, PageQuery
from postcond.matching.surveyed import found_for
from postcond.matching.values import uses

T = TypeVar("T", SeenTable, SeenField)


class Place(Protocol):
    """An `element` check, as it stands under `within`."""

    @property
    def element_query(self) -> ElementQuery: ...

    def phrase(self) -> str: ...

    def aspects(self, element: SeenElement) -> Any: ...


@dataclass(frozen=True)
class WithinCheck(DomCheck):
    """A check on tables or fields. Its subclass has the field `within`."""

    catches = NAMED_PAGE | {"empty shell"}

    def _outcome(self, found: Found, gap: str | None, scope: Scope) -> Outcome:
        raise NotImplementedError

    def _subject(self) -> str:
        """What it looks for, in words, apart from where."""
        raise NotImplementedError

    @property
    def _place(self) -> Place | None:
        place: Place | None = getattr(self, "within")  # noqa: B009 - `element` cannot be imported from here
        return place

    def needs(self) -> Needs:
        needs = super().needs()
        if uses(self.matchers, "$answer"):
            return needs._replace(signals=needs.signals | {"answer"}, is_confidential=True)
        return needs

    def rules_out(self, scope: Scope) -> frozenset[WrongState]:
        return frozenset() if getattr(self, "count", None) == 0 else super().rules_out(scope)

    def expected(self) -> str:
        return self._subject() + (f" within {self._place.phrase()}" if self._place else "")

    def judge(self, scope: Scope) -> Finding:
        found, gap = self._found(scope).read()
        if found is None:
            return self._unseen(gap, scope)
        if uses(self.matchers, "$answer") and scope.evidence.answer.is_absent:
            return self._unseen(scope.evidence.answer.gap, scope, "give the agent's answer")
        verdict, observed, cause, value = self._outcome(found, gap, scope)
        return self._finding(verdict, observed, cause=cause, box=value.box if value else None, fix=None)

    def _placed(self, **question: Any) -> PageQuery:
        return self._asking(**question, within=self._place.element_query if self._place else None)

    def _found(self, scope: Scope) -> Signal[Found]:
        """With only the tables and fields that are in its place."""
        found, gap = found_for(self.page_query, scope.evidence).read()
        if found is None or self._place is None:
            return Signal(found, gap)
        if UNRESOLVED in [self._is_in_place(one.within) for group in (found.tables, found.fields) for one in group]:
            return Signal(None, "it is not known which element `within` means")
        return Signal(Found(tables=self._here(found.tables), fields=self._here(found.fields), labels=found.labels), gap)

    def _here(self, candidates: Sequence[T]) -> list[T]:
        return [one for one in candidates if self._is_in_place(one.within) is not FAILED]

    def _is_in_place(self, around: Sequence[SeenElement]) -> Verdict:
        assert self._place
        return some(every(verdict for _, verdict in self._place.aspects(outer)) for outer in around)
