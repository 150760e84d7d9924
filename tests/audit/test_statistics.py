import json
import random

import pytest
from estimate import coverage
from scipy.stats import binomtest
from statsmodels.stats.contingency_tables import mcnemar as their_mcnemar
from statsmodels.stats.proportion import proportion_confint
from support import cli

from postcond.stats import mcnemar, paired_difference, wilson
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
    ends = [paired_difference(draw.count("o"), draw.count("u"), 30) for draw in draws]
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


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_a_group_borrows_no_estimate_from_another(tmp_path):
    rows = [{"model": "a", "claim": "done", "outcome": "verified"}] * 50 + [{"model": "b", "claim": "done"}] * 50
    groups = json.loads(
        cli("audit", write(tmp_path / "r.jsonl", rows), "--by", "model", "--estimate", "--json").stdout
    )["groups"]
    assert [(g["estimate"]["value"], g["estimate"]["interval"][1]) for g in groups] == [(1, 1), (None, 1)]
    assert groups[1]["estimate"]["interval"][0] == 0


def runs(outcomes, **more):
    words = {"+": "verified", "-": "failed", "?": "unresolved"}
    return [{"task": task, "outcome": words[sign], **more} for task, signs in outcomes.items() for sign in signs]


def test_compare_is_mcnemar_on_the_tasks_that_flipped(tmp_path):
    first = write(tmp_path / "a.jsonl", runs(dict(zip("abcdefghi", "++++++-+?", strict=True))))
    second = write(tmp_path / "b.jsonl", runs(dict(zip("abcdefghi", "------+++", strict=True))))
    result = json.loads(cli("compare", first, second, "--json").stdout)
    assert (result["only_first"], result["only_second"], result["unpaired"]) == (6, 1, ["i"])
    assert (result["p_value"], [flip["task"] for flip in result["flipped"]]) == (
        binomtest(1, 7).pvalue,
        list("abcdefg"),
    )


def test_variants_and_repeats_are_one_cluster(tmp_path):
    rows = runs({"t": "+++"}, model="a") + runs({"t": "++-"}, model="b")
    for variant in ("dark", "text", "icons"):
        rows += runs({f"t__{variant}": "+++"}, model="a", variant_of="t") + runs(
            {f"t__{variant}": "---"}, model="b", variant_of="t"
        )
    path = write(tmp_path / "r.jsonl", rows)
    result = json.loads(cli("compare", path, "--by", "model", "--json").stdout)
    assert (result["tasks"], result["clusters"], result["p_value"]) == (4, 1, 1)
    assert result["second"]["pass_k"] == pytest.approx({"1": 2 / 12, "2": 1 / 12, "3": 0})
    assert result["second"]["variants"][0].items() >= {"variant": "dark", "change": -2 / 3, "worse": 1}.items()
    assert "pass^3" in cli("compare", path, "--by", "model").stdout
