import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from postcond._util.decoding import text_of
from postcond._util.errors import InputError
from postcond._util.files import write_atomically
from postcond._util.text import escape, to_json
from postcond.checks.base import Finding
from postcond.contract import Contract, ContractError, ContractLike, load
from postcond.effects.retries import with_retries_noted
from postcond.evidence import Evidence, Signal, Verdict
from postcond.evidence.verdict import VERIFIED
from postcond.receipt.diagnosis import Diagnosis, diagnose
from postcond.receipt.explain import Explained, explain
from postcond.receipt.judge import Judgement, judge
from postcond.receipt.notes import notes_on
from postcond.receipt.redaction import lines_of, redact, secrets_in, with_lines
from postcond.receipt.secrets import Secrets
from postcond.receipt.stored import StoredEvidence, as_stored

VERSION = 2
MAX_BYTES = 256 * 1024 * 1024


@dataclass(frozen=True, repr=False)
class Receipt:
    """A verdict, with its reasons and all that is needed to judge it again. It is true only when verified."""

    verdict: Verdict
    findings: list[Finding]
    """One for each check, passes included, then one for each guard that was broken."""
    diagnosis: Diagnosis | None
    """The likeliest cause, and whether the action is safe to repeat. None when verified."""
    notes: list[str]
    """What the verdict does not cover."""
    contract: Contract
    """The contract, with any secret in it masked."""
    contract_sha256: str
    """The hash of the contract as it was given."""
    evidence: StoredEvidence
    """What was observed, masked, under the same names as in the JSON."""
    screenshot: bytes | None = field(default=None, compare=False)
    """A PNG of the viewport. Nothing in it is masked."""
    secrets: Secrets = field(default_factory=Secrets, compare=False)
    """For postcond's own use, to mask the run's other outputs. It is never saved, copied or pickled."""
    _version: int = field(default=VERSION, compare=False)
    """That of the file that it came from, so that saving it again changes nothing."""

    def __bool__(self) -> bool:
        return self.verdict is VERIFIED

    def __str__(self) -> str:
        return explain(
            Explained(self.verdict, self.findings, self.diagnosis, self.notes, self.contract, self.evidence.timing)
        )

    # pytest shows the repr of a false value, so `assert receipt` explains itself.
    __repr__ = __str__

    def require(self) -> Self:
        """Raise an AssertionError with the whole explanation unless verified."""
        __tracebackhide__ = True
        if not self:
            raise AssertionError(str(self))
        return self

    def judge(self, contract: ContractLike | None = None) -> "Receipt":
        """Judge the stored evidence again, with no browser: against its own contract, or against another."""
        other, evidence = None if contract is None else load(contract), self.evidence.as_evidence()
        if other is None or other.sha256 == self.contract_sha256:
            own = self.contract if other is None else with_lines(self.contract.document, lines_of(other), other.source)
            return _receipt(
                own, self.contract_sha256, self.evidence, judge(own, evidence), self.screenshot, self.secrets
            )
        picture = Signal(self.screenshot) if self.screenshot else evidence.screenshot
        return issue(other, replace(evidence, sealed={}, asked_by=None, screenshot=picture))

    def to_json(self) -> str:
        """The receipt as `save` writes it."""
        contract = _StoredContract(
            self.contract_sha256, self.contract.document, lines_of(self.contract), self.contract.source
        )
        stored = _Stored(
            self._version,
            self.verdict,
            self.findings,
            self.diagnosis,
            self.notes,
            contract,
            self.evidence,
            self.screenshot,
        )
        return to_json(stored)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as JSON. A crash leaves the old file or the new one, never a part."""
        write_atomically(Path(path), f"{self.to_json()}\n".encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Receipt":
        """Read a saved receipt as it was written. `judge` gives it a fresh verdict."""
        try:
            stored = _read(Path(path))
            contract = with_lines(stored.contract.document, stored.contract.lines, stored.contract.source)
        except OSError as error:
            raise InputError(escape(f"{path}: cannot be read: {error.strerror}")) from None
        except (msgspec.DecodeError, UnicodeError, RecursionError, ContractError) as error:
            raise InputError(escape(f"{path}: this is not a whole receipt: {error}")) from None
        return cls(
            stored.verdict,
            stored.findings,
            stored.diagnosis,
            stored.notes,
            contract,
            stored.contract.sha256,
            stored.evidence,
            stored.screenshot,
            _version=stored.postcond,
        )


def issue(contract: Contract, evidence: Evidence, judgement: Judgement | None = None) -> Receipt:
    """The receipt for this evidence. `judgement` saves judging again what was just judged.

    The verdict comes from the evidence whole, and the findings' words from the evidence masked. Where masking would
    change a verdict, the true one is sealed into the receipt.
    """
    judgement = judgement or judge(contract, evidence)
    stored = as_stored(replace(evidence, sealed={}, asked_by=None, network=evidence.network.map(with_retries_noted)))
    secrets = secrets_in(contract, evidence)
    masked, kept = redact(contract, stored, secrets)
    if masked is not contract or kept is not stored or evidence.sealed:
        after_masking = judge(masked, kept.as_evidence()).by_place
        sealed = {
            place: finding.verdict
            for place, finding in judgement.by_place.items()
            if place not in after_masking or after_masking[place].verdict is not finding.verdict
        }
        if sealed:
            kept = replace(kept, sealed=sealed, asked_by=masked.sha256)
        judgement = judge(masked, kept.as_evidence()) if sealed else Judgement(judgement.verdict, after_masking)
    return _receipt(masked, contract.sha256, kept, judgement, evidence.screenshot.whole, secrets)


def _receipt(
    contract: Contract,
    sha256: str,
    evidence: StoredEvidence,
    judgement: Judgement,
    screenshot: bytes | None,
    secrets: Secrets,
) -> Receipt:
    verdict, findings, scope = judgement.verdict, judgement.findings, contract.scope(evidence.as_evidence())
    diagnosis = None if verdict is VERIFIED else diagnose(findings, scope)
    return Receipt(
        verdict,
        findings,
        diagnosis,
        list(notes_on(contract, scope, verdict)),
        contract,
        sha256,
        evidence,
        screenshot,
        secrets,
    )


class _StoredContract(msgspec.Struct):
    sha256: str
    document: dict[str, Any]
    lines: list[int | None]
    source: str | None = None


class _Version(msgspec.Struct):
    postcond: int


class _Stored(_Version, omit_defaults=True):
    verdict: Verdict
    findings: list[Finding]
    diagnosis: Diagnosis | None
    notes: list[str]
    contract: _StoredContract
    evidence: StoredEvidence
    screenshot: bytes | None = None


def _read(path: Path) -> _Stored:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(escape(f"{path}: a receipt may have at most {MAX_BYTES >> 20} MiB"))
    text = text_of(path.read_bytes())
    version = msgspec.json.decode(text, type=_Version).postcond
    if version > VERSION:
        cause = f"this receipt has format {version}, and this postcond reads up to {VERSION}; upgrade postcond"
        raise InputError(escape(f"{path}: {cause}"))
    return msgspec.json.decode(text, type=_Stored)
