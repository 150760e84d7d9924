"""A comparison of systems, as sheets."""

from collections.abc import Iterator
from itertools import compress

from postcond._util.text import counted, listing
from postcond.audit.comparing import Comparison, System
from postcond.report.audit_sheets import recounted
from postcond.report.sheets import Sheet, dollars, percent, points, shortened, span, warnings


def comparison_sheets(comparison: Comparison) -> Iterator[Sheet]:
    """The ranking; for two systems, their difference and the tasks that flipped; and the effect of each variant."""
    yield _ranking(comparison)
    if len(comparison.systems) == 2:
        yield from _of_two(comparison)
    if rows := [
        [e.variant, s.name, str(e.tasks), points(e.change), span(e.interval, True), str(e.worse), str(e.better), p]
        for s in comparison.systems
        for e in s.variants
        for p in [f"{e.p_value:.2g}"]
    ]:
        header = ["variant", "system", "tasks", "points", "95% interval", "worse", "better", "p"]
        yield Sheet("Effect of each variant, among resolved runs", header, sorted(rows))
    yield from warnings(comparison.flags, comparison.notes)


def _ranking(comparison: Comparison) -> Sheet:
    systems = sorted(comparison.systems, key=lambda system: (-system.rate, -system.bounds[1]))
    repeats = range(2, min(len(system.pass_k) for system in systems) + 1)
    repeats = range(repeats[-1], repeats[-1] + 1) if repeats and len(systems) > 2 else repeats
    header = ["system", "rank", "verified", "at most", "95% interval", "runs", "unresolved"]
    header += [*(f"pass^{k}" for k in repeats), "cost per success"]
    rows = [
        [
            system.name,
            " to ".join(map(str, sorted(set(system.ranks)))),
            *map(percent, system.bounds),
            span(system.interval),
            f"{system.runs_compared:,}",
            f"{system.unresolved:,}",
            *(percent(system.pass_k[k]) for k in repeats),
            dollars(system.cost.per_verified) if system.cost else "unknown",
        ]
        for system in systems
    ]
    is_open, unresolved = any(one.bounds[0] != one.bounds[1] for one in systems), sum(one.unresolved for one in systems)
    shown = [True, True, True, is_open, True, True, unresolved, *repeats, any(system.cost for system in systems)]
    header, *rows = (list(compress(row, shown)) for row in (header, *rows))
    remarks = ['"At most" is the rate if every unresolved run passed. Intervals and ranks allow for either.'] * is_open
    remarks += recounted(unresolved, comparison.unresolved_as)
    remarks += _ties(systems) if len(systems) > 2 else []
    if comparison.left_out:
        lacks = (f"{one.name} lacks {listing(one.missing, 3)}" for one in systems if one.missing)
        remarks.append(
            f"Left out, as not every system has a run: {counted(len(comparison.left_out), 'task')}; {'; '.join(lacks)}"
        )
    title = f"{counted(comparison.tasks, 'paired task')}, from {counted(comparison.clusters, 'original')}"
    return Sheet(title, header, rows, remarks)


def _ties(systems: list[System]) -> list[str]:
    """Each tie is told once, under the system that is listed first."""
    ties = [
        (system.name, [one.name for one in systems[place + 1 :] if one.name in system.tied_with])
        for place, system in enumerate(systems)
    ]
    return [f"{name} cannot be told from {listing(others, 8)}." for name, others in ties if others]


def _of_two(comparison: Comparison) -> Iterator[Sheet]:
    first, second, difference = comparison.first, comparison.second, comparison.difference
    low, high = difference.interval
    leader = second if low > 0 else first if high < 0 else None
    is_open = difference.bounds[0] != difference.bounds[1]
    remarks = [f"{points(difference.value)} points, with a 95% interval of {span(difference.interval, True)}."]
    remarks += [f"If the unresolved runs go either way: {span(difference.bounds, True)}."] * is_open
    won = counted(comparison.only_first, "original task")
    remarks.append(f"{leader.name} is ahead." if leader else "The two cannot be told apart.")
    remarks.append(
        f"{'Among resolved runs, ' * is_open}{first.name} did better on {won}"
        f" and {second.name} on {comparison.only_second}."
    )
    test = f"Exact McNemar test, two-sided, with each original task counted once: p = {comparison.p_value:.3g}"
    remarks.append(test + f"; with the unresolved runs, up to {comparison.p_value_at_worst:.3g}" * is_open)
    yield Sheet(f"{second.name} minus {first.name}", remarks=remarks)
    if flips := comparison.flipped:
        rows = [[flip.task, percent(flip.first), percent(flip.second)] for flip in flips]
        yield shortened("Tasks that flipped", ["task", first.name, second.name], rows)


def comparison_rows(comparison: Comparison) -> Iterator[list[object]]:
    """One row a system, for a spreadsheet."""
    yield [
        "system",
        "best_rank",
        "worst_rank",
        "rate",
        "most",
        "low",
        "high",
        "runs",
        "unresolved",
        "cost_per_verified",
    ]
    for one in sorted(comparison.systems, key=lambda system: -system.rate):
        cost = one.cost and one.cost.per_verified
        yield [one.name, *one.ranks, *one.bounds, *one.interval, one.runs_compared, one.unresolved, cost]
