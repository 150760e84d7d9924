"""People's labels stand beside the verdicts, and never in their place."""

import json
from datetime import UTC, datetime

import pytest
from support import cli
from support.docs import example
from support.viewing import Viewer, write_runs

from postcond import InputError
from postcond.audit.labels import append_label, is_labels_file, new_label, read_labels, standing_labels

RUNS = [{"run": f"r{n}", "claim": "success", "outcome": ["verified", "failed", "unresolved"][n % 3]} for n in range(9)]


def audited(*arguments, **options):
    return json.loads(cli("audit", *arguments, "--json", **options).stdout)


def test_labels_change_no_verdict_and_the_audit_shows_them_apart(tmp_path):
    runs = write_runs(tmp_path / "runs.jsonl", RUNS)
    written, before, began = runs.read_bytes(), audited(runs), datetime.now(UTC)
    with Viewer(runs, name="first") as first, Viewer(runs, name="second") as second:
        assert first.root != second.root
        given = [("r0", "fail"), ("r1", "fail"), ("r1", "pass"), ("r2", "pass"), ("r5", "pass"), ("r5", "none")]
        for viewer, run, label in [*((first, *one) for one in given), (second, "r2", "fail")]:
            assert viewer.ask("run", {"id": run, "label": label, "note": "größer\nals"}).status == 303
        assert [first.count(f"runs?is={name}") for name in ("labelled", "labelled_split", "unresolved")] == [3, 1, 3]
        assert "labelled fail by first" in second.page("run", id="r0").text
        assert "People's labels, on 3 runs" in second.page().text

    row = json.loads((tmp_path / "runs.jsonl.labels").read_text("utf-8").splitlines()[0])
    assert (row["run"], row["label"], row["by"], row["note"]) == ("r0", "fail", "first", "größer\nals")
    assert began <= datetime.fromisoformat(row["at"]) <= datetime.now(UTC)
    after = audited(runs)
    assert runs.read_bytes() == written
    assert after | {"people": None} == before | {"people": None}
    said = {outcome: [label for label, n in row.items() if n] for outcome, row in after["people"]["table"].items()}
    assert said == {"verified": ["fail"], "failed": ["pass"], "unresolved": ["split"]}


def test_a_random_sample_hides_the_verdict_and_resumes(tmp_path):
    write_runs(tmp_path / "runs.jsonl", [{"outcome": "failed", "reason": "It was wrong."}] * 5)
    with Viewer("runs.jsonl", cwd=tmp_path) as viewer:
        first = viewer.ask("label?sample=2&seed=7").headers["location"]
        page = viewer.page(first)
        assert "failed" not in page.text
        assert "It was wrong." not in page.text
        drawn = page.text.partition("runs.jsonl:")[2].split()[0]
        other = "2" if drawn == "1" else "1"
        assert viewer.ask("label?sample=1&seed=7", {"id": f"runs.jsonl:{other}", "label": "pass"}).status == 400
        second = viewer.ask(first, {"id": f"runs.jsonl:{drawn}", "label": "pass"}).headers["location"]
        assert viewer.ask("label?sample=2&seed=7").headers["location"] == second != first
        assert "It was wrong." in viewer.page(first).text
    # From another folder the run has another name, and its label still finds it.
    people = audited(tmp_path / "runs.jsonl")["people"]
    assert (people["from_random_samples"], people["seeds"]) == (1, [7])


def test_labels_never_go_in_a_file_of_runs(tmp_path):
    runs = write_runs(tmp_path / "runs.jsonl", RUNS)
    result = cli("view", runs, "--labels", runs, timeout=30)
    assert (result.returncode, "runs.jsonl: row 1 is not a label" in result.stderr) == (2, True)


def test_a_row_that_a_crash_cut_spoils_no_other(tmp_path):
    append_label(file := tmp_path / "people.labels", new_label("a", "pass", "tester", None, 'é"}\\', None))
    row = file.read_bytes()
    for length in range(len(row) - 1):
        file.write_bytes(row + row[:length])
        append_label(file, new_label("b", "fail", "tester", None, "", None))
        assert list(standing_labels([file], [])) == ["a", "b"]


ROW = example("docs/viewer.md", "json", label="label").code.strip()


@pytest.mark.parametrize("row", ["<<<<<<< HEAD", ROW + ",", ROW.replace('."}', '.",}'), ROW.replace("fail", "bad")])
def test_any_other_row_is_refused(tmp_path, row):
    (file := tmp_path / "people.labels").write_text(f"{ROW}\n{row}\n")
    with pytest.raises(InputError, match="row 2 is not a label"):
        list(read_labels(file))


@pytest.mark.parametrize(("ending", "encoding"), [("\r\n", "utf-8-sig"), ("\r", "utf-8"), ("\r\n", "utf-16")])
def test_a_file_that_another_tool_has_saved(tmp_path, ending, encoding):
    rows = [json.dumps(json.loads(ROW) | {"run": run}, sort_keys=True) for run in "ab"]
    (file := tmp_path / "people.labels").write_bytes(ending.join(rows).encode(encoding))
    assert [(one.run, one.label) for one in read_labels(file)] == [("a", "fail"), ("b", "fail")]
    assert is_labels_file(file.read_bytes()[:256])
