import json
import random
import re

import intervals
import pytest
from estimate import coverage
from scipy.stats import binomtest
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.contingency_tables import mcnemar as their_mcnemar
from statsmodels.stats.proportion import proportion_confint
from support import cli
from support.tables import WORDS, bonett_price, runs, write

from postcond.audit.auditing import audit
from postcond.audit.measures import Spending
from postcond.stats import mcnemar, wilson
from postcond.stats.clusters import ClusterSums, difference_interval, rate_interval
from postcond.stats.intervals import clopper_pearson
from postcond.stats.stratified import Stratum, more_to_verify, stratified

COUNTS = [(0, 1), (1, 1), (0, 12), (3, 7), (90, 152), (151, 152), (2, 100_000), (600_000, 1_000_000)]


@pytest.mark.parametrize(("successes", "trials"), COUNTS)
def test_intervals_agree_with_statsmodels(successes, trials):
    assert wilson(successes, trials) == pytest.approx(proportion_confint(successes, trials, method="wilson"), abs=1e-12)
    assert clopper_pearson(successes, trials) == pytest.approx(
        proportion_confint(successes, trials, method="beta"), abs=1e-9
    )


@pytest.mark.parametrize(("one", "other"), [(0, 1), (4, 4), (3, 12), (0, 500), (480, 530)])
def test_mcnemar_agrees_with_scipy_and_statsmodels(one, other):
    assert mcnemar(one, other) == pytest.approx(binomtest(one, one + other).pvalue, rel=1e-9)
    assert mcnemar(one, other) == pytest.approx(their_mcnemar([[0, one], [other, 0]], exact=True).pvalue, rel=1e-9)


def test_the_gaps_interval_covers():
    chance = random.Random(1)
    draws = [chance.choices("ou-", [0.15, 0.03, 0.82], k=30) for _ in range(2_000)]
    ends = [difference_interval(ClusterSums.of(((one == "o") - (one == "u"), 1) for one in draw)) for draw in draws]
    assert sum(low <= 0.12 <= high for low, high in ends) >= 0.94 * len(ends)


@pytest.mark.parametrize("sample", [5, 20, 100])
def test_the_estimate_covers_even_from_small_samples(sample):
    assert coverage((0.7, 0.95, 0.2), sample, trials=400)[0] >= 0.94


def test_more_runs_to_verify_reach_the_width():
    strata = [Stratum(7_000, 35, 28), Stratum(3_000, 15, 3)]
    more = more_to_verify(strata, 0.1)
    grown = [
        Stratum(one.runs, n := one.sampled + more * one.runs / 10_000, n * one.successes / one.sampled)
        for one in strata
    ]
    _, low, high = stratified(grown)
    assert high - low == pytest.approx(0.1, abs=0.005)
    assert (more_to_verify(strata, 0.5), more_to_verify(strata, 0.001)) == (0, None)


def test_a_group_borrows_no_estimate_from_another(tmp_path):
    rows = [{"model": "a", "claim": "done", "outcome": "verified"}] * 50 + [{"model": "b", "claim": "done"}] * 50
    groups = json.loads(
        cli("audit", write(tmp_path / "r.jsonl", rows), "--by", "model", "--estimate", "--json").stdout
    )["groups"]
    assert [(g["estimate"]["value"], g["estimate"]["interval"][1]) for g in groups] == [(1, 1), (None, 1)]
    assert groups[1]["estimate"]["interval"][0] == 0


@pytest.mark.parametrize(("successes", "trials"), COUNTS[:6])
def test_with_one_run_a_task_the_intervals_are_the_usual_ones(successes, trials):
    sums = ClusterSums.of([(1, 1)] * successes + [(0, 1)] * (trials - successes))
    assert rate_interval(sums) == pytest.approx(proportion_confint(successes, trials, method="wilson"), abs=1e-12)
    assert difference_interval(sums) == pytest.approx(bonett_price(successes, 0, trials))


def test_with_many_tasks_the_intervals_agree_with_cluster_robust_errors(tmp_path):
    chance, rows = random.Random(3), []
    for task in range(1_500):
        passes, says = chance.betavariate(1, 1), chance.betavariate(2, 1)
        for _ in range(chance.randint(1, 7)):
            claim, outcome = "done" if chance.random() < says else "none", WORDS["+-"[chance.random() > passes]]
            rows.append({"task": f"t{task}", "claim": claim, "outcome": outcome})
    rates = audit([write(tmp_path / "r.jsonl", rows)]).total.rates
    said = [row for row in rows if row["claim"] == "done"]
    for name, some, value in [
        ("verified", rows, lambda row: row["outcome"] == "verified"),
        ("gap", rows, lambda row: (row["claim"] == "done") - (row["outcome"] == "verified")),
        ("done_is_right", said, lambda row: row["outcome"] == "verified"),
    ]:
        tasks = {"groups": [int(row["task"][1:]) for row in some]}
        fit = OLS([float(value(row)) for row in some], [1.0] * len(some)).fit(cov_type="cluster", cov_kwds=tasks)
        assert rates[name].interval == pytest.approx(tuple(fit.conf_int()[0]), abs=5e-4)


