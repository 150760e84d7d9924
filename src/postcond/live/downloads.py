"""The downloads of one step."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from postcond.evidence import SeenDownload, Signal
from postcond.live.backends.base import Recorder
from postcond.live.backends.events import BrowserEvent, DownloadBegan, DownloadProgressed
from postcond.live.fetching import in_thread

_FILE_CLOCK_SLACK = 0.05


class Downloads:
    """Collects the `downloads` signal. `folder` is where the caller says that the browser saves them."""

    def __init__(self, recorder: Recorder, folder: Path | None, wake: Callable[[], object], *, hashes: bool) -> None:
        self._recorder = recorder
        self._folder = folder
        self._wake = wake
        self._hashes = hashes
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
        for key, download in tuple(self._seen.items()) if self._hashes else ():
            if download.state == "finished" and download.sha256 is None:
                path = self._paths.get(key) or await self._recorder.download_path(key)
                self._seen[key] = replace(download, sha256=await in_thread(partial(self._hash, key, download, path)))
        return Signal(list(self._seen.values()))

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
