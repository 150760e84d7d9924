"""The files of one run, as one body of evidence."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from postcond.evidence import Evidence, SeenRequest, absent
from postcond.evidence.model import NOT_CAPTURED
from postcond.receipt import Receipt
from postcond.recorded.events import USUAL_FIELDS, EventFields, read_events
from postcond.recorded.har import read_har
from postcond.recorded.kept import EVIDENCE, RECEIPT, read_evidence
from postcond.recorded.network import KeptParts
from postcond.recorded.screens.surveying import evidence_of
from postcond.recorded.screens.tree import read_screen
from postcond.recorded.trace import open_trace

NO_PAGE = "these files do not hold the page; a trace, a kept run, a receipt or a screen does"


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
    with open_trace(path) as trace:
        return trace.evidence(kept or KeptParts(_never, _never))


def _kept_run(path: Path, *_: object) -> Evidence:
    return read_evidence(path)


def _screen(path: Path, *_: object) -> Evidence:
    return evidence_of(read_screen(path))


def _har(path: Path, kept: KeptParts | None, _: object) -> Evidence | None:
    return Evidence("har", network=read_har(path, kept)) if kept else None


def _events(path: Path, _: object, fields: EventFields) -> Evidence:
    return Evidence("events", events=read_events(path, fields))


FILE_KINDS: Mapping[str, FileKind] = {
    "kept": FileKind(_kept_run, (EVIDENCE,)),
    "receipt": FileKind(_receipt, (RECEIPT,)),
    "screen": FileKind(_screen, ("screen.xml", "screen.json"), (".xml", ".screen.json")),
    "trace": FileKind(_trace, ("trace.zip",), (".zip",)),
    "har": FileKind(_har, ("network.har",), (".har", ".har.zip")),
    "events": FileKind(_events, ("events.jsonl", "events.json"), (".jsonl", ".ndjson", ".db")),
}
"""The registry, in the order in which `combined` prefers them."""


def read_recording(files: Mapping[str, Path], kept: KeptParts | None, fields: EventFields = USUAL_FIELDS) -> Evidence:
    """The evidence in a run's files, given by kind, without the pages of a trace."""
    return combined(
        {name: FILE_KINDS[name].read(path, kept, fields) for name, path in files.items() if name in FILE_KINDS}
    )


def combined(by_kind: Mapping[str, Evidence | None]) -> Evidence:
    """Each signal from the first file that has it, so that nothing counts twice; or else why none has."""
    parts = [part for name in FILE_KINDS if (part := by_kind.get(name)) is not None]
    first = parts[0] if parts else Evidence("recording")
    chosen = {}
    for name, unsaid in NOT_CAPTURED.items():
        signals = [getattr(part, name) for part in parts]
        if name == "network":
            # A receipt has the requests of one step, with most fields masked. A recording has the run's.
            signals.reverse()
            signals.sort(key=lambda signal: signal.gap is not None)
        chosen[name] = min(signals, key=lambda signal: (signal.is_absent, signal == unsaid), default=unsaid)
    if chosen["survey"] == NOT_CAPTURED["survey"] and not first.found:
        chosen["survey"] = absent(NO_PAGE)
    return replace(first.replacing(**chosen), source="+".join(part.source for part in parts) or first.source)


def _never(_: SeenRequest) -> bool:
    return False
