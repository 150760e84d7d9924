"""From the clues of several good visits to checks that hold on all of them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any
from urllib.parse import unquote

from postcond.effects.carrying import is_value
from postcond.learn.clue import Clue, Written
from postcond.learn.visit import Visit

_LOCALE = re.compile(r"[a-z]{2}([-_][A-Za-z]{2,4})?")
_URL_PIECE = re.compile(r"([/?&=#])")
_IDENTIFYING = {"url", "title", "heading", "action", "list", "choice"}


def generalise(visits: Sequence[Visit]) -> list[Clue]:
    """Sets each visit's `params`. The first visit's clues are preferred."""
    _find_params(visits)
    for visit in visits:
        visit.clues = [one._replace(check=with_params(one.check, visit.params)) for one in visit.clues]
    shared = _shared(visits, visits)
    # What holds on all visits is kept as it is. Where the visits fall into languages or layouts, what holds within
    # each group becomes one branch of an `any`.
    variants: dict[str, list[Visit]] = {}
    for visit in visits:
        variants.setdefault(visit.page.survey.language.partition("-")[0].lower(), []).append(visit)
    if len(variants) == 1 and not _are_one_language(visits, shared):
        variants = {str(place): [visit] for place, visit in enumerate(visits)}
    if len(variants) == 1:
        return shared + list(_either(visits, shared))
    branches = []
    for group in variants.values():
        own = _shared(group, group)
        rest = [one for one in own + list(_either(group, own)) if all(one.check != done.check for done in shared)]
        branches.append([one.check for one in rest])
    if not all(branches):
        return shared
    why = "One branch for each language or layout that was seen."
    return [*shared, Clue("variants", {"any": [{"all": b} if b[1:] else b[0] for b in branches]}, why)]


def _shared(sources: Sequence[Visit], visits: Sequence[Visit]) -> list[Clue]:
    chosen: dict[str, Clue] = {}
    for source in sources:
        for one in source.clues:
            is_new = one.slot not in chosen and all(one.check != done.check for done in chosen.values())
            if is_new and all(visit.meets(one.check) for visit in visits if visit is not source):
                chosen[one.slot] = one
    return list(chosen.values())


def _are_one_language(visits: Sequence[Visit], shared: Sequence[Clue]) -> bool:
    """Pages need not say their language. The same record with next to no wording in common is in another one."""
    if any(visit.params != visits[0].params for visit in visits):
        return True
    words = [{word for line in visit.page.lines for word in re.findall(r"[^\W\d]{3,}", line.text)} for visit in visits]
    has_heading = any(one.kind == "heading" for one in shared)
    return has_heading or len(set.intersection(*words)) > 0.5 * min(map(len, words))


def _either(visits: Sequence[Visit], shared: Sequence[Clue]) -> Iterator[Clue]:
    """For a slot that every visit fills differently: the words that they share, or each visit's own."""
    done = {one.slot for one in shared}
    is_one_record = all(visit.params == visits[0].params for visit in visits)
    for one in visits[0].clues:
        fillings = [next((other for other in visit.clues if other.slot == one.slot), None) for visit in visits]
        checks = [filling.check for filling in fillings if filling]
        if one.slot in done or len(checks) < len(visits) or one.kind not in _IDENTIFYING:
            continue
        done.add(one.slot)
        if is_one_record or one.kind not in ("title", "heading"):
            distinct = [check for place, check in enumerate(checks) if check not in checks[:place]]
            yield one._replace(check={"any": distinct}, why=f"{one.why} Good visits differ here.")
        else:
            yield from (c for c in _in_common(one, checks) if all(visit.meets(c.check) for visit in visits))


