"""What the browser sent, and how it was answered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from postcond._util.text import counted, listing, quote
from postcond.checks import writes
from postcond.checks.address import cause_of_status
from postcond.checks.base import Cause, Check, Finding, Scope
from postcond.checks.order import Happening, Occurrences
from postcond.evidence import Body, SeenRequest
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, every, holds
from postcond.matching.urls import Comparer, query_of
from postcond.matching.values import AS_TEXT, PLAIN, Spec, describe, field_name, match, match_count
from postcond.schema.declared import about
from postcond.schema.errors import ContractError
from postcond.schema.matchers import Matcher, NumberMatcher, TextMatcher
from postcond.schema.shapes import ANY_TEXT, BODY, COUNT, FIELDS, STATUS, Leaf, choice, read_words, text_matching
from postcond.schema.urls import URL

_METHOD = text_matching("method", Leaf(lambda value: read_words(value).strip().upper(), ANY_TEXT))
_WATCH_FIRST = "record from before the action, as postcond.watch does"
_IDENTITY = ("method", "url")


def match_body(spec: Spec, body: Body | None) -> Verdict:
    if body is None:
        return UNRESOLVED
    if body.kind == "none":
        return match(spec, {} if isinstance(spec, dict) and spec.get("$eq") == {} else "", AS_TEXT)
    return match(spec, body.value, PLAIN if body.kind == "json" else AS_TEXT)


def show_body(spec: Spec, body: Body | None) -> str:
    """The part of a body that a matcher is about."""
    if body is None or body.kind == "none":
        return "not recorded" if body is None else "empty"
    value = body.value
    if isinstance(value, dict) and isinstance(spec, dict):
        named = {name: value[name] for name in map(field_name, spec) if name in value}
        return quote(named) if named else f"one with the fields {quote(list(value))}"
    return quote(value)


@dataclass(frozen=True)
class Request(Happening):
    """The browser sent this request. Says nothing about what the server did beyond its answer."""

    kind = "request"
    signal = "network"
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

    def _expected(self) -> str:
        method = self.method if isinstance(self.method, str) else describe(self.method) if self.method else "a request"
        words = [method, *([describe(self.url)] if self.url is not None else [])]
        named = [(key, getattr(self, key)) for key in ("query", "body", "status", "response", "count")]
        return ", ".join([" ".join(words), *(f"{key} {describe(spec)}" for key, spec in named if spec is not None)])

    def _as_sent(self, request: SeenRequest, urls: Comparer) -> Iterator[tuple[str, Verdict]]:
        if self.method is not None:
            yield "method", match(self.method, request.method)
        elif request.type == "preflight":
            yield "method", FAILED
        if self.url is not None:
            yield "url", urls.match(self.url, request.url)
        if self.query is not None:
            yield "query", match(self.query, query_of(request.url), AS_TEXT)
        if self.body is not None:
            yield "body", match_body(self.body, request.body)

    def _as_answered(self, request: SeenRequest, by_default: bool) -> Iterator[tuple[str, Verdict]]:
        """`by_default` demands a success where no status is named."""
        if request.status is None and (by_default or self.status is not None or self.response is not None):
            # The server may yet answer a request in flight, and may have acted on one that was given up.
            failed = match(self.status, 0) if self.status is not None else FAILED
            yield "status", failed if request.state == "failed" else UNRESOLVED
            return
        if self.status is not None:
            yield "status", match(self.status, request.status)
        elif by_default:
            yield "status", holds(writes.has_succeeded(request))
        if self.response is not None:
            yield "response", match_body(self.response, request.response)

    def _urls(self, scope: Scope) -> Comparer:
        return replace(scope.urls, any_query=True, apart=[field_name(key) for key in self.query or ()])

    def _is_about(self, request: SeenRequest, scope: Scope) -> Verdict:
        """Whether this is the request meant, whatever became of it."""
        return every(verdict for _, verdict in self._as_sent(request, self._urls(scope)))

    def _rated(self, scope: Scope, requests: Sequence[SeenRequest]) -> Iterator[tuple[int, Verdict, Verdict]]:
        """For each request that may be the one meant: its place, how well it matches as sent, and in all."""
        urls = self._urls(scope)
        for place, request in enumerate(requests):
            sent = every(verdict for _, verdict in self._as_sent(request, urls))
            if sent is not FAILED:
                answered = self._as_answered(request, by_default=not scope.negated)
                yield place, sent, every([sent, *(verdict for _, verdict in answered)])

    def _occurrences(self, scope: Scope) -> Occurrences:
        network = scope.evidence.network
        rated = list(self._rated(scope, network.requests)) if network else []
        certain = [place for place, _, verdict in rated if verdict is VERIFIED]
        possible = [place for place, _, verdict in rated if verdict is not FAILED]
        return Occurrences(certain, possible, network is not None and network.gap is None)

    def _judge(self, scope: Scope) -> Finding:
        network = scope.evidence.network
        if network is None:
            return self._missing(scope, fix=_WATCH_FIRST)
        rated = list(self._rated(scope, network.requests))

        def tally(spec: Spec, verdicts: Sequence[Verdict]) -> Verdict:
            return match_count(
                spec, verdicts.count(VERIFIED), None if network.gap else len(verdicts) - verdicts.count(FAILED)
            )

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
            observed, fix = (f"{observed}, but {network.gap}", _WATCH_FIRST) if network.gap else (observed, None)
            return self._finding(verdict, observed, fix=fix, cause=Cause.EVIDENCE_MISSING)
        if meant or verdict is VERIFIED or scope.negated:
            return self._finding(verdict, observed, cause=cause_of_status(meant[0].status) if meant else None)
        return self._finding(verdict, observed, nearest=self._nearest(scope, network.requests))

    def _show(self, request: SeenRequest) -> str:
        bodies = [("body", self.body, request.body), ("response", self.response, request.response)]
        details = [f"{key} {show_body(spec, body)}" for key, spec, body in bodies if spec is not None]
        return writes.show(request) + (f" ({'; '.join(details)})" if details else "")

    def _nearest(self, scope: Scope, requests: Sequence[SeenRequest]) -> str | None:
        urls = self._urls(scope)
        misses = []
        for request in reversed(requests):
            wrong = [aspect for aspect, verdict in self._as_sent(request, urls) if verdict is FAILED]
            if "url" not in wrong or (request.writes and "method" not in wrong):
                misses.append((sum(10 if aspect in _IDENTITY else 1 for aspect in wrong), wrong, request))
        if not misses:
            return None
        _, wrong, request = min(misses, key=lambda miss: miss[0])
        return f"{self._show(request)}: another {' and '.join(wrong)}"


@dataclass(frozen=True)
class NoOtherWrites(Check):
    """Every same-site write is one that a `request` check of this contract asks for."""

    kind = "no_other_writes"
    signal = "network"
    short: ClassVar[str | None] = "is"
    only_short: ClassVar[bool] = True

    on: bool = field(default=True, metadata=about(choice("value", True), "Always true.", "is"))

    def _write(self) -> bool:
        return True

    def _rests_on_absence(self) -> bool:
        return True

    def _expected(self) -> str:
        return "no write beyond the requests asked for"

    def _judge(self, scope: Scope) -> Finding:
        network = scope.evidence.network
        if network is None:
            return self._missing(scope, fix=_WATCH_FIRST)
        asked = [check for check in scope.wanted if isinstance(check, Request) and check.count != 0]
        sent = [request for request in network.requests if writes.is_write(request, scope)]
        fits = [{check._is_about(request, scope) for check in asked} for request in sent]
        if others := [request for request, fit in zip(sent, fits, strict=True) if fit <= {FAILED}]:
            return self._finding(FAILED, listing(map(writes.show, others), 3))
        if doubts := [request for request, fit in zip(sent, fits, strict=True) if VERIFIED not in fit]:
            observed = f"{writes.show(doubts[0])}, whose body was not recorded"
            return self._finding(UNRESOLVED, observed, cause=Cause.EVIDENCE_MISSING)
        if network.gap:
            return self._finding(
                UNRESOLVED, f"none seen, but {network.gap}", fix=_WATCH_FIRST, cause=Cause.EVIDENCE_MISSING
            )
        return self._finding(VERIFIED, f"{counted(len(sent), 'write')}, all asked for" if sent else "no write")
