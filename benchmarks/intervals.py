"""How often the audit's 95% intervals hold the true value when tasks are repeated, by simulation.

    .venv/bin/python benchmarks/intervals.py

Each task has a chance of its own, from a beta distribution. The true value is the mean over all tasks that could have
been drawn. Each cell gives the coverage and the mean width in points, then the coverage if runs were independent.
"""

import random

from postcond.stats import wilson
from postcond.stats.clusters import ClusterSums, difference_interval, rate_interval

WORLDS = {
    "repeats nearly always agree": (0.5, 0.9),
    "repeats often agree": (0.7, 0.5),
    "repeats seldom agree": (0.4, 0.1),
    "a strong agent": (0.95, 0.5),
}
"""The true rate, and the correlation between two runs of a task."""
SIZES = ((3, 20), (10, 20), (30, 5), (150, 5))


def coverage(world, tasks, repeats, trials, of_difference=False):
    """The share of intervals that hold the truth, their mean width, and that share for independent runs.

    The difference is to an agent that is 10% worse. Tasks have from one to about twice `repeats` runs.
    """
    (rate, correlation), chance = world, random.Random(tasks)
    sharpness = 1 / correlation - 1

    def outcomes(scale, runs):
        own = scale * chance.betavariate(rate * sharpness, (1 - rate) * sharpness)
        return [chance.random() < own for _ in range(runs)]

    covered = width = naive = 0
    for _ in range(trials):
        sizes = [chance.randint(1, 2 * repeats - 1) for _ in range(tasks)]
        runs = [outcomes(1, size) for size in sizes]
        if of_difference:
            runs = [[a - b for a, b in zip(own, outcomes(0.9, len(own)), strict=True)] for own in runs]
        sums, every = ClusterSums.of((sum(own), len(own)) for own in runs), [one for own in runs for one in own]
        if of_difference:
            truth, (low, high) = rate / 10, difference_interval(sums)
            plain = difference_interval(ClusterSums.of((one, 1) for one in every))
        else:
            truth, (low, high), plain = rate, rate_interval(sums), wilson(sum(every), len(every))
        covered, width, naive = (
            covered + (low <= truth <= high),
            width + high - low,
            naive + (plain[0] <= truth <= plain[1]),
        )
    return covered / trials, width / trials, naive / trials


if __name__ == "__main__":
    for of_difference in (False, True):
        print(f"\n| {'a difference' if of_difference else 'a rate'} |", *(f"{n} tasks × {k} |" for n, k in SIZES))
        print("| --- |" + " ---: |" * len(SIZES))
        for name, world in WORLDS.items():
            results = (coverage(world, *size, 2_000, of_difference) for size in SIZES)
            print(f"| {name} |", *(f"{ours:.1%} ({100 * width:.0f}), {naive:.0%} |" for ours, width, naive in results))
