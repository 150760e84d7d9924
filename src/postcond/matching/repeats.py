"""Values that only repeat the task's prompt. In "The 3 mugs cost 36", after "What do 3 mugs cost?", 3 is no candidate.

Being in the prompt is not enough, since the answer may well be a value that the prompt has too. A repeat also

- has the prompt's words beside it, and
- is not what its sentence states: "There are 3 mugs" gives 3, whatever was asked.

It then counts as the name of a thing, together with the unknown words that it shares with the prompt. That is only
ever used to find the one value that an answer states. An answer that holds the expected value as a repeat never fails.

What is left counts only if the answer is about what was asked, which "The tax on the 3 mugs is 12" is not. So it may
add no word of substance to the question's, and may leave out none of them, and none of the prompt's values. An
answer with no repeat to set aside meets the looser tests of `question.py`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain, pairwise, takewhile

from postcond._util.text import normalise
from postcond.matching.cautions import any_of, entries
from postcond.matching.prose import Prose, Token
from postcond.matching.quantities import Candidate
from postcond.matching.question import (
    gives_a_part,
    has_another_subject,
    is_more_than_an_echo,
    is_small_word,
    is_value,
    other_detail,
    own_subjects,
    questions_of,
    sentences_of,
    stem,
)
from postcond.matching.vocabulary.cautions import (
    ARTICLES,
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
    stated, has_repeats = answer.stated(), False
    if stated is None or len(stated) > 1:
        folded = without_repeats(answer, prompt)
        if has_repeats := _is_about_the_question(answer, prompt) and not _states_a_premise(folded, prompt):
            stated = folded.stated()
    if not stated:
        return stated
    said = " ".join("=" if one.candidate in stated else one.text for one in answer.tokens)
    if other_detail(said, " ".join(one.text for one in prompt.tokens)):
        return None
    for sentence in sentences_of(answer):
        if not (own := [one for one in sentence if one.candidate in stated]):
            continue
        # Whatever the type of the answer, one that repeats a value may add no subject to it.
        is_repeating = _values(one for one in sentence if one not in own) & _values(prompt.tokens)
        if is_repeating and not _allowed(prompt).issuperset(map(_stem, own_subjects(sentence))):
            return None
        is_an_echo = _values(own) & _values(prompt.tokens) and not is_more_than_an_echo(sentence, prompt)
        if gives_a_part(sentence, prompt) or (
            not has_repeats and (is_an_echo or has_another_subject(sentence, prompt))
        ):
            return None
    return stated


def _stem(token: Token) -> str:
    """A thing keeps its ending: "a mug" is not "the mugs"."""
    return token.text.lower() if "things" in token.roles else stem(token.text)


def _substance(tokens: Iterable[Token], idle: frozenset[str]) -> list[Token]:
    """The words that say what something is about."""
    words = (one for one in tokens if one.text[:1].isalpha() and not is_value(one))
    return [one for one in words if not idle.issuperset(one.text.lower().split())]


def _values(tokens: Iterable[Token]) -> set[object]:
    return {_key(one) for one in tokens if is_value(one) and one.text.lower() != "one"}


def _is_about_the_question(answer: Prose, prompt: Prose) -> bool:
    sentences, questions = sentences_of(prompt), questions_of(prompt)
    if not _allowed(prompt).issuperset(map(_stem, _substance(answer.tokens, entries(FRAMING)))):
        return False
    needed = _substance(chain(*map(_without_places, questions)), entries(FRAMING) | entries(ASKING))
    # The "Pro" of "Trail Runner 2 Pro" is needed, in whichever sentence it stands.
    for one in sentences:
        for place in (place for place, token in enumerate(one) if is_value(token)):
            for side in (reversed(one[1:place]), one[place + 1 :]):
                needed += takewhile(lambda word: word.text[:1].isupper() and not word.roles, side)
    if not {*map(_stem, answer.tokens)}.issuperset(map(_stem, needed)):
        return False
    given, asked = _values(prompt.tokens), _values(chain(*questions))
    mixed = (values for values in map(_values, sentences_of(answer)) if values & given and values - given)
    return given <= _values(answer.tokens) and all(asked <= values for values in mixed)


def _allowed(prompt: Prose) -> set[str]:
    return set(map(_stem, chain(*questions_of(prompt), *map(_named_by_values, sentences_of(prompt)))))


def _named_by_values(sentence: Sequence[Token]) -> Iterator[Token]:
    """The words that say what each value counts or names: "3 *copper kettles*", "*folder* 2"."""
    for place in (place for place, token in enumerate(sentence) if is_value(token)):
        yield from takewhile(lambda one: "things" in one.roles or one.text.istitle(), reversed(sentence[1:place]))
        for word in takewhile(lambda one: not is_small_word(one.text), sentence[place + 1 :][:_MOST_SHARED_WORDS]):
            yield word
            if "things" in word.roles or word.text.endswith("s"):
                break


def _without_places(question: Sequence[Token]) -> Iterator[Token]:
    """Without its first word, and without the name in "at the Harbour Inn", which goes without saying."""
    is_a_place = False
    for token in question[question[0].text.istitle() and not question[0].roles :]:
        word = token.text.lower()
        is_a_place = word in ("at", "in") or (is_a_place and (token.text.istitle() or word in entries(ARTICLES)))
        if not is_a_place:
            yield token


def _states_a_premise(answer: Prose, prompt: Prose) -> bool:
    """Whether what is left is the prompt's own statement, as in "Ok, the 3 mugs cost 36 last week"."""
    premises = {(_stem(before), _key(one)) for before, one in pairwise(prompt.tokens) if one.candidate}
    return any((_stem(before), _key(one)) in premises for before, one in pairwise(answer.tokens) if one.candidate)


