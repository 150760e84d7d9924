"""`--fail-if`: limits that a build must keep to."""

import operator
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from postcond._util.errors import InputError
from postcond._util.text import quote
from postcond.audit.auditing import Audit
from postcond.audit.columns import plain
from postcond.audit.measures import Measures
from postcond.evidence.verdict import FAILED, UNRESOLVED, Verdict
from postcond.schema.errors import unknown

MEASURES = (
    *("over_claims", "under_claims", "gap", "verified", "verified_strict", "failed", "unresolved", "said_done"),
    *("done_and_verified", "done_is_right", "unknown_claims", "verified_without_finish_tool", "runs"),
)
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
    def parse(cls, text: str) -> "Threshold":
        """Read a limit such as `over_claims>5%`."""
        if not (found := _FORM.fullmatch(text)):
            raise InputError(f"--fail-if takes a limit such as 'over_claims>5%', in quotes, not {quote(text)}")
        name, is_share = plain(found[1]), bool(found[4])
        if name not in MEASURES:
            raise unknown("measure", name, MEASURES)
        if not is_share and ("." in found[3] or name in ("gap", "done_is_right")):
            raise InputError(f"--fail-if {text}: write a share with %, as in 5%; a bare number is a count of runs")
        return cls(text.strip(), name, found[2], float(found[3]), is_share)

    def span(self, group: Measures) -> tuple[float, float]:
        """The measure as it is known, and the other end of what it could be."""
        whole = group.verified if self.measure == "verified_without_finish_tool" else group.runs
        if rate := group.rates.get(self.measure):
            low, high = rate.bounds if whole else (0, 0)
        else:
            low = high = getattr(group, self.measure) / whole
        scale = 100 if self.is_share else whole
        return round(low * scale, 9), round(high * scale, 9)


def breaches(thresholds: Sequence[Threshold], audit: Audit) -> Iterator[tuple[Verdict, str]]:
    """A limit that only the unresolved runs could break is unresolved: they are never a pass."""
    for threshold in thresholds:
        for group in (audit.total, *audit.groups):
            low, high = threshold.span(group)
            broken = [_TESTS[threshold.test](end, threshold.limit) for end in (low, high)]
            unit = "%" if threshold.is_share else ""
            amount = f"{low:.4g}{unit}" if low == high else f"between {low:.4g}{unit} and {high:.4g}{unit}"
            if any(broken):
                yield FAILED if all(broken) else UNRESOLVED, f"{threshold.text}: it is {amount} for {group.name}"
