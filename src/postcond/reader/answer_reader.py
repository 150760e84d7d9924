"""Putting the prompt, and a reading where one is needed, beside the answer in a run's evidence."""

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.text import is_partial, quote
from postcond.checks.base import needs_of
from postcond.contract import Contract
from postcond.evidence import Evidence
from postcond.evidence.reading import MessageReading
from postcond.evidence.verdict import FAILED, UNRESOLVED
from postcond.reader.asking import ReaderLike, as_reader
from postcond.receipt.judge import judge
from postcond.receipt.redaction import secrets_in


class AnswerReader:
    """For one run, which may be looked at many times. The judge is pure, so the model is asked here, before it."""

    def __init__(self, contract: Contract, prompt: str | None, reader: ReaderLike | None) -> None:
        if not isinstance(prompt, str | None):
            raise InputError(f"prompt is what the agent was asked, as text, not {quote(prompt)}")
        self._contract, self._prompt, self._reader = contract, prompt, as_reader(reader)
        self._is_needed = "answer" in contract.needs.signals
        self._last: tuple[str, MessageReading] | None = None

    @property
    def may_ask(self) -> bool:
        """Whether `read_if_needed` can take any time."""
        return self._is_needed and self._reader is not None

    def read_if_needed(self, evidence: Evidence) -> Evidence:
        """Like `added_to`, after having the answer read if our own checks cannot tell what it gives."""
        evidence = self.added_to(evidence)
        answer, reading = evidence.answer.whole, evidence.reading
        if not (self._reader and self._is_needed and answer and any(map(str.isalpha, answer))) or is_partial(answer):
            return evidence
        is_read = reading and not reading.fault and reading.reader == self._reader.name
        if is_read or not self._is_in_doubt(replace(evidence, reading=None, sealed={})):
            return evidence
        secrets = secrets_in(self._contract, evidence)
        prompt = evidence.prompt and secrets.mask(evidence.prompt)
        self._last = answer, self._reader.read(secrets.mask(answer), prompt)
        return self.added_to(evidence)

    def added_to(self, evidence: Evidence) -> Evidence:
        """The evidence with the prompt, and with the reading if that is of its answer."""
        if not (self._is_needed and evidence.answer.whole):
            return evidence
        reading = self._last[1] if self._last and self._last[0] == evidence.answer.whole else evidence.reading
        before = evidence.before and self.added_to(evidence.before)
        return replace(evidence, prompt=self._prompt or evidence.prompt, reading=reading, before=before)

    def _is_in_doubt(self, evidence: Evidence) -> bool:
        judgement = judge(self._contract, evidence)
        pairs = zip(self._contract.expect, judgement.findings, strict=False)
        verdicts = [finding.verdict for check, finding in pairs if "answer" in needs_of([check]).signals]
        return UNRESOLVED in verdicts and FAILED not in verdicts
