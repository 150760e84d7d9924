"""What `grade` and `run` share: labels, progress and the closing summary."""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from postcond._util.files import write_atomically
from postcond._util.text import counted, cut, escape, to_json
from postcond.cli import common
from postcond.cli.common import Args, Parser
from postcond.report import junit
from postcond.runs.record import Policy
from postcond.runs.store import RecordStore

_MOST_LISTED = 20


def declare(parser: Parser) -> None:
    """Add the arguments for the output and its labels."""
    parser.value(
        "-o --output", "FILE", "The run records. Rows that are there already are kept.", type=Path, required=True
    )
    parser.value("--model", "NAME", "Label every row with this model.")
    parser.value("--framework", "NAME", "Label every row with this framework.")
    parser.values("--label", "K=V", "Any other label.")
    parser.value(
        "--policy",
        "state|strict",
        "For the summary. strict passes no run that hit a budget.",
        type=Policy,
        default="state",
    )
    parser.value("--junit", "FILE", "Also write JUnit XML.", type=Path)
    parser.settings()
    parser.json()


def labels_of(args: Args) -> dict[str, str]:
    """The labels that every row gets."""
    names = {"model": args.model, "framework": args.framework}
    return common.params_of(args.label, "--label") | {name: value for name, value in names.items() if value}


class Progress:
    """One line that rewrites itself on a terminal. In a log, a line now and then."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._shown = time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        if done == total or time.monotonic() - self._shown > (0.1 if self._is_terminal else 5):
            self._shown = time.monotonic()
            end = "\r" if self._is_terminal and done < total else "\n"
            print(f"postcond: {done:,} of {total:,} runs", end=end, file=sys.stderr, flush=True)


def report(args: Args, kept: int) -> None:
    """Sum up the output file, of which `kept` rows were there before."""
    store = RecordStore(args.output)
    tally, reasons, faults = Counter[str](), Counter[str](), Counter[str]()
    differing: list[dict[str, Any]] = []
    for record in store.records():
        tally[args.policy.apply(record.outcome, record.stop)] += 1
        if record.outcome == "unresolved" and (record.reason in reasons or len(reasons) < _MOST_LISTED):
            reasons[record.reason or "no reason given"] += 1
        if record.reading and record.reading.fault:
            faults[record.reading.fault] += 1
        if record.upstream_outcome not in (None, record.outcome):
            tally["differing"] += 1
            if args.json or len(differing) < _MOST_LISTED:
                differing.append(
                    {key: getattr(record, key) for key in ("run", "outcome", "upstream_outcome", "reason")}
                )
    counts = {verdict: tally[verdict] for verdict in common.EXIT_CODES}
    parts = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())
    lines = [f"{args.output}: {counted(sum(counts.values()), 'run')}, {parts} ({args.policy} policy)"]
    lines += [f"  {kept:,} were there already, and were kept"] * bool(kept)
    lines += [f"  unresolved ({count}): {cut(reason, 300)}" for reason, count in reasons.most_common(5)]
    lines += [f"  no reading ({count}): {fault}" for fault, count in faults.most_common(3)]
    lines += [f"{tally['differing']:,} differ from the original grader; each row's `reason` says why"] * bool(differing)
    for one in differing[:_MOST_LISTED]:
        lines.append(
            f"  {one['outcome']}, upstream {one['upstream_outcome']}: {one['run']}: {cut(str(one['reason']), 200)}"
        )
    common.print_verdicts("\n".join(map(escape, lines)), to_stderr=args.json)
    if args.junit:
        write_atomically(args.junit, junit.junit(junit.of_records(store.records(), args.policy)))
    if args.json:
        common.print_document(to_json({"runs": sum(counts.values()), **counts, "kept": kept, "differing": differing}))
