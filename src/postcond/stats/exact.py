"""Exact tests."""


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value for paired outcomes, from the pairs on which the two sides differ."""
    pairs = only_first + only_second
    tail, ways = 0, 1
    # In whole numbers: a sum of floats would lose a p-value of 1e-151.
    for count in range(min(only_first, only_second) + 1):
        tail += ways
        ways = ways * (pairs - count) // (count + 1)
    return min(1.0, 2 * tail / (1 << pairs))
