"""Intervals for runs that come in clusters: a task with its repeats and variants.

The runs of a cluster rise and fall together, so 20 repeats of 10 tasks may tell no more than 10 runs. How much more
they tell is estimated from how the clusters differ. Few clusters can look alike by luck, so two are imagined beside
them, one at each extreme. With one run in each cluster, the intervals are Wilson's and Bonett and Price's exactly.
"""

from collections.abc import Hashable, Iterable
from math import sqrt
from typing import NamedTuple, Self, TypeVar

from postcond.stats.intervals import Z, wilson

_T = TypeVar("_T", bound=Hashable)


def originals(variants: Iterable[tuple[_T, _T]]) -> dict[_T, _T]:
    """From pairs of a task and its original, the one task that stands for the cluster of each. Chains may circle."""
    above: dict[_T, _T] = {}

    def top(task: _T) -> _T:
        while above.setdefault(task, task) != task:
            above[task] = above[above[task]]
            task = above[task]
        return task

    for task, original in variants:
        above[top(task)] = top(original)
    return {task: top(task) for task in above}


class ClusterSums(NamedTuple):
    """All that an interval needs to know of the clusters. Each has a size `n`, and a total `y` of what is counted."""

    y: float = 0
    n: float = 0
    yy: float = 0
    """The sum of y times y, and so on."""
    yn: float = 0
    nn: float = 0

    @classmethod
    def of(cls, clusters: Iterable[tuple[float, float]]) -> Self:
        """From each cluster's total and size."""
        return cls(*map(sum, zip(*((y, n, y * y, y * n, n * n) for y, n in clusters), strict=True)))

    def with_more(self, y: float, n: float, clusters: float) -> Self:
        """With that many further clusters of this total and size."""
        more = (y, n, y * y, y * n, n * n)
        return type(self)(*(so_far + clusters * one for so_far, one in zip(self, more, strict=True)))

    @property
    def is_uneven(self) -> bool:
        """Whether what is counted gathers in some clusters, far beyond what independent runs would do by chance."""
        rate = self.y / self.n if self.n else 0
        expected = rate * (1 - rate) * self.n
        found = self.yy - 2 * rate * self.yn + rate * rate * self.nn
        # Twice the spread that chance gives, and four of its standard errors.
        return expected > 0 and found > expected * max(2, 1 + 4 * sqrt(2 / self.least_effective_n))

    @property
    def least_effective_n(self) -> float:
        """How many independent runs these are worth if those of a cluster always come out alike (Kish's formula)."""
        return self.n * self.n / self.nn

    def with_extremes(self, low: float, high: float) -> tuple[float, float]:
        """The mean and its variance, with a cluster of the usual size imagined at each of these values."""
        size = self.nn / self.n
        n = self.n + 2 * size
        mean = (self.y + size * (low + high)) / n
        imagined = size * size * ((low - mean) ** 2 + (high - mean) ** 2)
        return mean, (self.yy - 2 * mean * self.yn + mean * mean * self.nn + imagined) / (n * n)


def rate_interval(sums: ClusterSums, runs: float | None = None) -> tuple[float, float]:
    """Wilson's interval, for as many independent runs as these are worth. Give `runs` if `n` counts tasks."""
    if not sums.n:
        return 0.0, 1.0
    mean, variance = sums.with_extremes(0, 1)
    least = sums.least_effective_n
    # The two imagined clusters steady the variance, but are no evidence, so their share is taken off again.
    effective_n = min(max(mean * (1 - mean) / variance * least / (least + 2), least), runs or sums.n)
    return wilson(min(1, sums.y / sums.n) * effective_n, effective_n)


def difference_interval(sums: ClusterSums, z: float = Z) -> tuple[float, float]:
    """For the mean of paired differences, each from -1 to 1."""
    if not sums.n:
        return -1.0, 1.0
    mean, variance = sums.with_extremes(-1, 1)
    half = z * sqrt(variance)
    return max(-1.0, mean - half), min(1.0, mean + half)
