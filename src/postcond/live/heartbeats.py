"""Telling a heartbeat from the action's own write.

Only what was seen beating before the action is a heartbeat: three fetches or more, at a steady pace. The browser
remembers when each URL was fetched and with which status, but not with which method. A list that is polled with GET is
often written to with POST at the same address, so a request has to keep the earlier rhythm too, and one beat explains
one request.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

_SLACK = 0.3
"""How far a beat may be off, as a share of the period."""
_DRIFT = 0.03
"""How far the measured period may be off. That adds up over a long step."""
_STARTING_SECONDS = 2.0
_ON_THE_BEAT_SECONDS = 0.05
_SAME_MOMENT_SECONDS = 0.01
_SHORTEST_PERIOD = 0.04
_LEAST_BEATS = 3
_BEATS_REMEMBERED = 8


class Rhythm(NamedTuple):
    """How an endpoint was fetched before the action."""

    period: float
    last: float
    was_failing: bool
    read_at: float
    """When the history was read, which is before the action began."""
    lateness: float = 0.0
    """How late the last beat came. A timer that fires late keeps its schedule, so the next seems as much too early."""


class Beat(NamedTuple):
    """A request to such an endpoint during the step."""

    at: float
    signature: Hashable
    """What the repeats of one poll share: the method and the names in the body."""
    content: str
    reads: bool
    has_failed: bool


def endpoint_of(url: str) -> str:
    return url.partition("#")[0].partition("?")[0]


def rhythms(
    fetches: Iterable[tuple[str, float, int]], steps: Collection[tuple[float, float]], now: float
) -> dict[str, Rhythm]:
    """From the URL, time and status of each earlier fetch. Fetches made only in earlier steps are no heartbeat."""
    by_endpoint: dict[str, list[tuple[float, int]]] = defaultdict(list)
    for url, at, status in fetches:
        by_endpoint[endpoint_of(url)].append((at, status))
    found = {}
    for endpoint, seen in by_endpoint.items():
        latest = sorted(seen)[-_BEATS_REMEMBERED:]
        times = [at for at, _ in latest]
        is_by_itself = any(not any(start <= at <= end for start, end in steps) for at, _ in seen)
        if len(times) >= _LEAST_BEATS and is_by_itself and (period := _period(times)):
            lateness = min(max(times[-1] - times[-2] - period, 0), period * (1 - 2 * _SLACK))
            found[endpoint] = Rhythm(period, times[-1], not 200 <= latest[-1][1] < 400, now, lateness)
    return found


def places_of(rhythm: Rhythm, beats: Sequence[Beat]) -> list[int]:
    """The places of those requests, all to one endpoint and in order of time, that carry the rhythm on."""
    # Recording starts a moment before the history is read, so a beat may be in both. That one came before the action.
    known = sum(beat.at <= rhythm.last + _SAME_MOMENT_SECONDS for beat in beats)
    # A busy browser may report such beats late and in a bunch, so none from before the action has to keep the pace.
    early = sum(beat.at <= rhythm.read_at for beat in beats)
    return sorted({*range(max(known, early)), *(known + place for place in _new_beats(rhythm, beats[known:]))})


def _new_beats(rhythm: Rhythm, beats: Sequence[Beat]) -> list[int]:
    kinds: dict[tuple[bool, Hashable], list[int]] = defaultdict(list)
    for place, beat in enumerate(beats):
        kinds[beat.reads, beat.signature].append(place)
    fitting = [kind for kind, places in kinds.items() if _carries_on(rhythm, [beats[place].at for place in places])]
    # The rhythm belongs to a read if one fits it, and otherwise to the kind of write that repeats most.
    ranked = sorted(fitting, key=lambda kind: (kind[0], len(kinds[kind])), reverse=True)
    if not ranked or (len(ranked) > 1 and not ranked[0][0] and len(kinds[ranked[0]]) == len(kinds[ranked[1]])):
        return []
    places = kinds[ranked[0]]
    if ranked[0][0]:
        return places
    # A beat that starts to fail, or that for once says something else, may be carrying the agent's change.
    usual, repeats = Counter(beats[place].content for place in places).most_common(1)[0]
    return [
        place
        for place in _one_to_a_beat(rhythm, places, beats)
        if (rhythm.was_failing or not beats[place].has_failed) and (repeats == 1 or beats[place].content == usual)
    ]


def _carries_on(rhythm: Rhythm, times: Sequence[float]) -> bool:
    period = rhythm.period
    # The history has only finished fetches, so the latest beat or two may be missing from it.
    beats_since = max(1, round((times[0] - rhythm.last) / period))
    off = min(abs(times[0] - rhythm.last + late - beats_since * period) for late in (0, rhythm.lateness))
    if beats_since <= 2 and off <= min(_ON_THE_BEAT_SECONDS, _SLACK * period):
        return True
    # After a long silence it may have stopped, or only the history may be full. Then it has to show its pace anew.
    on_pace = sum(abs(second - first - period) <= _SLACK * period for first, second in pairwise(times))
    return on_pace >= (1 if beats_since <= _LEAST_BEATS + _STARTING_SECONDS / period else _LEAST_BEATS - 1)


def _one_to_a_beat(rhythm: Rhythm, places: Sequence[int], beats: Sequence[Beat]) -> list[int]:
    """Leaves out each request that is one more than the time since the last beat has room for.

    It counts over the whole step and not from beat to beat, since a busy page sends one late and the next on time.
    """
    # A few beats of a busy page may be a poor measure of the period, and a good many are a better one.
    later = _period([beats[place].at for place in places]) if len(places) > _BEATS_REMEMBERED else None
    period = min(rhythm.period, later) if later and later >= rhythm.period * (1 - _SLACK) else rhythm.period
    kept: list[int] = []
    for place in places:
        if len(kept) + 1 <= (beats[place].at - rhythm.last + rhythm.lateness) / period * (1 + _DRIFT) + _SLACK:
            kept.append(place)
    return kept


def _period(times: Sequence[float]) -> float | None:
    intervals = [second - first for first, second in pairwise(times)]
    period = median(intervals)
    regular = sum(abs(interval - period) <= _SLACK * period for interval in intervals)
    return period if period >= _SHORTEST_PERIOD and regular >= 0.6 * len(intervals) else None
