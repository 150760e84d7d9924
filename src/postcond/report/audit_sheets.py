"""An audit, as sheets."""

from collections.abc import Callable, Iterator, Mapping
from itertools import compress

from postcond._util.text import counted, listing
from postcond.audit.auditing import Audit, People
from postcond.audit.measures import CountedAs, Measures, Rate, Spending
from postcond.report.sheets import Figure, Sheet, dollars, percent, points, span, warnings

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
_RECOUNTED = {"fail": "count as failed", "pass": "count as verified", "drop": "are left out"}
_UNKNOWN = "unknown"


def _figure(text: str, group: Measures, measure: str | None = None, **facts: str) -> Figure:
    return Figure.of(text, group.key | facts | ({"is": measure} if measure else {}))


def _count(group: Measures, measure: str) -> str:
    """A count that the files cannot tell is never shown as 0."""
    count, rate = getattr(group, measure), group.rates.get(measure)
    is_unknown = count is None or (rate and rate.value is None and measure != "verified" and group.runs)
    return _UNKNOWN if is_unknown else _figure(f"{count:,}", group, measure)


def recounted(runs: int, unresolved_as: CountedAs) -> list[str]:
    """The remark on what `--unresolved` did, if anything."""
    return [f"Unresolved runs {_RECOUNTED[unresolved_as]}: {runs:,}."] if runs and unresolved_as in _RECOUNTED else []


def _rate_row(name: str, rate: Rate, group: Measures) -> list[str]:
    is_gap = name == "gap"
    measure, whole = ("done_and_verified", "said_done") if name == "done_is_right" else (name, "runs")
    bounds = span(rate.bounds, is_gap) if rate.bounds[0] != rate.bounds[1] else ""
    value = _figure(points(rate.value) if is_gap else percent(rate.value), group, measure)
    if rate.value is None:
        return [_RATES[name], "", _UNKNOWN if getattr(group, whole) or group.unknown_claims else "–", "", bounds]
    runs = "" if is_gap else Figure.joined(_count(group, measure), " of ", _count(group, whole))
    return [_RATES[name], runs, value, span(rate.interval, is_gap), bounds]


def _endings(group: Measures) -> list[str]:
    """Its under-claims by stop cause, and its verified runs by claim source."""

    def shares(counts: Mapping[str, int], measure: str, fact: str) -> str:
        figures = [_figure(f"{name} {count:,}", group, measure, **{fact: name}) for name, count in counts.items()]
        return Figure.joined(*[text for figure in figures for text in (", ", figure)][1:])

    return [
        shares(group.under_claims_by_stop, "under_claims", "stop") or (_UNKNOWN if group.gap is None else "none"),
        shares(group.verified_by_claim_source, "verified", "claim_source") or "none",
    ]


def overall(audit: Audit) -> Iterator[Sheet]:
    """The rates of all runs together, and the table of claim against outcome."""
    total = audit.total
    rows = [_rate_row(name, total.rates[name], total) for name in _RATES]
    header = ["", "runs", "rate", "95% interval", "if the unknowns go either way"]
    width = len(header) - (not any(row[-1] for row in rows))
    remarks = ['Runs that admitted failure count as "said done".'] * audit.counts_admitted
    remarks += ["It nearly always says done, so its claim tells nothing."] * total.always_says_done
    remarks += recounted(total.recounted, audit.unresolved_as)
    if total.runs > 1 and not total.tasks:
        remarks.append("No run names its task, so the intervals take the runs for independent.")
    elif 0 < total.tasks < total.runs:
        remarks.append("The intervals allow for the repeats and variants of a task.")
    tasks = f" of {total.tasks:,} task{'s' * (total.tasks != 1)}" * (0 < total.tasks < total.runs)
    title = [
        _count(total, "runs"),
        f" run{'s' * (total.runs != 1)}{tasks}: ",
        _count(total, "unresolved"),
        " unresolved",
    ]
    if total.not_contradicted:
        unseen = _figure(f"{total.unresolved - total.not_contradicted:,}", total, "unseen")
        title += [
            " (",
            _count(total, "not_contradicted"),
            " not contradicted, ",
            unseen,
            " that could not be looked at)",
        ]
    title += [", ", _count(total, "unknown_claims"), " with an unknown claim"]
    yield Sheet(Figure.joined(*title), header[:width], [row[:width] for row in rows], remarks)
    cells = [
        [
            claim,
            *(_figure(f"{runs:,}", total, claim=claim, outcome=outcome) for outcome, runs in row.items()),
            _figure(f"{sum(row.values()):,}", total, claim=claim),
        ]
        for claim, row in total.table.items()
        if total.false_successes is not None or claim not in ("success", "failure") or any(row.values())
    ]
    by_stop, by_source = _endings(total)
    remarks = [
        Figure.joined("False claims of success: ", _count(total, "false_successes"), "."),
        Figure.joined("Stopped and admitted failure: ", _count(total, "admitted_failures"), "."),
        Figure.joined("Under-claims by stop cause: ", by_stop, "."),
        Figure.joined("Verified runs by claim source: ", by_source, "."),
    ]
    yield Sheet("Claim against outcome", ["claim", "verified", "failed", "unresolved", "all"], cells, remarks)


