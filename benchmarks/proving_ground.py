"""Four verifiers on real applications, where the truth comes from each application's own database or files.

    scripts/proving-ground [APP ...] [--task NAME] [--way NAME] [--only VERIFIER] [--verbose] [--json FILE]

Each task is done in many ways, right and wrong. All verifiers watch the same run, and are asked one after another:
no contract, the learned contract, `saved`, and last the Playwright assertion, which may move the tab.
"""

import argparse
import json
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from ground.playing import APPS, WAIT_SECONDS, launched, module_of, passes_assertion, prepared, served

import postcond

VERIFIERS = ("assertion", "learned", "saved", "no contract")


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
    if "learned" in verifiers and draft is None:
        row["learned"] = "unresolved"
    if "assertion" in verifiers:
        row["assertion"] = "verified" if passes_assertion(app, task, page) else "failed"
    return row, {name: step.receipt for name, step in steps.items()}


def is_amiss(row, verifier):
    """Whether a verdict is not the best that this verifier could give."""
    if verifier == "no contract":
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
    args = parser.parse_args()
    args.only = args.only or VERIFIERS
    with launched() as browser:
        rows = [row for name in args.apps or APPS for row in rows_of(name, browser, args)]
    if args.json:
        args.json.write_text(json.dumps(rows, indent=1, ensure_ascii=False), encoding="utf-8")
    print(f"\n{table(rows)}")


if __name__ == "__main__":
    main()
