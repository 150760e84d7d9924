"""Gathers all the evidence that a contract needs from one tab, and says what stood in the way."""

import asyncio
import base64
import time
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from postcond._util.text import quote
from postcond.evidence import EventLog, Evidence, Network, Reply, SeenCookie, SeenTab, Signal, SuppliedValue, absent
from postcond.evidence.whole import NOT_CAPTURED, answer_signal
from postcond.live import pixels, polling, resources
from postcond.live.endpoint import is_tab
from postcond.live.look import Depth, Look, look
from postcond.live.options import Options
from postcond.live.plan import Plan
from postcond.live.readback import as_supplied, origins_of, read_back
from postcond.live.recording import Recording
from postcond.live.session import BrowserError, Gone, Source, together
from postcond.live.tab import Tab
from postcond.live.world import World

READ_BACK_SECONDS = 5.0
CAPTURE_SECONDS = 5.0
LATE = "recording began after the action"

_RECORDED = frozenset({"network", "console", "downloads", "resources"})
_COST_OF_A_MESSAGE = 0.001
_COST_OF_A_SLOW_SIGNAL = 0.005

T = TypeVar("T")
Caller = Callable[[Callable[[], object]], Awaitable[object]]
"""Runs one of the caller's functions where the caller expects it to run."""


class Sighting(NamedTuple):
    evidence: Evidence
    worlds: list[World]
    document: int = -1
    cost: float = 0
    """Seconds of the page's time that it took."""