def by_group(audit: Audit) -> Sheet:
    """One row a group. Columns that would say nothing are left out."""
    header = [" / ".join(audit.by), "runs", "verified", "95% interval", "strict", "said done", "over", "under", "gap"]
    header += ["done is right", "unresolved", "unknown claim", "not contradicted", "verified at most"]
    rows = [
        [
            _figure(group.name + " *" * group.always_says_done, group),
            _count(group, "runs"),
            _figure(percent(group.rates["verified"].value), group, "verified"),
            "" if group.rates["verified"].value is None else span(group.rates["verified"].interval),
            *(_figure(percent(group.rates[name].value), group, name) for name in ("verified_strict", "said_done")),
            *(_count(group, name) for name in ("over_claims", "under_claims")),
            _figure(points(group.gap), group, "gap"),
            _figure(percent(group.rates["done_is_right"].value), group, "done_and_verified"),
            *(_count(group, name) for name in ("unresolved", "unknown_claims", "not_contradicted")),
            percent(group.rates["verified"].bounds[1]),
        ]
        for group in audit.groups
    ]
    flagged = sum(group.always_says_done for group in audit.groups)
    remark = f"* Nearly always says done, so its claim tells nothing ({counted(flagged, 'group')})."
    total = audit.total
    idle = {4: total.verified == total.verified_strict, 10: not total.unresolved, 11: not total.unknown_claims}
    idle |= {12: not total.not_contradicted, 13: not total.unresolved}
    header, *rows = ([cell for place, cell in enumerate(row) if not idle.get(place)] for row in (header, *rows))
    left_open = ["An interval is for the verified runs alone. Any unresolved run may have passed too."] * bool(
        total.unresolved
    )
    return Sheet("By group", header, rows, [remark] * bool(flagged) + left_open)


def _people(people: People) -> Sheet:
    is_split = any(row["split"] for row in people.table.values())
    labels = ["pass", "fail", "unsure", *["split"] * is_split]
    rows = [
        [outcome, *(Figure.of(f"{row[label]:,}", {"outcome": outcome, "is": f"labelled_{label}"}) for label in labels)]
        for outcome, row in people.table.items()
    ]
    seeds = f" (seed {listing(map(str, people.seeds))})" * bool(people.seeds)
    chosen = people.runs - people.from_random_samples
    remarks = [
        f"By {listing(people.by)}. {people.from_random_samples:,} drawn at random{seeds}, {chosen:,} chosen.",
        "Labels change no verdict, and no figure but the estimate.",
    ]
    title = Figure.joined("People's labels, on ", Figure.of(counted(people.runs, "run"), {"is": "labelled"}))
    return Sheet(title, ["outcome", *labels], rows, remarks)


def _spent(audit: Audit) -> Iterator[Sheet]:
    def cells(spent: Spending | None, write: Callable[[float | None], str]) -> list[str]:
        return [write(spent.total), write(spent.per_verified)] if spent else [_UNKNOWN] * 2

    def whole(amount: float | None) -> str:
        return "–" if amount is None else f"{amount:,.0f}"

    total, groups = audit.total, audit.groups or [audit.total]
    header = ["group", "cost", "per verified success", "tokens", "per verified success", "mean progress"]
    shown = [True, total.cost, total.cost, total.tokens, total.tokens, total.progress is not None]
    rows = [[g.name, *cells(g.cost, dollars), *cells(g.tokens, whole), percent(g.progress)] for g in groups]
    header, *rows = (list(compress(row, shown)) for row in (header, *rows))
    remarks = [
        f"The {name} of {spent.runs:,} of {total.runs:,} runs {verb} known, and only those runs are in its figures."
        for name, verb, spent in (("cost", "is", total.cost), ("tokens", "are", total.tokens))
        if spent and spent.runs < total.runs
    ]
    if len(header) > 1:
        yield Sheet("Cost" if total.cost or total.tokens else "Progress", header, rows, remarks)


def further(audit: Audit) -> Iterator[Sheet]:
    """People's labels, cost, how runs ended, transfer between groups and the estimate, as far as there are any."""
    groups = audit.groups
    yield from [_people(audit.people)] if audit.people else []
    yield from _spent(audit)
    endings = {*audit.total.under_claims_by_stop, *audit.total.verified_by_claim_source} - {"unknown"}
    if groups and (endings or audit.total.false_successes or audit.total.admitted_failures):
        rows = [
            [_figure(g.name, g), _count(g, "false_successes"), _count(g, "admitted_failures"), *_endings(g)]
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
        [
            Figure.of(s.framework, {"framework": s.framework}),
            str(s.negative),
            str(s.zero),
            str(s.positive),
            "yes" if s.consistent else "no",
        ]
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
                f"{one.sampled:,} of {group.unresolved if one.from_labels else group.runs:,}",
                percent(one.value),
                span(one.interval),
                "– (more runs or tasks are needed)" if one.more_to_verify is None else f"{one.more_to_verify:,}",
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
        labelled = "From every verdict, and people's labels on a random sample of the unresolved runs."
        remark = (
            labelled if estimate.from_labels else "This holds only if the runs with a verdict were drawn at random."
        )
        yield Sheet("Estimated success rate", header, rows, [remark])


def audit_sheets(audit: Audit) -> Iterator[Sheet]:
    """The whole audit, in the order in which it is printed."""
    yield from overall(audit)
    yield from [by_group(audit)] if audit.groups else []
    yield from further(audit)
    yield from warnings(audit.flags, audit.notes)


def audit_rows(audit: Audit) -> Iterator[list[object]]:
    """One row a group, for a spreadsheet."""
    ends = ("rate", "low", "high", "least", "most")
    estimated = ["estimate", "estimate_low", "estimate_high", "more_to_verify"] * bool(audit.total.estimate)
    named = (f"{name}_{end}" for name in _RATES for end in ends)
    more = ("tasks", "recounted", "cost", "cost_per_verified", "tokens", "tokens_per_verified", "progress")
    yield [*audit.by, *_COUNTS, "always_says_done", *named, *estimated, *more]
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
            group.tasks or None,
            group.recounted,
            *(
                figure
                for one in (group.cost, group.tokens)
                for figure in ((one.total, one.per_verified) if one else (None,) * 2)
            ),
            group.progress,
        ]
