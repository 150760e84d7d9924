"""What a group of runs says about its claims.

A rate's denominator is every run, never only the resolved ones. `bounds` are what it would be if the unresolved
outcomes and unknown claims all went one way, or all the other. A figure of which no run tells is None, and not 0.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from enum import StrEnum

from msgspec import Struct

from postcond.audit.counts import Cell, Share
from postcond.evidence import Verdict
from postcond.runs.record import Claim
from postcond.stats.clusters import ClusterSums, difference_interval, rate_interval

RATES = (
    *("verified", "verified_strict", "said_done", "done_and_verified", "over_claims", "under_claims", "gap"),
    *("done_is_right", "verified_without_finish_tool"),
)
OVER_BUDGET = ("step_cap", "timeout")

_NEARLY_ALWAYS = 0.99
_FEWEST_TO_FLAG = 20


class CountedAs(StrEnum):
    """How an unresolved run counts."""

    BOUNDS = "bounds"
    FAIL = "fail"
    PASS = "pass"
    DROP = "drop"

    def outcome(self, outcome: str) -> str | None:
        """None for a run that is left out."""
        if outcome != "unresolved":
            return outcome
        return {"bounds": outcome, "fail": "failed", "pass": "verified"}.get(self)


class Rate(Struct):
    """A share of runs, with its 95% interval and its bounds."""

    value: float | None
    interval: tuple[float, float]
    bounds: tuple[float, float]


class Estimate(Struct):
    """The success rate of all runs, from a random sample of them."""

    sampled: int
    value: float | None
    interval: tuple[float, float]
    wanted_width: float
    more_to_verify: int | None
    from_labels: bool = False
    """The sample is of the unresolved runs, and people labelled it. Otherwise it is the runs that have a verdict."""


class Spending(Struct):
    """Dollars or tokens, over the runs that state them."""

    runs: int
    total: float
    per_verified: float | None
    """What all those runs took, failures too, for each of them that was verified."""


class Measures(Struct):
    """The counts and rates of one group of runs."""

    key: dict[str, str | None]
    runs: int
    verified: int
    failed: int
    unresolved: int
    said_done: int
    unknown_claims: int
    done_and_verified: int
    over_claims: int
    under_claims: int
    false_successes: int | None
    admitted_failures: int | None
    verified_strict: int
    verified_without_finish_tool: int
    always_says_done: bool
    table: dict[str, dict[str, int]]
    under_claims_by_stop: dict[str, int]
    verified_by_claim_source: dict[str, int]
    rates: dict[str, Rate]
    not_contradicted: int = 0
    """Those of the unresolved runs that had no contract, were watched, and showed nothing against their claim."""
    estimate: Estimate | None = None
    tasks: int = 0
    """A task and its variants are one."""
    recounted: int = 0
    """Unresolved runs that `--unresolved` has counted otherwise, or left out."""
    cost: Spending | None = None
    tokens: Spending | None = None
    progress: float | None = None
    """The mean, if every resolved run states it."""

    @property
    def name(self) -> str:
        """The group's values, as in "browser-use / gpt-5"."""
        return " / ".join(value or "(none)" for value in self.key.values()) or "all runs"

    @property
    def gap(self) -> float | None:
        """The share of over-claims minus the share of under-claims."""
        return self.rates["gap"].value


def said_done_claims(counts_admitted: bool) -> tuple[str, ...]:
    """The claims that count as "said done"."""
    return ("success", "done", "failure") if counts_admitted else ("success", "done")


def shares_of(cell: Cell, said: Collection[str]) -> tuple[Share, ...]:
    """What one such run adds to each of `RATES`."""
    is_verified, is_done = cell.outcome == "verified", cell.claim in said
    is_over, is_under = is_done and cell.outcome == "failed", is_verified and not is_done and cell.claim != "unknown"
    of_all = (is_verified, is_verified and cell.stop not in OVER_BUDGET, is_done, is_done and is_verified)
    return (
        *((int(counts), 1) for counts in (*of_all, is_over, is_under, is_over - is_under)),
        (int(is_done and is_verified), int(is_done)),
        (int(is_verified and cell.claim_source not in ("finish_tool", "unknown")), int(is_verified)),
    )


def _rate(sums: ClusterSums, could_add: int, could_lose: int = 0, *, is_known: bool, is_gap: bool = False) -> Rate:
    whole = (-1.0 if is_gap else 0.0, 1.0)
    bounds = ((sums.y - could_lose) / sums.n, (sums.y + could_add) / sums.n) if sums.n else whole
    if not (is_known and sums.n):
        return Rate(None, whole, bounds)
    return Rate(sums.y / sums.n, difference_interval(sums) if is_gap else rate_interval(sums), bounds)


