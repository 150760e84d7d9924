"""Finding dates and durations in what an agent wrote, as `quantities.py` finds numbers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal

from postcond.matching import cldr
from postcond.matching.cldr import ENGLISH, Locales
from postcond.matching.phrasebook import phrase_from, phrase_up_to
from postcond.matching.quantities import IN_WORDS, Candidate, in_words, plain, spellings
from postcond.matching.vocabulary import quantities as words

# Any word will do here, with the vowel signs of Hindi and Thai. CLDR then says whether it is a month.
_MONTH = r"(?P<name>(?:[^\W\d_]|[\u0900-\u0963\u0e31-\u0e4e]){2,20})\.?"
_DAY = rf"(?P<day>\d{{1,2}})(?:{words.AFTER_DAY})?(?!\d)"
_YEAR = rf"(?:(?:,? ?|-| (?:{words.BEFORE_YEAR}) )(?P<year>\d{{4}})(?!\d))?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?<!\d)(?P<year>\d{4})(?:[-/]|[.年년] ?)(?P<month>\d{1,2})(?:[-/]|[.月월] ?)(?P<day>\d{1,2})(?!\d)[日일号]?",
        r"(?<![\d.])(?P<first>\d{1,2})(?P<mark>[-/]|\. ?)(?P<second>\d{1,2})(?P=mark)(?P<year>\d{4}|\d\d)(?!\d)",
        rf"(?<!\d)(?P<year>\d{{4}})\. {_MONTH} {_DAY}",
        rf"(?<![\d:])(?:{words.BEFORE_DAY} )?{_DAY}(?: (?:{words.BEFORE_MONTH}) |[ -])?{_MONTH}{_YEAR}",
        rf"\b{_MONTH} (?:{words.BEFORE_DAY} )?{_DAY}{_YEAR}",
    )
]
_REST_OF_A_DATE = re.compile(
    rf"(?: ?(?:{words.AFTER_YEAR}))?(?:(?:T|,? (?:(?:{words.BEFORE_TIME}) )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
    rf"(?:[-+]\d\d:\d\d)?(?: ?(?:{words.AFTER_TIME})){{0,2}})?",
    re.IGNORECASE,
)
_RANGE_BEFORE = re.compile(rf"\d(?:{words.AFTER_DAY})? ?(?:{words.RANGE}) ?$")
_RANGE_AFTER = re.compile(rf" ?(?:{words.RANGE}) ?\d{{1,2}}(?![\d:])")
_BUDDHIST_ERA = 543


def dates(text: str, order: str | None = None, year: int | None = None, locales: Locales = ENGLISH) -> list[Candidate]:
    """`order` is "dmy" or "mdy", for 03/04/2026. A date with no year may be in `year`, but is not taken to be."""
    candidates = []
    for pattern in _DATES:
        taken = []
        for found in pattern.finditer(text):
            parts = found.groupdict()
            if "name" in parts and parts["name"].lower() not in cldr.months(locales):
                continue
            days = list(_days(parts, order, year, locales))
            start, end = found.span()
            in_range = _RANGE_BEFORE.search(text, max(0, start - 10), start) or _RANGE_AFTER.match(text, end)
            end = rest.end() if (rest := _REST_OF_A_DATE.match(text, end)) else end
            start, is_that_weekday = _with_weekday(text, start, days, locales)
            is_sure = found["year"] and not in_range and is_that_weekday
            candidates.append(Candidate((start, end), days) if is_sure else Candidate((start, end), [], tuple(days)))
            taken.append((start, end))
        # So that a looser pattern does not read part of the same date again.
        letters = list(text)
        for start, end in taken:
            letters[start:end] = "…" * (end - start)
        text = "".join(letters)
    return candidates


def _with_weekday(text: str, start: int, days: list[str], locales: Locales) -> tuple[int, bool]:
    """Where the date starts with the day of the week before it, and whether that day can be right."""
    end = start - len(gap[0]) if (gap := re.search(r"\.?,? $", text[max(0, start - 3) : start])) else 0
    name = phrase_up_to(text, end, cldr.weekdays(locales)) if end else ""
    if not name:
        return start, True
    meant = cldr.weekdays(locales)[name.lower()]
    return end - len(name), any(date.fromisoformat(day).weekday() in meant for day in days)


def _days(parts: dict[str, str], order: str | None, year: int | None, locales: Locales) -> Iterator[str]:
    if "first" in parts:
        order = order or ("dmy" if parts["mark"].startswith(".") else None)
        both = {"dmy": (int(parts["second"]), int(parts["first"])), "mdy": (int(parts["first"]), int(parts["second"]))}
        pairs = [both[order]] if order else list(dict.fromkeys(both.values()))
    else:
        months = sorted(cldr.months(locales)[parts["name"].lower()]) if "name" in parts else [int(parts["month"])]
        pairs = [(month, int(parts["day"])) for month in months]
    if parts["year"]:
        year = int(parts["year"])
        year += 0 if len(parts["year"]) == 4 else 1900 if year >= 69 else 2000
    year = year or 2000
    for month, day in pairs:
        # Thailand writes 2569 for 2026.
        for one in (year, year - _BUDDHIST_ERA) if 2500 <= year < 2700 else (year,):
            with suppress(ValueError):
                yield date(one, month, day).isoformat()


_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_PART = rf"(\d{{1,9}}(?:[.,]\d{{1,9}})?)[ -]?({words.TIME_UNIT})(?![^\W\d])\.?"
_DURATION = re.compile(
    r"(?<![a-z\d.:,])(?:(?P<clock>\d{1,3}:[0-5]\d(?::[0-5]\d)?)(?![\d:]| ?[ap]\.?m\b)"
    rf"(?: ?(?P<unit>{words.TIME_UNIT})\b)?"
    rf"|(?P<parts>{_PART}(?:(?:,? (?:{words.BETWEEN_TIME_UNITS}) |,? )?{_PART}){{0,4}})(?P<rest>(?<=h) ?[0-5]\d\b)?)"
)
_ISO_DURATION = re.compile(r"\bp(?=\d|t\d)((?:[\d.]+[wd]){0,2})(?:t((?:[\d.]+[hms]){1,3}))?\b")


def with_plain_durations(text: str, locales: Locales = ENGLISH) -> str:
    """In lower case, with "PT1H", "an hour" and "1 Stunde" all written as a number and an English unit."""
    text = _ISO_DURATION.sub(lambda found: found[1] + (found[2] or ""), text.lower())
    text = IN_WORDS.sub(lambda found: "".join(in_words(found).readings) or found[0], text)
    for idiom, written in words.DURATION_IDIOMS:
        text = re.sub(idiom, written, text)
    if locales == ENGLISH:
        return text
    units = cldr.time_units(locales)

    def in_english(found: re.Match[str]) -> str:
        name = phrase_from(found[1], 0, units)
        rest = found[1][len(name) :].lstrip(". ")
        return f" {min(units[name])} {rest}" if len(units.get(name, ())) == 1 else found[0]

    return re.sub(r"(?<=\d) ?(\D+)", in_english, text)


def durations(text: str, locales: Locales = ENGLISH) -> list[Candidate]:
    """In seconds. The spans are places in `with_plain_durations(text)`."""
    text = with_plain_durations(text, locales)
    candidates = []
    for found in _DURATION.finditer(text):
        if found["clock"]:
            count = sum(int(part) * 60**n for n, part in enumerate(reversed(found["clock"].split(":"))))
            # 1:30 is an hour and a half or a minute and a half, unless a unit follows.
            factors = {"h": [60], "m": [1]}.get((found["unit"] or " ")[0], [60, 1])
            values = [str(count * factor) for factor in (factors if found["clock"].count(":") == 1 else [1])]
        else:
            parts = list(re.compile(_PART).finditer(text, *found.span("parts")))
            sizes = [_SECONDS[part[2][0]] for part in parts]
            seconds = [Decimal((spellings(part[1], None) or ["0"])[0]) * _SECONDS[part[2][0]] for part in parts]
            if sizes != sorted(set(sizes), reverse=True):  # "5 min and 10 min" is two durations
                candidates += [Candidate(p.span(), [plain(one)]) for p, one in zip(parts, seconds, strict=True)]
                continue
            values = [plain(sum(seconds, Decimal(60 * int(found["rest"] or 0))))]
        in_range = _RANGE_BEFORE.search(text, max(0, found.start() - 10), found.start())
        candidates.append(Candidate(found.span(), [], tuple(values)) if in_range else Candidate(found.span(), values))
    return candidates
