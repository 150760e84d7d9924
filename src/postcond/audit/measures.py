"""What a group of runs says about its claims.

A rate's denominator is every run, never only the resolved ones. `bounds` are what it would be if the unresolved
outcomes and unknown claims all went one way, or all the other.
"""

from collections import Counter
from collections.abc import Collection, Mapping

from msgspec import Struct

from postcond.evidence import Verdict
from postcond.runs.record import Claim
from postcond.stats import paired_difference, wilson
from postcond.stats.stratified import Stratum, more_to_verify, stratified

Facts = tuple[str, str, str, str]
"""Claim, claim source, stop cause and outcome."""

_NEARLY_ALWAYS = 0.99
_FEWEST_TO_FLAG = 20


class Rate(Struct):
    """A share of runs, with its 95% interval and its bounds."""

    value: float | None
    interval: tuple[float, float]
    bounds: tuple[float, float]


class Estimate(Struct):
    """The success rate of all runs, from the sample that has a verdict."""

    sampled: int
    value: float | None
    interval: tuple[float, float]
    wanted_width: float
    more_to_verify: int | None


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
    false_successes: int
    admitted_failures: int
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


def _rate(count: int, of: int, could_add: int = 0) -> Rate:
    return Rate(count / of if of else None, wilson(count, of), (count / of, (count + could_add) / of) if of else (0, 1))


def measure(
    key: dict[str, str | None], cells: Mapping[Facts, int], counts_admitted: bool, width: float | None
) -> Measures:
    """A group's measures, from how many of its runs have each combination of facts."""
    said = said_done_claims(counts_admitted)
    unsaid = [claim for claim in ("failure", "none") if claim not in said]
    table = {claim.value: dict.fromkeys((verdict.value for verdict in Verdict), 0) for claim in Claim}
    by_stop, by_source, over_budget = Counter[str](), Counter[str](), 0
    for (claim, source, stop, outcome), runs in cells.items():
        table[claim][outcome] += runs
        if outcome == "verified":
            by_source[source] += runs
            by_stop[stop] += runs * (claim in unsaid)
            over_budget += runs * (stop in ("step_cap", "timeout"))

    def count(claims: Collection[str], *outcomes: str) -> int:
        return sum(table[claim][outcome] for claim in claims for outcome in outcomes or Verdict)

    runs, done, unknown = count(table), count(said), count(["unknown"])
    verified, unresolved = count(table, "verified"), count(table, "unresolved")
    both, over, under = count(said, "verified"), count(said, "failed"), count(unsaid, "verified")
    could_over = count(said, "unresolved") + count(["unknown"], "failed", "unresolved")
    could_under = count(unsaid, "unresolved") + count(["unknown"], "verified", "unresolved")
    gap_bounds = (over - under - could_under) / runs, (over - under + could_over) / runs
    has_pairs = count([*said, *unsaid], "verified", "failed") > 0
    without_tool = verified - by_source["finish_tool"] - by_source["unknown"]
    rates = {
        "verified": _rate(verified, runs, unresolved),
        "verified_strict": _rate(verified - over_budget, runs, unresolved),
        "said_done": _rate(done, runs, unknown),
        "done_and_verified": _rate(
            both, runs, count(said, "unresolved") + count(["unknown"], "verified", "unresolved")
        ),
        "over_claims": _rate(over, runs, could_over),
        "under_claims": _rate(under, runs, could_under),
        "gap": Rate((over - under) / runs if has_pairs else None, paired_difference(over, under, runs), gap_bounds),
        "done_is_right": _rate(both, done, count(said, "unresolved")) if both + over else _rate(0, 0),
        "verified_without_finish_tool": _rate(without_tool, verified, by_source["unknown"]),
    }
    estimate = None
    if width is not None:
        strata = [
            Stratum(count(claims), count(claims, "verified", "failed"), count(claims, "verified"))
            for claims in (said, unsaid, ["unknown"])
        ]
        value, low, high = stratified(strata)
        estimate = Estimate(runs - unresolved, value, (low, high), width, more_to_verify(strata, width))
    return Measures(
        key=key,
        runs=runs,
        verified=verified,
        failed=count(table, "failed"),
        unresolved=unresolved,
        said_done=done,
        unknown_claims=unknown,
        done_and_verified=both,
        over_claims=over,
        under_claims=under,
        false_successes=count(["success"], "failed"),
        admitted_failures=count(["failure"], "failed"),
        verified_strict=verified - over_budget,
        verified_without_finish_tool=without_tool,
        always_says_done=runs >= _FEWEST_TO_FLAG and done >= _NEARLY_ALWAYS * runs,
        table=table,
        under_claims_by_stop=dict((+by_stop).most_common()),
        verified_by_claim_source=dict(by_source.most_common()),
        rates=rates,
        estimate=estimate,
    )
