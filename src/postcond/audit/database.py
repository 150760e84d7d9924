"""All the runs that were named, counted by DuckDB.

One scan gives the counts, every word that was used, and a hash of each run's id. Only a fault, or ids that two files
share, costs another.
"""

import tempfile
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from postcond._util.errors import InputError
from postcond._util.text import listing, normalise, quote
from postcond.audit.columns import FACTS, MISSING, Columns, plain
from postcond.audit.labels import PersonLabel, standing_labels
from postcond.audit.places import GivenPaths, place_of
from postcond.audit.sources import KnownRun, Scan, Sources
from postcond.runs.importers import FinishTool
from postcond.runs.importers.logs import written_lines
from postcond.runs.record import FIELDS, VERSION, newer_version

_MEMORY_LIMIT = "640MB"
_MOST_THREADS = 4
"""Each thread that scans JSON takes about 100 MB of that, and DuckDB would start one for every core."""
_DETAILS = ("task", "answer", "reason", "findings", "prompt", "folder")
_NESTED = ("findings", "refused_claims")
_MOST_COLUMNS = 60
_RUN_ID = "coalesce(nullif(run, ''), file || ':' || ordinal)"
_FACTS = ", ".join(f"f_{field}" for field in FACTS)


class ReadOptions(NamedTuple):
    """How to read the files."""

    maps: Sequence[str] = ()
    finish: FinishTool = FinishTool()
    encoding: str | None = None
    label_files: Sequence[Path] = ()
    """People's labels, besides those among and beside the paths."""
    given: GivenPaths | None = None
    """For the viewer, which keeps to these paths and shows every column."""


class Cell(NamedTuple):
    """Runs that are alike."""

    labels: tuple[str | None, ...]
    claim: str
    claim_source: str
    stop: str
    outcome: str


def sql_text(value: str) -> str:
    """A text as an SQL literal."""
    return "'" + value.replace("\0", "").replace("'", "''") + "'"


