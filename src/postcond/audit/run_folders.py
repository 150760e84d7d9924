"""Run folders among the paths of an audit. The files of one are parts of one run, and no tables of runs."""

from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond.runs.record import RunRecord

# Spelled out, since the modules that read these files take longer to import than a small audit takes to run.
RECORDINGS = ("evidence.json.zst", "receipt.json", "trace.zip", "network.har")
_MARKS = (*RECORDINGS, "run.json")
_PARTS = {*_MARKS, "effects.json", "events.jsonl", "events.json", "answer.txt", "agent.log", "history.json"}


def folder_of(file: Path) -> Path | None:
    """The run folder that this file is a part of, if there is one."""
    if file.suffix == ".png" and file.parent.name == "screenshots":
        folder = file.parent.parent
    elif file.name in _PARTS:
        folder = file.parent
    else:
        return None
    return folder if file.name in _MARKS or any((folder / name).is_file() for name in _MARKS) else None


def is_kept(names: Collection[str]) -> bool:
    """Whether a folder with these files was left by a run that postcond judged."""
    return "evidence.json.zst" in names or ("receipt.json" in names and "run.json" in names)


def is_recording(file: Path) -> bool:
    """Whether it is a HAR file, a trace or a receipt, by its name or its first bytes."""
    if file.suffix.lower() != ".json":
        return file.name.lower().endswith((".har", ".zip"))
    with file.open("rb") as opened:
        start = opened.read(80)
    return b'"postcond"' in start and b'"verdict"' in start


def facts_of(files: Collection[Path], logged: RunRecord | None) -> RunRecord:
    """What a run says of itself in `run.json`, or else in its agent's log."""
    from postcond.runs import folders

    try:
        stated = (folders.read_facts(file).record for file in files if file.name == folders.FACTS)
        return next(stated, logged or RunRecord())
    except InputError as error:
        return RunRecord(reason=str(error))


def with_receipt(facts: RunRecord, receipt_file: Path | None) -> RunRecord:
    """With the verdict that the run got when it was watched. A folder that cannot be read is unresolved."""
    from postcond.receipt import Receipt
    from postcond.runs.building import of_receipt

    if facts.reason or receipt_file is None:
        return replace(facts, reason=facts.reason or "this run has no receipt, and has not been graded")
    try:
        receipt = Receipt.load(receipt_file)
    except InputError as error:
        return replace(facts, reason=str(error))
    return of_receipt(receipt, replace(facts, task=facts.task or receipt.contract.name))
