"""Values that only repeat the task's prompt. In "The 3 mugs cost 36", after "What do 3 mugs cost?", 3 is no candidate.

Being in the prompt is not enough, since the answer may well be a value that the prompt has too. A repeat also

- has the prompt's words beside it, and
- is not what its sentence states: "There are 3 mugs" gives 3, whatever was asked.

It then counts as the name of a thing, together with the unknown words that it shares with the prompt. That is only
ever used to find the one value that an answer states. An answer that holds the expected value as a repeat never fails.

What is left counts only if the answer is about what was asked, which "The tax on the 3 mugs is 12" is not. So it may
add no word of substance to the question's, and may leave out none of them, and none of the prompt's values.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain, pairwise, takewhile

from postcond._util.text import normalise
from postcond.matching.cautions import any_of, entries
from postcond.matching.prose import Prose, Token
from postcond.matching.quantities import Candidate
from postcond.matching.vocabulary.cautions import (
    ASKING,
    BOUNDS_AFTER,
    BOUNDS_BEFORE,
    CONDITIONS,
    DENIALS,
    DOUBTS,
    FRAMING,
    LINKS,
)
from postcond.matching.vocabulary.quantities import NUMBER_WORDS

LONGEST_PROMPT = 4_000

_MOST_SHARED_WORDS = 3
_SHORTEST_ECHO_IN_WORDS = 3
_STEM = 5
_QUESTION_MARKS = ("?", "？")
_SENTENCE = re.compile(r".+?(?:[.!?](?=\s|$)|[。！？]|$)", re.MULTILINE)


def is_echo(answer: str, prompt: str) -> bool:
    """Whether an answer is nothing but whole sentences of the prompt."""
    said = [words for words in map(_words, _SENTENCE.findall(answer)) if words]
    asked = set(map(_words, _SENTENCE.findall(prompt[:LONGEST_PROMPT])))
    return sum(map(len, said)) >= _SHORTEST_ECHO_IN_WORDS and asked.issuperset(said)


def without_the_question(answer: str, prompt: str) -> str:
    """An answer may begin by asking the prompt's question again."""
    question = re.match(r"[^?？]+[?？]", answer)
    return answer[question.end() :].strip() or answer if question and is_echo(question[0], prompt) else answer


