"""The checks that fail most, each with its history."""

from collections import defaultdict
from typing import NamedTuple

from postcond.audit.counts import group_value
from postcond.audit.scans import sql_text
from postcond.viewer.index import RunIndex
from postcond.viewer.onset import Failing, FailureOnset, onset_of, summed
from postcond.viewer.selection import Selection

_PERIODS = 48
"""A task's runs are parted into this many, by their order in time, so that a quiet month takes no room."""
_ISO_TIME = "strftime(make_timestamp({}), '%Y-%m-%d %H:%M')"


class SystemHistory(NamedTuple):
    name: str
    where: dict[str, str | None]
    periods: list[Failing]
    before: Failing
    after: Failing


class FailingCheck(NamedTuple):
    id: str
    task: str | None
    kind: str
    expected: str
    observed: str
    """What it saw most often."""
    total: Failing
    """Of the task's runs that are verified or failed."""
    onset: FailureOnset
    since: str | None
    """In UTC: its first failure, or the first in the worse part."""
    span: tuple[str, str] | None
    systems: list[SystemHistory]


def failing_checks(index: RunIndex, selection: Selection, start: int, size: int) -> tuple[int, list[FailingCheck]]:
    """How many checks have failed in the selected runs, and some of them, from the one that failed most."""
    task, model, framework, time = (index.columns[field] for field in ("task", "model", "framework", "checked_at"))
    # A time with no zone is taken for UTC.
    micros = f"epoch_us(TRY_CAST({time} AS TIMESTAMPTZ))"
    decided = (
        f"SELECT id, {task} AS task, {model} AS model, {framework} AS framework, {micros} AS micros FROM runs"
        f" WHERE NOT is_count AND f_outcome <> 'unresolved' AND {index.where(selection)}"
    )
    ranked = index.query(
        "SELECT check_id, any_value(task), any_value(kind), mode(expected), mode(observed), count(DISTINCT id),"
        f" count(*) OVER () FROM {index.failures()} JOIN ({decided}) USING (id)"
        f" GROUP BY check_id ORDER BY 6 DESC, 2, 3, 1 LIMIT {size} OFFSET {start}"
    )
    if not ranked:
        return 0, []
    wanted = ", ".join(f"({sql_text(one)}, {'NULL' if of is None else sql_text(of)})" for one, of, *_ in ranked)
    first_failure = _ISO_TIME.format("min(micros) FILTER (failed.id IS NOT NULL)")
    rows = defaultdict(list)
    for check, *row in index.query(
        "WITH ranked AS (SELECT check_id, id, model, framework, micros,"
        " dense_rank() OVER (PARTITION BY check_id ORDER BY micros NULLS LAST) - 1 AS place,"
        " count(DISTINCT micros) OVER (PARTITION BY check_id) AS times"
        f" FROM ({decided}) JOIN (VALUES {wanted}) AS wanted(check_id, of_task)"
        " ON task IS NOT DISTINCT FROM of_task::VARCHAR)"
        f" SELECT check_id, CASE WHEN micros IS NOT NULL THEN place * least(times, {_PERIODS}) // times END,"
        " model, framework,"
        f" count(failed.id), count(*), {first_failure},"
        f" {_ISO_TIME.format('min(micros)')}, {_ISO_TIME.format('max(micros)')}"
        f" FROM ranked LEFT JOIN (SELECT DISTINCT check_id, id FROM {index.failures()}) AS failed USING (check_id, id)"
        " GROUP BY ALL"
    ):
        rows[check].append(_Period(*row))
    return ranked[0][-1], [_with_history(row[:5], rows[row[0]]) for row in ranked]


class _Period(NamedTuple):
    number: int | None
    """None for the runs that have no time."""
    model: str | None
    framework: str | None
    failed: int
    runs: int
    first_failure: str | None
    first: str
    last: str


def _with_history(check: tuple[str, ...], rows: list[_Period]) -> FailingCheck:
    dated = [row for row in rows if row.number is not None]
    length = max((row.number or 0 for row in dated), default=-1) + 1
    # The slot after the last period holds the runs that have no time.
    series: defaultdict[str, list[Failing]] = defaultdict(lambda: [Failing()] * (length + 1))
    filters = {}
    for row in rows:
        where = {"model": group_value(row.model), "framework": group_value(row.framework)}
        filters[name := " / ".join(filter(None, where.values())) or "unnamed"] = where
        place = length if row.number is None else row.number
        series[name][place] = summed([series[name][place], Failing(row.failed, row.runs)])
    onset = onset_of({name: periods[:length] for name, periods in sorted(series.items())} if dated else {})
    start = onset.start or 0
    systems = [
        SystemHistory(
            name, filters[name], one[:length], summed(one[:start]), summed(one[start : length if start else None])
        )
        for name, one in sorted(series.items())
    ]
    since = min((row.first_failure for row in dated if row.first_failure and (row.number or 0) >= start), default=None)
    span = (min(row.first for row in dated), max(row.last for row in dated)) if dated else None
    total = summed(Failing(row.failed, row.runs) for row in rows)
    name, task, kind, expected, observed = check
    return FailingCheck(name, task, kind, expected or "", observed or "", total, onset, since, span, systems)
