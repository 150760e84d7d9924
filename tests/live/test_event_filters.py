"""Which of a recorder's events reach the collectors, with no browser."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from postcond.live import run_tabs
from postcond.live.backends.events import (
    GapOpened,
    RequestAnswered,
    RequestBegan,
    RequestEnded,
    RequestRedirected,
    TabOpened,
)
from postcond.live.backends.service_workers import OneLeg
from postcond.live.run_tabs import RunTabs


def leg(id, sender="page", status=200, by="server", *, method="POST", body=b"7", tab="own"):
    began = RequestBegan(id, 0, tab, sender, "fetch", method, "https://shop.test/pay", {}, body)
    return [began, RequestAnswered(id, 0, status, "", None, by), RequestEnded(id, 0, "finished")]


def through(make, events):
    heard = []
    listener = make(heard.append)
    for event in events:
        listener(event)
    return heard, listener


def answers(events):
    return [(event.status, event.by) for event in events if isinstance(event, RequestAnswered)]


@given(st.booleans(), st.permutations([0, 0, 1, 1]))
def test_a_write_that_a_worker_passes_on_is_one_request_with_the_servers_answer(is_worker_first, order):
    legs = [leg("page", "page", 202, "service_worker"), leg("worker", "service_worker", 500)]
    legs = [iter(one) for one in (reversed(legs) if is_worker_first else legs)]
    heard, _ = through(OneLeg, [next(legs[which]) for which in (0, 1, *order)])
    assert [type(event) for event in heard] == [RequestBegan, RequestAnswered, RequestEnded]
    assert (answers(heard), len({event.id for event in heard})) == ([(500, "server")], 1)


@pytest.mark.parametrize(("page_began", "statuses"), [(0, [500]), (1, [500, 202])])
def test_a_pages_leg_that_is_heard_after_the_workers_answer_is_known_by_its_time(page_began, statuses):
    began, *rest = leg("page", "page", 202, "service_worker")
    heard, _ = through(OneLeg, [*leg("worker", "service_worker", 500), replace(began, at=page_began), *rest])
    assert [status for status, _ in answers(heard)] == statuses


@pytest.mark.parametrize(
    "second",
    [
        pytest.param(leg("b"), id="the page sends it twice"),
        pytest.param(leg("b", "service_worker", body=b"8"), id="the worker sends something else"),
    ],
)
def test_two_requests_stay_two(second):
    first = leg("a")
    events = [first[0], *second, *first[1:]]
    assert through(OneLeg, events)[0] == events


def test_a_read_that_a_worker_serves_while_it_refreshes_its_copy_came_from_the_worker():
    page, worker = leg("a", by="service_worker", method="GET"), leg("b", "service_worker", 304, method="GET")
    assert answers(through(OneLeg, [page[0], worker[0], *page[1:], *worker[1:]])[0]) == [(200, "service_worker")]


def test_a_tab_counts_with_its_popups_once_the_agent_moves_there():
    events = [TabOpened("new", None), *leg("a", tab="new"), TabOpened("popup", "new"), *leg("b", tab="popup")]
    events.append(GapOpened("gap", "why", tab="popup"))
    heard, tabs = through(lambda listener: RunTabs("own", listener), events)
    assert heard == []
    assert tabs.adopt("new")
    assert heard == events


def test_a_tab_whose_events_were_dropped_is_not_had_from_its_start(monkeypatch):
    monkeypatch.setattr(run_tabs, "MOST_HELD", 2)
    heard, tabs = through(lambda listener: RunTabs("own", listener), leg("a", tab="new"))
    assert (tabs.adopt("new"), heard) == (False, [])


@given(st.permutations([0, 0, 0, 1, 1, 1]))
def test_a_forms_redirect_is_the_servers_in_whichever_order_its_legs_are_heard(order):
    def redirected(id, sender, kind, by):
        yield RequestBegan(id, 0, "own", sender, kind, "POST", "https://shop.test/pay", {}, b"7")
        yield RequestRedirected(id, 0, 303, "GET", "https://shop.test/done", {}, b"", by)
        yield from leg(id, by=by)[1:] if sender == "page" else [RequestEnded(id, 0, "aborted")]

    legs = [
        redirected("page", "page", "document", "service_worker"),
        redirected("sw", "service_worker", "fetch", "server"),
    ]
    heard, _ = through(OneLeg, [next(legs[which]) for which in (0, *order)])
    assert [type(event) for event in heard] == [RequestBegan, RequestRedirected, RequestAnswered, RequestEnded]
    assert (heard[1].by, heard[-1].how) == ("server", "finished")
