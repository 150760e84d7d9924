"""The whole audit: every group's measures, and whether one group's error says anything about another's."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from postcond._util.decoding import value_of
from postcond._util.text import counted, cut
from postcond.audit.columns import AMOUNTS, FACTS, plain
from postcond.audit.counts import Cell, Counts, Share
from postcond.audit.database import ReadOptions, RunTable, open_runs
from postcond.audit.labels import Opinion, PersonLabel, consensus
from postcond.audit.measures import RATES, CountedAs, Measures, measure, said_done_claims, shares_of, spending
from postcond.audit.places import place_of
from postcond.evidence import Verdict
from postcond.runs.importers.documents import objects
from postcond.stats.clusters import ClusterSums

VERSION = 1
MOST_IN_A_MATRIX = 60
MOST_DISPUTED = 2_000

_NOT_CONTRADICTED = "not_contradicted"

_Key = tuple[str | None, ...]


class Transfer(Struct):
    """An additive correction fitted on one group and used on another is off by the difference of their gaps."""

    worst: float
    fitted_on: dict[str, str | None]
    used_on: dict[str, str | None]
    errors: list[list[float | None]] | None
    """By the group that it is fitted on, then the one that it is used on, in the order of `groups`."""


class Sign(Struct):
    """How many of a framework's models have a gap of each sign."""

    framework: str
    negative: int
    zero: int
    positive: int
    consistent: bool


class Disputed(Struct):
    """A run whose claim and outcome disagree. `group` is an index into the audit's groups."""

    group: int
    run: str
    task: str | None
    claim: str
    claim_source: str
    stop: str
    outcome: str
    answer: str | None
    reason: str | None
    findings: list[dict[str, Any]]
    prompt: str | None
    place: Path | None
    """Its folder or file."""


class People(Struct):
    """What people said of some of the runs. Of the other figures of an audit, only the estimate uses it."""

    runs: int
    by: list[str]
    table: dict[str, dict[str, int]]
    """Runs by their outcome, then by their label."""
    from_random_samples: int
    seeds: list[int]


class Audit(Struct):
    """The result of `postcond audit`. Its fields are the keys of the JSON."""

    postcond: int
    by: list[str]
    counts_admitted: bool
    total: Measures
    groups: list[Measures]
    transfer: Transfer | None
    signs: list[Sign]
    flags: list[str]
    notes: list[str]
    disputed: list[Disputed]
    people: People | None = None
    unresolved_as: CountedAs = CountedAs.BOUNDS
    may_lack_runs: bool = False
    """Some files or folders look like runs that crashed, and are not counted. A flag names them."""


def audit(
    paths: Sequence[Path],
    by: Sequence[str] = (),
    reading: ReadOptions = ReadOptions(),  # noqa: B008 - a tuple
    *,
    counts_admitted: bool = False,
    width: float | None = None,
    lists_disputed: bool = False,
    unresolved_as: CountedAs = CountedAs.BOUNDS,
) -> Audit:
    """Measure the runs under these paths, in all and by group. `width` asks for an estimate of the success rate."""
    by = list(dict.fromkeys(map(plain, by)))
    with open_runs(paths, fields_to_count(by), reading) as table:
        table.require(by)
        result = audit_of(table.counts, by, counts_admitted, unresolved_as)
        opinions = table.people_labels()
        outcomes = table.outcomes_of(opinions) if opinions else {}
        if strays := len(opinions) - len(outcomes):
            table.notes.append(f"left out, as not among these runs: the labels of {counted(strays, 'run')}")
        if 0 < table.counts.with_task < (runs := table.counts.cells.total()):
            alone = f"{runs - table.counts.with_task:,} of {runs:,} runs name no task, and count as independent"
            table.notes.append(f"{alone}; if they are repeats, the intervals are too narrow")
        if width is not None:
            from postcond.audit.estimating import estimates  # late: few audits ask

            groupings = [partial(_key, table.labels, fields=fields) for fields in ([], by)]
            overall, by_group = estimates(table, opinions, groupings, said_done_claims(counts_admitted), width)
            result.total.estimate = overall[()]
            for group in result.groups:
                group.estimate = by_group[tuple(group.key.values())]
        disputed = _disputed(table, by, result.groups, counts_admitted) if lists_disputed else []
        people = labelled_by_people(opinions, outcomes)
        return replace(
            result,
            flags=table.flags,
            notes=table.notes,
            disputed=disputed,
            people=people,
            may_lack_runs=bool(table.lost),
        )


def fields_to_count(by: Sequence[str]) -> list[str]:
    """The fields that an audit by these has to keep apart."""
    return list(dict.fromkeys(("framework", "model", _NOT_CONTRADICTED, *by)))


