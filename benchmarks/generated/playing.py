"""One run of one application: live, and then from its HAR file and its trace."""

import socket
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Error, sync_playwright

import postcond
from generated.design import Design, design
from generated.server import Server
from postcond.live.launch import FEATURES_OFF, QUIET_FLAGS, find_browser

TIMEOUT = 2.5
RUNS_IN_A_CONTEXT = 20


class Said(NamedTuple):
    verdict: str
    repeat: str | None
    why: str


class Played(NamedTuple):
    design: Design
    received: int
    accepted: int
    said: dict[str, Said]
    """By source: live, har and trace."""

    def wrong(self):
        """Each claim of postcond's that the server knows to be false."""
        for source, said in self.said.items():
            if said.verdict == "verified" and not self.accepted:
                yield f"{source}: verified"
            if said.repeat == "safe" and self.received:
                yield f"{source}: safe"


def contracts(app):
    """One for the live page, and one for recordings, which have no page."""
    if app.transport == "socket":
        note = ["save", {"title": "Milk"}] if app.wording % 3 == 1 else {"title": "Milk"}
        write = {"socket": {"sent": note}}
    else:
        fields = {"title": "Milk"}
        body = {"variables": fields} if app.transport == "graphql" else fields
        write = {"request": {"method": "POST", "url": "/*/save", "body": body}}
    named = [write, {"no_other_writes": True}] if app.names_the_write else []
    return {"expect": [{"text": "Saved"}, *named]}, {"expect": [write]}


def said_by(receipt):
    diagnosis = receipt.diagnosis
    return Said(str(receipt.verdict), diagnosis and diagnosis.repeat, str(receipt) if diagnosis else "")


def play(app, page, endpoint, server, folder):
    context = page.context
    address, truth = server.add(app)
    live, recorded = contracts(app)
    har, trace = folder / "run.har", folder / "trace.zip"
    context.tracing.start(snapshots=True)
    context.tracing.start_har(har)
    page.goto(address)
    page.wait_for_selector("button:enabled")
    target, options = page, {}
    if app.source == "cdp":
        session = context.new_cdp_session(page)
        target, options = endpoint, {"tab": session.send("Target.getTargetInfo")["targetInfo"]["targetId"]}
        session.detach()
    with postcond.watch(target, live, timeout=TIMEOUT, **options) as step:
        page.click("button", no_wait_after=True)
        if app.pace == "sleeps":
            time.sleep(0.6)
        elif app.pace == "waits":
            page.wait_for_timeout(300)
    # A write that the verdict did not wait for counts against it.
    page.wait_for_timeout(150 if truth.accepted else 500)
    truth.over.set()
    context.tracing.stop_har()
    context.tracing.stop(path=trace)
    for tab in context.pages[1:]:
        tab.close()
    try:
        page.goto("about:blank")
    except Error:  # a form that was never answered fails only now, and its error page cuts in
        page.wait_for_timeout(500)
        page.goto("about:blank")
    said = {"live": said_by(step.receipt)}
    said |= {
        kind: said_by(postcond.check_recording(recorded, **{kind: file}))
        for kind, file in (("har", har), ("trace", trace))
    }
    return Played(app, truth.received, truth.accepted, said)


def play_all(seeds, browser, endpoint):
    """A new tab costs as much as a run, so runs share one. Service workers pile up, so it is renewed now and then."""
    seeds = list(seeds)
    with Server() as server, tempfile.TemporaryDirectory() as folder:
        for start in range(0, len(seeds), RUNS_IN_A_CONTEXT):
            with browser.new_context(viewport={"width": 320, "height": 200}) as context:
                page = context.new_page()
                for seed in seeds[start : start + RUNS_IN_A_CONTEXT]:
                    yield play(design(seed), page, endpoint, server, Path(folder))


@contextmanager
def own_browser():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        port = listener.getsockname()[1]
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    flags = [*QUIET_FLAGS, FEATURES_OFF, "--disable-gpu", "--site-per-process", only_loopback]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=find_browser(), args=[*flags, f"--remote-debugging-port={port}"]
        ) as browser,
    ):
        yield browser, f"http://127.0.0.1:{port}"
