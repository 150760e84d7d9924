"""Systems on the same tasks.

A task's variants and repeats rise and fall together, so every interval and test takes them for one cluster. An
unresolved run could be a pass or a failure, so each figure has two ends, and one system is ahead of another only if it
is so at the end that is worst for it. No system gains by timing out.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from math import comb
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

from msgspec import Struct

from postcond._util.errors import InputError
from postcond._util.text import listing, quote
from postcond.audit.columns import plain
from postcond.audit.counts import Cell
from postcond.audit.database import ReadOptions, open_runs
from postcond.audit.measures import OVER_BUDGET, CountedAs, Spending, spending
from postcond.runs.record import Policy
from postcond.stats import mcnemar
from postcond.stats.clusters import ClusterSums, difference_interval, originals, rate_interval
from postcond.stats.intervals import LEVEL

VERSION = 1
MOST_REPEATS = 10
_LABELS = ("task", "variant_of", "variant", "model", "framework")

Ends = tuple[float, float]


class Effect(Struct):
    """How a variant's success rate differs from that of the tasks that it re-renders, among the resolved runs."""

    variant: str
    tasks: int
    change: float
    worse: int
    better: int
    p_value: float
    interval: Ends


class System(Struct):
    """One of those compared. Its rates are over the tasks that all ran, each with the same weight."""

    name: str
    runs: int
    unresolved: int
    rate: float
    """The share that is verified."""
    pass_k: dict[int, float]
    """The chance that k runs of a task are all verified, for as many as every task has."""
    variants: list[Effect]
    bounds: Ends
    """If its unresolved runs all failed, and if they all passed."""
    interval: Ends
    """From the low end for the first bound to the high end for the second."""
    missing: list[str]
    """Tasks that another system ran, and this one did not."""
    cost: Spending | None
    tokens: Spending | None
    runs_compared: int
    """Those that its rates rest on."""
    ranks: tuple[int, int] = (1, 1)
    """The best and the worst place that it could have, at 95%."""
    tied_with: list[str] = []
    """The systems that it cannot be told from."""


class Difference(Struct):
    """The rate of `second` minus that of `first`."""

    first: str
    second: str
    value: float
    bounds: Ends
    interval: Ends
    """As for a system, it reaches over both bounds."""
    interval_at_worst: Ends
    """That of the lower bound alone."""
    worse_tasks: tuple[int, int]
    """On how many tasks `second` did worse: for certain, and at most."""


class Flip(Struct):
    """A task on which two systems' success rates differ, among the resolved runs."""

    task: str
    first: float
    second: float


class Comparison(Struct):
    """The result of `postcond compare`. Its fields are the keys of the JSON."""

    postcond: int
    first: System
    second: System
    """The two that were given, or of more the two with the highest rates. The fields up to `unpaired` are of these."""
    tasks: int
    clusters: int
    only_first: int
    only_second: int
    """The clusters on which each did better, among the resolved runs."""
    p_value: float
    p_value_at_worst: float
    """If the unresolved runs all went against the system that did better."""
    difference: Difference
    flipped: list[Flip]
    unpaired: list[str]
    """Tasks for which one of the two has no resolved run."""
    systems: list[System]
    """In the order given."""
    differences: list[Difference]
    """Of every pair."""
    left_out: list[str]
    """Tasks that not every system ran."""
    unresolved_as: CountedAs
    flags: list[str]
    notes: list[str]
    may_lack_runs: bool = False
    """As in an audit."""


class _Task(NamedTuple):
    original: str
    variant: str | None
    outcomes: Counter[str]

    @property
    def resolved(self) -> int:
        return self.outcomes["verified"] + self.outcomes["failed"]

    @property
    def rate(self) -> Fraction:
        """Among the resolved runs."""
        return Fraction(self.outcomes["verified"], self.resolved)

    @property
    def ends(self) -> Ends:
        runs = self.outcomes.total()
        return self.outcomes["verified"] / runs, (runs - self.outcomes["failed"]) / runs


class _Runs:
    """Those of one system."""

    def __init__(self) -> None:
        self.tasks: dict[str, _Task] = {}
        self.outcomes = Counter[str]()
        """Before the unresolved ones are counted otherwise."""
        self.makers: set[tuple[str | None, ...]] = set()
        """Its models, each with its framework."""
        self.amounts: defaultdict[Cell, Counter[str]] = defaultdict(Counter)

    def add(self, cell: Cell, runs: int, amounts: Counter[str], policy: Policy, unresolved_as: CountedAs) -> None:
        name, original, variant = cell.labels[:3]
        # Over its budget a run cannot pass, whatever could be seen of it.
        found = "failed" if policy is Policy.STRICT and cell.stop in OVER_BUDGET else cell.outcome
        self.outcomes["unresolved" if name is None else found] += runs
        self.makers.add(cell.labels[3 : len(_LABELS)])
        if name is None or (outcome := unresolved_as.outcome(found)) is None:
            return
        variant = variant or name.removeprefix(original).strip("_-/. ") if original else None
        self.tasks.setdefault(name, _Task(original or name, variant, Counter())).outcomes[outcome] += runs
        self.amounts[cell._replace(labels=(name,), outcome=outcome)].update(amounts)


