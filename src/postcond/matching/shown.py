"""Whether a value that a page shows meets a matcher.

Text is compared as text. A number, an amount or a date is compared with what the page's text means: `1775` meets
"1,775.00" and "1.775,00 €". Where the text alone leaves two readings, as "1.775" does, the page's language decides.
Where that cannot either, the readings have to agree.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from postcond._util.text import MASKED, is_partial, normalise
from postcond.evidence.reading import Said
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, agreed, every, holds, negate, some
from postcond.matching.values import BOUNDS, Mode, Spec, as_moment, match

_OTHER_MARKS = str.maketrans("٬٫，．", ",.,.")
"""The separators of Arabic and of full-width digits."""
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_BESIDE_A_NUMBER = re.compile(r"[#%+ ]*")
_NEGATIVE_AROUND = re.compile(r"\( ?\)|[-−]")
"""What is left of "(5.00)" and "5.00-", which is how accounts write a negative amount."""


class Shown(NamedTuple):
    """One value, in each of its spellings, and the language of the page around it."""

    texts: Sequence[str]
    language: str = ""


class Meaning(NamedTuple):
    """What a text may mean, as plain decimals or ISO dates."""

    readings: Sequence[str] = ()
    is_all: bool = True
    """The text has nothing else, such as a word or a second number, that could change its meaning."""
    currencies: frozenset[str] = frozenset()


def match_shown(spec: Spec, value: Shown, answer: Said | None = None, ignore_case: bool = False) -> Verdict:
    """`answer` is the agent's, for `$answer`."""
    if not isinstance(spec, dict):
        return some(_equal(spec, text, value.language, ignore_case) for text in value.texts)
    ignore_case = ignore_case or bool(spec.get("$ignore_case"))

    def apply(key: str, operand: Spec) -> Verdict:
        if key in ("$eq", "$one_of", "$not"):
            options = operand if key == "$one_of" else [operand]
            verdict = some(match_shown(option, value, answer, ignore_case) for option in options)
            return negate(verdict) if key == "$not" else verdict
        if key in ("$number", "$money", "$answer", *BOUNDS):
            return some(_by_meaning(key, operand, text, value.language, answer) for text in value.texts)
        return some(match({key: operand}, text, Mode(ignore_case=ignore_case)) for text in value.texts)

    return every(apply(key, operand) for key, operand in spec.items() if key != "$ignore_case")


def _equal(spec: str | float, text: str, language: str, ignore_case: bool) -> Verdict:
    if isinstance(spec, bool):
        return match(str(spec), text, Mode(ignore_case=True))
    if not isinstance(spec, str):
        return _by_meaning("$number", str(spec), text, language, None)
    verdict = match(spec, text, Mode(ignore_case=ignore_case))
    if verdict is FAILED and _ISO_DAY.fullmatch(spec) and as_moment(spec):
        return _by_meaning("$date", spec, text, language, None)
    return verdict


def _by_meaning(key: str, operand: Spec, text: str, language: str, answer: Said | None) -> Verdict:
    if is_partial(text) or MASKED in str(operand):
        return UNRESOLVED
    if key == "$answer":
        return UNRESOLVED if answer is None else _answer_gives(text, language, answer)
    is_date = key == "$date" or (key in BOUNDS and isinstance(operand, str))
    meaning = day_in(text, language) if is_date else number_in(text, language)
    if not meaning.readings:
        # "Yesterday" and "2 h ago" are dates too.
        may_be_one = any(map(str.isalnum if is_date else str.isdigit, text))
        return UNRESOLVED if may_be_one and (is_date or key in BOUNDS) else FAILED
    if key in BOUNDS:
        return agreed(*(match({key: operand}, one) for one in meaning.readings)) if meaning.is_all else UNRESOLVED
    wanted, _, currency = operand.partition(" ")
    same = [holds(one == wanted if is_date else Decimal(one) == Decimal(wanted)) for one in meaning.readings]
    verdict = agreed(*same) if meaning.is_all else every([some(same), UNRESOLVED])
    if not currency:
        return verdict
    return every([verdict, holds(currency in meaning.currencies) if meaning.currencies else UNRESOLVED])


