"""What happened around the page: downloads, other tabs, the console and where its files came from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

from postcond._util.text import quote
from postcond.checks.address import cause_of_status
from postcond.checks.base import Cause, Scope
from postcond.checks.listed import Listed
from postcond.evidence import ConsoleMessage, Resource, SeenDownload, SeenTab
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, holds
from postcond.matching.values import match_count
from postcond.schema.declared import about
from postcond.schema.errors import ContractError
from postcond.schema.matchers import NumberMatcher, TextMatcher
from postcond.schema.shapes import ANY_TEXT, COUNT, FLAG, STATUS, TEXT, Leaf, Matching, choice, read_text, wrong
from postcond.schema.urls import URL


def _read_hash(value: object) -> str:
    digest = read_text(value).strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise wrong("a SHA-256 of 64 hex digits", value)
    return digest


def _either(name: str, options: Leaf) -> Matching:
    return Matching(name, options, ("$eq", "$one_of", "$not"))


SHA256 = Leaf(_read_hash, ANY_TEXT)
_LEVEL = _either("level", choice("level", "error", "warning", "info", "log", "debug", aliases={"warn": "warning"}))
_SOURCE = _either("source", choice("source", "network", "cache", "service_worker"))
_TYPE = _either("type", choice("type", "document", "data", "script", "style", "image", "other"))


@dataclass(frozen=True)
class Download(Listed):
    """A download that began during the step has finished."""

    kind = "download"
    signal = "downloads"
    noun = "finished download"
    fix = "use postcond.watch; over a CDP endpoint, sha256 also needs downloads=FOLDER"
    short: ClassVar[str | None] = "name"

    name: TextMatcher | None = field(default=None, metadata=about(TEXT, "The file name that the site gave."))
    size: NumberMatcher | None = field(default=None, metadata=about(COUNT, "Its size in bytes."))
    sha256: str | None = field(default=None, metadata=about(SHA256, "The hash of the saved file."))
    count: NumberMatcher | None = field(default=None, metadata=about(COUNT, "How many. Default: 1 or more."))

    def _aspects(self, entry: SeenDownload, scope: Scope) -> Iterable[tuple[str, Verdict]]:
        yield from self._given(name=entry.name)
        yield "ending", {"finished": VERIFIED, "running": UNRESOLVED, "cancelled": FAILED}[entry.state]
        if entry.state == "finished":
            yield from self._given(size=entry.size, sha256=entry.sha256)

    def _show(self, entry: SeenDownload) -> str:
        digest = f", sha256 {entry.sha256}" if entry.sha256 and self.sha256 else ""
        return f"{quote(entry.name)} ({entry.state}, {entry.size} bytes{digest})"


@dataclass(frozen=True)
class Tab(Listed):
    """One of the run's tabs has this address or title. Says nothing about what that tab shows."""

    kind = "tab"
    signal = "tabs"
    noun = "tab"
    fix = "only postcond.watch can tell which tabs are new"
    short: ClassVar[str | None] = "url"

    url: TextMatcher | None = field(default=None, metadata=about(URL, "Its address."))
    title: TextMatcher | None = field(default=None, metadata=about(TEXT, "Its title."))
    new: bool | None = field(default=None, metadata=about(FLAG, "It was opened during the step."))
    count: NumberMatcher | None = field(default=None, metadata=about(COUNT, "How many. Default: 1 or more."))

    def _validate(self) -> None:
        if all(value is None for value in (self.url, self.title, self.new, self.count)):
            raise ContractError("say which tab: give its url, its title, new or a count")

    def _aspects(self, entry: SeenTab, scope: Scope) -> Iterable[tuple[str, Verdict]]:
        if self.url is not None:
            yield "url", scope.urls.match(self.url, entry.url)
        yield from self._given(title=entry.title, new=entry.new)

    def _show(self, entry: SeenTab) -> str:
        return f"a tab at {quote(entry.url, 200)}" + (f" titled {quote(entry.title)}" if self.title else "")


@dataclass(frozen=True)
class Console(Listed):
    """The page logged this, or threw it and did not catch it."""

    kind = "console"
    signal = "console"
    noun = "console message"
    short: ClassVar[str | None] = "text"

    text: TextMatcher | None = field(default=None, metadata=about(TEXT, "The whole message; see $contains."))
    level: TextMatcher | None = field(default=None, metadata=about(_LEVEL, "An uncaught exception is an error."))
    count: NumberMatcher | None = field(default=None, metadata=about(COUNT, "How many. Default: 1 or more."))

    def _aspects(self, entry: ConsoleMessage, scope: Scope) -> Iterable[tuple[str, Verdict]]:
        return self._given(text=entry.text, level=entry.level)

    def _show(self, entry: ConsoleMessage) -> str:
        return f"{entry.level} {quote(entry.text)}"


@dataclass(frozen=True)
class Loaded(Listed):
    """The page in the tab loaded this. It may not be what the server would serve now: `http` checks that."""

    kind = "loaded"
    signal = "resources"
    noun = "loaded resource"
    fix = "watch the page load with postcond.watch"
    short: ClassVar[str | None] = "url"

    url: TextMatcher | None = field(default=None, metadata=about(URL, "Default, without type: the document itself."))
    type: TextMatcher | None = field(default=None, metadata=about(_TYPE, "data is fetch and XMLHttpRequest."))
    source: Literal["network", "cache", "service_worker"] | TextMatcher | None = field(
        default=None, metadata=about(_SOURCE, "Where its bytes came from.", "from")
    )
    status: NumberMatcher | None = field(default=None, metadata=about(STATUS, "Its status; 0 for no answer."))
    sha256: str | None = field(default=None, metadata=about(SHA256, "The hash of the bytes that the browser used."))

    def _validate(self) -> None:
        if all(value is None for value in (self.url, self.type, self.source, self.status, self.sha256)):
            raise ContractError("say what was loaded: give a url, a type, from, a status or a sha256")

    def _minds_gap(self) -> bool:
        # The browser remembers every failure, however many successes it has dropped.
        return self.status is None or match_count(self.status, 200, 399) is not FAILED

    def _is_about(self, entry: Resource, scope: Scope) -> Verdict:
        if self.url is not None:
            return replace(scope.urls, any_query=True).match(self.url, entry.url)
        return holds(self.type is not None or entry.type == "document")

    def _aspects(self, entry: Resource, scope: Scope) -> Iterable[tuple[str, Verdict]]:
        yield "url", self._is_about(entry, scope)
        yield from self._given(type=entry.type, source=entry.source, status=entry.status)
        if self.status is None and not scope.negated and entry.status is not None and entry.type != "document":
            yield "status", holds(200 <= entry.status < 400)
        if self.sha256:
            yield "sha256", holds(self.sha256 in entry.sha256) if entry.sha256 else UNRESOLVED

    def _show(self, entry: Resource) -> str:
        facts = [f"from the {entry.source.replace('_', ' ')}"] if entry.source else []
        facts += [f"status {entry.status}"] if entry.status is not None else []
        facts += [f"sha256 {entry.sha256[0]}"] if entry.sha256 else []
        return quote(entry.url, 200) + (f" ({', '.join(facts)})" if facts else "")

    def _cause(self, entry: Resource | None, wrong: Sequence[str]) -> Cause | None:
        if entry is None:
            return None
        return cause_of_status(entry.status) or (Cause.STALE if {"source", "sha256"} & set(wrong) else None)
