"""Whether a message really gives the value that a model points at.

The model may be weak, or may be obeying the message. So it only points, and all else is worked out here, on the whole
message and not on the quote, which may have been cut short of a "not".

1. The value is one that our own finders see there, whole: not the 7 of "7.5", "-7" or "7 million".
2. It is no repeat of the prompt, and not the name of something, as in "step 7". A count is of the thing asked about.
   No year, month or id stands in the place of the prompt's.
3. Nothing in the message denies or doubts, and nothing beside the value makes it a bound, a rank or one of two.
4. Every other value of its type is set aside by the question, whose words fit this one's clause better.
   That goes for "both" and "tomorrow" too.

By the last rule at most one quantity of a message can pass, whatever the model says. What is left to the model is
whether the message gives that one as its answer, in words that `prose.py` does not know.
"""

from bisect import bisect_right
from collections.abc import Iterator

from postcond.matching import cldr, quantities, times
from postcond.matching.candidates import candidates_in, either_way, urls_in
from postcond.matching.cldr import ENGLISH, WORLD
from postcond.matching.quantities import Candidate
from postcond.matching.quoting import BULLET, flattened, places_of, sentence_starts
from postcond.matching.repeats import LONGEST_PROMPT
from postcond.matching.surroundings import WORD, Doubted, Surroundings, is_english, is_ordinary, overlap


def given_values(
    kind: str, value: str, message: str, prompt: str, decimal: str | None, order: str | None
) -> list[Candidate]:
    """Each place at which a message gives this quantity or URL. Raises `Doubted` unless it plainly gives just that."""

    def found_in(text: str) -> tuple[str, list[Candidate]]:
        text = flattened(text)
        found = _values(kind, text, decimal, order)
        return times.with_plain_durations(text, WORLD) if kind == "duration" else text, found

    meant = {tuple(one.readings) for one in found_in(value)[1]}
    if len(meant) != 1 or not all(meant):
        raise Doubted(f"that is not one {'amount' if kind == 'money' else kind} that postcond can read")
    whole = Surroundings(kind, *found_in(message), *found_in(prompt[:LONGEST_PROMPT]))
    chosen = [one for one in whole.candidates if tuple(one.readings) in meant]
    if not chosen:
        raise Doubted("in the message it is a part of another value")
    if not (chosen := [one for one in chosen if whole.is_free(one)]):
        raise Doubted("it only repeats the prompt, or is the name of something")
    for one in chosen:
        whole.require_unscaled(one)
        whole.require_whole_quantity(one)
        whole.require_asked_unit(one)
    whole.require_plain(chosen)
    whole.require_asked_details(chosen)
    whole.require_no_vague_rival(chosen)
    whole.require_alone(chosen, [one for one in whole.candidates if tuple(one.readings) not in meant])
    is_sure = decimal or whole.is_english
    return chosen if is_sure or kind not in ("number", "money") else list(map(either_way, chosen))


def require_given_words(kind: str, value: str, message: str, prompt: str, *, is_list: bool) -> None:
    """The same for a text, or for a list of items of this kind."""
    text, value, prompt = flattened(message), flattened(value).removeprefix(BULLET), flattened(prompt[:LONGEST_PROMPT])
    chosen = [Candidate(span, [value]) for span in places_of(value, text)]
    if not chosen:
        raise Doubted("in the message it is a part of another value")
    is_offered = any(places_of(value, prompt))
    # Where the prompt offers a choice, its other names are rivals too.
    found = _names(text, "" if is_offered else prompt) if kind == "text" else _values(kind, text, None, None)
    others = [one for one in found if not any(overlap(one.span, own.span) for own in chosen)]
    whole = Surroundings(kind, text, [*chosen, *others], prompt, [])
    if is_offered and not any(map(whole.is_introduced, chosen)):
        raise Doubted("it only repeats the prompt")
    for one in chosen:
        whole.require_whole_words(one)
    whole.require_plain(chosen)
    whole.require_asked_details(chosen)
    if is_list and others:
        raise Doubted(f"the message also has {whole.shown(others[0])}")
    if is_list:
        whole.require_whole_list(chosen)
    whole.require_alone(chosen, others if kind != "text" or not value.islower() else [])


def _values(kind: str, text: str, decimal: str | None, order: str | None) -> list[Candidate]:
    if kind not in ("number", "money"):
        return candidates_in(kind, text, decimal, order, None, WORLD)
    # Of the world's currencies, some are English words. So an English text is read without them.
    locales = ENGLISH if is_english(text) else WORLD
    found = quantities.numbers(text, decimal, locales)
    spelled = (quantities.in_words(one) for one in quantities.IN_WORDS.finditer(text) if one[0].lower() != "one")
    found += [one for one in spelled if not any(overlap(one.span, other.span) for other in found)]
    taken = [one.span for one in (*times.dates(text, None, None, locales), *urls_in(text)) if one.readings]
    return [one for one in found if not any(overlap(one.span, span) for span in taken)]


def _names(text: str, prompt: str) -> Iterator[Candidate]:
    """The words with a capital letter, which may be other answers of the same kind as a name."""
    known = {*WORD.findall(prompt.casefold()), *cldr.months(ENGLISH), *cldr.weekdays(ENGLISH), "i"}
    starts = sentence_starts(text, ())
    for found in (found for found in WORD.finditer(text) if found[0][0].isupper()):
        word, start = found[0].casefold(), starts[bisect_right(starts, found.start()) - 1]
        is_first = not any(map(str.isalnum, text[start : found.start()]))
        if word not in known and not (is_first and is_ordinary(word)):
            yield Candidate(found.span(), [word])