def number_in(text: str, language: str) -> Meaning:
    """The number or amount in a text. A part of a code, a date or a range is none."""
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), normalise(text).translate(_OTHER_MARKS))
    if re.fullmatch(r"-?\d{1,60}", text):
        return Meaning([text])
    from postcond.matching import cldr, quantities  # late: their patterns and tables are slow to load

    locales = cldr.with_english(language)
    found = [one for one in quantities.numbers(text, None, locales) if one.readings and any(map(str.isdigit, text))]
    if len(found) != 1:
        return Meaning([reading for one in found for reading in (*one.readings, *one.unlikely)], is_all=False)
    [number] = found
    readings = [*number.readings, *number.unlikely]
    if len(readings) > 1 and (mark := cldr.decimal_mark(language)):
        readings = [reading for one in quantities.numbers(text, mark, locales) for reading in one.readings]
    rest = (text[: number.span[0]] + text[number.span[1] :]).strip()
    if _NEGATIVE_AROUND.fullmatch(rest):
        return Meaning([str(-Decimal(one)) for one in readings], currencies=number.currencies)
    return Meaning(readings, bool(_BESIDE_A_NUMBER.fullmatch(rest)), number.currencies)


def day_in(text: str, language: str) -> Meaning:
    """The day that a text names. A time of day beside it is passed over."""
    from postcond.matching import cldr, times  # late, as above

    text, order = normalise(text), cldr.date_order(language)
    if not any(map(str.isdigit, text)):
        return Meaning()
    found = times.dates(text, order, None, cldr.with_english(language)) or times.dates(text, order, None, cldr.WORLD)
    if len(found) != 1:
        return Meaning([reading for one in found for reading in one.readings], is_all=False)
    rest = text[: found[0].span[0]] + text[found[0].span[1] :]
    return Meaning(found[0].readings, not any(map(str.isalpha, rest)))


def _answer_gives(text: str, language: str, answer: Said) -> Verdict:
    """Whether the answer gives this value."""
    from postcond.matching.answers import AnswerJudge  # late, as above
    from postcond.matching.said import WantedAnswer, rule_on
    from postcond.matching.urls import Comparer

    def gives(kind: str, value: str) -> Verdict:
        # Whether this stands under a `not` is not known here.
        return rule_on(answer, WantedAnswer(kind, value), AnswerJudge(Comparer()), may_fail=False).verdict

    if not text.strip() or normalise(answer.text) == normalise(text):
        return VERIFIED if text.strip() else FAILED
    if (day := day_in(text, language)).readings and day.is_all:
        return agreed(*(gives("date", one) for one in day.readings))
    if (number := number_in(text, language)).readings and number.is_all:
        currency = f" {min(number.currencies)}" if len(number.currencies) == 1 else ""
        return agreed(*(gives("money" if number.currencies else "number", one + currency) for one in number.readings))
    return gives("text", normalise(text))


def words_of(spec: Spec) -> list[str] | None:
    """Words of which a text has to hold one in order to meet the matcher. None if there is no telling."""
    if isinstance(spec, bool) or (isinstance(spec, str) and (_ISO_DAY.fullmatch(spec) or not spec.strip())):
        return None
    if isinstance(spec, str):
        return [spec]
    if not isinstance(spec, dict):
        return words_of({"$number": str(spec)})
    for key, operand in spec.items():
        if key in ("$number", "$money") and MASKED not in operand:
            # However a number is grouped, the last three digits before its point stand together.
            return [str(abs(int(Decimal(operand.partition(" ")[0]))))[-3:]]
        if key in ("$eq", "$contains", "$one_of"):
            parts = [words_of(option) for option in (operand if key == "$one_of" else [operand])]
            return None if None in parts else [word for part in parts for word in part or ()]
    return None
