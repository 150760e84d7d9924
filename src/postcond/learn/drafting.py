"""From visits to a draft. The logic is a generator that asks for looks, so sync and async callers share it."""

import os
import re
import time
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.text import MASKED, escape
from postcond.checks.base import Cause
from postcond.contract import Contract, load
from postcond.contract.params import literal
from postcond.effects.differences import lines_only_in
from postcond.evidence import Evidence
from postcond.evidence.journal import PageView
from postcond.evidence.verdict import VERIFIED
from postcond.learn import refusing
from postcond.learn.clue import CONTENT_KINDS, Clue
from postcond.learn.content_clues import values_left_out
from postcond.learn.draft import Draft, arrange, drafted
from postcond.learn.generalising import generalise
from postcond.learn.layout import Page
from postcond.learn.refusing import LearnError
from postcond.learn.separating import separate
from postcond.learn.trouble_clues import trouble_clues
from postcond.learn.visit import Visit, visit_of
from postcond.live.options import DEFAULTS, Options
from postcond.receipt import Receipt

Receipts: TypeAlias = Sequence[Receipt | str | os.PathLike[str]]
T = TypeVar("T")


class Trial(NamedTuple):
    """Asks for the receipt of a contract on the tab."""

    contract: Contract
    options: Options


class Afresh(NamedTuple):
    """Asks for a look at each address, loaded in a tab of our own."""

    addresses: Sequence[str]


Asking: TypeAlias = Generator[Trial | Afresh, Any, T]
Learning: TypeAlias = Asking[Draft]

# Cookies and storage are asked for so that their values are masked wherever the page shows them.
SURVEY = load(
    {
        "expect": [{"any": [{"clear_of": ["loading"]}, {"all": [{"cookie": "\0"}, {"storage": "\0"}]}]}],
        "guards": {"status": False, "error_page": False, "failed_write": False},
        "allow_already_held": True,
    }
)
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
_ONE_LOOK = Options(timeout=0, hold=0)


def from_receipts(good: Receipts, bad: Receipts) -> Draft:
    """A draft from stored visits alone."""
    if not good:
        raise InputError("give at least one good receipt")
    visits = _good_visits(good)
    return _draft(visits, _visits(bad, "bad"), [])[0]


def from_page(timeout: float | None, good: Receipts, bad: Receipts, first: Receipt | None = None) -> Learning:
    """`first` is a look that was taken already."""
    others, wrong = _good_visits(good), _visits(bad, "bad")
    deadline = time.monotonic() + (DEFAULTS["timeout"] if timeout is None else timeout)
    receipt = first if first is not None else (yield Trial(SURVEY, Options(timeout=timeout, survey=True)))
    while _is_worth_another_look(receipt) and (left := deadline - time.monotonic()) > 0:
        receipt = yield Trial(SURVEY, Options(timeout=left, hold=min(left, 0.25), survey=True))
    evidence = _as_seen(receipt.evidence.as_evidence())
    refusing.refuse_unfit(evidence)
    visit = visit_of("the page", Page(evidence))
    if restless := (yield from _restless_numbers(visit)):
        visit = visit_of("the page", Page(evidence, restless=restless))
    warnings = list(refusing.doubts(visit.page, visit.clues))

    # A second look leaves out whatever has changed meanwhile, and whatever the survey saw differently.
    if visit.clues:
        again = yield Trial(visit.contract([one.check for one in visit.clues]), _ONE_LOOK)
        refusing.refuse_unfit(replace(again.evidence.as_evidence(), survey=evidence.survey, signs=evidence.signs))
        visit.clues = [one for one, f in zip(visit.clues, again.findings, strict=False) if f.verdict is VERIFIED]
    draft, clues = _draft([visit, *others], wrong, warnings)

    final = yield Trial(visit.contract([one.check for one in clues]), Options(timeout=1, hold=0))
    if not final:
        raise LearnError(Cause.STILL_LOADING, f"the page changed while it was learned: {final.diagnosis.summary}")
    return draft