def compare(
    paths: Sequence[Path],
    by: Sequence[str],
    names: Sequence[str],
    options: ReadOptions,
    policy: Policy,
    unresolved_as: CountedAs = CountedAs.BOUNDS,
) -> Comparison:
    """Compare paths, or the values of the fields in `by`. `names` picks some of them, and their order."""
    by = [plain(field) for field in by]
    systems: dict[str, _Runs] = defaultdict(_Runs)
    notes, flags, lost = list[str](), list[str](), list[str]()
    if not by and len(set(paths)) < max(2, len(paths)):
        raise InputError("give two paths or more, one for each system; or --by the field that tells the systems apart")
    for some in [paths] if by else [[path] for path in paths]:
        with open_runs(some, [*_LABELS, *by], options) as table:
            table.require(["task", *by])
            notes, flags, lost = notes + table.notes, flags + table.flags, lost + table.lost
            for cell, runs in table.counts.cells.items():
                name = "/".join(value or "(none)" for value in cell.labels[len(_LABELS) :]) if by else str(some[0])
                systems[name].add(cell, runs, table.counts.amounts.get(cell, Counter()), policy, unresolved_as)
            if nameless := sum(runs for cell, runs in table.counts.cells.items() if cell.labels[0] is None):
                flags.append(f"warning: {nameless:,} of the runs name no task, and are in no rate")
    chosen = list(dict.fromkeys(names)) or (sorted(systems) if by else list(systems))
    if len(chosen) < 2 or not systems.keys() >= set(chosen):
        there = listing(map(quote, sorted(systems)), 30)
        raise InputError(f"it takes two systems or more, which --system can choose; there are {there}")
    result = _Pairing({name: systems[name] for name in chosen}).comparison(unresolved_as)
    for name in chosen:
        if len(makers := {"/".join(filter(None, one)) for one in systems[name].makers} - {""}) > 1:
            flags.append(f"warning: {name} pools the runs of {listing(sorted(makers))}; --by can keep them apart")
    for one in result.systems:
        if one.cost and one.cost.runs < one.runs_compared:
            notes.append(f"the cost of {one.name} is that of {one.cost.runs:,} of its {one.runs_compared:,} runs")
    result.flags, result.notes, result.may_lack_runs = flags, notes, bool(lost)
    return result


