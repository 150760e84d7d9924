"""A check that might go into a contract, with the reason for it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from postcond._util.text import normalise
from postcond.contract.params import literal
from postcond.evidence.bodies import leaves_of
from postcond.learn.layout import Page

LONGEST_TEXT = 120
_OPENING_WORDS = 12

CONTENT_KINDS = frozenset({"field", "value", "prose", "row", "list", "notice"})
"""Kinds of clue that show the page's own content, and not only its shell."""

Written = dict[str, Any]
"""A check as a file has it."""


class Clue(NamedTuple):
    """A proposed check."""

    slot: str
    """The job that it does, as "kind" or "kind:which". Of several for one slot, the first that holds is taken."""
    check: Written
    why: str
    """Our own words, never the page's: they become a comment."""

    @property
    def kind(self) -> str:
        """The part of the slot before the colon."""
        return self.slot.partition(":")[0]


def clue(slot: str, why: str, check: Written) -> Clue:
    """The texts of the check are taken literally."""
    return Clue(slot, _literally(check), why)


def texts_in(clues: Iterable[Clue]) -> list[str]:
    """All the values that their checks have."""
    return [str(leaf) for _, leaf in leaves_of([one.check for one in clues])]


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
    """The longest part of a text that will stay, cut to a length that a person will read."""
    part = normalise(text) if page.volatility.is_stable(text) else page.volatility.longest(text)
    if part and len(part) > LONGEST_TEXT:
        words = part[:LONGEST_TEXT].split()
        return " ".join(words[:-1][:_OPENING_WORDS] or words)
    return part
