"""What is known of a task that has no contract."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from postcond._util.text import normalise
from postcond.checks.base import Cause
from postcond.effects.carrying import is_value
from postcond.matching.vocabulary.actions import QUOTED, REMOVING

MOST_VALUES = 50


class Contradiction(NamedTuple):
    """What "done" would have needed, and what was there."""

    expected: str
    observed: str
    cause: Cause


@dataclass(frozen=True)
class Assignment:
    """`writes` is True if the task has to change something, False if it must not, and None if that is not known."""

    text: str = ""
    writes: bool | None = None
    values: Sequence[str] = ()

    @cached_property
    def sought(self) -> tuple[str, ...]:
        """The values that were given, then those that the text quotes."""
        quoted = (found[found.lastindex or 0].rstrip(".,") for found in QUOTED.finditer(self.text))
        others = (one for one in quoted if not any(is_value(one, value) for value in self.values))
        texts = (normalise(one) for one in (*self.values, *others))
        return tuple(dict.fromkeys(text for text in texts if any(map(str.isalnum, text))))[:MOST_VALUES]

    @property
    def must_write(self) -> bool:
        return bool(self.values) if self.writes is None else self.writes

    @property
    def speaks_of_removing(self) -> bool:
        return self.says(REMOVING)

    def says(self, words: re.Pattern[str]) -> bool:
        """Whether the instruction has one of the words, outside what it quotes."""
        return bool(words.search(QUOTED.sub("", self.text)))
