"""A success rate from claims on all runs and verdicts on a random sample of them.

Runs are split by claim. Each stratum's rate gets an exact interval, and the strata's margins are combined as
independent errors are, together with the error in the strata's own sizes. Where runs share tasks, a last margin allows
for the worst: that the runs of a task always come out alike.
"""

from bisect import bisect_left
from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from postcond.stats.intervals import Z, clopper_pearson, wilson


class Stratum(NamedTuple):
    """The runs with one kind of claim: how many there are, how many have a verdict, and how many passed."""

    runs: int
    sampled: float
    successes: float
    unsure: float = 0
    """Those of the sampled runs that could be either."""


def stratified(strata: Sequence[Stratum], effective_n: float | None = None) -> tuple[float | None, float, float]:
    """The estimate and its interval. A stratum with no sample could be anything, and widens it by its whole share.

    `effective_n` is the fewest independent runs that all the runs are worth.
    """
    if any(one.unsure for one in strata):
        sure, as_failed, as_passed = (
            [Stratum(runs, sampled - unsure * out, passed + unsure * up) for runs, sampled, passed, unsure in strata]
            for out, up in ((1, 0), (0, 0), (0, 1))
        )
        return stratified(sure)[0], stratified(as_failed, effective_n)[1], stratified(as_passed, effective_n)[2]
    runs = sum(stratum.runs for stratum in strata)
    known = [(one.runs / runs, one.successes / one.sampled, one) for one in strata if one.sampled]
    if not known:
        return None, 0.0, 1.0
    seen = sum(weight for weight, _, _ in known)
    rate = sum(weight * share for weight, share, _ in known)
    below = above = Z * Z * sum(weight * (share - rate / seen) ** 2 for weight, share, _ in known) / runs
    for weight, share, one in known:
        low, high = clopper_pearson(one.successes, one.sampled)
        below, above = below + (weight * (share - low)) ** 2, above + (weight * (high - share)) ** 2
    if effective_n and effective_n < runs:
        mean = min(1.0, rate / seen)
        (low, high), (alone_low, alone_high) = (wilson(mean * worth, worth) for worth in (effective_n, runs))
        below += (mean - low) ** 2 - (mean - alone_low) ** 2
        above += (high - mean) ** 2 - (alone_high - mean) ** 2
    return rate / seen, max(0.0, rate - sqrt(below)), min(1.0, rate + sqrt(above) + 1 - seen)


def more_to_verify(strata: Sequence[Stratum], width: float, effective_n: float | None = None) -> int | None:
    """How many more runs, drawn at random, should bring the interval to this width. None if all would not."""
    left = int(sum(one.runs - one.sampled for one in strata))

    def is_enough(more: int) -> bool:
        grown = []
        for one in strata:
            sampled = one.sampled + more * (one.runs - one.sampled) / max(left, 1)
            # Shrunk towards a half, since a small sample with no failure in it promises too much.
            guess = (one.successes + 1) / (one.sampled + 2)
            grown.append(Stratum(one.runs, sampled, one.successes + guess * (sampled - one.sampled), one.unsure))
        _, low, high = stratified(grown, effective_n)
        return high - low <= width

    more = bisect_left(range(left + 1), True, key=is_enough)
    return more if more <= left else None
