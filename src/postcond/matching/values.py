"""Whether a value meets a matcher. A matcher is plain data that `shapes` has validated.

A value that was masked or cut gives `unresolved` wherever the lost part could have decided.
"""

import json
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from postcond._util.text import CUT, MASKED, is_partial, normalise, quote
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, agreed, every, holds, negate, some
from postcond.matching.words import find_words, is_matched, plain

Spec = Any
ABSENT: Any = object()
"""Stands for a field that is not there, which is not the same as null."""

BOUNDS: Mapping[str, tuple[Callable[[Any, Any], bool], str]] = {
    "$min": (operator.ge, "at least"),
    "$max": (operator.le, "at most"),
    "$above": (operator.gt, "above"),
    "$below": (operator.lt, "below"),
}

REFERENCES = ("$captured", "$unchanged", "$changed_by")
"""Operators that stand for a value from elsewhere. It is put in before a check is judged; until then they may hold."""

_DECIMAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ].+)?")
_LOST = re.compile(f"{MASKED}|{CUT}")


@dataclass(frozen=True, slots=True)
class Mode:
    """How to compare, which holds for all the parts of a matcher."""

    as_text: bool = False
    """The value came from a query or a form, where everything is text."""
    ignore_case: bool = False
    exact: bool = False
    """An object may have no fields beyond those named."""
    equal: Callable[[str, str], Verdict] | None = None
    """Replaces text equality, as URLs need."""


PLAIN = Mode()
AS_TEXT = Mode(as_text=True)


def is_operator(spec: Spec) -> bool:
    """Whether it is a matcher such as `{$min: 1}`, and not the fields of an object."""
    return isinstance(spec, dict) and any(key.startswith("$") and key[1:2] != "$" for key in spec)


def match(spec: Spec, value: Any, mode: Mode = PLAIN) -> Verdict:
    """Whether a value, which may be `ABSENT`, meets a matcher."""
    if is_operator(spec):
        if spec.get("$ignore_case"):
            mode = replace(mode, ignore_case=True)
        return every(_apply(key, operand, value, mode) for key, operand in spec.items() if key != "$ignore_case")
    if value is ABSENT:
        return FAILED
    if value == MASKED or spec == MASKED:
        return UNRESOLVED
    if isinstance(spec, dict):
        return _fields(spec, value, mode)
    if isinstance(spec, list):
        items = _items(value, mode)
        if items is None or len(items) != len(spec):
            return FAILED
        return every(match(want, item, mode) for want, item in zip(spec, items, strict=True))
    if mode.as_text and not isinstance(spec, str):
        spec = json.dumps(spec)
    if isinstance(spec, str):
        return _same_text(spec, value, mode) if isinstance(value, str) else FAILED
    # Python holds that True == 1; JSON does not.
    return holds(isinstance(spec, bool) == isinstance(value, bool) and spec == value)


def match_count(spec: Spec, least: int, most: int | None) -> Verdict:
    """The verdict for a count known only to lie between `least` and `most`, which None leaves open."""
    if least == most:
        return match(spec, least)
    # A verdict can change only beside a number that the matcher names.
    beside = {int(number) + step for number in _numbers(spec) for step in (-1, 0, 1)}
    counts = {least, *(n for n in beside if least <= n and (most is None or n <= most))}
    return agreed(*(match(spec, count) for count in counts))


def _numbers(spec: Spec) -> list[float]:
    if isinstance(spec, dict | list):
        return [n for part in (spec.values() if isinstance(spec, dict) else spec) for n in _numbers(part)]
    return [spec] if isinstance(spec, int | float) else []


def _apply(key: str, operand: Spec, value: Any, mode: Mode) -> Verdict:
    if key == "$present":
        return holds((value is not ABSENT) == operand)
    if key == "$capture":
        return holds(value is not ABSENT)
    if key in REFERENCES:
        return UNRESOLVED
    if key == "$not":
        return negate(match(operand, value, mode))
    if key == "$one_of":
        return some(match(option, value, mode) for option in operand)
    if key == "$eq":
        return match(operand, value, replace(mode, exact=True))
    if value is ABSENT:
        return FAILED
    if value == MASKED or operand == MASKED:
        return UNRESOLVED
    if key == "$number":
        if isinstance(value, str):
            return _same_text(operand, value, mode)
        return holds(as_number(value) == Decimal(operand))
    if key == "$subset" and isinstance(operand, dict):
        return _fields(operand, value, replace(mode, exact=False))
    if key in ("$subset", "$any_order"):
        items = _items(value, mode)
        if items is None or (key == "$any_order" and len(items) != len(operand)):
            return FAILED
        return pair_off([[match(want, item, mode) for item in items] for want in operand])
    if key == "$contains":
        return _contains(operand, value, mode)
    if isinstance(value, str) and is_partial(value):
        return UNRESOLVED
    if key == "$pattern":
        return _pattern(operand, value, mode)
    return _bound(BOUNDS[key][0], operand, value)


def _fields(spec: Mapping[str, Spec], value: Any, mode: Mode) -> Verdict:
    if not isinstance(value, dict) or (mode.exact and len(value) > len(spec)):
        return FAILED
    return every(match(want, value.get(field_name(key), ABSENT), mode) for key, want in spec.items())


def field_name(key: str) -> str:
    """A field that itself starts with `$` is written with two."""
    return key[1:] if key.startswith("$$") else key


def _items(value: Any, mode: Mode) -> list[Any] | None:
    if isinstance(value, list):
        return value
    # A form cannot tell a list of one from a single value.
    return [value] if mode.as_text and isinstance(value, str) else None


