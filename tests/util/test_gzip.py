"""A file that is packed with gzip reads as the plain one does, wherever a file is read."""

import gzip
import json
import shutil
import sqlite3

import pytest
from support import ROOT, cli, shared
from support.imports import episode, read, save, simulation, step, tau2_results, trajectory, trial

import postcond
from postcond._util import decoding
from postcond.runs.folders import read_facts
from postcond.runs.record import RunRecord
from postcond.runs.store import RecordStore

STORED = ROOT / "tests/formats"
EVENTS = STORED / "v1/runs/buy-mug/events.jsonl"
ADDED = {"expect": [{"event": "basket_add"}]}
SCREEN = """<hierarchy width="100" height="200"><node class="android.widget.TextView" text="Saved" package="a"
displayed="true" enabled="true" bounds="[0,0][90,40]"/></hierarchy>"""


def packed(file, folder, name=None):
    (copy := folder / (name or f"{file.name}.gz")).write_bytes(gzip.compress(file.read_bytes()))
    return copy


def packed_tree(folder, copy, *, keep=False):
    shutil.copytree(folder, copy, copy_function=shutil.copyfile)
    for one in [copy, *copy.rglob("*")]:
        one.chmod(0o755)
    for file in [one for one in copy.rglob("*") if one.is_file()]:
        packed(file, file.parent)
        if not keep:
            file.unlink()
    return copy


def har(folder):
    entry = {"request": {"method": "POST", "url": "http://shop.test/orders"}, "response": {"status": 201}}
    return save(folder / "run.har", {"log": {"entries": [entry]}})


def database(folder):
    connection = sqlite3.connect(folder / "events.db")
    connection.execute("create table events (id, event_id, event_name, event_data, event_ts)")
    connection.execute("insert into events values (1, 'e', 'basket_add', '{}', '')")
    connection.commit(), connection.close()
    return folder / "events.db"


def screen(folder):
    (folder / "screen.xml").write_text(SCREEN)
    return folder / "screen.xml"


EVIDENCE = [
    pytest.param("har", har, {"expect": [{"request": {"method": "POST", "url": "http://shop.test/orders"}}]}, id="har"),
    pytest.param("events", lambda _: EVENTS, ADDED, id="event log"),
    pytest.param("events", database, ADDED, id="event database"),
    pytest.param("screen", screen, {"expect": [{"text": "Saved"}]}, id="screen"),
    pytest.param("receipt", lambda _: STORED / "v1/verified.json", STORED / "v1/contract.yaml", id="receipt"),
]


@pytest.mark.parametrize(("kind", "make", "contract"), EVIDENCE)
def test_evidence_is_read_whatever_its_name_and_never_when_it_is_cut_short(tmp_path, kind, make, contract):
    plain = make(tmp_path)
    for file in (plain, packed(plain, tmp_path, "no-suffix"), packed(plain, tmp_path)):
        assert postcond.check_recording(contract, **{kind: file}).verdict == "verified"
    whole = file.read_bytes()
    for damaged in (whole[:-1], whole[: len(whole) // 2], whole[:-8] + bytes(8)):
        file.write_bytes(damaged)
        with pytest.raises(postcond.InputError, match=rf"{file.name}: .*not a whole gzip file"):
            postcond.check_recording(contract, **{kind: file})


@pytest.mark.parametrize("name", ["contract.yaml", "contract.json"])
def test_a_contract(tmp_path, name):
    plain = save(tmp_path / name, {"postcond": 1, **ADDED})
    assert postcond.load(packed(plain, tmp_path)).sha256 == postcond.load(plain).sha256


def test_a_small_file_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_UNPACKED_BYTES", 4 << 20)
    monkeypatch.setattr(decoding, "MAX_HELD_BYTES", 2 << 20)
    # In many parts, so that the size at its end, which is that of the last part, tells nothing.
    (file := tmp_path / "big.json.gz").write_bytes(gzip.compress(b" " * (1 << 20)) * 5)
    for kind, contract in (("har", EVIDENCE[0].values[2]), ("events", ADDED), ("screen", ADDED)):
        with pytest.raises(postcond.InputError, match="unpacks to more than the limit of 4 MiB"):
            postcond.check_recording(contract, **{kind: file})
    with pytest.raises(postcond.InputError, match="more than the limit"):
        read(file)
    with pytest.raises(postcond.InputError, match="more than the limit of 2 MiB"):
        read_facts(file)
    with pytest.raises(postcond.ContractError, match="larger than the limit"):
        postcond.load(file)


@pytest.mark.parametrize("keep", [False, True], ids=["packed", "beside the plain files"])
def test_tasks_and_run_folders_are_graded_into_packed_records(tmp_path, keep):
    (tmp_path / "plain").mkdir(), shutil.copy(STORED / "v1/task.yaml", tmp_path / "plain")
    tasks, runs = (
        packed_tree(folder, tmp_path / name, keep=keep)
        for folder, name in ((tmp_path / "plain", "tasks"), (STORED / "v1/runs", "runs"))
    )
    for _ in range(1 if keep else 2):  # the second time resumes
        assert cli("grade", tasks, runs, "-o", tmp_path / "out.jsonl.gz", "--workers", 1).returncode == 0
        [row] = map(json.loads, gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).splitlines())
        assert (row["task"], row["claim"], row["outcome"]) == ("buy-mug", "success", "verified")
    assert postcond.check_recording(ADDED, run=runs / "buy-mug").verdict == "verified"


def test_packed_records_are_added_to_and_rewritten_and_left_alone_when_cut(tmp_path):
    store = RecordStore(packed(STORED / "v1/records.jsonl", tmp_path))
    first, _ = store.records()
    store.add(RunRecord(run="added"))
    with store:
        store.keep(lambda record: record == first or record.run == "added", RunRecord(run="last"))
    rows = map(RunRecord.from_line, gzip.decompress(store.path.read_bytes()).splitlines())
    assert [record.run for record in rows] == [first.run, "added", "last"]
    store.path.write_bytes(cut := store.path.read_bytes()[:-12])
    with pytest.raises(postcond.InputError, match="not a whole gzip file"):
        store.add(RunRecord(run="lost"))
    assert store.path.read_bytes() == cut


@pytest.mark.parametrize("keep", [False, True], ids=["packed", "beside the plain files"])
def test_other_tools_results(tmp_path, keep):
    plain = tmp_path / "plain"
    save(plain / "2026-03-01_10-00-00_Scout_on_mug_1/summary_info.json", episode())
    save(plain / "trial/result.json", trial({"reward": 1}))
    save(plain / "trial/agent/trajectory.json", trajectory(step("Ordered.")))
    save(plain / "voice/results.json", tau2_results(simulation_index=[{"id": "a"}]))
    save(plain / "voice/simulations/a.json", simulation("a"))
    save(plain / "chat.jsonl", [{"role": "assistant", "content": "Ordered."}], lines=True)
    assert len(read(plain)) == 4
    copy = packed_tree(plain, tmp_path / "copy", keep=keep)
    assert read(copy) == read(plain)


@pytest.mark.parametrize("name", ["browser-use-runs", "openhands-runs", "inspect-logs", "webarena-verified/demo"])
def test_real_logs(tmp_path, name):
    assert read(packed_tree(shared(name), tmp_path / "copy")) == read(shared(name)) != {}
