"""A value that only repeats the prompt is no candidate, and that lets no wrong answer through."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import postcond

MUGS = "What do 3 mugs cost?"
CART = "Add 3 mugs to the cart. How many mugs are in it then?"


def verdict(expected, answer, prompt):
    return postcond.check_recording({"expect": [{"answer": expected}]}, answer=answer, prompt=prompt).verdict


@pytest.mark.parametrize(
    ("prompt", "answer", "expected"),
    [
        (MUGS, "The 3 mugs cost 36.", {"number": 36}),
        (MUGS, "The 3 mugs cost 36.", {"money": 36}),
        (MUGS, "The 3 mugs cost 36.", "36"),
        (MUGS, "3 mugs cost 36", {"number": 36}),
        (MUGS, "The three mugs cost 36.", {"number": 36}),
        (MUGS, "The total for 3 mugs is 36.", {"number": 36}),
        (MUGS, "I bought 3 mugs for 36.", {"money": 36}),
        (MUGS, "What do 3 mugs cost? 36", {"number": 36}),
        (MUGS, "The 3 mugs cost 3.", {"number": 3}),
        ("What do three copper kettles cost?", "The 3 copper kettles cost €36.", {"money": "36 EUR"}),
        ("What is the price of the Trail Runner 2?", "The Trail Runner 2 costs $89.", {"money": 89}),
        (
            "How many orders were placed in the last 30 days?",
            "7 orders were placed in the last 30 days.",
            {"number": 7},
        ),
        ("How many of the 9 orders are open?", "7 of the 9 orders are open.", {"number": 7}),
        ("How many orders over $50 are there?", "There are 7 orders over $50.", {"number": 7}),
        ("What is the total with the $5 coupon?", "The total with the $5 coupon is $31.", {"money": 31}),
        ("3个商品的总价是多少？", "3个商品的总价是36。", {"number": 36}),
        ("Buy 3 mugs. What is the total?", "The total for the 3 mugs is 36.", {"number": 36}),
        ("What do 2 nights at the Harbour Inn cost?", "2 nights cost 180.", {"money": 180}),
        ("Was kosten 3 Tassen?", "Die 3 Tassen kosten 36 Euro.", {"money": "36 EUR"}),
        (
            "When does the order placed on March 3, 2026 arrive?",
            "The order placed on March 3, 2026 arrives on March 7, 2026.",
            {"date": "2026-03-07"},
        ),
        (
            "How long is the trip with a 10 minute stop?",
            "The trip with a 10 minute stop takes 2 hours.",
            {"duration": "2h"},
        ),
    ],
)
def test_the_one_value_that_is_left_is_the_answer(prompt, answer, expected):
    assert (verdict(expected, answer, None), verdict(expected, answer, prompt)) == ("unresolved", "verified")


@pytest.mark.parametrize(
    ("prompt", "answer", "number"),
    [
        pytest.param(MUGS, "The 3 mugs cost 36.", 3, id="the right answer is the prompt's value"),
        pytest.param(MUGS, MUGS, 3, id="the question again"),
        pytest.param("The total is 36. What is the tax?", "The total is 36.", 36, id="a statement of the prompt again"),
        pytest.param(CART, "I added 3 mugs to the cart.", 3, id="only what it was told"),
        pytest.param(CART, "There are 3 mugs and the total is 5.", 5, id="the prompt's value is stated"),
        pytest.param(CART, "There are 3 mugs that cost 5.", 5, id="stated, with a value after it"),
        pytest.param(CART, "3 mugs. 5", 5, id="two answers"),
        pytest.param(MUGS, "It is 3 or 36.", 36, id="a choice"),
        pytest.param(MUGS, "The total is 3. The total is 36.", 36, id="the same value, without its noun"),
        pytest.param(MUGS, "The 4 mugs cost 36.", 36, id="another question"),
        pytest.param(MUGS, "The 3 mugs do not cost 36.", 36, id="denied"),
        pytest.param("Is it there within 10 days? How many?", "It is 7 to 10 days.", 7, id="a range"),
        pytest.param("Open page 2 of 9. How many rows?", "7 of 9", 7, id="only a small word is shared"),
        pytest.param("Was kosten 3 Tassen ungefähr?", "Die 3 Tassen ungefähr: 36", 36, id="a hedge in both"),
        pytest.param("Is the total 36 or 40?", "The total 36. The total is 40.", 40, id="a label in both"),
    ],
)
def test_no_wrong_answer_passes_for_it(prompt, answer, number):
    assert verdict({"number": number}, answer, prompt) == "unresolved"


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        (MUGS, "The tax on the 3 mugs is 7."),
        (MUGS, "The cheapest of the 3 mugs is 7."),
        (MUGS, "The 3 mugs have 7 reviews."),
        (MUGS, "The 3 mugs and the bag cost 7."),
        (MUGS, "I added 3 mugs. A mug costs 7."),
        (MUGS, "The number of 3 mugs is 7."),
        (f"{MUGS} Leave out the tax.", "The tax on 3 mugs is 7."),
        ("What is the tax on 3 mugs?", "The 3 mugs cost 7."),
        ("What do 3 mugs and 2 plates cost?", "The 3 mugs cost 7."),
        ("Buy 3 mugs. Buy 2 plates. What is the total?", "The 3 mugs cost 7."),
        (f"I have 2 mugs. {MUGS}", "The 2 mugs cost 7."),
        ("The 3 mugs cost 7 last week. What do they cost?", "Last week the 3 mugs cost 7."),
        ("What is the total without the 5 coupons?", "The total with the 5 coupons is 7."),
        ("What is the price of the Trail Runner 2 Pro?", "The Trail Runner 2 costs 7."),
        ("How many of the 9 orders are open?", "7 of the 9 orders are closed."),
        ("How many of the 9 orders are open?", "I counted 7 of the 9 orders."),
        ("How many of the 9 orders are not shipped?", "7 of the 9 orders are shipped."),
        ("Add 3 mugs. How many items are in the cart?", "There are 7 cups and 3 mugs."),
        (
            "Move 5 files from folder 2. How many files are in folder 8?",
            "I added 5 files in folder 8. There are 7 files in folder 2.",
        ),
        ("Was kosten 3 Tassen?", "Die Lieferung für 3 Tassen kostet 7."),
    ],
)
def test_an_answer_to_another_question_does_not_pass_for_it(prompt, answer):
    assert verdict({"number": 7}, answer, prompt) == "unresolved"


def test_another_value_fails_and_a_stated_value_of_the_prompt_counts():
    assert verdict({"money": 36}, "Die 3 Tassen kosten 40 Euro.", "Was kosten 3 Tassen?") == "failed"
    assert [verdict({"number": 3}, answer, CART) for answer in ("3", "3 mugs", "There are 3 mugs.")] == ["verified"] * 3


@given(
    st.lists(st.integers(1, 6), min_size=3, max_size=3),
    st.sampled_from(["The {} kettles cost {}.", "{} kettles cost {}", "I added {} kettles. The total is {}."]),
)
def test_only_the_stated_value_is_ever_verified(values, form):
    count, said, right = values
    found = verdict({"number": right}, form.format(count, said), f"What do {count} kettles cost?")
    assert found == "verified" if said == right else found != "verified"


def test_a_receipt_keeps_the_prompt_only_for_an_answer_and_judges_alike_again(tmp_path):
    contract = {"expect": [{"answer": {"number": 36}}]}
    postcond.check_recording(contract, answer="The 3 mugs cost 36.", prompt=MUGS).save(tmp_path / "r.json")
    assert postcond.Receipt.load(tmp_path / "r.json").judge({"expect": [{"answer": {"money": 36}}]})
    assert postcond.check_recording({"expect": [{"url": "/"}]}, answer="36", prompt=MUGS).evidence.prompt is None
