"""When to look again, and when a verdict may be given. Pure: it is told the time, and what each look found.

             the checks hold, and                    that has lasted
             nothing is awaited                      for the hold
    WAITING ----------------------> HOLDING ------------------------> settled ---+
       |   <----------------------                                               +--> [SURVEYING] --> DONE
       |    a check stops holding, or something is awaited                       |
       +--- the timeout passes, or an `abort_if` turns up ----------> given up --+

An outage ends it from any state.

**Awaited** is whatever could still change the page:

- a write in flight, since the page may take back what it shows when the answer comes;
- a document that is loading, and a navigation that has not ended;
- a read in flight, if the contract rests on absence, since it may bring in what seems to be absent;
- a *prelude*, which may lead to a write: a script or a popup that is loading. One that outlasts the timeout is let go.

A request that outlasts `long_poll` is taken for a long poll or a stream. A write that has no answer yet never is. What
the page repeats by itself, more than three times since the action ended, is a poll and is not awaited again. With a
hold of 0 nothing is awaited.

**The hold** counts from the end of the first look at which the checks held, and again from a new document or the end
of an awaited request. It is over at a look that *starts* after it, so the page was seen to hold on both sides of it.

**The timeout** is how long the checks have to start holding. A hold that has begun may run past it. One that begins
after it gets one chance, or a restless page could put off the end for ever.

**An `abort_if`** that held before the action has to go away, or come with a new document, before it ends the wait.

**SURVEYING** is one last look at the whole page, for the diagnosis of a failure or because the caller asked. It is a
look like any other, so it can take the machine back to WAITING or HOLDING. If the page is too heavy to survey in time,
the look before it stands.
"""

from collections import Counter
from collections.abc import Hashable, Sequence, Set
from typing import Literal, NamedTuple

from postcond._util.text import quote

POLL_SECONDS = 0.25
"""Cookies, storage, other tabs and values set by script change without any event."""

_SHARE_OF_PAGE_TIME = 0.025
_BURST_SECONDS = 0.04
_REPEATS_OF_A_POLL = 3
_LOADING = "the document is still loading"


class Limits(NamedTuple):
    """What the caller and the contract have set. Times are in seconds."""

    timeout: float
    hold: float
    long_poll: float
    awaits_reads: bool = False
    wants_survey: bool = False


TransitKind = Literal["write", "read", "prelude"]


class Transit(NamedTuple):
    """A request of the step that may be awaited. Times are by the clock that the looks use."""

    shown: str
    kind: TransitKind
    started: float
    ended: float | None = None
    is_answered: bool = False
    key: Hashable = None
    """What it shares with its repeats. None if each one counts."""
    patience: float | None = None
    """For how long it is awaited, in place of `long_poll`."""


class LookSummary(NamedTuple):
    """What settling needs to know about one look."""

    started: float
    ended: float
    holds: bool
    aborts: Set[str] = frozenset()
    """The `abort_if` checks that hold."""
    document: int = 0
    """A number that changes with the document."""
    requests: Sequence[Transit] = ()
    is_loading: bool = False
    navigation: str | None = None
    """Where the tab is going, if it is."""
    outage: str | None = None
    is_gone: bool = False
    cost: float = 0
    """Seconds of the page's time that the look took."""


class Wait(NamedTuple):
    """Look again when the page changes, and at `latest` if it does not. Only a new document comes before `earliest`."""

    earliest: float
    latest: float


class Done(NamedTuple):
    """Judge now. The first four fields are those of `Timing`."""

    unsettled: str | None = None
    in_flight: bool = False
    arriving: str | None = None
    taken_back: bool = False
    uses_look_before: bool = False


class _Awaited(NamedTuple):
    write: str | None = None
    read: str | None = None
    quiet_since: float = 0
    """When the last awaited request ended."""
    expires: float | None = None
    """When a request in flight stops being awaited."""
    has_prelude: bool = False
    may_save: bool = False
    """One of the writes could still turn a failure into a success."""


