"""A check is a small, pure value: evidence in, finding out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import StrEnum
from typing import Any, ClassVar

from postcond._util.data import Data
from postcond._util.text import listing, quote
from postcond.evidence import Box, Evidence, Verdict
from postcond.evidence.verdict import UNRESOLVED, VERIFIED
from postcond.matching.urls import Comparer
from postcond.matching.values import Spec, uses
from postcond.matching.words import PATTERN_SECONDS
from postcond.schema.declared import Declared, Lined, declared_fields
from postcond.schema.errors import ContractError, at, unknown
from postcond.schema.shapes import Definitions, ListOf, Schema, wrong


class Cause(StrEnum):
    WRONG_ROUTE = "wrong_route"
    WRONG_QUERY = "wrong_query"
    LOGIN_NEEDED = "login_needed"
    NOT_FOUND = "not_found"
    DENIED = "denied"
    INTERSTITIAL = "interstitial"
    VALIDATION_ERROR = "validation_error"
    SERVER_ERROR = "server_error"
    COVERED = "covered"
    STILL_LOADING = "still_loading"
    STALE = "stale"
    ROLLED_BACK = "rolled_back"
    ALREADY_HELD = "already_held"
    EVIDENCE_MISSING = "evidence_missing"
    OTHER = "other"


class Finding(Data):
    """What one check expected, and what was there."""

    kind: str
    verdict: Verdict
    expected: str
    observed: str
    nearest: str | None = None
    """The closest thing that did not match, and how it differs."""
    fix: str | None = None
    line: int | None = None
    cause: Cause | None = None
    """What this finding alone suggests. The receipt's diagnosis weighs them all."""
    blind: bool = False
    """The signal that it needs was not captured at all."""
    box: Box | None = None
    parts: "list[Finding]" = []


@dataclass(frozen=True)
class Scope:
    """What a check is judged in: the evidence, and the settings of its contract."""

    evidence: Evidence
    urls: Comparer = field(default_factory=Comparer)
    ignore_requests: Sequence[Spec] = ()
    wanted: "Sequence[Check]" = ()
    """Every check of the contract that is not under a `not`."""
    negated: bool = False


KINDS: "dict[str, type[Check]]" = {}


@dataclass(frozen=True)
class Check(Declared):
    """One thing that must hold. The checks in `postcond.checks` are its only subclasses."""

    kind: ClassVar[str]
    signal: ClassVar[str | None] = None
    """The field of the evidence that a source has to fill."""

    _: KW_ONLY
    line: int | None = field(default=None, compare=False, repr=False)

    def __init_subclass__(cls) -> None:
        if "kind" in cls.__dict__:
            KINDS[cls.kind] = cls

    def _judge(self, scope: Scope) -> Finding:
        raise NotImplementedError

    def _expected(self) -> str:
        raise NotImplementedError

    def _children(self) -> "Sequence[Check]":
        return ()

    def _rests_on_absence(self) -> bool:
        """Something that arrives late could overturn it."""
        return getattr(self, "count", None) is not None

    def _stored(self) -> dict[str, Any]:
        return {self.kind: self._write()}

    def _finding(self, verdict: Verdict, observed: str, **more: Any) -> Finding:
        if verdict is VERIFIED:
            more = {key: value for key, value in more.items() if key in ("box", "parts")}
        elif verdict is UNRESOLVED and "fix" not in more and "parts" not in more and self._has_pattern():
            more["fix"] = f"if the value is whole, its pattern ran longer than {PATTERN_SECONDS} s: simplify it"
        return Finding(self.kind, verdict, self._expected(), observed, line=self.line, **more)

    def _missing(self, scope: Scope, signal: str | None = None, fix: str | None = None) -> Finding:
        why = scope.evidence.why_missing(signal or self.signal or self.kind)
        return self._blind(why, None if "page" in scope.evidence.missing else fix)

    def _blind(self, why: str, fix: str | None = None) -> Finding:
        return self._finding(UNRESOLVED, f"nothing: {why}", fix=fix, cause=Cause.EVIDENCE_MISSING, blind=True)

    def _has_pattern(self) -> bool:
        return any(uses(getattr(self, f.name), "$pattern") for f in declared_fields(type(self)).values())


def walk(checks: Sequence[Check], negated: bool = False) -> Iterator[tuple[Check, bool]]:
    """Every check, nested ones too, with whether it stands under an odd number of `not`s."""
    for check in checks:
        yield check, negated
        yield from walk(check._children(), negated != (check.kind == "not"))


def negated(scope: Scope) -> Scope:
    return replace(scope, negated=not scope.negated)


class _CheckShape:
    def read(self, value: object) -> Check:
        if isinstance(value, Check):
            return value
        if not isinstance(value, Mapping) or not value:
            raise wrong("a check such as `heading: Order confirmed`", value)
        kind, *others = value
        if kind not in KINDS:
            raise unknown("check", kind, sorted(KINDS), (kind,))
        if others:
            advice = f"start each check with its own dash, or indent {quote(others[0])} if it belongs to {quote(kind)}"
            raise ContractError(f"one check has the keys {listing(map(quote, value))}; {advice}", (others[0],))
        with at(kind):
            if value[kind] is None:
                raise ContractError(f"{kind!r} has no value")
            return KINDS[kind]._read(value[kind], line=value.line if isinstance(value, Lined) else None)

    def schema(self, definitions: Definitions) -> Schema:
        if "check" not in definitions:
            definitions["check"] = {"type": "object", "minProperties": 1, "maxProperties": 1}
            kinds = {kind: KINDS[kind]._schema(definitions) for kind in sorted(KINDS)}
            definitions["check"] |= {"properties": kinds, "additionalProperties": False}
        return {"$ref": "#/$defs/check"}


CHECK = _CheckShape()
CHECKS = ListOf(CHECK)
