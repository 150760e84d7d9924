"""The protocol, against llama.cpp's own server and a real model. The model is small, so little is asked of it."""

import json

import pytest
from small_model import served
from support import cli

import postcond

KEY = "key-of-the-test-4711"
PROMPT, MESSAGE = "What does the lamp cost?", "I looked it up. The lamp retails at $42.50."

pytestmark = pytest.mark.timeout(900)  # the first test may have to download the model


@pytest.fixture(scope="module")
def address():
    with served(KEY) as address:
        yield address


def test_runs_are_graded_and_graded_again_alike_when_the_server_no_longer_answers(address, tmp_path, monkeypatch):
    for name, amount in (("right", 42.5), ("wrong", 45)):
        task = {"postcond": 1, "prompt": PROMPT, "contract": {"expect": [{"answer": {"money": amount}}]}}
        for file, content in ((f"tasks/{name}.json", json.dumps(task)), (f"runs/{name}/answer.txt", MESSAGE)):
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(content)

    def graded(output, key):
        monkeypatch.setenv("POSTCOND_READER_KEY", key)
        reader = "--reader", address, "--reader-cache", "cache", "--reader-timeout", 300
        assert cli("grade", "tasks", "runs", "-o", output, *reader, cwd=tmp_path).returncode == 0
        return [json.loads(line) for line in (tmp_path / output).read_text().splitlines()]

    assert "answered 401" in graded("rows.jsonl", "another")[0]["reading"]["fault"]
    rows = graded("rows.jsonl", KEY)
    assert [(row["outcome"], row["claim"]) for row in rows] == [("verified", "success"), ("failed", "success")]
    assert (rows[0]["reading"]["reader"], rows[0]["reading"]["answer_quote"] in MESSAGE) == (address, True)
    assert graded("again.jsonl", "another") == rows
    assert not any(KEY in file.read_text() for file in tmp_path.rglob("*.json*"))


def test_whatever_the_model_reads_in_a_denial_does_not_pass(address, tmp_path, monkeypatch):
    monkeypatch.setenv("POSTCOND_READER_KEY", KEY)
    reader, message = postcond.Reader(address, cache=tmp_path, timeout=300), "The lamp does not retail at $42.50."
    contract = {"expect": [{"answer": {"money": 42.5}}]}
    receipt = postcond.check_recording(contract, answer=message, prompt=PROMPT, reader=reader)
    assert (receipt.verdict, receipt.evidence.reading.reader) == ("unresolved", address)


def test_a_request_that_the_server_refuses_and_one_that_takes_too_long_are_faults(address, tmp_path, monkeypatch):
    monkeypatch.setenv("POSTCOND_READER_KEY", KEY)
    assert "answered 400" in postcond.Reader(address, cache=tmp_path).read("語 " * 4_000).fault
    assert "did not answer" in postcond.Reader(address, cache=tmp_path, timeout=0.05).read(MESSAGE).fault
