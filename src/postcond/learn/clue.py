"""A check that might go into a contract, with the reason for it."""

from typing import Any, NamedTuple

from postcond._util.text import normalise
from postcond.contract.params import literal
from postcond.learn.page import Page

LONGEST_TEXT = 120
_OPENING_WORDS = 12

Written = dict[str, Any]
"""A check as a file has it."""


class Clue(NamedTuple):
    slot: str
    """The job that it does, as "kind" or "kind:which". Of several for one slot, the first that holds is taken."""
    check: Written
    why: str
    """Our own words, never the page's: they become a comment."""

    @property
    def kind(self) -> str:
        return self.slot.partition(":")[0]


def clue(slot: str, why: str, check: Written) -> Clue:
    """The texts of the check are taken literally."""
    return Clue(slot, _literally(check), why)


def _literally(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _literally(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return list(map(_literally, value))
    return literal(value) if isinstance(value, str) else value


def whole(page: Page, text: str) -> str | Written | None:
    """A matcher for a whole name: the name itself, or else the part of it that will stay."""
    text = normalise(text)
    if page.volatility.is_stable(text) and len(text) <= LONGEST_TEXT:
        return text or None
    part = phrase(page, text)
    return {"$contains": part} if part else None


def phrase(page: Page, text: str) -> str | None:
    part = normalise(text) if page.volatility.is_stable(text) else page.volatility.longest(text)
    if part and len(part) > LONGEST_TEXT:
        words = part[:LONGEST_TEXT].split()
        return " ".join(words[:-1][:_OPENING_WORDS] or words)
    return part
