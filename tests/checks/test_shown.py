"""Numbers and days as a page writes them, against CLDR's own formatting."""

from datetime import date

from babel.dates import format_date
from babel.numbers import format_currency, format_decimal
from hypothesis import given
from hypothesis import strategies as st

from postcond.matching.order import is_sorted
from postcond.matching.shown import Shown, match_shown, words_of

LANGUAGES = st.sampled_from(["en-US", "en-GB", "de", "de-CH", "fr", "es", "pt-BR", "pl", "en-IN", "ja"])
CENTS = st.integers(0, 10**10)


@given(CENTS, LANGUAGES, st.booleans())
def test_a_number_is_itself_and_no_other_in_its_pages_language(cents, language, is_money):
    number, locale = cents / 100, language.replace("-", "_")
    text = format_currency(number, "EUR", locale=locale) if is_money else format_decimal(number, locale=locale)
    verdicts = [match_shown(one, Shown([text], language)) for one in (number, (cents + 1) / 100, (cents + 1) * 10)]
    assert verdicts == ["verified", "failed", "failed"], text
    assert words_of(number)[0] in text


@given(CENTS, LANGUAGES)
def test_with_no_language_a_number_is_never_denied(cents, language):
    text = format_decimal(cents / 100, locale=language.replace("-", "_"))
    assert match_shown(cents / 100, Shown([text])) != "failed", text


@given(st.dates(date(2000, 1, 1), date(2060, 1, 1)), LANGUAGES, st.sampled_from(["short", "medium", "long"]))
def test_a_day_is_never_taken_for_the_next(day, language, length):
    text = format_date(day, length, locale=language.replace("-", "_"))
    following = date.fromordinal(day.toordinal() + 1)
    assert match_shown(day.isoformat(), Shown([text], language)) != "failed", text
    assert match_shown(following.isoformat(), Shown([text], language)) != "verified", text


@given(st.lists(CENTS, min_size=2, max_size=6, unique=True), LANGUAGES)
def test_amounts_are_sorted_only_by_their_values(cents, language):
    texts = [format_currency(one / 100, "EUR", locale=language.replace("-", "_")) for one in cents]
    assert is_sorted(texts, language, descending=False)[0] == ("verified" if cents == sorted(cents) else "failed")
