"""Confidence intervals for rates."""

from math import exp, lgamma, log, sqrt
from statistics import NormalDist

LEVEL = 0.95
Z = NormalDist().inv_cdf((1 + LEVEL) / 2)


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """Wilson's score interval for a rate. With no trials, it is all of 0 to 1."""
    if not trials:
        return 0.0, 1.0
    centre = (successes + Z * Z / 2) / (trials + Z * Z)
    half = Z * sqrt(successes * (trials - successes) / trials + Z * Z / 4) / (trials + Z * Z)
    return 0.0 if successes == 0 else centre - half, 1.0 if successes == trials else centre + half


def clopper_pearson(successes: float, trials: float) -> tuple[float, float]:
    """The exact interval for a rate: it covers at least as often as it says, however few the trials."""
    tail = (1 - LEVEL) / 2
    low = _beta_quantile(tail, successes, trials - successes + 1) if successes > 0 else 0.0
    high = 1 - _beta_quantile(tail, trials - successes, successes + 1) if successes < trials else 1.0
    return low, high


def _beta_quantile(share: float, a: float, b: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if _beta_cdf(middle, a, b) < share else (low, middle)
    return low


def _beta_cdf(x: float, a: float, b: float) -> float:
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta_cdf(1 - x, b, a)
    # The hypergeometric series, whose terms are all positive and, on this side of the mean, shrink.
    term = total = 1.0
    step = 0
    while term > 1e-15 * total:
        term *= (a + b + step) * x / (a + 1 + step)
        total, step = total + term, step + 1
    return exp(lgamma(a + b) - lgamma(a + 1) - lgamma(b) + a * log(x) + b * log(1 - x)) * total
