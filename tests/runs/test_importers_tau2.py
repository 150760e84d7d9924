import pytest
from support.imports import audited, read, save, simulation, tau2_results

import postcond

CRASHED = {"reward": 0.0, "reward_basis": ["DB"], "info": {"error": "ValueError: the replay diverged"}}
UNCHECKED = {"reward": 1.0, "reward_basis": None, "info": {"note": "No evaluation criteria"}}
OUTAGE = {"error_type": "RateLimitError", "error": "429"}
SIMULATIONS = [
    (simulation("right"), "unknown unknown finished verified"),
    (simulation("wrong", reward=0.0), "unknown unknown finished failed"),
    (simulation("alone", "agent_stop", 0.0, "###STOP###"), "done finish_tool finished failed"),
    (simulation("capped", "max_steps", 0.0), "none none step_cap unresolved"),
    (simulation("grader crashed", reward_info=CRASHED), "unknown unknown finished unresolved"),
    (simulation("nothing to check", reward_info=UNCHECKED), "unknown unknown finished unresolved"),
    (simulation("outage", "infrastructure_error", reward_info=None, info=OUTAGE), "none none error unresolved"),
    (simulation("no cause", termination_reason=None), "unknown unknown unknown verified"),
]


def test_only_a_reward_that_was_graded_is_an_outcome(tmp_path):
    path = save(tmp_path / "airline.json", tau2_results(*(one for one, _ in SIMULATIONS)))
    assert audited(path) == {one["id"]: facts for one, facts in SIMULATIONS}
    runs = read(path)
    run = runs["right"]
    assert (run.task, run.model, run.prompt, run.answer) == (
        "airline/7",
        "small",
        "Move me to a window.",
        "Your seat is 4A.",
    )
    assert (run.steps, run.seconds, run.cost, run.tokens) == (1, 12.5, 0.03, 100)
    assert (runs["alone"].answer, runs["capped"].upstream_outcome) == (None, "failed")
    assert runs["outage"].model_fault == "RateLimitError: 429"


def test_simulations_in_files_of_their_own_are_counted_once_and_none_may_be_missing(tmp_path):
    results = save(tmp_path / "voice/results.json", tau2_results(simulation_index=[{"id": "a"}, {"id": "b"}]))
    files = [save(tmp_path / f"voice/simulations/{name}.json", simulation(name)) for name in "ab"]
    assert list(audited(tmp_path)) == list(read(results)) == ["a", "b"]
    files[1].unlink()
    with pytest.raises(postcond.InputError, match="`simulations` lacks 'b'"):
        read(tmp_path)


def test_results_without_simulations_are_an_error(tmp_path):
    with pytest.raises(postcond.InputError, match="hold no simulations"):
        read(save(tmp_path / "results.json", tau2_results()))
