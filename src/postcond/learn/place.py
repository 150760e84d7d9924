"""A place where the effect of an action shows.

A row or a field is *exact*: it compares the whole value, and ties it to its record. An item or a line only shows that
some words are there, so the write has to vouch for the value too.
"""

from typing import NamedTuple

from postcond.learn.clue import Clue, Written


class EffectPlace(NamedTuple):
    """A clue, with what it would prove."""

    clue: Clue
    values: frozenset[str] = frozenset()
    """The entered values that it shows."""
    is_exact: bool = False
    counts: bool = False
    """It would notice if the action were done twice, or that would do no harm."""
    record: Written | None = None
    """A check that holds wherever the record is shown at all, with whichever value."""
