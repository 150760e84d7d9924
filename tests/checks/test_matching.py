from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.judging import receipt_of, verdict_of

from postcond import checks
from postcond._util.text import CUT
from postcond.evidence import Signal, SuppliedValue, Verdict
from postcond.evidence.verdict import agreed, every, negate, some
from postcond.matching.values import match, match_count
from postcond.matching.words import has_words


def matched(spec, value):
    return verdict_of({"supplied": {"name": "it", "value": spec}}, supplied={"it": Signal(SuppliedValue(value))})


@pytest.mark.parametrize(
    ("spec", "right", "wrong"),
    [
        (1, 1.0, True),
        ("2", "2", 2),
        ({"a": {"b": 1}}, {"a": {"b": 1, "c": 2}, "d": 3}, {"a": {"c": 2}}),
        ({"a": None}, {"a": None}, {}),
        ({"$$ref": 1}, {"$ref": 1}, {"ref": 1}),
        ([1, 2], [1, 2], [2, 1]),
        (checks.equal({"a": 1}), {"a": 1}, {"a": 1, "b": 2}),
        (checks.equal("paid", ignore_case=True), "PAID", "unpaid"),
        (checks.one_of("a", 2), 2, "b"),
        (checks.pattern(r"A\d+"), "A12", "xA12"),
        (checks.contains("Order 4"), "Your Order 4.", "Order 42"),
        (checks.between(1, 5), "5", 5.1),
        (checks.between(above=1), 1.5, 1),
        (checks.between("2026-01-01", "2026-01-31"), "2026-01-31T23:00:00Z", "2026-02-01"),
        (checks.subset([1, 1]), [1, 2, 1], [1, 2]),
        (checks.any_order(checks.between(1, 9), 1), [1, 2], [1, 2, 3]),
        (checks.other_than("due"), "paid", "due"),
        ({"a": checks.present(False)}, {}, {"a": None}),
    ],
)
def test_each_matcher(spec, right, wrong):
    assert [matched(spec, right), matched(spec, wrong)] == ["verified", "failed"]


@pytest.mark.parametrize(
    ("spec", "value"),
    [
        pytest.param(checks.between(1, 5000), "1,200", id="a number in an unknown notation"),
        pytest.param(checks.pattern("(a|aa)+(a|aa)+(?=b)b"), "a" * 400 + "cb", id="a pattern that runs too long"),
    ],
)
def test_what_cannot_be_decided_is_unresolved(spec, value):
    assert matched(spec, value) == matched(checks.other_than(spec), value) == "unresolved"


@pytest.mark.parametrize(
    ("expected", "seen", "verdict"),
    [
        pytest.param("12,50 €", "12,50\xa0€", "verified", id="T1"),
        pytest.param("12,50\xa0€", "12,50 €", "verified", id="T1 the other way round"),
        pytest.param("Billing", "Billing\u200b", "verified", id="T2"),
        pytest.param("Caf\xe9", "Cafe\u0301", "verified", id="T3"),
        ("22", "2²", "failed"),
        ("Cafe", "Café", "failed"),
        ("1 2", "12", "failed"),
    ],
)
def test_text_differs_only_where_a_reader_could_tell(expected, seen, verdict):
    assert verdict_of({"title": expected}, title=seen) == verdict


def test_a_failure_spells_out_what_cannot_be_seen():
    assert receipt_of({"title": "12,50 €"}, title="12,60\xa0€\x1b[2J").findings[0].observed == r"'12,60\xa0€\x1b[2J'"
    assert "U+0430 CYRILLIC SMALL LETTER A" in receipt_of({"title": "Paid"}, title="P\u0430id").findings[0].nearest


@pytest.mark.parametrize(
    ("words", "holder", "other"),
    [
        ("Order 4", "Order 4.", "Order 4.5"),
        ("7", "(7)", "-7"),
        ("can", "can go", "can't"),
        ("完了", "注文完了です", "完"),
    ],
)
def test_whole_words(words, holder, other):
    assert (has_words(holder, words), has_words(other, words)) == (True, False)


SCALARS = st.none() | st.booleans() | st.integers(0, 3) | st.text("ab", max_size=2)
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=3) | st.dictionaries(st.sampled_from("xyz"), v), max_leaves=6
)
COUNTS = st.integers(0, 6) | st.dictionaries(
    st.sampled_from(["$min", "$max", "$above", "$not"]), st.integers(0, 6), min_size=1
)
VERDICTS = st.lists(st.sampled_from(Verdict), min_size=1, max_size=4)


@given(VALUES, VALUES)
def test_equal_is_equality_of_json(one, other):
    assert match({"$eq": one}, one) == "verified"
    assert match({"$eq": one}, other) == match({"$eq": other}, one) == negate(match({"$not": {"$eq": one}}, other))


@given(st.lists(COUNTS, max_size=4), st.lists(st.integers(0, 6), max_size=4))
def test_any_order_finds_a_pairing_whenever_there_is_one(specs, items):
    assert match({"$any_order": specs}, items) == some(match(specs, list(order)) for order in permutations(items))


@given(COUNTS, st.integers(0, 7), st.integers(0, 7))
def test_an_uncertain_count_has_a_verdict_only_if_every_possible_count_agrees(spec, least, more):
    assert match_count(spec, least, least + more) == agreed(*(match(spec, least + n) for n in range(more + 1)))


@given(st.text("ab ", max_size=5), st.text("ab ", min_size=1, max_size=6), st.integers(0, 6))
def test_cutting_text_never_turns_a_verdict_round(words, text, limit):
    for spec in (words, {"$contains": words.strip() or "a"}):
        assert match(spec, text[:limit] + CUT) in (match(spec, text), "unresolved")


@given(VERDICTS)
def test_groups_rank_the_verdicts(verdicts):
    check = {"verified": {"title": "a"}, "failed": {"title": "b"}, "unresolved": {"url": "/"}}
    parts, rank = [check[verdict] for verdict in verdicts], ["failed", "unresolved", "verified"].index
    assert verdict_of({"all": parts}, title="a") == every(verdicts) == min(verdicts, key=rank)
    assert verdict_of({"any": parts}, title="a") == some(verdicts) == max(verdicts, key=rank)
    assert verdict_of({"not": {"any": parts}}, title="a") == verdict_of([{"not": part} for part in parts], title="a")
