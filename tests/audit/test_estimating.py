import json
import random
import shlex

import pytest
from support import cli
from support.docs import example
from support.tables import WORDS, runs, write
from support.viewing import Viewer

from postcond import InputError
from postcond.audit.auditing import audit
from postcond.audit.labels import Opinion, RandomDraw, append_label, new_label

PROSE = {"claim": "success", "outcome": "unresolved", "reason": "the answer is prose"}


def estimate(path, by=()):
    result = audit([path], by, width=0.1)
    return [group.estimate for group in result.groups] if by else result.total.estimate


@pytest.mark.parametrize(
    ("rows", "why"),
    [
        pytest.param([PROSE] * 30 + runs("-" * 10), "although they were graded", id="N47"),
        pytest.param(runs("?" * 30 + "-" * 10), "all the 10 others are failed", id="N47 with no reasons"),
        pytest.param([PROSE] * 3 + runs("+-" * 50), "although they were graded", id="all were graded"),
        pytest.param([PROSE] * 30 + runs("+-" * 10) + [{}] * 500, "although they", id="much of the sample is open"),
        pytest.param(runs({f"t{n}": "+-+-+-" if n % 2 else "??????" for n in range(20)}), "by its task", id="by task"),
    ],
)
def test_verdicts_that_are_no_random_sample_are_refused(tmp_path, rows, why):
    with pytest.raises(InputError, match=f"needs a random sample.*{why}"):
        estimate(write(tmp_path / "r.jsonl", rows))


def test_a_few_open_runs_in_a_sample_count_both_ways(tmp_path):
    rows = runs("+-" * 40, claim="success") + [{"claim": "success"}] * 900
    clear, with_open = (
        estimate(write(tmp_path / "a.jsonl", rows)),
        estimate(write(tmp_path / "b.jsonl", rows + [PROSE] * 9)),
    )
    assert with_open.interval[0] < clear.interval[0] - 0.03 < clear.interval[1] + 0.03 < with_open.interval[1]


def test_a_sample_of_repeated_tasks_covers_the_rate_on_new_tasks(tmp_path):
    covered = 0
    for seed in range(20):
        chance = random.Random(seed)
        signs = [chance.choice("+-") for _ in range(8)]
        rows = [
            {"task": f"t{task}", "outcome": WORDS[sign] if chance.random() < 0.5 else None}
            for task, sign in enumerate(signs)
            for _ in range(50)
        ]
        low, high = estimate(write(tmp_path / "r.jsonl", rows)).interval
        covered += low <= 0.5 <= high
    assert covered >= 18


def prose_runs(path):
    """The truth is 75%, and the grader decided only the failures."""
    right = [PROSE | {"run": f"r{n}", "model": "ab"[n % 2]} for n in range(150)]
    return write(path, right + runs("-" * 50, claim="success", model="a"))


def test_a_sample_is_drawn_labelled_and_estimated_from(tmp_path):
    path = prose_runs(tmp_path / "runs.jsonl")
    drawing, viewing, asking = (
        shlex.split(line)[1:] for line in example("docs/audit.md", label="sample").code.splitlines()
    )
    assert cli(*asking, cwd=tmp_path).returncode == 2
    drawn = cli(*drawing, cwd=tmp_path).stdout.split()
    with Viewer(*viewing[1:], cwd=tmp_path) as viewer:
        [address] = [to for words, to in viewer.page("label").links if words.startswith("Label 40 of 150 unresolved")]
        address = viewer.ask(address).headers["location"]
        for run in drawn:
            assert run in viewer.page(address).text
            address = viewer.ask(address, {"id": run, "label": "pass"}).headers["location"]
    assert "75.0%" in cli(*asking, cwd=tmp_path).stdout.partition("Estimated success rate")[2]
    assert [one.value for one in estimate(path, ["model"])] == pytest.approx([0.6, 1])


def test_labels_on_chosen_runs_are_no_sample_and_skipped_runs_count_both_ways(tmp_path):
    path, file = prose_runs(tmp_path / "r.jsonl"), tmp_path / "r.jsonl.labels"
    append_label(file, new_label("r1", Opinion.PASS, "qa", None, "", None))
    with pytest.raises(InputError, match="needs a random sample"):
        estimate(path)
    drawn = json.loads(cli("sample", path, "--from", "unresolved", "--seed", 5, "--json").stdout)["runs"]
    for run in drawn[1:40:2]:
        append_label(file, new_label(run, Opinion.PASS, "qa", RandomDraw(5, 50, 150, {}), "", None))
    found = estimate(path)
    assert (found.sampled, found.value) == (40, None)
    assert found.interval[0] < 0.3 < 0.75 < found.interval[1]


def test_a_draw_is_never_added_to_a_file_of_something_else(tmp_path):
    path, other = prose_runs(tmp_path / "r.jsonl"), write(tmp_path / "other.jsonl", runs("+"))
    before = other.read_bytes()
    assert [cli("sample", path, "--labels", file).returncode for file in (path, other)] == [2, 2]
    assert other.read_bytes() == before
