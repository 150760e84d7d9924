"""The rules of waiting, with no browser and no clock. A page here is a function from the time to what a look finds."""

from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postcond.live.settling import POLL_SECONDS, Done, Limits, LookSummary, Settling, Transit

LIMITS = Limits(timeout=5, hold=0.1, long_poll=3)
LOOK_SECONDS = 0.01


class Waited(NamedTuple):
    done: Done
    looks: list[LookSummary]
    surveys: list[bool]

    @property
    def seconds(self):
        return self.looks[-1].ended

    @property
    def is_settled(self):
        return self.looks[-1].holds and not self.done.unsettled and not self.done.arriving


def wait(page, limits=LIMITS, *, is_restless=False, **before):
    """A quiet page is looked at as late as the machine allows, and a restless one as early."""
    settling, now, looks, surveys = Settling(limits, 0, **before), 0, [], []
    while True:
        surveys.append(settling.surveys(now))
        looks.append(LookSummary(now, now + LOOK_SECONDS, **{"holds": True, **page(now)}))
        order = settling.after(looks[-1])
        if isinstance(order, Done):
            return Waited(order, looks, surveys)
        now = max(looks[-1].ended, order.earliest, 0 if is_restless else order.latest)
        assert len(looks) < 5_000


def in_flight(is_write, until, *, is_answered=False):
    return lambda now: {
        "requests": [Transit("it", "write" if is_write else "read", 0, until if now >= until else None, is_answered)]
    }


def test_a_page_that_holds_is_looked_at_on_both_sides_of_the_hold():
    waited = wait(lambda now: {})
    assert (waited.done, waited.surveys) == (Done(), [False, False])
    assert waited.looks[1].started == pytest.approx(waited.looks[0].ended + 0.1)


def test_no_timeout_and_no_hold_is_one_look():
    assert wait(lambda now: {}, Limits(0, 0, 3)).surveys == [False]
    assert wait(lambda now: {}, Limits(0, 0, 3, wants_survey=True)).surveys == [True]


def test_a_page_that_never_holds_gets_the_timeout_and_then_a_survey():
    waited = wait(lambda now: {"holds": False})
    assert (waited.done, waited.surveys[-2:], waited.surveys.count(True)) == (Done(), [False, True], 1)
    assert 5 <= waited.seconds < 5.1


def test_the_survey_that_the_caller_wants_is_taken_by_the_look_that_ends_the_hold():
    assert wait(lambda now: {}, LIMITS._replace(wants_survey=True)).surveys == [False, True]


def test_a_message_that_goes_away_is_taken_back():
    assert wait(lambda now: {"holds": now < 0.05}).done == Done(taken_back=True)


def test_a_new_document_starts_the_hold_again():
    assert wait(lambda now: {"document": int(now > 0.05)}).seconds > 0.22


@pytest.mark.parametrize(
    ("page", "awaits_reads", "seconds"),
    [
        pytest.param(in_flight(True, 4), False, 4.1, id="a write, however slow"),
        pytest.param(in_flight(True, 60, is_answered=True), False, 3, id="an answered write, until it is a stream"),
        pytest.param(in_flight(False, 1), False, 0.1, id="no read, where nothing rests on absence"),
        pytest.param(in_flight(False, 1), True, 1.1, id="a read, where something does"),
        pytest.param(in_flight(False, 60), True, 3, id="a read, until it is a long poll"),
        pytest.param(lambda now: {"is_loading": now < 1}, False, 1, id="a loading document"),
        pytest.param(lambda now: {"navigation": "/next" if now < 1 else None}, False, 1, id="a navigation"),
    ],
)
def test_what_is_awaited(page, awaits_reads, seconds):
    waited = wait(page, LIMITS._replace(awaits_reads=awaits_reads))
    assert waited.is_settled
    assert seconds <= waited.seconds < seconds + POLL_SECONDS + 0.1


@pytest.mark.parametrize(("earlier", "is_awaited"), [(2, True), (3, False)])
def test_a_reads_fourth_repeat_is_a_poll(earlier, is_awaited):
    reads = [*[Transit("", "read", 0, 0, True, "/list")] * earlier, Transit("GET /list", "read", 0, key="/list")]
    done = wait(lambda now: {"requests": reads}, Limits(1, 0.1, 3, awaits_reads=True)).done
    assert done.arriving == ("a read is still in flight: GET /list" if is_awaited else None)


