"""One visit to a page, and all the clues that it offers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from postcond.checks.base import Finding
from postcond.contract import Contract, load
from postcond.evidence import Evidence
from postcond.evidence.verdict import UNRESOLVED, VERIFIED
from postcond.learn import content_clues, identity_clues, row_clues
from postcond.learn.clue import CONTENT_KINDS, Clue, Written, clue, phrase
from postcond.learn.layout import Page
from postcond.learn.lists import Lists
from postcond.matching.urls import parse


@dataclass
class Visit:
    """A page as it was seen once, on which checks can be tried."""

    name: str
    page: Page
    clues: list[Clue] = field(default_factory=list)
    params: dict[str, str] = field(default_factory=dict)
    evidence: Evidence = field(default_factory=Evidence)
    """What clues are tried on."""

    @property
    def site(self) -> str | None:
        """The page's origin, if it came over HTTP."""
        parts = parse(self.page.evidence.url.whole or "")
        return parts.origin if parts and parts.origin.startswith("http") else None

    def contract(self, checks: list[Written], params: Mapping[str, str] | None = None) -> Contract:
        """A contract of these checks, for this visit's site and parameters."""
        return load({"expect": checks, **({"site": self.site} if self.site else {})}, params or self.params)

    def finding(self, check: Written) -> Finding:
        contract = self.contract([check])
        return contract.expect[0].judge(contract.scope(self.evidence))

    def meets(self, check: Written) -> bool:
        """Whether it holds here. An absence that a cut survey cannot prove counts as holding; a live look follows."""
        verdict = self.finding(check).verdict
        return verdict is VERIFIED or (verdict is UNRESOLVED and check.keys() <= {"not", "clear_of"})


def visit_of(name: str, page: Page) -> Visit:
    """A visit with all the clues that it offers. They have not been tried yet."""
    heading = identity_clues.main_heading(page)
    node = heading.node if heading else None
    lists = Lists(page, node)
    clues = [
        *identity_clues.url_clues(page),
        *identity_clues.title_clues(page),
        *identity_clues.heading_clues(page, heading),
        *identity_clues.choice_clues(page, lists),
        *identity_clues.action_clues(page, lists),
        *row_clues.own_row_clues(page, lists),
        *content_clues.field_clues(page, lists),
        *content_clues.text_clues(page, lists, node),
    ]
    clues += content_clues.notice_clues(page, lists, clues)
    if not page.is_record or not any(one.kind in CONTENT_KINDS for one in clues):
        clues += row_clues.list_clues(page, lists)
    if not any(one.kind in {"heading", *CONTENT_KINDS} for one in clues):
        texts = filter(None, (phrase(page, line.text) for line in page.lines if page.is_fixture(line)))
        clues += [clue("prose:0", "The page says little else.", {"text": text}) for text in texts][:1]
    return Visit(name, page, clues, evidence=page.evidence)
