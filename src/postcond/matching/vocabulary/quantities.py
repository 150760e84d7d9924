"""Words for numbers, money, dates and durations that CLDR does not have.

A match gives a reading of the text. Where nothing matches, the value may still be there in other words.
"""

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
SCALE_SUFFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9, "bn": 10**9}
MINUS = "minus |negative "
ORDINAL_ENDING = "st|nd|rd|th"
SMALL_CHANGE = r"cents?\b|¢"
RANGE = "[-–]|to|and"

NUMBER_HINTS = {
    **dict.fromkeys(("no", "none", "nothing", "nil", "empty", "free", "any", "nobody"), 0),
    **dict.fromkeys(("a", "an", "single", "once", "sole", "first"), 1),
    **dict.fromkeys(("both", "couple", "pair", "twice", "double", "second"), 2),
    **dict.fromkeys(("third", "thrice", "triple"), 3),
}
"""The writer may have meant this number. That keeps an answer from failing, and never verifies it."""

OPEN_ENDED = (
    r"\b(?:half|halves|quarters?|thirds|point|plus|times|fortnight|overnight|today|tomorrow|yesterday|tonight|ago"
    r"|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|\w+teen|\w+tie)ths?"
    r"|(?:next|last|this) (?:week|month|year)|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b|[¼-¾⅐-⅞+×^]"
)
"""A pattern. With a match, the text may hold a value that we cannot work out, so the answer does not fail."""

CLDR_LOCALES = (
    *("en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "pl", "cs", "sk", "hr", "hu", "ro", "el", "tr"),
    *("ru", "uk", "bg", "ar", "he", "hi", "th", "vi", "id", "zh", "zh_Hant", "ja", "ko"),
)
"""Whose names of months, currencies and units of time are read. Each takes some milliseconds to load."""

SHARED_SIGNS = {"$": ("dollar", "peso"), "£": ("pound",), "¥": ("yen", "yuan"), "kr": ("krona", "krone", "króna")}
"""Signs that several currencies use, by their English names. CLDR gives each to one currency in each locale."""
OTHER_CURRENCY_MARKS = {
    "us$": "USD",
    "usd": "USD",
    "c$": "CAD",
    "au$": "AUD",
    "eur": "EUR",
    "gbp": "GBP",
    "rub": "RUB",
    "rmb": "CNY",
    "rouble": "RUB",
    "roubles": "RUB",
    "руб": "RUB",
    "円": "JPY",
    "元": "CNY",
    "원": "KRW",
    "zł": "PLN",
    "₽": "RUB",
    "₺": "TRY",
    "₴": "UAH",
}

ENGLISH_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
"""For graders that are defined on English alone."""
OTHER_MONTH_NAMES = {"sept": 9}
AFTER_DAY = rf"{ORDINAL_ENDING}|er|\.?[º°]|\."
BEFORE_MONTH = "of|de"
BEFORE_DAY = "the"
BEFORE_YEAR = "del?"
AFTER_YEAR = r"года\b|году\b|року\b|roku\b|[гrр]\b"
BEFORE_TIME = "at|um|à"
AFTER_TIME = r"[ap]\.?m\b|uhr\b|z\b|utc\b|gmt\b"

TIME_UNIT = r"weeks?|wks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[wdhms]"
"""A pattern. A match's first letter says which unit it is."""
BETWEEN_TIME_UNITS = "and|und|et|y|e|en|и"
DURATION_IDIOMS = (
    (r"\bhalf an hour\b", "30 min"),
    (r"\b(?:a )?quarter of an hour\b", "15 min"),
    (r"\ban? (?=week|day|hour|minute)", "1 "),
    (r"(\d) and a half ", r"\1.5 "),
    (r"(\d) (week|day|hour|minute)s? and a half", r"\1.5 \2"),
)
