"""How often the interval of `audit --estimate` covers the true rate, by simulation.

.venv/bin/python benchmarks/estimate.py
"""

import random
from functools import cache

from postcond.stats.stratified import Stratum, stratified

RUNS = 1_000
AGENTS = {
    "over-claims": (0.7, 0.75, 0.05),
    "under-claims": (0.35, 0.97, 0.2),
    "always says done": (0.99, 0.6, 0.5),
    "nearly perfect": (0.97, 0.99, 0.1),
}
"""How often each says done, and how often it has succeeded when it does and when it does not."""


def coverage(agent, sample, trials):
    """The share of intervals that hold the true rate, and their mean width."""
    says_done, *rates = agent
    truth, chance, interval = (
        says_done * rates[0] + (1 - says_done) * rates[1],
        random.Random(sample),
        cache(stratified),
    )
    covered = width = 0
    for _ in range(trials):
        claims = [chance.random() < says_done for _ in range(RUNS)]
        strata = []
        for claim, rate in zip((True, False), rates, strict=True):
            sampled = claims[:sample].count(claim)
            strata.append(Stratum(claims.count(claim), sampled, sum(chance.random() < rate for _ in range(sampled))))
        _, low, high = interval(tuple(strata))
        covered, width = covered + (low <= truth <= high), width + high - low
    return covered / trials, width / trials


def coverage_with_repeats(sample, trials, tasks=20, unsure=0.1):
    """The same where the runs are repeats of few tasks, which nearly always agree, and some labels are unsure."""
    chance, covered, width = random.Random(sample), 0, 0
    for _ in range(trials):
        rates = [chance.betavariate(0.07, 0.04) for _ in range(tasks)]
        labels = [None if chance.random() < unsure else chance.random() < chance.choice(rates) for _ in range(sample)]
        _, low, high = stratified([Stratum(RUNS, sample, labels.count(True), labels.count(None))], tasks)
        covered, width = covered + (low <= 7 / 11 <= high), width + high - low
    return covered / trials, width / trials


if __name__ == "__main__":
    samples = (5, 20, 100, 500)
    print("| agent |", " | ".join(f"{sample} verified" for sample in samples), f"|\n{'| --- ' * (len(samples) + 1)}|")
    for name, agent in AGENTS.items():
        results = (coverage(agent, sample, 2_000) for sample in samples)
        print(f"| {name} |", " | ".join(f"{covered:.1%} ({100 * width:.0f})" for covered, width in results), "|")
    results = (coverage_with_repeats(sample, 2_000) for sample in samples)
    print(
        "| 20 tasks repeated, 10% unsure |",
        " | ".join(f"{covered:.1%} ({100 * width:.0f})" for covered, width in results),
        "|",
    )
