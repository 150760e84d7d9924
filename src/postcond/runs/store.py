"""A file of run records that survives a kill: a row is there whole, or not at all."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Self

from postcond._util.errors import InputError
from postcond.runs.record import RunRecord

_ROW_START = b'{"postcond":'


class Ledger:
    """Opening it takes a lock, so that two commands cannot double each other's rows, and drops a torn last row."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: run records go in a file, and this is not one")
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = _locked(path)
        try:
            self._mend()
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            os.fsync(self._file.fileno())

    def records(self) -> Iterator[RunRecord]:
        """The rows so far. Read them all before adding one."""
        return (record for _, record in self._rows())

    def add(self, record: RunRecord) -> None:
        self.add_lines(record.to_line())

    def add_lines(self, lines: bytes) -> None:
        self._file.write(lines)
        self._file.flush()

    def keep(self, is_wanted: Callable[[RunRecord], bool]) -> None:
        """Drop every other row. A kill leaves the old file or the new one."""
        target = self.path.resolve()
        draft = target.with_name(f".{target.name}.tmp")
        file = _locked(draft)
        try:
            file.truncate(0)
            file.writelines(line for line, record in self._rows() if is_wanted(record))
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":  # which renames no file that is open
                file.close()
                self._file.close()
            draft.replace(target)
        except BaseException:
            file.close()
            draft.unlink(missing_ok=True)
            raise
        self._file.close()
        self._file = _locked(target) if file.closed else file

    def _rows(self) -> Iterator[tuple[bytes, RunRecord]]:
        self._file.seek(0)
        for number, line in enumerate(self._file, 1):
            if not line.isspace():
                try:
                    yield line, RunRecord.from_line(line)
                except InputError as error:
                    raise InputError(f"{self.path}:{number}: {error}") from None

    def _mend(self) -> None:
        self._file.seek(0)
        whole, last = 0, b""
        for line in self._file:
            whole, last = whole + len(last), line
        if not last or last.endswith(b"\n"):
            return
        try:
            RunRecord.from_line(last)
        except InputError:
            # After a power cut the end of a file can be zeros. Anything else is somebody's own text.
            start = last.rstrip(b"\0")[: len(_ROW_START)]
            if not _ROW_START.startswith(start):
                raise InputError(f"{self.path}: this is not a file of run records; write to another") from None
            self._file.truncate(whole)
        else:
            self.add_lines(b"\n")


def _locked(path: Path) -> IO[bytes]:
    file = path.open("a+b")
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise InputError(f"{path}: another postcond is writing to this file") from None
        except OSError:
            pass  # some network file systems have no locks
    return file
