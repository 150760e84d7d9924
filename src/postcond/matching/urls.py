"""When two addresses are the same page. Parsing is WHATWG's, as in a browser; the rest is the contract's rule."""

import fnmatch
import ipaddress
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, unquote_plus

import ada_url

from postcond._util.text import CUT, MASKED, is_partial, listing, quote
from postcond.evidence.bodies import fields
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, every, holds, negate, some
from postcond.matching.values import Mode, Spec, match
from postcond.matching.vocabulary.causes import LOGIN
from postcond.matching.vocabulary.urls import SHARED_SECOND_LEVELS, TRACKING_PARAMETERS

ANY_ORIGIN = "http://origin.invalid"

_CREDENTIALS = re.compile(r"^(\w+://)[^/?#]*@")
_VALUE = re.compile(r"(?<==)[^&#]+|(?<=[?#])[^&#=]*/[^&#]*")
_QUERY_MARK = re.compile(r"[?&=#]")
_QUERY_SYNTAX = re.compile(r"\\\?|\[[^\]]*\?|[&#]|(?<![?<])=")


class Rule(NamedTuple):
    """A `UrlRule` with every setting decided. A flag is true where the difference is ignored."""

    trailing_slash: bool = False
    repeated_slashes: bool = False
    path_case: bool = False
    percent_encoding: bool = True
    query_order: bool = True
    other_params: bool = False
    tracking: tuple[str, ...] = TRACKING_PARAMETERS
    ignored: tuple[str, ...] = ()
    fragment: str = "route"


class Parts(NamedTuple):
    """A parsed URL. The query and the fragment have no `?` or `#` before them."""

    origin: str
    host: str
    path: str
    query: str
    fragment: str
    href: str


@lru_cache(maxsize=4096)
def parse(url: str, base: str | None = None) -> Parts | None:
    """None if a browser would not take it for a URL."""
    try:
        parsed = ada_url.URL(url, base)
    except ValueError:
        return None
    origin = f"{parsed.protocol}//{parsed.host}"
    return Parts(origin, parsed.hostname, parsed.pathname, parsed.search[1:], parsed.hash[1:], parsed.href)


def query_of(url: str) -> dict[str, Any]:
    """The query's fields. Those after a hash route are part of it too."""
    parts = parse(url)
    if parts is None:
        return {}
    queries = [parts.query, parts.fragment.partition("?")[2] if _is_route(parts.fragment) else ""]
    return fields(pair for query in queries for pair in parse_qsl(query, keep_blank_values=True))


def after_the_host(url: str) -> str:
    """The path, query and fragment of a whole URL, as they are written."""
    return url.split("/", 3)[-1]


def site_of(url: str) -> str | None:
    """The registrable domain, judged by its shape alone. It errs towards calling two hosts one site."""
    parts = parse(url)
    if parts is None or not parts.host:
        return None
    try:
        return str(ipaddress.ip_address(parts.host.strip("[]")))
    except ValueError:
        labels = parts.host.rstrip(".").split(".")
    shared = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in SHARED_SECOND_LEVELS
    return ".".join(labels[-3 if shared else -2 :])


def is_relative(url: str) -> bool:
    """It needs a base to be a URL."""
    return parse(url) is None


def addresses(spec: Spec) -> list[str]:
    """The literal URLs in a matcher."""
    if isinstance(spec, dict):
        return addresses([operand for key, operand in spec.items() if key in ("$eq", "$one_of", "$not")])
    return [url for part in spec for url in addresses(part)] if isinstance(spec, list) else [spec]


