"""The run's other tabs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar

from postcond._util.text import quote
from postcond.checks.base import Needs, Scope
from postcond.checks.base.listed import Listed
from postcond.evidence import Evidence, SeenTab, Signal
from postcond.evidence.verdict import Verdict
from postcond.matching.urls import addresses
from postcond.schema.declared import about
from postcond.schema.errors import ContractError
from postcond.schema.matchers import NumberMatcher, TextMatcher
from postcond.schema.shapes import COUNT, FLAG, TEXT
from postcond.schema.urls import URL


@dataclass(frozen=True)
class Tab(Listed):
    """One of the run's tabs has this address or title. Says nothing about what that tab shows."""

    kind = "tab"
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

    def needs(self) -> Needs:
        return Needs(
            frozenset({"tabs"}),
            addresses=tuple((url, self.line) for url in addresses(self.url or [])),
            rests_on_absence=self.count is not None,
        )

    def _entries(self, evidence: Evidence) -> Signal[list[SeenTab]]:
        return evidence.tabs

    def _aspects(self, entry: SeenTab, scope: Scope) -> Iterable[tuple[str, Verdict]]:
        if self.url is not None:
            yield "url", scope.urls.match(self.url, entry.url)
        yield from self._given(title=entry.title, new=entry.new)

    def _show(self, entry: SeenTab) -> str:
        return f"a tab at {quote(entry.url, 200)}" + (f" titled {quote(entry.title)}" if self.title else "")