class Observer:
    def __init__(self, source: Source, plan: Plan, options: Options, caller: Caller) -> None:
        self.tab: Tab | None = None
        self.recording: Recording | None = None
        self.changed = asyncio.Event()
        self.is_gone = False
        self._source = source
        self._plan = plan
        self._options = options
        self._caller = caller
        site = [plan.contract.site] if plan.contract.site else []
        self._origins = origins_of(site) | origins_of(options.get("allow_origins", ()))
        self._watched = False
        self._old_tabs: set[str] | None = None
        self._clock: list[float] = []
        self._interrupted = asyncio.Event()

    async def attach(self, *, watched: bool, settles: bool) -> None:
        if self.tab is None:
            self.tab = await Tab.of(self._source)
            self.tab.watchers.add(self._wake)
        await self.tab.ready()
        if self.recording is None and (watched or settles or self._plan.signals & _RECORDED):
            folder = self._options.get("downloads")
            recording = Recording(self._plan, self.tab.frame, self.changed.set, Path(folder) if folder else None)
            try:
                await recording.start(self._source, watched)
                if watched:
                    self._old_tabs = {target["targetId"] for target in await self._targets()}
            except BaseException:
                await recording.close()
                raise
            self._watched = watched
            recording.traffic.gap = None if watched else LATE
            self.recording = recording

    async def close(self) -> None:
        if self.tab:
            self.tab.watchers.discard(self._wake)
            if self._watched and self._clock:
                self.tab.steps.append((self._clock[0], self._clock[-1]))
        if self.recording:
            await self.recording.close()
        await self._source.close()

    async def within(self, work: Coroutine[Any, Any, T], until: float, dialog_until: float = 0) -> T:
        """The work's result, unless the tab stays silent too long or is lost. Then it raises BrowserError."""
        task = asyncio.ensure_future(work)
        task.add_done_callback(lambda _: self._interrupted.set())
        try:
            while not task.done():
                if self.tab and self.tab.session.gone:
                    raise Gone(self.tab.session.gone)
                left = (min(until, dialog_until) if self.tab and self.tab.dialog else until) - time.monotonic()
                if left <= 0:
                    raise BrowserError(self.tab.why_silent() if self.tab else "the browser does not answer")
                self._interrupted.clear()
                await wait_for(self._interrupted, left)
            return task.result()
        except Gone:
            self.is_gone = True
            raise
        finally:
            task.cancel()
            task.add_done_callback(lambda done: done.cancelled() or done.exception())

    async def observe(self, depth: Depth, until: float, dialog_until: float) -> Sighting:
        assert self.tab
        behind = await self._from_behind(until)
        seen, evidence = await self.within(self._from_browser(depth), until + behind.seconds, dialog_until)
        if "pixels" in self._plan.signals:
            evidence = await self._with_pixels(evidence, seen.raw["width"])
        evidence = replace(evidence, source=self._source.name, replies=behind.replies, supplied=behind.supplied)
        evidence = replace(evidence, answer=answer_signal(self._options.get("answer")), events=self._events())
        if self.recording:
            # Last, so that it holds whatever the page had sent by the time it answered.
            evidence = replace(evidence, network=self._network(self.recording))
        is_slow = self._plan.signals & {"replies", "supplied", "pixels"}
        cost = seen.raw["cost"] / 1000 * (2 if "nodes" in seen.raw else 1) + _COST_OF_A_MESSAGE * len(seen.worlds)
        return Sighting(evidence, seen.worlds, seen.document, cost + (_COST_OF_A_SLOW_SIGNAL if is_slow else 0))

    def nothing(self, why: str) -> Sighting:
        """What is left when the tab cannot be read: the requests that were seen, which may not be all."""
        evidence = Evidence.of_outage(why, self._source.name)
        if self.recording:
            evidence = replace(evidence, network=Signal(self._network(self.recording).so_far, why))
        return Sighting(evidence, [])

    async def screenshot(self) -> bytes:
        assert self.tab
        capture = self.tab.session.send("Page.captureScreenshot", format="png", optimizeForSpeed=True)
        return base64.b64decode((await self.within(capture, time.monotonic() + CAPTURE_SECONDS))["data"])

    def _events(self) -> Signal[EventLog]:
        if (path := self._options.get("events")) is None or "events" not in self._plan.signals:
            return NOT_CAPTURED["events"]
        from postcond.recorded.events import read_events

        return path() if callable(path) else read_events(Path(path))

    def _wake(self) -> None:
        self.changed.set()
        self._interrupted.set()

    def _network(self, recording: Recording) -> Signal[Network]:
        network = recording.traffic.network()
        lost = recording.session.gone if recording.session else None
        return Signal(network.so_far, lost) if lost else network

    async def _targets(self) -> list[dict[str, Any]]:
        assert self.tab
        targets = (await self.tab.session.send("Target.getTargets"))["targetInfos"]
        context = self.tab.target.get("browserContextId")
        return [target for target in targets if is_tab(target) and target.get("browserContextId") == context]

    async def _from_browser(self, depth: Depth) -> tuple[Look, Evidence]:
        assert self.tab
        signals, recording = self._plan.signals, self.recording
        is_first = not self._clock
        seen = await look(
            self.tab, self._plan, depth._replace(resources=depth.resources or (is_first and bool(recording)))
        )
        self._clock[1:] = [seen.raw["now"] / 1000]
        evidence = seen.evidence
        more: dict[str, Any] = {}
        if recording and is_first:
            self._clock.append(self._clock[0])
            fetches = [(entry["name"], entry["at"] / 1000) for entry in seen.raw["resources"]]
            recording.traffic.earlier = polling.history(fetches, self.tab.steps)
            recording.traffic.page = recording.traffic.page or evidence.url.whole
        if recording:
            await recording.traffic.read_responses()
        if "resources" in signals or depth.resources:
            loaded = resources.listed(seen.raw, recording)
            loaded = await resources.with_hashes(loaded, self._plan, self.tab, recording)
            is_full = seen.raw["resourcesFull"]
            more["resources"] = Signal(
                loaded, "the browser remembers only a document's first 250 loads" if is_full else None
            )
        if "cookies" in signals:
            cookies = (await self.tab.session.send("Network.getCookies", urls=[evidence.url.whole]))["cookies"]
            more["cookies"] = Signal(
                [SeenCookie(c["name"], c["value"], c["domain"], c["secure"], c["httpOnly"]) for c in cookies]
            )
        if "tabs" in signals or depth.survey:
            more["tabs"] = Signal([self._tab_info(target) for target in await self._targets()])
        if "console" in signals and recording:
            more["console"] = Signal(list(recording.console), recording.console_gap)
        if "downloads" in signals and recording:
            more["downloads"] = Signal(await recording.downloads(), None if self._watched else LATE)
        return seen, replace(evidence, **more)

    def _tab_info(self, target: dict[str, Any]) -> SeenTab:
        assert self.tab
        new = None if self._old_tabs is None else target["targetId"] not in self._old_tabs
        return SeenTab(target["url"], target["title"], target["targetId"] == self.tab.frame, new)

    async def _from_behind(self, until: float) -> "_Behind":
        assert self.tab
        if not self._plan.signals & {"replies", "supplied"}:
            return _Behind({}, {}, 0)
        started = time.monotonic()
        seconds = max(until - started, READ_BACK_SECONDS)
        urls = list(dict.fromkeys(self._plan.needs.read_backs))
        base = self._plan.contract.site
        if urls and base is None:
            base = (await self.within(self.tab.session.send("Target.getTargetInfo"), until))["targetInfo"]["url"]
        reads = (read_back(self.tab.session, url, base, self._origins, seconds) for url in urls)
        replies = dict(zip(urls, await together(*reads), strict=True))
        functions = self._options.get("supply", {})
        names = dict.fromkeys(name for name in self._plan.needs.functions if name in functions)
        supplied = {name: await self._supplied(functions[name]) for name in names}
        return _Behind(replies, supplied, time.monotonic() - started)

    async def _supplied(self, function: Callable[[], object]) -> Signal[SuppliedValue]:
        try:
            value = await self._caller(function)
        except Exception as error:  # noqa: BLE001 - the caller's database being down is an outage, not our bug
            return absent(f"the function raised {type(error).__name__}: {quote(str(error))}")
        return as_supplied(value)

    async def _with_pixels(self, evidence: Evidence, width: float) -> Evidence:
        try:
            png = await self.screenshot()
        except Gone:
            raise
        except BrowserError as error:
            nothing = absent(f"the browser gave no screenshot: {error}")
            return replace(evidence, pixels={picture.key: nothing for picture in self._plan.needs.pictures})
        source = self._plan.contract.source
        folder = Path(source).parent if source else Path()
        save = self._options.get("save_baselines", False)
        measured = {
            one.key: pixels.measure(one, evidence, png, width, folder, save) for one in self._plan.needs.pictures
        }
        return replace(evidence, pixels=measured)


class _Behind(NamedTuple):
    replies: dict[str, Signal[Reply]]
    supplied: dict[str, Signal[SuppliedValue]]
    seconds: float


async def wait_for(event: asyncio.Event, seconds: float) -> bool:
    """Whether the event was set in time."""
    try:
        async with asyncio.timeout(seconds):
            return await event.wait()
    except TimeoutError:
        return False
