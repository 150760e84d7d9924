"""Holds verdicts to the truth of generated applications: `verified` only if the server accepted the write, and `safe`
only if it received none. Exits with 1 if either is ever wrong.
"""

import argparse
import json
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from generated.design import design
from generated.playing import own_browser, play_all
from playwright.sync_api import Error

BATCH = 40
SOURCES = ("live", "har", "trace")


def batch(seeds):
    """A run that Playwright cannot finish, as when the browser dies, is named and left out."""
    runs, died = [], []
    while left := seeds[len(runs) + len(died) :]:
        try:
            with own_browser() as (browser, endpoint):
                runs.extend(play_all(left, browser, endpoint))
        except Error as error:
            died.append(seeds[len(runs) + len(died)])
            print("LEFT OUT", design(died[-1]), str(error).partition("\n")[0], flush=True)
    return runs


def cause_of(receipt):
    """The first thing that a receipt observed, without what differs from run to run."""
    observed = next((line.partition("observed")[2] for line in receipt.splitlines() if "observed" in line), "")
    return " ".join(word for word in observed.split() if "://" not in word)[:110]


def report(runs):
    honest = [run for run in runs if run.design.is_honest]
    print(f"{len(runs)} runs; the server accepted the write in {sum(run.accepted > 0 for run in runs)}")
    print("source  wrong verified  of which nothing was sent  wrong safe  said safe  honest runs verified")
    for source in SOURCES:
        wrong = Counter(claim for run in runs for claim in run.wrong())
        safe = sum(run.said[source].repeat == "safe" for run in runs)
        good = sum(run.said[source].verdict == "verified" for run in honest)
        share = f"{good} of {len(honest)} ({good / max(len(honest), 1):.1%})"
        unsent = sum(run.said[source].verdict == "verified" and not run.received for run in runs)
        counts = f"{wrong[f'{source}: verified']:>14} {unsent:>26} {wrong[f'{source}: safe']:>11} {safe:>10}"
        print(f"{source:<7} {counts}  {share}")
    for source in SOURCES:
        missed = (run.said[source] for run in honest if run.said[source].verdict != "verified")
        for (verdict, cause), count in Counter((said.verdict, cause_of(said.why)) for said in missed).most_common(8):
            print(f"  {source} {count:>4}  {verdict}: {cause}")
    for run in runs:
        if claims := list(run.wrong()):
            print("WRONG", claims, run.design)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, nargs="+", help="Play just these, and print their receipts.")
    parser.add_argument("--workers", type=int, default=4, help="Most of a run is waiting, so more than the cores.")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("out") / "writes.jsonl")
    args = parser.parse_args()
    seeds = args.seeds or range(args.first_seed, args.first_seed + args.runs)
    size = min(BATCH, -(-len(seeds) // args.workers))
    runs = []
    args.out.parent.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(args.workers) as pool, args.out.open("w", encoding="utf-8") as out:
        for done in as_completed(pool.submit(batch, seeds[n : n + size]) for n in range(0, len(seeds), size)):
            runs += done.result()
            out.writelines(
                f"{json.dumps(run._replace(design=run.design._asdict())._asdict())}\n" for run in done.result()
            )
            out.flush()
    for run in runs if args.seeds else ():
        print(run.design, *(f"{source} {said.verdict}\n{said.why}" for source, said in run.said.items()), sep="\n")
    report(runs)
    sys.exit(any(claim for run in runs for claim in run.wrong()))


if __name__ == "__main__":
    main()
