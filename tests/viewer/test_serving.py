"""Who is answered, and with which files."""

import json
import shutil
import socket
from pathlib import Path

import pytest
from support import cli
from support.viewing import Viewer, write_runs

PNG = b"\x89PNG\r\n\x1a\n"


def test_nothing_is_shown_without_the_token(viewer):
    near = viewer.root[:-2] + "/"
    for address in ("/", "/runs", "/run?id=bad", "/picture?id=bad&n=0", near, f"{near}runs", "/%C3%A9/"):
        reply = viewer.ask(address)
        assert (reply.status, "`postcond view` printed" in reply.markup) == (403, True)
    assert viewer.ask("/run?id=bad", {"id": "bad", "label": "pass"}).status == 403
    assert viewer.ask(viewer.root[:-1]).headers["location"] == viewer.root


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:9000", 200), ("[::1]", 200), ("shop.test", 421), ("127.0.0.1.shop.test", 421), ("", 421)],
)
def test_the_host_header(viewer, host, status):
    assert viewer.ask("runs", Host=host).status == status


def test_a_form_from_another_page_gives_no_label(viewer, folder):
    for origin in ("http://shop.test", "http://127.0.0.1:1", "null"):
        assert viewer.ask("run", {"id": "bad", "label": "pass"}, Origin=origin).status == 403
    assert viewer.ask("runs", {"id": "bad", "label": "pass"}).status == 405
    assert viewer.ask("run", {"id": "bad", "label": "verified"}).status == 400
    assert viewer.ask("run", {"id": "bad", "label": "pass", "note": "x" * 70_000}).status == 413
    assert not (folder / "people.labels").exists()


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="reads Linux's table of sockets")
def test_it_listens_only_on_loopback(viewer):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{viewer.port:04X}")]
    assert listening == [f"0100007F:{viewer.port:04X}"]


def test_files_are_not_served_by_name(viewer):
    for address in ("history.jsonl", "bad/receipt.json", "../history.jsonl", "picture?id=bad/screenshots/1.png"):
        assert viewer.ask(address).status == 404


def test_a_port_that_is_taken(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("view", folder, "--port", port := taken.getsockname()[1], timeout=30)
    assert (result.returncode, str(port) in result.stderr, "Traceback" in result.stderr) == (2, True, False)


def with_screenshots(run, *files):
    effects = json.loads((run / "effects.json").read_bytes())
    effects["screenshots"] = [{"file": str(file), "at": 1} for file in files]
    (run / "effects.json").write_text(json.dumps(effects))


@pytest.fixture(scope="module")
def untidy(folder, tmp_path_factory):
    """A viewer of `given`, whose runs are damaged or lead to `private`, which was not given."""
    root = tmp_path_factory.mktemp("untidy")
    given, private = root / "given", shutil.copytree(folder / "good", root / "private")
    (private / "agent.log").write_text("a private remark")
    (private / "photo.png").write_bytes(PNG + b"private")

    def copy(name):
        run = shutil.copytree(folder / "bad", given / name)
        (run / "run.json").write_text(json.dumps({"run": name, "claim": "success"}))
        return run

    (copy("linked-log") / "agent.log").symlink_to(private / "agent.log")
    with_screenshots(copy("named-picture"), "../../private/photo.png", private / "photo.png")
    with_screenshots(copy("swapped-picture"), "screenshots/1.png")
    with_screenshots(run := copy("no-picture"), "page.png")
    (run / "page.png").write_text("<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>")
    (given / "linked-folder").symlink_to(private)
    (given / "linked.jsonl").symlink_to(write_runs(private / "r.jsonl", [{"run": "private", "outcome": "failed"}]))
    ways = {"relative": "../private", "absolute": str(private), "through": "linked-folder", "gone": "nowhere"}
    write_runs(given / "r.jsonl", [{"run": run, "outcome": "failed", "folder": way} for run, way in ways.items()])

    for file in ("receipt.json", "effects.json", "evidence.json.zst", "run.json"):
        path = copy(f"cut-{file}") / file
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    shutil.rmtree(copy("lost-pictures") / "screenshots")
    for file, content in {"trace.zip": "PK\x03\x04 cut", "network.har": '{"log": {"ent', "screen.xml": "<hie"}.items():
        (given / f"cut-{file}").mkdir()
        (given / f"cut-{file}" / file).write_text(content)
    with Viewer(given) as viewer:
        viewer.given = given
        yield viewer


@pytest.mark.parametrize("run", ["relative", "absolute", "through", "linked-log", "named-picture"])
def test_what_lies_outside_the_given_paths_is_not_shown(untidy, run):
    page = untidy.page("run", id=run)
    assert "lie outside the paths" in page.text
    assert "a private remark" not in page.text
    assert "Status: from 'Open' to 'Paid'" not in page.text
    assert not any(b"private" in untidy.ask(f"picture?id={run}&n={n}").content.partition(PNG)[2] for n in range(3))
    assert (untidy.ask(f"picture?id={run}&n=0").status == 200) == (run == "linked-log")


def test_records_behind_a_link_are_passed_over(untidy):
    assert untidy.ask("run?id=private").status == untidy.ask("run?id=good").status == 404
    assert "links to what is outside the given paths" in untidy.page().text


def test_a_picture_that_becomes_a_link_is_refused(untidy):
    assert untidy.page("picture?id=swapped-picture&n=0").headers["content-type"] == "image/png"
    (picture := untidy.given / "swapped-picture/screenshots/1.png").unlink()
    picture.symlink_to(untidy.given.parent / "private/photo.png")
    assert "now leads outside the given paths" in untidy.ask("picture?id=swapped-picture&n=0").text


def test_a_picture_is_known_by_its_bytes(untidy):
    assert untidy.ask("picture?id=no-picture&n=0")[::2] == (404, b"This is no PNG or JPEG.")


@pytest.mark.parametrize(
    ("file", "outcome", "left"),
    [
        ("receipt.json", "unresolved", "wrote POST"),
        ("run.json", "unresolved", "wrote POST"),
        ("effects.json", "failed", "wrote POST"),
        ("evidence.json.zst", "failed", "wrote POST"),
        *((file, "unresolved", "") for file in ("trace.zip", "network.har", "screen.xml")),
    ],
)
def test_a_broken_file_is_named_and_costs_only_its_own_part(untidy, file, outcome, left):
    text = untidy.page("run", id=f"cut-{file}").text
    assert f"cut-{file}/{file}" in text
    assert f" {outcome} " in text
    assert left in text


def test_files_that_are_gone(untidy):
    assert "is not there any more" in untidy.page("run", id="gone").text
    assert "drawn from its survey" in untidy.page("run", id="lost-pictures").text
