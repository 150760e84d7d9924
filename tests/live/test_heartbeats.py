"""Which requests carry on a rhythm from before the action. Times are given, so no clock is needed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postcond.live.heartbeats import Beat, places_of, rhythms

URL = "https://a.test/beat"


def excused(before, during, steps=(), status=200, now=0):
    """Each of `during` is a time, or a time with what differs from a plain POST that succeeded."""
    found = rhythms([(f"{URL}?n={at}", at, status) for at in before], steps, now)
    plain = Beat(0, "POST", "", reads=False, has_failed=False)
    beats = [
        plain._replace(at=one[0], **one[1]) if isinstance(one, tuple) else plain._replace(at=one) for one in during
    ]
    return [beats[place].at for place in places_of(found[URL], beats)] if found else []


GET, FAILS = {"signature": "GET", "reads": True}, {"has_failed": True}


@pytest.mark.parametrize(
    ("before", "during", "beats"),
    [
        pytest.param([1, 2, 3], [4, 5], [4, 5], id="it keeps beating"),
        pytest.param([1, 2, 3], [3, 4], [3, 4], id="one beat is in the history too"),
        pytest.param([1, 2, 3], [4.6, 5, 6], [4.6, 5, 6], id="a busy page sends one late"),
        pytest.param([0, 1, 2, 3.4], [4, 5, 6], [4, 5, 6], id="the last before the action was late"),
        pytest.param([0, 1, 2, 3.4], [4, 4.5, 5], [4, 5], id="and then there is one too many"),
        pytest.param([3], [3.4, 3.8, 4.2], [], id="one load, then steady clicks"),
        pytest.param([1, 2], [3, 4], [], id="two fetches are no rhythm"),
        pytest.param([1, 1.1, 3], [4, 5], [], id="nor are uneven ones"),
        pytest.param([1, 2, 3], [3.4], [], id="off the beat"),
        pytest.param([1, 2, 3], [4, 4.4, 5], [4, 5], id="one too many"),
        pytest.param([1, 2, 3], [(4, GET), 4.01, (5, GET)], [4, 5], id="the rhythm is a read's"),
        pytest.param([1, 2, 3], [4, (5, FAILS)], [4], id="it begins to fail"),
        pytest.param([1, 2, 3], [4, (5, {"content": "Milk"}), 6], [4, 6], id="it carries something for once"),
    ],
)
def test_only_what_keeps_an_earlier_rhythm_is_excused(before, during, beats):
    assert excused(before, during) == beats


def test_a_heartbeat_that_was_failing_before_may_go_on_failing():
    assert excused([1, 2, 3], [(4, FAILS)], status=500) == [4]


def test_beats_that_are_reported_in_a_bunch_before_the_action_are_excused():
    assert [excused([1, 2, 3], [3.1, 4, 5], now=now) for now in (3.05, 3.2)] == [[4, 5], [3.1, 4, 5]]


def test_a_period_that_was_measured_a_little_long_is_put_right():
    during = [3.3 + n for n in range(1, 20)]
    assert excused([1.1, 2.2, 3.3], during)[-10:] == during[-10:]
    assert len(excused([1.1, 2.2, 3.3], sorted([*during, 9.8]))) < len(during) + 1


def test_a_loop_of_watched_actions_is_no_heartbeat():
    assert excused([1, 2, 3], [4], steps=[(0.9, 1.1), (1.9, 2.1), (2.9, 3.1)]) == []


@given(st.integers(2, 9), st.floats(0.05, 0.95), st.integers(1, 3))
def test_extra_requests_among_the_beats_are_never_all_excused(count, offset, extra):
    during = sorted([*range(4, 4 + count), *(3 + offset + n for n in range(min(extra, count)))])
    assert len(excused([1, 2, 3], during)) < len(during)