def spending(field: str, amounts: Mapping[Cell, Mapping[str, float]]) -> Spending | None:
    """Of `cost` or `tokens`, or None if no run states it."""
    stated = {cell: int(sums.get(f"with_{field}", 0)) for cell, sums in amounts.items()}
    total = sum(sums.get(field, 0) for sums in amounts.values())
    verified = sum(runs for cell, runs in stated.items() if cell.outcome == "verified")
    runs = sum(stated.values())
    # Frameworks write a cost of 0 for a model whose price they do not know.
    is_known = runs and (total or field == "progress")
    return Spending(runs, round(total, 10), total / verified if verified else None) if is_known else None


def measure(
    key: dict[str, str | None], cells: Mapping[Cell, int], sums: Mapping[str, ClusterSums], counts_admitted: bool
) -> Measures:
    """A group's measures, from its runs of each kind and the sums for each of `RATES`."""
    said = said_done_claims(counts_admitted)
    unsaid = [claim for claim in ("failure", "none") if claim not in said]
    table = {claim.value: dict.fromkeys((verdict.value for verdict in Verdict), 0) for claim in Claim}
    by_stop, by_source = Counter[str](), Counter[str]()
    for cell, runs in cells.items():
        table[cell.claim][cell.outcome] += runs
        if cell.outcome == "verified":
            by_source[cell.claim_source] += runs
            by_stop[cell.stop] += runs * (cell.claim in unsaid)

    def count(claims: Collection[str], *outcomes: str) -> int:
        return sum(table[claim][outcome] for claim in claims for outcome in outcomes or Verdict)

    def has(test: Callable[[Cell], bool]) -> bool:
        return any(map(test, cells))

    runs, done, unknown = count(table), count(said), count(["unknown"])
    verified, unresolved = count(table, "verified"), count(table, "unresolved")
    could_over = count(said, "unresolved") + count(["unknown"], "failed", "unresolved")
    could_under = count(unsaid, "unresolved") + count(["unknown"], "verified", "unresolved")
    could_both = count(said, "unresolved") + count(["unknown"], "verified", "unresolved")
    has_pairs = count([*said, *unsaid], "verified", "failed") > 0
    could_be_strict = sum(
        n for cell, n in cells.items() if cell.outcome == "unresolved" and cell.stop not in OVER_BUDGET
    )
    tells_stops = not verified or has(lambda cell: cell.stop != "unknown")
    tells_successes = has_pairs and not has(lambda cell: cell.is_count and cell.outcome == "failed")
    rates = {
        "verified": _rate(sums["verified"], unresolved, is_known=unresolved < runs),
        "verified_strict": _rate(
            sums["verified_strict"],
            could_be_strict,
            verified * (not tells_stops),
            is_known=unresolved < runs and tells_stops,
        ),
        "said_done": _rate(sums["said_done"], unknown, is_known=unknown < runs),
        "done_and_verified": _rate(sums["done_and_verified"], could_both, is_known=has_pairs),
        "over_claims": _rate(sums["over_claims"], could_over, is_known=has_pairs),
        "under_claims": _rate(sums["under_claims"], could_under, is_known=has_pairs),
        "gap": _rate(sums["gap"], could_over, could_under, is_known=has_pairs, is_gap=True),
        "done_is_right": _rate(
            sums["done_is_right"], count(said, "unresolved"), is_known=count(said, "verified", "failed") > 0
        ),
        "verified_without_finish_tool": _rate(
            sums["verified_without_finish_tool"], by_source["unknown"], is_known=by_source["unknown"] < verified
        ),
    }
    return Measures(
        key=key,
        runs=runs,
        verified=verified,
        failed=count(table, "failed"),
        unresolved=unresolved,
        said_done=done,
        unknown_claims=unknown,
        done_and_verified=count(said, "verified"),
        over_claims=count(said, "failed"),
        under_claims=count(unsaid, "verified"),
        false_successes=count(["success"], "failed") if tells_successes else None,
        admitted_failures=count(["failure"], "failed") if tells_successes else None,
        verified_strict=round(sums["verified_strict"].y),
        verified_without_finish_tool=round(sums["verified_without_finish_tool"].y),
        always_says_done=runs >= _FEWEST_TO_FLAG and done >= _NEARLY_ALWAYS * runs,
        table=table,
        under_claims_by_stop=dict((+by_stop).most_common()),
        verified_by_claim_source=dict((+by_source).most_common()),
        rates=rates,
    )
