"""Names of months, days, currencies and units of time, from the Unicode CLDR through Babel.

Every table is keyed in lower case. A name that means different things in two languages has both meanings.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Literal, TypeVar

from postcond.matching.vocabulary import quantities as words

if TYPE_CHECKING:
    from babel import Locale

T = TypeVar("T")
Locales = tuple[str, ...]

ENGLISH: Locales = ("en",)
WORLD: Locales = words.CLDR_LOCALES
_LENGTHS: tuple[Literal["long", "short"], ...] = ("long", "short")


def _loaded(locales: Locales) -> Iterator["Locale"]:
    from babel import Locale  # late: a bare number needs none of this

    return map(Locale.parse, locales)


@cache
def _locale(language: str) -> "Locale | None":
    """For a page's `lang`. A region that CLDR does not know is passed over."""
    from babel import Locale, UnknownLocaleError

    tag = language.strip().replace("-", "_")
    for name in (tag, tag.partition("_")[0]) if re.fullmatch(r"[A-Za-z]{2,3}(_[A-Za-z\d]{2,8}){0,3}", tag) else ():
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(name)
    return None


def with_english(language: str) -> Locales:
    """The locales in which a page of this language may write."""
    locale = _locale(language)
    return ENGLISH if locale is None or str(locale) == "en" else (*ENGLISH, str(locale))


def decimal_mark(language: str) -> Literal["point", "comma"] | None:
    from babel.numbers import get_decimal_symbol

    locale = _locale(language)
    return None if locale is None else "comma" if get_decimal_symbol(locale) == "," else "point"


def date_order(language: str) -> Literal["dmy", "mdy"] | None:
    """Of 03/04/2026. Plain "en" does not say, since pages on both sides of the Atlantic have it."""
    locale = _locale(language)
    first = re.search("[dMy]", locale.date_formats["short"].pattern) if locale and str(locale) != "en" else None
    return None if first is None or first[0] == "y" else "dmy" if first[0] == "d" else "mdy"


def _table(pairs: Iterable[tuple[str, T]]) -> dict[str, frozenset[T]]:
    table = defaultdict(set)
    for name, meaning in pairs:
        table[" ".join(name.lower().split()).rstrip(".")].add(meaning)
    return {name: frozenset(meanings) for name, meanings in table.items() if name}


@cache
def months(locales: Locales) -> Mapping[str, frozenset[int]]:
    """Full and short names, in the forms that stand alone and in a date."""
    names = (
        (name, number)
        for locale in _loaded(locales)
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in locale.months[context][width].items()
    )
    return _table([*names, *words.OTHER_MONTH_NAMES.items()])


@cache
def weekdays(locales: Locales) -> Mapping[str, frozenset[int]]:
    """Full names, and English short ones. Monday is 0."""
    return _table(
        (name, number)
        for locale in _loaded(locales)
        for width in (("wide", "abbreviated") if locale.language == "en" else ("wide",))
        for number, name in locale.days["format"][width].items()
    )


@cache
def currency_codes() -> frozenset[str]:
    """Those of ISO 4217 that are legal tender somewhere."""
    from babel.core import get_global

    uses = (use for territory in get_global("territory_currencies").values() for use in territory)
    return frozenset(code for code, _, ended, is_tender in uses if is_tender and not ended)


@cache
def currencies(locales: Locales) -> Mapping[str, frozenset[str]]:
    """The currencies that a sign or a name may stand for: "€", "US dollars", and "dollars" alone."""
    from babel.numbers import get_currency_name

    pairs = list(words.OTHER_CURRENCY_MARKS.items())
    for locale in _loaded(locales):
        counts = [None, *_one_of_each_plural(locale)]
        names = [(get_currency_name(code, count, locale), code) for code in currency_codes() for count in counts]
        names = [(name, code) for name, code in names if name != code]
        pairs += [*names, *_nouns(names)]
        # A sign such as R or K is too like a word or a scale to be trusted.
        signs = ((sign, code) for code, sign in locale.currency_symbols.items() if code in currency_codes())
        pairs += [(sign, code) for sign, code in signs if sign != code and not (sign.isalpha() and len(sign) < 2)]
    for sign, nouns in words.SHARED_SIGNS.items():
        pairs += [(sign, code) for name, code in pairs if name.lower() in nouns]
    return _table(pairs)


def _nouns(names: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each name without its country. The noun is at that end where the US and the Canadian dollar have one word."""
    split = [(re.split(r"[\s-]", name.lower()), code) for name, code in names]

    def at(end: int, currency: str) -> set[str]:
        return {parts[end] for parts, code in split if code == currency}

    ends = [end for end in (0, -1) if at(end, "USD") & at(end, "CAD")]
    return [(parts[end], code) for end in ends for parts, code in split if len(parts[end]) > 2]


@cache
def time_units(locales: Locales) -> Mapping[str, frozenset[str]]:
    """The English names of each unit. Years are among them, since "год" is a year or, in Ukrainian, an hour."""
    from babel.units import format_unit

    names = (
        (re.sub(r"^[\d.,]+\s*", "", written), unit)
        for locale in _loaded(locales)
        for unit in ("year", "month", "week", "day", "hour", "minute", "second")
        for length in _LENGTHS
        for count in _one_of_each_plural(locale)
        if (written := format_unit(count, f"duration-{unit}", length, locale=locale))[0].isdigit()
    )
    # A single Latin letter means too many things.
    return _table((name, unit) for name, unit in names if len(name.rstrip(".").encode()) > 1)


@cache
def scales() -> str:
    """The names of thousands, millions and so on in every locale, as a word list."""
    forms = (form for locale in _loaded(WORLD) for form in locale.compact_decimal_formats["long"].values())
    names = {name for form in forms for one in form.values() for name in re.findall(r"[^\s\d.'#,;-]+", one.pattern)}
    return " ".join(sorted({name.lower() for name in names}))


def _one_of_each_plural(locale: "Locale") -> list[float]:
    return list({locale.plural_form(count): count for count in (1, 2, 5, 11, 1.5, 100)}.values())
