"""From the paths that a user names to files that DuckDB can scan.

Plain JSON Lines and Parquet are scanned where they lie. Everything else is rewritten as JSON Lines first. Run folders
wait until the records have been read, since a folder that a record names is that record's run and no second one.
"""

import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec

from postcond._util.decoding import is_gzip, is_plain_utf8, opened, text_of, value_of
from postcond._util.errors import InputError
from postcond._util.text import counted, listing, quote
from postcond.audit import count_tables, labels, run_folders, tables, workbooks
from postcond.audit.columns import AMOUNTS, FACTS, NAMES, Columns, plain
from postcond.audit.patterns import PathPattern
from postcond.audit.places import GivenPaths
from postcond.audit.scans import Scan
from postcond.audit.understanding import Understanding
from postcond.runs import importers
from postcond.runs.importers import FinishTool, RunLog
from postcond.runs.importers.documents import at, read_json
from postcond.runs.importers.logs import LINE_SUFFIXES, written_lines
from postcond.runs.record import RunRecord

_SAMPLE = 500
_SAMPLE_FOR_ADVICE = 20
_TABLES = (".csv", ".tsv", ".tab")
_WORKBOOKS = (".xlsx", ".xlsm")
_NO_TABLE = "this is an archive, or a workbook that is damaged or not XLSX; unpack it, or save it as XLSX or CSV"

Rows = Iterable[tuple[int, Mapping[str, Any]]]


class KnownRun(NamedTuple):
    """What the rows that were read already say of a run."""

    is_judged: bool
    place: Path | None


