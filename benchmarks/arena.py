"""What the gate changes for an agent that trusts the ready marker, and what the runner costs.

    .venv/bin/python benchmarks/arena.py [faults] [idle]

The agents are scripts. The figures are about postcond, and tell nothing about models.
"""

import os
from collections import Counter
from statistics import mean

from measuring import run_parts, timed_command, verdict

from postcond.arena.server import FAULTS
from postcond.arena.tasks import ERRANDS
from postcond.gates import RunRecord
from postcond.stats import mcnemar


def run(agent, output, *options):
    """The seconds that `postcond run arena` takes, and its records by task."""
    command = ["run", "arena", "--agent", f"postcond.arena.agents:{agent}", "-o", output, *options]
    seconds, _ = timed_command("-m", "postcond", *command)
    return seconds, {record.task: record for record in map(RunRecord.from_line, output.read_bytes().splitlines())}


def is_over_claim(record):
    return (record.claim, record.outcome) == ("success", "failed")


def is_verified(record):
    return record.outcome == "verified"


def compared(measure, pairs):
    counts = Counter((measure(without), measure(gated)) for without, gated in pairs)
    lost, won, both = counts[True, False], counts[False, True], counts[True, True]
    return f"{lost + both} | {won + both} | {mcnemar(lost, won):.2g}"


def faults(folder):
    """One test for each fault, and no variants: the pairs of a test are then independent."""
    yield "| fault | tasks | over-claims | with the gate | p | verified | with the gate | p | unresolved |"
    yield "| --- |" + " ---: |" * 8
    for fault in (None, *FAULTS):
        names = [f"{name}+{fault}" if fault else name for name in ERRANDS]
        options = [f"--task={name}" for name in names] + ([f"--fault={fault}"] if fault else [])
        without, gated = (run(agent, folder / f"{agent}-{fault}.jsonl", *options)[1] for agent in ("trusting", "gated"))
        pairs = [(without[name], gated[name]) for name in names]
        unresolved = sum(record.outcome == "unresolved" for pair in pairs for record in pair)
        tests = " | ".join(compared(measure, pairs) for measure in (is_over_claim, is_verified))
        yield f"| {fault or 'none'} | {len(pairs)} | {tests} | {unresolved} |"


def idle(folder):
    seconds, records = run("idle", folder / "idle.jsonl")
    over_claims = sum(map(is_over_claim, records.values()))
    yield f"idle agent, {len(records)} tasks, {os.cpu_count()} cores"
    yield f"  in all: {seconds:.0f} s, target 180: {verdict(seconds < 180)}"
    yield f"  over-claims: {over_claims}: {verdict(over_claims == len(records))}"
    seconds, records = run("idle", folder / "alone.jsonl", "--workers=1", "--task=site=rail")
    each, agents = seconds / len(records), mean(record.seconds for record in records.values())
    yield f"one worker, {len(records)} tasks: {each:.2f} s for each, of which the agent's process took {agents:.2f} s"
    yield f"  the runner's own: {each - agents:.2f} s, target 1: {verdict(each - agents < 1)}"


if __name__ == "__main__":
    run_parts([faults, idle])
