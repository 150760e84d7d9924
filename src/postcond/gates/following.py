"""One watch over a whole run: it is asked for a verdict many times, and moves with the agent from tab to tab.

The page is read from the agent's tab. Requests, downloads and console messages come from every tab that it has been
in. A tab is recorded only from the moment that the gate hears of it, and the evidence says so.
"""

import time
from collections.abc import Hashable
from contextlib import suppress

from msgspec.structs import replace

from postcond.contract import Contract
from postcond.evidence import Evidence, Network, Signal
from postcond.evidence.verdict import VERIFIED
from postcond.evidence.whole import answer_signal
from postcond.live.endpoint import is_tab
from postcond.live.look import Depth
from postcond.live.observer import Caller, Sighting
from postcond.live.options import Options, seconds
from postcond.live.recording import Recording
from postcond.live.session import BrowserError, Source
from postcond.live.step import PATIENCE, Verification
from postcond.receipt import Receipt
from postcond.receipt.judge import judge

LATE = "the agent moved to another tab, which was not watched from its start"


class Following:
    def __init__(self, contract: Contract, options: Options, caller: Caller, key: Hashable, source: Source) -> None:
        self._settings = contract, options, caller
        self._watches: dict[Hashable, _Watch] = {}
        self._first = self._current = self._add(key, source)
        self._timeout = seconds("timeout", options, contract)
        self._addresses: dict[str, str] | None = None

    @property
    def is_gone(self) -> bool:
        return self._current._observer.is_gone

    @property
    def held_before(self) -> bool:
        before = self._first._before
        return before is not None and judge(self._settings[0], before).verdict is VERIFIED

    async def newest_tab(self) -> str | None:
        """The id of a tab that was opened since watching began. The browser lists the newest first."""
        now = await self._first.addresses() or {}
        return next((tab for tab in now if self._addresses is not None and tab not in self._addresses), None)

    @property
    def blindness(self) -> str | None:
        """Why the page could not be read when watching began."""
        before = self._first._before
        return self._first._failure or (before.outage if before else None)

    async def begin(self) -> None:
        await self._first.begin()
        self._addresses = await self._first.addresses()

    async def move(self, key: Hashable, source: Source) -> None:
        if key in self._watches:
            self._current = self._watches[key]
            return
        self._current = watch = self._add(key, source)
        await watch.begin()
        tab = watch._observer.tab
        watch._observer._old_tabs = self._first._observer._old_tabs
        # Switching to a tab that has shown the goal all along is no achievement, so such a tab keeps its own `before`.
        if tab and self._addresses is not None and self._addresses.get(tab.frame) != tab.target["url"]:
            watch._before = self._first._before

    async def receipt(self, answer: str | None, *, waits: bool = True) -> Receipt:
        watch = self._current
        watch.answer, watch._timeout, watch._patience = answer, self._timeout if waits else 0, PATIENCE
        # Without a wait, a busy page still gets the time that a look may take.
        watch._patience += 0 if waits else self._timeout
        return await watch.finish()

    async def seems_to_hold(self) -> bool:
        """One cheap look, with no waiting and no diagnosis."""
        watch, now = self._current, time.monotonic()
        watch.answer = None
        sighting = await watch._sight(Depth(), now + self._timeout + PATIENCE, now)
        return judge(watch._contract, replace(sighting.evidence, before=watch._before)).verdict is VERIFIED

    async def close(self) -> None:
        for watch in self._watches.values():
            await watch.release()

    def _add(self, key: Hashable, source: Source) -> "_Watch":
        watch = self._watches[key] = _Watch(source, *self._settings)
        watch.all_tabs = self._watches
        return watch


class _Watch(Verification):
    """A verification that `finish` leaves open."""

    answer: str | None = ""
    all_tabs: "dict[Hashable, _Watch]"

    async def begin(self) -> None:
        await super().begin()
        # A contract that asks for an answer cannot have held before there was one.
        if any("answer" in check.needs().signals for check in self._contract.expect):
            self._before = None

    async def close(self) -> None:
        pass

    async def release(self) -> None:
        await super().close()

    async def addresses(self) -> dict[str, str] | None:
        """The address of each tab of the browser, by its id."""
        if tab := self._observer.tab:
            with suppress(BrowserError):
                reply = await self._observer.within(tab.session.send("Target.getTargets"), time.monotonic() + PATIENCE)
                return {target["targetId"]: target["url"] for target in reply["targetInfos"] if is_tab(target)}
        return None

    async def _sight(self, depth: Depth, until: float, dialog_until: float, before_action: bool = False) -> Sighting:
        sighting = await super()._sight(depth, until, dialog_until, before_action)
        evidence = sighting.evidence
        if "answer" in self._observer._plan.signals:
            evidence = replace(evidence, answer=answer_signal(self.answer))
        if len(self.all_tabs) > 1 and not before_action:
            recordings = [watch._observer.recording for watch in self.all_tabs.values()]
            evidence = await _with_all_tabs(evidence, [recording for recording in recordings if recording])
        return sighting._replace(evidence=evidence)


async def _with_all_tabs(evidence: Evidence, recordings: list[Recording]) -> Evidence:
    if not evidence.downloads.is_absent:
        downloads = [one for tab in recordings for one in await tab.downloads()]
        evidence = replace(evidence, downloads=Signal(downloads, evidence.downloads.gap or LATE))
    if not evidence.console.is_absent:
        console = [message for tab in recordings for message in tab.console]
        evidence = replace(evidence, console=Signal(console, evidence.console.gap or LATE))
    messages = sum((tab.traffic.network().so_far or Network()).socket_messages for tab in recordings)
    exchanges = sorted((one for tab in recordings for one in tab.traffic.exchanges), key=lambda one: one.wall_time)
    return replace(evidence, network=Signal(Network([one.request for one in exchanges], messages), LATE))
