"""Where the tab is, and what its document says of itself."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

from postcond._util.text import quote
from postcond.checks.base import Cause, Check, Finding, Scope
from postcond.evidence import Evidence
from postcond.evidence.verdict import UNRESOLVED, VERIFIED, every
from postcond.matching.nearest import how_it_differs
from postcond.matching.urls import parse, query_of
from postcond.matching.values import AS_TEXT, describe, field_name, match
from postcond.schema.declared import about
from postcond.schema.matchers import Matcher, NumberMatcher, TextMatcher
from postcond.schema.shapes import FIELDS, STATUS, TEXT
from postcond.schema.urls import RULE, URL, UrlRule


@dataclass(frozen=True)
class Url(Check):
    """The tab is at this address. Says nothing about what the page there shows."""

    kind = "url"
    signal = "url"
    short: ClassVar[str | None] = "is"

    url: TextMatcher = field(metadata=about(URL, "The address; * stands for one path segment, ** for any.", "is"))
    query: Matcher | None = field(default=None, metadata=about(FIELDS, "Parameters to check with matchers."))
    rule: UrlRule | None = field(default=None, metadata=about(RULE, "Changes to the contract's url_rule."))

    def _expected(self) -> str:
        return describe(self.url) + (f" with query {describe(self.query)}" if self.query else "")

    def _judge(self, scope: Scope) -> Finding:
        url = scope.evidence.url
        if url is None:
            return self._missing(scope)
        apart = [field_name(key) for key in self.query or ()]
        urls = replace(
            scope.urls, rule=self.rule.applied_to(scope.urls.rule) if self.rule else scope.urls.rule, apart=apart
        )
        address = urls.match(self.url, url)
        verdict = every([address, match(self.query, query_of(url), AS_TEXT) if self.query else VERIFIED])
        if verdict is VERIFIED:
            return self._finding(verdict, quote(url, 300))
        literal = self.url if isinstance(self.url, str) and address is not VERIFIED else None
        only_query = address is VERIFIED or (literal is not None and urls.differing(literal, url) == ["query"])
        cause = Cause.WRONG_QUERY if only_query else Cause.WRONG_ROUTE
        return self._finding(
            verdict,
            quote(url, 300),
            nearest=urls.explain(literal, url) if literal else None,
            cause=Cause.EVIDENCE_MISSING if verdict is UNRESOLVED else cause,
        )


@dataclass(frozen=True)
class Title(Check):
    """The document's whole title. Single-page apps often leave an old one in place."""

    kind = "title"
    signal = "title"
    short: ClassVar[str | None] = "is"
    only_short: ClassVar[bool] = True

    title: TextMatcher = field(metadata=about(TEXT, "The title.", "is"))

    def _expected(self) -> str:
        return describe(self.title)

    def _judge(self, scope: Scope) -> Finding:
        title = scope.evidence.title
        if title is None:
            return self._missing(scope)
        return self._finding(match(self.title, title), quote(title), nearest=how_it_differs(self.title, title))


@dataclass(frozen=True)
class Status(Check):
    """The HTTP status of the document, after redirects. A soft 404 has the status 200."""

    kind = "status"
    signal = "document"
    short: ClassVar[str | None] = "is"
    only_short: ClassVar[bool] = True

    status: NumberMatcher = field(metadata=about(STATUS, "The status.", "is"))

    def _expected(self) -> str:
        return f"status {describe(self.status)}"

    def _judge(self, scope: Scope) -> Finding:
        document = scope.evidence.document
        if document is None:
            return self._missing(scope)
        if document.status is None:
            why = f"the browser's error page ({document.error})" if document.error else "it did not come over HTTP"
            return self._finding(UNRESOLVED, f"no status: {why}", cause=Cause.EVIDENCE_MISSING)
        observed = f"{document.status} from {quote(document.url, 300)}"
        if has_left_its_document(scope.evidence):
            return self._finding(
                UNRESOLVED,
                f"{observed}, but the page has since changed its route without a new document",
                fix="check the route's own data with a request check",
                cause=Cause.EVIDENCE_MISSING,
            )
        return self._finding(match(self.status, document.status), observed, cause=cause_of_status(document.status))


def has_left_its_document(evidence: Evidence) -> bool:
    """After `pushState` to another path, the document's status is about a route that is gone."""
    if evidence.url is None or evidence.document is None:
        return False
    now, loaded = parse(evidence.url), parse(evidence.document.url)
    return now is not None and loaded is not None and now.path.rstrip("/") != loaded.path.rstrip("/")


def cause_of_status(status: int | None) -> Cause | None:
    if status is None or status < 400:
        return None
    named = {401: Cause.LOGIN_NEEDED, 403: Cause.DENIED, 404: Cause.NOT_FOUND, 410: Cause.NOT_FOUND}
    named |= dict.fromkeys((400, 409, 422), Cause.VALIDATION_ERROR) | {429: Cause.SERVER_ERROR}
    return named.get(status, Cause.SERVER_ERROR if status >= 500 else Cause.OTHER)
