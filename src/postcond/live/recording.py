"""What happens during one step: requests, console messages and downloads.

It has a session of its own, so that closing it undoes all that it switched on.
"""

import hashlib
import re
import time
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from postcond.evidence import ConsoleMessage, Evidence, SeenDownload
from postcond.live.fetching import in_thread
from postcond.live.plan import Plan
from postcond.live.session import Message, Session, Source, attempt, follow_children, together
from postcond.live.traffic import Traffic

MOST_MESSAGES = 1_000

_LEVELS = {"assert": "error", "error": "error", "warning": "warning", "info": "info", "debug": "debug"}
_LOGGED_STATUS = re.compile(r"status of (\d+)")
_RESPONSE_BUFFER = 64 << 20


class Recording:
    def __init__(self, plan: Plan, frame: str, wake: Callable[[], object], folder: Path | None) -> None:
        self.traffic = Traffic(plan.contract.scope(Evidence()), plan.needs, wake)
        self.console: list[ConsoleMessage] = []
        self.console_gap: str | None = None
        self.failures: dict[str, int] = {}
        """The status of each load that the document has failed, however long ago; 0 for no answer."""
        self.session: Session | None = None
        self._plan = plan
        self._frame = frame
        self._wake = wake
        self._folder = folder
        self._downloads: dict[str, SeenDownload] = {}
        self._paths: dict[str, Path] = {}
        self._began = time.time()

    async def start(self, source: Source, watched: bool) -> None:
        session = self.session = await source.session()
        self._path_of = source.follow_downloads() if "downloads" in self._plan.signals else None
        events = {
            "Page.frameRequestedNavigation": self._navigation_began,
            "Page.frameStartedNavigating": self._navigation_began,
            "Page.frameNavigated": self._navigated,
            "Page.frameStoppedLoading": self._navigation_dropped,
            "Page.navigatedWithinDocument": self._navigation_dropped,
            "Page.downloadWillBegin": self._download_began,
            "Page.downloadProgress": self._download_went_on,
            "Log.entryAdded": self._logged,
        }
        for event, listener in events.items():
            session.on(event, listener)
        setup = [
            session.send("Page.enable"),
            *([session.send("Log.enable")] if "resources" in self._plan.signals else []),
        ]
        children = follow_children(session, self._follow, types=("iframe", "worker"), pause=watched)
        await together(*setup, self._follow(session), children)
        if any(pattern.response is not None for pattern in self._plan.needs.requests):
            # Keeps a response through the navigation that often follows it at once.
            await attempt(session.send("Network.configureDurableMessages", maxTotalBufferSize=_RESPONSE_BUFFER))
        if watched:
            self.console.clear()
        elif not session.is_devtools:
            self.console_gap = "this browser may not replay what was logged before attaching"

    async def close(self) -> None:
        if self.session:
            await self.session.close()

    async def downloads(self) -> list[SeenDownload]:
        if self._plan.needs.hashed_downloads:
            for place, (guid, download) in enumerate(tuple(self._downloads.items())):
                if download.state == "finished" and download.sha256 is None:
                    twins = [other for other in tuple(self._downloads.values())[:place] if other.url == download.url]
                    path = await self._path_of(len(twins), download.url) if self._path_of else None
                    digest = await in_thread(lambda p=path, g=guid, d=download: _hash(p or self._saved(g, d)))  # type: ignore[misc]
                    self._downloads[guid] = replace(download, sha256=digest)
        return list(self._downloads.values())

    def _saved(self, guid: str, download: SeenDownload) -> Path | None:
        """The file in the caller's folder. An older file of the same name is not it."""
        if guid in self._paths or self._folder is None or not self._folder.is_dir():
            return self._paths.get(guid)
        stem = Path(download.name).stem
        files = [path for path in self._folder.iterdir() if path.name == guid or path.name.startswith(stem)]
        fresh = [
            path for path in files if (s := path.stat()).st_size == download.size and s.st_mtime >= self._began - 0.05
        ]
        return fresh[0] if len(fresh) == 1 else None

    async def _follow(self, session: Session) -> None:
        await self.traffic.follow(session)
        if "console" in self._plan.signals:
            session.on("Runtime.consoleAPICalled", self._console_called)
            session.on("Runtime.exceptionThrown", self._thrown)
            await session.send("Runtime.enable")

    def _navigation_began(self, event: Message) -> None:
        if event["frameId"] == self._frame:
            self.traffic.navigation_began()

    def _navigation_dropped(self, event: Message) -> None:
        if event["frameId"] == self._frame:
            self.traffic.navigation_ended(None)

    def _navigated(self, event: Message) -> None:
        if "parentId" not in event["frame"]:
            self.failures.clear()
            self.traffic.navigation_ended(event["frame"])

    def _logged(self, event: Message) -> None:
        entry = event["entry"]
        if entry["source"] == "network" and entry["text"].startswith("Failed to load resource") and "url" in entry:
            status = _LOGGED_STATUS.search(entry["text"])
            self.failures[entry["url"]] = int(status[1]) if status else 0

    def _console_called(self, event: Message) -> None:
        words = [_printed(argument) for argument in event["args"]]
        self._note(_LEVELS.get(event["type"], "log"), " ".join(words))

    def _thrown(self, event: Message) -> None:
        details = event["exceptionDetails"]
        self._note("error", f"{details['text']} {_printed(details.get('exception', {}))}".strip())

    def _note(self, level: str, text: str) -> None:
        if len(self.console) >= MOST_MESSAGES:
            self.console_gap = f"only the first {MOST_MESSAGES} console messages were recorded"
        else:
            self.console.append(ConsoleMessage(level, text.encode(errors="replace").decode()))
            self._wake()

    def _download_began(self, event: Message) -> None:
        self._downloads[event["guid"]] = SeenDownload(event["suggestedFilename"], event["url"], "running")

    def _download_went_on(self, event: Message) -> None:
        if download := self._downloads.get(event["guid"]):
            state = {"completed": "finished", "canceled": "cancelled"}.get(event["state"], "running")
            size = event.get("receivedBytes")
            if size is None and event.get("filePath") and (path := Path(event["filePath"])).is_file():
                self._paths[event["guid"]], size = path, path.stat().st_size
            self._downloads[event["guid"]] = replace(download, state=state, size=None if size is None else int(size))
            self._wake()


def _printed(argument: Message) -> str:
    if isinstance(argument.get("value"), str):
        return str(argument["value"])
    described = argument.get("description") or str(argument.get("value", argument.get("type", ""))).lower()
    return str(described).partition("\n    at ")[0]


def _hash(path: Path | None) -> str | None:
    try:
        if path is not None:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return None