def test_a_write_with_no_answer_leaves_the_page_unsettled_unless_there_is_no_hold():
    assert wait(in_flight(True, 60)).done == Done("a write is still in flight: it", in_flight=True)
    assert wait(in_flight(True, 60), LIMITS._replace(hold=0)).done == Done()


def test_a_hold_that_began_in_time_may_run_past_the_timeout():
    waited = wait(lambda now: {"holds": now > 4.5}, LIMITS._replace(hold=2))
    assert waited.is_settled
    assert waited.seconds > 6.5


def test_after_the_timeout_a_hold_gets_one_chance():
    waited = wait(lambda now: {"document": int(now * 20)})
    assert waited.done.unsettled == "the checks did not hold for 0.1 s on end"


@pytest.mark.parametrize(
    ("aborts_at", "document", "ends_early"),
    [
        pytest.param(lambda now: True, 0, False, id="it was there before"),
        pytest.param(lambda now: True, 1, True, id="it came with a new document"),
        pytest.param(lambda now: not 1 < now < 2, 0, True, id="it went away and came back"),
    ],
)
def test_only_a_new_abort_ends_the_wait(aborts_at, document, ends_early):
    def page(now):
        return {"holds": False, "aborts": {"declined"} if aborts_at(now) else set(), "document": document}

    assert (wait(page, old_aborts={"declined"}).seconds < 5) == ends_early


def test_an_outage_ends_the_wait_at_once():
    waited = wait(lambda now: {"outage": "hung"})
    assert (waited.done, len(waited.looks)) == (Done("hung"), 1)


@pytest.mark.parametrize(("is_gone", "done"), [(False, Done(uses_look_before=True)), (True, Done("silent"))])
def test_a_page_too_heavy_to_survey_has_still_been_looked_at(is_gone, done):
    def page(now):
        return {"holds": False, "outage": "silent" if now else None, "is_gone": is_gone}

    assert wait(page, Limits(0, 0, 3)).done == done


def test_looks_take_a_small_share_of_a_restless_pages_time():
    waited = wait(lambda now: {"holds": False, "cost": 0.01}, is_restless=True)
    assert waited.looks[2].started < 0.05
    assert len(waited.looks) * 0.01 < 0.05 * waited.seconds


SECONDS = st.integers(0, 40).map(lambda tenths: tenths / 10)
ANY_LIMITS = st.builds(Limits, SECONDS, SECONDS, SECONDS, st.booleans(), st.booleans())
SPELLS = st.lists(st.tuples(st.booleans(), st.integers(0, 1), st.booleans()), min_size=1, max_size=12)
REQUESTS = st.lists(st.tuples(st.booleans(), SECONDS, SECONDS | st.just(1_000)), max_size=4)


def scripted(spells, requests):
    """A page that goes round and round its spells, 0.13 s each."""

    def page(now):
        holds, document, is_loading = spells[int(now / 0.13) % len(spells)]
        begun = [(is_write, at, at + lasts) for is_write, at, lasts in requests if at <= now]
        transits = [
            Transit("it", "write" if is_write else "read", at, end if end <= now else None, key=at)
            for is_write, at, end in begun
        ]
        return {"holds": holds, "document": document, "is_loading": is_loading, "requests": transits}

    return page


@given(ANY_LIMITS, SPELLS, REQUESTS, st.booleans())
def test_every_wait_ends(limits, spells, requests, is_restless):
    waited = wait(scripted(spells, requests), limits, is_restless=is_restless)
    assert waited.seconds <= limits.timeout + 2 * limits.hold + 0.1


@given(ANY_LIMITS.filter(lambda limits: limits.hold), SPELLS, REQUESTS, st.booleans())
def test_a_settled_page_has_held_in_one_document_for_the_hold_with_no_write_in_flight(
    limits, spells, requests, is_restless
):
    waited = wait(scripted(spells, requests), limits, is_restless=is_restless)
    last = waited.looks[-1]
    if waited.is_settled:
        since = last.started - limits.hold + 1e-9
        first = max(place for place, look in enumerate(waited.looks) if look.ended <= since)
        assert {(look.holds, look.document) for look in waited.looks[first:]} == {(True, last.document)}
        assert all(one.ended is not None and one.ended <= since for one in last.requests if one.kind == "write")
        assert not last.is_loading
    else:
        assert waited.surveys[-1]
