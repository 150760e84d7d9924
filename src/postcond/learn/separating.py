"""The fewest further checks that reject the bad visits and keep the good ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

from postcond.checks.base import Finding
from postcond.evidence.verdict import FAILED, UNRESOLVED
from postcond.learn.clue import Clue, Written, clue, phrase, whole
from postcond.learn.generalising import params_in
from postcond.learn.identity_clues import address
from postcond.learn.layout import Page
from postcond.learn.visit import Visit
from postcond.matching.queries import STATES
from postcond.receipt.judge import judge

_MOST_TRIED = 400
_MOST_COMBINATIONS = 50_000
_WHY = "Tells the good visits from a bad one that the other checks let through."


def separate(chosen: Sequence[Clue], good: Sequence[Visit], bad: Sequence[Visit]) -> tuple[list[Clue], list[str]]:
    """The checks to add, and the names of the bad visits that nothing tells apart."""
    checks = [one.check for one in chosen]
    passing = [visit for visit in (_as_tried(one, checks, good[0]) for one in bad) if _passes(checks, visit)]
    if not passing:
        return [], []
    # For each set of bad visits that some check rejects, the first such check that all good visits meet.
    rejecting: dict[frozenset[int], Clue] = {}
    for one in (*good[0].clues, *_candidates(good[0].page, [visit.page for visit in passing])):
        rejected = frozenset(n for n, visit in enumerate(passing) if _rejects(visit.finding(one.check), one.check))
        if rejected and rejected not in rejecting and all(visit.meets(one.check) for visit in good):
            rejecting[rejected] = one
    covered = frozenset().union(*rejecting)
    added = [Clue(f"apart:{n}", rejecting[key].check, _WHY) for n, key in enumerate(_cover(covered, list(rejecting)))]
    # Another record is a right page for its own parameters, and a wrong one for those of the good visit.
    left = [replace(visit, params=good[0].params) for n, visit in enumerate(passing) if n not in covered]
    return added, [visit.name for visit in left if _passes(checks, visit)]


def _as_tried(visit: Visit, checks: Sequence[Written], first: Visit) -> Visit:
    template = next((url.get("is") if isinstance(url := c["url"], dict) else url for c in checks if "url" in c), "")
    address_now = visit.evidence.url.whole
    own = params_in(address(visit.page, address_now)[0], str(template)) if visit.site and address_now else None
    return replace(visit, params=first.params | (own or {}))


def _passes(checks: Sequence[Written], visit: Visit) -> bool:
    judgement = judge(visit.contract(list(checks)), visit.evidence)
    findings = zip(judgement.findings, checks, strict=False)
    return judgement.verdict is not FAILED and not any(_rejects(finding, check) for finding, check in findings)


def _rejects(finding: Finding, check: Written) -> bool:
    """What a survey of a large page lacks may lie beyond its end, but a live look would settle that."""
    is_unfound = finding.verdict is UNRESOLVED and not finding.blind and check.keys() <= {"text", "heading", "element"}
    return finding.verdict is FAILED or is_unfound


def _cover(everything: frozenset[int], sets: list[frozenset[int]]) -> list[frozenset[int]]:
    # Set cover: try groups from the smallest up, and when there are too many, take greedily whichever covers most.
    sets = [one for one in sets if not any(one < other for other in sets)]
    tries = (group for size in range(len(sets) + 1) for group in combinations(sets, size))
    for group in islice(tries, _MOST_COMBINATIONS):
        if frozenset().union(*group) == everything:
            return list(group)
    chosen: list[frozenset[int]] = []
    while left := everything.difference(*chosen):
        chosen.append(max(sets, key=lambda one: len(one & left)))
    return chosen


def _candidates(good: Page, bad: Sequence[Page]) -> Iterator[Clue]:
    """What the good page has and a bad one lacks, then the reverse. Nothing volatile: any two visits differ in that."""
    facts = list(_facts(good))
    others = [list(_facts(page)) for page in bad]
    lacking = (fact for fact in facts if any(fact not in other for other in others))
    extra = ({"not": fact} for other in others for fact in other if fact not in facts)
    for check in (*islice(lacking, _MOST_TRIED), *islice(extra, _MOST_TRIED)):
        yield clue("apart", _WHY, check)


def _facts(page: Page) -> Iterator[Written]:
    order = {"content": 0, "notice": 1, "shell": 2}
    for line in sorted(page.lines, key=lambda line: order[page.area(line.node)]):
        is_bare_count = line.text.replace(",", "").isdigit() and page.area(line.node) != "content"
        if (text := phrase(page, line.text)) and page.is_fixture(line) and not is_bare_count:
            yield {"text": text}
    for element in page.elements:
        if (
            element.role != "generic"
            and (name := whole(page, element.name))
            and not page.depends_on_width(element.node)
        ):
            own = {"role": element.role, "name": name}
            states = {key: getattr(element, key) for key in STATES if key != "focused"}
            yield from ({"element": own | {key: value}} for key, value in states.items() if value is not None)
            if element.values and not element.secret and page.volatility.is_stable(element.values[0]):
                yield {"element": own | {"value": element.values[0]}}
    for node in page.nodes:
        marks = ((key, value) for key, value in node.data.items() if key != "data-testid" and value.isalpha())
        yield from ({"element": {"selector": f"[{key}={value}]"}} for key, value in marks)
