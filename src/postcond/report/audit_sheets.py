"""An audit and a comparison, as sheets."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from postcond._util.text import counted, listing
from postcond.audit.auditing import Audit
from postcond.audit.measures import Measures, Rate
from postcond.report.sheets import Sheet, percent, points

if TYPE_CHECKING:
    from postcond.audit.comparing import Comparison

_COUNTS = (
    *("runs", "verified", "failed", "unresolved", "said_done", "unknown_claims", "done_and_verified", "over_claims"),
    *("under_claims", "false_successes", "admitted_failures", "verified_strict", "verified_without_finish_tool"),
)
_RATES = {
    "verified": "verified",
    "verified_strict": "verified, strict policy",
    "said_done": "said done",
    "done_and_verified": "said done and verified",
    "over_claims": "over-claims",
    "under_claims": "under-claims",
    "gap": "gap, in points",
    "done_is_right": 'a "done" is right',
}
_MOST_FLIPS = 40


def span(ends: tuple[float, float], is_gap: bool = False) -> str:
    """Two shares as "1.0% to 2.0%", or in points for a gap."""
    return " to ".join(map(points if is_gap else percent, ends))


def _rate_row(name: str, rate: Rate, group: Measures) -> list[str]:
    is_gap = name == "gap"
    count = group.done_and_verified if name == "done_is_right" else getattr(group, name)
    whole = group.said_done if name == "done_is_right" else group.runs
    bounds = span(rate.bounds, is_gap) if rate.bounds[0] != rate.bounds[1] else ""
    value = points(rate.value) if is_gap else percent(rate.value)
    interval = "" if rate.value is None else span(rate.interval, is_gap)
    return [_RATES[name], "" if is_gap else f"{count:,} of {whole:,}", value, interval, bounds]


def _shares(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"


def overall(audit: Audit) -> Iterator[Sheet]:
    """The rates of all runs together, and the table of claim against outcome."""
    total = audit.total
    rows = [_rate_row(name, total.rates[name], total) for name in _RATES]
    header = ["", "runs", "rate", "95% interval", "if the unknowns go either way"]
    width = len(header) - (not any(row[-1] for row in rows))
    remarks = ['Runs that admitted failure count as "said done".'] * audit.counts_admitted
    remarks += ["It nearly always says done, so its claim tells nothing."] * total.always_says_done
    title = f"{total.runs:,} run{'s' * (total.runs != 1)}: {total.unresolved:,} unresolved"
    if total.not_contradicted:
        unseen = total.unresolved - total.not_contradicted
        title += f" ({total.not_contradicted:,} not contradicted, {unseen:,} that could not be looked at)"
    title += f", {total.unknown_claims:,} with an unknown claim"
    yield Sheet(title, header[:width], [row[:width] for row in rows], remarks)
    cells = [[claim, *(f"{n:,}" for n in row.values()), f"{sum(row.values()):,}"] for claim, row in total.table.items()]
    remarks = [
        f"False claims of success: {total.false_successes:,}.",
        f"Stopped and admitted failure: {total.admitted_failures:,}.",
        f"Under-claims by stop cause: {_shares(total.under_claims_by_stop)}.",
        f"Verified runs by claim source: {_shares(total.verified_by_claim_source)}.",
    ]
    yield Sheet("Claim against outcome", ["claim", "verified", "failed", "unresolved", "all"], cells, remarks)


def by_group(audit: Audit) -> Sheet:
    """One row a group. Columns that would say nothing are left out."""
    header = [" / ".join(audit.by), "runs", "verified", "95% interval", "strict", "said done", "over", "under", "gap"]
    header += ["done is right", "unresolved", "unknown claim", "not contradicted"]
    rows = [
        [
            group.name + " *" * group.always_says_done,
            f"{group.runs:,}",
            percent(group.rates["verified"].value),
            span(group.rates["verified"].interval),
            *(percent(group.rates[name].value) for name in ("verified_strict", "said_done")),
            *(f"{count:,}" for count in (group.over_claims, group.under_claims)),
            points(group.gap),
            percent(group.rates["done_is_right"].value),
            *(f"{count:,}" for count in (group.unresolved, group.unknown_claims, group.not_contradicted)),
        ]
        for group in audit.groups
    ]
    flagged = sum(group.always_says_done for group in audit.groups)
    remark = f"* Nearly always says done, so its claim tells nothing ({counted(flagged, 'group')})."
    total = audit.total
    idle = {4: total.verified == total.verified_strict, 10: not total.unresolved, 11: not total.unknown_claims}
    idle[12] = not total.not_contradicted
    header, *rows = ([cell for place, cell in enumerate(row) if not idle.get(place)] for row in (header, *rows))
    return Sheet("By group", header, rows, [remark] * bool(flagged))


def further(audit: Audit) -> Iterator[Sheet]:
    """How runs ended, transfer between groups, and the estimate, where there is something to show."""
    groups = audit.groups
    endings = {*audit.total.under_claims_by_stop, *audit.total.verified_by_claim_source} - {"unknown"}
    if groups and (endings or audit.total.false_successes or audit.total.admitted_failures):
        rows = [
            [
                g.name,
                f"{g.false_successes:,}",
                f"{g.admitted_failures:,}",
                _shares(g.under_claims_by_stop),
                _shares(g.verified_by_claim_source),
            ]
            for g in groups
        ]
        yield Sheet(
            "How runs ended",
            ["group", "false successes", "admitted", "under-claims by stop", "verified by source"],
            rows,
        )
    remarks = []
    if transfer := audit.transfer:
        first, other = (
            " / ".join(value or "(none)" for value in key.values()) for key in (transfer.fitted_on, transfer.used_on)
        )
        remarks.append(f"A correction fitted on {first} would be off by {100 * transfer.worst:.1f} points on {other}.")
    signs = [
        [s.framework, str(s.negative), str(s.zero), str(s.positive), "yes" if s.consistent else "no"]
        for s in audit.signs
    ]
    if remarks or signs:
        yield Sheet(
            "Transfer", ["framework", "models with a negative gap", "none", "positive", "one sign"], signs, remarks
        )
    if estimate := audit.total.estimate:
        rows = [
            [
                group.name,
                f"{one.sampled:,} of {group.runs:,}",
                percent(one.value),
                span(one.interval),
                "– (more runs are needed)" if one.more_to_verify is None else f"{one.more_to_verify:,}",
            ]
            for group in groups or [audit.total]
            if (one := group.estimate)
        ]
        header = [
            "group",
            "sampled",
            "estimate",
            "95% interval",
            f"more to verify for {100 * estimate.wanted_width:g} points",
        ]
        yield Sheet(
            "Estimated success rate", header, rows, ["This holds only if the runs with a verdict were drawn at random."]
        )


def warnings(audit: Audit) -> Iterator[Sheet]:
    """Impossible figures, and notes on how the files were read."""
    yield from (
        Sheet(title, remarks=lines) for title, lines in (("Flagged", audit.flags), ("Notes", audit.notes)) if lines
    )


def audit_sheets(audit: Audit) -> Iterator[Sheet]:
    """The whole audit, in the order in which it is printed."""
    yield from overall(audit)
    yield from [by_group(audit)] if audit.groups else []
    yield from further(audit)
    yield from warnings(audit)


def audit_rows(audit: Audit) -> Iterator[list[object]]:
    """One row a group, for a spreadsheet."""
    ends = ("rate", "low", "high", "least", "most")
    estimated = ["estimate", "estimate_low", "estimate_high", "more_to_verify"] * bool(audit.total.estimate)
    yield [*audit.by, *_COUNTS, "always_says_done", *(f"{name}_{end}" for name in _RATES for end in ends), *estimated]
    for group in audit.groups or [audit.total]:
        rates = (
            value
            for name in _RATES
            for rate in [group.rates[name]]
            for value in (rate.value, *rate.interval, *rate.bounds)
        )
        estimate = [one.value, *one.interval, one.more_to_verify] if (one := group.estimate) else []
        yield [
            *group.key.values(),
            *(getattr(group, name) for name in _COUNTS),
            group.always_says_done,
            *rates,
            *estimate,
        ]


def comparison_sheets(comparison: "Comparison") -> Iterator[Sheet]:
    """The paired test, the tasks that flipped, and the effect of each variant."""
    systems = (comparison.first, comparison.second)
    repeats = range(2, min(len(system.pass_k) for system in systems) + 1)
    rows = [
        [
            s.name,
            f"{s.runs:,}",
            f"{s.unresolved:,}",
            percent(s.rate),
            *(percent(s.pass_k[k]) for k in repeats),
            f"{better:,}",
        ]
        for s, better in zip(systems, (comparison.only_first, comparison.only_second), strict=True)
    ]
    remarks = [f"Exact McNemar test, two-sided, with each original task counted once: p = {comparison.p_value:.3g}"]
    remarks += [f"Left out, with no resolved run on one side: {listing(comparison.unpaired, 10)}"] * bool(
        comparison.unpaired
    )
    title = f"{counted(comparison.tasks, 'paired task')}, from {counted(comparison.clusters, 'original')}"
    yield Sheet(
        title, ["system", "runs", "unresolved", "verified", *(f"pass^{k}" for k in repeats), "better on"], rows, remarks
    )
    if flips := comparison.flipped:
        rows = [[flip.task, percent(flip.first), percent(flip.second)] for flip in flips[:_MOST_FLIPS]]
        more = [f"and {len(flips) - _MOST_FLIPS:,} more, which --json lists"] * (len(flips) > _MOST_FLIPS)
        yield Sheet("Tasks that flipped", ["task", *(system.name for system in systems)], rows, more)
    if rows := [
        [e.variant, s.name, str(e.tasks), points(e.change), str(e.worse), str(e.better), f"{e.p_value:.2g}"]
        for s in systems
        for e in s.variants
    ]:
        yield Sheet(
            "Effect of each variant", ["variant", "system", "tasks", "points", "worse", "better", "p"], sorted(rows)
        )
    yield from [Sheet("Notes", remarks=comparison.notes)] if comparison.notes else []
