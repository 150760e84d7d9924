"""What the browser keeps for the site. No value ever appears in a finding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from postcond._util.text import quote
from postcond.checks.base import Cause, Scope
from postcond.checks.listed import Listed
from postcond.evidence import SeenCookie, StorageItem
from postcond.evidence.bodies import parse_body
from postcond.evidence.verdict import Verdict
from postcond.matching.values import AS_TEXT, match
from postcond.schema.declared import about
from postcond.schema.matchers import TextMatcher
from postcond.schema.shapes import BODY, FLAG, TEXT, choice


@dataclass(frozen=True)
class Cookie(Listed):
    """The browser would send this cookie to the page. The server may have ended the session all the same."""

    kind = "cookie"
    signal = "cookies"
    noun = "cookie"
    short: ClassVar[str | None] = "name"

    name: TextMatcher = field(metadata=about(TEXT, "Its name."))
    value: TextMatcher | None = field(default=None, metadata=about(TEXT, "Its value, which no receipt will hold."))
    secure: bool | None = field(default=None, metadata=about(FLAG, "It has the Secure attribute."))
    http_only: bool | None = field(default=None, metadata=about(FLAG, "It has the HttpOnly attribute."))

    def _aspects(self, entry: SeenCookie, scope: Scope) -> Iterable[tuple[str, Verdict]]:
        return self._given(name=entry.name, value=entry.value, secure=entry.secure, http_only=entry.http_only)

    def _show(self, entry: SeenCookie) -> str:
        return f"cookie {quote(entry.name)}"

    def _cause(self, entry: SeenCookie | None, wrong: Sequence[str]) -> Cause | None:
        is_session = isinstance(self.name, str) and any(
            w in self.name.lower() for w in ("sess", "sid", "auth", "token")
        )
        return Cause.LOGIN_NEEDED if entry is None and is_session else None


@dataclass(frozen=True)
class Storage(Listed):
    """The page's localStorage or sessionStorage has this key."""

    kind = "storage"
    signal = "storage"
    noun = "stored item"
    short: ClassVar[str | None] = "key"

    key: TextMatcher = field(metadata=about(TEXT, "Its key."))
    value: object = field(default=None, metadata=about(BODY, "Its text, or fields of the JSON in it."))
    area: Literal["local", "session"] | None = field(
        default=None, metadata=about(choice("area", "local", "session"), "Default: either.")
    )

    def _aspects(self, entry: StorageItem, scope: Scope) -> Iterable[tuple[str, Verdict]]:
        yield from self._given(key=entry.key, area=entry.area)
        if self.value is not None:
            body = parse_body(entry.value)
            as_json = body.kind == "json" and not isinstance(self.value, str) and not _is_about_text(self.value)
            yield "value", match(self.value, body.value) if as_json else match(self.value, entry.value, AS_TEXT)

    def _show(self, entry: StorageItem) -> str:
        return f"{quote(entry.key)} in {entry.area}Storage"


def _is_about_text(spec: object) -> bool:
    return isinstance(spec, dict) and ("$pattern" in spec or "$contains" in spec)