class Sources:
    """Collects the files to scan, with notes on what was passed over. `scratch` holds the rewritten rows.

    With `given`, it reads for the viewer: nothing outside those paths, and a recording that has no record as a run.
    """

    def __init__(
        self,
        scratch: Path,
        columns: Columns,
        finish: FinishTool,
        encoding: str | None,
        given: GivenPaths | None,
        pattern: PathPattern | None,
    ) -> None:
        self.files: list[Path] = []
        self.label_files: dict[Path, Path] = {}
        """By their real paths."""
        self.waiting: dict[Path, list[tuple[RunLog, Path]]] = {}
        """The parts of each run folder, each with the path that it was found under."""
        self._given, self._pattern = given, pattern
        self._path_labels: Mapping[str, str] = {}
        """What the pattern says of the file that is being read."""
        self._matched, self._unmatched = 0, list[str]()
        self._passed_over: list[str] = []
        self.scans: list[Scan] = []
        self.notes: list[str] = []
        self.flags: list[str] = []
        self.understanding = Understanding(columns)
        self._scratch, self._columns, self._finish, self._encoding = scratch, columns, finish, encoding
        self._rewritten: Scan | None = None
        self._output: IO[bytes] | None = None
        self._layouts: dict[tuple[object, ...], dict[str, str]] = {}
        self._imported: dict[str, Path] = {}
        self._seen: set[Path] = set()
        self._folder_runs: set[str] = set()
        self._folder_labels: dict[Path, Mapping[str, str]] = {}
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
                    elif self._pattern and self._add_by_pattern(self._pattern, source, path, is_part=bool(folder)):
                        pass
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
        if self._pattern:
            self._review(self._pattern, paths)
        if outside:
            self.notes.append(f"passed over, as links to what is outside the given paths: {listing(outside)}")

    def _add_by_pattern(self, pattern: PathPattern, source: RunLog, named: Path, *, is_part: bool) -> bool:
        """Whether that settles it. What does not match is read only if it was named, or holds people's labels."""
        found = pattern.labels(source.path, named)
        folder = run_folders.folder_of(source.path) if is_part and source.path.is_file() else None
        if folder and (found is None or source.path.name in ("run.json", "receipt.json")):
            found = found or (pattern.labels(folder, named) if folder.is_relative_to(named) else None)
            if found is not None:
                self._matched += folder.resolve() not in self._folder_labels
                self._folder_labels[folder.resolve()] = found
                return False
        if found is None:
            is_left_out = source.path != named and source.path.suffix != labels.SUFFIX
            self._unmatched += [source.path.relative_to(named).as_posix()] * is_left_out
            return is_left_out
        self._matched += 1
        self._path_labels = found
        if not self._add(source, named, source.path.resolve() if source.path.is_dir() else None):
            self._passed_over.append(str(source.path))
        self._path_labels = {}
        return True

    def _review(self, pattern: PathPattern, paths: Sequence[Path]) -> None:
        if not self._matched:
            others = f"; there are {listing(map(quote, self._unmatched), 3)}" * bool(self._unmatched)
            raise InputError(
                f"--pattern {quote(pattern.text)} matches no path below {listing(map(str, paths))}{others}"
            )
        if self._unmatched:
            self.notes.append(f"passed over, as not matching the pattern: {listing(self._unmatched, 3)}")
        if empty := [str(folder) for path in paths if path.is_dir() for folder in pattern.empty_folders(path)]:
            lack = f"warning: no {pattern.text.rpartition('/')[2]} is in {counted(len(empty), 'folder')}"
            self.flags.append(f"{lack}; if those are runs that crashed, they are not counted: {listing(empty)}")

    def add_waiting(self, named: Collection[Path], known: Mapping[str, KnownRun]) -> bool:
        """Add the run folders, apart from those that a record has `named`. Whether there were any."""
        owners = {*named, *self.waiting}
        stems = {run_folders.stem_of(place) for place in named if place.name} if self._loose else set()
        owned = {first for stem, first in self._loose.items() if stem in stems or stem.parent in owners}
        left = {place: parts for place, parts in self.waiting.items() if place not in named and place not in owned}
        try:
            for place, parts in left.items():
                self._path_labels = self._folder_labels.get(place, {})
                is_kept = run_folders.is_kept([source.path.name for source, _ in parts])
                if is_kept or place.is_file() or not sum(self._add(*part, place) for part in parts):
                    if is_kept or self._given:
                        self._add_folder(place, parts, known)
                    else:
                        self._passed_over += [str(source.path) for source, _ in parts]
        finally:
            self._path_labels = {}
            if self._output:
                self._output.close()
        return bool(left)

    def closing_notes(self) -> list[str]:
        return [f"passed over, as holding no runs: {listing(self._passed_over)}"] * bool(self._passed_over)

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
        self.understanding.has_facts = True
        for row in rows:
            # Names that come from paths repeat from one folder of runs to the next.
            if self._imported.setdefault(row.get("run", ""), named) != named:
                row["run"] = f"{named}/{row['run']}"
        self._rewrite(str(path), enumerate((self._columns.widened(_placed(row, place)) for row in rows), 1), Columns())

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
        suffix, opening = source.suffix, text_of(start, "replace").lstrip()[:1]
        is_lines = suffix in LINE_SUFFIXES
        if start.startswith(b"PAR1"):
            self.scans.append(Scan(self._as_scanned(path), str(path), "parquet", labels=self._path_labels))
        elif start.startswith(b"PK\x03\x04") and (is_named or suffix in _WORKBOOKS):
            return self._add_workbook(path, is_named)
        elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
            return self._refuse(path, _NO_TABLE, is_named)
        elif source.is_document or (is_lines and opening == "["):
            return self._add_document(path, is_named, place)
        elif suffix in (*LINE_SUFFIXES, ".json") or (is_named and opening == "{"):
            return self._add_lines(path, start, is_named)
        elif suffix in _TABLES or is_named:
            header, table = tables.read_table(path, self._columns, self._encoding, self.notes)
            self._add_rows(str(path), header, table, is_named)
        else:
            return False
        return True

    def _add_workbook(self, path: Path, is_named: bool) -> bool:
        with opened(path, whole=True) as file:
            content = file.read()
        if not workbooks.is_workbook(content):
            return self._refuse(path, _NO_TABLE, is_named)
        for name, header, rows in workbooks.read_sheets(content, str(path), self._columns, self.notes):
            self._add_rows(name, [*header, "sheet"], rows, is_named)
        return True

    def _refuse(self, path: Path, why: str, is_named: bool) -> bool:
        if is_named:
            raise InputError(f"{path}: {why}")
        return False

    def _holds_runs(self, path: Path, header: Sequence[str], sample: Rows, is_named: bool) -> bool:
        """A file that the pattern picks is a run even if it has no field that we know, as after a crash."""
        if self._columns.known(header) or self._path_labels:
            return True
        self.understanding.remember(row for _, row in islice(sample, _SAMPLE_FOR_ADVICE))
        if is_named:
            raise self.understanding.refusal(str(path))
        return False

    def _add_document(self, path: Path, is_named: bool, place: Path | None) -> bool:
        document = read_json(path)
        if isinstance(at(document, "metrics"), dict) and "total_tasks" in document["metrics"]:
            document = {**document, **document["metrics"]}
        elif _is_ours(document) and not any(field in self._columns.mapped for field in FACTS) and not self._path_labels:
            return self._refuse(path, "this is a receipt, a contract or a task, and no record of runs", is_named)
        listed = document if isinstance(document, list) else [document]
        if not is_named and not self._path_labels and not any(isinstance(row, dict) for row in listed):
            return False
        rows = [(number, self._flat(row, path, number)) for number, row in enumerate(listed, 1)]
        header = list({key: None for _, row in rows for key in row})
        if not self._holds_runs(path, header, rows, is_named):
            return False
        self._add_rows(str(path), header, [(number, _placed(row, place)) for number, row in rows], is_named)
        return True

    def _add_lines(self, path: Path, start: bytes, is_named: bool) -> bool:
        rows = self._json_lines(path)
        sample = list(islice(rows, _SAMPLE))
        header = list({key: None for _, row in sample for key in row})
        if any(row for _, row in sample) and not self._holds_runs(path, header, sample, is_named):
            return False
        # DuckDB reads the file where it lies only if that needs no recoding, flattening or renaming.
        is_irregular = len({name.lower() for name in header}) < len(header) or any(
            n != plain(n) for n in header if plain(n) in FACTS
        )
        needs_work = self._columns.worked_out or is_irregular or self._columns.are_counts(header)
        if start[:1] != b"{" or not is_plain_utf8(start) or needs_work:
            self._add_rows(str(path), header, chain(sample, rows), is_named)
            return True
        outer = [name for name in header if "." not in name]
        self.scans.append(Scan(self._as_scanned(path), str(path), "lines", outer, self._path_labels))
        # In a longer file, an outcome may first turn up after the sample.
        is_whole = len(sample) < _SAMPLE
        self.understanding.add(
            str(path), header, [row for _, row in sample[:_SAMPLE_FOR_ADVICE]], is_named=is_named and is_whole
        )
        return True

    def rewrite_lines(self, scan: Scan) -> None:
        """For a file that DuckDB refuses. Reading it here either works or names the row."""
        self.scans.remove(scan)
        self._path_labels = scan.labels
        try:
            self._rewrite(scan.name, self._json_lines(Path(scan.name)), self._columns)
        finally:
            self._path_labels = {}
            if self._output:
                self._output.close()

    def _add_rows(self, file: str, header: Sequence[str], rows: Rows, is_named: bool) -> None:
        if self._columns.worked_out:
            header = list(self._columns.widened(dict.fromkeys(header)))
            rows = ((number, self._columns.widened(dict(row))) for number, row in rows)
        sample = list(islice(rows := iter(rows), _SAMPLE_FOR_ADVICE))
        rows = chain(sample, rows)
        self.understanding.add(file, [*header, *self._path_labels], [row for _, row in sample], is_named=is_named)
        if not self._columns.are_counts(header):
            self._rewrite(file, rows, self._columns)
            return
        is_one_run = any(self._columns.find(name, [*header, *self._path_labels]) for name in ("run", "task", "repeat"))
        if is_one_run and (names := self._columns.could_count_checks(header)):
            raise InputError(
                f"{file}: {quote(names[0])} and {quote(names[1])} could count runs, or the checks of one run."
                f" If a run passes when all its checks do, add --map outcome={names[0]}/{names[1]}."
                f" If they count runs, add --map runs={names[1]}"
            )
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
        constants = {**self._path_labels, "@file": file.encode(errors="replace").decode()}
        for number, row in rows:
            # Rows mostly have the same keys, so each set of keys is matched to our fields only once.
            if (layout := self._layouts.get(keys := (columns is self._columns, *row, *constants))) is None:
                ours = (*FACTS, *NAMES, *AMOUNTS, *columns.mapped)
                layout = {plain(key): key for key in row if columns.is_free("run", key)}
                layout |= {field: found[0] for field in ours if (found := columns.find(field, row))}
                self._rewritten.header += {*layout, *self._path_labels} - set(self._rewritten.header)
                self._layouts[keys] = layout
            cells = {name: row[key] for name, key in layout.items()}
            self._output.write(msgspec.json.encode(cells | constants | {"@row": number}) + b"\n")

    def _as_scanned(self, path: Path) -> Path:
        """A file that is safe to give DuckDB, which reads * and [ as a pattern, and unpacks gzip with no limit."""
        other = self._scratch / f"{len(self.files)}.data"
        with path.open("rb") as file:
            is_packed = is_gzip(file.read(2))
        if is_packed:
            with opened(path) as unpacked, other.open("wb") as copy:
                shutil.copyfileobj(unpacked, copy)
        elif re.fullmatch(r"[^*?\[\]\\\udc80-\udcff]*\.(jsonl|ndjson|json|parquet)", str(path.resolve())):
            return path.resolve()
        else:
            try:
                other.symlink_to(path.resolve())
            except OSError:
                shutil.copyfile(path, other)
        return other

    def _json_lines(self, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in written_lines(path):
            try:
                row = value_of(line)
            except ValueError as error:
                raise InputError(f"{path}, row {number}: this is not whole JSON: {error}") from None
            yield number, self._flat(row, path, number)

    def _flat(self, row: object, path: Path, number: int) -> dict[str, Any]:
        """With the fields of an inner object under dotted names too, and the deeper ones that were asked for."""
        if not isinstance(row, dict):
            raise InputError(f"{path}, row {number}: a run is a JSON object, and this is {quote(row, 40)}")
        inner = ((key, value) for key, value in row.items() if isinstance(value, dict))
        return self._columns.widened(row | {f"{key}.{name}": item for key, one in inner for name, item in one.items()})


def _is_ours(document: object) -> bool:
    return bool(at(document, "verdict") or at(document, "expect") or at(document, "test_data"))


def _placed(row: dict[str, Any], place: Path | None) -> dict[str, Any]:
    return {"folder": str(place).encode(errors="replace").decode()} | row if place else row
