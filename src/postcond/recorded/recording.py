"""The files of one run, as one body of evidence."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond.contract import Contract, ContractLike
from postcond.contract.no_contract import given_or_stand_in
from postcond.evidence import Evidence, SeenRequest, Signal, absent
from postcond.evidence.model import NOT_CAPTURED
from postcond.receipt import Receipt, issue
from postcond.recorded.events import USUAL_FIELDS, EventFields, read_events
from postcond.recorded.har import read_har
from postcond.recorded.network import KeptParts
from postcond.recorded.trace import read_trace

File: TypeAlias = str | os.PathLike[str] | None

_NO_PAGE = "a recording does not hold the page; only a live check or its receipt does"


class EvidenceReader(Protocol):
    """Reads one kind of evidence file. It raises InputError for a file that is not of its kind."""

    def __call__(self, path: Path, kept: KeptParts | None, fields: EventFields, /) -> Evidence | None:
        """The signals in the file, or None if none is needed. Without `kept`, requests are not needed."""


class FileKind(NamedTuple):
    """A kind of evidence file, and how `grade` knows one in a folder."""

    read: EvidenceReader
    names: tuple[str, ...]
    """What it is usually called. A folder with such a file is a run."""
    endings: tuple[str, ...] = ()


def _receipt(path: Path, *_: object) -> Evidence:
    return Receipt.load(path).evidence.as_evidence()


def _trace(path: Path, kept: KeptParts | None, _: object) -> Evidence:
    return read_trace(path, kept or KeptParts(_never, _never))


def _har(path: Path, kept: KeptParts | None, _: object) -> Evidence | None:
    return Evidence("har", network=read_har(path, kept)) if kept else None


def _events(path: Path, _: object, fields: EventFields) -> Evidence:
    return Evidence("events", events=read_events(path, fields))


FILE_KINDS: Mapping[str, FileKind] = {
    "receipt": FileKind(_receipt, ("receipt.json",)),
    "trace": FileKind(_trace, ("trace.zip",), (".zip",)),
    "har": FileKind(_har, ("network.har",), (".har", ".har.zip")),
    "events": FileKind(_events, ("events.jsonl", "events.json"), (".jsonl", ".ndjson", ".db")),
}
"""The registry, in the order in which `_combined` prefers them."""


def read_recording(files: Mapping[str, Path], kept: KeptParts | None, fields: EventFields = USUAL_FIELDS) -> Evidence:
    """The evidence in a run's files, given by kind. Each signal comes from one file, so that nothing counts twice."""
    parts = (kind.read(files[name], kept, fields) for name, kind in FILE_KINDS.items() if name in files)
    return _combined([part for part in parts if part is not None])


def _combined(parts: list[Evidence]) -> Evidence:
    """Each signal from the first part that has it, or else from the first that says why it has not."""
    first = parts[0] if parts else Evidence("recording")
    chosen = {}
    for name, unsaid in NOT_CAPTURED.items():
        signals = [getattr(part, name) for part in parts]
        if name == "network":
            # A receipt has the requests of one step, with most fields masked. A recording has the run's.
            signals.reverse()
            signals.sort(key=lambda signal: signal.gap is not None)
        chosen[name] = min(signals, key=lambda signal: (signal.is_absent, signal == unsaid), default=unsaid)
    if chosen["survey"] == NOT_CAPTURED["survey"]:
        chosen["survey"] = absent(_NO_PAGE)
    return replace(first.replacing(**chosen), source="+".join(part.source for part in parts) or first.source)


def _never(_: SeenRequest) -> bool:
    return False


def parts_kept_for(contract: Contract, *, has_answer: bool = False) -> KeptParts:
    """The bodies that the contract's checks could ask about."""
    needs, urls = contract.needs, contract.urls
    has_journal = "journal" in needs.signals

    def keeps_response(request: SeenRequest) -> bool:
        # With no contract, the figures in an answer are looked for in all that the agent could have read.
        may_be_read = has_journal and has_answer and request.type in ("document", "fetch", "xhr", "other")
        return may_be_read or needs.keeps_response(request, urls)

    return KeptParts(partial(needs.keeps_body, urls=urls), keeps_response, actions=has_journal)


def check_recording(
    contract: ContractLike | None = None,
    *,
    har: File = None,
    trace: File = None,
    events: File = None,
    receipt: File = None,
    answer: str | None = None,
    event_name: str | None = None,
    event_payload: str | None = None,
    task: str | None = None,
    writes: bool | None = None,
    values: Sequence[object] | None = None,
) -> Receipt:
    """Check a finished run from its files. Sources combine, and a check whose signal none has is unresolved.

    With no contract it is judged as `observe` judges a live one, by `task`, `writes` and `values`.
    """
    contract = given_or_stand_in(contract, task, writes, values)
    given = {"har": har, "trace": trace, "events": events, "receipt": receipt}
    files = {kind: Path(file) for kind, file in given.items() if file is not None}
    if not files and answer is None:
        raise InputError("give some evidence: a HAR file, a trace, an event log, a receipt or an answer")
    evidence = read_recording(
        files, parts_kept_for(contract, has_answer=answer is not None), EventFields(event_name, event_payload)
    )
    return issue(contract, evidence if answer is None else evidence.replacing(answer=Signal(answer)))
