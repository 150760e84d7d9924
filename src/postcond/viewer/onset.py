"""Since when a check has been failing, and what that points to.

A redesigned site breaks a check for every system at once. A worse agent breaks it alone, while others still pass. So
the runs of a task are cut in two at the time that best parts few failures from many, and each system's rate before
is set beside its rate after. With one system the two causes look alike, and the result says so.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import log
from typing import Literal, NamedTuple

_LEAST_EVIDENCE = 5.5
"""Of the log-likelihood ratio. It is high because the best of many cuts is taken."""
_LEAST_RISE = 0.25
_FEWEST_RUNS = 2

LikelyCause = Literal["site", "agent", "newcomer", "one system", "unclear", "steady", "undated"]


class Failing(NamedTuple):
    """How many of some runs failed a check."""

    failed: int = 0
    runs: int = 0

    @property
    def share(self) -> float:
        return self.failed / self.runs if self.runs else 0


class FailureOnset(NamedTuple):
    cause: LikelyCause
    start: int | None = None
    """The first period of the worse part."""
    systems: Sequence[str] = ()
    """Those that fail it since then."""


def summed(parts: Iterable[Failing]) -> Failing:
    return Failing(*map(sum, zip(*parts, strict=True)))


def onset_of(series: Mapping[str, Sequence[Failing]]) -> FailureOnset:
    """`series` has each system's runs in the same periods, in the order of time."""
    if not series:
        return FailureOnset("undated")
    pooled = [summed(period) for period in zip(*series.values(), strict=True)]
    # One system's fall is diluted by the others, so each is tried alone too.
    alone = [*series.values(), *(_with_a_past(one, pooled) for one in series.values())]
    evidence, start = max(_best_cut(one) for one in (pooled, *alone))
    if evidence < _LEAST_EVIDENCE:
        return FailureOnset("steady")
    halves = {name: (summed(one[:start]), summed(one[start:])) for name, one in series.items()}
    usual = summed(before for before, _ in halves.values())
    since = {name: pair for name, pair in halves.items() if pair[1].runs >= _FEWEST_RUNS}
    worse = [
        name
        for name, (before, after) in since.items()
        if after.share - (before if before.runs else usual).share >= _LEAST_RISE
    ]
    veterans = [name for name in worse if halves[name][0].runs]
    passing = [name for name, (_, after) in since.items() if name not in worse and after.share < 0.5]
    if worse and passing:
        return FailureOnset("agent", start, worse)
    if veterans and len(worse) > 1:
        return FailureOnset("site", start, worse)
    if worse and not veterans:
        return FailureOnset("newcomer", start, worse)
    return FailureOnset("one system" if worse and len(since) == 1 else "unclear", start, worse)


def _with_a_past(periods: Sequence[Failing], pooled: Sequence[Failing]) -> list[Failing]:
    """A system that came later is set against the runs of the others before it."""
    first = next((place for place, period in enumerate(periods) if period.runs), 0)
    return [*pooled[:first], *periods[first:]]


def _best_cut(periods: Sequence[Failing]) -> tuple[float, int]:
    whole, before, best = summed(periods), Failing(), (0.0, 0)
    for place, period in enumerate(periods):
        after = Failing(whole.failed - before.failed, whole.runs - before.runs)
        if before.runs and after.share > before.share:
            best = max(best, (_likelihood(before) + _likelihood(after) - _likelihood(whole), place))
        before = summed([before, period])
    return best


def _likelihood(part: Failing) -> float:
    return sum(count * log(count / part.runs) for count in (part.failed, part.runs - part.failed) if count)
