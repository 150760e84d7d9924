import itertools
import json
import sqlite3
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPException

import pytest
from support import cli
from support.docs import example
from support.serving import Served

import postcond

ADDED = {"id": "1", "name": "basket_add", "data": {"item_id": "A1"}}


@pytest.fixture(scope="module")
def collector(tmp_path_factory):
    with Served("--db", tmp_path_factory.mktemp("collector") / "events.db") as served:
        yield served


@pytest.fixture
def run(collector):
    return collector.new_run()


def test_it_listens_on_loopback_and_its_log_can_be_checked(collector, run, tmp_path):
    assert collector.url.startswith("http://127.0.0.1:")
    collector.send(run, ADDED)
    (log := tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, collector.read(run))))
    assert postcond.check_recording({"expect": [{"event": {"name": "basket_add", "where": ADDED["data"]}}]}, events=log)


def test_an_event_sent_twice_counts_once_in_its_own_run(collector, run):
    assert collector.send(run, ADDED) == (200, {"stored": 1, "repeated": 0})
    assert collector.send(run, [ADDED, ADDED | {"id": 2}, ADDED | {"id": "2"}]) == (200, {"stored": 1, "repeated": 2})
    assert collector.read(run) == [ADDED, ADDED | {"id": "2"}]
    assert collector.send(collector.new_run(), ADDED) == (200, {"stored": 1, "repeated": 0})


def test_each_token_opens_one_door(collector, run):
    path, other = f"/runs/{run['run']}/events", collector.new_run()
    strangers = ["", collector.admin_token, other["read_token"], other["write_token"]]
    assert {collector.ask(path, token)[0] for token in [*strangers, run["write_token"]]} == {401}
    assert {collector.ask(path, token, ADDED)[0] for token in [*strangers, run["read_token"]]} == {401}
    assert {collector.ask("/runs", token, {})[0] for token in ("", run["read_token"], run["write_token"])} == {401}
    assert collector.ask("/runs", collector.admin_token, {"run": run["run"]})[0] == 409
    assert collector.read(run) == []


@pytest.mark.parametrize(
    ("second", "status", "words"),
    [
        pytest.param({"id": 2, "name": "x", "data": {"x": "x" * 70_000}}, 413, "the limit is 64 KiB", id="large event"),
        pytest.param({"id": 2, "name": "x" * 1_100_000}, 413, "at most 1 MiB", id="large request"),
        pytest.param({"name": "x"}, 400, "missing required field `id`", id="no id"),
        pytest.param({"id": 2, "name": "x", "payload": {}}, 400, "unknown field `payload`", id="misspelt"),
        pytest.param({"id": 2, "name": "x", "data": json.loads('{"a":' * 99 + "1" + "}" * 99)}, 400, "64", id="deep"),
        pytest.param(ADDED | {"name": "basket_remove"}, 409, "taken by a different event", id="id used again"),
    ],
)
def test_a_bad_event_is_refused_with_its_whole_list(collector, run, second, status, words):
    given, reply = collector.send(run, [ADDED, second])
    assert (given, words in reply["error"], collector.read(run)) == (status, True, [])


def test_acknowledged_events_survive_kill_9(tmp_path):
    acknowledged = []

    def keep_sending(sender):
        with suppress(OSError, HTTPException, ValueError):
            for number in itertools.count():
                assert first.send(run, ADDED | {"id": f"{sender}-{number}"})[0] == 200
                acknowledged.append(f"{sender}-{number}")

    with Served("--db", tmp_path / "events.db") as first:
        run = first.new_run()
        senders = [threading.Thread(target=keep_sending, args=[n]) for n in range(4)]
        for sender in senders:
            sender.start()
        while len(acknowledged) < 300 and senders[0].is_alive():
            time.sleep(0.01)
    for sender in senders:
        sender.join()
    with Served("--db", tmp_path / "events.db") as second:
        assert len(acknowledged) >= 300
        assert set(acknowledged) <= {event["id"] for event in second.read(run)}
        assert second.send(run, ADDED | {"id": acknowledged[0]})[1] == {"stored": 0, "repeated": 1}
        assert second.admin_token == first.admin_token


def test_the_snippet_for_a_server(collector, run, monkeypatch):
    for name, value in {"collector": collector.url, **run}.items():
        monkeypatch.setenv(f"POSTCOND_{name.upper()}", value)
    example("docs/collector.md", "python").run()["emit"]("basket_add", item_id="A1")
    assert [event | {"id": "1"} for event in collector.read(run)] == [ADDED]


def test_the_snippet_for_a_page_loses_nothing_to_an_outage_or_a_navigation(page, site, tmp_path):
    with Served("--db", tmp_path / "events.db") as first:
        run = first.new_run()
        html = example("docs/collector.md", "html").code.replace("http://127.0.0.1:8750", first.url)
        page.goto(site.page("/", html.replace("RUN", run["run"]).replace("WRITE_TOKEN", run["write_token"])))
    page.click("button")
    with Served("--db", tmp_path / "events.db", "--port", first.port) as second:
        page.evaluate("for (const n of [1, 2, 3]) postcond.emit('step', {n}); location.search = 'next'")
        page.wait_for_url("**/?next")
        page.wait_for_function(f"sessionStorage['postcond {run['run']}'] === '[]'")
        assert [event["data"] for event in second.read(run)] == [ADDED["data"], {"n": 1}, {"n": 2}, {"n": 3}]


def test_it_leaves_other_files_alone_and_names_a_port_in_use(collector, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE orders (id)")
    (tmp_path / "notes.txt").write_text("These are somebody's notes, and no database at all.")
    for name, words in {"shop.db": "not an event store", "notes.txt": "cannot be opened as an event store"}.items():
        before, result = (tmp_path / name).read_bytes(), cli("serve", "--port", 0, "--db", tmp_path / name)
        assert (result.returncode, words in result.stderr, (tmp_path / name).read_bytes()) == (2, True, before)
    assert "cannot listen on 127.0.0.1" in cli("serve", "--port", collector.port).stderr
