"""Server-side evidence: the caller's own function."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from postcond._util.text import quote
from postcond.checks.base import Check, Finding, Needs, Scope
from postcond.matching.values import describe, match
from postcond.schema.declared import about
from postcond.schema.shapes import BODY, WORDS


@dataclass(frozen=True)
class Supplied(Check):
    """A function that the caller passed as `supply={name: function}` returned this."""

    kind = "supplied"
    capturable = frozenset({"value"})
    catches = frozenset({"failed write"})

    name: str = field(metadata=about(WORDS, "The name under which the function was passed."))
    value: object = field(metadata=about(BODY, "What it must return; for a mapping, some of its fields."))

    def needs(self) -> Needs:
        return Needs(frozenset({"supplied"}), functions=(self.name,))

    def expected(self) -> str:
        return f"{quote(self.name)} to be {describe(self.value)}"

    def values(self, scope: Scope) -> Iterable[Mapping[str, Any]]:
        supplied = scope.evidence.supplied[self.name].whole
        return [{"value": supplied.value}] if supplied else []

    def judge(self, scope: Scope) -> Finding:
        functions = scope.evidence.supplied
        supplied, gap = scope.evidence.among(functions, self.name, "no function of that name was supplied").read()
        if supplied is None or gap:
            fix = f"pass supply={{{self.name!r}: function}} to watch or check"
            return self._unseen(gap, scope, None if self.name in functions else fix)
        return self._finding(match(self.value, supplied.value), quote(supplied.value))
