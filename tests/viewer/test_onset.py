import random

import pytest

from postcond.viewer.onset import Failing, onset_of


def periods(text):
    """One run a letter: `x` failed, `.` passed, and a space for none."""
    return [Failing(int(letter == "x"), int(letter != " ")) for letter in text]


@pytest.mark.parametrize(
    ("first", "second", "reading", "start"),
    [
        ("......xxxxxx", "......xxxxxx", "site", 6),
        ("......xxxxxx", "............", "agent", 6),
        ("      xxxxxx", "............", "agent", 6),
        ("      xxxxxx", "......      ", "newcomer", 6),
        ("......xxxxxx", "......      ", "one system", 6),
        ("......xxxxxx", "xxxxxxxxxxxx", "unclear", 6),
        ("xxxxxx......", "xxxxxx......", "steady", None),
        ("xxxxxxxxxxxx", "xxxxxxxxxxxx", "steady", None),
        ("...........x", "............", "steady", None),
    ],
)
def test_what_a_rise_points_to(first, second, reading, start):
    assert onset_of({"first": periods(first), "second": periods(second)})[:2] == (reading, start)


def test_chance_is_seldom_taken_for_a_rise():
    chance = random.Random(1)
    histories = ({name: periods(chance.choices("x..", k=48)) for name in "abc"} for _ in range(200))
    assert sum(onset_of(one).cause != "steady" for one in histories) <= 10
