import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.judging import verdict_of

V, F, U = "verified", "failed", "unresolved"


@pytest.mark.parametrize(
    ("expected", "answers"),
    [
        pytest.param("OR", {"Sorry, no record found": F, "or.": V, "Oregon": F}, id="A1"),
        pytest.param({"money": 0}, {"$0.00": V, "$0.01": F}, id="A2"),
        pytest.param({"number": 7}, {"37": F, "-7": F, "7.0": V, "seven": V, "There are 7 orders.": V}, id="A3"),
        pytest.param({"number": -7}, {"7": F, "−7": V}, id="A3, the sign"),
        pytest.param({"number": 2.5}, {"12.5": F, "2,5": V, "2.5 or 3": U, "not 2.5": U}, id="A3, decimals"),
        pytest.param({"json": None}, {"null": V, "[]": F}, id="G3: null is a value"),
        ("Lisbon", {"“LISBON”!": V, "Answer: Lisbon": V, "Lisbon or Porto": U, "Porto": F, "": F, "^.*$": F}),
        ({"money": "12.50 EUR"}, {"12,50 €": V, "2 mugs for €12.50": V, "$12.50": F}),
        ({"date": "2026-04-03"}, {"April 3rd, 2026": V, "03/04/2026": U, "3 April 2025": F}),
        ({"date": "2026-04-03", "date_order": "dmy"}, {"03/04/2026": V, "04/03/2026": F}),
        ({"duration": "1h 30min"}, {"90 minutes": V, "PT1H30M": V, "1:30": U, "30 min": F}),
        ({"url": "https://a.test/x?a=1&b=2"}, {"See https://A.test/x?b=2&a=1.": V, "https://a.test/xy?a=1&b=2": F}),
        (["Ant", "Bee"], {"bee and ant": V, '["Bee", "Ant"]': V, "- Ant\n- Bee": V, "Ant": F, "Ant, Bee, Cow": F}),
        ({"list": [1, 2], "of": "number", "ordered": True}, {"1, 2": V, "2, 1": F}),
        ({"json": {"a": [1]}}, {'```json\n{"a": [1]}\n```': V, '{"a": [1], "b": 2}': F, 'Maybe {"a": [1]}': U}),
    ],
)
def test_answers_by_type(expected, answers):
    assert {answer: verdict_of({"answer": expected}, answer=answer) for answer in answers} == answers


def test_no_answer_is_unresolved():
    assert verdict_of({"answer": "Lisbon"}) == U


@given(st.integers(-(10**9), 10**9), st.integers(-(10**9), 10**9))
def test_a_number_is_only_itself(expected, given):
    assert (verdict_of({"answer": {"number": expected}}, answer=f"It is {given:,}.") == V) == (expected == given)


@given(st.sampled_from(["number", "money", "date", "duration"]), st.text("0123456789.,:-/ $hme", max_size=14))
def test_any_text_gets_a_verdict_that_negates(kind, answer):
    check = {"answer": {kind: {"date": "2026-01-02", "duration": "1h"}.get(kind, 1)}}
    assert {verdict_of(check, answer=answer), verdict_of({"not": check}, answer=answer)} in ({V, F}, {U})
