"""Reading an answer as one type of value. What the agent wrote is only ever text here, never a pattern.

An answer that is the value is verified, and one that does not hold it fails. Between the two lies prose that holds
the value among others, or beside a word such as "not" or "about". That is unresolved.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import msgspec

from postcond._util.decoding import too_deep
from postcond._util.text import normalise
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, agreed, every, holds, some
from postcond.matching import quantities
from postcond.matching.quantities import Candidate
from postcond.matching.urls import Comparer, addresses
from postcond.matching.values import ABSENT, Mode, Spec, match, pair_off
from postcond.matching.words import find_pattern, has_words

# Not # + % $ or a minus sign: C# is not C, and -7 is not 7.
_OUTER = " \"'`*_“”„‘’«»‹›()[]{}<>.,;:!?¡¿…。、，！？「」"
_LEAD_IN = re.compile(r"^[\W_]*(?:the |my )?(?:final )?(?:answer|result)[*_]*(?: is\b:?|:)", re.IGNORECASE)
_DOUBT = re.compile(
    r"n['’]t\b|[<>≤≥≈~≠±?]|\b(?:no|not|never|neither|nor|cannot|unable|without|except|instead|rather|unknown|unsure"
    r"|unclear|fail\w*|sorry|error|wrong|incorrect|or|either|if|maybe|perhaps|possibly|probably|might|could|would|should"
    r"|guess|assum\w+|about|around|approx\w*|roughly|nearly|almost|over|under|above|below|than|least|most|up to"
    r"|between|before|after|until|half|nicht|kein\w*|oder|etwa|pas|non|ou|não|не|нет|или|около|более|менее)\b",
    re.IGNORECASE,
)
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d*[1-9])?")
_URL = re.compile(r"https?://[^\s<>\"'`\]]+|(?<![\w/:.<])/[^\s<>\"'`\]]*")
_FENCE = re.compile(r"```[a-zA-Z]*(.*?)```", re.DOTALL)
_BULLET = re.compile(r"^\s*(?:[-*•–]|\d{1,3}[.)])\s+")
_SEPARATORS = (r"\n", r"\n|;", r"\n|;|,\s", r"\n|;|,", r"\n|;|,\s|\s(?:and|&)\s", r"\n|;|,|\s(?:and|&)\s")
_LONGEST_ITEM_IN_WORDS = 4
_MOST_CANDIDATES = 1_000


@dataclass(frozen=True)
class Reader:
    urls: Comparer
    tolerance: float = 0
    decimal: str | None = None
    date_order: str | None = None

    def value(self, kind: str, spec: Spec, answer: str) -> Verdict:
        answer = normalise(answer)
        if kind == "text":
            return self._text(spec, answer)
        if kind == "url":
            found = {url.rstrip(".,;:!?*_" + ")" * ("(" not in url)) for url in _URL.findall(answer)}
            return _among([self.urls.match(spec, url) for url in found], _URL.sub(" ", answer))
        candidates = self.candidates(kind, answer, spec)
        if len(candidates) > _MOST_CANDIDATES:
            return UNRESOLVED
        verdicts = [self._candidate(kind, spec, candidate) for candidate in candidates]
        return _among(verdicts, answer.lower().replace("half", "") if kind == "duration" else answer)

    def candidates(self, kind: str, text: str, spec: Spec = None) -> list[Candidate]:
        if kind == "date":
            year = re.search(r"\d{4}", str(spec))
            return quantities.dates(text, self.date_order, int(year[0]) if year else None)
        if kind == "duration":
            return quantities.durations(text)
        return (quantities.amounts if kind == "money" else quantities.numbers)(text, self.decimal)

    def items(self, kind: str, specs: Sequence[Spec], answer: str, ordered: bool) -> Verdict:
        def paired(items: Sequence[str]) -> Verdict:
            if len(items) != len(specs):
                return FAILED
            if ordered:
                return every(self.value(kind, spec, item) for spec, item in zip(specs, items, strict=True))
            return pair_off([[self.value(kind, spec, item) for item in items] for spec in specs])

        if isinstance(listed := as_json(answer), list):
            return paired([item if isinstance(item, str) else msgspec.json.encode(item).decode() for item in listed])
        if not specs:
            return holds(bare(answer) in ("", "none", "null", "nothing"))
        splits = list(_splits(answer))
        verdicts = [paired(items) for items in splits]
        if VERIFIED in verdicts:
            return VERIFIED
        is_prose = any(len(item.split()) > _LONGEST_ITEM_IN_WORDS for item in splits[-1]) or len(splits[-1]) < len(
            specs
        )
        holds_all = all(self.value(kind, spec, answer) is not FAILED for spec in specs)
        return UNRESOLVED if is_prose and holds_all else verdicts[-1]

    def _candidate(self, kind: str, spec: Spec, candidate: Candidate) -> Verdict:
        def equal(want: str, value: str) -> Verdict:
            if kind == "date":
                return holds(want == value)
            wanted = Reader(self.urls).candidates(kind, want)[0]
            if wanted.currencies and candidate.currencies and not wanted.currencies & candidate.currencies:
                return FAILED
            return holds(abs(Decimal(wanted.readings[0]) - Decimal(value)) <= Decimal(str(self.tolerance)))

        mode = Mode(equal=equal)
        verdict = agreed(*(match(spec, value, mode) for value in candidate.readings)) if candidate.readings else FAILED
        could_be = any(match(spec, value, mode) is not FAILED for value in candidate.unlikely)
        return UNRESOLVED if verdict is FAILED and could_be else verdict

    def _text(self, spec: Spec, answer: str) -> Verdict:
        def equal(want: str, text: str) -> Verdict:
            if _PLAIN_NUMBER.fullmatch(want):
                return self.value("number", want, answer)
            return holds((bare(want) or want) == (bare(text) or text))

        mode = Mode(ignore_case=True, equal=equal)
        forms = [answer, bare(answer), bare(_LEAD_IN.sub("", answer))]
        verdict = some(match(spec, form, mode) for form in dict.fromkeys(forms))
        return UNRESOLVED if verdict is FAILED and _is_mentioned(spec, answer) else verdict


def bare(text: str) -> str:
    """Without case, and without the punctuation around it."""
    text = normalise(text).replace("’", "'").casefold().rstrip(_OUTER)
    inner = text.lstrip(_OUTER)
    return f".{inner}" if inner[:1].isdigit() and text.endswith(f".{inner}") else inner


def as_json(answer: str) -> Any:
    """The JSON value that the answer is, alone or in its only code fence; otherwise ABSENT."""
    fenced = _FENCE.findall(answer)
    return _first_json([answer, *(fenced if len(fenced) == 1 else ())])


def match_json(spec: Spec, answer: str) -> Verdict:
    exact = Mode(exact=True)
    if (value := as_json(answer)) is not ABSENT:
        return match(spec, value, exact)
    spans = [answer[answer.find(left) : answer.rfind(right) + 1] for left, right in ("{}", "[]")]
    within = (_first_json([text]) for text in [*_FENCE.findall(answer), *spans, *answer.splitlines()[:100]])
    return UNRESOLVED if any(v is not ABSENT and match(spec, v, exact) is not FAILED for v in within) else FAILED


def _first_json(texts: Sequence[str]) -> Any:
    for text in texts:
        try:
            value = msgspec.json.decode(text.strip().removeprefix("\ufeff"))
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            continue
        if not too_deep(value):
            return value
    return ABSENT


def _among(verdicts: Sequence[Verdict], prose: str) -> Verdict:
    verdict = agreed(*verdicts) if verdicts else FAILED
    return UNRESOLVED if verdict is VERIFIED and _DOUBT.search(prose) else verdict


def _is_mentioned(spec: Spec, answer: str) -> bool:
    folded = answer.replace("’", "'").casefold()
    literals = [bare(text) for text in addresses(spec) if not _PLAIN_NUMBER.fullmatch(text)]
    if any(words and has_words(folded, words) for words in literals):
        return True
    try:
        return any(next(find_pattern(answer, pattern, True), None) for pattern in _patterns(spec))
    except TimeoutError:
        return True


def _patterns(spec: Spec) -> Iterator[str]:
    if isinstance(spec, dict):
        yield from [spec["$pattern"]] if "$pattern" in spec else []
        yield from (pattern for option in spec.get("$one_of", ()) for pattern in _patterns(option))


def _splits(answer: str) -> Iterator[list[str]]:
    """The ways to cut an answer into items, from the coarsest to the finest: an item may have a comma of its own."""
    lines = [line for line in _LEAD_IN.sub("", answer).splitlines() if line.strip()]
    if len(lines) > 1 and lines[0].rstrip().endswith(":") and not _DOUBT.search(lines[0]):
        del lines[0]
    text = "\n".join(_BULLET.sub("", line) for line in lines)
    for separator in _SEPARATORS:
        yield [item.strip().removeprefix("and ") for item in re.split(separator, text) if item.strip()]
