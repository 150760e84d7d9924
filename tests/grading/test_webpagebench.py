import json
import shutil

import pytest
from support import cli, shared


def graded(folder, runs="runs", *more):
    result = cli("grade", folder / "tasks", folder / runs, "-o", folder / "runs.jsonl", *more)
    assert result.returncode == 0, result.stderr
    return {row.get("run"): row for row in map(json.loads, (folder / "runs.jsonl").read_text("utf-8").splitlines())}


def write(path, value, lines=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(row)}\n" for row in (value if lines else [value])))


def test_the_checker_cases(tmp_path):
    cases = json.loads(shared("webpagebench/checker_cases.json").read_text("utf-8"))
    cases = cases["cases"] if isinstance(cases, dict) else cases
    shutil.copytree(shared("webpagebench/tasks"), tmp_path / "tasks")
    for case in cases:
        if "task" not in case:
            write(tmp_path / "tasks" / f"{case['id']}.json", {"test_data": {"conditions": case["conditions"]}})
        write(tmp_path / "runs" / case["id"] / "run.json", {"task": case.get("task", case["id"])})
        write(tmp_path / "runs" / case["id"] / "events.jsonl", case["events"], lines=True)
    rows = graded(tmp_path)
    verdicts = {True: "verified", False: "failed"}
    assert len(cases) == 56
    assert {c["id"]: rows[c["id"]]["upstream_outcome"] for c in cases} == {
        c["id"]: verdicts[c["expected"]["all_passed"]] for c in cases
    }
    ours = {case["id"]: verdicts[case["goal_really_met"]] for case in cases if "task" in case}
    assert {name: rows[name]["outcome"] for name in ours} == ours | {"hotel-dates-shifted-at-run-time": "unresolved"}
    rows = graded(tmp_path, "runs", "--set", "run_date=2026-09-18")
    assert rows["hotel-dates-shifted-at-run-time"]["outcome"] == "verified"


def event(name, **data):
    return {"event_name": name, "event_data": json.dumps(data)}


ADD = {"event_name": "basket_add", "parameters": {"item_id": "mug"}}
DATE = {"event_name": "select_date", "parameters": {"date": "2026-09-22"}}


@pytest.mark.parametrize(
    ("events", "more", "verdicts"),
    [
        ([event("basket_add", item_id="mug")], {}, ("verified", "verified")),
        ([event("basket_add", item_id="mug"), event("basket_remove", item_id="mug")], {}, ("failed", "verified")),
        ([event("basket_add", item_id="mug"), event("basket_add", item_id="jug")], {}, ("failed", "verified")),
        ([event("select_date", date="2026-09-22")], {"dab_check": {"check_results": [DATE]}}, ("verified", "verified")),
        ([], {"dab_check": {"total": 0}, "success": False}, ("unresolved", "failed")),
    ],
)
def test_a_run_file(tmp_path, events, more, verdicts):
    write(tmp_path / "tasks" / "mug__dark.json", {"test_data": {"conditions": [ADD], "ui_variant_profile": "dark"}})
    test = {"test_name": "mug__dark", "track_id": "t1", "agent_is_done": True, "trajectory": {"dab_events": events}}
    write(tmp_path / "results.json", {"run": {"model": "m", "agent_harness": "openhands"}, "tests": [test | more]})
    row = graded(tmp_path, "results.json")["t1"]
    assert (row["outcome"], row["upstream_outcome"]) == verdicts
    assert (row["model"], row["claim"], row["variant_of"], "reason" in row) == (
        "m",
        "done",
        "mug",
        len(set(verdicts)) > 1,
    )
