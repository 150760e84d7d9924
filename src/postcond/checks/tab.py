"""The run's other tabs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, cast

from msgspec.structs import replace

from postcond._util.text import listing, quote
from postcond.checks.base import Check, Finding, Needs, Scope, findings_in_turn
from postcond.checks.base.listed import Listed
from postcond.checks.base.nesting import OF_A_PAGE, ONE_OR_MORE_CHECKS, on_page, refuse_others
from postcond.evidence import Evidence, SeenTab, Signal
from postcond.evidence.verdict import FAILED, VERIFIED, Verdict, every
from postcond.matching.shown import Shown
from postcond.matching.urls import Comparer, addresses, spellings_of
from postcond.matching.values import describe
from postcond.schema.declared import about
from postcond.schema.errors import ContractError
from postcond.schema.matchers import NumberMatcher, TextMatcher
from postcond.schema.shapes import COUNT, FLAG, TEXT
from postcond.schema.urls import URL


@dataclass(frozen=True)
class Tab(Listed):
    """One of the run's tabs has this address or title, and shows what `expect` asks for."""

    kind = "tab"
    noun = "tab"
    capturable = frozenset({"url", "title"})
    fix = "only postcond.watch can tell which tabs are new"
    short: ClassVar[str | None] = "url"

    url: TextMatcher | None = field(default=None, metadata=about(URL, "Its address."))
    title: TextMatcher | None = field(default=None, metadata=about(TEXT, "Its title."))
    new: bool | None = field(default=None, metadata=about(FLAG, "It was opened during the step."))
    count: NumberMatcher | None = field(default=None, metadata=about(COUNT, "How many. Default: 1 or more."))
    expect: Sequence[Check] | Check | None = field(
        default=None, metadata=about(ONE_OR_MORE_CHECKS, "Checks on its page.")
    )

    @property
    def _checks(self) -> Sequence[Check]:
        return cast(Sequence[Check], self.expect or ())

    def children(self) -> Iterator[tuple[Check, bool]]:
        return ((check, False) for check in self._checks)

    def expected(self) -> str:
        if not self._checks:
            return super().expected()
        which = {"url": self.url, "title": self.title, "new": self.new, "count": self.count}
        details = ", ".join(f"{key} {describe(spec)}" for key, spec in which.items() if spec is not None)
        return f"a tab{f' with {details}' if details else ''} that shows {listing(c.expected() for c in self._checks)}"

    def _validate(self) -> None:
        refuse_others(self.kind, self._checks, OF_A_PAGE)
        if all(value is None for value in (self.url, self.title, self.new, self.count, self.expect)):
            raise ContractError("say which tab: give its url, its title, new or a count")

    def needs(self) -> Needs:
        return Needs(
            frozenset({"tabs"}),
            addresses=tuple((url, self.line) for url in addresses(self.url or [])),
            rests_on_absence=self.count is not None,
            other_tabs=(self._is_meant,) if self._checks else (),
        )

    def _is_meant(self, tab: SeenTab, urls: Comparer) -> Verdict:
        address = VERIFIED if self.url is None else urls.match(self.url, tab.url)
        return every([address, *(verdict for _, verdict in self._given(title=tab.title, new=tab.new))])

    def judge(self, scope: Scope) -> Finding:
        finding = super().judge(scope)
        tabs = [tab for tab in scope.evidence.tabs.so_far or () if self._is_meant(tab, scope.urls) is not FAILED]
        for tab in tabs if self._checks else ():
            parts = self._on_its_page(tab, scope)
            if every(part.verdict for part in parts) is finding.verdict:
                return replace(finding, observed=self._show(tab), parts=parts)
        return finding

    def _on_its_page(self, tab: SeenTab, scope: Scope) -> list[Finding]:
        unread = Evidence.of_outage("that tab was not read")
        page = scope.evidence if tab.own else unread if tab.look is None else scope.evidence.other_tabs[tab.look]
        first = scope.evidence.before
        earlier = [first, *first.other_tabs] if first else []
        before = next((one for one in earlier if one.url == page.url and (one is first) == tab.own), None)
        return findings_in_turn(self._checks, on_page(page, before, scope))

    def _entries(self, evidence: Evidence) -> Signal[list[SeenTab]]:
        return evidence.tabs

    def _aspects(self, entry: SeenTab, scope: Scope) -> Iterable[tuple[str, Verdict]]:
        if self.url is not None:
            yield "url", scope.urls.match(self.url, entry.url)
        yield from self._given(title=entry.title, new=entry.new)
        if self._checks and self._is_meant(entry, scope.urls) is not FAILED:
            yield "page", every(part.verdict for part in self._on_its_page(entry, scope))

    def _values(self, entry: SeenTab) -> Mapping[str, Any]:
        return {"url": Shown(spellings_of(entry.url)), "title": entry.title}

    def _show(self, entry: SeenTab) -> str:
        return f"a tab at {quote(entry.url, 200)}" + (f" titled {quote(entry.title)}" if self.title else "")
