"""Two systems on the same tasks.

A task's variants and repeats rise and fall together, so the test counts each original task once: for the system that
did better on it. With one run of each task and no variants, that is McNemar's exact test.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import comb
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from postcond._util.errors import InputError
from postcond._util.text import listing, quote
from postcond.audit.columns import plain
from postcond.audit.database import Cell, ReadOptions, opened
from postcond.runs.record import Policy
from postcond.stats import mcnemar

VERSION = 1
MOST_REPEATS = 10
_LABELS = ("task", "variant_of", "variant")


class Effect(Struct):
    """How a variant's success rate differs from that of the tasks that it re-renders."""

    variant: str
    tasks: int
    change: float
    worse: int
    better: int
    p_value: float


class System(Struct):
    """One side of a comparison."""

    name: str
    runs: int
    unresolved: int
    rate: float
    """Over the paired tasks, each with the same weight."""
    pass_k: dict[int, float]
    """The chance that k runs of a task all pass, for as many as every task has."""
    variants: list[Effect]


class Flip(Struct):
    """A task on which the two systems' success rates differ."""

    task: str
    first: float
    second: float


class Comparison(Struct):
    """The result of `postcond compare`. Its fields are the keys of the JSON."""

    postcond: int
    first: System
    second: System
    tasks: int
    clusters: int
    only_first: int
    only_second: int
    """The clusters on which each did better."""
    p_value: float
    flipped: list[Flip]
    unpaired: list[str]
    """Tasks for which a system has no resolved run."""
    notes: list[str]


class _Task(NamedTuple):
    original: str
    variant: str | None
    outcomes: Counter[str]

    @property
    def resolved(self) -> int:
        return self.outcomes["verified"] + self.outcomes["failed"]

    @property
    def rate(self) -> Fraction:
        return Fraction(self.outcomes["verified"], self.resolved)


def compare(
    paths: Sequence[Path], by: Sequence[str], names: Sequence[str], reading: ReadOptions, policy: Policy
) -> Comparison:
    """Compare two paths, or two values of the fields in `by`. `names` picks two where there are more."""
    by = [plain(field) for field in by]
    systems: dict[str, dict[str, _Task]] = defaultdict(dict)
    notes: list[str] = []
    if not by and (len(paths) != 2 or paths[0] == paths[1]):
        raise InputError("give two paths, one for each system; or --by the field that tells the systems apart")
    for some in [paths] if by else [[path] for path in paths]:
        with opened(some, [*_LABELS, *by], reading) as store:
            store.require(["task", *by])
            notes += store.notes
            for cell, runs in store.cells.items():
                name = "/".join(value or "(none)" for value in cell.labels[len(_LABELS) :]) if by else str(some[0])
                _add(systems[name], cell, runs, policy)
    chosen = list(names) or (sorted(systems) if by else list(systems))
    if len(set(chosen)) != 2 or not systems.keys() >= set(chosen):
        raise InputError(
            f"choose two systems with --system, twice; there are {listing(map(quote, sorted(systems)), 30)}"
        )
    return _compared(chosen, systems[chosen[0]], systems[chosen[1]], notes)


def _add(tasks: dict[str, _Task], cell: Cell, runs: int, policy: Policy) -> None:
    name, original, variant = cell.labels[: len(_LABELS)]
    is_over_budget = policy is Policy.STRICT and cell.stop in ("step_cap", "timeout") and cell.outcome == "verified"
    variant = variant or (name or "").removeprefix(original).strip("_-/. ") if original else None
    task = tasks.setdefault(name or "(no task)", _Task(original or name or "", variant, Counter()))
    task.outcomes["unresolved" if name is None else "failed" if is_over_budget else cell.outcome] += runs


def _compared(
    names: Sequence[str], first: Mapping[str, _Task], second: Mapping[str, _Task], notes: list[str]
) -> Comparison:
    paired = sorted(name for name in first.keys() & second.keys() if first[name].resolved and second[name].resolved)
    if not paired:
        raise InputError("the two systems have no task in common on which both have a resolved run")
    known = {**first, **second}
    better, worse, clusters = _signs((_root(name, known), first[name].rate - second[name].rate) for name in paired)
    one, other = (_system(name, tasks, paired) for name, tasks in zip(names, (first, second), strict=True))
    flipped = [Flip(n, float(first[n].rate), float(second[n].rate)) for n in paired if first[n].rate != second[n].rate]
    unpaired = sorted((first.keys() | second.keys()).difference(paired))
    return Comparison(
        VERSION, one, other, len(paired), clusters, better, worse, mcnemar(better, worse), flipped, unpaired, notes
    )


def _root(name: str, tasks: Mapping[str, _Task]) -> str:
    """The task at the end of a chain of variants. `seen` ends a chain that goes in a circle."""
    seen = {name}
    while name in tasks and (name := tasks[name].original) not in seen:
        seen.add(name)
    return name


def _signs(differences: Iterable[tuple[str, Fraction]]) -> tuple[int, int, int]:
    """How many clusters add up to more than nothing, how many to less, and how many there are."""
    sums: defaultdict[str, Fraction] = defaultdict(Fraction)
    for cluster, difference in differences:
        sums[cluster] += difference
    return sum(one > 0 for one in sums.values()), sum(one < 0 for one in sums.values()), len(sums)


def _system(name: str, tasks: Mapping[str, _Task], paired: Sequence[str]) -> System:
    own = [tasks[task] for task in paired]
    repeats = range(1, min(MOST_REPEATS, *(task.resolved for task in own)) + 1)
    pass_k = {k: sum(comb(t.outcomes["verified"], k) / comb(t.resolved, k) for t in own) / len(own) for k in repeats}
    changes: defaultdict[str, list[tuple[str, Fraction]]] = defaultdict(list)
    for task in tasks.values():
        if task.variant and task.resolved and (original := tasks.get(task.original)) and original.resolved:
            changes[task.variant].append((task.original, task.rate - original.rate))
    effects = []
    for variant, differences in sorted(changes.items()):
        better, worse, _ = _signs(differences)
        change = float(sum(difference for _, difference in differences) / len(differences))
        effects.append(Effect(variant, len(differences), change, worse, better, mcnemar(better, worse)))
    outcomes = sum((task.outcomes for task in tasks.values()), Counter[str]())
    return System(name, outcomes.total(), outcomes["unresolved"], pass_k[1], pass_k, effects)
