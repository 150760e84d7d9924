"""Every run in one DuckDB table, and the questions that the pages ask of it."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from postcond._util.text import cut
from postcond.audit.auditing import Audit, audit_of, fields_to_count, labelled_by_people
from postcond.audit.columns import FACTS
from postcond.audit.counts import Counts, group_value
from postcond.audit.database import RunTable
from postcond.audit.labels import PersonLabel, RandomDraw, consensus, draw_order
from postcond.audit.measures import said_done_claims
from postcond.audit.scans import sql_text
from postcond.runs.record import FIELDS
from postcond.viewer.row import RunRow
from postcond.viewer.selection import FIELD, LABELLED, NONE, Selection, subsets, unknown

_NAMES = ("model", "framework", "task", "variant_of", "upstream_outcome")
_NUMBERS = ("steps", "seconds", "checks_met", "cost", "tokens", "progress")
_SEARCHED = ("prompt", "answer", "reason", "findings", "refused_claims")
_LOCAL_PORT = r"(//(?:127\.0\.0\.1|localhost)):\d+"
"""A site that is started for each run has another each time."""
_FINDINGS = (
    '[{"kind": "VARCHAR", "verdict": "VARCHAR", "expected": "VARCHAR", "observed": "VARCHAR", "line": "VARCHAR"}]'
)


class RunIndex:
    """The runs as they were when the viewer started. People's labels are read anew each time."""

    def __init__(self, store: RunTable, labels_file: Path, counts_admitted: bool) -> None:
        self.labels_file = labels_file
        self.subsets, self.said_done = subsets(counts_admitted), said_done_claims(counts_admitted)
        self._store, self._counts_admitted = store, counts_admitted
        self._database, self.columns = store.as_table("copied")
        self._lock = threading.RLock()
        self._values: dict[str, dict[str, list[str | None]]] = {}
        self._has_failures = False
        self.fields = [*_NAMES, *(field for field in self.columns if field not in FIELDS), *FACTS]
        """Those to filter and group by."""
        self.fields += [field for field in store.labels if field not in (*self.fields, "not_contradicted")]
        watched = f"coalesce(lower(trim({self.columns['not_contradicted']})) IN ('true', '1'), false)"
        self.query(f"CREATE VIEW runs AS SELECT *, {watched} AS was_watched FROM copied")

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        """On the view `runs`. Pages are made in several threads, and a connection serves one at a time."""
        with self._lock:
            return self._database.execute(sql).fetchall()

    def failures(self) -> str:
        """The name of a table with a row for each check that a run failed. It is made when it is first needed.

        A check is known by its task, its kind and what it expects, so that it stays the same when its line moves. One
        that expects a run's own values, and so something else each time, is known by its line.
        """
        with self._lock:
            if not self._has_failures:
                self.query(
                    f"CREATE TABLE failures AS WITH found AS (SELECT id, {self.columns['task']} AS task,"
                    f" unnest(from_json(d_findings, '{_FINDINGS}'), recursive := true) FROM runs"
                    " WHERE json_valid(d_findings) AND f_outcome <> 'unresolved' AND NOT is_count),"
                    f" failed AS (SELECT *, regexp_replace(expected, '{_LOCAL_PORT}', '\\1', 'g') AS wanted,"
                    " concat_ws(chr(10), task, kind, line) AS place FROM found"
                    " WHERE coalesce(verdict, 'failed') = 'failed' AND kind IS NOT NULL),"
                    " places AS (SELECT place, any_value(line) IS NOT NULL AND count(DISTINCT wanted) > 2"
                    " AND count(DISTINCT id) = count(*) AS varies FROM failed GROUP BY place)"
                    " SELECT id, kind, expected, observed,"
                    " left(md5(concat_ws(chr(10), task, kind, if(varies, line, wanted))), 12) AS check_id"
                    " FROM failed JOIN places USING (place)"
                )
                self._has_failures = True
        return "failures"

    def check_named(self, check: str) -> str:
        rows = self.query(f"SELECT kind, expected FROM {self.failures()} WHERE check_id = {sql_text(check)} LIMIT 1")
        return next((f"failed {kind}: {cut(expected or '', 80)}" for kind, expected in rows), "an unknown check")

    def labels(self) -> dict[str, list[PersonLabel]]:
        return self._store.people_labels(self.labels_file)

    def draws(self) -> list[RandomDraw]:
        return self._store.draws(self.labels_file)

    def values(self, field: str) -> dict[str, list[str | None]]:
        """Each value of a field, with the ways in which the files spell it."""
        if field not in self.fields:
            raise unknown("field", field, self.fields)
        if field not in self._values:
            spellings = defaultdict(list)
            for (written,) in self.query(f"SELECT DISTINCT {self.columns[field]} FROM runs ORDER BY 1"):
                spellings[group_value(written) or NONE].append(written)
            self._values[field] = dict(spellings)
        return self._values[field]

    def variety(self) -> dict[str, int]:
        """Roughly how many values each field has, for the fields that have any. To have none is one more."""
        columns = (self.columns[field] for field in self.fields)
        counts = ", ".join(
            f"approx_count_distinct({one}) + (count({one}) BETWEEN 1 AND count(*) - 1)::INT" for one in columns
        )
        [row] = self.query(f"SELECT {counts} FROM runs")
        return {field: count for field, count in zip(self.fields, row, strict=True) if count}

    def where(self, selection: Selection) -> str:
        """The selection as an SQL condition. Raises InputError for a filter that does not exist."""
        return " AND ".join(f"({self._condition(*pair)})" for pair in selection.pairs) or "true"

    def _condition(self, key: str, value: str) -> str:
        if key == "q":
            text = ", ".join(self.columns[field] for field in (*self.fields, *_SEARCHED))
            words = (sql_text(word) for word in value.split()[:20])
            return " AND ".join(f"contains(lower(concat_ws(' ', id, {text})), lower({word}))" for word in words)
        if key == "check":
            return f"id IN (SELECT id FROM {self.failures()} WHERE check_id = {sql_text(value)})"
        if key != "is":
            field = key.removeprefix(FIELD)
            written = self.values(field).get(value, [])
            column = self.columns[field]
            return _among(column, (one for one in written if one is not None)) + f" OR {column} IS NULL" * (
                None in written
            )
        if value in LABELLED:
            wanted = (
                run for run, said in self.labels().items() if value in ("labelled", f"labelled_{consensus(said)}")
            )
            return f"NOT is_count AND {_among('id', wanted)}"
        if value not in self.subsets:
            raise unknown("kind of run", value, [*self.subsets, *LABELLED])
        return self.subsets[value].sql

    def audit(self, selection: Selection, by: Sequence[str]) -> Audit | None:
        """Of the selected runs, or None if there are none."""
        if strange := [field for field in by if field not in self.fields]:
            raise unknown("field", strange[0], self.fields)
        where, fields = self.where(selection), fields_to_count(by)
        keys = ", ".join(f"{self.columns[field]} AS l{place}" for place, field in enumerate(fields))
        rest = "NULL::VARCHAR AS run, version, runs, is_count, COLUMNS('^[fc]_')"
        with self._lock:
            counts = Counts(self.query, "selected", len(fields))
            counts.add(f"SELECT {keys}, {rest} FROM (FROM runs WHERE {where})")
            counts.finish()
            if not counts.cells:
                return None
            result = audit_of(counts, by, self._counts_admitted)
        labels = self.labels()
        labelled = f"SELECT id, f_outcome FROM runs WHERE {where} AND NOT is_count AND {_among('id', labels)}"
        people = labelled_by_people(labels, dict(self.query(labelled)) if labels else {})
        return replace(result, flags=self._store.flags, notes=self._store.notes, people=people)

    def count(self, selection: Selection) -> tuple[int, int]:
        """How many of the selected runs have a row, and how many are only counted in a table of counts."""
        sums = "count(*) FILTER (NOT is_count), coalesce(sum(runs) FILTER (is_count), 0)"
        [(listed, counted)] = self.query(f"SELECT {sums} FROM runs WHERE {self.where(selection)}")
        return listed, counted

    def page(self, selection: Selection, sort: str, start: int, size: int) -> list[RunRow]:
        """`sort` is a field, with "-" before it for the largest first, or "" for the order of the files."""
        return self._rows(f"{self.where(selection)} ORDER BY {self._order(sort)} LIMIT {size} OFFSET {start}")

    def run(self, run: str) -> RunRow | None:
        return next(iter(self._rows(f"id = {sql_text(run)} LIMIT 1")), None)

    def neighbours(self, run: str, selection: Selection, sort: str) -> tuple[int, str | None, str | None] | None:
        """Its place among the selected runs, from 1, and the ids before and after it."""
        rows = self.query(
            f"SELECT row_number() OVER w, lag(id) OVER w, lead(id) OVER w FROM runs"
            f" WHERE NOT is_count AND {self.where(selection)} WINDOW w AS (ORDER BY {self._order(sort)})"
            f" QUALIFY id = {sql_text(run)}"
        )
        return rows[0] if rows else None

    def others_of_task(self, row: RunRow, most: int) -> list[RunRow]:
        """Those with another outcome first, then those of the same system, since these are the ones to compare with."""
        if not row.get("task"):
            return []
        same = " AND ".join(
            f"coalesce({self.columns[field]}, '') = {sql_text(row.get(field))}" for field in ("model", "framework")
        )
        order = f"f_outcome = {sql_text(row.get('outcome'))}, f_outcome <> 'verified', NOT ({same}), file, ordinal"
        task = f"{self.columns['task']} = {sql_text(row.get('task'))}"
        return self._rows(f"{task} AND id <> {sql_text(row.id)} ORDER BY {order} LIMIT {most}")

    def ids(self, selection: Selection, seed: int | None = None, most: int | None = None) -> list[str]:
        """With a seed, in a random order that depends on nothing but the seed and the ids."""
        order = self._order("") if seed is None else draw_order(seed)
        limit = "" if most is None else f"LIMIT {most}"
        sql = f"SELECT id FROM runs WHERE NOT is_count AND {self.where(selection)} ORDER BY {order} {limit}"
        return [run for (run,) in self.query(sql)]

    def label_key(self, row: RunRow) -> tuple[str, str | None]:
        """What a label calls this run: its id; or its row and file, which hold wherever the command is started."""
        if row.is_named:
            return row.id, None
        try:
            way = os.path.relpath(Path(row.file).resolve(), self.labels_file.parent.resolve())
        except ValueError:  # they are on two of Windows' drives
            way = str(Path(row.file).resolve())
        return row.id.rpartition(":")[2], Path(way).as_posix()

    def _order(self, sort: str) -> str:
        if not (field := sort.removeprefix("-")):
            return "file, ordinal"
        if field != "run" and field not in self.columns:
            raise unknown("field", field, self.fields)
        column = "id" if field == "run" else self.columns[field]
        column = f"TRY_CAST({column} AS DOUBLE)" if field in _NUMBERS else column
        return f"{column} {'DESC' if sort != field else 'ASC'} NULLS LAST, file, ordinal"

    def _rows(self, rest: str) -> list[RunRow]:
        columns = ", ".join(self.columns.values())
        rows = self.query(f"SELECT id, run <> '', file, home, {columns} FROM runs WHERE NOT is_count AND {rest}")
        return [
            RunRow(run, bool(is_named), file, home, {k: v for k, v in zip(self.columns, values, strict=True) if v})
            for run, is_named, file, home, *values in rows
        ]


def _among(column: str, values: Iterable[str]) -> str:
    return f"{column} IN (SELECT unnest([{', '.join(map(sql_text, values))}]::VARCHAR[]))"
