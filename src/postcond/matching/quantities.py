"""Finding numbers and amounts of money in what an agent wrote.

A finder gives the candidates in a text, and for each candidate every way in which it can be read. Whether the text
states a candidate, or only mentions it, is for `prose.py` to say.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from postcond.matching import cldr
from postcond.matching.cldr import ENGLISH, Locales
from postcond.matching.phrasebook import phrase_from, phrase_up_to
from postcond.matching.vocabulary import quantities as words
from postcond.matching.vocabulary.quantities import NUMBER_WORDS, SCALE_SUFFIXES, SCALES


class Candidate(NamedTuple):
    """A stretch of text that may be the value."""

    span: tuple[int, int]
    readings: list[str]
    """Equally likely values, as plain decimals or ISO dates. Durations are in seconds."""
    unlikely: tuple[str, ...] = ()
    """Values that the writer may have meant, although they cannot be taken for granted."""
    currencies: frozenset[str] = frozenset()


_WORD = "|".join([*NUMBER_WORDS, *SCALES])
IN_WORDS = re.compile(rf"\b({words.MINUS})?((?:{_WORD})\b(?:(?:[ -]| and )(?:{_WORD})\b){{0,20}})", re.I)

_DIGITS = r"\d{1,3}(?:[ '’]\d{3}(?!\d)){1,8}(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+"
_NUMBER = re.compile(
    rf"(?P<digits>{_DIGITS})(?P<power>[eE][-+]?\d{{1,2}}\b)?"
    rf"(?: ?(?P<scale>{'|'.join(SCALES)})\b|(?P<suffix>{'|'.join(SCALE_SUFFIXES)})\b)?"
)
_SIGN = re.compile(rf"(?<![A-Za-z\d.])(?:[-−–]|{words.MINUS})$", re.IGNORECASE)
_CODE_AFTER = re.compile(r"[A-Z]{3}(?![A-Za-z])")
_CODE_BEFORE = re.compile(r"(?<![A-Za-z])[A-Z]{3}$")
_GOES_ON = re.compile(rf"[-–/:]\d|[²³¼½¾+^]|(?:{words.ORDINAL_ENDING})\b|[A-Za-z]+\d| ?(?:{words.SMALL_CHANGE})")
_WENT_BEFORE = re.compile(r"(?:\w[-–/]|\d[:.]|[A-Za-z^])$")
_MOST_DIGITS = 60


def numbers(text: str, decimal: str | None = None, locales: Locales = ENGLISH) -> list[Candidate]:
    """`decimal` is "point" or "comma". Without it, 1,234 is likely a thousand and more, and 1.234 likely is not."""
    in_digits = list(_in_digits(text, decimal, locales))
    return in_digits or [_with_currency(text, in_words(found), locales) for found in IN_WORDS.finditer(text)]


def amounts(text: str, decimal: str | None = None, locales: Locales = ENGLISH) -> list[Candidate]:
    """The numbers that have a currency; or, where none has, all of them."""
    found = numbers(text, decimal, locales)
    return [one for one in found if one.currencies] or found


def _in_digits(text: str, decimal: str | None, locales: Locales) -> Iterator[Candidate]:
    for found in _NUMBER.finditer(text):
        # The sign may stand on either side of the currency: -$5 and $-5.
        inner = found.start() - (text[max(0, found.start() - 2) : found.start()][1:] in ("-", "−", "–"))
        marked = _with_currency(text, Candidate((inner, found.end()), []), locales)
        has_inner_sign = marked.span[0] < inner < found.start() and not text[inner - 1].isalpha()
        if inner < found.start() and not has_inner_sign:
            marked = _with_currency(text, Candidate(found.span(), []), locales)
        start, end = marked.span
        sign = _SIGN.search(text, max(0, start - 10), start)
        start = sign.start() if sign else start
        factor = SCALES.get(found["scale"]) or SCALE_SUFFIXES.get(found["suffix"], 1)
        factor *= -1 if sign or has_inner_sign else 1
        values = [plain(Decimal(one + (found["power"] or "")), factor) for one in spellings(found["digits"], decimal)]
        # Part of a range, a date, a fraction or a code is no number by itself.
        is_part = _GOES_ON.match(text, end) or _WENT_BEFORE.search(text, max(0, start - 2), start)
        sure = 0 if is_part else 1
        yield Candidate((start, end), values[:sure], tuple(values[sure:]), marked.currencies)


def _with_currency(text: str, number: Candidate, locales: Locales) -> Candidate:
    """The number, widened to take in a currency on either side. Two that disagree are left out, and stay unread."""
    start, end = number.span
    left, right = start - text.endswith(" ", 0, start), end + text.startswith(" ", end)
    marks = []
    if left and not text[left - 1].isdigit():
        table, code = cldr.currencies(locales), _CODE_BEFORE.search(text, max(0, left - 3), left)
        # A name before a number is more often another word: "won 7", "Mark 7".
        mark = phrase_up_to(text, left, table)
        if mark and (not re.fullmatch(r"[A-Za-z ]{3,}", mark) or mark.lower() in words.OTHER_CURRENCY_MARKS):
            marks, start = [table[mark.lower()]], left - len(mark)
        elif code and code[0] in cldr.currency_codes():
            marks, start = [frozenset([code[0]])], code.start()
    if text[right:].strip(".,") and not text[right].isdigit():
        table, code = cldr.currencies(locales), _CODE_AFTER.match(text, right)
        if mark := phrase_from(text, right, table):
            marks, end = [*marks, table[mark.lower()]], right + len(mark)
        elif code and code[0] in cldr.currency_codes():
            marks, end = [*marks, frozenset([code[0]])], code.end()
    agreed = frozenset.intersection(*marks) if marks else frozenset()
    return number._replace(span=(start, end), currencies=agreed) if agreed else number


def plain(value: Decimal, factor: int = 1) -> str:
    """The product, with no exponent."""
    # Multiplying rounds to 28 digits, which a long id would not survive.
    return format(value if factor == 1 else value * factor, "f")


def spellings(digits: str, decimal: str | None) -> list[str]:
    """The digits with a decimal point and no grouping, the likelier reading first."""
    is_grouped = bool(re.search(r"[ '’]", digits))
    digits = re.sub(r"[ '’]", "", digits)
    found = []
    for point, group in [(",", ".")] if decimal == "comma" else [(".", ","), (",", ".")][: 1 if decimal else 2]:
        whole = r"\d*" if is_grouped else rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})"
        if len(digits) <= _MOST_DIGITS and re.fullmatch(rf"{whole}(?:[{point}]\d+)?", digits):
            found.append(digits.replace(group, "").replace(point, "."))
    return list(dict.fromkeys(found))


def in_words(found: re.Match[str]) -> Candidate:
    """The number that a match of `IN_WORDS` spells."""
    # `current` is the group below a thousand that is being read; a large scale moves it into `total`.
    total = current = 0
    for word in re.findall(r"[a-z]+", found[2].casefold().replace(" and ", " ")):
        if word in NUMBER_WORDS:
            value = NUMBER_WORDS[word]
            if current % (10 if value < 10 else 100) or (current % 100 == 10):
                return Candidate(found.span(), [])  # "two three" is not five
            current += value
        elif SCALES.get(word, 1) <= 100:
            current = (current or 1) * SCALES.get(word, 1)
        else:
            total, current = total + (current or 1) * SCALES[word], 0
    return Candidate(found.span(), [str((total + current) * (-1 if found[1] else 1))])
