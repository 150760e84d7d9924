"""`--estimate`: the success rate of all runs, from a sample that has to be random.

There are two kinds of sample. People may have labelled runs that were drawn from the unresolved ones. Or only some
runs were graded at all. The runs that a grader happened to decide are no sample: it leaves the hard ones open.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence

from postcond._util.errors import InputError
from postcond._util.text import counted
from postcond.audit.counts import Cell
from postcond.audit.database import RunTable
from postcond.audit.labels import PersonLabel, consensus, draw_key
from postcond.audit.measures import Estimate
from postcond.stats.clusters import ClusterSums
from postcond.stats.stratified import Stratum, more_to_verify, stratified

_MOST_UNSURE = 0.2
"""Of a sample. Beyond this, the rest of it says too little for a single figure."""
_FEWEST_IN_A_STRATUM = 2
_FEWEST_ALIKE = 5
_TRIED = (
    "f_outcome = 'unresolved' AND (d_reason <> '' OR d_findings NOT IN ('', '[]') OR d_checks_met <> ''"
    " OR lower(d_not_contradicted) IN ('true', '1'))"
)


def estimates(
    table: RunTable,
    labels: Mapping[str, Sequence[PersonLabel]],
    groupings: Sequence[Callable[[Cell], Hashable]],
    said: Collection[str],
    width: float,
) -> list[dict[Hashable, Estimate]]:
    """For each way to group the runs, each group's estimate. Raises InputError if there is no random sample."""

    def stratum_of(cell: Cell) -> str:
        return "unknown" if cell.claim == "unknown" else "said" if cell.claim in said else "unsaid"

    drawn = _drawn(table, labels)
    tried = Counter[Cell]() if drawn else table.cells_where(_TRIED)
    if not drawn:
        _require_a_sample(table, tried, groupings[-1])
    results = []
    for group_of in groupings:
        tallies: dict[Hashable, dict[str, Counter[str]]] = {}
        for cell, runs in table.counts.cells.items():
            tally = tallies.setdefault(group_of(cell), {}).setdefault(stratum_of(cell), Counter())
            tally.update({cell.outcome: runs, "unsure": tried[cell]})
        for run, cell in _labelled_so_far(drawn, labels, group_of).items():
            word = consensus(labels.get(run, ()))
            tallies[group_of(cell)][stratum_of(cell)]["unsure" if word == "split" else word] += 1
        by_task = table.counts.by_task(group_of, lambda _: ((0, 1),))
        results.append(
            {
                key: _estimate(list(tally.values()), by_task[key][1][0], width, from_labels=bool(drawn))
                for key, tally in tallies.items()
            }
        )
    return results


def _estimate(tallies: Sequence[Counter[str]], sums: ClusterSums, width: float, *, from_labels: bool) -> Estimate:
    decided = [
        Stratum(one["verified"] + one["failed"], one["verified"] + one["failed"], one["verified"]) for one in tallies
    ]
    if from_labels:
        sample = [
            Stratum(one["unresolved"], one["pass"] + one["fail"] + one["unsure"], one["pass"], one["unsure"])
            for one in tallies
            if one["unresolved"]
        ]
        if any(one.sampled - one.unsure < min(one.runs, _FEWEST_IN_A_STRATUM) for one in sample):
            sample = [Stratum(*map(sum, zip(*sample, strict=True)))]
        strata = decided + sample
    else:
        strata = sample = [
            Stratum(runs + one["unresolved"], runs + one["unsure"], verified, one["unsure"])
            for one, (runs, _, verified, _) in zip(tallies, decided, strict=True)
        ]
    value, low, high = stratified(strata, sums.least_effective_n)
    sampled, unsure = sum(one.sampled for one in sample), sum(one.unsure for one in sample)
    if sample and (not sampled or unsure > _MOST_UNSURE * sampled):
        value = None
    return Estimate(
        int(sampled), value, (low, high), width, more_to_verify(strata, width, sums.least_effective_n), from_labels
    )


def _require_a_sample(table: RunTable, tried: Counter[Cell], group_of: Callable[[Cell], Hashable]) -> None:
    outcomes = Counter[str]()
    for cell, runs in table.counts.cells.items():
        outcomes[cell.outcome] += runs
    decided, left = outcomes["verified"] + outcomes["failed"], outcomes["unresolved"]
    by_task = table.counts.by_task(group_of, lambda cell: ((int(cell.outcome != "unresolved"), 1),))
    if tried and (tried.total() == left or tried.total() > _MOST_UNSURE * (decided + tried.total())):
        why = f"{counted(tried.total(), 'run')} stayed unresolved although they were graded"
    elif table.states_unresolved and decided >= _FEWEST_ALIKE and decided in (outcomes["verified"], outcomes["failed"]):
        alike = "verified" if outcomes["verified"] else "failed"
        why = f"{counted(left, 'run')} stayed unresolved, and all the {decided:,} others are {alike}"
    elif any(sums.is_uneven for _, [sums] in by_task.values()):
        why = "whether a run has a verdict goes by its task"
    else:
        if table.states_unresolved and decided:
            table.flags.append(
                "warning: some rows say `unresolved`, and are taken for runs that nobody looked at."
                " If a grader left them open, the estimate is wrong: label a sample from `postcond sample` instead"
            )
        return
    low, high = (count / (decided + left) for count in (outcomes["verified"], outcomes["verified"] + left))
    raise InputError(
        f"--estimate needs a random sample, and these verdicts are none: {why}."
        f" All that they show is a rate from {low:.1%} to {high:.1%}.\n"
        "Draw a sample with `postcond sample PATH --from unresolved`, label it in `postcond view PATH`, and ask again"
    )


def _drawn(table: RunTable, labels: Mapping[str, Sequence[PersonLabel]]) -> dict[int, list[tuple[str, Cell]]]:
    """For each seed, the unresolved runs in the order in which it draws them, as far as any has a label from it."""
    last: dict[int, str] = {}
    for run, some in labels.items():
        for seed in {label.sample.seed for label in some if label.sample}:
            last[seed] = max(last.get(seed, ""), draw_key(seed, run))
    drawn = {}
    for seed, end in last.items():
        runs = table.in_drawn_order(seed, only_unresolved=True, up_to=end)
        if any(run in labels for run, _ in runs):
            drawn[seed] = runs
    return drawn


def _labelled_so_far(
    drawn: Mapping[int, Sequence[tuple[str, Cell]]],
    labels: Mapping[str, Sequence[PersonLabel]],
    group_of: Callable[[Cell], Hashable],
) -> dict[str, Cell]:
    """Any start of a random order is a random sample. A run in it that was skipped stays in, and counts as unsure."""
    sample = {}
    for seed, runs in drawn.items():
        reached = set()
        for run, cell in reversed(runs):
            if any(label.sample and label.sample.seed == seed for label in labels.get(run, ())):
                reached.add(group_of(cell))
            if group_of(cell) in reached:
                sample[run] = cell
    return sample
