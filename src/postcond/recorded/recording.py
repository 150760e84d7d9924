"""The files of one run, as one body of evidence."""

import os
from pathlib import Path
from typing import NamedTuple, TypeAlias

from msgspec.structs import asdict, replace

from postcond._util.errors import InputError
from postcond.checks import Request as RequestCheck
from postcond.contract import Contract, ContractLike, load
from postcond.evidence import Evidence, SeenRequest
from postcond.evidence.verdict import FAILED
from postcond.receipt import Receipt, issue
from postcond.recorded.events import USUAL_FIELDS, EventFields, read_events
from postcond.recorded.har import Needs, read_har
from postcond.recorded.trace import read_trace

File: TypeAlias = str | os.PathLike[str] | None

_NO_PAGE = "a recording does not hold the page; only a live check or its receipt does"


class Recording(NamedTuple):
    har: Path | None = None
    trace: Path | None = None
    events: Path | None = None
    receipt: Path | None = None

    def read(self, needs: Needs | None, fields: EventFields = USUAL_FIELDS) -> Evidence:
        """Without `needs`, requests are not read. Each signal comes from one source, so that nothing counts twice."""
        parts = [Receipt.load(self.receipt).evidence] if self.receipt else []
        parts += [read_trace(self.trace, needs or Needs(_never, _never))] if self.trace else []
        parts += [Evidence("har", network=read_har(self.har, needs))] if self.har and needs else []
        parts += [Evidence("events", events=read_events(self.events, fields))] if self.events else []
        if not parts:
            return Evidence("recording", missing={"found": _NO_PAGE})
        # A receipt has the requests of one step, with most fields masked. A recording has the run's.
        networks = [part.network for part in reversed(parts) if part.network]
        network = min(networks, key=lambda one: one.gap is not None, default=None)
        others = {name: value for part in reversed(parts) for name, value in asdict(part).items() if value is not None}
        missing = {"found": _NO_PAGE} | {name: why for part in reversed(parts) for name, why in part.missing.items()}
        source = "+".join(part.source for part in parts)
        return replace(Evidence(**others), source=source, network=network, missing=missing, **self._unsealed(parts))

    def _unsealed(self, parts: list[Evidence]) -> dict[str, object]:
        """What a receipt sealed was judged on its own requests, and says nothing about another source's."""
        return {"sealed": {}, "asked_by": None} if self.receipt and any(p.network for p in parts[1:]) else {}


def _never(_: SeenRequest) -> bool:
    return False


def needs_of(contract: Contract) -> Needs:
    checks = [check for check, _ in contract._all if isinstance(check, RequestCheck)]
    scope = contract._scope(Evidence())

    def asks(part: str, request: SeenRequest) -> bool:
        return any(getattr(c, part) is not None and c._is_about(request, scope) is not FAILED for c in checks)

    has_responses = any(check.response is not None for check in checks)
    return Needs(lambda request: asks("body", request), lambda request: has_responses and asks("response", request))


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
    evidence = recording.read(needs_of(contract), EventFields(event_name, event_payload))
    evidence = replace(evidence, answer=evidence.answer if answer is None else answer)
    return issue(contract, evidence)
