"""How far a grader agrees with another, or with people, on the same runs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from math import sqrt
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from postcond._util.errors import InputError
from postcond._util.text import counted, listing, quote
from postcond.audit.columns import Columns, plain
from postcond.audit.counts import Share
from postcond.audit.database import ReadOptions, open_runs
from postcond.audit.labels import consensus
from postcond.evidence import Verdict
from postcond.stats.clusters import ClusterSums, originals, rate_interval
from postcond.stats.intervals import Z

VERSION = 1
PEOPLE = "people"
_NAMES = ("task", "model", "framework", "repeat")
_OPINIONS = {"pass": "verified", "fail": "failed"}
_DECIDED = [(ours, theirs) for ours in _OPINIONS.values() for theirs in _OPINIONS.values()]
_FEWEST_IN_A_CELL = 5
_FEWEST_CLUSTERS = 30


class Score(Struct):
    """A figure with its 95% interval, or None where no run bears on it."""

    value: float | None
    interval: tuple[float, float] | None
    runs: int


class Disagreement(Struct):
    """A run that one verified and the other failed."""

    run: str
    grader: str
    reference: str


class Agreement(Struct):
    """The result of `postcond agree`. Its fields are the keys of the JSON."""

    postcond: int
    grader: str
    reference: str
    runs: int
    table: dict[str, dict[str, int]]
    """By the grader's outcome, then by that of the reference."""
    precision: Score
    """Of the runs that the grader verified and the reference decided, those that the reference passes."""
    recall: Score
    """Of the runs that the reference passes, those that the grader verified. One that it left unresolved is missed."""
    agreement: Score
    kappa: Score
    """These two are over the runs that both decided."""
    disagreements: list[Disagreement]
    flags: list[str]
    notes: list[str]


class _Graded(NamedTuple):
    run: str
    names: dict[str, str | None]
    """With `run` if the row has an id of its own."""
    original: str | None
    outcome: str
    other: str | None


def agree(paths: Sequence[Path], other: str | None, options: ReadOptions) -> Agreement:
    """The outcomes of the first path against those of the second; or those of all against the column `other`."""
    notes, flags = list[str](), list[str]()
    if other is not None:
        rows = _read(paths, plain(other), options, notes, flags)
        pairs = [(row, row.other) for row in rows if row.other]
        if left := len(rows) - len(pairs):
            notes.append(f"left out, with no word from {other}: {counted(left, 'run')}")
        names = ("outcome", other)
    elif len(paths) != 2 or paths[0] == paths[1]:
        raise InputError(f"give two paths, the grader's and the reference's; or --with a column, or --with {PEOPLE}")
    else:
        ours, theirs = (_read([path], None, options, notes, flags) for path in paths)
        pairs, names = _paired(ours, theirs, paths, notes), (str(paths[0]), str(paths[1]))
    if not pairs:
        raise InputError(f"no run has a word from {names[1]}")
    return _scored(pairs, *names, flags, notes)


def _read(
    paths: Sequence[Path], other: str | None, options: ReadOptions, notes: list[str], flags: list[str]
) -> list[_Graded]:
    column = [other] if other and other != PEOPLE else []
    with open_runs(paths, [*_NAMES, "run", "variant_of", *column], options) as found:
        found.require(column)
        runs, labels = found.runs_where("true"), found.people_labels() if other == PEOPLE else {}
        notes += found.notes
        flags += found.flags
    if not runs:
        raise InputError(f"{listing(map(str, paths))}: a table of counts does not tell which run got which outcome")
    columns = Columns(options.maps)
    words = {word: columns.value("outcome", word) for _, cell in runs if column and (word := cell.labels[-1])}
    if strange := [(f"the column {quote(other)}", "outcome", word) for word in sorted(words) if not words[word]]:
        raise InputError(columns.advice(strange[:40], len(strange[40:])))
    said = {run: _OPINIONS.get(consensus(some), "unresolved") for run, some in labels.items()}
    if chosen := sum(not any(label.sample for label in labels[run]) for run, _ in runs if run in labels):
        flags.append(f"warning: {chosen:,} of the labelled runs were chosen by a person, and not drawn at random")
    if any(label.sample and label.sample.where for some in labels.values() for label in some):
        flags.append(
            "warning: some labels are on a sample of only a part of the runs, such as the unresolved ones."
            " These figures then do not hold for the grader: draw from all runs with `postcond sample`"
        )
    return [
        _Graded(
            run,
            dict(zip((*_NAMES, "run"), cell.labels, strict=False)),
            cell.labels[len(_NAMES) + 1],
            cell.outcome,
            words.get(cell.labels[-1] or "") if column else said.get(run),
        )
        for run, cell in runs
    ]