def without_repeats(answer: Prose, prompt: Prose) -> Prose:
    """The answer, with each repeat of the prompt turned into the name of a thing."""
    tokens, keys = answer.tokens, list(map(_key, prompt.tokens))
    places: dict[object, list[int]] = {}
    for place, token in enumerate(prompt.tokens):
        if is_value(token):
            places.setdefault(keys[place], []).append(place)
    named: set[int] = set()
    for place in (place for place, token in enumerate(tokens) if is_value(token)):
        for theirs in places.get(_key(tokens[place]), ()):
            before, after = (list(_shared(tokens, place, keys, theirs, step)) for step in (-1, 1))
            named.update(_repeat(answer, place, before, after))
    folded = copy(answer)
    folded.tokens = [Token(one.text, frozenset({"things"})) if n in named else one for n, one in enumerate(tokens)]
    return folded


def _key(token: Token) -> object:
    """What two tokens have in common if they say the same, as "three" and "3" do."""
    if token.candidate:
        return tuple(token.candidate.readings or token.candidate.unlikely)
    word = token.text.lower()
    return (str(NUMBER_WORDS.get(word, word)),) if is_value(token) else word


def _shared(tokens: Sequence[Token], place: int, keys: Sequence[object], theirs: int, step: int) -> Iterator[Token]:
    """The words on one side of a value that the prompt has there too, from the nearest on."""
    for distance in range(step, step * (_MOST_SHARED_WORDS + 1), step):
        token = tokens[place + distance]
        if "end" in token.roles or is_value(token) or _key(token) != keys[theirs + distance]:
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
    is_joined = start > 1 and is_value(tokens[start - 2]) and lead.text.lower() not in (*entries(LINKS), ".")
    if is_value(lead) or (is_joined and "things" not in lead.roles):
        return range(0)
    value = tokens[place].candidate
    is_a_count = answer.kind == "money" and has_its_noun and not (value and value.currencies)
    is_a_bound = start < place and tokens[place - 1].text.lower() in entries(BOUNDS_BEFORE)
    if value and answer.introduces(start - 1) and not (is_a_count or is_a_bound):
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