def _name(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'


def group_value(value: str | None) -> str | None:
    """A cell as runs are grouped by it."""
    return value and (normalise(value) or None)


class RunTable:
    """Counts the runs when it is made. `cells` has how many there are of each kind.

    With `first`, every column of a single run is read, up to a limit and these fields first.
    """

    def __init__(
        self,
        database: duckdb.DuckDBPyConnection,
        sources: Sources,
        columns: Columns,
        labels: Sequence[str],
        first: Sequence[str] = (),
    ) -> None:
        self.notes, self.flags, self.labels = sources.notes, sources.flags, labels
        self.cells: Counter[Cell] = Counter()
        self._database, self._sources, self._columns = database, sources, columns
        self._keys = ", ".join(f"l{place}" for place in range(len(labels)))
        self._words: dict[str, dict[str, str]] = {field: {} for field in FACTS}
        self._is_joined = False
        self._joined_rows = 0
        for scan in sources.scans:
            if scan.kind == "parquet":
                with _naming(scan):
                    scan.header = [
                        row[0] for row in self._query(f"DESCRIBE FROM read_parquet({sql_text(str(scan.file))})")
                    ]
                sources.headers.update(scan.header)
        self._wanted_first = first
        self._count()
        if sources.waiting and sources.add_waiting(*self._known_runs()):
            self._count()
        sources.note_passed_over()
        if self._joined_rows:
            self.notes.append(f"{self._joined_rows:,} rows were joined with another file's by run id")

    def _known_runs(self) -> tuple[set[Path], dict[str, KnownRun]]:
        """The folders that the rows so far name, and their runs by id."""
        judged = "f_outcome <> 'unresolved' OR d_reason IS NOT NULL"
        sql = f"SELECT run, {judged}, home, d_folder FROM ({self._detailed()})" if self.cells else None
        runs = [
            (run, KnownRun(is_judged, place_of(*way))) for run, is_judged, *way in (self._query(sql) if sql else ())
        ]
        return {known.place for _, known in runs if known.place}, dict(runs)

    def people_labels(self, *more: Path) -> dict[str, list[PersonLabel]]:
        """Read now, from the files that were found and from those of `more` that exist."""
        files = self._sources.label_files | {path.resolve(): path for path in more if path.exists()}
        return standing_labels(files.values(), self._sources.files)

    def outcomes_of(self, runs: Collection[str]) -> dict[str, str]:
        """Of those of these ids that there are."""
        wanted = f"SELECT unnest([{', '.join(map(sql_text, runs))}]::VARCHAR[])"
        return dict(
            self._query(
                f"SELECT {_RUN_ID} AS id, f_outcome FROM ({self._detailed()}) WHERE id IN ({wanted}) AND NOT is_count"
            )
        )

    def as_table(self, name: str) -> tuple[duckdb.DuckDBPyConnection, dict[str, str]]:
        """Copy every row into a table, to be asked many questions. Also gives the column of each field.

        Beside those, a row has `id`, `file`, `ordinal`, `runs`, `is_count`, and `home`, the file that names its folder.
        """
        self._query(f"CREATE TABLE {name} AS SELECT {_RUN_ID} AS id, * FROM ({self._detailed()})")
        columns = {field: alias for alias, field in self._details.items()}
        columns |= {label: f"l{place}" for place, label in enumerate(self.labels)}
        return self._database, columns | {field: f"f_{field}" for field in FACTS}

    def require(self, fields: Sequence[str]) -> None:
        """Refuse a field that no file has: every run would fall in one group, as if that were a finding."""
        header = sorted({*self._sources.headers, *(name for scan in self._sources.scans for name in scan.header)})
        for field in fields:
            place = self.labels.index(field)
            if (
                field not in FACTS
                and not self._columns.find(field, header)
                and not any(c.labels[place] for c in self.cells)
            ):
                names = [name for name in header if name[:1] != "@"]
                near = get_close_matches(field, names, n=1)
                advice = f"did you mean {quote(near[0])}?" if near else f"there are {listing(map(quote, names), 12)}"
                raise InputError(f"no run has the field {quote(field)}; {advice}")
        for field, column in self._columns.mapped.items():
            if plain(column) not in map(plain, header):
                raise InputError(
                    f"--map {field}={column}: no file has that column; there are {listing(map(quote, header), 12)}"
                )

    def _query(self, sql: str) -> list[tuple[Any, ...]]:
        return self._database.execute(sql).fetchall()

    @property
    def _details(self) -> dict[str, str]:
        """The further fields that are read of single runs, by their columns."""
        details = {f"d_{field}": field for field in _DETAILS}
        if not self._wanted_first:
            return details
        names = (plain(name) for scan in self._sources.scans for name in scan.header)
        taken = {"", "postcond", "run", *FACTS, *_DETAILS, *self.labels}
        fields = [one for one in dict.fromkeys((*self._wanted_first, *sorted(names))) if one not in taken]
        fields = [field for field in fields if "." not in field and field[0] != "@"][:_MOST_COLUMNS]
        return details | {f"x{place}": field for place, field in enumerate(fields)}

    def _select(self, scan: Scan, *, in_detail: bool = False) -> str:
        """Every file's rows under the same names, as text."""
        columns = Columns() if scan.kind == "rewritten" else self._columns
        wanted = {"run": "run", "version": "postcond", **{f"f_{field}": field for field in FACTS}}
        wanted |= {f"l{place}": label for place, label in enumerate(self.labels)}
        wanted |= self._details if in_detail else {}
        if scan.kind == "rewritten":
            wanted |= {"file": "@file", "ordinal": "@row", "runs": "@runs"}
        # A field of JSON Lines may first turn up long after the rows that were sampled.
        found = {
            alias: columns.find(field, scan.header)[:1] or [field] * (scan.kind != "parquet")
            for alias, field in wanted.items()
        }
        values = {alias: f"{_name(names[0])}::VARCHAR" if names else "NULL::VARCHAR" for alias, names in found.items()}
        if scan.kind == "rewritten":
            values["is_count"] = f"{values['runs']} IS NOT NULL"
            values["run"] = f"CASE WHEN {values['runs']} IS NULL THEN {values['run']} END"
            values |= {"runs": f"coalesce({values['runs']}::BIGINT, 1)", "ordinal": f"{values['ordinal']}::BIGINT"}
        else:
            values |= {
                "file": sql_text(scan.name.encode(errors="replace").decode()),
                "runs": "1::BIGINT",
                "is_count": "false",
            }
            values["ordinal"] = "row_number() OVER ()" if in_detail else "0::BIGINT"
        if in_detail:
            values["home"] = f"CASE WHEN {values['d_folder']} IS NOT NULL THEN {values['file']} END"
        if scan.kind == "parquet":
            nested = (alias for alias, field in wanted.items() if field in _NESTED and found[alias])
            values |= {alias: f"TRY_CAST({_name(found[alias][0])} AS JSON)::VARCHAR" for alias in nested}
            table = f"read_parquet({sql_text(str(scan.file))}, hive_partitioning = false)"
        else:
            types = ", ".join(
                f"{sql_text(name)}: 'VARCHAR'" for name in sorted({n for names in found.values() for n in names})
            )
            table = f"read_ndjson({sql_text(str(scan.file))}, columns = {{{types}}}, hive_partitioning = false)"
        return f"SELECT {', '.join(f'{value} AS {alias}' for alias, value in sorted(values.items()))} FROM {table}"

    def _count(self) -> None:
        """Group each file's rows, then join rows by run id only if the hashes of the ids show a repeat.

        A JSON Lines file that DuckDB refuses is rewritten, which is why the rewritten rows are scanned last.
        """
        grouped = f"{self._keys}, {_FACTS}, version"
        raw: list[tuple[Any, ...]] = []
        self.cells, self._is_joined, self._joined_rows = Counter(), False, 0
        self._query("CREATE OR REPLACE TABLE ids (hashes UBIGINT[])")
        pending = sorted(self._sources.scans, key=lambda scan: scan.kind == "rewritten")
        while pending:
            scan = pending.pop(0)
            hashes = "list(hash(run)) FILTER (run <> '') AS hashes"
            try:
                with _naming(scan):
                    self._query(
                        f"CREATE OR REPLACE TABLE cells AS SELECT {grouped}, sum(runs) AS runs, {hashes}"
                        f" FROM ({self._select(scan)}) GROUP BY ALL"
                    )
            except InputError:
                if scan.kind != "lines":
                    raise
                self._sources.rewrite_lines(scan)
                pending += [one for one in self._sources.scans if one.kind == "rewritten" and one not in pending]
                continue
            self._query("INSERT INTO ids SELECT hashes FROM cells")
            cells = self._query(f"SELECT {grouped}, runs FROM cells")
            self._learn_words(scan, cells)
            raw += cells
        self._query("DROP TABLE IF EXISTS cells")
        [(repeats,)] = self._query(
            "SELECT count(*) - count(DISTINCT hash) FROM (SELECT unnest(hashes) AS hash FROM ids)"
        )
        if repeats:
            self._join()
            raw = self._query(f"SELECT {self._keys}, {_FACTS}, NULL, sum(runs) FROM joined GROUP BY ALL")
        for *labels, claim, source, stop, outcome, _, runs in raw:
            words = zip(FACTS, (claim, source, stop, outcome), strict=True)
            facts = [word if repeats else self._words[field][word or ""] for field, word in words]
            self.cells[Cell(tuple(map(group_value, labels)), *facts)] += int(runs)

    def _learn_words(self, scan: Scan, cells: Sequence[tuple[Any, ...]]) -> None:
        for place, field in enumerate(FACTS, len(self.labels)):
            for word in sorted({cell[place] or "" for cell in cells}):
                if (value := self._columns.value(field, word)) is None:
                    raise InputError(f"{self._first(scan, f'f_{field}', word)}: {self._columns.advice(field, word)}")
                self._words[field][word] = value
        for version in {cell[-2] for cell in cells}:
            if version and version.isdecimal() and int(version) > VERSION:
                raise InputError(f"{self._first(scan, 'version', version)}: {newer_version(version)}")

    def _first(self, scan: Scan, column: str, word: str) -> str:
        rows = self._select(scan, in_detail=True)
        sql = f"SELECT file, ordinal FROM ({rows}) WHERE {column} = ? LIMIT 1"
        return self._where(*self._database.execute(sql, [word]).fetchall()[0])

    def _where(self, file: str, ordinal: int) -> str:
        if any(scan.kind == "lines" and scan.name == file for scan in self._sources.scans):
            ordinal = next(islice(written_lines(Path(file)), ordinal - 1, None))[0]
        return f"{file}, row {ordinal}"

    def _detailed(self) -> str:
        """Every row, with its facts in our own words."""
        if self._is_joined:
            return "FROM joined"

        def translated(field: str) -> str:
            cases = " ".join(
                f"WHEN {sql_text(word)} THEN {sql_text(value)}" for word, value in self._words[field].items()
            )
            return f"CASE coalesce(f_{field}, '') {cases} END AS f_{field}"

        rows = " UNION ALL ".join(self._select(scan, in_detail=True) for scan in self._sources.scans)
        return f"SELECT * REPLACE ({', '.join(map(translated, FACTS))}) FROM ({rows})"

    def _join(self) -> None:
        """Two files may each tell part of one run. Two rows that both give its outcome are a duplicate."""
        self._query(f"CREATE OR REPLACE TABLE detailed AS {self._detailed()}")
        graded = "f_outcome <> 'unresolved'"
        disagree = "count(DISTINCT nullif(f_claim, 'unknown')) > 1"
        for run, places in self._query(
            f"SELECT run, list((file, ordinal) ORDER BY file, ordinal) FROM detailed WHERE run <> '' GROUP BY run"
            f" HAVING count(*) > count(DISTINCT file) OR count(*) FILTER ({graded}) > 1 OR {disagree}"
            " ORDER BY 2 LIMIT 1"
        ):
            first, second = (self._where(*place) for place in places[:2])
            raise InputError(f"{second}: the run id {quote(run)} is a duplicate; it is also at {first}")
        texts = ["file", "ordinal", "home", *self._keys.split(", "), *self._details]
        merged = [f"first({name} ORDER BY {graded} DESC, file) FILTER ({name} IS NOT NULL) AS {name}" for name in texts]
        merged += [
            f"coalesce(max(nullif(f_{field}, '{none}')), '{none}') AS f_{field}" for field, none in MISSING.items()
        ]
        self._query(
            f"CREATE OR REPLACE TABLE joined AS SELECT run, 1 AS runs, false AS is_count, {', '.join(merged)}"
            " FROM detailed WHERE run <> '' GROUP BY run"
            " UNION ALL BY NAME FROM detailed WHERE run IS NULL OR run = ''"
        )
        self._is_joined = True
        [(self._joined_rows,)] = self._query("SELECT (SELECT count(*) FROM detailed) - (SELECT count(*) FROM joined)")

    def runs_with(self, pairs: Sequence[tuple[str, str]], most: int) -> Iterator[tuple[Cell, dict[str, Any]]]:
        """The first runs of each group that have one of these claims and outcomes. A row of counts is no run."""
        wanted = " OR ".join(f"(f_claim = '{claim}' AND f_outcome = '{outcome}')" for claim, outcome in pairs)
        details = ", ".join(f"d_{field}" for field in _DETAILS)
        rows = self._query(
            f"SELECT {self._keys}, {_FACTS}, {_RUN_ID}, home, {details} FROM ({self._detailed()})"
            f" WHERE ({wanted}) AND NOT is_count"
            f" QUALIFY row_number() OVER (PARTITION BY {self._keys}, f_outcome ORDER BY file, ordinal) <= {most}"
            " ORDER BY file, ordinal"
        )
        width = len(self.labels)
        for row in rows:
            run, home, *more = row[width + len(FACTS) :]
            cell = Cell(tuple(map(group_value, row[:width])), *row[width : width + len(FACTS)])
            yield cell, {"run": run, "home": home, **dict(zip(_DETAILS, more, strict=True))}


@contextmanager
def _naming(scan: Scan) -> Iterator[None]:
    try:
        yield
    except (
        duckdb.InvalidInputException,
        duckdb.IOException,
        duckdb.BinderException,
        duckdb.ConversionException,
    ) as error:
        raise InputError(f"{scan.name}: this cannot be read: {str(error).splitlines()[0]}") from None


@contextmanager
def opened(paths: Sequence[Path], labels: Sequence[str], reading: ReadOptions) -> Iterator[RunTable]:
    """`labels` are the fields to keep apart, besides the four facts."""
    columns = Columns(reading.maps)
    with tempfile.TemporaryDirectory(prefix="postcond-") as scratch:
        sources = Sources(Path(scratch), columns, reading.finish, reading.encoding, reading.given)
        sources.read(paths)
        sources.label_files |= {path.resolve(): path for path in reading.label_files}
        config: dict[str, Any] = {"memory_limit": _MEMORY_LIMIT, "temp_directory": f"{scratch}/spill"}
        config |= {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        with duckdb.connect(config=config) as database:
            database.execute("SET enable_progress_bar = false")
            if reading.given:
                database.execute("SET TimeZone = 'UTC'")
            [(threads,)] = database.execute("SELECT current_setting('threads')").fetchall()
            database.execute(f"SET threads = {min(threads, _MOST_THREADS)}")
            store = RunTable(database, sources, columns, labels, sorted(FIELDS) if reading.given else ())
            if not store.cells:
                raise InputError("\n".join([f"no runs were found in {listing(map(str, paths))}", *store.notes]))
            yield store