def _paired(
    ours: Sequence[_Graded], theirs: Sequence[_Graded], paths: Sequence[Path], notes: list[str]
) -> list[tuple[_Graded, str]]:
    """Two rows are one run if they have the same id, task, model, framework and repeat, as far as both files say."""
    fields = [one for one in ("run", *_NAMES) if all(any(row.names[one] for row in rows) for rows in (ours, theirs))]
    if "run" not in fields and "task" not in fields:
        raise InputError("the two cannot be paired: both need a `run` or a `task`; name yours with --map run=COLUMN")
    keyed: list[dict[tuple[str | None, ...], _Graded]] = [{}, {}]
    for side, rows, path in zip(keyed, (ours, theirs), paths, strict=True):
        for row in rows:
            if (twin := side.setdefault(tuple(row.names[field] for field in fields), row)) is not row:
                raise InputError(
                    f"{path}: {quote(twin.run)} and {quote(row.run)} have the same {listing(fields)},"
                    " and the two files share no other field to pair them by"
                )
    pairs = [(row, keyed[1][key].outcome) for key, row in keyed[0].items() if key in keyed[1]]
    if not pairs:
        examples = " against ".join(quote(list(next(iter(side)))) for side in keyed)
        raise InputError(f"no run has the same {listing(fields)} in both, as in {examples}")
    for side, path in zip(keyed, paths, strict=True):
        if alone := [row.run for key, row in side.items() if key not in keyed[0] or key not in keyed[1]]:
            notes.append(f"left out, as only in {path}: {counted(len(alone), 'run')}: {listing(alone)}")
    return pairs


def _scored(
    pairs: Sequence[tuple[_Graded, str]], grader: str, reference: str, flags: list[str], notes: list[str]
) -> Agreement:
    original = originals((task, row.original or task) for row, _ in pairs if (task := row.names["task"]))
    clusters: defaultdict[str | int, Counter[tuple[str, str]]] = defaultdict(Counter)
    for place, (row, theirs) in enumerate(pairs):
        clusters[original.get(row.names["task"] or "", place)][row.outcome, theirs] += 1
    table = Counter((row.outcome, theirs) for row, theirs in pairs)

    def score(share: Callable[[str, str], Share]) -> Score:
        sums = ClusterSums.of(
            (sum(runs * share(*pair)[0] for pair, runs in some), sum(runs * share(*pair)[1] for pair, runs in some))
            for some in map(Counter.items, clusters.values())
        )
        return Score(sums.y / sums.n, rate_interval(sums), round(sums.n)) if sums.n else Score(None, None, 0)

    agreement = score(lambda ours, theirs: (ours == theirs != "unresolved", "unresolved" not in (ours, theirs)))
    return Agreement(
        postcond=VERSION,
        grader=grader,
        reference=reference,
        runs=len(pairs),
        table={ours.value: {theirs.value: table[ours, theirs] for theirs in Verdict} for ours in Verdict},
        precision=score(
            lambda ours, theirs: (ours == theirs == "verified", ours == "verified" and theirs != "unresolved")
        ),
        recall=score(lambda ours, theirs: (ours == theirs == "verified", theirs == "verified")),
        agreement=agreement,
        kappa=_kappa(table, list(clusters.values()), agreement),
        disagreements=[
            Disagreement(row.run, row.outcome, theirs)
            for row, theirs in pairs
            if {row.outcome, theirs} == {"verified", "failed"}
        ],
        flags=flags,
        notes=notes,
    )


def _kappa(table: Counter[tuple[str, str]], clusters: Sequence[Counter[tuple[str, str]]], agreement: Score) -> Score:
    """Cohen's, with Fleiss's large-sample interval summed by cluster.

    That one fails on few runs, and has no width when two always agree. There the agreement's interval is rescaled.
    """
    if agreement.value is None or agreement.interval is None:
        return agreement
    ours, theirs = (
        {word: sum(table[pair] for pair in _DECIDED if pair[side] == word) / agreement.runs for word, _ in _DECIDED}
        for side in (0, 1)
    )
    if not (apart_by_chance := ours["verified"] * theirs["failed"] + ours["failed"] * theirs["verified"]):
        return Score(None, None, agreement.runs)
    value, low, high = (max(-1.0, 1 - (1 - one) / apart_by_chance) for one in (agreement.value, *agreement.interval))
    sizes = ClusterSums.of((0, sum(cluster[pair] for pair in _DECIDED)) for cluster in clusters)
    if min(table[pair] for pair in _DECIDED) >= _FEWEST_IN_A_CELL and sizes.least_effective_n >= _FEWEST_CLUSTERS:
        # How far one run of each kind moves kappa.
        pull = {(a, b): ((a == b) - (1 - value) * (theirs[a] + ours[b])) / apart_by_chance for a, b in _DECIDED}
        mean = sum(pull[pair] * table[pair] for pair in _DECIDED) / agreement.runs
        squares = sum(sum((pull[pair] - mean) * cluster[pair] for pair in _DECIDED) ** 2 for cluster in clusters)
        half = Z * sqrt(squares) / agreement.runs
        low, high = max(-1.0, value - half), min(1.0, value + half)
    return Score(value, (low, high), agreement.runs)
