"""The downloads of one step."""

import asyncio
import hashlib
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from postcond.checks.base import Needs
from postcond.evidence import SeenDownload, Signal
from postcond.evidence.verdict import FAILED
from postcond.live.backends.base import Recorder
from postcond.live.backends.events import BrowserEvent, DownloadBegan, DownloadProgressed
from postcond.live.concurrency import soon
from postcond.live.fetching import in_thread
from postcond.matching.queries import FileQuery
from postcond.matching.values import match

_FILE_CLOCK_SLACK = 0.05
_READING_SECONDS = 0.7
"""How long one look waits for a file to be read. The reading goes on after that."""


class Downloads:
    """Collects the `downloads` signal. `folder` is where the caller says that the browser saves them."""

    def __init__(self, recorder: Recorder, folder: Path | None, wake: Callable[[], object], needs: Needs) -> None:
        self._recorder = recorder
        self._folder = folder
        self._wake = wake
        self._needs = needs
        self._reading: dict[str, asyncio.Task[None]] = {}
        self._seen: dict[str, SeenDownload] = {}
        self._paths: dict[str, Path] = {}
        self._began = time.time()

    def note(self, event: BrowserEvent) -> None:
        if isinstance(event, DownloadBegan):
            self._seen[event.id] = SeenDownload(event.name, event.url, "running")
        elif isinstance(event, DownloadProgressed) and event.id in self._seen:
            size = event.size
            if event.path and event.path.is_file():
                self._paths[event.id], size = event.path, event.path.stat().st_size
            self._seen[event.id] = replace(self._seen[event.id], state=event.state, size=size)
            self._wake()

    async def signal(self) -> Signal[list[SeenDownload]]:
        for key, download in tuple(self._seen.items()):
            queries = [
                one for one in self._needs.files if one.name is None or match(one.name, download.name) is not FAILED
            ]
            if queries and download.state == "finished" and key not in self._reading:
                self._reading[key] = soon(self._read(key, queries))
        if unread := [task for task in self._reading.values() if not task.done()]:
            await asyncio.wait(unread, timeout=_READING_SECONDS)
        for key, download in tuple(self._seen.items()) if self._needs.hashed_downloads else ():
            if download.state == "finished" and download.sha256 is None:
                path = self._paths.get(key) or await self._recorder.download_path(key)
                sha256 = await in_thread(partial(self._hash, key, download, path))
                self._seen[key] = replace(self._seen[key], sha256=sha256)
        return Signal(list(self._seen.values()))

    async def _read(self, key: str, queries: Sequence[FileQuery]) -> None:
        from postcond.live.file_contents import content_of_file  # late: few contracts ask for it

        path = self._paths.get(key) or await self._recorder.download_path(key)
        with suppress(OSError):
            path = path or self._in_folder(key, self._seen[key])
        if path is None:
            del self._reading[key]  # it may be in the folder by the next look
            return
        content = await in_thread(partial(content_of_file, path, self._seen[key].name, queries))
        self._seen[key] = replace(self._seen[key], content=content)
        self._wake()

    def _hash(self, key: str, download: SeenDownload, path: Path | None) -> str | None:
        with suppress(OSError):
            if path := path or self._in_folder(key, download):
                with path.open("rb") as file:
                    return hashlib.file_digest(file, "sha256").hexdigest()
        return None

    def _in_folder(self, key: str, download: SeenDownload) -> Path | None:
        """The file in the caller's folder. An older file of the same name is not it."""
        stem, since = Path(download.name).stem, self._began - _FILE_CLOCK_SLACK
        files = self._folder.iterdir() if self._folder else ()
        named = [(path, path.stat()) for path in files if path.name == key or path.name.startswith(stem)]
        fresh = [path for path, facts in named if facts.st_size == download.size and facts.st_mtime >= since]
        return fresh[0] if len(fresh) == 1 else None
