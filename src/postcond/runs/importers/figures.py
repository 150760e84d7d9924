"""Tokens, costs, times and rewards, as other tools write them. What a file does not give is None, never 0."""

from collections.abc import Iterable
from datetime import datetime
from typing import TypeVar

from postcond.evidence.verdict import UNRESOLVED, Verdict, holds
from postcond.runs.importers.documents import at, number

_N = TypeVar("_N", int, float)

_READ = ("input_tokens", "prompt_tokens", "total_input_tokens", "total_prompt_tokens", "n_input_tokens")
_WRITTEN = ("output_tokens", "completion_tokens", "total_output_tokens", "total_completion_tokens", "n_output_tokens")
# Anthropic's API counts these beside its `input_tokens`. Everyone else counts cached tokens within them.
_BESIDE = ("cache_creation_input_tokens", "cache_read_input_tokens")
_ROUNDING = 1e-6


def tokens_in(usage: object) -> int | None:
    """All the tokens in an object that counts them. No call uses none, so 0 is a counter that was never filled."""
    parts = [next(filter(None, (spent(at(usage, key)) for key in keys)), 0) for keys in (_READ, _WRITTEN)]
    parts += [spent(at(usage, key)) or 0 for key in _BESIDE]
    return int(spent(at(usage, "total_tokens")) or sum(parts)) or None


def spent(value: object) -> float | None:
    """An amount above 0. Frameworks write a cost of 0 for a model whose price they do not know."""
    return found if (found := number(value)) and found > 0 else None


def total(amounts: Iterable[_N | None]) -> _N | None:
    """The sum of those that are known, or None if none is."""
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known[1:], known[0]), 12) if known else None


def seconds_between(start: object, end: object) -> float | None:
    """Between two ISO times, or None unless both are such."""
    try:
        return round((datetime.fromisoformat(str(end)) - datetime.fromisoformat(str(start))).total_seconds(), 3)
    except (ValueError, TypeError):
        return None


def verdict_of_reward(value: object) -> Verdict:
    """Partial credit is not success. A reward outside 0 to 1 is on a scale that the file does not give."""
    reward = number(value)
    return UNRESOLVED if reward is None or not 0 <= reward <= 1 + _ROUNDING else holds(reward >= 1 - _ROUNDING)
