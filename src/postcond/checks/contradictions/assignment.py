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
from postcond.matching.vocabulary.secret_fields import SECRET_WORDS

MOST_VALUES = 50

_SECRET = re.compile(rf"(?:^|\W)(?:{'|'.join(SECRET_WORDS)})(?: (?:is|to|ist|lautet))?[ :=]*$", re.IGNORECASE)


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
        found = (one for one in QUOTED.finditer(self.text) if not _SECRET.search(self.text[: one.start()][-40:]))
        quoted = (one[one.lastindex or 0].rstrip(".,") for one in found)
        others = (one for one in quoted if not any(is_value(one, value) for value in self.values))
        texts = (normalise(one) for one in (*self.values, *others))
        return tuple(dict.fromkeys(text for text in texts if any(map(str.isalnum, text))))[:MOST_VALUES]

    @property
    def labelled_words(self) -> tuple[dict[str, str], ...]:
        """What follows a word such as "password", if it is quoted or is more than letters. A receipt masks that."""
        spans = [(one.start(), one[one.lastindex or 0]) for one in QUOTED.finditer(self.text)]
        words = re.finditer(r"[^\s\"']*[^\s\w\"'.,:]\S*\w|\w*\d\w*", self.text)
        spans += [(one.start(), one[0]) for one in words]
        return tuple({"password": text} for start, text in spans if _SECRET.search(self.text[:start][-40:]))

    @property
    def must_write(self) -> bool:
        return bool(self.values) if self.writes is None else self.writes

    @property
    def speaks_of_removing(self) -> bool:
        return self.says(REMOVING)

    def says(self, words: re.Pattern[str]) -> bool:
        """Whether the instruction has one of the words, outside what it quotes."""
        return bool(words.search(QUOTED.sub("", self.text)))
