"""What a person can see on the page.

A match that is only covered is still on the page. So it cannot show presence, and it cannot show absence either:
a "Delete?" dialog proves no deletion.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

import msgspec

from postcond._util.text import MASKED, listing, normalise, quote
from postcond.checks.base import Cause, Check, Finding, Scope
from postcond.checks.selector import CSS
from postcond.evidence import Evidence, Found, Passage, SeenElement, Sight, Survey
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, every, holds, some
from postcond.matching import surveyed
from postcond.matching.nearest import closest, how_it_differs
from postcond.matching.phrases import is_ambiguous, is_phrase
from postcond.matching.values import Spec, describe, match, match_count
from postcond.schema.declared import Nested, about
from postcond.schema.errors import ContractError
from postcond.schema.matchers import NumberMatcher, TextMatcher
from postcond.schema.shapes import COUNT, FLAG, PHRASE, ROLE, TEXT, choice, number

STATES = ("enabled", "focused", "checked", "pressed", "selected", "expanded", "current", "invalid", "busy", "modal")

_SOME = {"$min": 1}
_TRISTATE = choice("state", True, False, "mixed")
_LEVEL = number("a level from 1 to 9", 1, 9, whole=True)

Candidate = SeenElement | Passage
Sighting = tuple[Verdict, Sight, Candidate]
"""How well a candidate matches, and whether it can be seen."""


@dataclass(frozen=True)
class Shown(Check):
    signal = "found"

    @cached_property
    def _query(self) -> str:
        """The key under which a source files its answer."""
        return msgspec.json.encode(self._stored(), order="sorted").decode()

    def _from_survey(self, survey: Survey) -> Found | None:
        raise NotImplementedError

    def _sightings(self, found: Found) -> list[Sighting]:
        raise NotImplementedError

    def _instead(self, found: Found, survey: Survey | None) -> tuple[str, str | None]:
        """What was there in place of a match, and the nearest miss."""
        raise NotImplementedError

    def _found(self, evidence: Evidence) -> Found | None:
        if self._query in evidence.found:
            return evidence.found[self._query]
        return self._from_survey(evidence.survey) if evidence.survey else None

    def _matches_shown(self, evidence: Evidence) -> list[Candidate]:
        found = self._found(evidence)
        return [one for v, sight, one in self._sightings(found) if v is VERIFIED and sight == "shown"] if found else []

    def _judge(self, scope: Scope) -> Finding:
        found = self._found(scope.evidence)
        if found is None:
            return self._missing(scope)
        count = getattr(self, "count", None)
        wanted = _SOME if count is None else count
        sightings = [sighting for sighting in self._sightings(found) if sighting[0] is not FAILED]
        shown = [one for verdict, sight, one in sightings if verdict is VERIFIED and sight == "shown"]
        covered = [one for _, sight, one in sightings if sight == "covered"]
        most = sum(sight == "shown" for _, sight, _ in sightings)
        verdict = match_count(wanted, len(shown), None if found.gap else most)
        helps = verdict is (FAILED if scope.negated else VERIFIED)
        if helps and not found.gap and match_count(wanted, len(shown), most + len(covered)) is not verdict:
            return self._finding(UNRESOLVED, _out_of_sight(covered[0]), cause=Cause.COVERED, box=covered[0].box)
        if shown and verdict is not UNRESOLVED:
            observed = _show(shown[0]) if count is None else f"{len(shown)} shown: {listing(map(_show, shown), 3)}"
            return self._finding(verdict, observed, box=shown[0].box)
        if verdict is UNRESOLVED:
            why = found.gap or "a value that decides was masked, cut or could not be read"
            return self._finding(verdict, f"{len(shown)} found, but {why}", cause=Cause.EVIDENCE_MISSING)
        if unseen := covered or [one for _, _, one in sightings]:
            cause = Cause.COVERED if covered else None
            return self._finding(verdict, _out_of_sight(unseen[0]), cause=cause, box=unseen[0].box)
        if helps:
            return self._finding(verdict, "none shown")
        observed, nearest = self._instead(found, scope.evidence.survey)
        return self._finding(verdict, observed, nearest=nearest)


@dataclass(frozen=True)
class Text(Shown):
    """A person can see these whole words. The value of a form field is not text."""

    kind = "text"
    short: ClassVar[str | None] = "is"
    only_short: ClassVar[bool] = True

    text: TextMatcher = field(metadata=about(PHRASE, "The words, alternatives or a pattern.", "is"))

    def _validate(self) -> None:
        _refuse_ambiguous(self.text, "is")

    def _expected(self) -> str:
        return f"the text {describe(self.text)}"

    def _from_survey(self, survey: Survey) -> Found:
        return surveyed.find_text(self.text, survey)

    def _sightings(self, found: Found) -> list[Sighting]:
        return [(is_phrase(self.text, passage), passage.sight, passage) for passage in found.passages]

    def _instead(self, found: Found, survey: Survey | None) -> tuple[str, str | None]:
        for passage in found.passages:
            difference = how_it_differs(self.text, passage.text) or "not as whole words"
            return "no such text", f"{_show(passage)}: {difference}"
        if survey is None:
            return "no such text", None
        texts = [passage.text for passage in survey.passages if passage.sight == "shown"]
        fields = [e for e in survey.elements if not e.secret and any(match(self.text, v) is VERIFIED for v in e.values)]
        nearest = f"it is only the value of {_show(fields[0])}" if fields else closest(self.text, texts)
        return f"no such text; the page reads {quote(' '.join(texts), 100)}" if texts else "no text at all", nearest


@dataclass(frozen=True)
class Element(Shown):
    """A person can see an element with this role, name and state."""

    kind = "element"

    role: str | None = field(default=None, metadata=about(ROLE, "Its ARIA role."))
    name: TextMatcher | None = field(default=None, metadata=about(TEXT, "Its whole accessible name."))
    selector: str | None = field(default=None, metadata=about(CSS, "A CSS selector that it matches."))
    text: TextMatcher | None = field(default=None, metadata=about(PHRASE, "Words shown inside it."))
    value: TextMatcher | None = field(default=None, metadata=about(TEXT, "The value of a control."))
    level: int | None = field(default=None, metadata=about(_LEVEL, "The level of a heading or tree item."))
    enabled: bool | None = field(default=None, metadata=about(FLAG, "It is not disabled."))
    focused: bool | None = field(default=None, metadata=about(FLAG, "It has the focus."))
    checked: bool | Literal["mixed"] | None = field(default=None, metadata=about(_TRISTATE, "A box, radio or switch."))
    pressed: bool | Literal["mixed"] | None = field(default=None, metadata=about(_TRISTATE, "A toggle button."))
    selected: bool | None = field(default=None, metadata=about(FLAG, "A tab, option or row."))
    expanded: bool | None = field(default=None, metadata=about(FLAG, "What it controls is open."))
    current: bool | None = field(default=None, metadata=about(FLAG, "It has aria-current."))
    invalid: bool | None = field(default=None, metadata=about(FLAG, "Its value was refused."))
    busy: bool | None = field(default=None, metadata=about(FLAG, "It has aria-busy."))
    modal: bool | None = field(default=None, metadata=about(FLAG, "A dialog that blocks the page."))
    count: NumberMatcher | None = field(default=None, metadata=about(COUNT, "How many are shown. Default: 1 or more."))
    within: "Element | None" = field(
        default=None, metadata=about(Nested("element", lambda: Element), "An element around it.")
    )

    def _validate(self) -> None:
        if not (self.role or self.selector or self.name is not None or any(getattr(self, s) for s in STATES[1:])):
            raise ContractError("say which element: give a role, a name, a selector or a state such as invalid: true")
        if self.within and self.within.count is not None:
            raise ContractError("count belongs to the inner element, not to within", ("within", "count"))
        _refuse_ambiguous(self.text, "text")

    def _expected(self) -> str:
        return _article(self._phrase()) if self.count is None else f"{describe(self.count)} × {self._phrase()}"

    def _phrase(self) -> str:
        words = [self.role or "element", *([describe(self.name)] if self.name is not None else [])]
        words += [f"matching {quote(self.selector)}"] if self.selector else []
        details = [
            f"{key} {describe(v)}" for key in ("text", "value", "level") if (v := getattr(self, key)) is not None
        ]
        details += [_state(name, value) for name in STATES if (value := getattr(self, name)) is not None]
        words += [f"({', '.join(details)})"] if details else []
        return " ".join(words + ([f"within {_article(self.within._phrase())}"] if self.within else []))

    def _from_survey(self, survey: Survey) -> Found | None:
        return surveyed.find_elements(self, survey)

    def _sightings(self, found: Found) -> list[Sighting]:
        return [self._sighting(element) for element in found.elements]

    def _sighting(self, element: SeenElement) -> Sighting:
        verdict = every(verdict for _, verdict in self._aspects(element))
        if self.text is not None and verdict is not FAILED and element.sight == "shown":
            hits = [passage for passage in element.passages if is_phrase(self.text, passage) is not FAILED]
            best = min(hits, key=lambda passage: ("shown", "covered", "hidden").index(passage.sight))
            if best.sight != "shown":
                return verdict, best.sight, best
        return verdict, element.sight, element

    def _aspects(self, element: SeenElement) -> Iterable[tuple[str, Verdict]]:
        if self.role:
            yield "role", holds(element.role == self.role)
        if self.name is not None:
            yield "name", _any_spelling(self.name, element.names or [""])
        if self.value is not None:
            yield "value", _any_spelling(self.value, element.values)
        if self.text is not None:
            yield "text", some(is_phrase(self.text, passage) for passage in element.passages)
        for name in ("level", *STATES):
            if (wanted := getattr(self, name)) is not None:
                yield name, holds((getattr(element, name) or False) == wanted)
        if self.within:
            around = (every(v for _, v in self.within._aspects(outer)) for outer in element.within)
            yield "within", some(around)

    def _instead(self, found: Found, survey: Survey | None) -> tuple[str, str | None]:
        shown = [element for element in found.elements if element.sight == "shown"]
        for element in shown:
            wrong = [aspect for aspect, verdict in self._aspects(element) if verdict is FAILED]
            if "name" not in wrong:
                return f"{_show(element)}, but {listing(_shortfall(element, aspect) for aspect in wrong)}", None
        everything = [element for element in (survey.elements if survey else shown) if element.sight == "shown"]
        others = [element for element in everything if element.role == self.role]
        namesakes = [e for e in everything if isinstance(self.name, str) and e.name == normalise(self.name)]
        nearest = closest(self.name, (element.name for element in others))
        if namesakes:
            outside = self.within and namesakes[0].role == self.role
            nearest = f"{_show(namesakes[0])}{', somewhere else' if outside else ''}"
        names = listing(quote(element.name, 60) for element in others if element.name)
        return f"no such {self.role or 'element'}" + (f"; there {_is_or_are(others)} {names}" if names else ""), nearest


@dataclass(frozen=True)
class Heading(Shown):
    """A person can see a heading with this whole name."""

    kind = "heading"
    short: ClassVar[str | None] = "name"

    name: TextMatcher = field(metadata=about(TEXT, "The whole heading."))
    level: int | None = field(default=None, metadata=about(_LEVEL, "1 for <h1>, and so on."))

    def _validate(self) -> None:
        if isinstance(self.name, str) and not normalise(self.name):
            raise ContractError("this heading is empty", ("name",))

    @cached_property
    def _as_element(self) -> Element:
        return Element("heading", self.name, level=self.level)

    def _expected(self) -> str:
        return self._as_element._expected()

    def _from_survey(self, survey: Survey) -> Found | None:
        return self._as_element._from_survey(survey)

    def _sightings(self, found: Found) -> list[Sighting]:
        as_read = (msgspec.structs.replace(e, names=e.reads) if e.reads else e for e in found.elements)
        return [self._as_element._sighting(element) for element in as_read]

    def _instead(self, found: Found, survey: Survey | None) -> tuple[str, str | None]:
        headings = [e for e in (survey or found).elements if e.role == "heading" and e.sight == "shown"]
        names = [(heading.reads or heading.names or [""])[0] for heading in headings]
        for heading, name in zip(headings, names, strict=True):
            if match(self.name, name) is VERIFIED:
                return f"{_show(heading)} at level {heading.level}", None
        nearest = closest(self.name, names)
        if survey and not nearest and any(match(self.name, p.text) is VERIFIED for p in survey.passages):
            nearest = "the page has those words, but not as a heading"
        if names:
            return f"heading{'s' * (len(set(names)) > 1)} {listing(quote(name, 60) for name in names)}", nearest
        return "no heading at all" if survey else "no such heading", nearest


def _refuse_ambiguous(phrase: Spec, key: str) -> None:
    if is_ambiguous(phrase):
        raise ContractError("text takes one matcher at a time; write one check for each", (key,))


def _any_spelling(spec: Spec, spellings: Sequence[str]) -> Verdict:
    verdicts = [match(spec, spelling) for spelling in spellings]
    # "Not Pending" must not be met by the other spelling of Pending.
    return every(verdicts) if verdicts and isinstance(spec, dict) and "$not" in spec else some(verdicts)


def _article(phrase: str) -> str:
    return f"{'an' if phrase[0] in 'aeiou' else 'a'} {phrase}"


def _is_or_are(items: Sequence[object]) -> str:
    return "is" if len(items) == 1 else "are"


def _state(name: str, value: object) -> str:
    return f"{name}: mixed" if value == "mixed" else name if value else f"not {name}"


def _shortfall(element: SeenElement, aspect: str) -> str:
    if aspect == "value":
        return (
            f"its value is {quote(MASKED if element.secret else element.values[0])}" if element.values else "no value"
        )
    if aspect in STATES:
        return f"it is {_state(aspect, getattr(element, aspect))}"
    wording = {"text": "without that text", "within": "somewhere else", "level": f"at level {element.level}"}
    return wording.get(aspect, f"with another {aspect}")


def _show(candidate: Candidate) -> str:
    if isinstance(candidate, Passage):
        before, text, after = candidate.readings[0]
        shown = quote(normalise(f"{before}{text}{after}"))
    else:
        kind = candidate.role if candidate.role != "generic" else f"<{quote(candidate.tag)[1:-1]}>"
        shown = f"{kind} {quote(candidate.name, 80)}" if candidate.name else kind
        shown += f" holding {_show(candidate.passages[0])}" if candidate.passages and not candidate.name else ""
    return f"{shown} in the frame {quote(candidate.frame)}" if candidate.frame else shown


def _out_of_sight(candidate: Candidate) -> str:
    return f"{_show(candidate)} is in the page, but {quote(candidate.why or candidate.sight, 200)[1:-1]}"
