import json
import random
import shlex

import pytest
from scipy.stats import binomtest
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportion_confint
from support import cli
from support.docs import examples
from support.tables import WORDS, bonett_price, runs, write

from postcond import InputError
from postcond.audit.agreeing import agree
from postcond.audit.comparing import compare
from postcond.audit.database import ReadOptions
from postcond.audit.labels import Opinion, append_label, new_label
from postcond.audit.measures import CountedAs
from postcond.runs.record import Policy


@pytest.fixture
def compared(tmp_path):
    def run(how="bounds", **systems):
        rows = [row for model, signs in systems.items() for row in runs(signs, model=model)]
        return compare([write(tmp_path / "r.jsonl", rows)], ["model"], [], ReadOptions(), Policy.STATE, CountedAs(how))

    return run


def test_compare_is_mcnemar_on_the_tasks_that_flipped(tmp_path):
    first = write(tmp_path / "a.jsonl", runs(dict(zip("abcdefghi", "++++++-+?", strict=True))))
    second = write(tmp_path / "b.jsonl", runs(dict(zip("abcdefghi", "------+++", strict=True))))
    result = json.loads(cli("compare", first, second, "--json").stdout)
    assert (result["only_first"], result["only_second"], result["unpaired"]) == (6, 1, ["i"])
    assert (result["p_value"], result["p_value_at_worst"]) == (binomtest(1, 7).pvalue, binomtest(2, 8).pvalue)
    assert [flip["task"] for flip in result["flipped"]] == list("abcdefg")


def test_variants_and_repeats_are_one_cluster(tmp_path):
    rows = runs({"t": "+++"}, model="a") + runs({"t": "++-"}, model="b")
    for variant in ("dark", "text", "icons"):
        for model, signs in (("a", "+++"), ("b", "---")):
            rows += runs({f"t__{variant}": signs}, model=model, variant_of="t")
    path = write(tmp_path / "r.jsonl", rows)
    result = json.loads(cli("compare", path, "--by", "model", "--json").stdout)
    assert (result["tasks"], result["clusters"], result["p_value"], result["first"]["ranks"]) == (4, 1, 1, [1, 2])
    assert result["second"]["pass_k"] == pytest.approx({"1": 2 / 12, "2": 1 / 12, "3": 0})
    assert result["second"]["variants"][0].items() >= {"variant": "dark", "change": -2 / 3, "worse": 1}.items()
    assert "pass^3" in cli("compare", path, "--by", "model").stdout


def test_n48_timing_out_wins_nothing(compared):
    systems = {"a": "++++??????", "b": "++++++++--"}
    result = compared(**systems)
    assert (result.first.rate, result.first.bounds, result.second.bounds) == (0.4, (0.4, 1), (0.8, 0.8))
    assert (result.difference.value, *result.difference.bounds) == pytest.approx((0.4, -0.2, 0.4))
    rates = [
        (one.first.rate, one.second.rate) for how in ("fail", "pass", "drop") for one in [compared(how, **systems)]
    ]
    assert rates == [(0.4, 0.8), (1, 0.8), (1, 1)]


def test_the_interval_of_a_difference_is_the_paired_one(compared):
    result = compared(a="+" * 30 + "-" * 20, b="+" * 27 + "---" + "+" * 12 + "-" * 8)
    assert result.difference.interval == pytest.approx(bonett_price(12, 3, 50))
    assert result.first.interval == pytest.approx(proportion_confint(30, 50, method="wilson"))


def test_any_number_are_ranked_and_ties_are_named(compared):
    result = compared(
        a="+" * 38 + "--", b="-" + "+" * 36 + "---", c="+" * 10 + "-" * 30, d="+" * 10 + "?" * 30, e="-" * 39
    )
    assert {one.name: one.ranks for one in result.systems} == {
        "a": (1, 3),
        "b": (1, 3),
        "c": (3, 4),
        "d": (1, 4),
        "e": (5, 5),
    }
    assert (result.systems[0].tied_with, result.left_out, len(result.differences)) == (["b", "d"], ["t39"], 10)


def test_equal_systems_are_seldom_told_apart(compared):
    wrong = 0
    for seed in range(15):
        chance = random.Random(seed)
        systems = {name: {f"t{n}": chance.choice("+-") * 5 for n in range(12)} for name in "abcd"}
        wrong += sum(one.ranks != (1, 4) for one in compared(**systems).systems)
    assert wrong <= 3


