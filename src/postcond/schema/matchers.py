"""Matchers for contracts written in Python. Each builds what the `$` key of the same name means in a file."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TypeAlias

Matcher: TypeAlias = Mapping[str, object]
TextMatcher: TypeAlias = str | Matcher
NumberMatcher: TypeAlias = int | Matcher
Bound: TypeAlias = float | date | None


def equal(value: object, *, ignore_case: bool = False) -> Matcher:
    """This value; for an object, with no other fields."""
    return _cased({"$eq": value}, ignore_case)


def one_of(*options: object) -> Matcher:
    """Any of these values or matchers."""
    return {"$one_of": list(options)}


def pattern(expression: str, *, ignore_case: bool = False) -> Matcher:
    """A regular expression that the whole value matches."""
    return _cased({"$pattern": expression}, ignore_case)


def contains(words: str, *, ignore_case: bool = False) -> Matcher:
    """Text that holds these whole words."""
    return _cased({"$contains": words}, ignore_case)


def between(min: Bound = None, max: Bound = None, *, above: Bound = None, below: Bound = None) -> Matcher:
    """A number or a date in a range. `min` and `max` are inside it; `above` and `below` are not."""
    bounds = {"$min": min, "$max": max, "$above": above, "$below": below}
    return {key: bound for key, bound in bounds.items() if bound is not None}


def subset(part: Sequence[object] | Mapping[str, object]) -> Matcher:
    """A list that has these items, or an object that has these fields, among others."""
    return {"$subset": part}


def any_order(*items: object) -> Matcher:
    """A list of these items and no others, in any order."""
    return {"$any_order": list(items)}


def other_than(value: object) -> Matcher:
    """Anything that this value or matcher does not match."""
    return {"$not": value}


def present(is_there: bool = True) -> Matcher:
    """A field that is there, whatever its value; or, with False, one that is not."""
    return {"$present": is_there}


def money(amount: str) -> Matcher:
    """An amount with its currency's code, such as "12.50 EUR", however the page writes it."""
    return {"$money": amount}


def capture(name: str) -> Matcher:
    """Any value. The receipt has it in `captured`, under this name."""
    return {"$capture": name}


def captured(name: str) -> Matcher:
    """The value that another check captured under this name."""
    return {"$captured": name}


def unchanged(is_same: bool = True) -> Matcher:
    """The value that was there before the action; or, with False, any other."""
    return {"$unchanged": is_same}


def changed_by(amount: float) -> Matcher:
    """The number that was there before the action, plus this amount."""
    return {"$changed_by": amount}


def answered() -> Matcher:
    """The value that the agent gave as its answer."""
    return {"$answer": True}


def _cased(matcher: Matcher, ignore_case: bool) -> Matcher:
    return {**matcher, "$ignore_case": True} if ignore_case else matcher
