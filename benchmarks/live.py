"""How fast a live check is, beside Playwright's own assertions in the same run.

    .venv/bin/python benchmarks/live.py [look] [notice] [cold] [slowdown] [memory] [learn]

The two sides take turns, the page changes before each turn, and the figures are medians.
"""

import gc
import os
import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from measuring import run_parts, verdict
from playwright.sync_api import expect, sync_playwright

import postcond
from postcond.live.launch import QUIET_FLAGS, find_browser

SIZES = {200: (3, 60), 5_000: (8, 30), 50_000: (20, 9)}
"""For each number of DOM nodes: the target ratio, and how many turns each side takes."""

EIGHT = {
    "expect": [
        {"url": "/orders/*"},
        {"title": "Order 42 - Mug shop"},
        {"selector": "[data-status='ready']"},
        {"heading": "Order confirmed"},
        {"element": {"role": "button", "name": "Track order", "enabled": True}},
        {"element": {"role": "textbox", "name": "Quantity", "value": "2"}},
        {"text": "Blue mug"},
        {"not": {"text": "Sign in"}},
    ]
}
SHELL = """<!doctype html><meta charset="utf-8"><title>Order 42 - Mug shop</title>
<style>header {{ position: sticky; top: 0; background: #eee }} li {{ display: flex; gap: 1em }}</style>
<header><nav><a href="/">Shop</a> <a href="/basket">Basket</a></nav><p id="clock">0</p></header>
<main data-status="ready"><h1>Order confirmed</h1><p>Blue mug</p>
<label>Quantity <input value="2"></label> <button>Track order</button><p id="note"></p>{rows}</main>"""
ROW = '<li><a href="/items/{0}">Item {0}</a><span>Stoneware, batch {0}</span><b>{0}.50</b><button>Add {0}</button></li>'

COLD_PLAYWRIGHT = """
import sys
from playwright.sync_api import expect, sync_playwright
with sync_playwright() as playwright:
    page = playwright.chromium.connect_over_cdp(sys.argv[1]).contexts[0].pages[0]
    expect(page.get_by_role("heading", name="Order confirmed", exact=True)).to_be_visible()
"""

SHIP_LATER = """delay => {
  note.textContent = "";
  setTimeout(() => { note.textContent = "Shipped"; at = Date.now(); }, delay);
}"""

# Work done per second by a page that changes its DOM in every task, without pause.
CHURN = """() => {
  const channel = new MessageChannel();
  window.turns = 0;
  channel.port1.onmessage = () => {
    for (let sum = 0, step = 0; step < 200000; step++) window.sink = sum += Math.sqrt(step);
    clock.textContent = ++turns;
    channel.port2.postMessage(0);
  };
  channel.port2.postMessage(0);
}"""


def eight_expects(page, url):
    expect(page).to_have_url(url)
    expect(page).to_have_title("Order 42 - Mug shop")
    expect(page.locator("[data-status='ready']")).to_be_attached()
    expect(page.get_by_role("heading", name="Order confirmed", exact=True)).to_be_visible(timeout=60_000)
    expect(page.get_by_role("button", name="Track order", exact=True)).to_be_enabled(timeout=60_000)
    expect(page.get_by_role("textbox", name="Quantity", exact=True)).to_have_value("2", timeout=60_000)
    expect(page.get_by_text("Blue mug")).to_be_visible(timeout=60_000)
    expect(page.get_by_text("Sign in")).to_be_hidden(timeout=60_000)


