"""Whether a column's values are sorted.

A column of numbers or of days is sorted by what they mean. Text is sorted if any usual collation would have it so:
applications differ on case, accents and the numbers inside a name.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

from postcond._util.text import is_partial, normalise
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, agreed
from postcond.matching.shown import Meaning, day_in, number_in

_BLANK = re.compile(r"[-–—\s]*")
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?(?: ?([ap])\.?m\b)?", re.IGNORECASE)
_HAS_A_YEAR_OR_MONTH = re.compile(r"\d{4}|\d[./-]\d\d?[./-]\d")


def is_sorted(texts: Sequence[str], language: str, descending: bool) -> tuple[Verdict, int]:
    """The verdict, and the place of the first value that is out of order. Blanks may stand at either end."""
    filled = [place for place, text in enumerate(texts) if not _BLANK.fullmatch(text)]
    if any(map(is_partial, texts)):
        return UNRESOLVED, 0
    if gaps := [first + 1 for first, second in pairwise(filled) if second > first + 1]:
        return FAILED, gaps[0]
    values = [normalise(texts[place]) for place in filled]

    def first_break(keys: Sequence[Any]) -> int:
        pairs = enumerate(pairwise(keys), 1)
        return next((filled[place] for place, (one, other) in pairs if (one < other if descending else one > other)), 0)

    if orders := _by_meaning(values, language):
        breaks = list(map(first_break, orders))
        return agreed(*(FAILED if one else VERIFIED for one in breaks)), max(breaks)
    breaks = [first_break(list(map(key, values))) for key in _COLLATIONS]
    # "2 days ago" and "900 kB" are in an order that their letters do not show.
    has_units = len(set(values)) > 1 and all(re.match(r"\d[\d.,]* ?[^\W\d]", value) for value in values)
    if has_units and len({re.sub(r"[\d.,]+", "", value) for value in values}) > 1:
        return UNRESOLVED, max(breaks)
    return (FAILED, max(breaks)) if all(breaks) else (VERIFIED, 0)


def _by_meaning(values: Sequence[str], language: str) -> list[list[Any]]:
    """The keys of the values, under each way to read them. Empty unless all are numbers, or all are days."""
    is_days = all(_HAS_A_YEAR_OR_MONTH.search(value) for value in values)
    for read, key in ((number_in, _number), *([(day_in, _moment)] if is_days else [])):
        meanings: list[Meaning] = []
        for value in values:
            meanings.append(meaning := read(value, language))
            if not (meaning.readings and meaning.is_all):
                break
        else:
            return [
                [key(one.readings[end], text) for one, text in zip(meanings, values, strict=True)] for end in (0, -1)
            ]
    return []


def _number(reading: str, text: str) -> object:
    return Decimal(reading)


def _moment(day: str, text: str) -> object:
    if (time := _TIME_OF_DAY.search(text)) is None:
        return day, 0, 0, 0
    hour = int(time[1]) % 12 + 12 * (time[4].lower() == "p") if time[4] else int(time[1])
    return day, hour, int(time[2]), int(time[3] or 0)


def _without_accents(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(char))


def _natural(text: str) -> object:
    parts = re.split(r"(\d{1,60})", _without_accents(text))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


_COLLATIONS: Sequence[Callable[[str], object]] = (
    _natural,
    _without_accents,
    lambda text: re.sub(r"\W", "", _without_accents(text)),
    str.casefold,
    str,
)