def _folded(text: str, mode: Mode) -> str:
    return plain(normalise(text)).casefold() if mode.ignore_case else plain(normalise(text))


def _same_text(want: str, text: str, mode: Mode) -> Verdict:
    if mode.equal:
        return mode.equal(want.lower(), text.lower()) if mode.ignore_case else mode.equal(want, text)
    want, text = _folded(want, mode), _folded(text, mode)
    if is_partial(text) or is_partial(want):
        one, other = (_LOST.split(side, maxsplit=1)[0].rstrip() for side in (want, text))
        could_be = (is_partial(text) and one.startswith(other)) or (is_partial(want) and other.startswith(one))
        return UNRESOLVED if could_be else FAILED
    return holds(want == text)


def _contains(words: str, value: Any, mode: Mode) -> Verdict:
    if not isinstance(value, str):
        return FAILED
    # Where text was lost, the word beside the loss may have gone on.
    found = find_words(_LOST.sub("0", normalise(value)), normalise(words), mode.ignore_case)
    return UNRESOLVED if is_partial(words) or (is_partial(value) and found is FAILED) else found


def _pattern(pattern: str, value: Any, mode: Mode) -> Verdict:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return FAILED
    if MASKED in pattern:
        return UNRESOLVED
    try:
        return holds(is_matched(normalise(str(value)), pattern, mode.ignore_case))
    except TimeoutError:
        return UNRESOLVED


def as_number(value: Any) -> Decimal | None:
    """A number, or text that is a plain decimal. Otherwise None."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    text = str(value).strip()
    return Decimal(text) if _DECIMAL.fullmatch(text) else None


def as_moment(value: Any) -> date | None:
    """An ISO date, or a date and time. A time with no offset is read as UTC."""
    if not isinstance(value, str) or not _ISO_DATE.fullmatch(value := value.strip()):
        return None
    try:
        if len(value) == len("2026-01-31"):
            return date.fromisoformat(value)
        moment = datetime.fromisoformat(value)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _bound(within: Callable[[Any, Any], bool], bound: Any, value: Any) -> Verdict:
    if not isinstance(bound, str):
        number = as_number(value)
        if number is not None:
            return holds(within(number, as_number(bound)))
    elif (moment := as_moment(value)) is not None:
        limit = as_moment(bound)
        if isinstance(limit, datetime) and not isinstance(moment, datetime):
            ends = (datetime.combine(moment, time, UTC) for time in (datetime.min.time(), datetime.max.time()))
            return agreed(*(holds(within(end, limit)) for end in ends))
        if isinstance(moment, datetime) and not isinstance(limit, datetime):
            moment = moment.date()
        return holds(within(moment, limit))
    # "1,200" or "03/04/2026" may well be in range; saying that it is not would let `not` pass.
    return UNRESOLVED if isinstance(value, str) and any(map(str.isdigit, value)) else FAILED


def pair_off(verdicts: Sequence[Sequence[Verdict]]) -> Verdict:
    """Whether every row can have a column of its own."""
    if _all_paired([[i for i, v in enumerate(row) if v is VERIFIED] for row in verdicts]):
        return VERIFIED
    return (
        UNRESOLVED if _all_paired([[i for i, v in enumerate(row) if v is not FAILED] for row in verdicts]) else FAILED
    )


def _all_paired(options: Sequence[Sequence[int]]) -> bool:
    # Taking the first match that is free would spend on a loose matcher the only item that a strict one accepts.
    owner: dict[int, int] = {}

    # Kuhn's matching: a row takes a free column, or a taken one whose owner can move to another.
    def place(row: int, tried: set[int]) -> bool:
        for column in sorted(options[row], key=owner.__contains__):
            if column not in tried:
                tried.add(column)
                if column not in owner or place(owner[column], tried):
                    owner[column] = row
                    return True
        return False

    return all(place(row, set()) for row in range(len(options)))


def describe(spec: Spec) -> str:
    """A matcher in words, for a finding."""
    if isinstance(spec, list):
        return "[" + ", ".join(map(describe, spec)) + "]"
    if not isinstance(spec, dict):
        return quote(spec)
    if not is_operator(spec):
        return "{" + ", ".join(f"{quote(field_name(k))[1:-1]}: {describe(v)}" for k, v in spec.items()) + "}"
    words = " and ".join(_describe_one(key, operand) for key, operand in spec.items() if key != "$ignore_case")
    return f"{words} in any case" if spec.get("$ignore_case") else words


def _describe_one(key: str, operand: Spec) -> str:
    if key in ("$number", "$money"):
        return str(operand)
    if key in ("$capture", "$captured"):
        return f"{'anything, captured' if key == '$capture' else 'what was captured'} as {quote(operand)}"
    if key == "$unchanged":
        return "unchanged" if operand else "changed"
    if key == "$changed_by":
        return f"changed by {operand}"
    if key == "$answer":
        return "what the agent answered"
    if key == "$present":
        return "present" if operand else "absent"
    if key == "$any_order":
        return f"{describe(operand)} in any order"
    lead = {"$eq": "", "$not": "not ", "$one_of": "one of ", "$pattern": "matching ", "$contains": "containing "}
    return (f"{BOUNDS[key][1]} " if key in BOUNDS else lead.get(key, "including ")) + describe(operand)


def uses(spec: Spec, key: str) -> bool:
    """Whether an operator occurs anywhere in a matcher."""
    if isinstance(spec, dict):
        return key in spec or any(uses(part, key) for part in spec.values())
    return isinstance(spec, list) and any(uses(part, key) for part in spec)
