"""Checks on a fresh load, which shows what the site stored and not what the tab was made to show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, cast

from postcond._util.text import listing, quote
from postcond.checks.base import Cause, Check, Finding, Needs, Scope, WrongState, findings_in_turn, needs_of
from postcond.checks.base.needs import Reload, merged
from postcond.checks.base.nesting import OF_A_PAGE, ONE_OR_MORE_CHECKS, on_page, refuse_others
from postcond.checks.base.reloaded import (
    LOGIN_OR_LOADING,
    NOT_RELOADED,
    reload_of,
    why_incomplete,
    why_no_page,
    with_blocked,
)
from postcond.evidence import Evidence
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, every, holds
from postcond.matching.urls import parse
from postcond.schema.declared import about
from postcond.schema.urls import ADDRESS


@dataclass(frozen=True)
class AfterReload(Check):
    """These hold on a fresh load, in a background tab with the same login. The agent's tab is not touched."""

    kind = "after_reload"
    short: ClassVar[str | None] = "expect"

    expect: Sequence[Check] | Check = field(metadata=about(ONE_OR_MORE_CHECKS, "Checks on what the page shows."))
    url: str | None = field(default=None, metadata=about(ADDRESS, "What to load. Default: the tab's address."))

    @classmethod
    def is_bare(cls, value: object) -> bool:
        return not (isinstance(value, Mapping) and "expect" in value)

    @classmethod
    def read(cls, value: object, **given: Any) -> Self:
        # {url: /invoices, row: ...} says where to load and what to check there.
        if isinstance(value, Mapping) and "expect" not in value and "url" in value and len(value) > 1:
            value = {"url": value["url"], "expect": [{key: value[key]} for key in value if key != "url"]}
        return super().read(value, **given)

    @classmethod
    def schema(cls, definitions: dict[str, Any]) -> dict[str, Any]:
        schema = super().schema(definitions)
        schema["anyOf"].append({"type": "object", "required": ["url"], "minProperties": 2})
        return schema

    @property
    def _checks(self) -> Sequence[Check]:
        return cast(Sequence[Check], self.expect)

    def _validate(self) -> None:
        refuse_others(self.kind, self._checks, OF_A_PAGE)

    def needs(self) -> Needs:
        login = Needs(queries=(LOGIN_OR_LOADING,))
        return login._replace(
            signals=frozenset({"reloads", "url"}),
            reloads=(Reload(self._addresses, merged([needs_of(self._checks), login]), self.url is not None),),
            addresses=((self.url, self.line),) if self.url else (),
            reach=frozenset({("network", self.kind)}),
        )

    def children(self) -> Iterator[tuple[Check, bool]]:
        return ((check, False) for check in self._checks)

    def rules_out(self, scope: Scope) -> frozenset[WrongState]:
        if scope.negated:
            return frozenset()
        # A fresh load of the tab's own address has none of what only a script put on the page.
        there = (state for check in self._checks for state in check.rules_out(scope) if not self.url)
        return frozenset[WrongState]({"failed write", *there}) - {"overlay", "error message"}

    def expected(self) -> str:
        what = f"a fresh load of {quote(self.url, 200)}" if self.url else "a fresh load"
        return f"{what} to show {listing(check.expected() for check in self._checks)}"

    def _addresses(self, scope: Scope) -> list[str]:
        here = scope.evidence.url.whole
        address = parse(self.url, scope.urls.site or here) if self.url else None
        return [address.href] if address else [here] if here and not self.url else []

    def judge(self, scope: Scope) -> Finding:
        if scope.is_before and not self.url:
            return self._of(findings_in_turn(self._checks, scope), "the page")
        page = next(filter(None, (reload_of(address, scope) for address in self._addresses(scope))), None)
        if page is None and scope.evidence.reloads_pending:
            return self._finding(holds(not scope.negated), "the fresh load is still to come")
        if page is None:
            return self._finding(FAILED, "not loaded") if scope.is_before else self._unseen(NOT_RELOADED, scope)
        needs = needs_of(self._checks)
        if outcome := why_no_page(page, scope, allows_status=bool(needs.statuses)):
            # Before the action, the login may still be to come.
            verdict = FAILED if scope.is_before and outcome.cause is Cause.LOGIN_NEEDED else outcome.verdict
            return self._finding(verdict, with_blocked(outcome.observed, page), cause=outcome.cause, fix=None)
        parts = findings_in_turn(self._checks, on_page(page, self._page_before(page, scope), scope))
        finding = self._of(parts, with_blocked(f"a fresh load of {quote(page.url.whole, 200)}", page))
        is_contradicted = any(part.verdict is FAILED and part.cause is Cause.WRONG_VALUE for part in parts)
        rests_on_absence = needs.rests_on_absence if finding.verdict is VERIFIED else not is_contradicted
        if rests_on_absence and not scope.is_before and (why := why_incomplete(page)):
            observed = f"{finding.observed}, but {why}"
            return self._finding(UNRESOLVED, observed, parts=parts, cause=Cause.EVIDENCE_MISSING)
        return finding

    def _page_before(self, page: Evidence, scope: Scope) -> Evidence | None:
        before = scope.evidence.before
        if before is None or not self.url:
            return before
        return next((one for one in before.reloads if one.loaded_from == page.loaded_from), None)

    def _of(self, parts: list[Finding], observed: str) -> Finding:
        return self._finding(every(part.verdict for part in parts), observed, parts=parts)
