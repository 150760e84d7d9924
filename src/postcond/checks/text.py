"""Words that a person can see on the page."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from postcond._util.text import quote
from postcond.checks.base.dom import NAMED_PAGE, Match, SightCheck, refuse_ambiguous, show
from postcond.evidence import Found, Survey
from postcond.evidence.verdict import VERIFIED
from postcond.matching.nearest import closest, how_it_differs
from postcond.matching.phrases import is_phrase
from postcond.matching.queries import PageQuery
from postcond.matching.values import describe, match
from postcond.schema.declared import about
from postcond.schema.matchers import TextMatcher
from postcond.schema.shapes import PHRASE


@dataclass(frozen=True)
class Text(SightCheck):
    """A person can see these whole words. The value of a form field is not text."""

    kind = "text"
    capturable = frozenset({"text"})
    catches = NAMED_PAGE | {"empty shell"}
    short: ClassVar[str | None] = "is"
    only_short: ClassVar[bool] = True

    text: TextMatcher = field(metadata=about(PHRASE, "The words, alternatives or a pattern.", "is"))

    def _validate(self) -> None:
        refuse_ambiguous(self.text, "is")

    def expected(self) -> str:
        return f"the text {describe(self.text)}"

    @cached_property
    def page_query(self) -> PageQuery:
        return self._asking(text=self.text)

    def _matches(self, found: Found) -> list[Match]:
        return [Match(is_phrase(self.text, passage), passage.sight, passage) for passage in found.passages]

    def _instead(self, found: Found, survey: Survey | None) -> tuple[str, str | None]:
        for passage in found.passages:
            difference = how_it_differs(self.text, passage.text) or "not as whole words"
            return "no such text", f"{show(passage)}: {difference}"
        if survey is None:
            return "no such text", None
        texts = [passage.text for passage in survey.passages if passage.sight == "shown"]
        fields = [e for e in survey.elements if not e.secret and any(match(self.text, v) is VERIFIED for v in e.values)]
        nearest = f"it is only the value of {show(fields[0])}" if fields else closest(self.text, texts)
        return f"no such text; the page reads {quote(' '.join(texts), 100)}" if texts else "no text at all", nearest
