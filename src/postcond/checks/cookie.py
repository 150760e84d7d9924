"""The cookies that the browser keeps for the page. No value ever appears in a finding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from postcond._util.text import quote
from postcond.checks.base import Cause, Needs, Scope
from postcond.checks.base.listed import Listed
from postcond.evidence import Evidence, SeenCookie, Signal
from postcond.evidence.verdict import Verdict
from postcond.matching.vocabulary.causes import SESSION_COOKIE
from postcond.schema.declared import about
from postcond.schema.matchers import TextMatcher
from postcond.schema.shapes import FLAG, TEXT


@dataclass(frozen=True)
class Cookie(Listed):
    """The browser would send this cookie to the page. The server may have ended the session all the same."""

    kind = "cookie"
    noun = "cookie"
    short: ClassVar[str | None] = "name"

    name: TextMatcher = field(metadata=about(TEXT, "Its name."))
    value: TextMatcher | None = field(default=None, metadata=about(TEXT, "Its value, which no receipt will hold."))
    secure: bool | None = field(default=None, metadata=about(FLAG, "It has the Secure attribute."))
    http_only: bool | None = field(default=None, metadata=about(FLAG, "It has the HttpOnly attribute."))

    def needs(self) -> Needs:
        if self.value is None:
            return Needs(frozenset({"cookies"}))
        # Asking whether a value matches, often enough, is reading it.
        return Needs(
            frozenset({"cookies"}),
            secret_keys=frozenset({(self.kind, "value")}),
            reach=frozenset({("secrets", self.kind)}),
        )

    def _entries(self, evidence: Evidence) -> Signal[list[SeenCookie]]:
        return evidence.cookies

    def _aspects(self, entry: SeenCookie, scope: Scope) -> Iterable[tuple[str, Verdict]]:
        return self._given(name=entry.name, value=entry.value, secure=entry.secure, http_only=entry.http_only)

    def _show(self, entry: SeenCookie) -> str:
        return f"cookie {quote(entry.name)}"

    def _cause(self, entry: SeenCookie | None, wrong: Sequence[str]) -> Cause | None:
        is_session = isinstance(self.name, str) and any(part in self.name.lower() for part in SESSION_COOKIE)
        return Cause.LOGIN_NEEDED if entry is None and is_session else None
