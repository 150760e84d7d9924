"""Run folders among the paths of an audit. The files of one are parts of one run, and no tables of runs."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from msgspec.structs import replace

from postcond._util.decoding import open_unpacked, text_of
from postcond._util.errors import InputError
from postcond._util.files import plain_or_packed, unpacked_name, unpacked_path
from postcond.runs.record import RunRecord

# Spelled out, since the modules that read these files take longer to import than a small audit takes to run.
_MARKS = ("evidence.json.zst", "receipt.json", "trace.zip", "network.har", "screen.xml", "screen.json", "run.json")
_PARTS = {*_MARKS, "effects.json", "events.jsonl", "events.json", "answer.txt", "agent.log", "history.json"}
_ENDING = re.compile(r"\.(har\.zip|screen\.json|[^.]+)$", re.IGNORECASE)
_RECEIPT_START = re.compile(r'\s*\{\s*"postcond":\s*\d+,\s*"verdict"')


def folder_of(file: Path) -> Path | None:
    """The run folder that this file is a part of, if there is one."""
    if file.suffix == ".png" and file.parent.name == "screenshots":
        folder = file.parent.parent
    elif unpacked_name(file.name) in _PARTS:
        folder = file.parent
    else:
        return None
    return folder if any(plain_or_packed(folder / name).is_file() for name in _MARKS) else None


def is_kept(names: Collection[str]) -> bool:
    """Whether a folder with these files was left by a run that postcond judged."""
    return "evidence.json.zst" in names or ("receipt.json" in names and "run.json" in names)


def is_recording(file: Path) -> bool:
    """Whether it is a HAR file, a trace, a phone's screen or a receipt. One that is broken counts."""
    suffix = unpacked_path(file).suffix.lower()
    if suffix == ".zip":
        with suppress(OSError, ValueError, NotImplementedError, BadZipFile), ZipFile(file) as archive:
            return any(name.endswith((".trace", ".har")) for name in archive.namelist())
    if suffix not in (".xml", ".json"):
        return suffix in (".har", ".zip")
    from postcond.recorded.screens.tree import is_json_screen, is_other_xml

    return not is_other_xml(file) if suffix == ".xml" else is_receipt(file) or is_json_screen(file)


def is_receipt(file: Path) -> bool:
    """By its name and its first bytes."""
    with suppress(OSError), open_unpacked(file) as opened:
        start = text_of(opened.read(240), "replace")
        return unpacked_path(file).suffix.lower() == ".json" and _RECEIPT_START.match(start) is not None
    return False


def stem_of(file: Path) -> Path:
    """Loose files that have the same one are one run, as they are for `grade`."""
    return file.with_name(_ENDING.sub("", unpacked_name(file.name)) or file.name)


def facts_of(files: Mapping[str, Path], logged: RunRecord | None) -> RunRecord:
    """What a run says of itself in `run.json`, or else in its agent's log."""
    from postcond.runs import folders

    try:
        return folders.read_facts(files[folders.FACTS]).record if folders.FACTS in files else logged or RunRecord()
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
