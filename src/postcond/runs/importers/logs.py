"""What an importer is given: another tool's file or folder, and how its agent says that it is done."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from postcond._util.decoding import opened, text_lines
from postcond._util.errors import InputError
from postcond._util.files import plain_or_packed, unpacked_path
from postcond.matching.vocabulary.logs import SAYS_FAILURE, SAYS_SUCCESS
from postcond.runs.importers.documents import at, decode, read_json
from postcond.runs.record import Claim

LINE_SUFFIXES = (".jsonl", ".ndjson")

_FLAGS = {
    **dict.fromkeys(SAYS_SUCCESS, Claim.SUCCESS),
    **dict.fromkeys(SAYS_FAILURE, Claim.FAILURE),
}


@dataclass(frozen=True)
class FinishTool:
    """The tool by which an agent says that it is done, and the argument that says whether it succeeded."""

    name: str | None = None
    argument: str = "success"

    def claim(self, arguments: object) -> Claim:
        """What a call with these arguments claims."""
        flag = at(arguments, self.argument)
        if flag is None:
            return Claim.DONE if isinstance(arguments, dict) else Claim.UNKNOWN
        return _FLAGS.get(str(flag).strip().lower(), Claim.UNKNOWN)


@dataclass(frozen=True)
class RunLog:
    """A file, or the folder of one run. What it holds is parsed once, however many importers ask."""

    path: Path
    name: str
    """The id of a run that has none of its own: its path below the folder that was given, without the suffix."""
    is_found: bool = False
    """Whether it was found in a folder, and not named by the user."""

    @cached_property
    def suffix(self) -> str:
        """In lower case, and without `.gz`. A folder has none."""
        return "" if self.path.is_dir() else unpacked_path(self.path).suffix.lower()

    def part(self, name: str) -> Path | None:
        """The file of this name in its folder, packed or not, if it is a folder and has one."""
        path = plain_or_packed(self.path / name) if not self.suffix else None
        return path if path and path.is_file() else None

    @cached_property
    def is_document(self) -> bool:
        """Whether it is a `.json` file with one value. Some hold JSON Lines: a whole object on a line, then more."""
        if self.suffix != ".json":
            return False
        start = list(islice(written_lines(self.path), 2))
        try:
            return len(start) < 2 or not isinstance(decode(start[0][1], self.path), dict)
        except InputError:
            return True

    @cached_property
    def document(self) -> Any:
        """The value in a `.json` file, or None for any other log."""
        return read_json(self.path) if self.is_document else None

    @cached_property
    def first_row(self) -> Any:
        """The first of `rows`, or None."""
        try:
            return next(self._numbered_rows(), (0, None))[1]
        except InputError:
            # Not damage, but one list over many lines under the suffix of JSON Lines.
            if self.suffix in LINE_SUFFIXES and next(written_lines(self.path))[1].lstrip().startswith("["):
                return None
            raise

    def rows(self, fits: Callable[[Any], bool] = lambda _: True, what: str = "") -> dict[str, Any]:
        """The lines of JSON Lines or the items of a list, by run id. Raises InputError if one is not `what` fits."""
        rows = dict(self._numbered_rows())
        if stray := next((number for number, row in rows.items() if not fits(row)), None):
            raise InputError(f"row {stray} is not {what}, as the first row is")
        return {f"{self.name}:{number}": row for number, row in rows.items()}

    def _numbered_rows(self) -> Iterator[tuple[int, Any]]:
        if self.suffix in LINE_SUFFIXES:
            return ((row, decode(line, f"{self.path}, row {row}")) for row, line in written_lines(self.path))
        return enumerate(self.document if isinstance(self.document, list) else (), 1)


def written_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each with its number."""
    with opened(path) as file:
        yield from ((row, line) for row, line in enumerate(text_lines(file), 1) if line.strip())
