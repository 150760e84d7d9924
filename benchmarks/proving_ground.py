"""Four verifiers on real applications, where the truth comes from each application's own database or files.

    scripts/proving-ground [APP ...] [--task NAME] [--way NAME] [--only VERIFIER] [--verbose] [--json FILE]
    scripts/proving-ground [APP ...] --overhead ROUNDS

Each task is done in many ways, right and wrong. All verifiers watch the same run, and are asked one after another:
no contract, the learned contract, `saved`, and last the Playwright assertion, which may move the tab.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, nullcontext
from itertools import product
from pathlib import Path
from statistics import median

from ground.playing import APPS, WAIT_SECONDS, launched, module_of, passes_assertion, prepared, served

import postcond
from postcond.contract.no_contract import stand_in
from postcond.live.watching import verification_of
from postcond.receipt.judge import judge

VERIFIERS = ("assertion", "learned", "saved", "no contract", "task alone")


def learn(browser, module, app, task):
    """From one run of the task's plain way."""
    with prepared(browser, module, app, task, task.ways[0]) as page:
        try:
            with postcond.learn_step(page, timeout=WAIT_SECONDS) as lesson:
                task.ways[0].act(app, page)
        except postcond.LearnError as error:
            print(f"  {error}")
            return None
    return lesson.draft


def play(app, task, way, page, draft, verifiers):
    """The truth about one run, and each verifier's receipt."""
    watches = {
        "saved": lambda: postcond.watch(page, {"expect": [{"saved": task.values}]}, timeout=WAIT_SECONDS),
        "learned": lambda: postcond.watch(page, draft.contract, timeout=WAIT_SECONDS),
        "no contract": lambda: postcond.observe(
            page, task=task.prompt, writes=True, values=task.values, timeout=WAIT_SECONDS
        ),
    }
    applies = {"saved": not task.removes, "learned": draft is not None}
    with ExitStack() as stack:
        steps = {
            name: stack.enter_context(watch())
            for name, watch in watches.items()
            if name in verifiers and applies.get(name, True)
        }
        way.act(app, page)
    row = {"done": task.is_done(app), "stored": task.is_stored(app)}
    row |= {name: step.receipt.verdict.value for name, step in steps.items()}
    if "no contract" in steps:
        # The same run, judged without `values`.
        row["task alone"] = judge(
            stand_in(task.prompt, True), verification_of(steps["no contract"]).unmasked
        ).verdict.value
    if "learned" in verifiers and draft is None:
        row["learned"] = "unresolved"
    if "assertion" in verifiers:
        row["assertion"] = "verified" if passes_assertion(app, task, page) else "failed"
    return row, {name: step.receipt for name, step in steps.items()}


def is_amiss(row, verifier):
    """Whether a verdict is not the best that this verifier could give."""
    if verifier in ("no contract", "task alone"):
        return (row[verifier] == "failed") == row["done"]
    if verifier == "saved" and row["stored"] and not row["done"]:
        return False
    return (row[verifier] == "verified") != row["done"]


def rows_of(name, browser, args):
    module = module_of(name)
    with served(name) as app:
        for task in (task for task in module.TASKS if args.task in (None, task.name)):
            draft = learn(browser, module, app, task) if "learned" in args.only else None
            if draft and args.verbose:
                print(draft.text, *draft.warnings, sep="\n")
            for way in (way for way in task.ways if not args.way or way.name in args.way):
                with prepared(browser, module, app, task, way) as page:
                    row, receipts = play(app, task, way, page, draft, args.only)
                verdicts = (f"{one} {row[one]}{'!' * is_amiss(row, one)}" for one in VERIFIERS if one in row)
                print(f"{name}, {task.name}, {way.name}: {', '.join(verdicts)}", flush=True)
                for verifier, receipt in receipts.items():
                    if args.verbose and (args.way or is_amiss(row, verifier)):
                        print(receipt, *[receipt.effects] * (verifier == "no contract"), "", sep="\n", flush=True)
                yield {"app": name, "task": task.name, "way": way.name, **row}


def timed(browser, module, app, task, way, is_observed):
    """The seconds of the agent's own work, and those with the start and the verdict."""
    with prepared(browser, module, app, task, way) as page:
        page.wait_for_timeout(300)
        began = time.monotonic()
        with (
            postcond.observe(page, task=task.prompt, writes=True, values=task.values) if is_observed else nullcontext()
        ):
            started = time.monotonic()
            way.act(app, page)
            worked = time.monotonic() - started
        return worked, time.monotonic() - began


def overhead(name, browser, rounds):
    """Each task in the plain way and the slow one, with and without `observe`, in turns."""
    module, times = module_of(name), defaultdict(list)
    with served(name) as app:
        runs = [(task, way) for task in module.TASKS for way in task.ways if way.name in ("plainly", "slowly")]
        timed(browser, module, app, *runs[0], is_observed=True)  # the first run pays for imports and caches
        for number, (task, way), is_observed in product(range(rounds), runs, (False, True)):
            is_observed ^= number % 2 == 1
            times[way.name, task.name, is_observed].append(timed(browser, module, app, task, way, is_observed))
    for way in ("plainly", "slowly"):
        (bare, _), (worked, whole) = (
            [sum(median(one[part] for one in times[way, task.name, side]) for task in module.TASKS) for part in (0, 1)]
            for side in (False, True)
        )
        fixed = (whole - worked) / len(module.TASKS)
        shares = f"{worked / bare - 1:+.1%} | {fixed:.2f} s | {whole / bare - 1:+.1%}"
        print(f"| {name} | {way} | {bare / len(module.TASKS):.1f} s | {shares} |", flush=True)


def table(rows):
    lines = [
        "| Verifier | Wrong runs | passed | failed | abstained | Right runs | passed | failed | abstained |",
        "| --- |" + " ---: |" * 8,
    ]
    for verifier in VERIFIERS:
        cells = []
        for is_right in (False, True):
            counts = Counter(row[verifier] for row in rows if verifier in row and row["done"] == is_right)
            cells += [counts.total(), counts["verified"], counts["failed"], counts["unresolved"]]
        lines.append(f"| {verifier} | {' | '.join(map(str, cells))} |")
    unstored = [row["saved"] for row in rows if "saved" in row and not row["stored"]]
    lines.append(f"\n`saved` passed {unstored.count('verified')} of the {len(unstored)} runs that lack the value.")
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("apps", nargs="*", metavar="APP", help=f"Of {', '.join(APPS)}. Default: all.")
    parser.add_argument("--task")
    parser.add_argument("--way", action="append")
    parser.add_argument("--only", action="append", choices=VERIFIERS)
    parser.add_argument("--verbose", action="store_true", help="Print each draft, and each receipt that is amiss.")
    parser.add_argument("--json", type=Path, help="Write a row for each run here.")
    parser.add_argument("--overhead", type=int, metavar="ROUNDS", help="Time what observing adds to a run.")
    args = parser.parse_args()
    args.only = args.only or VERIFIERS
    with launched() as browser:
        if args.overhead:
            print("| application | way | run | its steps take | start and verdict | in all |")
            for name in args.apps or APPS:
                overhead(name, browser, args.overhead)
            return
        rows = [row for name in args.apps or APPS for row in rows_of(name, browser, args)]
    if args.json:
        args.json.write_text(json.dumps(rows, indent=1, ensure_ascii=False), encoding="utf-8")
    print(f"\n{table(rows)}")


if __name__ == "__main__":
    main()
