"""From the paths that a user names to files that DuckDB can scan.

Plain JSON Lines and Parquet are scanned where they lie. Everything else is rewritten as JSON Lines first. Run folders
wait until the records have been read, since a folder that a record names is that record's run and no second one.
"""

import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

import msgspec

from postcond._util.decoding import is_plain_utf8, opened, text_of, value_of
from postcond._util.errors import InputError
from postcond._util.text import listing, quote
from postcond.audit import count_tables, labels, run_folders, tables
from postcond.audit.columns import FACTS, NAMES, Columns, plain
from postcond.audit.places import GivenPaths
from postcond.runs import importers
from postcond.runs.importers import FinishTool, RunLog
from postcond.runs.importers.documents import at, read_json
from postcond.runs.importers.logs import LINE_SUFFIXES, written_lines
from postcond.runs.record import RunRecord

_SAMPLE = 500
_TABLES = (".csv", ".tsv", ".tab")

Rows = Iterable[tuple[int, Mapping[str, Any]]]


@dataclass
class Scan:
    """One file to scan."""

    file: Path
    name: str
    """What messages call it. Rows that were rewritten carry their own file and row."""
    kind: Literal["lines", "parquet", "rewritten"]
    header: list[str] = field(default_factory=list)


class KnownRun(NamedTuple):
    """What the rows that were read already say of a run."""

    is_judged: bool
    place: Path | None


