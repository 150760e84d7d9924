import resource
import subprocess
import sys
from contextlib import contextmanager

import pytest

from postcond import InputError
from postcond.runs.record import RunRecord
from postcond.runs.store import RecordStore

WRITER = """
import pathlib, sys
from postcond.runs.record import RunRecord
from postcond.runs.store import RecordStore
for n in range(25):
    RecordStore(pathlib.Path(sys.argv[1])).add(RunRecord(run=f"{sys.argv[2]}/{n}", answer="x" * 20_000))
"""


@pytest.fixture
def store(tmp_path):
    store = RecordStore(tmp_path / "runs.jsonl")
    store.add(RunRecord(run="first"))
    return store


def runs(store):
    return [record.run for record in store.records()]


@contextmanager
def room_for(size):
    """As on a full disk, a write takes what fits, and the next one fails."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_several_processes_share_a_file(store):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, store.path, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert sorted(runs(store)) == sorted(["first", *(f"{name}/{n}" for name in "abc" for n in range(25))])


@pytest.mark.parametrize("is_held", [False, True])
def test_n37_a_full_disk_is_an_error_and_leaves_the_file_whole(store, is_held):
    before = store.path.read_bytes()
    if is_held:
        store.__enter__()
    with pytest.raises(InputError, match="cannot be written to"), room_for(len(before) + 20):
        store.add(RunRecord(run="lost"))
    assert store.path.read_bytes() == before
    store.add(RunRecord(run="second"))
    store.__exit__()
    assert runs(store) == ["first", "second"]


def test_a_row_that_a_killed_writer_left_in_part_is_dropped(store):
    store.path.write_bytes(store.path.read_bytes() + RunRecord(run="torn").to_line()[:30])
    store.add(RunRecord(run="second"))
    assert runs(store) == ["first", "second"]


def test_text_of_another_kind_is_never_cut(store):
    store.path.write_text("my notes")
    with pytest.raises(InputError, match="not a file of run records"), store:
        pass
    store.add(RunRecord(run="second"))
    assert store.path.read_bytes() == b"my notes\n" + RunRecord(run="second").to_line()


def test_a_second_batch_is_refused_and_a_gate_is_not(store, monkeypatch):
    monkeypatch.setattr("postcond.runs.store._LOCK_SECONDS", 0.02)
    with store:
        store.keep(lambda _: False)
        with pytest.raises(InputError, match="another postcond"), RecordStore(store.path):
            pass
        RecordStore(store.path).add(RunRecord(run="gate"))
        store.add(RunRecord(run="batch"))
    assert runs(store) == ["gate", "batch"]
