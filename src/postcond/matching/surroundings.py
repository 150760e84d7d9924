"""What the words around a value say about it. These are the tests of `reading_checks.py`, which has their theory."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from postcond._util.text import quote
from postcond.matching import cldr
from postcond.matching.cautions import any_of, entries
from postcond.matching.cldr import ENGLISH
from postcond.matching.prose import Prose, Token
from postcond.matching.quantities import Candidate
from postcond.matching.question import is_small_word, other_detail, stem
from postcond.matching.quoting import BULLET, places_of, sentence_starts
from postcond.matching.repeats import is_echo, without_repeats
from postcond.matching.vocabulary import cautions as words
from postcond.matching.vocabulary.prose import LANGUAGES, VERB_ENDINGS
from postcond.matching.vocabulary.quantities import NUMBER_WORDS

_CONJUNCTIONS = "|".join(filter(None, (one.conjunction for one in LANGUAGES.values())))
_CLAUSE_END = re.compile(rf"[,;()（），、；|]|\s(?:[-–—]|&|{_CONJUNCTIONS}|while|whereas)\s")
_GOES_ON = re.compile(rf"[\"'”’»)]? ?(?:[,;/&+、]|(?:{_CONJUNCTIONS})\s) ?(?:(?:{_CONJUNCTIONS})\s)?\W?(\w+)")
_WENT_ON = re.compile(rf"(?:[/&+、]|\s(?:{_CONJUNCTIONS})) ?[\"'“‘«(]?$")
_NUMBER = rf"(?:\d+|{'|'.join(NUMBER_WORDS)})"
_NEXT_PART = re.compile(rf" (?:(?:{_CONJUNCTIONS}|&) )?{_NUMBER}\b", re.IGNORECASE)
_EARLIER_PART = re.compile(rf"\d ?[^\W\d]* (?:{_CONJUNCTIONS}|&) $")
WORD = re.compile(r"[^\W\d_]+")
_SHORTEST_VERB = 6
_NEAR = 40
_MOST_CANDIDATES = 200


class Doubted(Exception):
    """Why a reading does not count."""


def is_ordinary(word: str) -> bool:
    """Whether it is known to be a word of some language, and so no part of a name."""
    word = word.casefold()
    is_listed = any(Prose(word, (), "text", language).tokens[1].roles for language in LANGUAGES)
    return is_listed or word in entries(words.GRAMMAR)


def _is_a_verb(word: str) -> bool:
    return len(word) >= _SHORTEST_VERB and word.endswith(VERB_ENDINGS)


def _only_connects(word: str) -> bool:
    """Unlike "new", which is an ordinary word too, it cannot be a part of a name or an item of a list."""
    return is_small_word(word) or any("states" in Prose(word, (), "text", one).tokens[1].roles for one in LANGUAGES)


def _language_of(text: str) -> str:
    def known(language: str) -> int:
        return sum(len(one.text) for one in Prose(text[:500], (), "text", language).tokens if one.roles)

    return max(LANGUAGES, key=known)


def is_english(text: str) -> bool:
    """Whether most of its first words are known English ones."""
    tokens = [one for one in Prose(text[:500], (), "text", "en").tokens if one.text[:1].isalpha()]
    return 2 * sum(bool(one.roles) for one in tokens) >= len(tokens) and _language_of(text) == "en"


def overlap(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _stems(text: str) -> set[str]:
    """What a text is about: its words without their endings, and without those of grammar."""
    found = (word for word in WORD.findall(text.casefold()) if len(word) > 2 and word not in entries(words.GRAMMAR))
    return {stem(word) for word in found}


class Surroundings:
    """A flattened message with its candidates, beside the prompt with its own."""

    def __init__(
        self, kind: str, text: str, candidates: Sequence[Candidate], prompt: str, in_prompt: Sequence[Candidate]
    ) -> None:
        if len(candidates) > _MOST_CANDIDATES:
            raise Doubted(f"the message has more than {_MOST_CANDIDATES} values")
        if is_echo(text, prompt):
            raise Doubted("the message only repeats the prompt")
        self.candidates, self.is_english = candidates, is_english(text)
        self._kind, self._text, self._prompt = kind, text, prompt.casefold()
        language = _language_of(text)
        self._prose = without_repeats(Prose(text, candidates, kind, language), Prose(prompt, in_prompt, kind, language))
        self._places = {one.candidate.span: place for place, one in enumerate(self._prose.tokens) if one.candidate}
        self._asked, self._prompt_as_written = _stems(prompt), prompt
        self._sentences = sentence_starts(text, [one.span for one in candidates])

    def shown(self, candidate: Candidate) -> str:
        return quote(self._text[slice(*candidate.span)])

    def is_introduced(self, candidate: Candidate) -> bool:
        return self._prose.introduces(self._places[candidate.span] - 1)

    def is_free(self, candidate: Candidate) -> bool:
        """It could be an answer: it is no repeat of the prompt, no name, and no part of a code or a time of day."""
        if candidate.span not in self._places:
            return False
        if self._kind not in ("number", "money") or candidate.currencies:
            return True
        left, right = self._beside(candidate)
        if not candidate.readings:
            return not (re.search(r"(?:[^\W\d]-?|\d:)$", left) or re.match(r"[^\W\d]|:\d", right))
        before, token, _ = self._neighbours(candidate)
        if not token.text.isdigit() or self.is_introduced(candidate):
            return not left.endswith("#")
        is_year = re.fullmatch(r"(?:19|20)\d\d", token.text) and "years" in before.roles
        is_one_thing = "things" in before.roles and not before.text.endswith("s")
        is_named = is_one_thing or before.text.lower() in entries(words.NAMING)
        follows_a_name = before.text[:1].isupper() and re.search(r"\w \w+ $", left)
        return not (is_year or is_named or follows_a_name or left.endswith("#"))

    def require_unscaled(self, candidate: Candidate) -> None:
        """Nothing beside a quantity may be a scale or a currency that the finder has left out."""
        left, right = self._beside(candidate)
        if scale := any_of(cldr.scales(), before="^ ?").match(right):
            raise Doubted(f"{quote(scale[1])} stands beside it")
        if self._kind == "money" and not candidate.currencies:
            _, _, after = self._neighbours(candidate)
            if not (after.roles or _stems(after.text) & self._asked) or re.search(
                r"(?:[A-Z]{2}|[^\x00-\u024f]) ?$", left
            ):
                raise Doubted("what stands beside it may be a currency")

    def require_whole_quantity(self, candidate: Candidate) -> None:
        """It must not go on, as in "2 hours 30", "36 euros and 50 cents" and "$36 (Canadian)"."""
        if self._kind not in ("money", "duration") and not candidate.currencies:
            return
        left, right = self._beside(candidate)
        if _NEXT_PART.match(right) or _EARLIER_PART.search(left):
            raise Doubted("the number beside it may be a part of it")
        if right.startswith(")") and (lead := re.search(r"(\w+):? \($", left)) and _only_connects(lead[1]):
            raise Doubted("in brackets, an amount may be negative")
        if len(candidate.currencies) > 1:
            after = re.match(
                r",? (?:in )?([A-Z]\w+)| ?[(\[](?:in )?([^\W\d]+)|,? in (\w+) (?:dollar|peso|currenc)", right
            )
            for found in filter(None, (re.search(r"\b([A-Z]\w+) $", left), after)):
                word = found[found.lastindex or 0]
                if not (is_ordinary(word) or _stems(word) & self._asked):
                    raise Doubted(f"{quote(word)} may say which currency it is")

    def require_asked_details(self, chosen: Sequence[Candidate]) -> None:
        """The message has no other year, month, id or count in the place of the prompt's."""
        said = self._text
        for start, end in (one.span for one in chosen):
            said = said[:start] + "=" * (end - start) + said[end:]
        if other := other_detail(said, self._prompt_as_written):
            raise Doubted(f"the message has {quote(other)} where the prompt has another")

    def require_whole_list(self, chosen: Sequence[Candidate]) -> None:
        """Any unknown word may be one more item, unless it is in the clause that leads up to the list."""
        rest = self._text
        for one in chosen:
            start, end = self._clause(one)[0], one.span[1]
            rest = rest[:start] + " " * (end - start) + rest[end:]
        for word in WORD.findall(rest):
            is_neutral = word.lower() in entries(words.NEUTRAL) or _stems(word) <= self._asked
            if not (is_neutral or _only_connects(word)):
                raise Doubted(f"the list may go on with {quote(word)}")

    def require_asked_unit(self, candidate: Candidate) -> None:
        """A number must count what was asked about: "7 days overdue" and "$7" are no count of orders."""
        if self._kind != "number" or not self._prompt:
            return
        _, _, after = self._neighbours(candidate)
        if re.match(r" ?[ap]\.?m\b", self._beside(candidate)[1], re.IGNORECASE):
            raise Doubted("it is a time of day")
        if not re.search(r"\bhow many\b|\bnumber of\b", self._prompt):
            return
        is_a_thing = after.roles & {"things", "labels"} == {"things"}
        is_asked = after.text.lower() in entries(words.ANY_THING) or _stems(after.text) <= self._asked
        if candidate.currencies or (is_a_thing and not is_asked):
            raise Doubted("it may count something else")

    def require_no_vague_rival(self, chosen: Sequence[Candidate]) -> None:
        """Nothing that stands for a value, as "both" and "on Friday" do, may be as good an answer."""
        if self._kind not in words.VAGUE:
            return
        vague = [found.span(1) for found in any_of(words.VAGUE[self._kind]).finditer(self._text)]
        if self._kind == "date":
            # A weekday that a date follows belongs to that date.
            day = rf"(?i)\b(?:{'|'.join(cldr.weekdays(ENGLISH))}|\d\d?(?:st|nd|rd|th))\b(?!,? \d|, \w+ \d)"
            vague += [found.span() for found in re.finditer(day, self._text)]
        for rival in (Candidate(span, []) for span in vague):
            is_its_own = any(overlap(rival.span, one.span) for one in self.candidates)
            own_words = (self._counted if self._kind == "number" else self._about)([rival])
            is_apart = own_words and self._about(chosen) & self._asked > self._about([rival]) & self._asked
            if not (is_its_own or is_apart):
                raise Doubted(f"the message also has {self.shown(rival)}, and the question does not tell them apart")

    def require_whole_words(self, candidate: Candidate) -> None:
        """A text or a list must not go on beyond what the model points at: "York" is not "New York"."""
        start, end = candidate.span
        left, right = self._beside(candidate)
        before, after = re.search(r"([\w']+)[ -]$", left), re.match(r"[ -](\w+)", right)
        if re.search(r"[^\w\s\"'(\[«:：,;。，、]$", left) or re.match(r"[^\w\s\"')\]».,;:!?。，、！]|\.\w", right):
            raise Doubted("the sign beside it may be a part of it")
        for found in filter(None, (before, after)):
            word = found[1]
            if self._text[start].islower():
                # No capital shows where the name starts: "new york".
                is_plain = _only_connects(word) or (found is after and _is_a_verb(word))
            else:
                is_plain = word.islower() and bool(_is_a_verb(word) or is_ordinary(word) or _stems(word) & self._asked)
            if not (is_plain or word.lower() in entries(words.ARTICLES)) or left.endswith("-") or right.startswith("-"):
                raise Doubted(f"{quote(word)} may be a part of it")
        if part := re.search(r"\b(\w+) of \W?$", left):
            raise Doubted(f"{quote(part[1] + ' of')} may make it a part of another")
        following = _GOES_ON.match(right)
        is_followed = following and following[1].lower() not in entries(words.GRAMMAR)
        # "After checking, Lisbon" is no list, but "red, blue" and "Porto, Lisbon" are.
        earlier = re.search(r"(\w+)\W?[,;] \W?$", left)
        is_preceded = earlier and not (earlier[1].islower() and self._text[start].isupper())
        is_in_a_list = left.endswith(BULLET) and BULLET in self._text[: start - len(BULLET)] + self._text[end:]
        if is_followed or is_preceded or is_in_a_list or _WENT_ON.search(left):
            raise Doubted("it may be one of several")

    def require_plain(self, chosen: Sequence[Candidate]) -> None:
        """Nothing denies, doubts or bounds the value."""
        text = self._text
        for one in chosen:  # its own words say nothing about it
            text = text[: one.span[0]] + "0" * (one.span[1] - one.span[0]) + text[one.span[1] :]
        if doubt := any_of(words.DOUBTS).search(text):
            raise Doubted(f"the message says {quote(doubt[1])}")
        clauses = [self._clause(one) for one in chosen]
        for found in any_of(words.DENIALS).finditer(text):
            if not (any(overlap(found.span(), clause) for clause in clauses) and self._is_as_asked(found)):
                raise Doubted(f"the message says {quote(found[1])}")
        for one in chosen:
            start, end = self._sentence(one)
            if re.search(r"[?？¿]", text[start:end]):
                raise Doubted("it stands in a question")
            left, right = text[start : one.span[0]].rstrip(" \"'“‘«("), text[one.span[1] : end].lstrip(" \"'”’»)")
            if left.endswith(tuple(words.SIGNS.replace("=", ""))) or right.startswith(tuple(words.SIGNS)):
                raise Doubted("a sign beside it may change it")
            bounds = (
                any_of(words.BOUNDS_BEFORE, after=r"[.:]? ?(?:\w{1,3} )?\W{0,2}$").search(text, start, one.span[0]),
                any_of(words.BOUNDS_AFTER, before=r"[ ,(-]{0,2}(?:[^\W\d]+ ?)??").match(text, one.span[1], end),
                *any_of(words.CONDITIONS).finditer(text, start, end),
            )
            if bound := next((found for found in bounds if found and not self._is_as_asked(found)), None):
                raise Doubted(f"{quote(bound[1])} stands beside it")
            for found in any_of(words.QUALIFIERS).finditer(text, *self._clause(one)):
                if not any(places_of(found[1], self._prompt)):
                    raise Doubted(f"{quote(found[1])} stands beside it, and is not in the prompt")

    def require_alone(self, chosen: Sequence[Candidate], others: Sequence[Candidate]) -> None:
        """Every other value has to be set aside."""
        for rival in filter(self.is_free, others):
            if not self._outweighs(chosen, rival):
                raise Doubted(f"the message also has {self.shown(rival)}, and the question does not tell them apart")

    def _outweighs(self, chosen: Sequence[Candidate], rival: Candidate) -> bool:
        """No two values outweigh each other: the tests are tried in turn, and the first that differs decides."""
        ours, theirs = ([one for one in self.candidates if one.readings == it.readings] for it in (chosen[0], rival))
        ours, theirs = (list(filter(self.is_free, group)) for group in (ours, theirs))
        is_later = rival.span > chosen[-1].span
        concluding = _stems(words.CONCLUDING)
        if (we := bool(self._about(ours) & concluding)) != bool(self._about(theirs) & concluding):
            return we and not is_later
        asked, asked_of_rival = self._about(ours) & self._asked, self._about(theirs) & self._asked
        own_noun = self._counted([rival]) - self._asked or (self._kind == "number" and rival.currencies)
        if asked == asked_of_rival:
            if self._kind == "money" and bool(chosen[0].currencies) != bool(rival.currencies):
                return not rival.currencies and bool(self._counted([rival]))
            return bool(own_noun) and self._counted(ours) & self._asked > self._counted(theirs) & self._asked
        # A later value may be a correction, unless it is plainly about something else.
        own_words = self._about([rival]) - self._asked
        is_apart = (own_noun or (asked_of_rival and own_words)) if is_later else own_words or asked_of_rival
        return asked > asked_of_rival and bool(is_apart)

    def _about(self, candidates: Sequence[Candidate]) -> set[str]:
        """The words of their clauses."""
        around = ((*self._clause(one), *one.span) for one in candidates)
        return _stems(
            " ".join(f"{self._text[first:start]} {self._text[end:last]}" for first, last, start, end in around)
        )

    def _counted(self, candidates: Sequence[Candidate]) -> set[str]:
        """The nouns right after them."""
        nouns = (
            re.match(r"(?: [^\W\d_]{3,}){0,2}", self._text[one.span[1] : self._clause(one)[1]]) for one in candidates
        )
        return _stems(" ".join(found[0] for found in nouns if found))

    def _is_as_asked(self, found: re.Match[str]) -> bool:
        """Whether the prompt has this word with the same one after it, as in "not shipped" and "per night"."""
        following = re.match(r" [^\W\d]{3,}", self._text[found.end(1) :])
        return bool(following and _stems(following[0]) and any(places_of(found[1] + following[0], self._prompt)))

    def _beside(self, candidate: Candidate) -> tuple[str, str]:
        start, end = candidate.span
        return self._text[max(0, start - _NEAR) : start], self._text[end : end + _NEAR]

    def _neighbours(self, candidate: Candidate) -> Sequence[Token]:
        place = self._places[candidate.span]
        return self._prose.tokens[place - 1 : place + 2]

    def _sentence(self, candidate: Candidate) -> tuple[int, int]:
        return self._between(self._sentences, candidate)

    def _clause(self, candidate: Candidate) -> tuple[int, int]:
        return self._between(self._clauses, candidate)

    def _between(self, starts: Sequence[int], candidate: Candidate) -> tuple[int, int]:
        place = bisect_right(starts, candidate.span[0])
        return starts[place - 1], starts[place] if place < len(starts) else len(self._text)

    @cached_property
    def _clauses(self) -> list[int]:
        ends = (found.span() for found in _CLAUSE_END.finditer(self._text))
        outside = (span[1] for span in ends if not any(overlap(span, one.span) for one in self.candidates))
        return sorted({*self._sentences, *outside})
