"""Server-side evidence: an HTTP GET with the browser's cookies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from postcond._util.text import quote
from postcond.checks.base import Cause, Check, Finding, Needs, Scope, cause_of_status
from postcond.evidence import Reply
from postcond.evidence.verdict import UNRESOLVED, VERIFIED, every, holds
from postcond.matching.requests import fields_named, match_body, show_body
from postcond.matching.urls import parse
from postcond.matching.values import describe, match
from postcond.schema.declared import about
from postcond.schema.matchers import NumberMatcher
from postcond.schema.shapes import BODY, SHA256, STATUS
from postcond.schema.urls import ADDRESS


@dataclass(frozen=True)
class Http(Check):
    """A GET with the browser's cookies is answered like this. The tab is not touched."""

    kind = "http"
    capturable = frozenset({"status", "response"})
    catches = frozenset({"failed write"})
    short: ClassVar[str | None] = "url"

    url: str = field(metadata=about(ADDRESS, "On the contract's site, or an origin that the caller allows."))
    status: NumberMatcher | None = field(default=None, metadata=about(STATUS, "Default: 200 to 299."))
    response: object = field(default=None, metadata=about(BODY, "Some fields of its JSON, or its text."))
    sha256: str | None = field(default=None, metadata=about(SHA256, "The hash of the bytes served."))

    def needs(self) -> Needs:
        return Needs(
            frozenset({"replies"}),
            read_backs=(self.url,),
            body_fields=fields_named(self.response),
            addresses=((self.url, self.line),),
            reach=frozenset({("network", self.kind)}),
        )

    def expected(self) -> str:
        named = [(key, getattr(self, key)) for key in ("status", "response", "sha256")]
        details = [f"{key} {describe(spec)}" for key, spec in named if spec is not None]
        return f"GET {quote(self.url, 200)} answered with {', '.join(details) or 'a success'}"

    def values(self, scope: Scope) -> Iterable[Mapping[str, Any]]:
        reply = scope.evidence.replies[self.url].whole
        return [{"status": reply.status, **({"response": reply.body.value} if reply.body else {})}] if reply else []

    def judge(self, scope: Scope) -> Finding:
        reply, gap = scope.evidence.among(scope.evidence.replies, self.url, "this URL was not read back").read()
        if reply is None or gap:
            return self._unseen(gap, scope)
        observed = f"{reply.status} from {quote(reply.url, 200)}"
        observed += f", response {show_body(self.response, reply.body)}" if self.response is not None else ""
        observed += f", sha256 {reply.sha256}" if self.sha256 else ""
        verdicts = [match({"$min": 200, "$max": 299} if self.status is None else self.status, reply.status)]
        verdicts += [match_body(self.response, reply.body)] if self.response is not None else []
        verdicts += [holds(self.sha256 == reply.sha256)] if self.sha256 else []
        verdict = every(verdicts)
        # An outage or a lost login says nothing of the record, and must not prove that it is gone.
        turned_away = reply.status >= 500 or reply.status in (401, 403, 407, 408, 429)
        if turned_away and (self.status is None or verdicts[0] is not VERIFIED):
            return self._finding(UNRESOLVED, observed, cause=cause_of_status(reply.status))
        content_proves_it = verdict is VERIFIED and len(verdicts) > 1
        if self._was_sent_elsewhere(reply, scope) and not content_proves_it:
            return self._finding(UNRESOLVED, f"{observed}, after a redirect", cause=Cause.WRONG_ROUTE)
        stale = Cause.STALE if self.sha256 and verdicts[0] is VERIFIED else None
        return self._finding(verdict, observed, cause=stale or cause_of_status(reply.status))

    def _was_sent_elsewhere(self, reply: Reply, scope: Scope) -> bool:
        asked, answered = parse(scope.urls.resolve(self.url)), parse(reply.url)
        return asked is None or answered is None or asked.path.rstrip("/") != answered.path.rstrip("/")
