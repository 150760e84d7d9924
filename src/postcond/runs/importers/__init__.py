"""Other tools' files as run records: one module a format, and no framework is imported.

An importer writes `unknown` or `unresolved` for what a file cannot show.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from postcond._util.errors import InputError
from postcond._util.files import encoding_of
from postcond.runs.importers import browser_use, inspect, openhands, phoneshell, transcripts, webarena, webpagebench
from postcond.runs.importers.documents import FinishTool, decode, read_json
from postcond.runs.record import RunRecord

__all__ = ["FinishTool", "Source", "find_sources", "imported", "written_lines"]

LINE_SUFFIXES = (".jsonl", ".ndjson")
_ONE_IN_EACH_FOLDER = ("history", "agenthistory", "agent_history", "result", "messages", "transcript", "trajectory")
_NO_FINISH_TOOL = FinishTool()


@dataclass(frozen=True)
class Source:
    """A file, or the folder of one run."""

    path: Path
    name: str
    """The id of a run that has none of its own: its path below the folder that was given, without the suffix."""


def find_sources(path: Path, below: tuple[str, ...] = ()) -> Iterator[Source]:
    """The path itself, or every file and run folder under it, in order of name."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        folder = below[:-1]
        if path.stem.lower() in _ONE_IN_EACH_FOLDER and path.suffix.lower() == ".json":
            yield Source(path, "/".join(folder) or path.resolve().parent.name)
        else:
            yield Source(path, "/".join((*folder, path.stem)))
    elif openhands.matches(path) or webarena.matches(path):
        yield Source(path, "/".join(below) or path.resolve().name)
    else:
        for child in sorted(path.iterdir()):
            loops = child.is_symlink() and path.resolve().is_relative_to(child.resolve())
            if not child.name.startswith(".") and not loops:
                yield from find_sources(child, (*below, child.name))


def imported(source: Source, finish: FinishTool = _NO_FINISH_TOOL) -> list[RunRecord] | None:
    """The runs in one source, or None if no importer knows its format."""
    try:
        return _imported(source.path, source.name, finish)
    except InputError as error:
        named = str(error).startswith(str(source.path))
        raise InputError(str(error) if named else f"{source.path}: {error}") from None


def _imported(path: Path, name: str, finish: FinishTool) -> list[RunRecord] | None:
    suffix = path.suffix.lower()
    if path.is_dir():
        return [openhands.record(path, name) if openhands.matches(path) else webarena.record(path, name)]
    if suffix == ".eval":
        return list(inspect.archived(path, finish))
    if suffix in LINE_SUFFIXES:
        if next(written_lines(path), (0, ""))[1].lstrip()[:1] == "[" and not _is_whole_line(path):
            return None
        _, first = next(_lines(path), (0, None))
        known = phoneshell.matches(first) or transcripts.is_message(first) or transcripts.matches(first)
        return _from_rows(dict(_lines(path)), name, finish) if known else None
    if suffix != ".json" or holds_lines(path):
        return None
    document = read_json(path)
    if browser_use.matches(document):
        return [browser_use.record(document, name)]
    if webpagebench.matches(document):
        return list(webpagebench.records(document))
    if inspect.matches(document):
        return list(inspect.records(document, finish))
    if transcripts.matches(document):
        return [transcripts.record(document, name, finish)]
    return _from_rows(dict(enumerate(document, 1)), name, finish) if isinstance(document, list) and document else None


def _from_rows(rows: dict[int, Any], name: str, finish: FinishTool) -> list[RunRecord] | None:
    first = next(iter(rows.values()))
    if transcripts.is_message(first) and "claim" not in first and "outcome" not in first:
        return [transcripts.record(list(rows.values()), name, finish)]
    for matches, what in ((phoneshell.matches, "a phoneshell result"), (transcripts.matches, "a transcript")):
        if matches(first):
            if stray := next((row for row, value in rows.items() if not matches(value)), None):
                raise InputError(f"row {stray} is not {what}, as the first row is")
            named = {f"{name}:{row}": value for row, value in rows.items()}
            if matches is phoneshell.matches:
                return list(phoneshell.records(named))
            return [transcripts.record(value, run, finish) for run, value in named.items()]
    return None


def _is_whole_line(path: Path) -> bool:
    try:
        next(_lines(path))
    except InputError:
        return False
    return True


def holds_lines(path: Path) -> bool:
    """Whether a `.json` file is really JSON Lines: its first line is a whole value, and more follows."""
    lines = written_lines(path)
    first, second = next(lines, None), next(lines, None)
    try:
        return first is not None and second is not None and isinstance(decode(first[1].encode(), path), dict)
    except InputError:
        return False


def written_lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open("rb") as file:
        encoding = encoding_of(file.read(4))
    with path.open(encoding=encoding, errors="replace") as text:
        yield from ((row, line) for row, line in enumerate(text, 1) if line.strip())


def _lines(path: Path) -> Iterator[tuple[int, Any]]:
    return ((row, decode(line.encode(), f"{path}, row {row}")) for row, line in written_lines(path))