class _Pairing:
    """The systems, on the tasks that all of them ran."""

    def __init__(self, systems: Mapping[str, _Runs]) -> None:
        self._systems = systems
        self._all = sorted({task for runs in systems.values() for task in runs.tasks})
        self._tasks = [task for task in self._all if all(task in runs.tasks for runs in systems.values())]
        if not self._tasks:
            some = (f"{name} has {listing(map(quote, runs.tasks), 2) or 'none'}" for name, runs in systems.items())
            raise InputError(f"there is no task that every system has a run of: {'; '.join(list(some)[:5])}")
        self._original = originals(
            (name, task.original) for runs in systems.values() for name, task in runs.tasks.items()
        )
        self._ends = {name: {task: runs.tasks[task].ends for task in self._tasks} for name, runs in systems.items()}

    def comparison(self, unresolved_as: CountedAs) -> Comparison:
        systems = {name: self._system(name) for name in self._systems}
        differences = [self._difference(*pair) for pair in combinations(systems, 2)]
        self._rank(systems)
        first, second = list(systems) if len(systems) == 2 else sorted(systems, key=lambda one: -systems[one].rate)[:2]
        one, other = self._systems[first].tasks, self._systems[second].tasks
        paired = [task for task in self._tasks if one[task].resolved and other[task].resolved]
        better, worse = self._signs((task, one[task].rate - other[task].rate) for task in paired)
        leader, rival = (first, second) if better >= worse else (second, first)
        least, most = self._signs(
            (task, self._ends[leader][task][0] - self._ends[rival][task][1]) for task in self._tasks
        )
        return Comparison(
            postcond=VERSION,
            first=systems[first],
            second=systems[second],
            tasks=len(self._tasks),
            clusters=len({self._original[task] for task in self._tasks}),
            only_first=better,
            only_second=worse,
            p_value=mcnemar(better, worse),
            p_value_at_worst=max(mcnemar(better, worse), mcnemar(least, most)) if least > most else 1.0,
            difference=self._difference(first, second),
            flipped=[Flip(n, float(one[n].rate), float(other[n].rate)) for n in paired if one[n].rate != other[n].rate],
            unpaired=sorted(set(self._all).difference(paired)),
            systems=list(systems.values()),
            differences=differences,
            left_out=sorted(set(self._all).difference(self._tasks)),
            unresolved_as=unresolved_as,
            flags=[],
            notes=[],
        )

    def _sums(self, values: Iterable[tuple[str, float | Fraction]]) -> list[tuple[float, int]]:
        """Each cluster's total and size, from a value for each of its tasks."""
        clusters: defaultdict[str, list[float]] = defaultdict(list)
        for task, value in values:
            clusters[self._original[task]].append(float(value))
        return [(round(sum(some), 12), len(some)) for some in clusters.values()]

    def _over_tasks(self, value: Callable[[str], float]) -> ClusterSums:
        return ClusterSums.of(self._sums((task, value(task)) for task in self._tasks))

    def _signs(self, differences: Iterable[tuple[str, float | Fraction]]) -> tuple[int, int]:
        """How many clusters add up to more than nothing, and how many to less."""
        totals = [total for total, _ in self._sums(differences)]
        return sum(total > 0 for total in totals), sum(total < 0 for total in totals)

    def _lead(self, name: str, over: str) -> ClusterSums:
        """The least by which one system can be ahead of another."""
        own, other = self._ends[name], self._ends[over]
        return self._over_tasks(lambda task: own[task][0] - other[task][1])

    def _difference(self, first: str, second: str) -> Difference:
        least, most = self._lead(second, first), self._lead(first, second)
        pairs = [(self._ends[first][task], self._ends[second][task]) for task in self._tasks]
        return Difference(
            first,
            second,
            sum(other[0] - one[0] for one, other in pairs) / len(pairs),
            (least.y / least.n, -most.y / most.n or 0.0),
            (difference_interval(least)[0], -difference_interval(most)[0]),
            difference_interval(least),
            (sum(other[1] < one[0] for one, other in pairs), sum(other[0] < one[1] for one, other in pairs)),
        )

    def _rank(self, systems: Mapping[str, System]) -> None:
        # A system's rank rests on its comparisons with all the others, so they share the 5% between them.
        z = NormalDist().inv_cdf(1 - (1 - LEVEL) / 2 / (len(systems) - 1))
        beats = {(a, b) for a in systems for b in systems if a != b and difference_interval(self._lead(a, b), z)[0] > 0}
        for name, system in systems.items():
            above, below = (sum(pair[side] == name for pair in beats) for side in (1, 0))
            system.ranks = (1 + above, len(systems) - below)
            system.tied_with = [one for one in systems if one != name and not {(one, name), (name, one)} & beats]

    def _system(self, name: str) -> System:
        runs, ends = self._systems[name], self._ends[name]
        own = [runs.tasks[task].outcomes for task in self._tasks]
        repeats = range(1, min(MOST_REPEATS, *(outcomes.total() for outcomes in own)) + 1)
        pass_k = {k: sum(comb(one["verified"], k) / comb(one.total(), k) for one in own) / len(own) for k in repeats}
        low, high = self._over_tasks(lambda task: ends[task][0]), self._over_tasks(lambda task: ends[task][1])
        # With equal weights for tasks, those that have few runs hold the precision down.
        effective_n = len(own) ** 2 / sum(1 / outcomes.total() for outcomes in own)
        amounts = {cell: sums for cell, sums in runs.amounts.items() if cell.labels[0] in ends}
        return System(
            name=name,
            runs=runs.outcomes.total(),
            unresolved=runs.outcomes["unresolved"],
            rate=pass_k[1],
            pass_k=pass_k,
            variants=self._effects(runs.tasks),
            bounds=(pass_k[1], high.y / high.n if high != low else pass_k[1]),
            interval=(rate_interval(low, effective_n)[0], rate_interval(high, effective_n)[1]),
            missing=[task for task in self._all if task not in runs.tasks],
            cost=spending("cost", amounts),
            tokens=spending("tokens", amounts),
            runs_compared=sum(outcomes.total() for outcomes in own),
        )

    def _effects(self, tasks: Mapping[str, _Task]) -> list[Effect]:
        changes: defaultdict[str, list[tuple[str, Fraction]]] = defaultdict(list)
        for task in tasks.values():
            if task.variant and task.resolved and (original := tasks.get(task.original)) and original.resolved:
                changes[task.variant].append((task.original, task.rate - original.rate))
        effects = []
        for variant, differences in sorted(changes.items()):
            better, worse = self._signs(differences)
            change = float(sum(difference for _, difference in differences) / len(differences))
            interval = difference_interval(ClusterSums.of(self._sums(differences)))
            effects.append(Effect(variant, len(differences), change, worse, better, mcnemar(better, worse), interval))
        return effects
