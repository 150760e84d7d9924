"""Whether a text holds a value, and whether a write carries one.

This is generous: it sees through case, punctuation, markup, encodings and the ways to write a number or a date. It is
used to say that a value is *missing*, where a near miss would be a false alarm, and to suggest checks. No check that
can be `verified` compares with it.
"""

import base64
import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache
from urllib.parse import unquote_plus

from postcond._util.decoding import text_of
from postcond.evidence import SeenMessage, SeenRequest
from postcond.evidence.bodies import leaves_of, parse_body
from postcond.matching.shown import day_in
from postcond.matching.urls import after_the_host

_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_CURRENCY = r"(?:[^\w\s]{1,3}|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|RUB|PLN|CZK|SEK|NOK|DKK|CAD|AUD|BRL|zł|руб\.?|円))"
_AMOUNT = re.compile(rf"{_CURRENCY}? ?-?(\d[\d.,' \u00a0\u202f]*?) ?{_CURRENCY}?")
_NUMBER = re.compile(r"(?<![\w.,])\d+(?:[.,']\d+|[ \u00a0\u202f]\d{3}(?!\d))*")
_DATE = re.compile(r"\d{1,4}[-./年] ?\d\d?[-./月] ?\d{1,4}日?|(?:\d\d?\.? \w+\.?|\w+\.? \d\d?,) \d{4}")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{8,}={0,2}")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_UNREADABLE = re.compile("[\x00-\x08\ufffd]")
_LONGEST_DATE = 40
_MOST_TEXTS_KEPT = 4096


@lru_cache(maxsize=_MOST_TEXTS_KEPT)
def words_in(text: str) -> str:
    """Its letters and digits in lower case, with one space around each word."""
    return " " + " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())) + " "


def has_value(text: str, value: str) -> bool:
    """Whether the value stands somewhere in the text."""
    return _finder(value)(text)


@lru_cache(maxsize=1024)
def _finder(value: str) -> Callable[[str], bool]:
    as_written = re.compile(rf"(?<![\w.,]){re.escape(value)}(?!\w|[.,]\d)").search
    if _DATE.fullmatch(value) and (days := _days(value)):
        return lambda text: any(days & _days(one) for one in _DATE.findall(text)) or _is_a_time_on(text, days)
    if (amount := _AMOUNT.fullmatch(value)) and (readings := _readings(amount[1])):
        return lambda text: bool(as_written(text) or readings & _numbers_in(text))
    words = words_in(value)
    if not words.strip():
        return lambda text: value.strip() in text
    if _UNSPACED.search(value):
        unspaced = re.compile(rf"{re.escape(words.replace(' ', ''))}(?!(?<=\d)\d)").search
        return lambda text: bool(unspaced(words_in(text).replace(" ", "")))
    return lambda text: words in words_in(text if text.isascii() else _UNSPACED.sub(" ", text))


@lru_cache(maxsize=_MOST_TEXTS_KEPT)
def _numbers_in(text: str) -> set[Decimal]:
    return {number for found in _NUMBER.findall(text) for one in {found, *found.split()} for number in _readings(one)}


def is_value(text: str, value: str) -> bool:
    """Whether the text is the value and no more."""
    if _AMOUNT.fullmatch(value) or _DATE.fullmatch(value):
        return bool(_AMOUNT.fullmatch(text) or _DATE.fullmatch(text)) and has_value(text, value)
    return text == value or (words_in(text) == words_in(value) and has_value(text, value))


def is_figure(value: str) -> bool:
    """A number or a date, which a page may well convert before it sends it."""
    return bool(_AMOUNT.fullmatch(value) or _DATE.fullmatch(value))


def carried_by(sent: SeenRequest | SeenMessage, values: Iterable[str]) -> list[str]:
    """Those of the values that are in its address or its body."""
    address = after_the_host(sent.url) if isinstance(sent, SeenRequest) else ""
    texts = [*map(unquote_plus, re.split("[/?&]", address)), *_texts_in(sent.body.value if sent.body else None)]
    return [value for value in values if any(is_sent_as(text, value) for text in texts)]


def is_sent_as(text: str, value: str) -> bool:
    """As `has_value`, for one field of a write. An amount may be sent in cents."""
    amount = _AMOUNT.fullmatch(value) if text.isascii() and text.isdigit() else None
    return has_value(text, value) or bool(amount and Decimal(text) / 100 in _readings(amount[1]))


def is_opaque(sent: SeenRequest | SeenMessage) -> bool:
    """Its body was not recorded, or is binary."""
    return sent.body is None or (sent.body.kind == "text" and bool(_UNREADABLE.search(sent.body.value)))


def _texts_in(value: object, depth: int = 0) -> Iterator[str]:
    for path, leaf in leaves_of(value):
        yield from (name for name in path[-2:] if isinstance(name, str))
        yield (text := str(leaf))
        if not isinstance(leaf, str) or depth > 2:
            continue
        if "<" in text or "&" in text:
            yield from (html.unescape(_TAG.sub(gap, text)) for gap in ("", " "))
        if "%" in text:
            yield unquote_plus(text)
        if text[:1] in ("{", "[") and (inner := parse_body(text)).kind == "json":
            yield from _texts_in(inner.value, depth + 1)
        if _BASE64.fullmatch(packed := text.rpartition("base64,")[2]):
            with suppress(ValueError):
                yield from _texts_in(text_of(base64.b64decode(packed)), depth + 1)


def _readings(number: str) -> set[Decimal]:
    """With a point for the decimal mark, and with a comma."""
    digits, found = re.sub(r"[^\d.,]", "", number).strip(".,"), set()
    for mark, group in (".,", ",."):
        if re.fullmatch(rf"(\d+|\d{{1,3}}(\{group}\d\d\d?)*\{group}\d{{3}})(\{mark}\d+)?", digits):
            found.add(Decimal(digits.replace(group, "").replace(mark, ".")))
    return found


@lru_cache(maxsize=1024)
def _days(text: str) -> frozenset[str]:
    return frozenset(day_in(text, "").readings)


def _is_a_time_on(text: str, days: frozenset[str]) -> bool:
    """Midnight may be sent as a time in another zone, and so on the day before or after."""
    seen = None
    with suppress(ValueError):
        if re.fullmatch(r"1\d{9}(\d{3})?", text):
            seen = datetime.fromtimestamp(int(text[:10]), UTC).date()
        elif "T" in text and len(text) < _LONGEST_DATE:
            seen = datetime.fromisoformat(text).date()
        return seen is not None and any(abs((seen - date.fromisoformat(day)).days) <= 1 for day in days)
    return False