def _words(sentence: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", normalise(sentence).casefold()))


def stated_beside_repeats(answer: Prose, prompt: Prose) -> list[Candidate] | None:
    """Like `Prose.stated`, once the repeats are set aside. None if the answer may be about something else."""
    if (stated := answer.stated()) is not None and len(stated) < 2:
        return stated
    folded = without_repeats(answer, prompt)
    if not _is_about_the_question(answer, prompt) or _states_a_premise(folded, prompt):
        return stated
    return folded.stated()


def _stem(token: Token) -> str:
    """A thing keeps its ending: "a mug" is not "the mugs"."""
    word = token.text.lower()
    return word if "things" in token.roles else word.removesuffix("s")[:_STEM]


def _sentences(prose: Prose) -> list[list[Token]]:
    """Each with the mark that ends it."""
    sentences: list[list[Token]] = [[]]
    for token in prose.tokens[1:]:
        sentences[-1].append(token)
        sentences += [[]] * ("end" in token.roles or token.text in _QUESTION_MARKS)
    return [one for one in sentences if len(one) > 1]


def _substance(tokens: Iterable[Token], idle: frozenset[str]) -> list[Token]:
    """The words that say what something is about."""
    words = (one for one in tokens if one.text[:1].isalpha() and not _is_value(one))
    return [one for one in words if not idle.issuperset(one.text.lower().split())]


def _values(tokens: Iterable[Token]) -> set[object]:
    return {_key(one) for one in tokens if _is_value(one) and one.text.lower() != "one"}


def _is_about_the_question(answer: Prose, prompt: Prose) -> bool:
    sentences = _sentences(prompt)
    questions = [one for one in sentences if one[-1].text in _QUESTION_MARKS] or sentences[-1:]
    allowed = {_stem(word) for one in sentences if one in questions or _values(one) for word in one}
    if not allowed.issuperset(map(_stem, _substance(answer.tokens, entries(FRAMING)))):
        return False
    # "At the Harbour Inn" goes without saying. The "Pro" of "Trail Runner 2 Pro" does not.
    idle = entries(FRAMING) | entries(ASKING)
    needed = [word for word in _substance(chain(*questions), idle) if not word.text[0].isupper()]
    for one in sentences:
        for place in (place for place, token in enumerate(one) if _is_value(token)):
            for side in (reversed(one[1:place]), one[place + 1 :]):
                needed += takewhile(lambda word: word.text[:1].isupper() and not word.roles, side)
    if not {*map(_stem, answer.tokens)}.issuperset(map(_stem, needed)):
        return False
    given, asked = _values(prompt.tokens), _values(chain(*questions))
    mixed = (values for values in map(_values, _sentences(answer)) if values & given and values - given)
    return given <= _values(answer.tokens) and all(asked <= values for values in mixed)


def _states_a_premise(answer: Prose, prompt: Prose) -> bool:
    """Whether what is left is the prompt's own statement, as in "Ok, the 3 mugs cost 36 last week"."""
    premises = {(_stem(before), _key(one)) for before, one in pairwise(prompt.tokens) if one.candidate}
    return any((_stem(before), _key(one)) in premises for before, one in pairwise(answer.tokens) if one.candidate)


def without_repeats(answer: Prose, prompt: Prose) -> Prose:
    """The answer, with each repeat of the prompt turned into the name of a thing."""
    tokens, keys = answer.tokens, list(map(_key, prompt.tokens))
    places: dict[object, list[int]] = {}
    for place, token in enumerate(prompt.tokens):
        if _is_value(token):
            places.setdefault(keys[place], []).append(place)
    named: set[int] = set()
    for place in (place for place, token in enumerate(tokens) if _is_value(token)):
        for theirs in places.get(_key(tokens[place]), ()):
            before, after = (list(_shared(tokens, place, keys, theirs, step)) for step in (-1, 1))
            named.update(_repeat(answer, place, before, after))
    folded = copy(answer)
    folded.tokens = [Token(one.text, frozenset({"things"})) if n in named else one for n, one in enumerate(tokens)]
    return folded


def _is_value(token: Token) -> bool:
    return bool(token.roles & {"value", "number"}) or token.text.lower() in NUMBER_WORDS


def _key(token: Token) -> object:
    """What two tokens have in common if they say the same, as "three" and "3" do."""
    if token.candidate:
        return tuple(token.candidate.readings or token.candidate.unlikely)
    word = token.text.lower()
    return (str(NUMBER_WORDS.get(word, word)),) if _is_value(token) else word


def _shared(tokens: Sequence[Token], place: int, keys: Sequence[object], theirs: int, step: int) -> Iterator[Token]:
    """The words on one side of a value that the prompt has there too, from the nearest on."""
    for distance in range(step, step * (_MOST_SHARED_WORDS + 1), step):
        token = tokens[place + distance]
        if "end" in token.roles or _is_value(token) or _key(token) != keys[theirs + distance]:
            return
        yield token


def _repeat(answer: Prose, place: int, before: Sequence[Token], after: Sequence[Token]) -> range:
    """The places of the value and of its unknown words, if it is a repeat. Otherwise none."""
    tokens = answer.tokens
    start = place - _count_unknown(before, (DENIALS, DOUBTS, CONDITIONS))
    end = place + 1 + _count_unknown(after, (DENIALS, DOUBTS, CONDITIONS, BOUNDS_BEFORE, BOUNDS_AFTER))
    has_its_noun = end > place + 1 or any("things" in one.roles for one in after[:1])
    has_its_lead = start < place or len(before) > 1 or any("things" in one.roles for one in before[:1])
    if not has_its_noun and (not has_its_lead or "labels" in tokens[place - 1].roles):
        return range(0)
    # "7 to 10 days" is a range, although the prompt has "10 days".
    lead = tokens[start - 1]
    is_joined = start > 1 and _is_value(tokens[start - 2]) and lead.text.lower() not in (*entries(LINKS), ".")
    if _is_value(lead) or (is_joined and "things" not in lead.roles):
        return range(0)
    value = tokens[place].candidate
    is_a_count = answer.kind == "money" and has_its_noun and not (value and value.currencies)
    if value and answer.introduces(start - 1) and not is_a_count:
        # It may still be the subject, as in "3 mugs cost 36".
        is_led_as_in_the_prompt = "end" in lead.roles or len(before) > place - start
        if not (is_led_as_in_the_prompt and _goes_on_to_state(answer, end)):
            return range(0)
    return range(start, end)


def _count_unknown(words: Sequence[Token], cautions: Sequence[str]) -> int:
    """How many of these, from the first on, may be a part of a name."""
    for count, word in enumerate(words):
        is_unknown = word.text[0].isalpha() and not word.roles - {"common"}
        if not is_unknown or any(any_of(listed).search(word.text) for listed in cautions):
            return count
    return len(words)


def _goes_on_to_state(answer: Prose, start: int) -> bool:
    """Whether the same clause states another value."""
    for place, token in enumerate(answer.tokens[start:], start):
        if token.roles & {"end", "conjunction"}:
            break
        if token.candidate:
            return answer.introduces(place - 1)
    return False
