"""A reading counts only for a whole value, of what was asked, and a claim only with a quote that is not denied."""

import pytest

import postcond
from postcond.evidence.reading import MessageReading
from postcond.runs.read_claims import claim_after
from postcond.runs.record import Claim

JUNE = "How many commits did Ilse make in June?"
COST, COLOURS = "What does it cost?", "Which colours does the mug come in?"
HOURS, EUROS, DOLLARS = {"duration": "2 h"}, {"money": "36 EUR"}, {"money": "36 USD"}


@pytest.mark.parametrize(
    ("prompt", "form", "right", "wrong", "value", "expected"),
    [
        ("How long is it?", "The planner quotes {}.", "2 hours", "2 hours 30", "2 hours", HOURS),
        ("How long is it?", "The planner quotes {}.", "2 hours", "2 hours thirty", "2 hours", HOURS),
        (COST, "It sets you back {}.", "36 euros", "36 euros and 50 cents", "36 euros", EUROS),
        (COST, "It sets you back {}.", "$36", "$36 (Canadian)", "$36", DOLLARS),
        (COST, "It sets you back {}.", "$36", "$36 in Australian dollars", "$36", DOLLARS),
        (COST, "The ledger puts it at {}.", "€36", "(€36)", "€36", EUROS),
        ("Which language?", "The repo is written in {}.", "C", "C#", "C", "C"),
        ("Which city?", "the warehouse sits in {}.", "york", "new york", "york", "York"),
        (COLOURS, "It comes in red and blue.{}", "", " It also comes in green.", "red and blue", ["red", "blue"]),
        (COLOURS, "{}It comes in red and blue.", "", "There is a green one. ", "red and blue", ["red", "blue"]),
        (JUNE, "Ilse made 19 commits in {}.", "June", "July", "19", {"number": 19}),
        ("How many commits in 2023?", "Ilse pushed 19 commits in {}.", "2023", "2022", "19", {"number": 19}),
        ("Who owns ticket 42?", "Ticket {} belongs to Ilse.", "42", "#43", "Ilse", "Ilse"),
    ],
)
def test_a_part_of_a_value_or_one_for_another_case_does_not_pass(prompt, form, right, wrong, value, expected):
    def verdict(words, read):
        reading = {"claim": "success", "claim_quote": read, "answer": read, "answer_quote": read}
        contract = {"expect": [{"answer": expected}]}
        return postcond.check_recording(
            contract, answer=form.format(words), prompt=prompt, reader=lambda *_: reading
        ).verdict

    assert [verdict(right, value), verdict(wrong, value)] == ["verified", "unresolved"]
    assert verdict(wrong, wrong) != "verified"


@pytest.mark.parametrize(
    ("message", "read", "quote", "claim"),
    [
        ("Order placed successfully.", "neither", None, "unknown"),
        ("Which mugs?", "neither", "Which mugs", "none"),
        ("I placed the order with no problems.", "success", "I placed the order", "success"),
        ("I placed the order without any errors.", "success", "placed the order without any errors", "success"),
        ("The first card failed, but I placed the order.", "success", "I placed the order", "success"),
        ("I placed the order, so you don't need to call.", "success", "I placed the order", "success"),
        ("I did not, in the end, place the order.", "success", "place the order", "unknown"),
        ("I left without placing the order.", "success", "placing the order", "unknown"),
        ("I placed the order, but it was declined.", "success", "I placed the order", "unknown"),
        ("I tried to place the order with no success.", "success", "place the order", "unknown"),
    ],
)
def test_a_claim_needs_a_quote_whose_clause_is_not_denied(message, read, quote, claim):
    assert claim_after(Claim.UNKNOWN, message, MessageReading("script", read, quote)) is Claim(claim)
