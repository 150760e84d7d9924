"""What was stored with a release opens whole. The files beside this one are never edited or made anew."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import cli
from support.serving import Served

import postcond
from postcond.gates import RunRecord
from postcond.recorded.kept import read_effects
from postcond.runs.tasks import load_task


@pytest.fixture
def v1(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("v1"), tmp_path / "v1"))


pytestmark = pytest.mark.usefixtures("v1")


@pytest.mark.parametrize("verdict", ["verified", "failed"])
def test_a_receipt_and_its_contract(verdict):
    stored, receipt = json.loads(Path(f"{verdict}.json").read_bytes()), postcond.Receipt.load(f"{verdict}.json")
    assert json.loads(receipt.to_json()) == stored
    for judged in (receipt.judge(), receipt.judge("contract.yaml")):
        assert judged.verdict == verdict
        assert [one.verdict for one in judged.findings] == [one["verdict"] for one in stored["findings"]]


def test_a_receipt_can_still_be_learned_from():
    assert "Order confirmed" in postcond.learn_receipts(["verified.json"], ["failed.json"]).text


def test_a_task_and_a_run_folder():
    task = load_task(Path("task.yaml"))
    assert task.posed()[:2] == ("Buy the jug, and say what it cost.", "http://shop.test/")
    assert (task.max_steps, task.timeout, task.setup, task.teardown) == (20, 300, ["echo", "up"], "echo down")
    cli("grade", "task.yaml", "runs", "-o", "again.jsonl")
    stored, again = (json.loads(Path(name).read_text().splitlines()[-1]) for name in ("records.jsonl", "again.jsonl"))
    assert {key: again[key] for key in stored} | {"stamp": None} == stored | {"stamp": None}
    assert again["outcome"] == "verified"


def test_run_records():
    for line in Path("records.jsonl").read_bytes().splitlines():
        assert json.loads(RunRecord.from_line(line).to_line()) == json.loads(line)
    total = json.loads(cli("audit", "records.jsonl", "--json").stdout)["total"]
    assert (total["runs"], total["verified"], total["over_claims"]) == (2, 1, 1)


def test_an_event_store():
    run = json.loads(Path("tokens.json").read_text())
    with Served("--db", "events.db") as collector:
        assert collector.send(run, {"id": "3", "name": "signed_out"})[0] == 200
        *stored, added = collector.read(run)
    assert stored == [json.loads(line) for line in Path("runs/buy-mug/events.jsonl").read_text().splitlines()]
    assert added["name"] == "signed_out"


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("contract.yaml", "check contract.yaml --from-receipt verified.json"),
        ("verified.json", "show verified.json"),
        ("task.yaml", "grade task.yaml runs -o again.jsonl"),
        ("records.jsonl", "audit records.jsonl"),
        ("events.db", "serve --db events.db --port 0"),
    ],
)
def test_a_newer_version_is_refused(file, command):
    raise_version(Path(file))
    result = cli(*command.split(), timeout=60)
    assert (result.returncode, "upgrade postcond" in result.stderr) == (2, True)


def test_a_newer_run_folder_is_unresolved():
    raise_version(Path("runs/buy-mug/run.json"))
    cli("grade", "task.yaml", "runs", "-o", "again.jsonl")
    record = RunRecord.from_line(Path("again.jsonl").read_bytes())
    assert (record.outcome, "upgrade postcond" in record.reason) == ("unresolved", True)


def raise_version(path):
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 99")
    else:
        path.write_text(re.sub(r'(postcond"?: ?)1', r"\g<1>99", path.read_text("utf-8"), count=1), "utf-8")


@pytest.mark.parametrize("verdict", ["verified", "failed"])
def test_a_receipt_of_format_2(verdict):
    folder = Path(__file__).with_name("v2")
    stored, receipt = (
        json.loads((folder / f"{verdict}.json").read_bytes()),
        postcond.Receipt.load(folder / f"{verdict}.json"),
    )
    assert (stored["postcond"], json.loads(receipt.to_json())) == (2, stored)
    judged = receipt.judge(folder / "contract.yaml")
    assert [one.verdict for one in judged.findings] == [one["verdict"] for one in stored["findings"]]
    assert (judged.verdict, judged.notes) == (verdict, stored["notes"])


@pytest.mark.parametrize(("last", "verdict"), [(200, "verified"), (500, "unresolved")])
def test_the_writes_of_a_receipt_of_format_1_get_their_fates(last, verdict):
    """That format linked no redirect to its next hop, and noted no retry before it masked the bodies."""
    stored = json.loads(Path("verified.json").read_bytes())
    post = {
        "method": "POST",
        "url": "http://shop.test/note",
        "type": "fetch",
        "body": {"kind": "json", "value": "‹masked›"},
    }
    landing = {"method": "GET", "url": "http://shop.test/note/1", "type": "fetch", "status": last}
    stored["evidence"]["network"]["requests"] += [post | {"status": 503}, post | {"status": 303}, landing]
    Path("more.json").write_text(json.dumps(stored))
    assert postcond.Receipt.load("more.json").judge().verdict == verdict


def test_a_kept_run():
    folder = Path(__file__).with_name("kept-v1")
    paid = {"row": {"where": {"Invoice": "RE-17"}, "has": {"Status": "Paid"}}}
    sent = {"request": {"method": "POST", "url": "/invoices/17", "body": {"status": "1"}}}
    assert postcond.check_recording({"expect": [paid, sent, {"seen": {"heading": "Invoice RE-17"}}]}, run=folder)
    assert "wrote" in [one.kind for one in read_effects(folder / "effects.json").effects]


def test_a_cache_of_readings():
    folder = shutil.copytree(Path(__file__).with_name("readings-v1"), Path("readings"))
    reader = postcond.Reader(lambda *_: None, name="small@http://127.0.0.1:8080/v1", cache=folder)
    said = {"prompt": "What do 3 mugs cost?", "answer": "Buying 3 mugs sets you back 36 euros.", "reader": reader}
    assert postcond.check_recording({"expect": [{"answer": {"money": 36}}]}, **said)
    raise_version(next(folder.rglob("*.json")))
    with pytest.raises(postcond.InputError, match="upgrade postcond"):
        postcond.check_recording({"expect": [{"answer": {"money": 36}}]}, **said)


def test_peoples_labels():
    folder = shutil.copytree(Path(__file__).with_name("labels-v1"), Path("labelled"))
    people = json.loads(cli("audit", folder / "runs.jsonl", "--json").stdout)["people"]
    said = {outcome: [label for label, runs in row.items() if runs] for outcome, row in people["table"].items()}
    assert said == {"verified": [], "failed": ["unsure"], "unresolved": ["pass"]}
    assert (people["by"], people["seeds"]) == (["first", "second"], [7])
    labels = folder / "runs.jsonl.labels"
    labels.write_bytes(labels.read_bytes().replace(b'"postcond_labels":1', b'"postcond_labels":99'))
    result = cli("audit", folder / "runs.jsonl")
    assert (result.returncode, "upgrade postcond" in result.stderr) == (2, True)
