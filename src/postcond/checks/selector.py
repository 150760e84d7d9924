from dataclasses import dataclass, field
from typing import ClassVar

from postcond._util.text import quote
from postcond.checks.base import Cause, Check, Finding, Scope
from postcond.evidence.verdict import UNRESOLVED
from postcond.matching.values import describe, match_count
from postcond.schema.declared import about
from postcond.schema.errors import ContractError
from postcond.schema.matchers import NumberMatcher
from postcond.schema.scalars import with_escaped_params
from postcond.schema.shapes import ANY_TEXT, COUNT, Leaf, read_text


def _escape(text: str) -> str:
    # Hex escapes are literal both in an identifier and between quotes.
    return "".join(char if char.isalpha() else f"\\{ord(char):06x} " for char in text)


def _read_css(value: object) -> str:
    css = with_escaped_params(read_text(value), _escape)
    if not css.strip():
        raise ContractError("this selector is empty")
    return css


CSS = Leaf(_read_css, ANY_TEXT)


@dataclass(frozen=True)
class Selector(Check):
    """An element in the top document matches this CSS selector. Says nothing about whether anyone can see it."""

    kind = "selector"
    signal = "found"
    short: ClassVar[str | None] = "css"

    css: str = field(metadata=about(CSS, "A CSS selector."))
    count: NumberMatcher | None = field(default=None, metadata=about(COUNT, "How many match. Default: 1 or more."))

    @property
    def _query(self) -> str:
        return f"selector {self.css}"

    def _expected(self) -> str:
        number = "an element" if self.count is None else f"{describe(self.count)} × element"
        return f"{number} matching {quote(self.css)}"

    def _judge(self, scope: Scope) -> Finding:
        found = scope.evidence.found.get(self._query)
        if found is None or found.count is None:
            return self._missing(scope)
        wanted = {"$min": 1} if self.count is None else self.count
        verdict = match_count(wanted, found.count, None if found.gap else found.count)
        observed = f"{found.count} match{'' if found.count == 1 else 'es'}"
        if verdict is UNRESOLVED:
            return self._finding(verdict, f"{observed}, but {found.gap}", cause=Cause.EVIDENCE_MISSING)
        return self._finding(verdict, observed)
