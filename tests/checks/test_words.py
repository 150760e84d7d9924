import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scenes.values import EITHER, PART, WHOLE

from postcond.matching.values import match

CASES = [(*case, v) for cases, v in ((WHOLE, "verified"), (PART, "failed"), (EITHER, "unresolved")) for case in cases]
WORDS = st.text("abcéжλ", min_size=2, max_size=6)
CODES = st.builds("{}-{}".format, st.text("ABRE", min_size=1, max_size=3), st.integers(1, 9999))
ADDRESSES = st.builds("{}@{}.com".format, WORDS, WORDS)
AMOUNTS = st.builds("${}.{:02}".format, st.integers(0, 999), st.integers(0, 99))
VALUES = WORDS | CODES | ADDRESSES | AMOUNTS


def contains(line, value, **more):
    return match({"$contains": value, **more}, line)


@pytest.mark.parametrize(("value", "line", "verdict"), CASES)
def test_n24_a_value_is_found_only_where_it_stands_whole(value, line, verdict):
    assert contains(line, value) == contains(line, value.lower(), **{"$ignore_case": True}) == verdict


@given(VALUES, st.sampled_from(["{}", "Sent: {}.", "({})", "“{}”", "to {}, and", "a - {} - b", "注文{}です", "x;{};y"]))
def test_punctuation_and_spaces_leave_a_value_whole(value, line):
    assert contains(line.format(value), value) == "verified"


@given(WORDS | CODES | ADDRESSES, WORDS, st.sampled_from(["", "-", "‑", "_"]))
def test_a_value_that_is_tied_to_another_word_is_not_whole(value, more, tie):
    assert contains(more + tie + value, value) == contains(value + tie + more, value) == "failed"


@given(st.integers(1000, 10**10), st.sampled_from([",.", ".,", " ,", "\u202f,", "'.", " ."]), st.data())
def test_no_part_of_an_amount_is_found(number, marks, data):
    amount = f"{number:,}.50".translate(str.maketrans(",.", marks))
    start, end = sorted(data.draw(st.sets(st.integers(0, len(amount)), min_size=2, max_size=2)))
    part = amount[start:end]
    if part[0].isdigit() and part[-1].isdigit():
        assert (contains(f"Total {amount} €", part) == "verified") == (part == amount)


@given(AMOUNTS, st.sampled_from("-‐‑‒–−"), st.sampled_from(["", "US", "R"]))
def test_a_sign_or_a_country_makes_another_amount(amount, minus, country):
    line = f"Balance {minus}{country}{amount}"
    assert [contains(line, value) for value in (amount, country + amount, amount[1:])] == ["failed"] * 3
    assert contains(line, f"-{country}{amount}") == "verified"


@given(CODES, st.lists(st.integers(0, 9999).map(str) | AMOUNTS.map(lambda one: one[1:]), min_size=1, max_size=3))
def test_each_field_of_a_csv_line_is_found(code, numbers):
    line = ",".join([code, *numbers])
    assert {contains(line, field) for field in (code, *numbers)} == {"verified"}


def test_n25_typeset_characters_match_plain_ones_in_whole_values_and_patterns():
    assert match("You're in - RE-17", "You’re in – RE‑17") == match({"$pattern": r"It's \d"}, "It’s 7") == "verified"
    assert match("Youre in", "You’re in") == match({"$pattern": r"Its \d"}, "It’s 7") == "failed"
