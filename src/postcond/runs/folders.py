"""The run folder: what one run left behind. Every file in it is optional."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from postcond._util.decoding import opened, value_of
from postcond._util.errors import InputError
from postcond._util.files import write_atomically
from postcond._util.text import to_json
from postcond.runs.record import RunRecord

VERSION = 1

FACTS = "run.json"
ANSWER = "answer.txt"
EVENTS = "events.jsonl"

_VERDICTS = ("outcome", "upstream_outcome", "checks_met", "reason", "findings", "folder")
"""What grading decides. A run has no say in these."""


class Facts(NamedTuple):
    """What `run.json` says."""

    record: RunRecord = RunRecord()
    params: Mapping[str, Any] = {}
    """The values of `${...}` in this run."""
    fault: str | None = None
    """What went wrong with the rig, which makes the outcome unresolved."""


def kept_in(folder: Path, record: RunRecord, records_file: Path | None) -> RunRecord:
    """The record, with the way to its folder from the file that it goes in. The two can then be moved together."""
    try:
        way = os.path.relpath(folder, records_file.absolute().parent if records_file else None)
    except ValueError:  # they are on two of Windows' drives
        way = str(folder.absolute())
    return msgspec.structs.replace(record, folder=Path(way).as_posix())


def write_facts(folder: Path, facts: Facts) -> None:
    """Write `run.json`, without anything that grading decides."""
    written = value_of(msgspec.structs.replace(facts.record, progress=None).to_line(), any_depth=True)
    row = {key: value for key, value in written.items() if key not in _VERDICTS}
    row |= {key: value for key, value in (("params", facts.params), ("fault", facts.fault)) if value}
    write_atomically(folder / FACTS, f"{to_json(row)}\n".encode())


def read_facts(path: Path) -> Facts:
    """Read a `run.json`. A verdict in it is ignored, since a run does not grade itself."""
    with opened(path, whole=True) as file:
        try:
            row = value_of(file.read())
        except ValueError as error:
            raise InputError(f"this is not whole JSON: {error}") from None
        if not isinstance(row, dict):
            raise InputError("this is not a JSON object")
        params, fault, labels = row.pop("params", None) or {}, row.pop("fault", None), row.pop("labels", None) or {}
        if not isinstance(params, dict) or not isinstance(labels, dict):
            raise InputError("`params` and `labels` are objects of names and values")
        names = {key: str(row[key]) for key in ("task", "run") if isinstance(row.get(key), int)}
        words = {key: row[key].lower() for key in ("claim", "claim_source", "stop") if isinstance(row.get(key), str)}
        kept = {key: value for key, value in {**row, **names, **words}.items() if key not in _VERDICTS}
        record = RunRecord.from_line(msgspec.json.encode(kept))
        # `progress` is a verdict too, unless it is an older run's label.
        record = msgspec.structs.replace(record, labels={**labels, **record.labels}, progress=None)
        return Facts(record, params, str(fault) if fault else None)
