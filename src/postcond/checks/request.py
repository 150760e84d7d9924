"""What the browser sent, and how it was answered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from postcond._util.text import counted, listing
from postcond.checks.base import Cause, Finding, Needs, Scope, cause_of_status
from postcond.checks.base.happening import Happening, Occurrences
from postcond.effects.writes import show_request
from postcond.evidence import SeenRequest
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, every
from postcond.matching.requests import RequestPattern, fields_named, show_body
from postcond.matching.urls import addresses
from postcond.matching.values import Spec, describe, match, match_count
from postcond.schema.declared import about
from postcond.schema.errors import ContractError
from postcond.schema.matchers import Matcher, NumberMatcher, TextMatcher
from postcond.schema.shapes import (
    ANY_TEXT,
    BODY,
    COUNT,
    FIELDS,
    STATUS,
    Leaf,
    read_words,
    text_matching,
)
from postcond.schema.urls import URL

_METHOD = text_matching("method", Leaf(lambda value: read_words(value).strip().upper(), ANY_TEXT))
WATCH_FIRST = "record from before the action, as postcond.watch does"
_IDENTITY = ("method", "url")


@dataclass(frozen=True)
class Request(Happening):
    """The browser sent this request. Says nothing about what the server did beyond its answer."""

    kind = "request"
    short: ClassVar[str | None] = "url"

    url: TextMatcher | None = field(default=None, metadata=about(URL, "Its URL. Without ?, any query will do."))
    method: TextMatcher | None = field(default=None, metadata=about(_METHOD, "Its method. Default: any."))
    query: Matcher | None = field(default=None, metadata=about(FIELDS, "Some of its query parameters."))
    body: object = field(default=None, metadata=about(BODY, "Some fields of its JSON, form or multipart body."))
    status: NumberMatcher | None = field(default=None, metadata=about(STATUS, "Its status. Default: 200 to 399."))
    response: object = field(default=None, metadata=about(BODY, "Some fields of the response."))
    count: NumberMatcher | None = field(default=None, metadata=about(COUNT, "How many were sent, however answered."))

    def _validate(self) -> None:
        if self.url is None and self.method is None:
            raise ContractError("say which request: give its url, its method or both")
        if isinstance(self.url, str) and self.url.partition(" ")[0] in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            method, _, url = self.url.partition(" ")
            raise ContractError(f"write the method apart: {{method: {method}, url: {url}}}", ("url",))

    @cached_property
    def _pattern(self) -> RequestPattern:
        return RequestPattern(self.url, self.method, self.query, self.body, self.status, self.response, self.count)

    def needs(self) -> Needs:
        return Needs(
            frozenset({"network"}),
            requests=(self._pattern,),
            body_fields=fields_named(self.body, self.response),
            addresses=tuple((url, self.line) for url in addresses(self.url or [])),
            rests_on_absence=self.count is not None,
        )

    def expected(self) -> str:
        method = self.method if isinstance(self.method, str) else describe(self.method) if self.method else "a request"
        words = [method, *([describe(self.url)] if self.url is not None else [])]
        named = [(key, getattr(self, key)) for key in ("query", "body", "status", "response", "count")]
        return ", ".join([" ".join(words), *(f"{key} {describe(spec)}" for key, spec in named if spec is not None)])

    def _rated(self, scope: Scope, requests: Sequence[SeenRequest]) -> Iterator[tuple[int, Verdict, Verdict]]:
        """For each request that may be the one meant: its place, how well it matches as sent, and in all."""
        urls = self._pattern.comparer(scope.urls)
        for place, request in enumerate(requests):
            sent = every(verdict for _, verdict in self._pattern.as_sent(request, urls))
            if sent is not FAILED:
                answered = self._pattern.as_answered(request, by_default=not scope.negated)
                yield place, sent, every([sent, *(verdict for _, verdict in answered)])

    def occurrences(self, scope: Scope) -> Occurrences:
        network, gap = scope.evidence.network.read()
        rated = list(self._rated(scope, network.requests)) if network else []
        certain = [place for place, _, verdict in rated if verdict is VERIFIED]
        possible = [place for place, _, verdict in rated if verdict is not FAILED]
        return Occurrences(certain, possible, not gap)

    def judge(self, scope: Scope) -> Finding:
        network, gap = scope.evidence.network.read()
        if network is None:
            return self._unseen(gap, scope, WATCH_FIRST)
        rated = list(self._rated(scope, network.requests))

        def tally(spec: Spec, verdicts: Sequence[Verdict]) -> Verdict:
            return match_count(spec, verdicts.count(VERIFIED), None if gap else len(verdicts) - verdicts.count(FAILED))

        verdict = tally({"$min": 1}, [whole for _, _, whole in rated])
        if self.count is not None:
            # An order sent twice went out twice, whatever the second answer was. `count: 0` with a status or a
            # response asks about those alone, as in "no request was answered 500".
            if match(self.count, 0) is VERIFIED and (self.status is not None or self.response is not None):
                verdict = tally(self.count, [whole for _, _, whole in rated])
            else:
                answered = VERIFIED if match(self.count, 0) is VERIFIED else verdict
                verdict = every([tally(self.count, [sent for _, sent, _ in rated]), answered])
        rated.sort(key=lambda one: (VERIFIED, UNRESOLVED, FAILED).index(one[2]))
        meant = [network.requests[place] for place, _, _ in rated]
        observed = listing(map(self._show, meant), 3) if meant else "no such request"
        if meant and (self.count is not None or len(meant) > 1):
            observed = f"{counted(len(meant), 'request')}: {observed}"
        if verdict is UNRESOLVED:
            if any(request.state == "pending" for request in meant):
                return self._finding(verdict, observed, cause=Cause.STILL_LOADING)
            observed, fix = (f"{observed}, but {gap}", WATCH_FIRST) if gap else (observed, None)
            return self._finding(verdict, observed, fix=fix, cause=Cause.EVIDENCE_MISSING)
        if meant or verdict is VERIFIED or scope.negated:
            return self._finding(verdict, observed, cause=cause_of_status(meant[0].status) if meant else None)
        return self._finding(verdict, observed, nearest=self._nearest(scope, network.requests))

    def _show(self, request: SeenRequest) -> str:
        bodies = [("body", self.body, request.body), ("response", self.response, request.response)]
        details = [f"{key} {show_body(spec, body)}" for key, spec, body in bodies if spec is not None]
        return show_request(request) + (f" ({'; '.join(details)})" if details else "")

    def _nearest(self, scope: Scope, requests: Sequence[SeenRequest]) -> str | None:
        urls = self._pattern.comparer(scope.urls)
        misses = []
        for request in reversed(requests):
            wrong = [aspect for aspect, verdict in self._pattern.as_sent(request, urls) if verdict is FAILED]
            if "url" not in wrong or (request.writes and "method" not in wrong):
                misses.append((sum(10 if aspect in _IDENTITY else 1 for aspect in wrong), wrong, request))
        if not misses:
            return None
        _, wrong, request = min(misses, key=lambda miss: miss[0])
        return f"{self._show(request)}: another {' and '.join(wrong)}"
