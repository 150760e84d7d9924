"""A sample of the generated applications, whose server knows the truth. `benchmarks/writes.py` plays thousands."""

import pytest
from generated.design import FAULTS, TRANSPORTS, WINDOWS, WORKERS, design
from generated.playing import Played, Said, play_all

pytestmark = pytest.mark.long


@pytest.mark.parametrize("first", [0, 20, 40])
def test_no_verdict_claims_more_than_the_server_knows(browser, endpoint, first):
    runs = list(play_all(range(first, first + 20), browser, endpoint))
    assert [(run.design, claim) for run in runs for claim in run.wrong() if not lied_and_sent_nothing(run)] == []
    # About one honest run in a hundred is missed, and more on a busy machine.
    missed = [run for run in runs if run.design.is_honest and run.said["live"].verdict != "verified"]
    assert len(missed) <= 2, missed


def lied_and_sent_nothing(run):
    """A known limit: the page said "Saved" and left before it had sent anything, and the contract names no write."""
    return run.design.display == "abandons" and not run.received and not run.design.names_the_write


@pytest.mark.parametrize("seed", [3092, 3153], ids=["accepted", "login expired"])
def test_a_form_that_is_redirected_through_a_service_worker_has_one_fate_in_every_source(browser, endpoint, seed):
    [run] = play_all([seed], browser, endpoint)
    assert run.design.passes_service_worker
    assert {said.verdict == "verified" for said in run.said.values()} == {run.design.is_honest}, run


def test_a_recording_does_not_deny_what_a_service_worker_sent_over_a_socket(browser, endpoint):
    [run] = play_all([3122], browser, endpoint)
    assert (run.design.sender, run.design.transport) == ("service worker", "socket")
    assert [said.verdict for said in run.said.values()] == ["verified", "unresolved", "unresolved"], run


def test_the_sample_has_every_kind_of_application():
    designs = [design(seed) for seed in range(60)]
    assert {one.transport for one in designs} == set(TRANSPORTS)
    assert {one.sender for one in designs} == {*WINDOWS, *WORKERS}
    assert {one.answer for one in designs} == {"accepted", *FAULTS}


def test_a_wrong_claim_is_noticed():
    said = {"live": Said("verified", None, ""), "har": Said("failed", "safe", "")}
    assert list(Played(design(0), received=1, accepted=0, said=said).wrong()) == ["live: verified", "har: safe"]


def test_a_message_whose_socket_was_lost_is_not_made_good_by_another_on_the_next(browser, endpoint):
    [run] = play_all([13843], browser, endpoint)
    assert (run.design.answer, run.design.decoy, run.said["live"].verdict) == ("connection lost", True, "unresolved")
