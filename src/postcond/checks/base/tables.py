"""What the checks on cells share, whether the table is on a page or in a file."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from postcond._util.text import counted, listing, quote
from postcond.checks.base.check import Scope
from postcond.checks.base.seen_values import UNCLEAR, Outcome, meets, out_of_sight, show_value
from postcond.evidence import SeenTable, SeenValue
from postcond.evidence.finding import Cause
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, every
from postcond.matching.shown import Shown, words_of
from postcond.matching.values import Spec, describe, field_name, match_count

Cells = Mapping[str, Spec]


def column_error(tables: Sequence[SeenTable], gap: str | None) -> Outcome | None:
    """Why there is no table to judge, if that is so. With no table at all there are simply no rows."""
    if unclear := [table for table in tables if table.ambiguous and not table.missing]:
        table = unclear[0]
        observed = f"more than one column is {quote(table.ambiguous[0])}; there are {_headers(table)}"
        return Outcome(UNRESOLVED, observed, Cause.EVIDENCE_MISSING)
    if not tables or any(not table.missing for table in tables):
        return None
    nearest = min(tables, key=lambda table: len(table.missing))
    observed = f"no column {listing(map(quote, nearest.missing))}; there are {_headers(nearest)}"
    return Outcome(UNRESOLVED, f"{observed}, but {gap}", Cause.EVIDENCE_MISSING) if gap else Outcome(FAILED, observed)


def _headers(table: SeenTable) -> str:
    return listing((quote(header, 40) for header in table.headers), 20)


class _RatedRow(NamedTuple):
    cells: dict[str, SeenValue]
    language: str
    where_verdict: Verdict
    """How it meets `where`."""
    aspects: dict[str, Verdict]
    """How it meets `has`, by column."""

    @property
    def verdict(self) -> Verdict:
        return every([self.where_verdict, *self.aspects.values()])

    @property
    def covered(self) -> SeenValue | None:
        return next((cell for cell in self.cells.values() if cell.sight == "covered"), None)


class RowRule(NamedTuple):
    """Rows that are picked out by some cells, and have some others."""

    where: Cells
    has: Cells
    count: Spec = None
    allows_typed: bool = True

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(map(field_name, [*self.where, *self.has])))

    @property
    def words(self) -> list[str] | None:
        """Words of which each row that matters holds one. Longer ones are rarer."""
        options = filter(None, map(words_of, self.where.values()))
        return max(options, key=lambda words: min(map(len, words)), default=None)

    def expected(self) -> str:
        rows = "a row" if self.count is None else f"{describe(self.count)} × row"
        rows = f"rows, their number {describe(self.count)}," if isinstance(self.count, dict) else rows
        parts = [f"{lead} {_listed(cells)}" for lead, cells in (("with", self.where), ("that has", self.has)) if cells]
        return " ".join([rows, *parts]).removesuffix(",")

    def values(self, tables: Sequence[SeenTable], gap: str | None, scope: Scope) -> list[dict[str, object]]:
        """For `Check.values`."""
        rated = [row for row in self._rated(tables, scope) if row.verdict is not FAILED]
        sure = [row for row in rated if row.verdict is VERIFIED and not row.covered]
        cells = [{name: Shown(cell.texts, row.language) for name, cell in row.cells.items()} for row in sure]
        is_all = bool(tables) and not gap and len(sure) == len(rated) and column_error(tables, gap) is None
        values: list[dict[str, object]] = [{"where": one, "has": one} for one in cells]
        return [*values, {"count": len(sure)}] if is_all else values

    def judge(self, tables: Sequence[SeenTable], gap: str | None, scope: Scope) -> Outcome:
        wanted = {"$min": 1} if self.count is None else self.count
        if outcome := column_error(tables, gap):
            # A misspelt column must not prove that a row is gone.
            if scope.negated or match_count(wanted, 0, 0) is not FAILED:
                return outcome._replace(verdict=UNRESOLVED, cause=Cause.EVIDENCE_MISSING)
            return outcome
        if not self.columns and not tables:
            return Outcome(UNRESOLVED, "no table whose rows could be counted", Cause.EVIDENCE_MISSING)
        if not self.columns and len(tables) > 1:
            observed = f"{len(tables)} tables; name a column, or say which table with `within`"
            return Outcome(UNRESOLVED, observed, Cause.EVIDENCE_MISSING)
        rated = self._rated(tables, scope)
        possible = [row for row in rated if row.verdict is not FAILED]
        sure = [row for row in possible if row.verdict is VERIFIED and not row.covered]
        covered = [row for row in possible if row.covered]
        most = len(possible) - len(covered)
        verdict = match_count(wanted, len(sure), None if gap else most)
        helps = verdict is (FAILED if scope.negated else VERIFIED)
        if covered and (not helps or match_count(wanted, len(sure), None if gap else len(possible)) is not verdict):
            cell = covered[0].covered
            assert cell
            observed = f"{self._show(covered[0])} is in the page, but {out_of_sight(cell)}"
            return Outcome(UNRESOLVED if helps else verdict, observed, Cause.COVERED, cell)
        if verdict is UNRESOLVED:
            return Outcome(verdict, self._in_doubt(rated, len(sure), gap), Cause.EVIDENCE_MISSING)
        if sure:
            shown = listing(map(self._show, sure), 3)
            observed = (
                shown if self.count is None else f"{len(sure)}: {shown}" if self.columns else counted(len(sure), "row")
            )
            cause = None if self.count is None else Cause.WRONG_VALUE
            return Outcome(verdict, observed, cause, next(iter(sure[0].cells.values())))
        for row in (row for row in rated if row.where_verdict is VERIFIED and self.where):
            wrong = [name for name, aspect in row.aspects.items() if aspect is FAILED]
            return Outcome(verdict, self._show(row, wrong), Cause.WRONG_VALUE, row.cells[wrong[0]])
        return Outcome(verdict, "no such row" if tables else "no table", None if helps else Cause.NOT_THERE)

    def _rated(self, tables: Sequence[SeenTable], scope: Scope) -> list[_RatedRow]:
        rated = []
        for table in tables:
            for row in (row for row in table.rows if not all(cell.sight == "hidden" for cell in row)):
                cells = dict(zip(self.columns or [""], row, strict=True))
                where, has = (
                    {name: meets(spec, cells[name], table.language, scope) for name, spec in _named(wanted)}
                    for wanted in (self.where, self.has)
                )
                has |= {name: FAILED for name in has if cells[name].is_typed and not self.allows_typed}
                rated.append(_RatedRow(cells, table.language, every(where.values()), has))
        return rated

    def _in_doubt(self, rated: Sequence[_RatedRow], found: int, gap: str | None) -> str:
        for row in (row for row in rated if row.verdict is UNRESOLVED):
            unseen = [out_of_sight(cell) for cell in row.cells.values() if cell.sight == "unknown"]
            return f"{self._show(row)}: {unseen[0] if unseen else UNCLEAR}"
        others = [self._show(row) for row in rated if row.where_verdict is VERIFIED and self.where]
        return f"{others[0] if others else f'{found} found'}, but {gap}"

    def _show(self, row: _RatedRow, columns: Sequence[str] | None = None) -> str:
        key = " ".join(show_value(row.cells[name])[1:-1] for name, _ in _named(self.where))
        columns = list(row.aspects) if columns is None else columns
        cells = [f"{quote(name)[1:-1]} {show_value(row.cells[name])}" for name in columns]
        typed = ", only typed" if any(row.cells[name].is_typed for name in columns) else ""
        return (f"row {key}" if key else "a row") + (f" has {', '.join(cells)}{typed}" if cells else "")


def _named(cells: Cells) -> list[tuple[str, Spec]]:
    return [(field_name(key), spec) for key, spec in cells.items()]


def _listed(cells: Cells) -> str:
    return ", ".join(f"{quote(name)[1:-1]} {describe(spec)}" for name, spec in _named(cells))
