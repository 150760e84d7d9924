"""phoneshell's task files, and screens in run folders."""

import json

import pytest
from support.docs import example
from support.screens import ios, iphone, settings, words

from postcond import InputError
from postcond.grading.grading import Job, grade

V, F, U = "verified", "failed", "unresolved"
TASK = "id: demo.wifi\nname: Wi-Fi\ninstruction: Turn on Wi-Fi.\ndifficulty: easy\nsetup: [home]\nchecks: [{}]\n"
STILL = iphone(
    words("Alarms", 50, name="list_title"),
    words("15:00", 100),
    ios("Cell", words("Sound", 200), words("Radar", 200, 200), box=(0, 200, 390, 44), label="Sound", value="Radar"),
    ios("Switch", box=(300, 300, 51, 31), label="Snooze once", value=1),
    ios("Switch", box=(300, 400, 51, 31), label="Snooze", value=0),
    ios("TextField", box=(0, 500, 390, 44), label="Title", value="Buy milk"),
    ios("Button", box=(0, 600, 44, 44), label="Add"),
)


def rows_of(tmp_path, files, task):
    (tmp_path / "task.yaml").write_text(task)
    for name, content in files.items():
        (path := tmp_path / "runs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    output = tmp_path / "runs.jsonl"
    grade(Job(tmp_path / "task.yaml"), tmp_path / "runs", output, workers=1, executor="process", progress=max)
    return [json.loads(line) for line in output.read_text().splitlines()]


def row_of(tmp_path, checks, screen=STILL, **facts):
    files = {"demo.wifi/screen.xml": screen, "demo.wifi/run.json": json.dumps(facts)}
    [row] = rows_of(tmp_path, files, TASK.format(checks))
    assert "grader failed" not in row.get("reason", "")
    return row


@pytest.mark.parametrize(
    ("check", "ours", "upstream"),
    [
        ("{foreground_app: com.example.notes}", V, V),
        ("{kind: foreground_app, app: com.apple.Maps}", F, F),
        ("{element_exists: alarms}", V, V),
        ("{element_exists: Add}", V, V),
        pytest.param("{element_exists: Alarm}", U, V, id="part of a word"),
        pytest.param("{element_exists: list_title}", F, V, id="an identifier"),
        pytest.param("{text_on_screen: Buy milk}", U, V, id="only typed"),
        ("{kind: element_exists, text: Timer, negate: true}", V, V),
        ("{kind: element_exists, text: Alarms, negate: yes}", F, F),
        ("{element_exists_anywhere: Timer}", F, F),
        (r"{regex_on_screen: '1\d:00'}", V, V),
        pytest.param("{regex_on_screen: '0?5:00'}", F, V, id="part of a number"),
        ("{kind: element_value, text: sound, value: radar}", V, V),
        ("{kind: element_value, text: Sound, value: Chimes}", F, F),
        ("{kind: element_value, text: Snooze once, value: 1}", V, V),
        pytest.param("{switch_off: Snooze}", V, F, id="a longer name comes first"),
        pytest.param("{switch_on: Bluetooth}", F, V, id="any switch will do upstream"),
        ("{kind: switch_off, text: once, negate: true}", V, V),
        ("{app_state: com.example.notes}", V, V),
        ("{kind: app_state, app: com.apple.Maps, value: not running}", U, U),
        ("{ocr_contains: Alarms}", U, U),
        ("{kind: screen_matches, value: abc, negate: true}", U, U),
        pytest.param("{kind: telepathy, text: a, negate: true}", U, V, id="an unknown kind, negated"),
        ("{answer_contains: giraffe}", V, V),
        ("{answer_contains: raffe}", U, V),
        ("{answer_contains: zebra}", F, F),
        pytest.param("", U, F, id="no checks"),
    ],
)
def test_each_kind_by_both_readings(check, ours, upstream, tmp_path):
    row = row_of(tmp_path, check, answer="Giraffe.")
    assert (row.get("outcome", U), row["upstream_outcome"]) == (ours, upstream)
    assert row.get("reason") or ours == upstream


@pytest.mark.parametrize(
    ("check", "ours", "upstream"),
    [
        ("{element_exists: Bluetooth}", U, F),
        ("{element_exists_anywhere: Bluetooth}", U, U),
        ("{kind: element_exists, text: Bluetooth, negate: true}", U, U),
        ("{switch_on: Wi-Fi}", F, F),
    ],
)
def test_a_screen_that_scrolls(check, ours, upstream, tmp_path):
    row = row_of(tmp_path, check, settings(False))
    assert (row.get("outcome", U), row["upstream_outcome"]) == (ours, upstream)


def switch(name):
    return ios("Switch", box=(300, 300, 51, 31), label=name, value=1)


def typed(label):
    return ios("TextField", box=(0, 500, 390, 44), label=label, value="Ann")


NAME_IS_ANN = "{kind: element_value, text: Name, value: Ann}"


@pytest.mark.parametrize(
    ("check", "widget", "still", "scrolling"),
    [
        ("{switch_on: Lock}", switch("Block All Cookies"), U, U),
        ("{switch_on: '5:00'}", switch("Alarm 15:00"), F, U),
        ("{switch_on: '15:00'}", switch("Alarm 15:00"), V, U),
        ("{switch_on: Wi-Fi}", switch("Wi-Fi Assist"), V, U),
        ("{switch_on: wi-fi assist}", switch("Wi-Fi Assist"), V, V),
        ("{kind: switch_on}", switch("Wi-Fi Assist"), V, U),
        ("{kind: element_value, text: Lock, value: 1}", switch("Block All Cookies"), U, U),
        ("{kind: element_value, text: Wi-Fi, value: 1}", switch("Wi-Fi Assist"), V, U),
        (NAME_IS_ANN, typed("Username"), U, U),
        (NAME_IS_ANN, typed("Last name"), V, U),
        (NAME_IS_ANN, typed("Name:"), V, V),
    ],
)
def test_a_name_that_only_contains_the_text(check, widget, still, scrolling, tmp_path_factory):
    screens = iphone(widget), iphone(ios("Table", widget, box=(0, 0, 390, 844)))
    rows = [row_of(tmp_path_factory.mktemp("run"), check, screen) for screen in screens]
    assert [(row.get("outcome", U), row["upstream_outcome"]) for row in rows] == [(still, V), (scrolling, V)]


def test_a_value_with_just_that_label_comes_before_a_switch(tmp_path):
    screen = iphone(switch("Volume limit"), ios("TextField", box=(0, 500, 390, 44), label="Volume", value="7"))
    assert row_of(tmp_path, "{kind: element_value, text: Volume, value: 1}", screen)["outcome"] == F


def test_upstream_fails_a_run_that_was_cut_off(tmp_path):
    row = row_of(tmp_path, "{switch_on: Wi-Fi}", settings(True), stop="step_cap")
    assert (row["outcome"], row["upstream_outcome"], row["prompt"]) == (V, F, "Turn on Wi-Fi.")
    assert "cut off" in row["reason"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"demo.wifi/screen.xml": STILL[:200]}, "screen.xml: this screen is cut short"),
        ({"demo.wifi.xml": ""}, "this screen is empty"),
        ({"demo.wifi/screen.json": '{"type": "Application", "children": ['}, "cut short or not valid JSON"),
        ({"demo.wifi/1/screen.xml": " " * (17 << 20)}, "limit of 16 MiB"),
        ({"demo.wifi/run.json": "{}"}, "the run has no screen"),
    ],
)
def test_a_bad_screen_gives_one_row_that_names_the_cause(files, cause, tmp_path):
    [row] = rows_of(tmp_path, files, TASK.format("{switch_on: Wi-Fi}"))
    assert row.get("outcome", U) == U
    assert cause in row["reason"]


