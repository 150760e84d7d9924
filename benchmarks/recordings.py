"""Verdicts from traces and kept runs, against the live ones, on the proving ground. Needs its environment:

    .venv-ground/bin/python benchmarks/recordings.py record FOLDER [APP ...] [--way NAME]
    .venv-ground/bin/python benchmarks/recordings.py compare FOLDER [--verbose]
    .venv-ground/bin/python benchmarks/recordings.py peer FOLDER

Each run is watched with a contract that was learned on the tab alone, since no recording can be loaded afresh. It is
also traced, and kept by an `observe` that does not know that contract. `peer` installs evidence-judge into
.venv-evidence-judge, which takes Python 3.12.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median
from unittest.mock import patch
from urllib.parse import quote_plus, urlsplit
from zipfile import ZIP_DEFLATED, ZipFile

from ground.playing import APPS, WAIT_SECONDS, launched, module_of, prepared, served

import postcond
from postcond.learn import proofs

ROOT = Path(__file__).parents[1]

PEER = """
import contextlib, io, json, sys, time
from evidence_judge.cli import app
for line in sys.stdin:
    started = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            app(["judge", "--offline", "--quiet", *json.loads(line)])
        except SystemExit as end:
            code = end.code
    print(json.dumps([code or 0, time.perf_counter() - started]), flush=True)
