"""Runs counted by kind and by task, in one pass over their rows.

Intervals need to know which runs share a task. A million runs may have a million tasks, so those stay in DuckDB, as
hashes, and only the sums that an interval needs come back.

A *part* is one row of a grouping: the runs of one file that are alike. The table `members` says how many runs of each
part belong to each task. For a rate, Python says what a run of each part adds to it, and DuckDB totals that by task.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from postcond._util.text import normalise
from postcond.audit.columns import AMOUNTS, FACTS
from postcond.stats.clusters import ClusterSums, originals

ALSO_COUNTED = ("task", "variant_of", "model_fault", *AMOUNTS)
"""The fields that `Counts.add` reads as `c_FIELD`."""

Query = Callable[[str], list[tuple[Any, ...]]]
Share = tuple[int, int]
"""What one run adds to the numerator of a rate, and to its denominator."""

_K = TypeVar("_K", bound=Hashable)


class Cell(NamedTuple):
    """Runs that are alike."""

    labels: tuple[str | None, ...]
    claim: str
    claim_source: str
    stop: str
    outcome: str
    is_count: bool = False
    """They come from a table of counts, where `done` stands for any way to say so, and `none` for any way not to."""


def group_value(value: str | None) -> str | None:
    """A cell as runs are grouped by it."""
    return value and (normalise(value) or None)


def _amount(field: str) -> str:
    """As people write one: "$1,234.50", "0,25", or for tokens "12.500". A cost of "1,234" could be either."""
    text = f"trim(c_{field}, '$ ')"
    if field == "tokens":
        cleaned = rf"regexp_replace({text}, '[,.'' ](\d{{3}})', '\1', 'g')"
    else:
        cleaned = (
            rf"CASE WHEN regexp_matches({text}, ',\d{{3}}\.') THEN replace({text}, ',', '')"
            rf" WHEN regexp_matches({text}, '\.\d{{3}},') THEN replace(replace({text}, '.', ''), ',', '.')"
            rf" WHEN NOT regexp_matches({text}, '^[1-9]\d?\d?,\d{{3}}$') THEN replace({text}, ',', '.') END"
        )
    return f"CASE WHEN c_{field} IS NOT NULL THEN TRY_CAST({cleaned} AS DOUBLE) END"


def _task(field: str) -> str:
    """A data frame writes the task 3 as 3.0 in a column that has gaps."""
    return f"nullif(trim(if(suffix(c_{field}, '.0'), c_{field}[:-3], c_{field})), '')"


def _integers(values: Iterable[int]) -> str:
    """As a column. One long text is parsed far sooner than as many literals."""
    return f"unnest(string_split('{','.join(map(str, values))}', ','))::BIGINT"


class Counts:
    """`cells` has how many runs there are of each kind. It keeps its tables under `name`, in place of any others."""

    def __init__(self, query: Query, name: str, labels: int) -> None:
        self.cells: Counter[Cell] = Counter()
        self.amounts: defaultdict[Cell, Counter[str]] = defaultdict(Counter)
        """The sum of each of `AMOUNTS`, and under "with_cost" and so on how many runs state it."""
        self._query, self._name, self._labels = query, name, labels
        self._parts: list[tuple[Cell, int]] = []
        """By the number that `members` gives them, each with its runs that name no task."""
        self.with_task = 0
        """How many runs name their task."""
        query(f"CREATE OR REPLACE TABLE {name}_members (part BIGINT, task UBIGINT, runs BIGINT)")
        query(f"CREATE OR REPLACE TABLE {name}_variants (task UBIGINT, original UBIGINT)")
        query(f"CREATE OR REPLACE TABLE {name}_ids (hashes UBIGINT[])")

    def add(self, rows: str, meaning: Callable[[str, str], str] = lambda _, word: word) -> set[str]:
        """Count the rows of this SQL, and give the versions among them. `meaning` turns a fact's word into ours.

        A row has `l0` and so on for its labels, `f_FACT`, `c_FIELD`, `run`, `version`, `runs` and `is_count`.
        """
        name = self._name
        keys = ", ".join([*(f"l{place}" for place in range(self._labels)), *(f"f_{field}" for field in FACTS)])
        numbers = ", ".join(f"{_amount(field)} AS {field}" for field in AMOUNTS)
        sums = ", ".join(
            f"{how}({field}) FILTER ({field} BETWEEN 0 AND {1 if field == 'progress' else 1e18} AND NOT is_count)"
            for field in AMOUNTS
            for how in ("sum", "count")
        )
        self._query(
            f"CREATE OR REPLACE TABLE {name} AS SELECT {keys}, is_count, version, runs, count(*) AS rows,"
            f" [{sums}] AS amounts, list(hash(run)) FILTER (run <> '') AS ids,"
            " list(hash(coalesce(original, task))) FILTER (coalesce(original, task) IS NOT NULL) AS tasks,"
            " list([hash(task), hash(original)]) FILTER (task <> original) AS variants"
            f" FROM (SELECT *, {_task('task')} AS task, {_task('variant_of')} AS original,"
            f" {numbers} FROM ({rows})) GROUP BY ALL"
        )
        members = f"SELECT rowid + {len(self._parts)} AS part, unnest(tasks) AS task, runs FROM {name}"
        self._query(f"INSERT INTO {name}_members SELECT part, task, sum(runs) FROM ({members}) GROUP BY ALL")
        pairs = f"SELECT unnest(variants) AS pair FROM {name}"
        self._query(f"INSERT INTO {name}_variants SELECT DISTINCT pair[1], pair[2] FROM ({pairs})")
        self._query(f"INSERT INTO {name}_ids SELECT ids FROM {name}")
        versions = set()
        for *key, is_count, version, runs, with_task, amounts in self._query(
            f"SELECT {keys}, is_count, version, runs * rows, runs * coalesce(len(tasks), 0), amounts FROM {name}"
            " ORDER BY rowid"
        ):
            claim, source, stop, outcome = map(meaning, FACTS, (word or "" for word in key[self._labels :]))
            cell = Cell(tuple(map(group_value, key[: self._labels])), claim, source, stop, outcome, is_count)
            self.cells[cell] += runs
            self._parts.append((cell, runs - with_task))
            self.with_task += with_task
            for field, total, stated in zip(AMOUNTS, amounts[::2], amounts[1::2], strict=True):
                if stated:
                    self.amounts[cell].update({field: total, f"with_{field}": int(stated)})
            versions.add(version or "")
        self._query(f"DROP TABLE {name}")
        return versions

    def finish(self) -> bool:
        """Call this after the last `add`. It tells whether two rows may have the same run id."""
        name = self._name
        # A variant is counted under its original, unless that is a variant too, or some of its rows do not say so.
        chained = self._query(f"SELECT DISTINCT * FROM {name}_variants WHERE task IN (SELECT task FROM {name}_members)")
        if moves := ", ".join(map(str, originals(chained).items())):
            self._query(
                f"UPDATE {name}_members SET task = original FROM (VALUES {moves}) AS moves(variant, original)"
                " WHERE task = variant"
            )
        ids = f"SELECT unnest(hashes) AS hash FROM {name}_ids"
        [(repeats,)] = self._query(f"SELECT count(*) - count(DISTINCT hash) FROM ({ids})")
        self._query(f"DROP TABLE {name}_ids")
        return bool(repeats)

    def by_task(
        self, group_of: Callable[[Cell], _K], shares_of: Callable[[Cell], tuple[Share, ...]]
    ) -> dict[_K, tuple[int, list[ClusterSums]]]:
        """For each group, its number of tasks and the sums for each rate. A run that names no task stands alone."""
        groups: dict[_K, int] = {}
        kinds: dict[tuple[Share, ...], int] = {}
        placed = [
            (groups.setdefault(group_of(cell), len(groups)), kinds.setdefault(shares_of(cell), len(kinds)))
            for cell, _ in self._parts
        ]
        shares, alone = list(kinds), Counter[tuple[int, int]]()
        for place, (_, runs) in zip(placed, self._parts, strict=True):
            alone[place] += runs
        tasks, sums = [0] * len(groups), [[ClusterSums()] * len(shares[0]) for _ in groups]
        for group, count, *flat in self._query(self._sums_sql(placed, shares)) if self.with_task else ():
            tasks[group], sums[group] = count, [ClusterSums(*five) for five in flat]
        for (group, kind), runs in (+alone).items():
            sums[group] = [one.with_more(y, n, runs) for one, (y, n) in zip(sums[group], shares[kind], strict=True)]
        return {key: (tasks[group], sums[group]) for key, group in groups.items()}

    def _sums_sql(self, placed: Sequence[tuple[int, int]], shares: Sequence[tuple[Share, ...]]) -> str:
        """`placed` has each part's group, and its kind, which is a place in `shares`."""
        # Most rates have the same denominator, so equal columns of weights are summed once.
        columns: dict[tuple[int, ...], str] = {}
        rates = [
            [columns.setdefault(weights, f"w{len(columns)}") for weights in zip(*rate, strict=True)]
            for rate in zip(*shares, strict=True)
        ]
        weights = ", ".join(f"{_integers(column)} AS {name}" for column, name in columns.items())
        groups, kinds = zip(*placed, strict=True)
        totals = ", ".join(f"sum(runs::DOUBLE * {name}) AS {name}" for name in columns.values())
        sums = ", ".join(f"[sum({y}), sum({n}), sum({y} * {y}), sum({y} * {n}), sum({n} * {n})]" for y, n in rates)
        return (
            f"WITH kinds AS (SELECT unnest(range({len(shares)})) AS kind, {weights}),"
            f" parts AS (SELECT unnest(range({len(placed)})) AS part, {_integers(groups)} AS g,"
            f" {_integers(kinds)} AS kind)"
            f" SELECT g, count(*), {sums} FROM (SELECT g, {totals} FROM {self._name}_members"
            " JOIN parts USING (part) JOIN kinds USING (kind) GROUP BY g, task) GROUP BY g"
        )