def test_screens_are_found_by_any_name_and_other_xml_is_left_alone(tmp_path):
    node = {"type": "StaticText", "label": "Alarms", "isVisible": "1", "rect": {"width": 99, "height": 20}}
    files = {"demo.wifi/a.xml": STILL, "demo.wifi/b.json": json.dumps(node), "demo.wifi/c/screen.xml": STILL}
    files |= dict.fromkeys(("junit.xml", "demo.wifi/c/junit.xml"), "<?xml version='1.0'?><testsuites/>")
    task = "postcond: 1\nid: demo.wifi\nprompt: Follow the instruction.\ncontract: {expect: [{text: Alarms}]}"
    assert [row["outcome"] for row in rows_of(tmp_path, files, task)] == [V] * 3


@pytest.mark.parametrize(
    ("check", "cause"), [("home", "a check is"), ("{kind: switch_on, negate: maybe}", "true or false")]
)
def test_a_mistake_in_a_task_names_its_line(check, cause, tmp_path):
    with pytest.raises(InputError, match=rf"task.yaml:6: .*{cause}"):
        rows_of(tmp_path, {"demo.wifi/screen.xml": STILL}, TASK.format(check))


def test_yaml_that_only_our_own_files_may_not_have(tmp_path):
    task = TASK.format("{switch_on: Wi-Fi}") + "notes:\nmax_steps: 30 # 3 screens deep\n"
    [row] = rows_of(tmp_path, {"demo.wifi/screen.xml": settings(True)}, task)
    assert row["outcome"] == V


def test_the_task_in_the_docs(tmp_path):
    files = {"settings.wifi/screen.xml": settings(True, app="com.apple.Preferences")}
    [row] = rows_of(tmp_path, files, example("docs/phones.md", "yaml", label="task").code)
    assert (row["outcome"], row["upstream_outcome"]) == (V, V)
