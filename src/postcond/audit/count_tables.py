"""Tables of counts or rates, such as a leaderboard, as counts of claim against outcome."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from postcond._util.errors import InputError
from postcond._util.text import normalise, quote
from postcond.audit.columns import COUNTS, JOINT, Columns, plain
from postcond.matching.vocabulary.logs import CHECK_COUNTS, NO_VALUE

Tally = dict[tuple[str, str], int]
"""How many runs have each claim and outcome."""

_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([., '’])\d{3})(?:\1\d{3})*")
_DECIMAL = re.compile(r"(-?\d*)(?:[.,](\d*))?(?:[eE]([-+]?\d\d?))?")


class Impossible(Exception):
    """No set of runs gives these figures."""


def refuse_counts_of_checks(header: Sequence[str], columns: Columns, file: str) -> None:
    """Where a row names a run or a task, `passed` and `total` may count its checks. Only the user knows."""
    found = [columns.find(field, header) for field in ("verified", "runs") if field not in columns.mapped]
    names = [some[0] for some in found if some and plain(some[0]) in CHECK_COUNTS]
    if len(names) == 2 and any(columns.find(field, header) for field in ("run", "task", "repeat")):
        passed, total = names
        raise InputError(
            f"{file}: {quote(passed)} and {quote(total)} could count runs, or the checks of one run."
            f" If a run passes when all its checks do, add --map outcome={passed}/{total}."
            f" If they count runs, add --map runs={total}"
        )


def as_runs(
    rows: Sequence[tuple[int, Mapping[str, Any]]], header: Sequence[str], columns: Columns, file: str, flags: list[str]
) -> Iterator[tuple[int, Mapping[str, Any]]]:
    """A row for each claim and outcome, with their number as `@runs`. Impossible figures are added to `flags`."""
    found = {field: names[0] for field in COUNTS if (names := columns.find(field, header))}
    # What the user has mapped stands in for whatever else could say the same.
    for same in (("verified", "verified_rate"), ("said_done", "said_done_rate"), JOINT):
        if any(found.get(field) and field in columns.mapped for field in same):
            found = {field: name for field, name in found.items() if field not in same or field in columns.mapped}
    texts = [(n, row, {f: normalise(str(row.get(name))) for f, name in found.items()}) for n, row in rows]
    in_percent = {f for _, _, cells in texts for f, text in cells.items() if f.endswith("_rate") and _exceeds_one(text)}
    for number, row, cells in texts:
        where = f"{file}, row {number}"
        given = {field: text for field, text in cells.items() if text.lower() not in NO_VALUE}
        if "runs" not in given:
            raise InputError(f"{where}: the number of runs is missing")
        figures: dict[str, list[int]] = {}
        runs = _count(given.pop("runs"), where, found["runs"])
        problem = None
        for field, text in given.items():
            try:
                value = (
                    _share_of(runs, text, field in in_percent, where, found[field])
                    if field.endswith("_rate")
                    else _count(text, where, found[field])
                )
                figures.setdefault(field.removesuffix("_rate"), []).append(value)
            except Impossible as error:
                problem = problem or str(error)
        tally, fault = _tally(runs, figures)
        if problem or fault:
            name = " / ".join(str(row[c[0]]) for f in ("model", "framework", "run") if (c := columns.find(f, row)))
            flags.append(f"{where}{f' ({name})' if name else ''}: impossible counts: {problem or fault}")
        yield from (
            (number, {**row, "claim": claim, "outcome": outcome, "@runs": n})
            for (claim, outcome), n in tally.items()
            if n
        )


def _exceeds_one(text: str) -> bool:
    found = _DECIMAL.fullmatch(text)
    return bool(found and found[1].strip("-") and float(text.replace(",", ".")) > 1.5)


def _count(text: str, where: str, column: str) -> int:
    if _GROUPED.fullmatch(text):
        return int(re.sub(r"\D", "", text))
    if whole := re.fullmatch(r"(-?\d{1,15})(?:[.,]0+)?", text):
        return int(whole[1])
    raise InputError(
        f"{where}: {quote(column)} is {quote(text)}, which is not a count; a rate goes in a field that ends in _rate"
    )


def _share_of(runs: int, text: str, in_percent: bool, where: str, column: str) -> int:
    digits = text.rstrip("% ")
    found = _DECIMAL.fullmatch(digits)
    if not found or not re.search(r"\d", found[1] + (found[2] or "")):
        raise InputError(f"{where}: {quote(column)} is {quote(text)}, which is not a rate")
    scale = 100 if in_percent or "%" in text else 1
    rate, last_digit = float(digits.replace(",", ".")) / scale, 10 ** (int(found[3] or 0) - len(found[2] or "")) / scale
    count = round(rate * runs)
    if abs(count - rate * runs) > (last_digit / 2 + 1e-9) * runs:
        raise Impossible(f"no number of {runs} runs gives {column} = {text}")
    return count


def _tally(runs: int, figures: Mapping[str, list[int]]) -> tuple[Tally, str | None]:
    """Where the figures cannot be, as much as is still believable, and what is wrong."""
    first = {field: values[0] for field, values in figures.items()}
    unresolved = first.get(
        "unresolved", runs - first["verified"] - first["failed"] if {"verified", "failed"} <= first.keys() else 0
    )
    resolved = runs - unresolved
    verified = first.get("verified", resolved - first["failed"] if "failed" in first else None)
    if verified is None:
        said = first.get("said_done")
        if said is not None and 0 <= said <= runs:
            return {("done", "unresolved"): said, ("none", "unresolved"): runs - said}, None
        return {("unknown", "unresolved"): max(runs, 0)}, None if said is None else f"{said} of {runs} runs said done"
    failed = resolved - verified
    if min(verified, failed, unresolved) < 0 or first.get("failed", failed) != failed:
        return {
            ("unknown", "unresolved"): max(runs, 0)
        }, f"its outcomes, {verified} of them verified, do not add up to {runs} runs"
    rest: Tally = {("unknown", "unresolved"): unresolved}
    unknown = rest | {("unknown", "verified"): verified, ("unknown", "failed"): failed}
    fault = next((f"{field} is both {v[0]} and {v[1]}" for field, v in figures.items() if len(set(v)) > 1), None)
    over, under, said = first.get("over_claims"), first.get("under_claims"), first.get("said_done")
    if said is None and over is not None and under is not None:
        said = over + verified - under
    if said is None:
        if over is None or not 0 <= over <= failed:
            return unknown, fault if over is None else f"{over} over-claims among {failed} failed runs"
        return rest | {
            ("unknown", "verified"): verified,
            ("done", "failed"): over,
            ("none", "failed"): failed - over,
        }, fault
    # With the two totals known, one number is left: the runs that are both verified and said done. Each further
    # figure implies it, and they must agree with each other and lie between what the totals allow.
    implied = {
        "done_and_verified": first.get("done_and_verified"),
        "over_claims": None if over is None else said - over,
        "under_claims": None if under is None else verified - under,
        "agreement": (first["agreement"] + verified + said - resolved) / 2 if "agreement" in first else None,
    }
    least, most = max(0, verified + said - resolved), min(verified, said)
    stated = {field: value for field, value in implied.items() if value is not None}
    stated = stated or ({"its totals": least} if least == most else {})
    possible = [int(value) for value in stated.values() if value == int(value) and least <= value <= most]
    for field, value in stated.items():
        if not possible or value != possible[0]:
            allowed = f"only {possible[0]}" if possible else f"{least} to {most}"
            totals = f"with {verified} verified and {said} said done of {resolved}"
            fault = f"{totals}, {field} makes {value:g} both, where {allowed} can be"
    if not possible:
        return unknown, fault or (f"{said} of {resolved} runs said done" if least > most else None)
    both = possible[0]
    known = {("done", "verified"): both, ("none", "verified"): verified - both, ("done", "failed"): said - both}
    return rest | known | {("none", "failed"): failed - said + both}, fault