@dataclass(frozen=True)
class Comparer:
    """Compares expected URLs with seen ones, for one contract."""

    site: str | None = None
    rule: Rule = Rule()  # noqa: RUF009 - a tuple
    any_query: bool = False
    """An expected URL without `?` leaves the query unchecked, as a request's does."""
    apart: Collection[str] = ()
    """Parameters that a `query` matcher answers for."""
    any_origin: bool = False
    """`$contains` and `$pattern` are not held to the site's origin, as for the URLs that a contract ignores."""

    def match(self, spec: Spec, url: str) -> Verdict:
        """Whether a URL meets a matcher."""
        if isinstance(spec, str):
            return self.same(spec, url)
        ignore_case = bool(spec.get("$ignore_case"))
        operators = ((key, operand) for key, operand in spec.items() if key != "$ignore_case")
        return every(self._apply(key, operand, url, ignore_case) for key, operand in operators)

    def same(self, expected: str, url: str) -> Verdict:
        """Whether a URL is the expected one, by the rule."""
        return every(verdict for _, verdict in self._aspects(expected, url))

    def differing(self, expected: str, url: str) -> list[str]:
        """Which of origin, path, query and fragment differ."""
        return [aspect for aspect, verdict in self._aspects(expected, url) if verdict is FAILED]

    def explain(self, expected: str, url: str) -> str | None:
        """The difference in words, when it is small enough to be worth pointing at."""
        for setting in ("trailing_slash", "repeated_slashes", "path_case", "percent_encoding", "query_order"):
            lenient: dict[str, Any] = {setting: True}
            if replace(self, rule=self.rule._replace(**lenient)).same(expected, url) is VERIFIED:
                return f"only the {setting.replace('_', ' ')} differs; url_rule: {{{setting}: ignore}} would allow it"
        differing = self.differing(expected, url)
        if differing == ["query"]:
            wanted, seen = query_of(self.resolve(expected)), query_of(url)
            names = [name for name in {**wanted, **seen} if not self.ignores(name)]
            changes = (_change(name, wanted, seen) for name in names if wanted.get(name) != seen.get(name))
            return f"only the query differs: {listing(changes)}"
        return f"only the {differing[0]} differs" if len(differing) == 1 and differing != ["path"] else None

    def resolve(self, expected: str) -> str:
        """An expected URL, made absolute."""
        parts = parse(expected, self.site or ANY_ORIGIN)
        return parts.href if parts else expected

    def _apply(self, key: str, operand: Spec, url: str, ignore_case: bool) -> Verdict:
        def inner(spec: Spec) -> Verdict:
            if not ignore_case:
                return self.match(spec, url)
            return self.match({"$ignore_case": True, **(spec if isinstance(spec, dict) else {"$eq": spec})}, url)

        if key == "$one_of":
            return some(map(inner, operand))
        if key == "$not":
            return negate(inner(operand))
        if key in ("$pattern", "$contains"):
            return self._loosely(key, operand, url, ignore_case)
        return match({key: operand, "$ignore_case": ignore_case}, url, Mode(equal=self.same))

    def _loosely(self, key: str, operand: str, url: str, ignore_case: bool) -> Verdict:
        """`$contains` or `$pattern`. Either can be met by the wrong part of a URL, as in `/login?next=/orders/42`.

        To learn which part met it, we spoil one part at a time and try again.
        """
        url = _CREDENTIALS.sub(r"\1", url)
        parts, site = parse(url), parse(self.site) if self.site else None
        if parts is None:
            return FAILED
        is_abroad = site is not None and site.origin != parts.origin and not self.any_origin
        is_local = key == "$pattern" and operand.lstrip("^(?:").startswith(("/", r"\/"))
        if is_local and is_abroad:
            return FAILED

        def meets(text: str) -> Verdict:
            forms = [text, text.partition("?")[0]] if self.any_query and key == "$pattern" else [text]
            return some(match({key: operand, "$ignore_case": ignore_case}, form) for form in forms)

        local = parts.href.removeprefix(parts.origin)
        verdict = meets(local if is_local else url)
        if verdict is not VERIFIED or not parts.host:
            return verdict
        origin = "" if is_local else parts.origin
        page, rest = _page_and_rest(parts)
        if rest and meets(origin + page) is not VERIFIED and meets(f"{origin}/\0{rest}") is VERIFIED:
            # The path plays no part. That is right unless what matched is the address of another page.
            is_in_a_value = meets(origin + page + _VALUE.sub(lambda found: _escaped(found[0]), rest)) is FAILED
            names_a_parameter = (_QUERY_SYNTAX if key == "$pattern" else _QUERY_MARK).search(operand)
            if is_in_a_value:
                return UNRESOLVED if names_a_parameter else FAILED
            # A login page may name where it leads by a bare word.
            if not names_a_parameter and LOGIN.search(page):
                return UNRESOLVED
        # On another origin, the matcher has to name the host to its end. Otherwise it may or may not mean this one.
        elsewhere = parts.origin.replace(parts.host, f"{parts.host.rpartition('.')[0]}.invalid")
        return UNRESOLVED if is_abroad and meets(elsewhere + page + rest) is not FAILED else VERIFIED

    def _aspects(self, expected: str, url: str) -> list[tuple[str, Verdict]]:
        want, seen = parse(expected, self.site or ANY_ORIGIN), parse(url)
        if want is None or seen is None:
            return [("path", UNRESOLVED if is_partial(expected + url) else FAILED)]
        aspects = [("origin", holds(want.origin in (seen.origin, ANY_ORIGIN)))]
        if url.endswith(CUT):
            return [*aspects, ("path", UNRESOLVED)]
        aspects.append(("path", self._same_path(want.path, seen.path)))
        if not self.any_query or "?" in expected:
            aspects.append(("query", self._same_query(want.query, seen.query)))
        if not self.any_query:
            aspects.append(("fragment", self._same_fragment(want.fragment, seen.fragment)))
        return aspects

    def _same_path(self, want: str, seen: str) -> Verdict:
        return _same_segments(_segments(want, self.rule, True), _segments(seen, self.rule, False))

    def _same_query(self, want: str, seen: str) -> Verdict:
        wanted, got = self._pairs(want), self._pairs(seen)
        if self.rule.other_params:
            names = {name for name, _ in wanted}
            got = [pair for pair in got if pair[0] in names]
        if [name for name, _ in wanted] != [name for name, _ in got]:
            return FAILED
        return every(_same_part(one, other) for (_, one), (_, other) in zip(wanted, got, strict=True))

    def _same_fragment(self, want: str, seen: str) -> Verdict:
        if self.rule.fragment == "ignore":
            return VERIFIED
        if self.rule.fragment == "compare" and not (_is_route(want) and _is_route(seen)):
            return _same_part(_decoded(want, self.rule), _decoded(seen, self.rule))
        (want_path, _, want_query), (path, _, query) = (
            (fragment.removeprefix("!") if _is_route(fragment) else "/").partition("?") for fragment in (want, seen)
        )
        return every([self._same_path(want_path, path), self._same_query(want_query, query)])

    def _pairs(self, query: str) -> list[tuple[str, str]]:
        pairs = []
        for item in filter(None, query.split("&")):
            name, equals, value = item.partition("=")
            if not self.ignores(unquote_plus(name)):
                if self.rule.percent_encoding:
                    pairs.append(
                        (_decoded(name.replace("+", " "), self.rule), _decoded(value.replace("+", " "), self.rule))
                    )
                else:
                    pairs.append((name, equals + value))
        return sorted(pairs) if self.rule.query_order else pairs

    def ignores(self, name: str) -> bool:
        """Whether a parameter of this name is left out of comparisons."""
        return name in self.apart or _is_ignored(name, self.rule.tracking, self.rule.ignored)