class Settling:
    """One wait. Call `surveys` before each look and `after` with what it found, until that says Done."""

    def __init__(self, limits: Limits, now: float, old_aborts: Set[str] = frozenset(), old_document: int = 0) -> None:
        self.deadline = now + limits.timeout
        self.waits = bool(limits.timeout or limits.hold)
        self.old_aborts = old_aborts
        """Those that have held ever since before the action."""
        self._limits = limits
        self._began = now
        self._old_document = self._document = old_document
        self._pace = _Pace(now)
        self._held_since: float | None = None
        self._has_held = False
        self._late_start: float | None = None
        self._hold_ends: float | None = None
        self._must_survey = limits.wants_survey and not self.waits
        self._is_surveying = False
        self._fallback: Done | None = None

    def surveys(self, now: float) -> bool:
        """Whether the look that starts now is to take in the whole page."""
        # A look that may well be the last saves one more after it.
        may_be_last = self._hold_ends is not None and now >= self._hold_ends
        self._is_surveying = self._must_survey or (self._limits.wants_survey and may_be_last)
        return self._is_surveying

    def after(self, look: LookSummary) -> Wait | Done:
        """Take in a look, and say what to do next."""
        if self._fallback and look.outage and not look.is_gone:
            return self._fallback._replace(uses_look_before=True)
        self._fallback, self._must_survey = None, False
        holds = look.holds and not look.outage
        awaited = self._awaited(look)
        is_busy = bool(awaited.write or awaited.has_prelude or (awaited.read and self._limits.awaits_reads))
        self._note_holding(look, holds)
        due, is_settled = (None, False) if self._is_aborted(look) else self._due(look, is_busy, awaited.quiet_since)

        if due is not None and not look.outage:
            self._hold_ends = due if holds else None
            latest = min(due, awaited.expires or due, look.ended + POLL_SECONDS)
            return Wait(min(due, self._pace.earliest_after(look.ended, look.cost)), latest)

        done = self._done(look, awaited, is_cut_short=holds and not is_settled and not is_busy)
        if look.outage or self._is_surveying or (is_settled and not self._limits.wants_survey):
            return done
        self._must_survey, self._fallback = True, None if is_settled else done
        return Wait(look.ended, look.ended)

    def _note_holding(self, look: LookSummary, holds: bool) -> None:
        if not holds:
            self._held_since = None
        elif self._held_since is None or look.document != self._document:
            self._held_since = look.ended
        self._document = look.document
        self._has_held |= holds

    def _is_aborted(self, look: LookSummary) -> bool:
        self.old_aborts = self.old_aborts & look.aborts if look.document == self._old_document else frozenset()
        return bool(look.aborts - self.old_aborts)

    def _due(self, look: LookSummary, is_busy: bool, quiet_since: float) -> tuple[float | None, bool]:
        """The time by which to look again, or None to stop; and whether the page has settled."""
        if self._held_since is None or is_busy:
            return (None if look.started >= self.deadline else self.deadline), False
        since, hold = max(self._held_since, quiet_since), self._limits.hold
        if not hold or look.started >= since + hold:
            return None, True
        # The first hold to begin after the timeout may run its course. Any that begins later ends the wait.
        if since > self.deadline and self._late_start is None:
            self._late_start = since
        is_too_late = since > (self._late_start or self.deadline)
        return (None if is_too_late else since + hold), False

    def _awaited(self, look: LookSummary) -> _Awaited:
        hold = self._limits.hold
        awaited = self._awaited_requests(look.requests, look.ended) if hold else _Awaited()
        if look.is_loading:
            return awaited._replace(write=_LOADING) if hold else awaited._replace(read=_LOADING)
        if look.navigation and (hold or look.outage):
            return awaited._replace(write=f"a navigation to {quote(look.navigation, 200)} has not ended", may_save=True)
        return awaited

    def _awaited_requests(self, requests: Sequence[Transit], now: float) -> _Awaited:
        write = read = expires = None
        quiet_since, has_prelude, may_save = 0.0, False, False
        repeats: Counter[Hashable] = Counter()
        for request in requests:
            if request.key is not None and request.started >= self._began:
                repeats[request.key] += 1
            if repeats[request.key] > _REPEATS_OF_A_POLL or (request.kind == "read" and not self._limits.awaits_reads):
                continue
            limit = request.started + (request.patience or self._limits.long_poll)
            # Once a write is answered, a body that goes on and on is a stream.
            has_limit = request.kind != "write" or request.is_answered
            if request.ended is not None:
                is_long_poll = request.kind != "write" and request.ended >= limit
                quiet_since = quiet_since if is_long_poll else max(quiet_since, request.ended)
            elif now < limit or not has_limit:
                expires = min(expires or limit, limit) if has_limit else expires
                # A message that a page sends long after the action is its own chatter, which never ends.
                is_chatter = request.patience is not None and request.started > self._began + request.patience / 2
                may_save |= request.kind == "write" and not is_chatter
                has_prelude |= request.kind == "prelude"
                write = f"a write is still in flight: {request.shown}" if request.kind == "write" else write
                read = f"a read is still in flight: {request.shown}" if request.kind == "read" else read
        return _Awaited(write, read, quiet_since, expires, has_prelude, may_save)

    def _done(self, look: LookSummary, awaited: _Awaited, *, is_cut_short: bool) -> Done:
        holds = self._held_since is not None
        in_flight = awaited.may_save or look.is_loading
        unsettled = look.outage or awaited.write
        if not unsettled and is_cut_short:
            unsettled = f"the checks did not hold for {self._limits.hold:g} s on end"
        elif not unsettled and in_flight and not holds:
            unsettled = _LOADING
        return Done(unsettled, in_flight, awaited.read, self._has_held and not holds and not look.outage)


class _Pace:
    """Keeps looks to a small share of the page's time, while the first few changes are still seen at once.

    Time earns credit up to a small store, and each look spends its cost.
    """

    def __init__(self, now: float) -> None:
        self._credit = _BURST_SECONDS
        self._at = now

    def earliest_after(self, now: float, cost: float) -> float:
        self._credit = min(_BURST_SECONDS, self._credit + (now - self._at) * _SHARE_OF_PAGE_TIME) - cost
        # The debt is capped so that one slow look does not blind the rest of the wait.
        self._credit = max(self._credit, -cost)
        self._at = now
        return now + max(0, -self._credit) / _SHARE_OF_PAGE_TIME
