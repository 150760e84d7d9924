"""The claim of a run whose agent said how it went only in prose."""

from msgspec.structs import replace

from postcond._util.text import CUT
from postcond.evidence.reading import MessageReading
from postcond.reader.asking import Reader
from postcond.runs.record import Claim, RunRecord

OPEN_CLAIMS = (Claim.UNKNOWN, Claim.DONE)
"""A reading may fill these in. It never overrules a flag that the agent has set."""


def is_prose(answer: object) -> bool:
    """Whether there are words to read. A bare value, or data, says nothing of success."""
    if not isinstance(answer, str) or answer.lstrip().startswith(("{", '["', "[{")):
        return False
    return sum(map(str.isalpha, answer[:1_000].replace(CUT, ""))) > 1


def claim_after(claim: Claim, message: str, reading: MessageReading) -> Claim:
    """What an open claim becomes. A quote for success may have been cut short of its "not"."""
    from postcond.matching.cautions import any_of  # late: few runs have a reading
    from postcond.matching.quoting import clauses_with
    from postcond.matching.vocabulary.cautions import DENIALS, TROUBLES

    if reading.claim == "success":
        no_trouble = any_of(TROUBLES, before=r"\b(?:no|without) (?:any |a )?")
        clauses = clauses_with(reading.claim_quote or "", message)
        is_denied = any(any_of(DENIALS).search(no_trouble.sub("", clause)) for clause in clauses)
        return claim if is_denied else Claim.SUCCESS
    if reading.claim == "neither" and reading.claim_quote and claim is Claim.UNKNOWN:
        return Claim.NONE
    return Claim.FAILURE if reading.claim == "failure" else claim


def with_claim_read(record: RunRecord, reader: Reader | None, reading: MessageReading | None = None) -> RunRecord:
    """A graded record, whose secrets are masked, with its claim filled in. `reading` is that of its answer check."""
    if reader and record.claim in OPEN_CLAIMS and is_prose(record.answer) and not record.model_fault:
        reading = reading or reader.read(record.answer, record.prompt)
        record = replace(record, claim=claim_after(record.claim, record.answer, reading))
    return replace(record, reading=reading) if reading else record