def _page_and_rest(parts: Parts) -> tuple[str, str]:
    """The path with any hash route, which say what page it is; and the query with any other fragment."""
    query, fragment = f"?{parts.query}" * bool(parts.query), f"#{parts.fragment}" * bool(parts.fragment)
    if not _is_route(parts.fragment):
        return parts.path, query + fragment
    route, mark, route_query = fragment.partition("?")
    return parts.path + route, query + mark + route_query


def _escaped(value: str) -> str:
    """With the marks that would make it read as a URL of its own written another way."""
    return re.sub(r"[/?=]", lambda found: f"%{ord(found[0]):02X}", value)


def _change(name: str, wanted: dict[str, Any], seen: dict[str, Any]) -> str:
    if name not in seen:
        return f"{quote(name)} is missing"
    if name not in wanted:
        return f"{quote(name)} was not expected"
    return f"{quote(name)} is {quote(seen[name])}, not {quote(wanted[name])}"


@lru_cache(maxsize=4096)
def _is_ignored(name: str, tracking: tuple[str, ...], ignored: tuple[str, ...]) -> bool:
    return any(_glob(glob.split("*"), name.lower()) for glob in tracking) or any(
        _glob(glob.split("*"), name) for glob in ignored
    )


def _glob(pieces: Sequence[str], text: str) -> bool:
    literal = ("".join(f"[{char}]" if char in "*?[" else char for char in piece) for piece in pieces)
    return fnmatch.fnmatchcase(text, "*".join(literal))


