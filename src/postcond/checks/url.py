"""Where the tab is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from postcond._util.text import quote
from postcond.checks.base import Cause, Check, Finding, Needs, Scope, WrongState
from postcond.evidence.verdict import UNRESOLVED, VERIFIED, every
from postcond.matching.shown import Shown
from postcond.matching.urls import addresses, is_relative, query_of, spellings_of
from postcond.matching.values import AS_TEXT, describe, field_name, match
from postcond.schema.declared import about
from postcond.schema.matchers import Matcher, TextMatcher
from postcond.schema.shapes import FIELDS
from postcond.schema.urls import RULE, URL, UrlRule


@dataclass(frozen=True)
class Url(Check):
    """The tab is at this address. Says nothing about what the page there shows."""

    kind = "url"
    capturable = frozenset({"url", "query"})
    short: ClassVar[str | None] = "is"

    url: TextMatcher = field(metadata=about(URL, "The address; * stands for one path segment, ** for any.", "is"))
    query: Matcher | None = field(default=None, metadata=about(FIELDS, "Parameters to check with matchers."))
    rule: UrlRule | None = field(default=None, metadata=about(RULE, "Changes to the contract's url_rule."))

    def needs(self) -> Needs:
        return Needs(
            frozenset({"url"}),
            landings=() if "**" in str(self.url) else (self.url,),
            addresses=tuple((url, self.line) for url in addresses(self.url or [])),
        )

    def expected(self) -> str:
        return describe(self.url) + (f" with query {describe(self.query)}" if self.query else "")

    def rules_out(self, scope: Scope) -> frozenset[WrongState]:
        literals, states = addresses(self.url), set[WrongState]()
        if not {"/**", "**"}.intersection(literals):
            states |= {"other route", "lost query"}
        if scope.urls.site or not any(map(is_relative, literals)):
            states.add("other site")
        return frozenset(() if scope.negated else states)

    def values(self, scope: Scope) -> Iterable[Mapping[str, Any]]:
        url = scope.evidence.url.whole or ""
        return [{"url": Shown(spellings_of(url)), "query": query_of(url)}]

    def judge(self, scope: Scope) -> Finding:
        url = scope.evidence.url.whole
        if url is None:
            return self._unseen(scope.evidence.url.gap, scope)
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
