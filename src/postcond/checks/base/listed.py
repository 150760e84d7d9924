"""What the checks share that look for an entry in a list: cookies, downloads, tabs and the like."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from postcond._util.text import listing
from postcond.checks.base import Cause, Check, Finding, Scope
from postcond.evidence import Evidence, Signal
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, every
from postcond.matching.values import Spec, describe, match, match_count
from postcond.schema.declared import declared_fields


@dataclass(frozen=True)
class Listed(Check):
    """Counts the entries that meet every field given. A subclass says how one entry is compared and shown."""

    noun: ClassVar[str]
    fix: ClassVar[str | None] = None
    """What to do when the list is missing or incomplete."""

    def _entries(self, evidence: Evidence) -> Signal[Sequence[Any]]:
        raise NotImplementedError

    def _aspects(self, entry: Any, scope: Scope) -> Iterable[tuple[str, Verdict]]:
        """How the entry meets each field that was given. The first is the one that picks it out."""
        raise NotImplementedError

    def _show(self, entry: Any) -> str:
        raise NotImplementedError

    def _cause(self, entry: Any, wrong: Sequence[str]) -> Cause | None:
        return None

    def expected(self) -> str:
        given = {key: getattr(self, field.name) for key, field in declared_fields(type(self)).items()}
        details = ", ".join(f"{key} {describe(spec)}" for key, spec in given.items() if spec is not None)
        return f"a {self.noun} with {details}" if details else f"a {self.noun}"

    def _given(self, **values: Any) -> Iterable[tuple[str, Verdict]]:
        for name, value in values.items():
            spec: Spec = getattr(self, name)
            if spec is not None:
                yield name, UNRESOLVED if value is None else match(spec, value)

    def values(self, scope: Scope) -> Iterable[Mapping[str, Any]]:
        entries = self._entries(scope.evidence).so_far or ()
        sure = (entry for entry in entries if every(one for _, one in self._aspects(entry, scope)) is VERIFIED)
        return [self._values(entry) for entry in sure]

    def _values(self, entry: Any) -> Mapping[str, Any]:
        return {name: getattr(entry, name) for name in self.capturable}

    def judge(self, scope: Scope) -> Finding:
        entries, gap = self._entries(scope.evidence).read()
        if entries is None:
            return self._unseen(gap, scope, self.fix)
        rated = [(entry, dict(self._aspects(entry, scope))) for entry in entries]
        certain = [entry for entry, aspects in rated if every(aspects.values()) is VERIFIED]
        doubtful = [(entry, aspects) for entry, aspects in rated if every(aspects.values()) is UNRESOLVED]
        count = getattr(self, "count", None)
        most = None if gap else len(certain) + len(doubtful)
        verdict = match_count({"$min": 1} if count is None else count, len(certain), most)
        if verdict is UNRESOLVED:
            if doubtful:
                entry, aspects = doubtful[0]
                unknown = [name for name, aspect in aspects.items() if aspect is UNRESOLVED]
                observed = f"{self._show(entry)}, whose {' and '.join(unknown)} the evidence does not give"
            else:
                observed = f"{len(certain)} found, but {gap}"
            return self._finding(verdict, observed, fix=self.fix, cause=Cause.EVIDENCE_MISSING)
        if certain:
            shown = listing(map(self._show, certain), 3)
            return self._finding(verdict, shown if count is None else f"{len(certain)}: {shown}")
        for entry, aspects in rated:
            if len(aspects) > 1 and next(iter(aspects.values())) is VERIFIED:
                wrong = [name for name, aspect in aspects.items() if aspect is FAILED]
                observed = f"{self._show(entry)}: another {' and '.join(wrong)}"
                return self._finding(verdict, observed, cause=self._cause(entry, wrong))
        others = f"; only {listing(map(self._show, entries), 3)}" if entries and not scope.negated else ""
        return self._finding(verdict, f"no such {self.noun}{others}", cause=self._cause(None, []))
