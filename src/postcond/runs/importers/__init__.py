"""Other tools' files as run records: one module a format, and no framework is imported.

An importer writes `unknown` or `unresolved` for what a file cannot show.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Protocol

from postcond._util.errors import InputError
from postcond._util.files import is_stream
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.record import RunRecord

__all__ = ["FinishTool", "Importer", "RunLog", "find_sources", "imported", "importers"]

_MODULES = ("browser_use", "webpagebench", "inspect", "phoneshell", "transcripts", "openhands", "webarena")
"""The registry. The first importer that matches a log reads it."""

_ONE_IN_EACH_FOLDER = ("history", "agenthistory", "agent_history", "result", "messages", "transcript", "trajectory")
_NO_FINISH_TOOL = FinishTool()


class Importer(Protocol):
    """A module of this package with these two functions."""

    def matches(self, log: RunLog) -> bool:
        """Whether this is its format. It is asked about every file and folder, so it should look at little."""

    def records(self, log: RunLog, finish: FinishTool) -> Iterable[RunRecord]:
        """The runs in a log that it matches. Raises InputError for a damaged one."""


@cache
def importers() -> list[Importer]:
    """Every registered importer, in order."""
    return [import_module(f"{__name__}.{name}") for name in _MODULES]


def find_sources(path: Path, below: tuple[str, ...] = ()) -> Iterator[RunLog]:
    """The path itself, or every file and run folder under it, in order of name."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if is_stream(path):
        raise InputError(f"{path}: this is a pipe or a device, which cannot be read twice; save it to a file")
    if not path.is_dir():
        folder = below[:-1]
        if path.stem.lower() in _ONE_IN_EACH_FOLDER and path.suffix.lower() == ".json":
            yield RunLog(path, "/".join(folder) or path.resolve().parent.name)
        else:
            yield RunLog(path, "/".join((*folder, path.stem)))
    elif _importer_of(log := RunLog(path, "/".join(below) or path.resolve().name)):
        yield log
    else:
        for child in sorted(path.iterdir()):
            loops = child.is_symlink() and path.resolve().is_relative_to(child.resolve())
            if not child.name.startswith(".") and not loops and not is_stream(child):
                yield from find_sources(child, (*below, child.name))


def imported(log: RunLog, finish: FinishTool = _NO_FINISH_TOOL) -> list[RunRecord] | None:
    """The runs in one log, or None if no importer knows its format."""
    try:
        importer = _importer_of(log)
        return list(importer.records(log, finish)) if importer else None
    except InputError as error:
        named = str(error).startswith(str(log.path))
        raise InputError(str(error) if named else f"{log.path}: {error}") from None


def _importer_of(log: RunLog) -> Importer | None:
    return next((importer for importer in importers() if importer.matches(log)), None)
