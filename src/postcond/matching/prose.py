"""Whether a text states a value, or only holds it. "There are 7 orders" states 7; "timed out at step 7" does not.

No list of bad words could tell the two apart, so this works from the other end. A text is understood when

- every word of it is in the lists of one language, which have no word that denies, doubts, compares or scales,
- each value stands at the start of a sentence, or after a word that introduces a value of its type, and
- any other number belongs to a thing beside it, as in "order 42" and "2 mugs". So does one that only
  repeats the prompt: see `repeats.py`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from postcond.matching.phrasebook import phrase_from
from postcond.matching.quantities import Candidate
from postcond.matching.vocabulary.prose import (
    COLONS,
    COMMON_ENGLISH,
    LANGUAGES,
    PUNCTUATION,
    SENTENCE_ENDS,
    VERB_ENDINGS,
)

_UNLISTED = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+(?:'[a-z]+)?|.", re.DOTALL)
_QUOTED = re.compile(r'"[^"]{1,80}"|“[^”]{1,80}”|«[^»]{1,80}»|„[^“]{1,80}“')
_YEAR = re.compile(r"(?:19|20)\d\d")


class Token(NamedTuple):
    """A word, a phrase or a candidate."""

    text: str
    roles: frozenset[str]
    """Fields of a `Language`, or "end", "value", "number" or "common". Empty for what is not known."""
    candidate: Candidate | None = None


_START = Token("", frozenset({"end"}))


def spelled_out(listed: str) -> Iterator[str]:
    """The entries of a word list, each with all its endings."""
    for entry in listed.split():
        stem, *endings = [entry] if entry == "n/a" else entry.replace("_", " ").split("/")
        yield from (stem + ending for ending in ("", *endings))


@cache
def _roles(language: str) -> Mapping[str, frozenset[str]]:
    lists = LANGUAGES[language]._asdict() | {"common": COMMON_ENGLISH if language == "en" else "", "decimal": ""}
    roles = defaultdict(set, {mark: {"end"} for mark in SENTENCE_ENDS} | {mark: {"states"} for mark in COLONS})
    for role, listed in lists.items():
        for phrase in spelled_out(listed):
            roles[phrase].add(role)
    return {phrase: frozenset(found) for phrase, found in roles.items()}


class Prose:
    """A text, read as one language, with these candidates for a value of one type."""

    def __init__(self, text: str, candidates: Sequence[Candidate], kind: str, language: str) -> None:
        self.kind = kind
        self._known = _roles(language)
        self.tokens = [_START]
        place, text = 0, text.replace("’", "'")
        for candidate in sorted(candidates, key=lambda one: one.span):
            self._read(text[place : candidate.span[0]])
            self.tokens.append(Token(text[slice(*candidate.span)], frozenset({"value"}), candidate))
            place = candidate.span[1]
        self._read(text[place:])
        self.tokens.append(_START)

    def _read(self, text: str) -> None:
        place = 0
        while place < len(text):
            word = "" if text[place] == " " else phrase_from(text, place, self._known)
            name = _QUOTED.match(text, place)
            if word:
                roles = self._known[word.lower()]
                self.tokens += [] if "asides" in roles else [Token(word, roles)]
            elif name and self.tokens[-1].roles & {"things", "others"} and "states" not in self.tokens[-1].roles:
                # As in: the "Blue Kettle" costs. A name may be made of any words.
                self.tokens.append(Token(word := name[0], frozenset({"things"})))
            elif (word := text[place]) not in f" {PUNCTUATION}" and (unlisted := _UNLISTED.match(text, place)):
                word = unlisted[0]
                self.tokens.append(Token(word, frozenset({"number"} if word[0].isdigit() else ())))
            place += len(word)

    def _neighbours(self) -> Iterator[tuple[int, Token, Token, Token]]:
        """Each token's place, the token before it, the token, and the one after it."""
        tokens = self.tokens
        return ((n, tokens[n - 1], tokens[n], tokens[n + 1]) for n in range(1, len(tokens) - 1))

    def stated(self) -> list[Candidate] | None:
        """The candidates that the text gives as its answer. None if it is not understood."""
        stated = []
        for place, before, token, after in self._neighbours():
            is_link_to_itself = self.kind == "url" and before.text == token.text
            if token.candidate and (self.introduces(place - 1) or is_link_to_itself):
                stated.append(token.candidate)
            elif "none" in token.roles and self.kind == "number":
                # "There are no orders" is 0. "There is no answer" and "no orders found" may be giving up.
                if "states" not in before.roles or not self._counts_things(place):
                    return None
                stated.append(Candidate((0, 0), ["0"]))
            elif token.roles & {"value", "number"}:
                if not self._belongs_to_a_thing(before, token, after):
                    return None
            elif not token.roles - {"common", "none"}:
                return None
        return stated

    def introduces(self, place: int) -> bool:
        """Whether a value that follows this token is stated."""
        roles = self.tokens[place].roles
        is_label = "labels" in roles and self.tokens[place - 1].roles & {"end", "labels"}
        return bool(is_label or roles & ({"end", "states", self.kind} - {"number"}))

    def _counts_things(self, place: int) -> bool:
        following = self.tokens[place + 1 : place + 3]
        return any(one.roles & {"things", "labels"} == {"things"} and one.text.endswith("s") for one in following)

    def _belongs_to_a_thing(self, before: Token, number: Token, after: Token) -> bool:
        if not number.text.isdigit():
            return False
        is_name = "things" in before.roles or ("years" in before.roles and _YEAR.fullmatch(number.text))
        return bool(is_name or ("things" in after.roles and not number.candidate))

    def shows_all_its_values(self) -> bool:
        """Whether it is English in which no value can hide, although it may not be understood.

        Where a value has been found, unknown words may be a minority, unless one stands where a value would.
        """
        words, unknown, is_displaced = [], 0, False
        for _, before, token, after in self._neighbours():
            if "number" in token.roles and not self._belongs_to_a_thing(before, token, after):
                return False
            if not token.candidate and token.text[0].isalpha():
                words.append(token.text)
                unknown += not token.roles
                is_displaced |= not token.roles and "states" in before.roles and not token.text.endswith(VERB_ENDINGS)
        if not unknown or not any(token.candidate for token in self.tokens):
            return not unknown
        is_latin = all(char < "\u0250" for word in words for char in word)
        return is_latin and 2 * unknown < len(words) and not is_displaced

    def beside_the_unknown(self) -> list[Candidate]:
        """The candidates that are next to a word or a sign which might scale them, as "lakh" and "%" do."""
        doubted = (token for _, before, token, after in self._neighbours() if not (before.roles and after.roles))
        return [token.candidate for token in doubted if token.candidate]
