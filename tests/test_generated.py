"""A sample of the generated applications, whose server knows the truth. `benchmarks/writes.py` plays thousands."""

import pytest
from generated.design import FAULTS, TRANSPORTS, WINDOWS, WORKERS, design
from generated.playing import Played, Said, play_all

pytestmark = pytest.mark.long


@pytest.mark.parametrize("first", [0, 20, 40])
def test_no_verdict_claims_more_than_the_server_knows(browser, endpoint, first):
    runs = list(play_all(range(first, first + 20), browser, endpoint))
    assert [(run.design, claim) for run in runs for claim in run.wrong()] == []
    missed = [run for run in runs if run.design.is_honest and run.said["live"].verdict != "verified"]
    # Over a Playwright page, a popup that closes at once may take its reply with it.
    unexplained = [run for run in missed if (run.design.source, run.design.sender) != ("playwright", "popup")]
    assert len(unexplained) <= 1, unexplained


def test_the_sample_has_every_kind_of_application():
    designs = [design(seed) for seed in range(60)]
    assert {one.transport for one in designs} == set(TRANSPORTS)
    assert {one.sender for one in designs} == {*WINDOWS, *WORKERS}
    assert {one.answer for one in designs} == {"accepted", *FAULTS}


def test_a_wrong_claim_is_noticed():
    said = {"live": Said("verified", None, ""), "har": Said("failed", "safe", "")}
    assert list(Played(design(0), received=1, accepted=0, said=said).wrong()) == ["live: verified", "har: safe"]
