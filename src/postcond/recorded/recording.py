"""The files of one run, as one body of evidence."""

import os
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond.contract import Contract, ContractLike, load
from postcond.evidence import Evidence, SeenRequest, Signal, absent
from postcond.evidence.whole import NOT_CAPTURED
from postcond.receipt import Receipt, issue
from postcond.recorded.events import USUAL_FIELDS, EventFields, read_events
from postcond.recorded.har import KeptParts, read_har
from postcond.recorded.trace import read_trace

File: TypeAlias = str | os.PathLike[str] | None

_NO_PAGE = "a recording does not hold the page; only a live check or its receipt does"


class Recording(NamedTuple):
    har: Path | None = None
    trace: Path | None = None
    events: Path | None = None
    receipt: Path | None = None

    def read(self, kept: KeptParts | None, fields: EventFields = USUAL_FIELDS) -> Evidence:
        """Without `kept`, requests are not read. Each signal comes from one source, so that nothing counts twice."""
        parts = [Receipt.load(self.receipt).evidence.signals()] if self.receipt else []
        parts += [read_trace(self.trace, kept or KeptParts(_never, _never))] if self.trace else []
        parts += [Evidence("har", network=read_har(self.har, kept))] if self.har and kept else []
        parts += [Evidence("events", events=read_events(self.events, fields))] if self.events else []
        return _combined(parts)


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


def parts_kept_for(contract: Contract) -> KeptParts:
    """The bodies that the contract's checks could ask about."""
    needs, urls = contract.needs, contract.urls
    return KeptParts(partial(needs.keeps_body, urls=urls), partial(needs.keeps_response, urls=urls))


def check_recording(
    contract: ContractLike,
    *,
    har: File = None,
    trace: File = None,
    events: File = None,
    receipt: File = None,
    answer: str | None = None,
    event_name: str | None = None,
    event_payload: str | None = None,
) -> Receipt:
    """Check a finished run from its files. Sources combine, and a check whose signal none has is unresolved."""
    contract = load(contract)
    recording = Recording(*(None if file is None else Path(file) for file in (har, trace, events, receipt)))
    if not any(recording) and answer is None:
        raise InputError("give some evidence: a HAR file, a trace, an event log, a receipt or an answer")
    evidence = recording.read(parts_kept_for(contract), EventFields(event_name, event_payload))
    return issue(contract, evidence if answer is None else evidence.replacing(answer=Signal(answer)))
