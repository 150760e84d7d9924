import json
import random

import pytest

import postcond
from postcond.arena.tasks import ERRANDS
from postcond.evidence import EventLog, Evidence, SeenEvent, Signal
from postcond.runs.building import judged
from postcond.runs.record import RunRecord

CAREFUL = [{"event": "added"}, {"event": "paid"}, {"not": {"event": "deleted"}}, {"event": {"name": "x", "count": 0}}]


def logged(*names, **more):
    return Evidence(events=Signal(EventLog([SeenEvent(name, {}) for name in names])), **more)


def graded(expect, evidence, **more):
    return judged(postcond.load({"expect": expect, **more}), evidence, RunRecord())


@pytest.mark.parametrize(
    ("events", "checks_met", "progress"),
    [
        pytest.param([], 0.5, 0, id="did nothing"),
        pytest.param(["added"], 0.75, 0.5, id="half way"),
        pytest.param(["added", "paid"], 1, 1, id="done"),
        pytest.param(["deleted"], 0.25, 0, id="only did harm"),
        pytest.param(["added", "paid", "deleted"], 0.75, 0.6667, id="done, with harm"),
    ],
)
def test_only_what_the_agent_brought_about_is_progress(events, checks_met, progress):
    record = graded(CAREFUL, logged(*events))
    assert (record.checks_met, record.progress) == (checks_met, progress)


def test_n52_doing_nothing_is_no_progress_on_any_task_of_the_arena():
    records = [graded(errand.conditions(), logged()) for errand in ERRANDS.values()]
    assert max(record.checks_met for record in records) >= 0.8
    assert {record.progress for record in records} == {0}


@pytest.mark.parametrize(
    ("before", "progress"),
    [
        pytest.param(Evidence(title=Signal("Basket")), 0, id="held at the start"),
        pytest.param(Evidence(title=Signal("Home")), 0.5, id="brought about"),
        pytest.param(None, None, id="the start was not seen"),
    ],
)
def test_a_check_of_the_page_earns_only_if_it_did_not_hold_at_the_start(before, progress):
    evidence = logged(title=Signal("Basket"), before=before)
    assert graded([{"title": "Basket"}, {"event": "paid"}], evidence).progress == progress


def test_what_the_set_up_logged_earns_nothing():
    assert graded(CAREFUL, logged("added", before=logged("added"))).progress == 0


def test_a_right_answer_earns_and_a_broken_rule_keeps_it_below_one():
    record = graded([{"answer": "Lisbon"}], logged("quit", answer=Signal("Lisbon")), abort_if=[{"event": "quit"}])
    assert (record.outcome, record.checks_met, record.progress) == ("failed", 1, 0.5)


def test_progress_that_was_not_seen_is_unknown():
    assert "progress" not in json.loads(graded(CAREFUL, Evidence()).to_line())


def test_only_a_verified_run_reaches_one_and_an_empty_log_earns_nothing():
    draw = random.Random(1)

    def check(depth=0):
        name, kind = draw.choice("abc"), draw.choice(["event", "none", "not", "all", "any"][: 5 if depth < 2 else 2])
        if kind in ("all", "any"):
            return {kind: [check(depth + 1), check(depth + 1)]}
        return {"not": check(depth + 1)} if kind == "not" else {"event": {"name": name, "count": int(kind == "event")}}

    for _ in range(100):
        expect = [check() for _ in range(draw.randint(1, 4))]
        busy, idle = graded(expect, logged(*draw.choices("abc", k=2))), graded(expect, logged())
        assert (busy.progress == 1) == (busy.outcome == "verified")
        assert idle.progress == (idle.outcome == "verified")


@pytest.mark.parametrize(
    "labels",
    [
        {"cost": "low", "tokens": 1.5, "progress": 80, "model_fault": False},
        {"cost": True, "tokens": "many", "progress": "stage 2", "model_fault": 3},
        {"cost": -1, "tokens": [1], "progress": {"step": 2}},
    ],
)
def test_an_older_row_keeps_its_labels_of_these_names(labels):
    record = RunRecord.from_line(json.dumps({"postcond": 1, **labels}))
    assert record == RunRecord(labels=labels)
    assert json.loads(record.to_line()).items() >= labels.items()


def test_a_label_gives_way_to_the_field_of_its_name():
    row = json.loads(RunRecord(cost=0.0, tokens=0, progress=0.0, labels={"cost": "low"}).to_line())
    assert [row[name] for name in ("cost", "tokens", "progress", "label_cost")] == [0, 0, 0, "low"]
