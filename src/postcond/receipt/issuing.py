"""What goes into a receipt: the verdict on the whole evidence, told in the words of the masked evidence."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from postcond.checks.base import Finding
from postcond.checks.base.references import captured_in
from postcond.contract import Contract
from postcond.effects.condensing import condensed
from postcond.effects.retries import with_retries_noted
from postcond.evidence import Evidence, Verdict
from postcond.evidence.verdict import VERIFIED
from postcond.receipt.diagnosis import Diagnosis, diagnose
from postcond.receipt.judge import Judgement, judge
from postcond.receipt.notes import notes_on
from postcond.receipt.redaction import redact, secrets_in
from postcond.receipt.secrets import Secrets
from postcond.receipt.stored import StoredEvidence, as_stored


class Contents(NamedTuple):
    """The fields of a `Receipt`, in its order. That class issues receipts itself, so it cannot be imported here."""

    verdict: Verdict
    findings: list[Finding]
    diagnosis: Diagnosis | None
    notes: list[str]
    contract: Contract
    contract_sha256: str
    evidence: StoredEvidence
    screenshot: bytes | None
    secrets: Secrets


def masked_contents(contract: Contract, evidence: Evidence, judgement: Judgement) -> Contents:
    """Mask the contract and the evidence. Where that would change a verdict, the true one is sealed in."""
    brief = condensed(evidence, contract.needs.sought) if "journal" in contract.needs.signals else evidence
    stored = as_stored(replace(brief, sealed={}, asked_by=None, network=brief.network.map(with_retries_noted)))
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
            taken = captured_in([judgement.by_place[place] for place in sealed])
            whole = msgspec.json.encode(kept) if taken else b""
            plain = {name: one for name, one in taken.items() if msgspec.json.encode(one).strip(b'"') in whole}
            plain = {name: one for name, one in plain.items() if secrets.mask_data(one) == one}
            kept = replace(kept, sealed=sealed, asked_by=masked.sha256, sealed_captures=plain)
        judgement = judge(masked, kept.as_evidence()) if sealed else Judgement(judgement.verdict, after_masking)
    return contents(masked, contract.sha256, kept, judgement, evidence.screenshot.whole, secrets)


def contents(
    contract: Contract,
    sha256: str,
    evidence: StoredEvidence,
    judgement: Judgement,
    screenshot: bytes | None,
    secrets: Secrets,
) -> Contents:
    """Add the diagnosis and the notes to what is masked and judged already."""
    verdict, findings, scope = judgement.verdict, judgement.findings, contract.scope(evidence.as_evidence())
    diagnosis = None if verdict is VERIFIED else diagnose(findings, scope)
    return Contents(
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
