import gzip
import pickle
from pathlib import Path

from support import shared
from support.imports import audited, episode, read, save

NAME = "2026-03-01_10-00-00_GenericAgent-small_on_webarena.41_{}"
UNCAUGHT = "Exception uncaught by agent or environment in task webarena.41.\n"
CUT = {"cum_reward": 0, "terminated": False, "truncated": True}
EPISODES = [
    (episode(), "finished verified"),
    (episode(cum_reward=0), "finished failed"),
    (episode(cum_reward=0.5), "finished failed"),
    (episode(cum_reward="1.0"), "finished verified"),
    (episode(cum_reward=None), "finished unresolved"),
    (episode(cum_reward=3), "finished unresolved"),
    (episode(**CUT), "unknown failed"),
    (episode(**CUT, **{"stats.cum_busted_retry": 0}), "step_cap failed"),
    (episode(**CUT, **{"stats.cum_busted_retry": 1}), "error failed"),
    (episode(**CUT, err_msg=f"{UNCAUGHT}TimeoutError:\nPage.goto"), "error unresolved"),
    (episode(cum_reward=0, terminated=False), "unknown unresolved"),
]


def test_an_episode_has_an_outcome_and_no_claim(tmp_path):
    for seed, (summary, _) in enumerate(EPISODES):
        save(tmp_path / NAME.format(seed) / "summary_info.json", summary)
    assert audited(tmp_path) == {
        NAME.format(seed): f"unknown unknown {facts}" for seed, (_, facts) in enumerate(EPISODES)
    }
    run = read(tmp_path)[NAME.format(0)]
    assert (run.task, run.model, run.labels) == ("webarena.41", "small", {"agent": "GenericAgent-small", "seed": "0"})
    assert (run.steps, run.seconds, run.cost, run.tokens, run.progress) == (3, 6, 0.02, 1000, None)


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickles_are_never_loaded_and_an_episode_that_did_not_end_still_counts(tmp_path):
    mark, study = tmp_path / "mark", tmp_path / "study"
    save(study / NAME.format(0) / "summary_info.json", episode())
    for seed in (0, 1):
        (folder := study / NAME.format(seed)).mkdir(exist_ok=True)
        (folder / "exp_args.pkl").write_bytes(pickle.dumps(LeavesAMark(mark)))
        (folder / "step_0.pkl.gz").write_bytes(gzip.compress(pickle.dumps(LeavesAMark(mark))))
    (study / "study.pkl.gz").write_bytes(gzip.compress(pickle.dumps(LeavesAMark(mark))))
    assert list(audited(study).values()) == ["unknown unknown finished verified", "unknown unknown unknown unresolved"]
    assert not mark.exists()


def test_an_attempt_that_was_set_aside_counts_only_when_it_is_named(tmp_path):
    save(tmp_path / NAME.format(0) / "summary_info.json", episode())
    earlier = save(tmp_path / f"_{NAME.format(0)}" / "summary_info.json", episode(cum_reward=0)).parent
    assert list(audited(tmp_path)) == [NAME.format(0)]
    assert [run.outcome for run in read(earlier).values()] == ["failed"]


def test_a_renamed_folder_has_its_names_in_the_log(tmp_path):
    save(tmp_path / "first" / "summary_info.json", episode())
    (tmp_path / "first" / "experiment.log").write_text("INFO - Running experiment Scout_on_miniwob.use_slider_7 in:\n")
    run = read(tmp_path)["first"]
    assert (run.task, run.model, run.labels) == ("miniwob.use_slider", None, {"agent": "Scout", "seed": "7"})


def test_an_outage_of_the_model_is_told_from_other_errors(tmp_path):
    errors = [
        "RetryError:\nFailed to get a response from the API after 4 retries",
        "RateLimitError:\n429",
        "KeyError:\n1",
    ]
    for seed, error in enumerate(errors):
        save(tmp_path / NAME.format(seed) / "summary_info.json", episode(**CUT, err_msg=UNCAUGHT + error))
    assert [bool(run.model_fault) for run in read(tmp_path).values()] == [True, True, False]


def test_the_projects_own_sample():
    [run] = read(shared("agentlab")).values()
    assert (run.task, run.labels["seed"], run.outcome) == ("miniwob.ascending-numbers", "64", "unresolved")
    assert (run.steps, run.tokens, round(run.cost, 6)) == (10, 17022, 0.025914)
