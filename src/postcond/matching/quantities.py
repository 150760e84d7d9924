"""Finding numbers, amounts, dates and durations in what an agent wrote.

Each finder gives the candidates in a text, and for each candidate every way in which it can be read.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import NamedTuple


class Candidate(NamedTuple):
    text: str
    readings: list[str]
    """Equally likely values, as plain decimals or ISO dates. Durations are in seconds."""
    unlikely: tuple[str, ...] = ()
    """Values that the writer may have meant, although they cannot be taken for granted."""
    currencies: frozenset[str] = frozenset()


_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {word: n for n, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SUFFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9, "bn": 10**9}
_WORD = "|".join([*_NUMBER_WORDS, *_SCALES])
_IN_WORDS = re.compile(rf"\b(minus |negative )?((?:{_WORD})\b(?:(?:[ -]| and )(?:{_WORD})\b){{0,20}})", re.I)

_DOLLARS = "USD CAD AUD NZD SGD HKD MXN"
_CURRENCIES = {
    "US$": "USD",
    "CA$": "CAD",
    "C$": "CAD",
    "AU$": "AUD",
    "A$": "AUD",
    "NZ$": "NZD",
    "HK$": "HKD",
    "R$": "BRL",
    "$": _DOLLARS,
    "€": "EUR",
    "£": "GBP",
    "¥": "JPY CNY",
    "₽": "RUB",
    "₹": "INR",
    "₩": "KRW",
    "₺": "TRY",
    "dollar": _DOLLARS,
    "euro": "EUR",
    "pound": "GBP",
    "yen": "JPY",
    "yuan": "CNY",
    "rupee": "INR",
    "zł": "PLN",
    "ruble": "RUB",
    "rouble": "RUB",
    "руб": "RUB",
    "рублей": "RUB",
    "рубля": "RUB",
    "рубль": "RUB",
    "franc": "CHF",
    "kr": "SEK NOK DKK",
    "円": "JPY",
    "元": "CNY",
    "₴": "UAH",
    "₪": "ILS",
}
_CODES = f"{_DOLLARS} EUR GBP JPY CNY RUB INR KRW TRY BRL PLN CHF SEK NOK DKK CZK HUF ZAR AED ILS UAH THB IDR TWD KZT"
_BY_MARK = {mark.lower(): frozenset(codes.split()) for mark, codes in _CURRENCIES.items()}
_BY_MARK |= {code.lower(): frozenset([code]) for code in _CODES.split()}
_MARK = "|".join([f"(?i:{'|'.join(map(re.escape, _CURRENCIES))}|usd|eur|gbp|rub)", *_CODES.split()])
_DIGITS = r"\d{1,3}(?:[ '’]\d{3}(?!\d)){1,8}(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+"
_NUMBER = re.compile(
    rf"(?<![\w.])(?P<sign>[-−–]|(?i:minus |negative ))?(?:(?P<before>{_MARK}) ?)?(?P<inner>[-−–])?(?P<digits>{_DIGITS})"
    rf"(?P<power>[eE][-+]?\d{{1,2}}\b)?(?: ?(?P<scale>{'|'.join(_SCALES)})\b|(?P<suffix>{'|'.join(_SUFFIXES)})\b)?"
    rf"(?: ?(?P<after>{_MARK})s?(?![^\W\d]))?"
)
_GOES_ON = re.compile(r"[-–/:]\d|[²³¼½¾+^]|(?:st|nd|rd|th)\b|[^\W\d]+\d| ?(?:cents?\b|¢)")
_WENT_BEFORE = re.compile(r"(?:\w[-–/]|\d:|\^)$")
_MOST_DIGITS = 60


def numbers(text: str, decimal: str | None = None) -> list[Candidate]:
    """`decimal` is "point" or "comma". Without it, 1,234 is likely a thousand and more, and 1.234 likely is not."""
    return list(_in_digits(text, decimal)) or [_in_words(found) for found in _IN_WORDS.finditer(text)]


def amounts(text: str, decimal: str | None = None) -> list[Candidate]:
    """The numbers that have a currency; or, where none has, all of them."""
    found = numbers(text, decimal)
    return [one for one in found if one.currencies] or found


def _in_digits(text: str, decimal: str | None) -> Iterator[Candidate]:
    for found in _NUMBER.finditer(text):
        scale = _SCALES.get(found["scale"]) or _SUFFIXES.get(found["suffix"], 1)
        sign = -1 if found["sign"] or found["inner"] else 1
        spellings = _spellings(found["digits"], decimal)
        values = [_plain(Decimal(f"{digits}{found['power'] or ''}"), sign * scale) for digits in spellings]
        marks = [_BY_MARK.get(mark.casefold(), frozenset()) for mark in (found["before"], found["after"]) if mark]
        currencies = min(marks, key=len, default=frozenset())
        # Part of a range, a date, a fraction or a code is no number by itself.
        start = found.start()
        if _GOES_ON.match(text, found.end()) or _WENT_BEFORE.search(text[max(0, start - 2) : start]):
            yield Candidate(found[0], [], tuple(values), currencies)
        else:
            yield Candidate(found[0], values[:1], tuple(values[1:]), currencies)


def _plain(value: Decimal, factor: int = 1) -> str:
    # Multiplying rounds to 28 digits, which a long id would not survive.
    return format(value if factor == 1 else value * factor, "f")


def _spellings(digits: str, decimal: str | None) -> list[str]:
    """The digits with a decimal point and no grouping, the likelier reading first."""
    is_grouped = bool(re.search(r"[ '’]", digits))
    digits = re.sub(r"[ '’]", "", digits)
    found = []
    for point, group in [(",", ".")] if decimal == "comma" else [(".", ","), (",", ".")][: 1 if decimal else 2]:
        whole = r"\d*" if is_grouped else rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})"
        if len(digits) <= _MOST_DIGITS and re.fullmatch(rf"{whole}(?:[{point}]\d+)?", digits):
            found.append(digits.replace(group, "").replace(point, "."))
    return list(dict.fromkeys(found))


def _in_words(found: re.Match[str]) -> Candidate:
    total = current = 0
    for word in re.findall(r"[a-z]+", found[2].casefold().replace(" and ", " ")):
        if word in _NUMBER_WORDS:
            value = _NUMBER_WORDS[word]
            if current % (10 if value < 10 else 100) or (current % 100 == 10):
                return Candidate(found[0], [])  # "two three" is not five
            current += value
        elif _SCALES.get(word, 1) <= 100:
            current = (current or 1) * _SCALES.get(word, 1)
        else:
            total, current = total + (current or 1) * _SCALES[word], 0
    number = str((total + current) * (-1 if found[1] else 1))
    # In a sentence, "one" is as often a pronoun.
    is_pronoun = found[0].lower() == "one" and len(found.string.split()) > 2
    return Candidate(found[0], [], (number,)) if is_pronoun else Candidate(found[0], [number])


MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH = rf"(?P<month>{'|'.join(MONTHS)}|sept|{'|'.join(month[:3] for month in MONTHS)})\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?(?!\d)"
_YEAR = r"(?:(?:,? ?|-)(?P<year>\d{4})(?!\d))?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?<!\d)(?P<year>\d{4})[-/.年](?P<month>\d{1,2})[-/.月](?P<day>\d{1,2})(?!\d)",
        r"(?<![\d.])(?P<first>\d{1,2})(?P<mark>[-/.])(?P<second>\d{1,2})(?P=mark)(?P<year>\d{4}|\d\d)(?!\d)",
        rf"(?<![\d:]){_DAY}(?: of |[ -])?{_MONTH}{_YEAR}",
        rf"\b{_MONTH} (?:the )?{_DAY}{_YEAR}",
    )
]
_RANGE_BEFORE = re.compile(r"\d(?:st|nd|rd|th)? ?(?:[-–]|to|and) ?$")
_RANGE_AFTER = re.compile(r" ?(?:[-–]|to|and) ?\d{1,2}(?![\d:])")


def dates(text: str, order: str | None = None, year: int | None = None) -> list[Candidate]:
    """`order` is "dmy" or "mdy", for 03/04/2026. A date with no year may be in `year`, but is not taken to be."""
    candidates = []
    for pattern in _DATES:
        for found in pattern.finditer(text):
            days = list(_days(found.groupdict(), order, year))
            start = found.start()
            in_range = _RANGE_BEFORE.search(text[max(0, start - 10) : start]) or _RANGE_AFTER.match(text, found.end())
            is_sure = found["year"] and not in_range
            candidates.append(Candidate(found[0], days) if is_sure else Candidate(found[0], [], tuple(days)))
        text = pattern.sub("…", text)
    return candidates


def _days(parts: dict[str, str], order: str | None, year: int | None) -> Iterator[str]:
    if "first" in parts:
        order = order or ("dmy" if parts["mark"] == "." else None)
        both = {"dmy": (int(parts["second"]), int(parts["first"])), "mdy": (int(parts["first"]), int(parts["second"]))}
        pairs = [both[order]] if order else list(dict.fromkeys(both.values()))
    else:
        named = [n for n, month in enumerate(MONTHS, 1) if month.startswith(parts["month"].casefold())]
        pairs = [(int(parts["month"]) if parts["month"].isdigit() else sum(named), int(parts["day"]))]
    if parts["year"]:
        year = int(parts["year"])
        year += 0 if len(parts["year"]) == 4 else 1900 if year >= 69 else 2000
    for month, day in pairs:
        with suppress(ValueError):
            yield date(year or 2000, month, day).isoformat()


_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_UNIT = r"weeks?|wks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[wdhms]"
_PART = re.compile(rf"(\d{{1,9}}(?:[.,]\d{{1,9}})?)[ -]?({_UNIT})(?![a-z])\.?")
_DURATION = re.compile(
    r"(?<![\w.:,])(?P<clock>\d{1,3}:[0-5]\d(?::[0-5]\d)?)(?![\d:]| ?[ap]\.?m\b)(?: ?(?P<unit>h|m))?"
    rf"|(?<![\w.:,])(?P<parts>(?:{_PART.pattern}(?:,? and |,? )?){{1,5}})(?P<rest>(?<=h)[0-5]\d\b)?"
)
_ISO_DURATION = re.compile(r"\bp(?=\d|t\d)((?:[\d.]+[wd]){0,2})(?:t((?:[\d.]+[hms]){1,3}))?\b")
_IDIOMS = (
    (r"\bhalf an hour\b", "30 min"),
    (r"\b(?:a )?quarter of an hour\b", "15 min"),
    (r"\ban? (?=week|day|hour|minute)", "1 "),
    (r"(\d) and a half ", r"\1.5 "),
    (r"(\d) (week|day|hour|minute)s? and a half", r"\1.5 \2"),
)


def durations(text: str) -> list[Candidate]:
    text = _ISO_DURATION.sub(lambda found: found[1] + (found[2] or ""), text.lower())
    text = _IN_WORDS.sub(lambda found: "".join(_in_words(found).readings + list(_in_words(found).unlikely)), text)
    for idiom, plain in _IDIOMS:
        text = re.sub(idiom, plain, text)
    candidates = []
    for found in _DURATION.finditer(text):
        if found["clock"]:
            count = sum(int(part) * 60**n for n, part in enumerate(reversed(found["clock"].split(":"))))
            # 1:30 is an hour and a half or a minute and a half, unless a unit follows.
            factors = {"h": [60], "m": [1]}.get(found["unit"], [60, 1]) if found["clock"].count(":") == 1 else [1]
            values = [str(count * factor) for factor in factors]
        else:
            parts = _PART.findall(found["parts"])
            total = sum(Decimal((_spellings(n, None) or ["0"])[0]) * _SECONDS[unit[0]] for n, unit in parts)
            values = [_plain(Decimal(total + 60 * int(found["rest"] or 0)))]
            sizes = [_SECONDS[unit[0]] for _, unit in parts]
            if sizes != sorted(set(sizes), reverse=True):  # "5 min and 10 min" is two durations
                candidates += [one for part in parts for one in durations(" ".join(part))]
                continue
        in_range = _RANGE_BEFORE.search(text[max(0, found.start() - 10) : found.start()])
        shown = found[0].strip(" ,")
        candidates.append(Candidate(shown, [], tuple(values)) if in_range else Candidate(shown, values))
    return candidates
