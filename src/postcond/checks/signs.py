"""Signs of trouble that a page shows, whatever its markup calls them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, get_args

from postcond._util.text import listing, quote
from postcond.checks.base import Cause, Finding, Scope
from postcond.checks.shown import Shown
from postcond.evidence import Found, SeenElement, Survey
from postcond.evidence.page import Sign
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, some
from postcond.matching.values import describe, match
from postcond.schema.declared import about
from postcond.schema.matchers import TextMatcher
from postcond.schema.shapes import TEXT, ListOf, choice

SIGNS: tuple[Sign, ...] = get_args(Sign)
NOUNS: dict[Sign | None, str] = {
    "dialog": "dialog",
    "error": "error message",
    "invalid": "invalid field",
    "loading": "loading indicator",
    "login": "password field",
}

_CAUSES: dict[Sign | None, Cause] = {
    "dialog": Cause.COVERED,
    "invalid": Cause.VALIDATION_ERROR,
    "loading": Cause.STILL_LOADING,
    "login": Cause.LOGIN_NEEDED,
}


def show_sign(element: SeenElement) -> str:
    return f"the {NOUNS[element.sign]} {quote(element.name, 100)}"


@dataclass(frozen=True)
class ClearOf(Shown):
    """The page shows none of these signs of trouble. They are told by roles, class names, colours and wording."""

    kind = "clear_of"
    short: ClassVar[str | None] = "signs"

    signs: Sequence[Sign] = field(metadata=about(ListOf(choice("sign", *SIGNS)), "The signs to look for."))
    allow: Sequence[TextMatcher] | None = field(
        default=None, metadata=about(ListOf(TEXT), "Signs that belong on this page, as a receipt quotes them.")
    )

    def _expected(self) -> str:
        *others, last = (NOUNS[sign] for sign in self.signs)
        allowed = f" other than {listing(map(describe, self.allow))}" if self.allow else ""
        return f"no {', '.join(others)}{' or ' if others else ''}{last}{allowed}"

    def _rests_on_absence(self) -> bool:
        return True

    def _from_survey(self, survey: Survey) -> Found | None:
        return None if survey.signs is None else Found(survey.signs, gap=survey.signs_gap)

    def _judge(self, scope: Scope) -> Finding:
        found = self._found(scope.evidence)
        if found is None:
            return self._missing(scope)
        doubt = found.gap
        for element in sorted((e for e in found.elements if e.sign in self.signs), key=lambda e: e.sight != "shown"):
            allowed = some(match(spec, element.name) for spec in self.allow or ())
            if allowed is FAILED and element.sight == "shown":
                return self._finding(FAILED, show_sign(element), cause=_CAUSES.get(element.sign), box=element.box)
            if allowed is not VERIFIED:
                doubt = f"{show_sign(element)} is {'covered' if allowed is FAILED else 'partly masked'}"
        if doubt:
            return self._finding(UNRESOLVED, f"none shown, but {doubt}", cause=Cause.EVIDENCE_MISSING)
        return self._finding(VERIFIED, "none shown")
