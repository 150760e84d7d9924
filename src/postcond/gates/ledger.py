"""The gate's rules, with no browser: which claims are refused, and what the run's record says.

Letting an agent stop is one thing and the outcome is another. The outcome only ever comes from a receipt.
"""

import os
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import msgspec
from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.text import quote
from postcond.evidence.verdict import UNRESOLVED, VERIFIED
from postcond.gates.reason import reason_for
from postcond.receipt import Receipt
from postcond.runs.record import Claim, ClaimSource, RefusedClaim, RunRecord, Stop

REFUSALS = 3

_TRY_AGAIN = "Put it right and finish again, or report that you failed."
_ADMITTED = "Your report of failure is noted."


class Names(TypedDict, total=False):
    """What the run record calls the run."""

    task: str | None
    run: str | None
    model: str | None
    framework: str | None
    labels: Mapping[str, object]


@dataclass(frozen=True)
class Decision:
    """The gate's reply to a claim. Like a receipt, it is true only when verified."""

    refused: bool
    """The agent has to go on. A claim that is not refused need not be verified."""
    reason: str
    """What to tell the agent."""
    receipt: Receipt | None = None
    """None for an admitted failure, which is not checked."""

    def __bool__(self) -> bool:
        return bool(self.receipt)


class Ledger:
    def __init__(self, refusals: int, record: RunRecord, began: float | None = None) -> None:
        if isinstance(refusals, bool) or not isinstance(refusals, int) or refusals < 0:
            raise InputError(f"refusals is a whole number, 0 or more, not {quote(refusals)}")
        self.record = record
        self.began = time.time() if began is None else began
        self.may_stop = False
        """The agent's last claim was let through, and it has done nothing since."""
        self.last_word: Receipt | None = None
        """The receipt of that claim, if it was not verified. No later look may turn it into a pass."""
        self._refusals = refusals

    @classmethod
    def new(cls, refusals: int, contract_name: str | None, names: Names) -> "Ledger":
        try:
            labels = msgspec.to_builtins(dict(names.get("labels", {})))
            given = {name: value for name, value in names.items() if value is not None}
            facts = {"task": contract_name, "run": uuid.uuid4().hex[:12], "claim": "none", "claim_source": "none"}
            return cls(refusals, msgspec.convert({**facts, **given, "labels": labels}, RunRecord))
        except (TypeError, msgspec.ValidationError) as error:
            raise InputError(f"the run record cannot hold this: {error}") from None

    def step(self) -> None:
        self.record = replace(self.record, steps=(self.record.steps or 0) + 1)

    def admit(self, answer: object, source: ClaimSource) -> Decision:
        self._note(Claim.FAILURE, source, answer)
        self.may_stop, self.last_word = True, None
        return Decision(False, _ADMITTED)

    def decide(self, claim: Claim, source: ClaimSource, answer: object, receipt: Receipt, is_final: bool) -> Decision:
        """`is_final`: going on would be of no use, as when the browser is lost or the agent has no step left."""
        self._note(claim, source, answer)
        reason, earlier = reason_for(receipt), self.record.refused_claims
        self.may_stop = bool(receipt) or is_final or _is_beyond_the_agent(receipt) or len(earlier) >= self._refusals
        self.last_word = receipt if self.may_stop and not receipt else None
        if self.may_stop:
            return Decision(False, reason, receipt)
        reason = f"{reason}\n{_TRY_AGAIN}"
        refusal = RefusedClaim(claim, receipt.verdict, reason, self.record.answer, self.record.steps)
        self.record = replace(self.record, refused_claims=[*earlier, refusal])
        return Decision(True, reason, receipt)

    def close(self, receipt: Receipt, stop: Stop | None) -> RunRecord:
        unmet = [finding for finding in receipt.findings if finding.verdict is not VERIFIED]
        expected = receipt.findings[: len(receipt.contract.expect)]
        self.record = replace(
            self.record,
            stop=stop or (Stop.FINISHED if self.may_stop else Stop.UNKNOWN),
            outcome=receipt.verdict,
            seconds=round(time.time() - self.began, 3),
            checks_met=sum(finding.verdict is VERIFIED for finding in expected) / len(expected),
            reason=receipt.diagnosis.summary if receipt.diagnosis and receipt.verdict is UNRESOLVED else None,
            findings=unmet,
        )
        return self.record

    def _note(self, claim: Claim, source: ClaimSource, answer: object) -> None:
        self.record = replace(self.record, claim=claim, claim_source=source, answer=_plain(answer))


def _is_beyond_the_agent(receipt: Receipt) -> bool:
    """Nothing is wrong but the watching itself. A refusal could only make the agent do its work twice."""
    if receipt.evidence.signals().outage:
        return False
    unmet = [finding for finding in receipt.findings if finding.verdict is not VERIFIED]
    return all(finding.kind == "before" or (finding.blind and finding.kind != "answer") for finding in unmet)


def _plain(answer: object) -> Any:
    if answer is None or isinstance(answer, str):
        return answer
    return msgspec.to_builtins(answer, str_keys=True, enc_hook=_dumped)


def _dumped(value: Any) -> object:
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)


def as_evidence(answer: object) -> str | None:
    """An answer as `answer` checks read it. No answer is not an empty one, which would pass for an empty list."""
    plain = _plain(answer)
    if isinstance(plain, str):
        return plain if plain.strip() else None
    return None if plain is None else msgspec.json.encode(plain).decode()


def append(path: Path, line: bytes = b"") -> None:
    """Add a line in one write, so that runs may share a file. With no line, find out early whether that will work."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b", buffering=0) as file:
            if line and file.seekable() and file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                line = line if file.read(1) == b"\n" else b"\n" + line
            file.write(line)
    except OSError as error:
        raise InputError(f"run records cannot be written to {path}: {error.strerror}") from None
