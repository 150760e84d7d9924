"""Which app is in front on a phone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from postcond._util.text import quote
from postcond.checks.base import Cause, Check, Finding, Needs, Scope
from postcond.evidence.verdict import FAILED
from postcond.matching.values import describe, match
from postcond.schema.declared import about
from postcond.schema.matchers import TextMatcher
from postcond.schema.shapes import TEXT


@dataclass(frozen=True)
class App(Check):
    """This app is in front on the phone. It says nothing about which of its screens is shown."""

    kind = "app"
    capturable = frozenset({"id"})
    catches = frozenset({"other site"})
    short: ClassVar[str | None] = "is"
    only_short: ClassVar[bool] = True

    id: TextMatcher = field(metadata=about(TEXT, "Its bundle id on iOS, or its package on Android.", "is"))

    def needs(self) -> Needs:
        return Needs(frozenset({"app"}))

    def expected(self) -> str:
        return f"{describe(self.id)} in front"

    def values(self, scope: Scope) -> Iterable[Mapping[str, Any]]:
        return [{"id": scope.evidence.app.whole}]

    def judge(self, scope: Scope) -> Finding:
        app = scope.evidence.app.whole
        if app is None:
            return self._unseen(scope.evidence.app.gap, scope)
        verdict = match(self.id, app)
        return self._finding(verdict, quote(app), cause=Cause.WRONG_ROUTE if verdict is FAILED else None)
