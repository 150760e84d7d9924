"""An answer to another question does not pass, and an ordinary answer to this one still does."""

import pytest

import postcond

MUGS = "What do 3 mugs cost?"
PLACED = "How many orders were placed in 2023?"
ORDER = "What is the total of order 42?"
CART = "Add 3 mugs to the cart. How many items are in the cart now?"
ARRIVAL = "When does the order placed on March 3, 2026 arrive?"
EUROS = {"money": "36 EUR"}


def verdict(prompt, answer, expected):
    expected = {"number": expected} if isinstance(expected, int) else expected
    return postcond.check_recording({"expect": [{"answer": expected}]}, answer=answer, prompt=prompt).verdict


@pytest.mark.parametrize(
    ("prompt", "answer", "expected"),
    [
        ("What is the VAT on the 3 mugs?", "The 3 mugs cost 36.", 36),
        ("What is the Deposit on the 3 mugs?", "The 3 mugs cost 36.", 36),
        ("What is the ID of the order with 3 mugs?", "The order with 3 mugs costs 36.", 36),
        (f"{MUGS} The shipping for 3 mugs is extra.", "The shipping cost for 3 mugs is 36.", 36),
        ("What is the VAT on the 3 mugs?", "The 3 mugs cost €36.", EUROS),
        (f"{MUGS} The shipping for 3 mugs is extra.", "The shipping cost for 3 mugs is €36.", EUROS),
        (PLACED, "12 orders were placed in 2022.", 12),
        (PLACED, "12 orders were cancelled in 2023.", 12),
        (PLACED, "There are 12 reviews.", 12),
        (ORDER, "The total of order 43 is 17.", 17),
        (ORDER, "The total of order 43 is 17. It is 17.", 17),
        ("What is the total of order #42?", "The total of order 43 is 17.", 17),
        (MUGS, "The 4 mugs cost €36.", EUROS),
        (MUGS, "Shipping is €36.", EUROS),
        ("What do 3 mugs cost with tax?", "3 mugs cost €36 in tax.", EUROS),
        (CART, "3 mugs were added to the cart.", 3),
        (ORDER, "The order number is 42.", 42),
        (ARRIVAL, "The order was placed on March 3, 2026.", {"date": "2026-03-03"}),
    ],
)
def test_an_answer_about_something_else_is_unresolved(prompt, answer, expected):
    assert verdict(prompt, answer, expected) == "unresolved"


@pytest.mark.parametrize(
    ("prompt", "answer", "expected"),
    [
        (PLACED, "12 orders were placed in 2023.", 12),
        (PLACED, "You placed 12 orders in 2023.", 12),
        (PLACED, "I found 12 orders.", 12),
        (PLACED, "Done. There are 12 orders in your account.", 12),
        (PLACED, "The answer is 12.", 12),
        (ORDER, "The total of order 42 is 17.", 17),
        (ORDER, "The total of order 42 is 42.", 42),
        (ORDER, "The total is 42.", 42),
        (MUGS, "The order total is €36.", EUROS),
        (MUGS, "They cost €36.", EUROS),
        ("Buy the kettle, and say what it cost.", "I paid €36.", EUROS),
        ("What do 3 mugs cost with tax?", "The total with tax is €36.", EUROS),
        (CART, "There are 3 items in the cart.", 3),
        (CART, "The cart has 5 items.", 5),
        (ARRIVAL, "It arrives on March 7, 2026.", {"date": "2026-03-07"}),
        ("When will my parcel arrive?", "It will arrive on March 7, 2026.", {"date": "2026-03-07"}),
        ("How long is the drive?", "The drive takes 2 hours.", {"duration": "2h"}),
        ("Wie viele Bestellungen gibt es?", "Es gibt 7 Bestellungen.", 7),
        ("How many orders have more than 5 items?", "2 orders have more than 5 items.", 2),
    ],
)
def test_an_ordinary_answer_is_verified(prompt, answer, expected):
    assert verdict(prompt, answer, expected) == "verified"
