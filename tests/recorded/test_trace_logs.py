"""Traces that are written row by row, so that their times are exact. No browser is needed."""

import json
import zipfile

import pytest

import postcond
from postcond.evidence import Network
from postcond.recorded import trace_endings
from postcond.recorded.trace import open_trace

SITE = "https://shop.test"
BEGINNING = {"type": "context-options", "wallTime": 1e12, "monotonicTime": 1}


def snapshot(at, phase, tab="tab", url=f"{SITE}/"):
    fields = {"pageId": tab, "frameId": tab, "frameUrl": url, "isMainFrame": True, "html": ["HTML", {}]}
    return {"type": "frame-snapshot", "snapshot": {**fields, "timestamp": at, "phase": phase}}


def call(method, at, tab="tab", **params):
    row = {"type": "before", "callId": str(at), "class": "Frame", "method": method, "startTime": at, "params": params}
    return [row, snapshot(at + 5, "after", tab)]


def read(began, took=None):
    request = {"method": "GET", "url": f"{SITE}/rows"}
    fields = {"request": request, "_resourceType": "fetch", "_monotonicTime": began, "time": took or -1}
    return {"type": "resource-snapshot", "snapshot": {**fields, "response": {"status": 200 if took else -1}}}


@pytest.fixture
def written(tmp_path):
    def write(rows, requests=()):
        with zipfile.ZipFile(tmp_path / "trace.zip", "w") as archive:
            start = [BEGINNING, snapshot(2, "before", url="about:blank")]
            for name, lines in (("trace.trace", [*start, *rows]), ("trace.network", requests)):
                archive.writestr(name, "".join(f"{json.dumps(line)}\n" for line in lines))
        return tmp_path / "trace.zip"

    return write


def nothing(_):
    return False


@pytest.mark.parametrize("closing", ["waitForSelector", "expect", "innerText", "hover"])
@pytest.mark.parametrize(("began", "is_excused"), [(100, True), (4500, False), (5010, False)])
def test_a_read_is_held_open_only_if_it_hung_before_the_last_input(written, closing, began, is_excused):
    rows = [*call("click", 5000, selector="button"), *call(closing, 9000, selector="p")]
    with open_trace(written(rows, [read(began)])) as trace:
        why, notes = trace_endings.why_outdated(trace, Network(), nothing), trace_endings.excuses(trace, nothing)
    if is_excused:
        assert (why, notes) == (None, [f"not waited for, as taken for a read that is held open: GET '{SITE}/rows'"])
    else:
        assert (why.startswith(f"GET '{SITE}/rows' ended after"), notes) == (True, [])


@pytest.mark.parametrize(("took", "replied"), [(800, None), (950, 1950)])
def test_a_reply_in_the_last_tenth_of_a_second(written, took, replied):
    with open_trace(written(call("waitForTimeout", 1995), [read(1000, took)])) as trace:
        assert trace_endings.why_outdated(trace, Network(), nothing) is None
        assert trace_endings.last_reply(trace, Network(), nothing) == replied


@pytest.mark.parametrize(("closed", "is_outdated"), [(["popup"], True), (["tab"], False), (["popup", "tab"], False)])
def test_a_last_snapshot_of_a_tab_that_was_closed_while_another_stayed(written, closed, is_outdated):
    events = [{"type": "event", "method": "pageClosed", "params": {"pageId": tab}} for tab in closed]
    with open_trace(written([*call("click", 100), *call("click", 200, "popup"), *events])) as trace:
        why = trace_endings.why_outdated(trace, Network(), nothing)
    assert why == ("the trace's last snapshot is of a tab that was then closed" if is_outdated else None)


@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        ({"type": "before", "method": "evaluateExpression", "startTime": 50}, "failed"),
        ({"type": "before", "method": "goto", "params": {"url": "javascript:pay()"}}, "failed"),
        ({"type": "before", "method": "fulfill"}, "failed"),
        ({"type": "before", "method": "evaluateExpression", "startTime": None}, "unresolved"),
        ({"type": "before", "method": "aMethodOfTheFuture"}, "unresolved"),
        ({"type": "before"}, "unresolved"),
        ({"type": "input", "point": 7}, "unresolved"),
        ({"type": "event", "params": []}, "unresolved"),
        ({"snapshot": {"timestamp": "late"}, "padding": "." * 40, "type": "frame-snapshot"}, "unresolved"),
        ({"type": "frame-snapshot", "snapshot": None}, "unresolved"),
        ({"type": 7}, "unresolved"),
        ({"method": "evaluateExpression"}, "unresolved"),
        ({"type": "console", "message": {"text": "Hello"}}, "verified"),
        ({"type": "before", "class": "Test", "method": "hook"}, "verified"),
    ],
    ids=str,
)
def test_a_row_that_is_not_understood_is_a_gap_if_it_could_matter(written, row, verdict):
    trace = written([row, *call("click", 100)])
    assert postcond.check_recording({"expect": [{"hands_off": True}]}, trace=trace).verdict == verdict
