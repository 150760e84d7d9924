"""Reading an answer as one type of value. What the agent wrote is only ever text here, never a pattern.

An answer is verified when it states the value in words that are all understood (see `prose.py`). It fails when it can
be read well enough to say that the value is not in it. All that lies between is unresolved.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec

from postcond._util.decoding import value_of
from postcond._util.text import normalise
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, agreed, every, holds, some
from postcond.matching import quantities, times
from postcond.matching.candidates import URL_IN_TEXT, candidates_in, either_way
from postcond.matching.cldr import ENGLISH, WORLD, Locales
from postcond.matching.prose import Prose
from postcond.matching.quantities import Candidate
from postcond.matching.repeats import LONGEST_PROMPT, is_echo, stated_beside_repeats, without_the_question
from postcond.matching.urls import Comparer, addresses, is_relative, parse
from postcond.matching.values import ABSENT, Mode, Spec, match, pair_off
from postcond.matching.vocabulary.prose import EMPTY_LIST, LANGUAGES, LEAD_IN, MAY_MEAN_EMPTY, NO_ANSWER
from postcond.matching.vocabulary.quantities import NUMBER_HINTS, OPEN_ENDED
from postcond.matching.words import find_pattern, find_words

# Not # + % $ or a minus sign: C# is not C, and -7 is not 7.
_OUTER = " \"'`*_“”„‘’«»‹›()[]{}<>.,;:!?¡¿…。、，！？「」"
_LEAD_IN = re.compile(rf"^[\W_]*{LEAD_IN}", re.IGNORECASE)
_QUESTION = re.compile(r"[?？]\W*$")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d*[1-9])?")
_FENCE = re.compile(r"```[a-zA-Z]*(.*?)```", re.DOTALL)
_BULLET = re.compile(r"^\s*(?:[-*•–]|\d{1,3}[.)])\s+")
_AND = rf"\s(?:&|{'|'.join(filter(None, (one.conjunction for one in LANGUAGES.values())))})\s"
_SEPARATORS = (r"\n", r"\n|;", r"\n|;|,\s", r"\n|[;,、，]", rf"\n|;|,\s|{_AND}", rf"\n|[;,、，]|{_AND}")
_LONGEST_ITEM_IN_WORDS = 4
_LONGEST_PROSE = 4_000
_SCALINGS = (Decimal(-1), Decimal(12), *(Decimal(10) ** power for power in range(-3, 13) if power))
"""What an unknown word beside a number may multiply it by."""


class _Reading(NamedTuple):
    stated: Sequence[Candidate]
    """What the answer gives as its value. Empty unless it is understood."""
    mentioned: Sequence[Candidate]
    """All that the writer may have meant."""
    is_whole: bool
    """No other value can be hiding in it."""


@dataclass(frozen=True)
class AnswerJudge:
    """Judges answers with the settings of one check."""

    urls: Comparer
    tolerance: float = 0
    decimal: str | None = None
    date_order: str | None = None

    def value(self, kind: str, spec: Spec, answer: str, prompt: str | None = None) -> Verdict:
        """Whether the answer gives one value of this type that meets `spec`. `prompt` is what the agent was asked."""
        answer = normalise(answer)
        if kind == "text":
            return self._text(spec, answer, prompt)
        if len(answer) > _LONGEST_PROSE:
            return UNRESOLVED
        if bare(answer) == NO_ANSWER:
            return FAILED
        verdict = self._quantity(kind, spec, answer, "")
        if not prompt or verdict is FAILED:
            return verdict
        if is_echo(answer, prompt):
            return UNRESOLVED
        if verdict is VERIFIED and not any(map(str.isalpha, answer)):
            return verdict
        verdict = self._quantity(kind, spec, without_the_question(answer, prompt), normalise(prompt[:LONGEST_PROMPT]))
        return UNRESOLVED if verdict is FAILED and self.may_hold(kind, spec, answer, hinted=False) else verdict

    def may_hold(self, kind: str, spec: Spec, answer: str, *, hinted: bool = True) -> bool:
        """Whether the value is anywhere in the answer, stated or not. With `hinted`, "both" may be 2."""
        if len(answer := normalise(answer)) > _LONGEST_PROSE:
            return True
        mentioned = _read(kind, answer, self.decimal, self.date_order, _year_of(kind, spec), "").mentioned
        return any(self.meets(kind, spec, one) is not FAILED for one in mentioned if hinted or any(one.span))

    def _quantity(self, kind: str, spec: Spec, answer: str, prompt: str) -> Verdict:
        reading = _read(kind, answer, self.decimal, self.date_order, _year_of(kind, spec), prompt)
        if reading.stated and (verdict := agreed(*(self.meets(kind, spec, c) for c in reading.stated))) is not FAILED:
            return verdict
        if not reading.is_whole or any(self.meets(kind, spec, one) is not FAILED for one in reading.mentioned):
            return UNRESOLVED
        return FAILED

    def items(self, kind: str, specs: Sequence[Spec], answer: str, ordered: bool) -> Verdict:
        """Whether the answer lists these values and no others."""

        def paired(items: Sequence[str]) -> Verdict:
            if len(items) != len(specs):
                return FAILED
            if ordered:
                return every(self.value(kind, spec, item) for spec, item in zip(specs, items, strict=True))
            return pair_off([[self.value(kind, spec, item) for item in items] for spec in specs])

        if isinstance(listed := as_json(answer), list):
            return paired([item if isinstance(item, str) else msgspec.json.encode(item).decode() for item in listed])
        if not specs:
            return _is_empty(answer)
        heading, body = _heading_and_body(answer)
        splits = list(_splits(body))
        verdicts = [paired(items) for items in splits]
        if VERIFIED in verdicts:
            return VERIFIED if _is_harmless(heading) else UNRESOLVED
        finest = splits[-1]
        is_prose = len(finest) < len(specs) or any(len(item.split()) > _LONGEST_ITEM_IN_WORDS for item in finest)
        holds_all = all(self.value(kind, spec, answer) is not FAILED for spec in specs)
        return UNRESOLVED if is_prose and holds_all else verdicts[-1]

    def meets(self, kind: str, spec: Spec, candidate: Candidate) -> Verdict:
        """Whether one value is the expected one, however it is read."""

        def equal(want: str, value: str) -> Verdict:
            if kind == "date":
                return holds(want == value)
            wanted = expected_values(kind, want)[0]
            if wanted.currencies and candidate.currencies and not wanted.currencies & candidate.currencies:
                return FAILED
            is_near = abs(Decimal(wanted.readings[0]) - Decimal(value)) <= Decimal(str(self.tolerance))
            # The contract names a currency that we do not know, so no known one can be compared with it.
            is_unknown = candidate.currencies and not wanted.currencies and wanted.span != (0, len(want))
            return UNRESOLVED if is_near and is_unknown else holds(is_near)

        def meets(value: str) -> Verdict:
            return self._url(spec, value) if kind == "url" else match(spec, value, Mode(equal=equal))

        verdict = agreed(*map(meets, candidate.readings)) if candidate.readings else FAILED
        return UNRESOLVED if verdict is FAILED and some(map(meets, candidate.unlikely)) is not FAILED else verdict

    def _url(self, spec: Spec, url: str) -> Verdict:
        if not is_relative(url) or self.urls.site:
            return self.urls.match(spec, self.urls.resolve(url))
        # A path alone may be on the expected site, or on another.
        on_expected_sites = (parts.href for base in addresses(spec) if (parts := parse(url, self.urls.resolve(base))))
        return FAILED if all(self.urls.match(spec, one) is FAILED for one in on_expected_sites) else UNRESOLVED

    def _text(self, spec: Spec, answer: str, prompt: str | None) -> Verdict:
        def equal(want: str, text: str) -> Verdict:
            if _PLAIN_NUMBER.fullmatch(want):
                return self.value("number", want, answer, prompt)
            is_same = (bare(want) or want) == (bare(text) or text)
            return UNRESOLVED if is_same and _QUESTION.search(answer) and not _QUESTION.search(want) else holds(is_same)

        mode = Mode(ignore_case=True, equal=equal)
        forms = [answer, bare(answer), bare(_LEAD_IN.sub("", answer))]
        verdict = some(match(spec, form, mode) for form in dict.fromkeys(forms))
        return UNRESOLVED if verdict is FAILED and _is_mentioned(spec, answer) else verdict


def is_plain_number(spec: Spec) -> bool:
    """A text that is expected to be such a number is compared as one."""
    return isinstance(spec, str) and bool(_PLAIN_NUMBER.fullmatch(spec))


def _year_of(kind: str, spec: Spec) -> int | None:
    year = re.search(r"\d{4}", str(spec)) if kind == "date" else None
    return int(year[0]) if year else None


@lru_cache(maxsize=1024)
def expected_values(kind: str, text: str) -> list[Candidate]:
    """The values in what a contract expects. Other languages are loaded only if English leaves some of it unread."""
    found = candidates_in(kind, text, None, None, None, ENGLISH)
    is_read = found and (kind == "duration" or found[0].span == (0, len(text)))
    return found if is_read else candidates_in(kind, text, None, None, None, WORLD)


@lru_cache(maxsize=1024)
def _read(kind: str, answer: str, decimal: str | None, order: str | None, year: int | None, prompt: str) -> _Reading:
    """Try English with its own months and currencies, and only then load those of the world."""

    def spelled(text: str, locales: Locales) -> str:
        return times.with_plain_durations(text, locales) if kind == "duration" else text

    for locales in (ENGLISH, WORLD):
        candidates = candidates_in(kind, answer, decimal, order, year, locales)
        # Two numbers that share a currency, as in "12 $ 50", may be one amount.
        spans = sorted(one.span for one in candidates)
        if any(one[1] > other[0] for one, other in pairwise(spans)):
            return _Reading((), (), is_whole=False)
        text, question = spelled(answer, locales), spelled(prompt, locales)
        asked = candidates_in(kind, prompt, decimal, order, year, locales) if prompt else []
        for name, language in LANGUAGES.items() if locales == WORLD else [("en", LANGUAGES["en"])]:
            prose = Prose(text, candidates, kind, name)
            if stated := stated_beside_repeats(prose, Prose(question, asked, kind, name)) if prompt else prose.stated():
                stated = list(map(either_way, stated)) if language.decimal == "comma" else stated
                # "2 hours; 15 minutes" may be the parts of one duration.
                return _Reading(stated, candidates, is_whole=kind != "duration" or len(stated) == 1)
        english = Prose(text, candidates, kind, "en")
        if locales == ENGLISH and english.shows_all_its_values() and not english.beside_the_unknown():
            break
    if kind == "url":
        # A URL is the same in every language, but may have been written without its scheme.
        unread = re.findall(r"(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}\b[^\s<>\"'`]*", URL_IN_TEXT.sub(" ", answer))
        more = tuple(f"{scheme}://{one.rstrip('.,;:!?)')}" for one in unread for scheme in ("http", "https"))
        return _Reading((), [*candidates, Candidate((0, 0), [], more)], is_whole=True)
    hints = _hints(answer, candidates, english.beside_the_unknown()) if kind in ("number", "money") else []
    is_whole = english.shows_all_its_values() and not re.search(OPEN_ENDED, text, re.IGNORECASE)
    return _Reading((), [*candidates, *hints], is_whole)


def _hints(answer: str, candidates: Sequence[Candidate], scalable: Sequence[Candidate]) -> list[Candidate]:
    """Numbers that a text which is not understood may mean, beyond its candidates."""
    words = set(re.findall(r"[a-z]+", answer.lower()))
    values = [str(NUMBER_HINTS[word]) for word in words & NUMBER_HINTS.keys()]
    values += ["0"] * bool(words and not candidates)  # there are many ways to say that there is nothing
    values += [one for found in quantities.IN_WORDS.finditer(answer) for one in quantities.in_words(found).readings]
    values += [
        quantities.plain(Decimal(value) * factor)
        for candidate in scalable
        for value in (*candidate.readings, *candidate.unlikely)
        for factor in _SCALINGS
    ]
    return [Candidate((0, 0), [], tuple(dict.fromkeys(values)))]


def _is_empty(answer: str) -> Verdict:
    if bare(answer) in (*EMPTY_LIST, NO_ANSWER):
        return holds(bare(answer) in EMPTY_LIST)
    words = re.findall(r"[\w/]+", answer.lower())
    is_prose = len(words) > _LONGEST_ITEM_IN_WORDS and not re.search(r"[,;\n]", answer.strip())
    return UNRESOLVED if is_prose or not answer.isascii() or set(words) & set(MAY_MEAN_EMPTY.split()) else FAILED


def _is_harmless(heading: str) -> bool:
    return len(heading) <= _LONGEST_PROSE and any(
        Prose(heading, (), "list", language).stated() is not None for language in LANGUAGES
    )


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
    """Whether the answer is this JSON. It is unresolved when the JSON stands among other words."""
    exact = Mode(exact=True)
    if (value := as_json(answer)) is not ABSENT:
        return match(spec, value, exact)
    spans = [answer[answer.find(left) : answer.rfind(right) + 1] for left, right in ("{}", "[]")]
    within = (_first_json([text]) for text in [*_FENCE.findall(answer), *spans, *answer.splitlines()[:100]])
    return UNRESOLVED if any(v is not ABSENT and match(spec, v, exact) is not FAILED for v in within) else FAILED


def _first_json(texts: Sequence[str]) -> Any:
    for text in texts:
        with suppress(ValueError):
            return value_of(text.strip())
    return ABSENT


def _is_mentioned(spec: Spec, answer: str) -> bool:
    folded = answer.replace("’", "'").casefold()
    literals = [bare(text) for text in addresses(spec) if not _PLAIN_NUMBER.fullmatch(text)]
    if any(words and find_words(folded, words) is not FAILED for words in literals):
        return True
    try:
        return any(next(find_pattern(answer, pattern, True), None) for pattern in _patterns(spec))
    except TimeoutError:
        return True


def _patterns(spec: Spec) -> Iterator[str]:
    if isinstance(spec, dict):
        yield from [spec["$pattern"]] if "$pattern" in spec else []
        yield from (pattern for option in spec.get("$one_of", ()) for pattern in _patterns(option))


def _heading_and_body(answer: str) -> tuple[str, str]:
    """The line that introduces a list, if there is one, and the other lines without their bullets."""
    lines = [line for line in _LEAD_IN.sub("", answer).splitlines() if line.strip()]
    heading = lines.pop(0) if len(lines) > 1 and lines[0].rstrip().endswith((":", "：")) else ""
    return normalise(heading), "\n".join(_BULLET.sub("", line) for line in lines)


def _splits(text: str) -> Iterator[list[str]]:
    """The ways to cut a text into items, from the coarsest to the finest: an item may have a comma of its own."""
    for separator in _SEPARATORS:
        yield [item.strip().removeprefix("and ") for item in re.split(separator, text) if item.strip()]
