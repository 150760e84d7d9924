"""Telling a heartbeat from the action's own write.

The browser remembers when each URL was fetched before watching began, but not with which method. A list that is
polled with GET is often written to with POST at the same address, so the address alone proves nothing: a request has
to keep the earlier rhythm too.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

_SLACK = 0.3
_ON_THE_BEAT = 0.05
_FASTEST = 0.04


class Beat(NamedTuple):
    endpoint: str
    signature: Hashable
    """What the repeats of one poll share: the method and the names in the body."""
    reads: bool
    at: float


def endpoint_of(url: str) -> str:
    return url.partition("#")[0].partition("?")[0]


def history(fetches: Iterable[tuple[str, float]], steps: Collection[tuple[float, float]]) -> dict[str, list[float]]:
    """When each endpoint was fetched, if that was ever outside a step. A loop of actions has a rhythm too."""
    times: dict[str, list[float]] = defaultdict(list)
    for url, at in fetches:
        times[endpoint_of(url)].append(at)
    return {
        endpoint: sorted(ats)
        for endpoint, ats in times.items()
        if any(not any(start <= at <= end for start, end in steps) for at in ats)
    }


def polls(earlier: Mapping[str, Sequence[float]], beats: Iterable[Beat]) -> set[tuple[str, Hashable]]:
    """The endpoints and signatures that carry on a poll from before the action."""
    groups: dict[str, dict[tuple[Hashable, bool], list[float]]] = defaultdict(lambda: defaultdict(list))
    for beat in beats:
        if beat.endpoint in earlier:
            groups[beat.endpoint][beat.signature, beat.reads].append(beat.at)
    found = set()
    for endpoint, kinds in groups.items():
        fitting = [kind for kind, times in kinds.items() if _carries_on(earlier[endpoint], times)]
        # One rhythm explains one kind of request: a read if there is one, else the kind that repeats most.
        ranked = sorted(fitting, key=lambda kind: (kind[1], len(kinds[kind])), reverse=True)
        is_tie = len(ranked) > 1 and not ranked[0][1] and len(kinds[ranked[0]]) == len(kinds[ranked[1]])
        if ranked and not is_tie:
            found.add((endpoint, ranked[0][0]))
    return found


def _carries_on(before: Sequence[float], during: Sequence[float]) -> bool:
    period = _period(before[-8:])
    if period is None:
        return _period([*before[-1:], *during]) is not None and len(during) >= 2
    if abs(during[0] - before[-1] - period) <= min(_ON_THE_BEAT, _SLACK * period):
        return True
    return any(abs(second - first - period) <= _SLACK * period for first, second in pairwise(during))


def _period(times: Sequence[float]) -> float | None:
    gaps = [second - first for first, second in pairwise(times)]
    period = median(gaps) if gaps else 0
    regular = sum(abs(gap - period) <= _SLACK * period for gap in gaps)
    return period if period >= _FASTEST and regular >= 0.6 * len(gaps) else None
