"""Pictures of a run's pages. A recorded page never reaches the person's browser, only a picture of it does."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from functools import cache, partial
from pathlib import Path
from typing import IO, NamedTuple

from postcond._util.decoding import lines, opened, utf8_chunks, value_of
from postcond._util.errors import InputError
from postcond.audit.places import GivenPaths
from postcond.live.blocking import in_background
from postcond.live.errors import BrowserError
from postcond.live.launch import find_browser
from postcond.offline.browser import shared_browser
from postcond.offline.rebuilding import Rebuilder
from postcond.recorded.attachments import MAX_BODY_BYTES, Archive
from postcond.recorded.snapshots import Snapshot, SnapshotError
from postcond.recorded.trace import Trace
from postcond.runs.importers.documents import at, number, text

_PNG = b"\x89PNG\r\n\x1a\n"


class RunPicture(NamedTuple):
    at: float | None
    """In seconds since 1970. None for the verdict's, to which the findings' boxes belong."""
    read: Callable[[], bytes | None]
    """It may raise InputError."""
    rebuilt_size: tuple[float, float] | None = None
    """Of a trace's snapshot, which is not drawn until it is asked for."""

    def size(self, width: float | None) -> tuple[float, float] | None:
        """In CSS pixels, given the viewport's width if that is known."""
        if self.rebuilt_size:
            return self.rebuilt_size
        with suppress(InputError, struct.error):
            if (png := self.read() or b"").startswith(_PNG):
                across, down = struct.unpack(">II", png[16:24])
                return width or across, down * (width or across) / max(across, 1)
        return None


def screenshot_in(path: Path, when: float | None, given: GivenPaths) -> RunPicture:
    def read() -> bytes:
        with _reopened(path, given) as file:
            return file.read(MAX_BODY_BYTES)

    return RunPicture(when, read)


class TracePictures:
    """The trace is closed by the time that a picture is asked for, so each one opens its archive again."""

    def __init__(self, trace: Trace, path: Path, given: GivenPaths) -> None:
        self._trace, self._path, self._given = trace, path, given

    def all(self) -> tuple[list[RunPicture], str | None]:
        """The frames of its screencast, or else its snapshots; then the last snapshot. Also why some are missing."""
        log = self._trace.log
        frames = [RunPicture(when, partial(self._frame, name)) for when, name in sorted(self._screencast())]
        snapshots = [one for one in log.main_snapshots if one.frameUrl != "about:blank"]
        try:
            find_browser()
        except BrowserError as error:
            return frames, f"The pages in the trace cannot be rebuilt: {error}." if snapshots else None
        earlier = frames or [self._picture(one, log.seconds(one.timestamp)) for one in snapshots[:-1]]
        return [*earlier, *(self._picture(one, None) for one in snapshots[-1:])], None

    def _picture(self, snapshot: Snapshot, when: float | None) -> RunPicture:
        size = snapshot.viewport.width, snapshot.viewport.height
        return RunPicture(when, cache(partial(self._rebuilt, snapshot)), size)

    @contextmanager
    def _archive(self) -> Iterator[Archive]:
        with _reopened(self._path, self._given) as file, Archive(file) as archive:
            yield archive

    def _rebuilt(self, snapshot: Snapshot) -> bytes:
        try:
            with self._archive() as archive, shared_browser.tab() as tab:
                trace = copy(self._trace)
                trace.attachment = archive.attachment
                return in_background(Rebuilder(trace, tab).picture(snapshot))
        except (BrowserError, SnapshotError) as error:
            raise InputError(f"this page cannot be rebuilt: {error}") from None

    def _frame(self, name: str) -> bytes | None:
        with self._archive() as archive:
            return archive.attachment(name)

    def _screencast(self) -> Iterator[tuple[float, str]]:
        with self._archive() as archive:
            for name in archive.named(".trace"):
                with archive.open(name) as member:
                    for line in (line for line in lines(utf8_chunks(member)) if b'"screencast-frame"' in line[:40]):
                        with suppress(ValueError):
                            row = value_of(line)
                            clock, frame = number(at(row, "timestamp")), text(at(row, "file") or at(row, "sha1"))
                            if clock and frame:
                                yield self._trace.log.seconds(clock), frame


@contextmanager
def _reopened(path: Path, given: GivenPaths) -> Iterator[IO[bytes]]:
    # A link may have taken the file's place since its folder was read.
    if not given.holds(path):
        raise InputError(f"{path} now leads outside the given paths")
    with opened(path) as file:
        yield file
