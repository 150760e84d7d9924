"""`--fail-if`: limits that a build must keep to."""

import operator
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from postcond._util.errors import InputError
from postcond._util.text import listing, quote
from postcond.audit.auditing import Audit
from postcond.audit.columns import plain
from postcond.audit.measures import CountedAs, Measures
from postcond.evidence.verdict import FAILED, UNRESOLVED, Verdict
from postcond.schema.errors import unknown

if TYPE_CHECKING:
    from postcond.audit.comparing import Comparison

MEASURES = (
    *("over_claims", "under_claims", "gap", "verified", "verified_strict", "failed", "unresolved", "said_done"),
    *("done_and_verified", "done_is_right", "unknown_claims", "verified_without_finish_tool", "runs"),
)
CHANGES = ("drop", "sure_drop", "worse_tasks", "unresolved")
"""Those of `compare`."""
_ONLY_SHARES = ("gap", "done_is_right", "drop", "sure_drop")
_TESTS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_FORM = re.compile(r"\s*([\w\s-]+?)\s*([<>]=?)\s*([-+]?\d+(?:\.\d+)?)\s*(%?)\s*")


class Threshold(NamedTuple):
    """One limit on one measure."""

    text: str
    measure: str
    test: str
    limit: float
    is_share: bool

    @classmethod
    def parse(cls, text: str, measures: Sequence[str] = MEASURES) -> "Threshold":
        """Read a limit such as `over_claims>5%`."""
        if not (found := _FORM.fullmatch(text)):
            raise InputError(f"--fail-if takes a limit such as '{measures[0]}>5%', in quotes, not {quote(text)}")
        name, is_share = plain(found[1]), bool(found[4])
        if name not in measures:
            raise unknown("measure", name, measures)
        if not is_share and ("." in found[3] or name in _ONLY_SHARES):
            raise InputError(f"--fail-if {text}: write a share with %, as in 5%; a bare number is a count of runs")
        return cls(text.strip(), name, found[2], float(found[3]), is_share)

    def span(self, group: Measures, unresolved_as: CountedAs) -> tuple[float, float]:
        """The measure as it is known, and the other end of what it could be."""
        whole = group.verified if self.measure == "verified_without_finish_tool" else group.runs
        if self.measure == "unresolved":
            # However they were told to count, they were unresolved.
            whole += group.recounted * (unresolved_as is CountedAs.DROP)
            low = high = (group.unresolved + group.recounted) / whole
        elif rate := group.rates.get(self.measure):
            low, high = rate.bounds if whole or not group.runs else (0, 0)
        else:
            low = high = getattr(group, self.measure) / (whole or 1)
        return self.scaled(low, high, whole)

    def scaled(self, low: float, high: float, whole: int) -> tuple[float, float]:
        """Two shares of `whole`, in this limit's unit."""
        scale = 100 if self.is_share else whole
        return round(low * scale, 9) or 0.0, round(high * scale, 9) or 0.0

    def breach(self, low: float, high: float, name: str) -> Iterator[tuple[Verdict, str]]:
        """A limit that only the unresolved runs could break is unresolved: they are never a pass."""
        broken = [_TESTS[self.test](end, self.limit) for end in (low, high)]
        unit = "%" if self.is_share else ""
        amount = f"{low:.4g}{unit}" if low == high else f"between {low:.4g}{unit} and {high:.4g}{unit}"
        if any(broken):
            yield FAILED if all(broken) else UNRESOLVED, f"{self.text}: it is {amount} for {name}"


def _lost(thresholds: Sequence[Threshold], result: "Audit | Comparison") -> Iterator[tuple[Verdict, str]]:
    if thresholds and result.may_lack_runs and result.unresolved_as is not CountedAs.DROP:
        yield UNRESOLVED, "runs that crashed may be missing, as a warning says; `--unresolved drop` leaves them out"


def breaches(thresholds: Sequence[Threshold], audit: Audit) -> Iterator[tuple[Verdict, str]]:
    """Of the total and of each group."""
    yield from _lost(thresholds, audit)
    for threshold in thresholds:
        for group in (audit.total, *audit.groups):
            yield from threshold.breach(*threshold.span(group, audit.unresolved_as), group.name)


def regressions(thresholds: Sequence[Threshold], comparison: "Comparison") -> Iterator[tuple[Verdict, str]]:
    """Of each system against the first that was named."""
    yield from _lost(thresholds, comparison)
    baseline, *others = comparison.systems
    for system in others:
        change = next(one for one in comparison.differences if (one.first, one.second) == (baseline.name, system.name))
        shares = {
            "drop": (-change.bounds[1], -change.bounds[0]),
            "sure_drop": (-change.interval[1], -change.interval_at_worst[1]),
            "worse_tasks": tuple(count / comparison.tasks for count in change.worse_tasks),
            "unresolved": (system.unresolved / system.runs,) * 2,
        }
        for threshold in thresholds:
            whole = system.runs if threshold.measure == "unresolved" else comparison.tasks
            low, high = shares[threshold.measure]
            yield from threshold.breach(*threshold.scaled(low, high, whole), system.name)
        lacking = [task for task in system.missing if task not in baseline.missing]
        if thresholds and lacking and comparison.unresolved_as is not CountedAs.DROP:
            yield UNRESOLVED, f"{system.name} did not run {listing(lacking)}; `--unresolved drop` leaves those out"
