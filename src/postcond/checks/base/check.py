"""A check is a small, pure value: it states what it needs, and turns evidence into a finding."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

from postcond.checks.base.needs import Needs, merged
from postcond.effects.writes import WriteRule, Writes
from postcond.evidence import Evidence, Network, Verdict
from postcond.evidence.finding import Cause, Finding
from postcond.evidence.verdict import UNRESOLVED, VERIFIED
from postcond.matching.captures import names_in
from postcond.matching.urls import Comparer
from postcond.matching.values import REFERENCES, Spec, uses
from postcond.matching.words import PATTERN_SECONDS
from postcond.schema.declared import Declared, declared_fields

WrongState = Literal[
    "other route", "other site", "lost query", "login", "soft 404", "overlay", "error message", "empty shell",
    "failed write",
]  # fmt: skip
"""The kinds of wrong page that `lint` asks about."""

KINDS: "dict[str, type[Check]]" = {}
"""The registry: each kind of check, by its key in a file. A class joins it by setting `kind`."""


@dataclass(frozen=True)
class Scope:
    """What a check is judged in: the evidence, and the settings of its contract."""

    evidence: Evidence
    urls: Comparer = field(default_factory=Comparer)
    ignore_requests: Sequence[Spec] = ()
    wanted: "Sequence[Check]" = ()
    """Every check of the contract that is not under a `not`."""
    asked: Needs = Needs()  # noqa: RUF009 - a tuple
    """What those checks need, and so which requests and statuses the contract asks for."""
    negated: bool = False
    """The contract wants this check to fail."""
    captured: Mapping[str, Any] = field(default_factory=dict)
    """What the checks that were judged before this one have captured."""
    allows_already_held: bool = False
    is_before: bool = False
    """The evidence is the look before the action, which is judged to tell whether the contract already held."""

    @cached_property
    def writes(self) -> Writes:
        """The writes that were seen. What rests on there being no others has to mind the network's gap."""
        rule = WriteRule(self.urls, self.ignore_requests, self.asked.requests, self.asked.messages, self.asked.landings)
        return Writes(self.evidence.network.so_far or Network(), rule, self.evidence.url.whole)

    def negation(self) -> "Scope":
        """The scope under a `not`."""
        return replace(self, negated=not self.negated)


@dataclass(frozen=True)
class Check(Declared):
    """One thing that must hold. To write a check of your own, subclass `Custom`: the methods here may change."""

    kind: ClassVar[str]
    """Its key in a file."""
    catches: ClassVar[frozenset[WrongState]] = frozenset()
    """The wrong pages on which it would not hold."""
    capturable: ClassVar[frozenset[str]] = frozenset()
    """The fields that `values` gives."""

    _: KW_ONLY
    line: int | None = field(default=None, compare=False, repr=False)

    def __init_subclass__(cls) -> None:
        if isinstance(kind := cls.__dict__.get("kind"), str):
            taken = KINDS.get(kind, cls)
            # The same class may be defined again, as in a notebook.
            if (taken.__module__, taken.__qualname__) != (cls.__module__, cls.__qualname__):
                raise TypeError(f"the kind {kind!r} is taken by {taken.__module__}.{taken.__qualname__}")
            KINDS[kind] = cls

    def needs(self) -> Needs:
        """What it needs itself, apart from the checks inside it."""
        raise NotImplementedError

    def expected(self) -> str:
        """What it looks for, in words."""
        raise NotImplementedError

    def judge(self, scope: Scope) -> Finding:
        """Its finding on the evidence. A gap that could change the verdict makes it unresolved."""
        raise NotImplementedError

    def values(self, scope: Scope) -> Iterable[Mapping[str, Any]]:
        """For each sure match, the values that its fields were compared with. Captures are taken from these."""
        return ()

    @cached_property
    def matchers(self) -> dict[str, Spec]:
        """Those of its fields that hold a matcher, by their names in Python."""
        given = {f.name: getattr(self, f.name) for f in declared_fields(type(self)).values()}
        return {name: spec for name, spec in given.items() if _has_a_mapping(spec)}

    @cached_property
    def capture_names(self) -> list[str]:
        """The names under which it captures."""
        return list(names_in([spec for name, spec in self.matchers.items() if name in self.capturable]))

    @cached_property
    def refers(self) -> bool:
        """One of its matchers stands for a value from elsewhere."""
        return any(uses(self.matchers, key) for key in REFERENCES)

    def children(self) -> "Iterator[tuple[Check, bool]]":
        """The checks inside it, each with whether it is negated there."""
        return iter(())

    def rules_out(self, scope: Scope) -> frozenset[WrongState]:
        """The wrong pages that it keeps the contract from passing on. `lint` reports the rest."""
        return frozenset() if scope.negated else self.catches

    def stored(self) -> dict[str, Any]:
        """As a file has it, under its kind."""
        return {self.kind: self.write()}

    def _finding(self, verdict: Verdict, observed: str, **more: Any) -> Finding:
        if verdict is VERIFIED:
            more = {key: value for key, value in more.items() if key in ("box", "parts", "captured", "is_final")}
        elif verdict is UNRESOLVED and "fix" not in more and "parts" not in more and self._has_pattern():
            more["fix"] = f"if the value is whole, its pattern ran longer than {PATTERN_SECONDS} s: simplify it"
        return Finding(self.kind, verdict, self.expected(), observed, line=self.line, **more)

    def _unseen(self, gap: str | None, scope: Scope, fix: str | None = None) -> Finding:
        """The finding when its signal is absent. No advice on capturing it helps if the whole tab was lost."""
        fix = None if gap == scope.evidence.outage else fix
        return self._finding(UNRESOLVED, f"nothing: {gap}", fix=fix, cause=Cause.EVIDENCE_MISSING, blind=True)

    def _has_pattern(self) -> bool:
        return any(uses(getattr(self, f.name), "$pattern") for f in declared_fields(type(self)).values())


def _has_a_mapping(spec: object) -> bool:
    return isinstance(spec, dict) or (isinstance(spec, list) and any(map(_has_a_mapping, spec)))


def walk(checks: Sequence[Check], negated: bool = False) -> Iterator[tuple[Check, bool]]:
    """Every check, nested ones too, with whether it stands under an odd number of `not`s."""
    for check in checks:
        yield check, negated
        for child, is_negated in check.children():
            yield from walk([child], negated != is_negated)


def needs_of(checks: Sequence[Check]) -> Needs:
    """What these checks need, with all those inside them."""
    return merged(check.needs() for check, _ in walk(checks))