@pytest.mark.parametrize("of_difference", [False, True])
@pytest.mark.parametrize("size", [(3, 20), (10, 20), (30, 5)])
def test_intervals_cover_with_few_tasks(size, of_difference):
    covered, _, if_independent = intervals.coverage((0.6, 0.7), *size, 300, of_difference)
    assert covered >= 0.92 > if_independent


def test_n46_repeats_that_all_agree_add_nothing(tmp_path):
    path = write(tmp_path / "r.jsonl", runs({f"t{n}": "+-"[n % 2] * 20 for n in range(10)}))
    printed = cli("audit", path).stdout
    assert "200 runs of 10 tasks" in printed
    assert "23.7% to 76.3%" in printed


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([("a", None), ("b", "a"), ("c", "a")], id="variants"),
        pytest.param([("a", None), ("b", "a"), ("c", "b")], id="a chain"),
        pytest.param([("a", "c"), ("b", "a"), ("c", "b")], id="a circle"),
        pytest.param([("a", "x"), ("b", "x"), (" b ", None)], id="a row that does not say so"),
    ],
)
def test_a_task_and_its_variants_are_one_cluster(tmp_path, rows):
    rows = [{"task": task, "variant_of": original, "outcome": "verified"} for task, original in rows]
    total = audit([write(tmp_path / "r.jsonl", rows)]).total
    assert (total.tasks, total.rates["verified"].interval) == (1, pytest.approx(wilson(1, 1)))


def test_rows_of_counts_for_each_task_are_clusters_too(tmp_path):
    (path := tmp_path / "r.csv").write_text(
        "task,runs,verified\n" + "".join(f"t{n},20,{n % 2 * 20}\n" for n in range(10))
    )
    assert audit([path]).total.rates["verified"].interval == pytest.approx(wilson(5, 10))


@pytest.mark.parametrize(("how", "rate", "counted"), [("fail", 0.4, 10), ("pass", 0.8, 10), ("drop", 4 / 6, 6)])
def test_unresolved_runs_count_as_told_and_never_in_silence(tmp_path, how, rate, counted):
    path = write(tmp_path / "r.jsonl", runs("++++--??", model="a") + runs("??", model="b"))
    flags = ["--by", "model", "--unresolved", how]
    result = cli("audit", path, *flags, "--fail-if", "unresolved>50%", "--json", "-o", tmp_path / "r.html")
    total = json.loads(result.stdout)["total"]
    assert (total["rates"]["verified"]["bounds"], total["runs"], total["recounted"]) == ([rate, rate], counted, 4)
    assert (result.returncode, result.stderr) == (1, "postcond: failed: unresolved>50%: it is 100% for b\n")
    assert re.search(r"Unresolved runs [a-z ]+: 4\.", (tmp_path / "r.html").read_text("utf-8"))


def test_the_cost_of_a_verified_success_is_of_the_runs_that_have_one(tmp_path):
    (path := tmp_path / "r.csv").write_text(
        "outcome;Cost USD;tokens;progress\n"
        "verified;$0.50;1.000;1\nfailed;0,25;2,000;0\nverified;;3000;\nfailed;NaN;-1;7\n"
    )
    total = audit([path]).total
    assert (total.cost, total.tokens, total.progress) == (Spending(2, 0.75, 0.75), Spending(3, 6000, 3000), None)
    assert "The cost of 2 of 4 runs is known" in cli("audit", path).stdout


def test_n50_what_a_source_cannot_tell_is_unknown(tmp_path):
    (path := tmp_path / "board.csv").write_text("runs,verified,said_done,done_and_verified\n100,60,70,55\n")
    printed, total = cli("audit", path).stdout, audit([path]).total
    assert "False claims of success: unknown." in printed
    assert (total.false_successes, total.admitted_failures, total.over_claims) == (None, None, 15)
    assert total.rates["verified_strict"].value is None
    rates = audit([write(tmp_path / "r.jsonl", runs("+-"))]).total.rates
    assert [name for name, rate in rates.items() if rate.value is not None] == ["verified"]
    assert (rates["over_claims"].bounds, rates["said_done"].bounds) == ((0, 0.5), (0, 1))


@pytest.mark.parametrize(
    ("written", "cost"), [("$1,234.50", 1234.5), ("1.234,50", 1234.5), ("0,125", 0.125), ("1,234", None), ("0", None)]
)
def test_costs_as_people_write_them(tmp_path, written, cost):
    total = audit([write(tmp_path / "r.jsonl", runs("+-", cost=written, progress=0.5))]).total
    assert (total.cost and total.cost.total / 2, total.progress) == (cost, 0.5)
