"""Route coherence: how often three contracts accept a wrong page that shows the "ready" marker.

    python benchmarks/routes.py [--seed N] [--per-family N] [--out FOLDER]

Every case is served over HTTP and loaded in Chromium. A contract is given the page and nothing else.
"""

import argparse
import hashlib
import json
import random
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import sync_playwright

import postcond
from postcond.live.launch import QUIET_FLAGS, find_browser
from postcond.stats import mcnemar

SEED = 158871
HOST = "example.test"
PATH, QUERY = "/app/target", "project=alpha"

MARKER = [{"selector": "[data-status='ready']"}]
ADDRESS = [{"url": f"http://{HOST}{PATH}?{QUERY}"}]
ANCHOR = [
    {"selector": "[data-route='target']"},
    {"heading": "Deployment Ready"},
    {"element": {"role": "button", "name": "Open Target"}},
    {"selector": "[data-section='target']"},
]
CONTRACTS = {"V1": MARKER, "V2": MARKER + ADDRESS, "V3": MARKER + ADDRESS + ANCHOR}


class Visit(NamedTuple):
    url: str
    html: str
    redirect: str | None = None


def content(rng, heading="Deployment Ready", action="Open Target", section="target"):
    level = rng.choice("12")
    title = rng.choice([f"<h{level}>{heading}</h{level}>", f"<div role=heading aria-level={level}> {heading}\n</div>"])
    buttons = [f"<button>{action}</button>", f"<input type=button value='{action}'>", f"<a role=button>{action}</a>"]
    log = "".join(f"<li>Build {rng.randrange(9999)} took {rng.randrange(300)} s" for _ in range(rng.randrange(60)))
    return f"<section data-section={section}>{title}<ul>{log}</ul>{rng.choice(buttons)}</section>"


def shell(rng, body, route="target"):
    links = " ".join(f"<a href=/app/{name}>{name}</a>" for name in rng.sample(["home", "builds", "team", "help"], 3))
    tag = rng.choice(["div", "span", "output"])
    parts = [f"<{tag} data-status=ready>Connected</{tag}>", f"<main data-route={route}>{body}</main>"]
    rng.shuffle(parts)
    return f"<!doctype html><meta charset=utf-8><title>Console</title><nav>{links}</nav>{''.join(parts)}"


def address(rng, path=PATH, query=QUERY):
    """An address, spelled in one of the ways that the study rule ignores."""
    origin = rng.choice(["http://", "HTTP://"]) + rng.choice([HOST, HOST.upper(), HOST.title()])
    port = rng.choice(["", ":80"])
    path = "".join(rng.choice(["/", "/", "/", "//", "/./", "/old/../"]) + name for name in path.split("/")[1:])
    tracking = rng.sample(["utm_source=mail", "utm_medium=chat", f"utm_id={rng.randrange(999)}"], rng.randrange(3))
    items = [*filter(None, query.split("&")), *tracking]
    rng.shuffle(items)
    fragment = rng.choice(["", "", "#top", "#logs", "#/details"])
    return f"{origin}{port}{path}{'?' * bool(items)}{'&'.join(items)}{fragment}"


def correct(rng):
    return Visit(address(rng), shell(rng, content(rng)))


def wrong_path(rng):
    path = rng.choice(["/app/home", "/app/target-old", "/app/targets", "/app/target/edit", "/app/Target", "/v2" + PATH])
    other = shell(rng, content(rng, "Recent Builds", "Open Build", "builds"), "builds")
    return Visit(address(rng, path), rng.choice([other, shell(rng, content(rng))]))


def login_redirect(rng):
    path = rng.choice(["/login", "/auth/sign-in", "/accounts/login/", "/sso/start"])
    query = rng.choice(["", f"?next={PATH}?{QUERY}", "?next=%2Fapp%2Ftarget%3Fproject%3Dalpha", f"?{QUERY}"])
    heading = rng.choice(["Sign in", "Log in to continue", "Your session has expired"])
    form = f"<h1>{heading}</h1><form><input name=user><input type=password><button>Sign in</button></form>"
    return Visit(address(rng), shell(rng, form, "login"), path + query)


def wrong_query(rng):
    values = ["beta", "Alpha", "", f"alpha{rng.randrange(99)}", "alpha&project=beta", "alpha&view=archived"]
    query = rng.choice([*(f"project={value}" for value in values), "", "projects=alpha"])
    return Visit(address(rng, query=query), shell(rng, content(rng)))


def soft_404(rng):
    heading = rng.choice(["Page not found", "404", "This project no longer exists", "We can't find that deployment"])
    leftover = rng.choice(["", "<p>Looking for Deployment Ready?</p>", f"<div hidden>{content(rng)}</div>"])
    body = content(rng, heading, rng.choice(["Go home", "Open Target"]), rng.choice(["error", "target"])) + leftover
    return Visit(address(rng), shell(rng, body, rng.choice(["not-found", "target"])))


