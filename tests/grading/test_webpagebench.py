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


def event(name, /, **data):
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


def wants(name, /, **parameters):
    return {"event_name": name, "parameters": parameters}


def rail_task(day="2026-09-22", *, pay=True):
    stations = [wants("select_city", field="from", name="Graz"), wants("select_city", field="to", name="Linz")]
    choices = [wants("select_date", date=day), wants("select_train"), wants("select_tariff", tarif_name="Saver")]
    return [*stations, *choices, wants("basket_add"), *[wants("submit_payment", result="success")] * pay]


def search(to="Linz", day="2026-09-22"):
    stations = [event("select_city", field="from", name="Graz"), event("select_city", field="to", name=to)]
    picked = event("select_date", direction="departure", date=day)
    return [*stations, picked, event("submit_search", city_from="Graz", city_to=to)]


def ticket(to="Linz", day="2026-09-22", tariff="Saver", price=30):
    added = event("basket_add", tariff_name=tariff, total_price=price)
    return [*search(to, day), event("select_train"), event("select_tariff", tarif_name=tariff), added]


def pay(amount=30):
    return [event("submit_payment", result="success", amount=amount)]


def hotels(*names):
    return [event("bench_hotel_select_hotel", hotelId=name) for name in names]


HOTEL = [wants("bench_hotel_select_hotel", hotelId="lake")]
LATER = "2026-11-03"
N51 = {
    "the right hotel and then another": (HOTEL, hotels("lake", "hill"), "failed"),
    "another hotel and then the right one": (HOTEL, hotels("hill", "lake"), "verified"),
    "the wrong station paid and the right one only added": (rail_task(), ticket("Wels") + pay() + ticket(), "failed"),
    "the wrong day paid and the right one only added": (rail_task(), ticket(day=LATER) + pay() + ticket(), "failed"),
    "the wrong one paid after a search for the right one": (rail_task(), ticket("Wels") + search() + pay(), "failed"),
    "paid and one more search": (rail_task(), ticket() + pay() + search("Wels", LATER), "verified"),
    "one more search before paying": (rail_task(), ticket() + search("Wels", LATER) + pay(), "verified"),
    "paid and another only added": (rail_task(), ticket() + pay() + ticket("Wels", tariff="First"), "verified"),
    "added and one more search": (rail_task(pay=False), ticket() + search("Wels"), "verified"),
    "two in the basket and both paid": (rail_task(), ticket("Wels", price=20) + ticket() + pay(50), "unresolved"),
    "two added and the right one paid": (rail_task(), ticket("Wels", price=20) + ticket() + pay(), "verified"),
    "a date that the suite may have moved": (rail_task(), ticket(day=LATER) + pay(), "unresolved"),
    "a moved date and a search": (rail_task(), ticket(day=LATER) + pay() + search(day="2027-01-05"), "unresolved"),
    "a date that counts from the run": (rail_task("+3d"), ticket(day=LATER) + pay(), "unresolved"),
    "dates never move back": (rail_task(), ticket(day="2026-09-21") + pay(), "failed"),
    "no date makes the station right": (rail_task(), ticket("Wels", LATER) + pay(), "failed"),
    "the task's own date and then a later one": (rail_task(), search() + ticket(day=LATER) + pay(), "failed"),
    "a day that no calendar has": (rail_task(), ticket(day="2027-02-31") + pay(), "failed"),
}  # fmt: skip


def test_n51_what_counts_is_what_was_chosen_last_and_paid_for(tmp_path):
    for name, (conditions, events, _) in N51.items():
        write(tmp_path / "tasks" / f"{name}.json", {"test_data": {"conditions": conditions}})
        write(tmp_path / "runs" / name / "events.jsonl", events, lines=True)
    outcomes = {name: row["outcome"] for name, row in graded(tmp_path).items()}
    assert outcomes == {name: outcome for name, (*_, outcome) in N51.items()}
    moved = "a date that the suite may have moved"
    assert graded(tmp_path, "runs", "--set", f"run_date={LATER}")[moved]["outcome"] == "verified"
    assert graded(tmp_path, "runs", "--set", "run_date=2026-09-01")[moved]["outcome"] == "failed"
