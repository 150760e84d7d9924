"""One watch or check, from attaching to the receipt."""

import asyncio
import time
from contextlib import suppress

from msgspec.structs import replace

from postcond._util.text import quote
from postcond.contract import Contract
from postcond.evidence import Evidence, Signal, Timing, absent
from postcond.evidence.verdict import VERIFIED
from postcond.live.look import Depth
from postcond.live.observer import Caller, Observer, Sighting, wait_for
from postcond.live.options import Options, refuse_unknown, seconds
from postcond.live.plan import Plan
from postcond.live.session import BrowserError, Source
from postcond.live.settling import POLL_SECONDS, Glance, Pace, Settling
from postcond.live.traffic import Activity
from postcond.receipt import Receipt, issue
from postcond.receipt.judge import Judgement, judge

PATIENCE = 1.3
"""How long past the timeout a look may take before the tab counts as silent."""

_LAST_CHANCE = 0.3
_LOADING = "the document is still loading"
_WHOLE_PAGE = Depth(survey=True, resources=True)


class Verification:
    def __init__(self, source: Source, contract: Contract, options: Options, caller: Caller) -> None:
        refuse_unknown(options)
        self._contract = contract
        self._options = options
        self._timeout, self._hold, self._long_poll = (
            seconds(name, options, contract) for name in ("timeout", "hold", "long_poll")
        )
        self._observer = Observer(source, Plan(contract), options, caller)
        self._before: Evidence | None = None
        self._old_aborts: set[str] = set()
        self._document = -1
        self._watched = False
        self._patience = PATIENCE
        self._failure: str | None = None
        self._began = time.monotonic()
        self._looks = 0
        self.unmasked: Evidence | None = None
        """What the receipt was issued from. Learning needs the bodies that no contract names yet."""

    async def begin(self) -> None:
        """Start recording, and take the look that tells whether the contract already holds."""
        self._watched = True
        until = time.monotonic() + self._timeout + PATIENCE
        depth = _WHOLE_PAGE if self._options.get("survey") else Depth()
        sighting = await self._sight(depth, until, time.monotonic() + _LAST_CHANCE, before_action=True)
        self._before, self._document = sighting.evidence, sighting.document
        self._old_aborts = judge(self._contract, self._before).aborts if self._contract.abort_if else set()
        if time.monotonic() >= until:
            self._timeout, self._patience = 0, _LAST_CHANCE

    async def open(self, url: str, spent: float = 0) -> None:
        """Load an address as the action, in a tab of our own. `spent` comes off the timeout."""
        self._watched = True
        observer = self._observer
        deadline = time.monotonic() + max(0, self._timeout - spent)
        try:
            await observer.within(observer.attach(watched=True, settles=True), deadline + 10 * PATIENCE)
            await observer.within(self._load(url), max(deadline, time.monotonic()) + PATIENCE, deadline)
        except BrowserError as error:
            self._failure = str(error)
        self._timeout = max(0, deadline - time.monotonic())

    async def _load(self, url: str) -> None:
        assert self._observer.tab
        session, parsed = self._observer.tab.session, asyncio.Event()
        session.on("Page.domContentEventFired", lambda _: parsed.set())
        reply = await session.send("Page.navigate", url=url)
        if reply.get("errorText") != "net::ERR_ABORTED":
            await wait_for(parsed, PATIENCE / 2)
        elif "downloads" not in self._contract.needs.signals:
            raise BrowserError(f"{quote(url)} gave no page: it is a download, or has no content")

    async def finish(self) -> Receipt:
        try:
            evidence, judgement = await self._settle()
            self.unmasked = evidence
            if self._options.get("screenshot") and not evidence.outage:
                try:
                    evidence = replace(evidence, screenshot=Signal(await self._observer.screenshot()))
                except BrowserError as error:
                    evidence = replace(evidence, screenshot=absent(str(error)))
            return issue(self._contract, evidence, judgement)
        finally:
            await self.close()

    async def close(self) -> None:
        await self._observer.close()

    async def _settle(self) -> tuple[Evidence, Judgement | None]:
        settling = Settling(time.monotonic() + self._timeout, self._hold)
        pace = Pace(time.monotonic())
        waits = bool(self._timeout or self._hold)
        depth = _WHOLE_PAGE if self._options.get("survey") and not waits else Depth()
        fallback = None
        while True:
            started = time.monotonic()
            self._observer.changed.clear()
            until = max(settling.deadline, started) + self._patience
            sighting = await self._sight(depth._replace(listen=waits), until, settling.deadline)
            # A page too heavy to survey in time has still been looked at.
            if fallback and sighting.evidence.outage and not self._observer.is_gone:
                return fallback
            evidence = replace(sighting.evidence, before=self._before)
            judgement = judge(self._contract, evidence)
            activity = self._activity(evidence)
            glance = self._glance(started, sighting, judgement, activity)
            due = settling.next_look(glance)
            if due is None or evidence.outage:
                timing = self._timing(evidence, settling, glance, activity)
                result = replace(evidence, timing=timing), None if timing.unsettled or timing.arriving else judgement
                needs_survey = not settling.is_settled or self._options.get("survey")
                if depth.survey or not needs_survey or evidence.outage:
                    return result
                depth, fallback = _WHOLE_PAGE, None if settling.is_settled else result
                continue
            fallback = None
            await self._pause(sighting, pace, min(due, activity.read_expires or due), due)
            ends_hold = glance.holds and time.monotonic() >= due
            depth = _WHOLE_PAGE if ends_hold and self._options.get("survey") else Depth()

    async def _sight(self, depth: Depth, until: float, dialog_until: float, before_action: bool = False) -> Sighting:
        observer = self._observer
        self._looks += 1
        try:
            if self._failure:
                raise BrowserError(self._failure)
            if observer.recording is None:
                attaching = observer.attach(watched=before_action, settles=self._hold > 0)
                await observer.within(attaching, until, dialog_until)
            return await observer.observe(depth, until, dialog_until)
        except BrowserError as error:
            if observer.is_gone:
                self._failure = str(error)
            return observer.nothing(str(error))

    def _activity(self, evidence: Evidence) -> Activity:
        recording, tab = self._observer.recording, self._observer.tab
        activity = Activity()
        if recording and self._hold:
            scope = self._contract.scope(evidence)
            activity = recording.traffic.activity(
                scope, time.monotonic(), self._long_poll, self._contract.needs.rests_on_absence
            )
        if (document := evidence.document.whole) and document.loading:
            return activity._replace(write=_LOADING) if self._hold else activity._replace(read=_LOADING)
        if tab and tab.navigation and (self._hold or evidence.outage):
            return activity._replace(write=f"a navigation to {quote(tab.navigation, 200)} has not ended")
        return activity

    def _glance(self, started: float, sighting: Sighting, judgement: Judgement, activity: Activity) -> Glance:
        # What was there before the action must go away, or come with a new document, before it can end the wait.
        self._old_aborts = self._old_aborts & judgement.aborts if sighting.document == self._document else set()
        busy = bool(activity.write or (activity.read and self._contract.needs.rests_on_absence))
        holds = judgement.verdict is VERIFIED and not sighting.evidence.outage
        aborted = bool(judgement.aborts - self._old_aborts)
        return Glance(started, time.monotonic(), holds, busy, activity.quiet_since, aborted, sighting.document)

    def _timing(self, evidence: Evidence, settling: Settling, glance: Glance, activity: Activity) -> Timing:
        unsettled = evidence.outage or activity.write
        if not unsettled and glance.holds and not settling.is_settled and not glance.busy:
            unsettled = f"the checks did not hold for {self._hold:g} s on end"
        in_flight = bool(activity.write) or activity.read == _LOADING
        if in_flight and not glance.holds:
            unsettled = unsettled or _LOADING
        elapsed = round(time.monotonic() - self._began, 3)
        taken_back = settling.taken_back and not evidence.outage
        return Timing(self._watched, elapsed, self._hold, self._looks, unsettled, in_flight, activity.read, taken_back)

    async def _pause(self, sighting: Sighting, pace: Pace, wake_at: float, due: float) -> None:
        """Wait for a change, or until it is time to look anyway."""
        changed = self._observer.changed
        earliest = pace.earliest_after(time.monotonic(), sighting.cost)

        async def listen(index: int) -> None:
            with suppress(BrowserError):
                await sighting.worlds[index].next_change()
            changed.set()

        listeners = [asyncio.ensure_future(listen(index)) for index in range(len(sighting.worlds))]
        try:
            await wait_for(changed, min(wake_at - time.monotonic(), POLL_SECONDS))
        finally:
            for listener in listeners:
                listener.cancel()
        tab = self._observer.tab
        while (left := min(earliest, due) - time.monotonic()) > 0 and tab and tab.documents == sighting.document:
            if tab.session.gone:
                break
            changed.clear()
            await wait_for(changed, left)
