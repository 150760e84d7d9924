import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.judging import receipt_of, verdict_of

from postcond.evidence import EventLog, SeenEvent, Signal


def log(text, gap=None):
    """ "add:mug pay" is the event add with the item mug, then pay."""
    parts = (word.partition(":") for word in text.split())
    return Signal(EventLog([SeenEvent(name, {"item": item} if item else {}) for name, _, item in parts]), gap)


MUG = {"name": "add", "where": {"item": "mug"}}
STANDING = MUG | {"per": "item", "undone_by": "remove"}


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        ({"event": MUG}, "add:jug add:mug remove:mug", "add:jug"),
        ({"event": MUG | {"last": True}}, "add:jug add:mug", "add:mug add:jug"),
        ({"event": {"name": "pay", "count": 1}}, "pay", "pay pay"),
        ({"not": {"event": "pay"}}, "add:mug", "pay"),
        ({"event": STANDING}, "add:mug remove:mug add:mug remove:jug", "add:mug remove:mug"),
        ({"event": STANDING}, "remove add:mug", "add:mug remove"),
        ({"event": STANDING | {"only": True}}, "add:jug add:mug remove:jug", "add:jug add:mug"),
        ({"event": STANDING | {"as_of": "pay"}}, "add:mug pay remove:mug", "pay add:mug"),
        ({"in_order": [{"event": MUG}, {"event": "pay"}]}, "pay add:mug pay", "pay add:mug"),
    ],
)
def test_each_form(check, right, wrong):
    assert [verdict_of(check, events=log(right)), verdict_of(check, events=log(wrong))] == ["verified", "failed"]


EVENTS = st.lists(st.sampled_from(["add:mug", "add:jug", "remove:mug", "remove:jug", "pay"]), max_size=7)


@given(EVENTS)
def test_still_standing_is_what_a_basket_would_hold(events):
    basket = set()
    for name, _, item in (event.partition(":") for event in events):
        basket = basket | {item} if name == "add" else basket - {item}
    found = log(" ".join(events))
    assert (verdict_of({"event": STANDING}, events=found) == "verified") == ("mug" in basket)
    assert (verdict_of({"event": STANDING | {"only": True}}, events=found) == "verified") == (basket == {"mug"})


CHECKS = [
    {"event": MUG | more} for more in ({}, {"last": True}, {"count": 1}, {"only": True}, STANDING, {"as_of": "pay"})
]


@given(EVENTS, st.integers(0, 7), st.sampled_from([*CHECKS, {"in_order": [{"event": "pay"}, {"event": MUG}]}]))
def test_a_truncated_log_never_gives_another_verdict_than_the_whole(events, kept, check):
    whole = verdict_of(check, events=log(" ".join(events)))
    assert verdict_of(check, events=log(" ".join(events[:kept]), "cut")) in (whole, "unresolved")


def test_a_receipt_keeps_only_what_was_asked_about():
    events = [SeenEvent("keypress", {"key": "hush"}), SeenEvent("add", {"item": "mug", "card": "hush"})]
    receipt = receipt_of({"event": MUG}, events=EventLog(events))
    assert (receipt.judge().verdict, "hush" in receipt.to_json()) == ("verified", False)
    assert receipt.judge({"expect": [{"not": {"event": "keypress"}}]}).verdict == "unresolved"