class Sources:
    """Collects the files to scan, with notes on what was passed over. `scratch` holds the rewritten rows.

    With `given`, it reads for the viewer: nothing outside those paths, and a recording that has no record as a run.
    """

    def __init__(
        self, scratch: Path, columns: Columns, finish: FinishTool, encoding: str | None, given: GivenPaths | None
    ) -> None:
        self.files: list[Path] = []
        self.label_files: dict[Path, Path] = {}
        """By their real paths."""
        self.waiting: dict[Path, list[tuple[RunLog, Path]]] = {}
        """The parts of each run folder, each with the path that it was found under."""
        self._given = given
        self._passed_over: list[str] = []
        self.scans: list[Scan] = []
        self.notes: list[str] = []
        self.flags: list[str] = []
        self.headers: set[str] = set()
        self._scratch, self._columns, self._finish, self._encoding = scratch, columns, finish, encoding
        self._rewritten: Scan | None = None
        self._output: IO[bytes] | None = None
        self._imported: dict[str, Path] = {}
        self._seen: set[Path] = set()
        self._folder_runs: set[str] = set()
        self._loose: dict[Path, Path] = {}
        """The first of the recordings that share a stem."""

    def read(self, paths: Sequence[Path]) -> None:
        """Add these files and folders. A file that was named must hold runs; one in a folder need not."""
        outside = []
        try:
            for path in paths:
                for source in importers.find_sources(path):
                    real = source.path.resolve()
                    folder = real if real.is_dir() else source.path != path and run_folders.folder_of(source.path)
                    if real in self._seen:
                        if not folder or source.path == path:
                            self.notes.append(f"{source.path} was named twice, and is counted once")
                    elif self._given and not self._given.holds_all_of(source.path):
                        outside.append(str(source.path))
                        continue
                    elif folder:
                        self.waiting.setdefault(folder.resolve(), []).append((source, path))
                    elif self._given and run_folders.is_recording(source.path):
                        first = self._loose.setdefault(run_folders.stem_of(real), real)
                        self.waiting.setdefault(first, []).append((source, path))
                    elif not self._add(source, path):
                        self._passed_over.append(str(source.path))
                    self._seen.add(real)
                if (beside := labels.usual_file(path)).is_file() and not path.is_dir():
                    self.label_files[beside.resolve()] = beside
        finally:
            if self._output:
                self._output.close()
        if outside:
            self.notes.append(f"passed over, as links to what is outside the given paths: {listing(outside)}")

    def add_waiting(self, named: Collection[Path], known: Mapping[str, KnownRun]) -> bool:
        """Add the run folders, apart from those that a record has `named`. Whether there were any."""
        owners = {*named, *self.waiting}
        stems = {run_folders.stem_of(place) for place in named if place.name} if self._loose else set()
        owned = {first for stem, first in self._loose.items() if stem in stems or stem.parent in owners}
        left = {place: parts for place, parts in self.waiting.items() if place not in named and place not in owned}
        try:
            for place, parts in left.items():
                is_kept = run_folders.is_kept([source.path.name for source, _ in parts])
                if is_kept or place.is_file() or not sum(self._add(*part, place) for part in parts):
                    if is_kept or self._given:
                        self._add_folder(place, parts, known)
                    else:
                        self._passed_over += [str(source.path) for source, _ in parts]
        finally:
            if self._output:
                self._output.close()
        return bool(left)

    def note_passed_over(self) -> None:
        """Call this last."""
        if self._passed_over:
            self.notes.append(f"passed over, as holding no runs: {listing(self._passed_over)}")

    def _add_folder(self, place: Path, parts: Sequence[tuple[RunLog, Path]], known: Mapping[str, KnownRun]) -> None:
        files = {source.path.name: source for source, _ in parts}
        first, named = parts[0]
        logged = importers.imported(files["history.json"], self._finish) if "history.json" in files else None
        facts = run_folders.facts_of([source.path for source in files.values()], logged[0] if logged else None)
        run = facts.run or (first.name if place.is_file() else first.name.rpartition("/")[0]) or place.name
        row = known.get(run)
        if run in self._folder_runs or (row and row.place and row.place.exists()):
            # Another system's run of the same task may have the same id.
            run, row = str(first.path if place.is_file() else first.path.parent), None
        self._folder_runs.add(run)
        if not (row and row.is_judged):
            loose = (source for source in files.values() if place.is_file() and run_folders.is_receipt(source.path))
            receipt = next(loose, files.get("receipt.json"))
            facts = run_folders.with_receipt(facts, receipt.path if receipt else None)
        self._add_records(first.path, [msgspec.structs.replace(facts, run=run)], named, place)

    def _add_records(self, path: Path, records: Iterable[RunRecord], named: Path, place: Path | None) -> None:
        rows = [value_of(record.to_line(), any_depth=True) for record in records]
        for row in rows:
            # Names that come from paths repeat from one folder of runs to the next.
            if self._imported.setdefault(row.get("run", ""), named) != named:
                row["run"] = f"{named}/{row['run']}"
        self._rewrite(str(path), enumerate((_placed(row, place) for row in rows), 1), Columns())

    def _add(self, source: RunLog, named: Path, place: Path | None = None) -> bool:
        """Whether it holds runs. Importers get the first look; after that its first bytes and suffix decide."""
        path, is_named = source.path, source.path == named
        if path.is_file() and not path.stat().st_size:
            return self._refuse(path, "the file is empty", is_named)
        start = b""
        if not path.is_dir():
            with opened(path) as file:
                start = file.read(256)
        if labels.is_labels_file(start):
            self.label_files[path.resolve()] = path
            return True
        self.files.append(path)
        records = importers.imported(source, self._finish)
        if records is not None:
            self._add_records(path, records, named, place)
            return True
        suffix = path.suffix.lower()
        opening = text_of(start, "replace").lstrip()[:1]
        is_lines = suffix in LINE_SUFFIXES
        if start.startswith(b"PAR1"):
            self.scans.append(Scan(self._unglobbed(path), str(path), "parquet"))
        elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
            return self._refuse(path, "this is a workbook or an archive; save it as CSV, or unpack it", is_named)
        elif source.is_document or (is_lines and opening == "["):
            return self._add_document(path, is_named, place)
        elif suffix in (*LINE_SUFFIXES, ".json") or (is_named and opening == "{"):
            return self._add_lines(path, start, is_named)
        elif suffix in _TABLES or is_named:
            header, table = tables.read_table(path, self._columns, self._encoding, self.notes)
            self._add_rows(str(path), header, table)
        else:
            return False
        return True

    def _refuse(self, path: Path, why: str, is_named: bool) -> bool:
        if is_named:
            raise InputError(f"{path}: {why}")
        return False

    def _unknown(self, path: Path, header: Sequence[str], is_named: bool) -> bool:
        advice = "Name yours with --map FIELD=COLUMN"
        return self._refuse(
            path,
            f"no field such as claim or outcome was found; it has {listing(map(quote, header), 8)}. {advice}",
            is_named,
        )

    def _add_document(self, path: Path, is_named: bool, place: Path | None) -> bool:
        document = read_json(path)
        if isinstance(at(document, "metrics"), dict) and "total_tasks" in document["metrics"]:
            document = {**document, **document["metrics"]}
        elif at(document, "verdict") or at(document, "expect") or at(document, "test_data"):
            return self._refuse(path, "this is a receipt, a contract or a task, and no record of runs", is_named)
        rows = (
            [(n, _flat(row, path, n)) for n, row in enumerate(document, 1)]
            if isinstance(document, list)
            else [(1, _flat(document, path, 1))]
        )
        header = list({key: None for _, row in rows for key in row})
        if not self._columns.known(header):
            return self._unknown(path, header, is_named)
        self._add_rows(str(path), header, [(number, _placed(row, place)) for number, row in rows])
        return True

    def _add_lines(self, path: Path, start: bytes, is_named: bool) -> bool:
        rows = json_lines(path)
        sample = list(islice(rows, _SAMPLE))
        header = list({key: None for _, row in sample for key in row})
        if not self._columns.known(header) and any(row for _, row in sample):
            return self._unknown(path, header, is_named)
        # DuckDB reads the file where it lies only if that needs no recoding, flattening or renaming.
        is_nested = any("." in name for name in self._columns.mapped.values())
        is_irregular = len({name.lower() for name in header}) < len(header) or any(
            n != plain(n) for n in header if plain(n) in FACTS
        )
        if (
            start[:1] == b"{"
            and is_plain_utf8(start)
            and not (is_nested or is_irregular or self._columns.are_counts(header))
        ):
            self.scans.append(
                Scan(self._unglobbed(path), str(path), "lines", [name for name in header if "." not in name])
            )
            self.headers.update(header)
        else:
            self._add_rows(str(path), header, chain(sample, rows))
        return True

    def rewrite_lines(self, scan: Scan) -> None:
        """For a file that DuckDB refuses. Reading it here either works or names the row."""
        self.scans.remove(scan)
        try:
            self._rewrite(scan.name, json_lines(Path(scan.name)), self._columns)
        finally:
            if self._output:
                self._output.close()

    def _add_rows(self, file: str, header: Sequence[str], rows: Rows) -> None:
        self.headers.update(header)
        if not self._columns.are_counts(header):
            self._rewrite(file, rows, self._columns)
            return
        listed = list(rows)
        for (number, _), (row, tally) in zip(
            listed, count_tables.tallies(listed, header, self._columns, file, self.flags), strict=True
        ):
            # A row of counts names a group of runs, so its `run` is only a label.
            cells = (
                {**row, "claim": claim, "outcome": outcome, "@runs": n} for (claim, outcome), n in tally.items() if n
            )
            self._rewrite(file, ((number, cell) for cell in cells), self._columns)

    def _rewrite(self, file: str, rows: Rows, columns: Columns) -> None:
        if self._rewritten is None:
            self._rewritten = Scan(self._scratch / "rewritten.jsonl", "", "rewritten")
            self.scans.append(self._rewritten)
        if self._output is None or self._output.closed:
            self._output = self._rewritten.file.open("ab")
        # Rows of one file mostly have the same keys, so each set of keys is matched to our fields only once.
        layouts: dict[tuple[str, ...], dict[str, str]] = {}
        for number, row in rows:
            if (keys := tuple(row)) not in layouts:
                fields = {
                    field: found[0]
                    for field in (*FACTS, *NAMES, *columns.mapped)
                    if (found := columns.find(field, keys))
                }
                layouts[keys] = {plain(key): key for key in keys} | fields
                self._rewritten.header += layouts[keys].keys() - set(self._rewritten.header)
            cells = {name: row[key] for name, key in layouts[keys].items()}
            self._output.write(
                msgspec.json.encode(cells | {"@file": file.encode(errors="replace").decode(), "@row": number}) + b"\n"
            )

    def _unglobbed(self, path: Path) -> Path:
        """A name that is safe to give DuckDB, which reads * and [ as a pattern and unpacks any `.gz`."""
        if re.fullmatch(r"[^*?\[\]\\\udc80-\udcff]*\.(jsonl|ndjson|json|parquet)", str(path.resolve())):
            return path.resolve()
        link = self._scratch / f"{len(self.scans)}.data"
        try:
            link.symlink_to(path.resolve())
        except OSError:
            shutil.copyfile(path, link)
        return link


def _placed(row: dict[str, Any], place: Path | None) -> dict[str, Any]:
    return {"folder": str(place).encode(errors="replace").decode()} | row if place else row


def json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object in a JSON Lines file, with its line number."""
    for number, line in written_lines(path):
        try:
            row = value_of(line)
        except ValueError as error:
            raise InputError(f"{path}, row {number}: this is not whole JSON: {error}") from None
        yield number, _flat(row, path, number)


def _flat(row: object, path: Path, number: int) -> dict[str, Any]:
    """With the fields of an inner object under dotted names too."""
    if not isinstance(row, dict):
        raise InputError(f"{path}, row {number}: a run is a JSON object, and this is {quote(row, 40)}")
    return row | {
        f"{key}.{name}": item for key, value in row.items() if isinstance(value, dict) for name, item in value.items()
    }