def _in_common(one: Clue, checks: Sequence[Written]) -> Iterator[Clue]:
    [key] = one.check
    texts = [value.get("$contains") if isinstance(value := check.get(key), dict) else value for check in checks]
    words = str(texts[0]).split()
    for text in texts[1:]:
        found = SequenceMatcher(None, words, str(text).split(), autojunk=False).find_longest_match()
        words = words[found.a : found.a + found.size]
    common, why = " ".join(words).strip(" -–|:·"), f"{one.why} The rest of it names the record."
    if re.search(r"[^\W\d]{2}", common):
        yield Clue(one.slot, {key: common if key == "text" else {"$contains": common}}, why)
    elif key == "heading":
        yield Clue(one.slot, {"element": {"role": "heading"}}, why)


def _find_params(visits: Sequence[Visit]) -> None:
    """What differs between addresses of one shape names the record. With one address, a number in the heading does."""
    # Each text is split so that even places hold values and odd ones separators. A value that differs between the
    # visits becomes a parameter, unless it is a parameter's name, a locale, or the same as an earlier parameter.
    for kind, splitter in (("url", _URL_PIECE), ("heading", re.compile(r"([\s#:]+)"))):
        pieces = [splitter.split(_text_of(visit, kind)) for visit in visits]
        if len({len(one) for one in pieces}) > 1:
            continue
        differing = [(place, values) for place, values in enumerate(zip(*pieces, strict=True)) if len(set(values)) > 1]
        if kind == "heading" and not all(re.search(r"\d", value) for _, values in differing for value in values):
            continue
        for place, values in differing:
            after = pieces[0][place + 1 : place + 2]
            is_value = place % 2 == 0 and after != ["="] and all(values) and "*" not in values
            is_known = any(
                all(v.params[n] == unquote(x) for v, x in zip(visits, values, strict=True)) for n in visits[0].params
            )
            if is_value and not is_known and not all(map(_LOCALE.fullmatch, values)):
                name = _name_for(pieces[0][place - 2] if place > 1 else "", visits[0].params)
                for visit, value in zip(visits, values, strict=True):
                    visit.params[name] = unquote(value)
        if visits[0].params:
            return


def _text_of(visit: Visit, kind: str) -> str:
    value = next((value for one in visit.clues if one.kind == kind for value in one.check.values()), "")
    return str(value.get("is") or value.get("$contains") or "") if isinstance(value, dict) else str(value)


def _name_for(before: str, taken: Sequence[str] | dict[str, str]) -> str:
    name = re.sub(r"(?<![su])s$", "", before.lower()) if re.fullmatch(r"[A-Za-z][A-Za-z_]*", before) else "id"
    return next(one for one in (name, *(f"{name}{n}" for n in range(2, 99))) if one not in (*taken, "site"))


def params_in(url: str, template: str) -> dict[str, str] | None:
    """The parameters that would make an address of this one's shape."""
    wanted, seen = _URL_PIECE.split(template), _URL_PIECE.split(url)
    pairs = list(zip(wanted, seen, strict=False))
    if len(wanted) != len(seen) or any(one != other for one, other in pairs if not one.startswith(("${", "*"))):
        return None
    return {one[2:-1]: unquote(other) for one, other in pairs if one.startswith("${")}


def with_params(value: Any, params: Mapping[str, str], key: str = "") -> Any:
    """A check, with each parameter in place of its value."""
    if isinstance(value, dict):
        return {name: with_params(item, params, name) for name, item in value.items()}
    if isinstance(value, list):
        return [with_params(item, params, key) for item in value]
    if type(value) in (int, float) and key not in ("count", "status", "$max"):
        return next((f"${{{name}}}" for name, given in params.items() if is_value(str(value), given)), value)
    if not isinstance(value, str) or key in ("role", "selector", "method", "label", "$pattern") or "${" in value:
        return value
    if key in ("url", "is"):
        names = {given: name for name, given in params.items()}
        return "".join(f"${{{names[unquote(p)]}}}" if unquote(p) in names else p for p in _URL_PIECE.split(value))
    for name, given in sorted(params.items(), key=lambda param: -len(param[1])):
        value = re.sub(rf"(?<![\w${{.,]){re.escape(given)}(?![\w}}]|[.,]\d)", f"${{{name}}}", value)
    return value