def _is_route(fragment: str) -> bool:
    return fragment.startswith(("/", "!"))


def _decoded(text: str, rule: Rule) -> str:
    # Bytes that are not UTF-8 must stay apart: %FF is not %FE.
    return unquote(text, errors="surrogateescape") if rule.percent_encoding else text


_Segment = tuple[str, ...]
"""The literal pieces of a path segment, with a wildcard between each two."""
_ANY_DEPTH: _Segment = ("", "", "")


@lru_cache(maxsize=4096)
def _segments(path: str, rule: Rule, wildcards: bool) -> tuple[_Segment, ...]:
    raw = path.split("/")
    if rule.repeated_slashes:
        raw = raw[:1] + [segment for segment in raw[1:-1] if segment] + raw[1:][-1:]
    if rule.trailing_slash and len(raw) > 1 and not raw[-1]:
        raw.pop()
    pieces = ([_decoded(piece, rule) for piece in (segment.split("*") if wildcards else [segment])] for segment in raw)
    return tuple(tuple(piece.casefold() if rule.path_case else piece for piece in segment) for segment in pieces)


def _same_segments(want: Sequence[_Segment], seen: Sequence[_Segment]) -> Verdict:
    if _ANY_DEPTH not in want:
        return every(map(_same_segment, want, seen)) if len(want) == len(seen) else FAILED
    # reach[n] is the verdict for the expected segments so far against the first n seen ones.
    reach = [VERIFIED] + [FAILED] * len(seen)
    for segment in want:
        if segment == _ANY_DEPTH:
            for index in range(1, len(reach)):
                reach[index] = some(reach[index - 1 : index + 1])
        else:
            reach = [FAILED, *(every([v, _same_segment(segment, got)]) for v, got in zip(reach, seen, strict=False))]
    return reach[-1]


def _same_segment(want: _Segment, seen: _Segment) -> Verdict:
    if len(want) == 1:
        return _same_part(want[0], seen[0])
    if seen[0] and _glob(want, seen[0]):
        return VERIFIED
    return UNRESOLVED if _is_lost(seen[0]) else FAILED


def _is_lost(part: str) -> bool:
    return MASKED in (unquote(part) if "%" in part else part)


def _same_part(want: str, seen: str) -> Verdict:
    return UNRESOLVED if _is_lost(want) or _is_lost(seen) else holds(want == seen)


def spellings_of(url: str) -> list[str]:
    """The forms of a URL that a pattern may have met: whole or from its path on, with its query or without."""
    local = parts.href.removeprefix(parts.origin) if (parts := parse(url)) else url
    return [url, local, url.partition("?")[0], local.partition("?")[0]]
