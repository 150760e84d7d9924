"""The whole audit: every group's measures, and whether one group's error says anything about another's."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from postcond._util.decoding import value_of
from postcond._util.text import cut
from postcond.audit.columns import FACTS, plain
from postcond.audit.database import Cell, ReadOptions, RunTable, opened
from postcond.audit.measures import Facts, Measures, measure, said_done_claims

VERSION = 1
MOST_IN_A_MATRIX = 60
MOST_DISPUTED = 2_000

_NOT_CONTRADICTED = "not_contradicted"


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


def audit(
    paths: Sequence[Path],
    by: Sequence[str] = (),
    reading: ReadOptions = ReadOptions(),  # noqa: B008 - a tuple
    *,
    counts_admitted: bool = False,
    width: float | None = None,
    lists_disputed: bool = False,
) -> Audit:
    """Measure the runs under these paths, in all and by group. `width` asks for an estimate of the success rate."""
    by = list(dict.fromkeys(map(plain, by)))
    with opened(paths, list(dict.fromkeys(("framework", "model", _NOT_CONTRADICTED, *by))), reading) as store:
        store.require(by)

        def measured(fields: Sequence[str], width: float | None) -> list[Measures]:
            groups: defaultdict[tuple[str | None, ...], Counter[Facts]] = defaultdict(Counter)
            watched: Counter[tuple[str | None, ...]] = Counter()
            for cell, runs in store.cells.items():
                groups[_key(store, cell, fields)][cell[1:]] += runs
                [mark] = _key(store, cell, [_NOT_CONTRADICTED])
                watched[_key(store, cell, fields)] += runs * (
                    cell.outcome == "unresolved" and plain(mark) in ("true", "1")
                )
            ordered = sorted(groups, key=lambda key: [(value is None, value or "") for value in key])
            return [
                replace(
                    measure(dict(zip(fields, key, strict=True)), groups[key], counts_admitted, width),
                    not_contradicted=watched[key],
                )
                for key in ordered
            ]

        groups = measured(by, width) if by else []
        disputed = _disputed(store, by, groups, counts_admitted) if lists_disputed else []
        signs = _signs(measured(["framework", "model"], None))
        [total] = measured([], width)
        return Audit(
            VERSION, by, counts_admitted, total, groups, _transfer(groups), signs, store.flags, store.notes, disputed
        )


def _key(store: RunTable, cell: Cell, fields: Sequence[str]) -> tuple[str | None, ...]:
    return tuple(getattr(cell, field) if field in FACTS else cell.labels[store.labels.index(field)] for field in fields)


def _transfer(groups: Sequence[Measures]) -> Transfer | None:
    known = sorted(((group.gap, place) for place, group in enumerate(groups) if group.gap is not None))
    if len(known) < 2:
        return None
    (low, lowest), (high, highest) = known[0], known[-1]
    gaps = [group.gap for group in groups]
    is_small = len(groups) <= MOST_IN_A_MATRIX
    errors = [[None if a is None or b is None else b - a for b in gaps] for a in gaps] if is_small else None
    return Transfer(high - low, groups[lowest].key, groups[highest].key, errors)


def _signs(pairs: Sequence[Measures]) -> list[Sign]:
    gaps: defaultdict[str, list[float]] = defaultdict(list)
    for pair in pairs:
        if (framework := pair.key["framework"]) and pair.key["model"] and pair.gap is not None:
            gaps[framework].append(pair.gap)
    return [
        Sign(
            name, sum(gap < 0 for gap in some), some.count(0), sum(gap > 0 for gap in some), min(some) * max(some) >= 0
        )
        for name, some in gaps.items()
        if len(some) > 1
    ]


def _disputed(store: RunTable, by: Sequence[str], groups: Sequence[Measures], counts_admitted: bool) -> list[Disputed]:
    said = said_done_claims(counts_admitted)
    pairs = [(claim, "failed" if claim in said else "verified") for claim in ("success", "done", "failure", "none")]
    places = {tuple(group.key.values()): place for place, group in enumerate(groups)}
    parts = len({cell.labels for cell in store.cells})
    disputed = []
    for cell, row in store.runs_with(pairs, max(1, MOST_DISPUTED // (2 * parts))):
        findings = []
        with suppress(msgspec.DecodeError):
            findings = value_of(row["findings"] or "[]", any_depth=True)
        answer, reason = (row[field] and cut(row[field], 1_000) for field in ("answer", "reason"))
        group = places.get(_key(store, cell, by), 0)
        disputed.append(Disputed(group, row["run"], row["task"], *cell[1:], answer, reason, findings[:10]))
    return disputed