def _is_worth_another_look(receipt: Receipt) -> bool:
    evidence = receipt.evidence.as_evidence()
    return refusing.is_blank(evidence) or refusing.ran_out_of_time(evidence)


def view_of(page: Evidence) -> PageView | None:
    """What a fresh load showed."""
    journal = page.journal.so_far
    return journal.views[0] if journal and journal.views else None


def _restless_numbers(visit: Visit) -> Asking[set[str]]:
    """The numbers that differ between two fresh loads. One load is not enough: it may only lack the tab's own state."""
    url, lines = visit.evidence.url.whole or "", [line.text for line in visit.page.lines]
    if (
        not visit.site
        or MASKED in url
        or not any(one.kind in CONTENT_KINDS and re.search(r"\d", str(one.check)) for one in visit.clues)
    ):
        return set()
    first, second = map(view_of, (yield Afresh([url, url])))
    if first is None or second is None:
        return set()
    shapes = {
        _DIGITS.sub("0", text)
        for line in lines_only_in(second, first)
        for text in line.split("\t")
        if _DIGITS.search(text)
    }
    steady = {text for line in {*first.lines} & {*second.lines} for text in line.split("\t")}
    moving = (line for line in lines if line not in steady and any(_DIGITS.sub("0", line) in shape for shape in shapes))
    return {number for line in moving for number in _DIGITS.findall(line)}


def _draft(good: Sequence[Visit], bad: Sequence[Visit], warnings: list[str]) -> tuple[Draft, list[Clue]]:
    first = good[0]
    for visit in good:
        if visit.name != "the page":
            warnings += [f"{visit.name}: {doubt}" for doubt in refusing.doubts(visit.page, visit.clues)]
            visit.clues = [one for one in visit.clues if visit.meets(one.check)]
    clues = arrange([*generalise(good), *trouble_clues([visit.page for visit in good])])
    if not any(one.kind not in ("signs", "data") for one in clues):
        raise LearnError(Cause.OTHER, "the good visits have nothing in common that identifies a page")
    added, alike = separate(clues, good, bad)
    clues = arrange([*clues, *added]) if len(clues) + len(added) <= 12 else [*clues, *added]
    warnings += [f"nothing observed tells {name} from the good visits, so it would pass" for name in alike]
    params, site = dict(first.params), first.site
    if site and any(visit.site != site for visit in good):
        params["site"], site = site, "${site}"
    name = first.page.volatility.first(first.page.evidence.title.whole or "") if not first.params else None
    head = {"name": name and literal(name[:80]), "site": site, "params": params}
    return drafted(head, clues, warnings, values_left_out(first.page, clues)), clues


def _as_seen(evidence: Evidence) -> Evidence:
    """Only what was observed: without the verdicts that the receipt stored, and without the look before the action."""
    return replace(evidence, sealed={}, asked_by=None, before=None)


def _visits(receipts: Receipts, kind: str) -> list[Visit]:
    visits = []
    for place, given in enumerate([receipts] if isinstance(receipts, str | os.PathLike | Receipt) else receipts, 1):
        name = f"{kind} receipt {place}" if isinstance(given, Receipt) else os.fspath(given)
        evidence = _as_seen((given if isinstance(given, Receipt) else Receipt.load(given)).evidence.as_evidence())
        if evidence.survey.is_absent:
            raise InputError(escape(f"{name} did not keep the page; save it with `check -o`, or with survey=True"))
        visits.append(Visit(name, Page(evidence), evidence=replace(evidence, timing=None)))
    return visits


def _good_visits(receipts: Receipts) -> list[Visit]:
    visits = _visits(receipts, "good")
    for visit in visits:
        try:
            refusing.refuse_unfit(visit.evidence)
        except LearnError as error:
            error.args = (escape(f"{visit.name}: {error}"),)
            raise
    return [visit_of(visit.name, Page(visit.evidence)) for visit in visits]
