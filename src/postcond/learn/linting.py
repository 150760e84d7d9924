"""Could this contract pass on a wrong page?"""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from postcond import checks
from postcond._util.data import Data
from postcond._util.errors import InputError
from postcond.checks import Check
from postcond.contract import Contract, ContractLike, load
from postcond.evidence.verdict import VERIFIED
from postcond.learn.mutants import mutants
from postcond.matching.urls import addresses, is_relative
from postcond.receipt import Receipt
from postcond.receipt.judge import judge

_BEHIND_THE_PAGE = (checks.Request, checks.Http, checks.Supplied, checks.Event, checks.InOrder)
_SHELL_ROLES = {"banner", "navigation", "main", "contentinfo", "complementary", "link", "img", "search", "heading"}


class Gap(Data):
    """A kind of wrong state that would pass."""

    kind: str
    advice: str
    mutant: bool = False
    """A good receipt, changed in this way, was verified. Otherwise it is only that no check covers it."""


class _Kind(NamedTuple):
    advice: str
    when_present: Callable[[Check], bool]
    when_absent: Callable[[Check], bool] = lambda _: False


def _is_named(check: Check) -> bool:
    """It wants something of this page's own to be shown."""
    if isinstance(check, checks.Element):
        is_specific = any(value is not None for value in (check.name, check.text, check.value))
        return check.count != 0 and (is_specific or bool(check.selector) or check.role not in _SHELL_ROLES)
    return isinstance(check, checks.Heading | checks.Text | checks.Painted | checks.LooksLike)


def _is_content(check: Check) -> bool:
    is_shell = isinstance(check, checks.Element) and (check.role in _SHELL_ROLES or check.current)
    return _is_named(check) and not is_shell and not isinstance(check, checks.Heading)


def _clear_of(sign: str) -> Callable[[Check], bool]:
    return lambda check: isinstance(check, checks.ClearOf) and sign in check.signs


def _has_role(*roles: str) -> Callable[[Check], bool]:
    return lambda check: isinstance(check, checks.Element) and check.role in roles and check.name is None


def _pins_route(check: Check) -> bool:
    return isinstance(check, checks.Url) and not {"/**", "**"}.intersection(addresses(check.url))


def _kinds(contract: Contract) -> dict[str, _Kind]:
    def pins_site(check: Check) -> bool:
        return isinstance(check, checks.Url) and bool(contract.site or not any(map(is_relative, addresses(check.url))))

    return {
        "other route": _Kind("add a url check", _pins_route),
        "other site": _Kind("set `site`, and add a url check", pins_site),
        "lost query": _Kind("put the query in the url check", _pins_route),
        "login": _Kind(
            "add this page's heading, or `clear_of: [login]`", lambda c: _is_named(c) or _clear_of("login")(c)
        ),
        "soft 404": _Kind("add this page's heading", _is_named),
        "overlay": _Kind(
            "check something that is shown, or add `clear_of: [dialog]`",
            lambda check: _is_named(check) or _clear_of("dialog")(check),
            _has_role("dialog"),
        ),
        "error message": _Kind("add `clear_of: [error]`", _clear_of("error"), _has_role("alert")),
        "empty shell": _Kind("check the record's own text or a row, not only the heading", _is_content),
        "failed write": _Kind(
            "add a request or http check, or turn the failed_write guard on",
            lambda check: contract._guards.failed_write or isinstance(check, _BEHIND_THE_PAGE),
        ),
    }


def _covers(check: Check, kind: _Kind, negated: bool = False) -> bool:
    if isinstance(check, checks.Not):
        return _covers(check.check, kind, not negated)
    if isinstance(check, checks.All | checks.Any):
        needs_all = isinstance(check, checks.All) != negated
        return (any if needs_all else all)(_covers(part, kind, negated) for part in check.checks)
    return (kind.when_absent if negated else kind.when_present)(check)


def lint(contract: ContractLike, receipt: Receipt | str | os.PathLike[str] | None = None) -> list[Gap]:
    """The kinds of wrong state that a contract would let through. With a good receipt, each is also tried."""
    contract = load(contract)
    tried = (
        dict(_tried(contract, receipt if isinstance(receipt, Receipt) else Receipt.load(receipt)))
        if receipt is not None
        else {}
    )
    gaps: list[Gap] = []
    for name, kind in _kinds(contract).items():
        is_covered = any(_covers(check, kind) for check in contract.expect)
        is_covered |= any(_covers(check, kind, negated=True) for check in contract.abort_if or ())
        if tried.get(name) or not (is_covered or (name == "lost query" and gaps)):
            gaps.append(Gap(name, kind.advice, bool(tried.get(name))))
    return [gap for gap in gaps if tried.get(gap.kind) is not False]


def _tried(contract: Contract, receipt: Receipt) -> Iterator[tuple[str, bool]]:
    judged = receipt.judge(contract)
    if judged.diagnosis:
        raise InputError(
            f"the receipt is not a good one: this contract is {judged.verdict} on it ({judged.diagnosis.summary})"
        )
    if receipt.evidence.survey is None and receipt.evidence.url:
        raise InputError("the receipt did not keep the page; save it with `check -o`, or with survey=True")
    # A check that rests on a masked value cannot be tried, and is taken to hold.
    sealed = judged.evidence.sealed
    for name, mutant in mutants(judged.evidence):
        findings = judge(judged.contract, mutant).by_place
        yield (
            name,
            all(f.verdict is VERIFIED or (place in sealed and f.verdict != "failed") for place, f in findings.items()),
        )
