"""The verdict on what an agent said: by our own reading, and only where that cannot tell, with a model's."""

from collections.abc import Sequence
from typing import NamedTuple

from postcond._util.text import quote
from postcond.evidence.reading import Said
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, agreed
from postcond.matching.answers import AnswerJudge, is_plain_number
from postcond.matching.values import Spec


class WantedAnswer(NamedTuple):
    """One value of a type, or with `is_list` a list of such values."""

    kind: str
    spec: Spec
    is_list: bool = False
    is_ordered: bool = False


class Ruling(NamedTuple):
    """A verdict, and what a reading had to do with it, if anything."""

    verdict: Verdict
    remark: str | None = None


def rule_on(said: Said, wanted: WantedAnswer, judge: AnswerJudge, *, may_fail: bool) -> Ruling:
    """Without `may_fail`, a reading can only verify. Under a `not`, a misreading that failed would be a pass."""
    verdict, reading = _on_text(said.text, said.prompt, wanted, judge), said.reading
    if verdict is not UNRESOLVED or reading is None:
        return Ruling(verdict)
    if reading.fault:
        return Ruling(UNRESOLVED, f"{reading.reader} gave no reading: {reading.fault}")
    from postcond.matching.surroundings import Doubted  # late: few runs have a reading

    read = f"{reading.reader} read {quote(reading.answer) if reading.answer else 'no answer in it'}"
    read += ", and an admission of failure" * (reading.claim == "failure")
    try:
        verdict = _on_reading(said, wanted, judge)
    except Doubted as doubt:
        return Ruling(UNRESOLVED, f"{read}, but {doubt}")
    return Ruling(verdict if may_fail or verdict is VERIFIED else UNRESOLVED, read)


def _on_text(text: str, prompt: str | None, wanted: WantedAnswer, judge: AnswerJudge) -> Verdict:
    if wanted.is_list:
        assert isinstance(wanted.spec, Sequence)
        return judge.items(wanted.kind, wanted.spec, text, wanted.is_ordered)
    return judge.value(wanted.kind, wanted.spec, text, prompt)


def _on_reading(said: Said, wanted: WantedAnswer, judge: AnswerJudge) -> Verdict:
    from postcond.matching.quoting import stands_in
    from postcond.matching.reading_checks import given_values, require_given_words
    from postcond.matching.surroundings import Doubted

    reading, prompt = said.reading, said.prompt or ""
    assert reading
    kind = "number" if wanted.kind == "text" and is_plain_number(wanted.spec) else wanted.kind
    is_words = wanted.is_list or kind == "text"
    # A stored reading is checked again, since it may have been put beside another message.
    if not all(stands_in(words, said.text) for words in (reading.claim_quote, reading.answer_quote) if words):
        raise Doubted("its quote is not in the message")
    if reading.claim == "failure":
        has_given_up = not (reading.answer or is_words or judge.may_hold(kind, wanted.spec, said.text))
        return FAILED if has_given_up else UNRESOLVED
    if not reading.answer:
        return UNRESOLVED
    if is_words:
        require_given_words(kind, reading.answer, said.text, prompt, is_list=wanted.is_list)
        # The message holds the expected words, or it would have failed already. So other words may be a misreading.
        return VERIFIED if _on_text(reading.answer, None, wanted, judge) is VERIFIED else UNRESOLVED
    given = given_values(kind, reading.answer, said.text, prompt, judge.decimal, judge.date_order)
    return agreed(*(judge.meets(kind, wanted.spec, one) for one in given))