"""
PEER_VERDICTS = {0: "verified", 1: "failed"}


def no_fresh_load(*_):
    yield from ()


def learned_on_the_tab(browser, module, app, task):
    with prepared(browser, module, app, task, task.ways[0]) as page, suppress(postcond.LearnError):
        with patch.object(proofs, "on_a_fresh_load", no_fresh_load), postcond.learn_step(page) as lesson:
            task.ways[0].act(app, page)
        return lesson.draft
    return None


def record_run(app, task, way, page, contract, folder):
    page.context.tracing.start_chunk()
    told = {"task": task.prompt, "writes": True, "values": task.values}
    with (
        postcond.observe(page, keep=folder / "kept", timeout=WAIT_SECONDS, **told),
        postcond.watch(page, contract, timeout=WAIT_SECONDS) as step,
    ):
        way.act(app, page)
    # An agent's last look at the page. It is what gives the trace a snapshot of the end.
    page.wait_for_timeout(0)
    page.context.tracing.stop_chunk(path=folder / "trace.zip")
    facts = {"done": task.is_done(app), "live": step.receipt.verdict.value, "told": told, "removes": task.removes}
    (folder / "truth.json").write_text(json.dumps(facts | {"site": app.url}))


def record(args):
    with launched() as browser:
        for name in args.apps or APPS:
            module = module_of(name)
            with served(name) as app:
                for task in module.TASKS:
                    if not (draft := learned_on_the_tab(browser, module, app, task)):
                        print(f"{name}, {task.name}: no contract was learned")
                        continue
                    folder = args.folder / name / task.name
                    folder.mkdir(parents=True)
                    (folder / "contract.yaml").write_text(draft.text, encoding="utf-8")
                    for way in (way for way in task.ways if not args.way or way.name in args.way):
                        with prepared(browser, module, app, task, way, is_traced=True) as page:
                            record_run(app, task, way, page, draft.contract, folder / way.name)


def runs_in(folder):
    for path in sorted(folder.glob("*/*/*/truth.json")):
        yield path.parent, json.loads(path.read_text()), postcond.load(path.parents[1] / "contract.yaml")


def compare(args):
    tallies, sizes = {}, []
    for folder, truth, contract in runs_in(args.folder):
        sizes.append(sum(path.stat().st_size for path in (folder / "kept").iterdir()))
        for source, files in (("trace", {"trace": folder / "trace.zip"}), ("kept run", {"run": folder / "kept"})):
            receipt = postcond.check_recording(contract, **files)
            pair = {receipt.verdict.value, truth["live"]}
            kind = "same" if len(pair) == 1 else "opposite" if "unresolved" not in pair else "other"
            tallies.setdefault(source, Counter())[kind] += 1
            if kind != "same" and args.verbose:
                unmet = [f"{one.kind}: {one.observed}" for one in receipt.findings if one.verdict != "verified"]
                print(f"{kind}, {source}, {folder}: live {truth['live']}, now {receipt.verdict}", *unmet, sep="\n  ")
    print("| source | runs | as live | one of the two unresolved | opposite |", "| --- |" + " ---: |" * 4, sep="\n")
    for source, tally in tallies.items():
        same = f"{tally['same']} ({tally['same'] / tally.total():.1%})"
        print(f"| {source} | {tally.total()} | {same} | {tally['other']} | {tally['opposite']} |")
    print(f"A kept run takes {median(sizes) / 1000:.0f} KB at the median, and {max(sizes) / 1000:.0f} KB at most.")


def peer_python():
    python, uv = ROOT / ".venv-evidence-judge/bin/python", ROOT / ".venv/bin/uv"
    if not python.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", "3.12", python.parents[1]], check=True)
        subprocess.run([uv, "pip", "install", "--quiet", "--python", python, "evidence-judge==0.1.1"], check=True)
    return python


def expectations(truth, contract):
    """All that the peer's specs can say of what the contract and the task's values ask for."""
    values = truth["told"]["values"]
    for check in (one["request"] for one in contract.document["expect"] if "request" in one):
        path = check["url"].partition("*")[0]
        request = {"kind": "request", "method": check["method"], "url_contains": [path]}
        pinned = json.dumps([check.get("body"), check.get("query")], ensure_ascii=False)
        yield "expect", request
        for value in (value for value in values if value in pinned):
            # It searches a body as it was sent.
            spellings = dict.fromkeys((value, quote_plus(value), json.dumps(value)[1:-1]))
            yield from (("expect", request | {"body_contains": [spelling]}) for spelling in spellings)
        yield from (("expect", request | {"result_contains": [value]}) for value in values if not truth["removes"])
    for value in values:
        yield "forbid" if truth["removes"] else "expect", {"kind": "page_text", "contains": value}


def without_our_watchers(folder):
    """The peer refuses a trace in which a CDP session was opened. Only our live watches did, so those calls are cut."""
    with ZipFile(folder / "trace.zip") as whole, ZipFile(folder / "unwatched.zip", "w", ZIP_DEFLATED) as copy:
        for name in whole.namelist():
            content = whole.read(name)
            if name.endswith(".trace"):
                rows = [(line, json.loads(line)) for line in content.splitlines(keepends=True)]
                ours = {row["callId"] for _, row in rows if "CDPSession" in f"{row.get('class')}.{row.get('method')}"}
                content = b"".join(line for line, row in rows if row.get("callId") not in ours)
            copy.writestr(name, content)
    return folder / "unwatched.zip"


def peer(args):
    command = [peer_python(), "-c", PEER]
    tallies, seconds, specs = {"postcond": Counter(), "evidence-judge": Counter()}, Counter(), {}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as judge:

        def theirs(folder, truth, wanted):
            """It gets the spec's own verdict: any other write is allowed, and the answer claims nothing more."""
            spec = {"id": "task", "task": truth["told"]["task"], "site": f"http://{urlsplit(truth['site']).netloc}"}
            spec["allow"] = [{"kind": "request", "method": one, "status": "any"} for one in ("POST", "PUT", "DELETE")]
            for number, (group, predicate) in enumerate(wanted):
                spec.setdefault(group, []).append({"id": f"check{number}", "all": [predicate]})
            (folder / "spec.json").write_text(json.dumps(spec))
            flags = ["--trace", folder / "unwatched.zip", "--spec", folder / "spec.json", "--answer", "Done."]
            print(json.dumps(list(map(str, flags))), file=judge.stdin)
            code, spent = json.loads(judge.stdout.readline())
            return PEER_VERDICTS.get(code, "unresolved"), spent

        for folder, truth, contract in runs_in(args.folder):
            if folder.parent not in specs:
                # As an author would: it is tried on a right run, and what does not hold there is left out.
                plain = folder.parent / "plainly"
                without_our_watchers(plain)
                tried = {json.dumps(one): one for one in expectations(truth, contract)}.values()
                specs[folder.parent] = [one for one in tried if theirs(plain, truth, [one])[0] == "verified"]
                postcond.check_recording(contract, trace=plain / "trace.zip")
            trace, started = without_our_watchers(folder), time.perf_counter()
            ours = postcond.check_recording(contract, trace=trace).verdict.value
            results = {"postcond": (ours, time.perf_counter() - started)}
            results["evidence-judge"] = theirs(folder, truth, specs[folder.parent])
            for name, (verdict, spent) in results.items():
                is_right = (verdict == "verified") == truth["done"]
                tallies[name]["undecided" if verdict == "unresolved" else "rightly" if is_right else verdict] += 1
                seconds[name] += spent
                if args.verbose and verdict != "unresolved" and not is_right:
                    print(f"{name}: {verdict} for {folder}")
    print("| | traces | decided rightly | wrong passes | false alarms | undecided | a second |")
    for name, tally in tallies.items():
        counts = " | ".join(str(tally[kind]) for kind in ("rightly", "verified", "failed", "undecided"))
        print(f"| {name} | {tally.total()} | {counts} | {tally.total() / seconds[name]:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=("record", "compare", "peer"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("apps", nargs="*", metavar="APP")
    parser.add_argument("--way", action="append")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    sys.exit({"record": record, "compare": compare, "peer": peer}[arguments.part](arguments))
