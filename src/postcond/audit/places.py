"""Where a run's files are, and whether they lie under the paths that the user gave."""

import os
from collections.abc import Iterable
from pathlib import Path


def place_of(records_file: str | None, folder: str | None) -> Path | None:
    """The folder that a record names, with every link followed. It need not exist."""
    if not records_file or not folder or "\0" in folder:
        return None
    # The way was worked out from the names alone, so `..` is taken before any link is.
    return Path(os.path.realpath(os.path.normpath(Path(records_file).absolute().parent / folder)))


class GivenPaths:
    """The files and folders that were named. A link among them counts as its target; a link inside one does not."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._roots = {Path(os.path.realpath(path)) for path in paths}

    def holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return real in self._roots or not self._roots.isdisjoint(real.parents)

    def holds_all_of(self, path: Path) -> bool:
        """For a folder, whatever is in it too."""
        return self.holds(path) and all(self.holds(one) for one in path.rglob("*") if one.is_symlink())
