"""A file of run records, one JSON object a line. A row is there whole or not at all, even after a kill or a full disk.

Writers take turns through a lock on the file. A gate holds it only while it adds its row, so many processes can
share a file. `grade` and `run` hold it from start to end, in a `with` block: they decide what is left to do from the
rows that are there, so two of them would double each other's rows.

A file that is packed with gzip, or is new and named `.gz`, gets its rows packed: gzip files can be joined end to end.
"""

import gzip
import os
import stat
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Self

from postcond._util.decoding import is_gzip, open_unpacked, opened
from postcond._util.errors import InputError
from postcond._util.files import unpacked_path
from postcond.runs.record import RunRecord

_ROW_START = b'{"postcond":'
_LOCK_SECONDS = 1.0
_POLL_SECONDS = 0.005


class RecordStore:
    """The run records in one file. Whatever keeps a row from being written raises InputError."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._held: FileIO | None = None

    def __enter__(self) -> Self:
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"{self.path}: run records go in a file, and this is not one")
        with self._reporting():
            file, is_locked = _open(self.path)
            try:
                if not is_locked:
                    raise InputError(f"{self.path}: another postcond is writing to this file")
                if not self._drop_torn_row(file):
                    raise InputError(f"{self.path}: this is not a file of run records; write to another")
            except BaseException:
                file.close()
                raise
        self._held = file
        return self

    def __exit__(self, *_: object) -> None:
        file, self._held = self._held, None
        if file:
            with self._reporting(), file:
                os.fsync(file.fileno())

    def create(self) -> None:
        """Make the file if there is none, to find out before a run whether it can be written to."""
        with self._reporting():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            FileIO(self.path, "a+").close()

    def records(self) -> Iterator[RunRecord]:
        """The rows so far."""
        return (record for _, record in self._rows())

    def add(self, record: RunRecord) -> None:
        """Add one row."""
        self.add_lines(record.to_line())

    def add_lines(self, lines: bytes) -> None:
        """Add rows that `RunRecord.to_line` wrote: all of them, or none."""
        with self._reporting():
            if self._held:
                _append(self._held, lines, is_packed=self._is_packed(self._held))
                return
            file, is_locked = _open(self.path)
            with file:
                # Without the lock, as beside a long `run`, the row is still appended: it has nowhere else to go.
                if is_locked:
                    self._drop_torn_row(file)
                _append(file, lines, is_packed=self._is_packed(file), sync=True)

    def keep(self, is_wanted: Callable[[RunRecord], bool], adding: RunRecord | None = None) -> None:
        """Drop every other row, and add one. A kill leaves the old file or the new one. Only inside a `with` block."""
        assert self._held
        target = self.path.resolve()
        draft = target.with_name(f".{target.name}.tmp")
        with self._reporting():
            # The draft is locked before it takes the file's place, so no other writer gets in between.
            file, _ = _open(draft)
            try:
                is_packed = self._is_packed(self._held)
                with gzip.open(draft, "wb") if is_packed else draft.open("wb") as kept:
                    kept.writelines(line for line, record in self._rows() if is_wanted(record))
                if adding:
                    _append(file, adding.to_line(), is_packed=is_packed)
                os.fsync(file.fileno())
                if sys.platform == "win32":  # which renames no file that is open
                    file.close()
                    self._held.close()
                draft.replace(target)
            except BaseException:
                file.close()
                draft.unlink(missing_ok=True)
                raise
            self._held.close()
            self._held = _open(target)[0] if file.closed else file

    def _rows(self) -> Iterator[tuple[bytes, RunRecord]]:
        with open_unpacked(self.path) as file:
            for number, line in enumerate(file, 1):
                if not line.isspace():
                    try:
                        yield line, RunRecord.from_line(line)
                    except InputError as error:
                        raise InputError(f"{self.path}:{number}: {error}") from None

    def _is_packed(self, file: FileIO) -> bool:
        if not _size(file):
            return unpacked_path(self.path) != self.path
        file.seek(0)
        return is_gzip(file.read(2))

    def _drop_torn_row(self, file: FileIO) -> bool:
        """Cut off the part of a row that a killed writer left. False if the file ends in somebody else's text."""
        if self._is_packed(file):
            # A cut in a packed file spoils more than one row, so that is an error and the file is left alone.
            with opened(self.path) as rows:
                ending = deque(iter(partial(rows.read, 1 << 20), b""), maxlen=1)
            if ending and not ending[0].endswith(b"\n"):
                _append(file, b"\n", is_packed=True)
            return True
        if _ends_a_line(file):
            return True
        whole, last = 0, b""
        with self.path.open("rb") as lines:
            for line in lines:
                whole, last = whole + len(last), line
        with suppress(InputError):
            RunRecord.from_line(last)
            return True
        # After a power cut the end of a file can be zeros.
        if is_ours := _ROW_START.startswith(last.rstrip(b"\0")[: len(_ROW_START)]):
            file.truncate(whole)
        return is_ours

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"run records cannot be written to {self.path}: {error.strerror or error}") from None


def _open(path: Path) -> tuple[FileIO, bool]:
    """The file, for appending, and whether its lock could be had in time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        file = FileIO(path, "a+")
        # `keep` may have put another file under this name since it was opened.
        is_locked = _lock(file) and os.path.samestat(os.fstat(file.fileno()), path.stat())
        if is_locked or time.monotonic() > deadline:
            return file, is_locked
        file.close()
        time.sleep(_POLL_SECONDS)


def _lock(file: FileIO) -> bool:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError:
            pass  # some network file systems have no locks
    return True


def _size(file: FileIO) -> int | None:
    """None for a pipe or a device, such as standard output."""
    status = os.fstat(file.fileno())
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _ends_a_line(file: FileIO) -> bool:
    if not _size(file):
        return True
    file.seek(-1, os.SEEK_END)
    return file.read(1) == b"\n"


def _append(file: FileIO, lines: bytes, *, is_packed: bool, sync: bool = False) -> None:
    content = memoryview(gzip.compress(lines) if is_packed else lines if _ends_a_line(file) else b"\n" + lines)
    start, written = _size(file), 0
    try:
        # On a full disk a write takes what fits and reports no error. Only the next one does.
        while written < len(content):
            written += file.write(content[written:])
        if sync and start is not None:
            os.fsync(file.fileno())
    except OSError:
        # Unless a writer without the lock has added a row meanwhile, which would be cut too.
        if start is not None and _size(file) == start + written:
            file.truncate(start)
        raise
