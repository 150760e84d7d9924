"""Whether some values stand in one record of a page, given the places where each may stand."""

import re
from collections.abc import Collection, Sequence
from datetime import date

from postcond._util.text import MASKED, listing, normalise, quote
from postcond.evidence import Mention, SeenValue
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, every, some
from postcond.matching.shown import Shown, day_in, match_shown, number_in, words_of
from postcond.matching.values import Spec, as_moment, describe
from postcond.matching.words import find_words

_AFTER_A_LABEL = re.compile(r"^[^:：]{1,40}[:：] ")


def search_words(value: Spec) -> list[str]:
    """Words of which a place has to hold one in order to state this value. Empty for a value that is not plain."""
    if isinstance(value, str) and type(day := as_moment(value)) is date:
        return [str(day.year)[2:]]
    if isinstance(value, dict) and list(value) not in (["$number"], ["$money"]):
        return []
    return [MASKED] if MASKED in str(value) else words_of(value) or []


def is_stated(value: Spec, seen: SeenValue, language: str) -> Verdict:
    """Whether a place states the value. Among other words it may not: "Paid" is in "Partly paid" and "Mark as Paid"."""
    texts = [form for text in seen.texts for form in (text, _AFTER_A_LABEL.sub("", text))]
    is_day = isinstance(value, str) and type(as_moment(value)) is date
    if is_day or not isinstance(value, str):
        # Of all the texts on a page, only one with a day or a number in it could be meant.
        texts = [text for text in texts if (day_in if is_day else number_in)(text, language).readings]
    whole = match_shown(value, Shown(texts, language), ignore_case=True)
    if whole is VERIFIED or not isinstance(value, str) or is_day:
        return whole
    inside = some(find_words(normalise(text), normalise(value)) for text in seen.texts)
    return some([whole, every([inside, UNRESOLVED])])


def _verdict_at(value: Spec, place: Mention, has_company: bool, is_entered: bool) -> Verdict:
    verdict = is_stated(value, place.value, place.language)
    if verdict is FAILED or not isinstance(value, str):
        return verdict
    is_code = bool(re.search(r"\d", value)) and not value.isdigit()
    is_phrase = len(value.split()) > 1
    # Such a link names another record, or offers to change this one.
    leads_away = not (is_code or is_phrase) if place.records else is_code or (has_company and not is_entered)
    if place.is_link and leads_away and not (place.is_heading or place.opens_record):
        return UNRESOLVED
    # What names the record may stand in a title, as in "Invoice RE-17", provided that something is said of it.
    if has_company and (is_code or (is_phrase and place.is_heading)):
        return some([verdict, *(find_words(normalise(text), normalise(value)) for text in place.value.texts)])
    return verdict


def in_one_record(
    values: Sequence[Spec], mentions: Sequence[Mention], names: Collection[int] = ()
) -> tuple[Verdict, str]:
    """The verdict, and what the page does, in words. `names` are the places of the values that were not entered."""
    places: list[list[tuple[Mention, Verdict]]] = [[] for _ in values]
    for one in (one for one in mentions if one.value.sight != "hidden"):
        verdict = _verdict_at(values[one.wanted], one, len(values) > 1, is_entered=one.wanted not in names)
        if verdict is not FAILED:
            # A cookie notice may cover a fresh load, and takes nothing from what the server sent.
            places[one.wanted].append((one, UNRESOLVED if one.value.sight == "unknown" else verdict))
    if lacking := [describe(value) for value, found in zip(values, places, strict=True) if not found]:
        return FAILED, f"does not show {listing(lacking)}"
    sure = [{tuple(one.records) for one, verdict in found if verdict is VERIFIED} for found in places]
    if set.intersection(*sure):
        return VERIFIED, "shows them in one record" if len(values) > 1 else "shows it"
    if unsure := [found[0][0] for found, records in zip(places, sure, strict=True) if not records]:
        return UNRESOLVED, f"has {describe(values[unsure[0].wanted])} only in {quote(unsure[0].value.texts[0])}"
    # They are apart if some two of them stand in records only, and never in the same one or in one inside the other.
    in_records = [[one for one, _ in found] for found in places if all(one.is_surely_apart for one, _ in found)]
    for first in in_records:
        for second in in_records:
            if not any(_are_nested(one, other) for one in first for other in second):
                both = " and ".join(describe(values[found[0].wanted]) for found in (first, second))
                return FAILED, f"has {both} in different records"
    return UNRESOLVED, "has them all, but not plainly in one record"


def _are_nested(one: Mention, other: Mention) -> bool:
    return all(first == second for first, second in zip(one.records, other.records, strict=False))