@pytest.mark.parametrize(
    ("new", "flags", "code"),
    [
        ("+" * 19 + "-", ["drop>2%"], 1),
        ("+" * 19 + "-", ["sure_drop>0%"], 0),
        ("+" * 19 + "?", ["worse_tasks>0"], 3),
        ("+" * 8 + "-" * 12, ["sure_drop>0%"], 1),
        ("+" * 8 + "?" * 12, ["sure_drop>0%"], 3),
        ("+" * 8, ["drop>2%"], 3),
        ("+" * 8, ["drop>2%", "--unresolved", "drop"], 0),
        ("+" * 20, ["drop>2%", "--by", "model"], 2),
    ],
)
def test_fail_if(tmp_path, new, flags, code):
    paths = [
        write(tmp_path / f"{name}.jsonl", runs(signs, model=name)) for name, signs in (("old", "+" * 20), ("new", new))
    ]
    assert cli("compare", *paths, "--fail-if", *flags).returncode == code


PAIRS = ["++"] * 40 + ["+-"] * 5 + ["-+"] * 10 + ["--"] * 30 + ["?+"] * 10 + ["+?"] * 2


def test_agreement_is_that_of_statsmodels(tmp_path):
    ours, theirs = (runs("".join(pair[side] for pair in PAIRS)) for side in (0, 1))
    paths = [write(tmp_path / "a.jsonl", ours + runs({"more": "+"})), write(tmp_path / "b.jsonl", theirs[::-1])]
    result, kappa = agree(paths, None, ReadOptions()), cohens_kappa([[40, 5], [10, 30]])
    assert (result.runs, result.table["unresolved"]["verified"], len(result.disagreements)) == (97, 10, 15)
    assert (result.precision.value, result.recall.value) == (40 / 45, 40 / 60)
    assert result.recall.interval == pytest.approx(proportion_confint(40, 60, method="wilson"))
    assert result.kappa.value == pytest.approx(kappa.kappa)
    assert result.kappa.interval == pytest.approx((kappa.kappa_low, kappa.kappa_upp), abs=1e-6)
    assert "only in" in result.notes[0]


def test_agreement_with_a_column_and_with_people(tmp_path):
    rows = [{"run": f"r{n}", "outcome": WORDS[sign], "judge": {"ok": sign == "+"}} for n, sign in enumerate("++--")]
    path = write(tmp_path / "r.jsonl", rows)
    kappa = agree([path], "judge.ok", ReadOptions()).kappa
    assert (kappa.value, kappa.interval[0] < 0.1) == (1, True)
    for run, by, label in [("r0", "a", "fail"), ("r1", "a", "pass"), ("r2", "a", "pass"), ("r2", "b", "fail")]:
        append_label(tmp_path / "r.jsonl.labels", new_label(run, Opinion(label), by, None, "", None))
    result = agree([path], "people", ReadOptions())
    assert (result.runs, result.precision.value, result.table["failed"]["unresolved"]) == (3, 0.5, 1)
    assert "not drawn at random" in result.flags[0]


def test_runs_that_cannot_be_paired_are_refused(tmp_path):
    paths = [write(tmp_path / f"{name}.jsonl", runs({"t": "+-"})) for name in "ab"]
    with pytest.raises(InputError, match="have the same task"):
        agree(paths, None, ReadOptions())


def test_the_commands_shown(tmp_path):
    for name in ("old", "new"):
        write(tmp_path / f"{name}.jsonl", runs("++-", model=name, upstream_outcome="verified"))
    (tmp_path / "judge.csv").write_text("task,outcome\nt0,pass\nt1,fail\nt2,fail\n")
    lines = [line for block in examples("docs/comparing.md", "sh") for line in block.code.splitlines()]
    results = [cli(*shlex.split(line)[1:], cwd=tmp_path) for line in lines]
    assert [result.returncode for result in results] == [0] * 4
    assert "cannot be told apart" in results[1].stdout
    assert "0.40" in results[2].stdout


def test_kappas_interval_on_a_skewed_table_and_with_repeats(tmp_path):
    pairs = ["++"] * 8 + ["+-"] * 5 + ["-+"] * 7 + ["--"] * 180
    kappa = cohens_kappa([[8, 5], [7, 180]])
    for repeats in (1, 3):
        rows = [{"task": f"t{n}", "outcome": WORDS[a], "other": WORDS[b]} for n, (a, b) in enumerate(pairs)] * repeats
        found = agree([write(tmp_path / "r.jsonl", rows)], "other", ReadOptions()).kappa
        assert found.interval == pytest.approx((kappa.kappa_low, kappa.kappa_upp))


def test_strict_fails_a_run_over_its_budget_before_any_is_dropped(tmp_path):
    rows = runs("++", model="a") + runs("+?", model="b", stop="timeout") + runs("+", model="c")
    paths = [write(tmp_path / "a.jsonl", rows[:2] + rows[4:]), write(tmp_path / "b.jsonl", rows[2:4])]
    result = compare(paths, [], [], ReadOptions(), Policy.STRICT, CountedAs.DROP)
    assert (result.tasks, result.second.rate, "pools the runs of a, c" in result.flags[0]) == (2, 0, True)
