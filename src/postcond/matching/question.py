"""Whether an answer is about what the prompt asks. "12 orders were placed in 2022" is not, if 2023 was asked.

These tests only ever keep an answer from passing. They compare words, so a synonym may do that too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise, takewhile

from postcond.matching import cldr
from postcond.matching.cautions import entries
from postcond.matching.cldr import ENGLISH
from postcond.matching.prose import Prose, Token
from postcond.matching.vocabulary import cautions as words
from postcond.matching.vocabulary.quantities import NUMBER_WORDS

_STEM = 5
_QUESTION_MARKS = ("?", "？")
_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+(?:[.,:-]\d+)*|[^\w\s#]")
_NUMBER_LABEL = re.compile(r"(?<=\w) (?:number|no\.?|nr\.?|id) (?=#?\d)", re.IGNORECASE)
_HEAD = re.compile(r"\bwhat(?:'s| is| was| are| were) (?:the|my|its) (.+)", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d")


def stem(word: str) -> str:
    """A word without its case and ending."""
    return word.casefold().removesuffix("s")[:_STEM]


def is_small_word(word: str) -> bool:
    """Whether it says nothing of what a sentence is about."""
    lists = (words.FRAMING, words.ASKING, words.GRAMMAR)
    return all(any(part in entries(one) for one in lists) for part in word.lower().split())


def is_value(token: Token) -> bool:
    return bool(token.roles & {"value", "number"}) or token.text.lower() in NUMBER_WORDS


def sentences_of(prose: Prose) -> list[list[Token]]:
    """Each with the mark that ends it."""
    sentences: list[list[Token]] = [[]]
    for token in prose.tokens[1:]:
        sentences[-1].append(token)
        sentences += [[]] * ("end" in token.roles or token.text in _QUESTION_MARKS)
    return [one for one in sentences if len(one) > 1]


def questions_of(prompt: Prose) -> list[list[Token]]:
    """Its sentences with a question mark, or else its last."""
    sentences = sentences_of(prompt)
    return [one for one in sentences if one[-1].text in _QUESTION_MARKS] or sentences[-1:]


def other_detail(said: str, prompt: str) -> str | None:
    """A year, month, weekday, id or count in the place of the prompt's. `said` is without the answer's own value."""
    asked = _details(prompt)
    others = (values - asked[place] for place, values in _details(said).items() if place in asked)
    return min(chain(*others), default=None)


def _details(text: str) -> dict[str, set[str]]:
    """By place: "order 42" has 42 after "order", and "3 mugs" has 3 before "mug"."""
    found: dict[str, set[str]] = defaultdict(set)
    parts = ["", *_WORD_OR_NUMBER.findall(_NUMBER_LABEL.sub(" ", text)), ""]
    months, weekdays = cldr.months(ENGLISH), cldr.weekdays(ENGLISH)
    for before, part, after in zip(parts, parts[1:], parts[2:], strict=False):
        name = part.lower()
        if _YEAR.fullmatch(part):
            found["year"].add(part)
        # "May" and "Sat" are words too, so a short name needs its capital, or an "in" before it.
        is_a_name = len(name) > len("may") or (part.istitle() and before.isalpha()) or before == "in"
        if is_a_name and (name in months or name in weekdays):
            found["month" if name in months else "weekday"].add(name[:3].title())
        if part[0].isdigit() or (name in NUMBER_WORDS and name != "one"):
            for side, word in (("after", before), ("before", after)):
                if word.isalpha() and not is_small_word(word) and not (side == "before" and _YEAR.fullmatch(part)):
                    found[f"{side} {stem(word)}"].add(str(NUMBER_WORDS.get(name, name)))
    return found


def own_subjects(sentence: Sequence[Token]) -> list[Token]:
    """The words that say what a value is of. The verb that states it may be any: "I *counted* 7"."""
    neutral = entries(words.NEUTRAL) | entries(words.ANY_THING)
    own = (one for one, after in pairwise(sentence) if not (after.candidate and "states" in one.roles))
    return [one for one in _subjects(own) if one.text.lower() not in neutral]


def has_another_subject(sentence: Sequence[Token], prompt: Prose) -> bool:
    """Whether it leaves out a word of the question and has one of its own instead: "cancelled" for "placed"."""
    said = own_subjects(sentence)
    asked = _subjects(chain(*questions_of(prompt)))
    added = [one for one in said if stem(one.text) not in _stems(prompt.tokens)]
    left_out = [one for one in asked if stem(one.text) not in _stems(sentence)]
    heads = (_HEAD.search(" ".join(one.text for one in question)) for question in questions_of(prompt))
    named = {stem(word) for found in heads if found for word in takewhile(_is_telling, found[1].split())}
    if said and named - _stems(sentence):
        return True  # "The mugs cost €36", for "What is the VAT on the mugs?"
    if added and asked and len(left_out) == len(asked):
        return True
    return bool({"things" in one.roles for one in added} & {"things" in one.roles for one in left_out})


def is_more_than_an_echo(sentence: Sequence[Token], prompt: Prose) -> bool:
    """For a value that the prompt has too: it stands alone, or in just the words of the question."""

    idle = set(map(stem, entries(words.ANY_THING) | entries(words.ASKING) | entries(words.LINKS)))

    def telling(tokens: Sequence[Token]) -> set[str]:
        kept = (one for one in tokens if _is_a_label(one) or one.text.lower() in entries(words.DEEDS))
        return _stems([*_subjects(tokens), *kept]) - idle

    is_alone = not (_subjects(sentence) or entries(words.DEEDS) & {one.text.lower() for one in sentence})
    return is_alone or telling(sentence) == telling([*chain(*questions_of(prompt))])


def gives_a_part(sentence: Sequence[Token], prompt: Prose) -> bool:
    """Whether it speaks of what the question only includes: "€36 in tax", for "What does it cost with tax?"."""

    def included(tokens: Iterable[Token]) -> set[str]:
        pairs = pairwise(one for one in tokens if one.text.lower() not in entries(words.ARTICLES))
        return {stem(one.text) for lead, one in pairs if lead.text.lower() in entries(words.INCLUDING)}

    question = [*chain(*questions_of(prompt))]
    is_a_count = "many" in _stems(question)
    return not is_a_count and bool(included(question) & _stems(_subjects(sentence)) - included(sentence))


def _is_telling(word: str) -> bool:
    return word.isalpha() and not is_small_word(word) and word.lower() not in entries(words.NEUTRAL)


def _is_a_label(token: Token) -> bool:
    """A label may be the first word of a phrase such as "total of"."""
    return "labels" in token.roles or token.text.lower().endswith(" of")


def _subjects(tokens: Iterable[Token]) -> list[Token]:
    return [one for one in tokens if one.text[:1].isalpha() and not (is_value(one) or is_small_word(one.text))]


def _stems(tokens: Iterable[Token]) -> set[str]:
    return {stem(word) for one in tokens for word in one.text.split()}