class Pages(BaseHTTPRequestHandler):
    """/orders/N has N elements."""

    def do_GET(self):
        size = self.path.rpartition("/")[2]
        rows = [ROW.format(row) for row in range((int(size) - 20) // 5 if size.isdigit() else 0)]
        lists = ("<ul>" + "".join(rows[start : start + 100]) + "</ul>" for start in range(0, len(rows), 100))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(SHELL.format(rows="".join(lists)).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def rig():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = [*QUIET_FLAGS, "--disable-gpu", f"--remote-debugging-port={port}"]
        browser = playwright.chromium.launch(executable_path=find_browser(), args=flags)
        yield browser.new_page(), f"http://127.0.0.1:{server.server_port}/orders/", f"http://127.0.0.1:{port}"
        browser.close()


def in_turns(turns, *sides):
    """Each side's median. The first round warms up and is left out, and the order changes every round."""
    results = [[] for _ in sides]
    for turn in range(turns + 1):
        for index in random.Random(turn).sample(range(len(sides)), len(sides)):
            results[index].append(sides[index]())
    return [median(result[1:]) for result in results]


def timed(work, before=lambda: None):
    def side():
        before()
        started = time.perf_counter()
        work()
        return (time.perf_counter() - started) * 1000

    return side


def look(page, base, endpoint):
    contract = postcond.load(EIGHT)

    def change():
        # Until the change is painted, whoever came next would pay for that.
        page.evaluate(
            "() => new Promise(done => { clock.textContent++; requestAnimationFrame(() => setTimeout(done)) })"
        )

    for size, (target, turns) in SIZES.items():
        url = f"{base}{size}"
        page.goto(url)
        ours, theirs, floor = in_turns(
            turns,
            timed(lambda: postcond.check(page, contract, timeout=0, hold=0).require(), change),
            timed(lambda url=url: eight_expects(page, url), change),
            timed(lambda: page.evaluate("0"), change),
        )
        yield (
            f"look, {size:>6,} nodes: postcond {ours:.1f} ms, Playwright {theirs:.1f} ms,"
            f" empty round trip {floor:.1f} ms;"
            f" {theirs / ours:.1f} times as fast (target {target}: {verdict(theirs / ours >= target)})"
        )


def notice(page, base, endpoint):
    page.goto(f"{base}200")
    contract = postcond.load({"expect": [{"text": "Shipped"}]})

    def lag(wait):
        delays = random.Random(0)

        def side():
            page.evaluate(SHIP_LATER, delays.uniform(200, 1200))
            wait()
            return time.time() * 1000 - page.evaluate("at")

        return side

    ours, theirs = in_turns(
        30,
        lag(lambda: postcond.check(page, contract, hold=0).require()),
        lag(lambda: expect(page.get_by_text("Shipped")).to_be_visible()),
    )
    yield (
        f"noticing a change: postcond {ours:.1f} ms, Playwright {theirs:.1f} ms;"
        f" {ours / theirs:.3f} of its time (target 0.1: {verdict(ours / theirs <= 0.1)})"
    )


def cold(page, base, endpoint):
    # Both sides get cached bytecode, as an installed package has.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    page.goto(f"{base}200")
    with tempfile.TemporaryDirectory() as folder:
        contract = Path(folder, "order.yaml")
        contract.write_text("postcond: 1\nexpect:\n  - heading: Order confirmed\n")
        commands = (["-m", "postcond", "check", contract, "--cdp", endpoint], ["-c", COLD_PLAYWRIGHT, endpoint])
        ours, theirs = in_turns(
            9,
            *(
                timed(lambda c=c: subprocess.run([sys.executable, *c], check=True, capture_output=True))
                for c in commands
            ),
        )
    yield (
        f"cold start: postcond {ours:.0f} ms, Playwright {theirs:.0f} ms;"
        f" {ours / theirs:.2f} of its time (target 0.5: {verdict(ours / theirs < 0.5)})"
    )


def slowdown(page, base, endpoint):
    never = postcond.load({"expect": [*EIGHT["expect"], {"text": "Shipped"}]})

    def rate(wait):
        def side():
            start = page.evaluate("[turns, performance.now()]")
            wait()
            end = page.evaluate("[turns, performance.now()]")
            return (end[0] - start[0]) / (end[1] - start[1])

        return side

    for size in (200, 5_000):
        page.goto(f"{base}{size}")
        page.evaluate(CHURN)
        watched, alone = in_turns(
            5, rate(lambda: postcond.check(page, never)), rate(lambda: page.wait_for_timeout(5000))
        )
        loss = 1 - watched / alone
        yield f"a restless page of {size:,} nodes is slowed by {loss:.1%} (target 10%: {verdict(loss <= 0.1)})"


def memory(page, base, endpoint):
    page.goto(f"{base}200")
    contract, session = postcond.load(EIGHT), page.context.new_cdp_session(page)

    def usage():
        gc.collect()
        session.send("HeapProfiler.collectGarbage")
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return resident / 2**20, session.send("Runtime.getHeapUsage")["usedSize"] / 2**20

    for done in range(1, 10_001):
        page.evaluate("clock.textContent++")
        # One in twenty also records the network and holds.
        postcond.check(page, contract, timeout=0, hold=0 if done % 20 else 0.001).require()
        if done in (1_000, 5_000, 10_000):
            yield "after {:>6,} checks: this process {:.1f} MiB, the page's heap {:.1f} MiB".format(done, *usage())


def learn(page, base, endpoint):
    [ours] = in_turns(5, timed(lambda: postcond.learn_page(page), lambda: page.goto(f"{base}5000")))
    yield f"learning a page of 5,000 nodes: {ours / 1000:.2f} s (target 2: {verdict(ours < 2000)})"


if __name__ == "__main__":
    with rig() as pieces:
        run_parts([look, notice, cold, slowdown, memory, learn], lambda part: part(*pieces))
