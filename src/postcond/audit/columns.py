"""Which column of a table is which field, and which of its words is which value."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from enum import StrEnum

from postcond._util.errors import InputError
from postcond._util.text import listing, normalise, quote
from postcond.evidence import Verdict
from postcond.matching.vocabulary.logs import COLUMN_NAMES
from postcond.runs.record import Claim, ClaimSource, Stop

FACTS: Mapping[str, type[StrEnum]] = {"claim": Claim, "claim_source": ClaimSource, "stop": Stop, "outcome": Verdict}
MISSING = {"claim": "unknown", "claim_source": "unknown", "stop": "unknown", "outcome": "unresolved"}
NAMES = ("run", "task", "model", "framework", "variant_of")
JOINT = ("done_and_verified", "done_and_verified_rate", "over_claims", "under_claims", "agreement", "agreement_rate")
"""Any one of these, with the two totals, fixes the whole table of claim against outcome."""
COUNTS = ("runs", "verified", "verified_rate", "failed", "unresolved", "said_done", "said_done_rate", *JOINT)


def plain(name: object) -> str:
    """A name or a word, apart from case and from what stands between its parts."""
    return re.sub(r"[\s_-]+", "_", normalise(str(name)).lower())


class Columns:
    """Finds fields under their usual names and under those that --map gives."""

    def __init__(self, maps: Sequence[str] = ()) -> None:
        """Each of `maps` is FIELD=COLUMN, or FIELD:WORD=VALUE."""
        self.mapped: dict[str, str] = {}
        self._words: dict[tuple[str, str], str] = {}
        for entry in maps:
            left, equals, right = entry.rpartition("=")
            field, colon, word = left.partition(":")
            if not equals or not field or not right:
                raise InputError(f"--map takes FIELD=COLUMN or FIELD:WORD=VALUE, not {quote(entry)}")
            if colon:
                if plain(right) not in tuple(FACTS.get(plain(field), ())):
                    choices = listing(FACTS.get(plain(field), FACTS), 9)
                    raise InputError(
                        f"--map {entry}: {quote(right if plain(field) in FACTS else field)} is not one of {choices}"
                    )
                self._words[plain(field), plain(word)] = plain(right)
            elif plain(field) not in (*FACTS, *NAMES, *COUNTS) and plain(right) in (*FACTS, *NAMES, *COUNTS):
                self.mapped[plain(right)] = field
            else:
                self.mapped[plain(field)] = right

    def find(self, field: str, header: Iterable[str]) -> list[str]:
        """The columns that hold a field. There are several only where rows spell its name differently."""
        header = list(header)
        for name in (*([self.mapped[field]] if field in self.mapped else ()), field, *COLUMN_NAMES.get(field, ())):
            if found := [column for column in header if plain(column) == plain(name)]:
                return found
        return []

    def known(self, header: Sequence[str]) -> int:
        """How many of our fields this header has."""
        return sum(bool(self.find(field, header)) for field in {*FACTS, *NAMES, *COUNTS, *self.mapped})

    def are_counts(self, header: Sequence[str]) -> bool:
        """Whether each row sums up many runs, as in a published table."""
        has_counts = any(self.find(field, header) for field in COUNTS[1:])
        return (
            has_counts
            and bool(self.find("runs", header))
            and not (self.find("outcome", header) or self.find("claim", header))
        )

    def value(self, field: str, word: str | None) -> str | None:
        """None for a word that means nothing here."""
        spelled = plain(word or "")
        number = re.sub(r"^(\d+)[.,]0+$", r"\1", spelled)
        if mapped := self._words.get((field, spelled)) or self._words.get((field, number)):
            return mapped
        return MISSING[field] if not spelled else spelled if spelled in tuple(FACTS[field]) else None

    def advice(self, field: str, word: str) -> str:
        """The message for a word that `value` does not know."""
        values = [value.value for value in FACTS[field]]
        near = get_close_matches(plain(word), values, n=1, cutoff=0.7)
        meaning = f"--map {field}:{normalise(word)[:40]}={near[0] if near else 'VALUE'}"
        return (
            f"{quote(word)} is not a known {field}; use one of {', '.join(values)}, or say what it means with {meaning}"
        )