def audit_of(
    counts: Counts, by: Sequence[str], counts_admitted: bool, unresolved_as: CountedAs = CountedAs.BOUNDS
) -> Audit:
    """From counts whose labels are `fields_to_count(by)`. There has to be a run."""
    labels, said = fields_to_count(by), said_done_claims(counts_admitted)

    def as_counted(cell: Cell) -> Cell | None:
        outcome = unresolved_as.outcome(cell.outcome)
        return Cell((), *cell[1:4], outcome, cell.is_count) if outcome else None

    @cache
    def shares(cell: Cell | None) -> tuple[Share, ...]:
        return shares_of(cell, said) if cell else ((0, 0),) * len(RATES)

    def measured(fields: Sequence[str]) -> list[Measures]:
        group_of = partial(_key, labels, fields=fields)
        groups: defaultdict[_Key, list[Cell]] = defaultdict(list)
        for cell in counts.cells:
            groups[group_of(cell)].append(cell)
        by_task = counts.by_task(group_of, lambda cell: shares(as_counted(cell)))
        ordered = sorted(groups, key=lambda key: [(value is None, value or "") for value in key])
        return [of_group(dict(zip(fields, key, strict=True)), groups[key], *by_task[key]) for key in ordered]

    def of_group(key: dict[str, str | None], given: Sequence[Cell], tasks: int, sums: list[ClusterSums]) -> Measures:
        cells, amounts, watched, unresolved = Counter[Cell](), defaultdict[Cell, Counter[str]](Counter), 0, 0
        for cell in given:
            runs, kind = counts.cells[cell], as_counted(cell)
            unresolved += runs * (cell.outcome == "unresolved")
            if kind:
                cells[kind] += runs
                amounts[kind].update(counts.amounts.get(cell, {}))
                [mark] = _key(labels, cell, [_NOT_CONTRADICTED])
                watched += runs * (kind.outcome == "unresolved" and mark is not None and plain(mark) in ("true", "1"))
        group = measure(key, cells, dict(zip(RATES, sums, strict=True)), counts_admitted)
        cost, tokens, progress = (spending(field, amounts) for field in AMOUNTS)
        group.not_contradicted, group.recounted, group.tasks = watched, unresolved - group.unresolved, tasks
        # Some tools state progress only for the runs that passed.
        mean = progress.total / progress.runs if progress and progress.runs >= group.verified + group.failed else None
        return replace(group, cost=cost, tokens=tokens, progress=mean)

    gaps = Counter[_Key]()
    for cell, runs in counts.cells.items():
        if (kind := as_counted(cell)) and kind.claim != "unknown" and kind.outcome != "unresolved":
            gaps[_key(labels, cell, ["framework", "model"])] += runs * shares(kind)[RATES.index("gap")][0]
    groups, [total] = measured(by) if by else [], measured([])
    result = Audit(VERSION, list(by), counts_admitted, total, groups, _transfer(groups), _signs(gaps), [], [], [])
    return replace(result, unresolved_as=unresolved_as)


def labelled_by_people(labels: Mapping[str, Sequence[PersonLabel]], outcomes: Mapping[str, str]) -> People | None:
    """`outcomes` has those of the labelled runs that are to be counted."""
    if not outcomes:
        return None
    table = {verdict.value: dict.fromkeys((*map(str, Opinion), "split"), 0) for verdict in Verdict}
    for run, outcome in outcomes.items():
        table[outcome][consensus(labels[run])] += 1
    names = sorted({label.by for run in outcomes for label in labels[run]})
    drawn = [seeds for run in outcomes if (seeds := {label.sample.seed for label in labels[run] if label.sample})]
    return People(len(outcomes), names, table, len(drawn), sorted(set[int]().union(*drawn)))


def _key(labels: Sequence[str], cell: Cell, fields: Sequence[str]) -> _Key:
    return tuple(getattr(cell, field) if field in FACTS else cell.labels[labels.index(field)] for field in fields)


def _transfer(groups: Sequence[Measures]) -> Transfer | None:
    known = sorted(((group.gap, place) for place, group in enumerate(groups) if group.gap is not None))
    if len(known) < 2:
        return None
    (low, lowest), (high, highest) = known[0], known[-1]
    gaps = [group.gap for group in groups]
    is_small = len(groups) <= MOST_IN_A_MATRIX
    errors = [[None if a is None or b is None else b - a for b in gaps] for a in gaps] if is_small else None
    return Transfer(high - low, groups[lowest].key, groups[highest].key, errors)


def _signs(by_pair: Mapping[_Key, int]) -> list[Sign]:
    """From over-claims minus under-claims, by framework and model."""
    gaps: defaultdict[str, list[int]] = defaultdict(list)
    for (framework, model), gap in sorted(by_pair.items(), key=lambda pair: pair[0][0] or ""):
        if framework and model:
            gaps[framework].append(gap)
    return [
        Sign(
            name, sum(gap < 0 for gap in some), some.count(0), sum(gap > 0 for gap in some), min(some) * max(some) >= 0
        )
        for name, some in gaps.items()
        if len(some) > 1
    ]


def _disputed(table: RunTable, by: Sequence[str], groups: Sequence[Measures], counts_admitted: bool) -> list[Disputed]:
    said = said_done_claims(counts_admitted)
    pairs = [(claim, "failed" if claim in said else "verified") for claim in ("success", "done", "failure", "none")]
    places = {tuple(group.key.values()): place for place, group in enumerate(groups)}
    parts = len({cell.labels for cell in table.counts.cells})
    disputed = []
    for cell, row in table.runs_with(pairs, max(1, MOST_DISPUTED // (2 * parts))):
        findings = []
        with suppress(ValueError):
            findings = value_of(row["findings"] or "[]", any_depth=True)
        answer, reason, prompt = (row[field] and cut(row[field], 1_000) for field in ("answer", "reason", "prompt"))
        findings = objects(findings)[:10]
        place = place_of(row["home"], row["folder"])
        group = places.get(_key(table.labels, cell, by), 0)
        disputed.append(Disputed(group, row["run"], row["task"], *cell[1:5], answer, reason, findings, prompt, place))
    return disputed