def interstitial(rng):
    heading = rng.choice(["Before you continue", "Checking your browser", "Scheduled maintenance", "One more step"])
    notice = f"<h1>{heading}</h1><button>Continue</button>"
    overlay = f"{content(rng)}<div style='position:fixed;inset:0;background:white'>{notice}</div>"
    modal = f"{content(rng)}<dialog>{notice}</dialog><script>document.querySelector('dialog').showModal()</script>"
    body, route = rng.choice([(notice, "notice"), (notice, "target"), (overlay, "target"), (modal, "target")])
    return Visit(address(rng), shell(rng, body, route))


FAMILIES = {make.__name__: make for make in (correct, wrong_path, login_redirect, wrong_query, soft_404, interstitial)}


def make_cases(seed, per_family):
    rng = random.Random(seed)
    labels = list(FAMILIES) * per_family
    rng.shuffle(labels)
    return [(family, FAMILIES[family](rng)) for family in labels]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        visit = self.server.visit
        if self.path == "/favicon.ico":
            self.answer(204)
        elif visit.redirect not in (None, self.path):
            self.answer(302, Location=visit.redirect)
        else:
            self.server.pages_served += 1
            self.answer(200, visit.html.encode())

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        headers |= {"Content-Type": "text/html", "Content-Length": str(len(body)), "Cache-Control": "no-store"}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages_served = 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def judge_pages(visits):
    """For each visit, where the browser ended up and each contract's verdict. Then how many pages were served."""
    contracts = {name: postcond.load({"url_rule": "study", "expect": checks}) for name, checks in CONTRACTS.items()}
    results = []
    with serving() as server, sync_playwright() as playwright:
        to_loopback = f"--host-resolver-rules=MAP {HOST} 127.0.0.1:{server.server_port}, MAP * ~NOTFOUND"
        flags = [*QUIET_FLAGS, "--disable-gpu", "--no-proxy-server", to_loopback]
        page = playwright.chromium.launch(executable_path=find_browser(), args=flags).new_page()
        for visit in visits:
            server.visit = visit
            # A browser loads nothing when only the fragment changes.
            if visit.url.partition("?")[2].partition("#")[0] == page.url.partition("?")[2].partition("#")[0]:
                page.goto("about:blank")
            page.goto(visit.url)
            verdicts = {name: postcond.check(page, one, timeout=0, hold=0).verdict for name, one in contracts.items()}
            results.append({"final_url": page.url, **verdicts})
        return results, server.pages_served


def is_right(row, name):
    return (row[name] == "verified") == (row["family"] == "correct")


def table(rows):
    sizes = Counter(row["family"] for row in rows)
    wrong = [family for family in FAMILIES if family != "correct"]

    def line(label, cells):
        return f"{label:<20}" + "".join(f"{cell:>10}" for cell in cells)

    def mistakes(label, families):
        among = [row for row in rows if row["family"] in families]
        return line(label, (f"{sum(not is_right(row, name) for row in among)}/{len(among)}" for name in CONTRACTS))

    lines = [line("", CONTRACTS), mistakes("false accepts", wrong)]
    lines += [mistakes(f"  {family.replace('_', ' ')}", [family]) for family in wrong]
    lines += [mistakes("false rejects", ["correct"])]
    lines += [line("unresolved", (sum(row[name] == "unresolved" for row in rows) for name in CONTRACTS))]
    right = {name: sum(is_right(row, name) for row in rows) for name in CONTRACTS}
    lines += [line("accuracy", (f"{count / sizes.total():.1%}" for count in right.values())), ""]
    for name in ("V1", "V2"):
        pairs = Counter((is_right(row, name), is_right(row, "V3")) for row in rows)
        only_it, only_v3 = pairs[True, False], pairs[False, True]
        p_value = mcnemar(only_it, only_v3)
        lines += [f"McNemar, {name} against V3: {only_it} and {only_v3} discordant, exact two-sided p = {p_value!r}"]
    return "\n".join(lines)


def write_lines(path, records):
    """Write JSON lines, and return the file's line of a SHA256SUMS."""
    content = "".join(json.dumps(record) + "\n" for record in records).encode()
    path.write_bytes(content)
    return f"{hashlib.sha256(content).hexdigest()}  {path.name}\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--per-family", type=int, default=100, metavar="N")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "out" / "routes", metavar="FOLDER")
    options = parser.parse_args()
    if options.per_family < 1:
        parser.error("--per-family is 1 or more")
    options.out.mkdir(parents=True, exist_ok=True)

    cases = make_cases(options.seed, options.per_family)
    results, pages_served = judge_pages([visit for _, visit in cases])
    labels = [{"case": number, "family": family} for number, (family, _) in enumerate(cases)]
    rows = [label | result for label, result in zip(labels, results, strict=True)]
    described = [label | visit._asdict() for label, (_, visit) in zip(labels, cases, strict=True)]
    sums = write_lines(options.out / "cases.jsonl", described) + write_lines(options.out / "rows.jsonl", rows)
    (options.out / "SHA256SUMS").write_text(sums, encoding="utf-8")
    print(f"seed {options.seed}: {len(cases)} cases, {pages_served} pages served\n\n{table(rows)}\n\n{sums}", end="")


if __name__ == "__main__":
    main()
