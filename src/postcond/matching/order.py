"""Whether a column's values are sorted.

A column of numbers or of days is sorted by what they mean. Text is sorted if any usual collation would have it so:
applications differ on case, accents and the numbers inside a name.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from itertools import pairwise, takewhile
from typing import Any

from postcond._util.text import is_partial, normalise
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, agreed
from postcond.matching.shown import day_in, number_in

_BLANK = re.compile(r"[-–—\s]*")
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?(?: ?([ap])\.?m\b)?", re.IGNORECASE)
_HAS_A_YEAR_OR_MONTH = re.compile(r"\d{4}|\d[./-]\d\d?[./-]\d")
_MOST_SAMPLED = 20


def is_sorted(texts: Sequence[str], language: str, descending: bool) -> tuple[Verdict, int]:
    """The verdict, and the place of the first value that is out of order. Blanks may stand at either end."""
    filled = [place for place, text in enumerate(texts) if not _BLANK.fullmatch(text)]
    sample = [texts[place] for place in filled[:: max(1, len(filled) // _MOST_SAMPLED)]]
    is_quantities = 2 * sum(_looks_like_a_quantity(text, language) for text in sample) >= len(sample)
    if is_quantities:
        # Among those, a word such as "n/a" is a blank.
        filled = [place for place in filled if any(map(str.isdigit, texts[place]))]
    if len(filled) < 2 or any(map(is_partial, texts)):
        return UNRESOLVED, 0
    if gaps := [first + 1 for first, second in pairwise(filled) if second > first + 1]:
        return FAILED if _BLANK.fullmatch(texts[gaps[0]]) else UNRESOLVED, gaps[0]
    values = [normalise(texts[place]) for place in filled]

    def first_break(keys: Sequence[Any]) -> int:
        pairs = enumerate(pairwise(keys), 1)
        return next((filled[place] for place, (one, other) in pairs if (one < other if descending else one > other)), 0)

    if is_quantities and (orders := _by_meaning(values, language)):
        breaks = list(map(first_break, orders))
        return agreed(*(FAILED if one else VERIFIED for one in breaks)), max(breaks)
    # "2 days ago", "900 kB" and "Apr 2" are in an order that their letters do not show.
    if is_quantities and len({re.sub(r"\d+", "", value) for value in values}) > 1:
        return UNRESOLVED, 0
    breaks = [first_break(list(map(key, values))) for key in (_COLLATIONS[:1] if is_quantities else _COLLATIONS)]
    return (FAILED, max(breaks)) if all(breaks) else (VERIFIED, 0)


def _looks_like_a_quantity(text: str, language: str) -> bool:
    """It opens with a number, perhaps after a sign or a currency, or has a number and the name of a month."""
    from postcond.matching import cldr  # late: its tables are slow to load

    if not any(map(str.isdigit, text)):
        return False
    words = re.findall(r"[^\W\d]+", text.lower())
    is_number = re.match(r"\W*\d", text) or number_in(text, language).currencies
    return bool(is_number) or any(word in cldr.months(cldr.with_english(language)) for word in words)


def _by_meaning(values: Sequence[str], language: str) -> list[list[Any]]:
    """The keys of the values, under each way to read them. Empty unless all are numbers, all days or all times."""
    if all(_TIME_OF_DAY.fullmatch(value.rstrip(".")) for value in values):
        return [[_moment("", value) for value in values]]
    is_days = all(_HAS_A_YEAR_OR_MONTH.search(value) for value in values)
    for read, key in ((number_in, _number), *([(day_in, _moment)] if is_days else [])):
        meanings = list(
            takewhile(lambda one: one.readings and one.is_all, map(partial(read, language=language), values))
        )
        if len(meanings) == len(values) and len({one.currencies for one in meanings if one.currencies}) < 2:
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
