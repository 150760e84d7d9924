"""From visits to a draft. The logic is a generator that asks for looks, so sync and async callers share it."""

import os
import time
from collections.abc import Generator, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.text import escape
from postcond.checks.base import Cause
from postcond.contract import Contract, load
from postcond.contract.params import literal
from postcond.evidence import Evidence
from postcond.evidence.verdict import VERIFIED
from postcond.learn import refusing
from postcond.learn.action_clues import Action
from postcond.learn.clue import Clue
from postcond.learn.draft import Draft, arrange, write
from postcond.learn.generalising import generalise
from postcond.learn.layout import Page
from postcond.learn.refusing import LearnError
from postcond.learn.separating import separate
from postcond.learn.trouble_clues import trouble_clues
from postcond.learn.visit import Visit, visit_of
from postcond.live.options import DEFAULTS, Options
from postcond.receipt import Receipt
from postcond.receipt.guards import failed_writes
from postcond.receipt.secrets import Secrets

Receipts: TypeAlias = Sequence[Receipt | str | os.PathLike[str]]
Learning: TypeAlias = Generator[tuple[Contract, Options], Receipt, Draft]

# Cookies and storage are asked for so that their values are masked wherever the page shows them.
SURVEY = load(
    {
        "expect": [{"any": [{"clear_of": ["loading"]}, {"all": [{"cookie": "\0"}, {"storage": "\0"}]}]}],
        "guards": {"status": False, "error_page": False, "failed_write": False},
        "allow_already_held": True,
    }
)
_ONE_LOOK = Options(timeout=0, hold=0)
_OF_THE_ACTION = ("write", "writes")


def from_receipts(good: Receipts, bad: Receipts) -> Draft:
    """A draft from stored visits alone."""
    if not good:
        raise InputError("give at least one good receipt")
    visits = _good_visits(good)
    return _draft(visits, _visits(bad, "bad"), [], [])[0]


def from_page(
    timeout: float | None, good: Receipts, bad: Receipts, first: Receipt | None = None, unmasked: Evidence | None = None
) -> Learning:
    """`first` is a look that was taken already; `unmasked` is its evidence, when that covers an action."""
    others, wrong = _good_visits(good), _visits(bad, "bad")
    deadline = time.monotonic() + (DEFAULTS["timeout"] if timeout is None else timeout)
    receipt = first if first is not None else (yield SURVEY, Options(timeout=timeout, survey=True))
    while _is_worth_another_look(receipt) and not unmasked and (left := deadline - time.monotonic()) > 0:
        receipt = yield SURVEY, Options(timeout=left, hold=min(left, 0.25), survey=True)
    evidence = receipt.evidence.as_evidence()
    refusing.refuse_unfit(evidence)
    action = Action(evidence, unmasked, receipt.secrets) if unmasked else None
    visit = visit_of("the page", _as_seen(evidence), action)
    warnings = list(refusing.doubts(visit.page, visit.clues))

    # A second look leaves out whatever has changed meanwhile, and whatever the survey saw differently.
    if visit.clues:
        again = yield visit.contract([one.check for one in visit.clues]), _ONE_LOOK
        refusing.refuse_unfit(replace(again.evidence.as_evidence(), survey=evidence.survey, signs=evidence.signs))
        visit.clues = [one for one, f in zip(visit.clues, again.findings, strict=False) if f.verdict is VERIFIED]
    writes = _write_clues(action, visit, unmasked) if action and unmasked else []
    draft, clues = _draft([visit, *others], wrong, writes, warnings)

    on_page = [one.check for one in clues if one.kind not in _OF_THE_ACTION]
    final = yield visit.contract(on_page), Options(timeout=1, hold=0)
    if not final:
        assert final.diagnosis
        raise LearnError(Cause.STILL_LOADING, f"the page changed while it was learned: {final.diagnosis.summary}")
    if (
        action
        and not writes
        and all(map(Visit("", action.before, [], visit.params, action.before.evidence).meets, on_page))
    ):
        raise LearnError(Cause.ALREADY_HELD, "the action sent no write and changed nothing that would last")
    return draft


def _is_worth_another_look(receipt: Receipt) -> bool:
    evidence = receipt.evidence.as_evidence()
    return refusing.is_blank(evidence) or refusing.ran_out_of_time(evidence)


def _write_clues(action: Action, visit: Visit, unmasked: Evidence) -> list[Clue]:
    if failed := failed_writes(SURVEY.scope(unmasked)):
        why = f"a write of the action failed: {Secrets().mask(str(failed[0]))}"
        raise LearnError(Cause.SERVER_ERROR, why)
    watched = Visit(visit.name, visit.page, evidence=unmasked)
    chosen: dict[str, Clue] = {}
    for one in action.write_clues():
        so_far = [done.check for done in chosen.values()]
        if one.check not in so_far and watched.finding(one.check, so_far).verdict is VERIFIED:
            chosen.setdefault(one.slot, one)
    return list(chosen.values())


def _draft(
    good: Sequence[Visit], bad: Sequence[Visit], more: Sequence[Clue], warnings: list[str]
) -> tuple[Draft, list[Clue]]:
    first = good[0]
    for visit in good:
        if visit.name != "the page":
            warnings += [f"{visit.name}: {doubt}" for doubt in refusing.doubts(visit.page, visit.clues)]
            visit.clues = [one for one in visit.clues if visit.meets(one.check)]
    clues = arrange([*generalise(good), *more, *trouble_clues([visit.page for visit in good])])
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
    return Draft(write(head, clues), [escape(warning) for warning in dict.fromkeys(warnings)]), clues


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
    return [visit_of(visit.name, visit.evidence) for visit in visits]
