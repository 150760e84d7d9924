"""Checks that users write.

This is a promise to them, so it is small: signals are plain lists and mappings, and nothing else of ours shows. Their
code is called only on whole signals, so it cannot take a gap for an absence.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field
from inspect import get_annotations
from typing import Any, ClassVar, Self, dataclass_transform

import msgspec

from postcond._util.text import cut, is_partial, listing, quote
from postcond.checks.base import Cause, Check, Finding, Needs, Scope
from postcond.effects.document import has_left_its_document
from postcond.evidence import Evidence, Signal, Survey, absent
from postcond.evidence.verdict import UNRESOLVED, Verdict, agreed, holds
from postcond.evidence.whole import SignalName
from postcond.schema.declared import about
from postcond.schema.errors import ContractError
from postcond.schema.scalars import typed
from postcond.schema.shapes import Leaf

_LONGEST_OBSERVED = 500


def _only(names: Sequence[str], value: object) -> dict[str, Any]:
    return {name: value[name] for name in names if name in value} if isinstance(value, dict) else {}


def _text(survey: Survey, sights: Sequence[str] = ("shown",)) -> str:
    return "\n".join(passage.text for passage in survey.passages if passage.sight in sights)


def _status(evidence: Evidence, _: Sequence[str]) -> Signal[Any]:
    document, gap = evidence.document.read()
    if document and document.status and not has_left_its_document(evidence):
        return Signal(document.status, gap)
    return absent(gap or "the page has no status of its own")


def _requests(evidence: Evidence, fields: Sequence[str]) -> Signal[Any]:
    network, gap = evidence.all_requests.read()
    if network is None:
        return Signal(None, gap)
    requests = []
    for request in network.requests:
        if fields and request.body is None:
            gap = gap or f"the body sent to {quote(request.url)} was not recorded"
        elif fields and request.body and request.body.kind != "none" and not isinstance(request.body.value, dict):
            gap = gap or f"the body sent to {quote(request.url)} has no fields that can be read"
        body = _only(fields, request.body and request.body.value)
        requests.append({"method": request.method, "url": request.url, "status": request.status, "body": body})
    return Signal(requests, gap)


def _events(evidence: Evidence, fields: Sequence[str]) -> Signal[Any]:
    log, gap = evidence.events.read()
    if log is None:
        return Signal(None, gap)
    if log.left_out:
        gap = gap or "the receipt left out some events"
    if fields and any(event.data is None for event in log.events):
        gap = gap or "the fields of an event could not be read"
    return Signal([{"name": event.name, "data": _only(fields, event.data)} for event in log.events], gap)


_SIGNALS: Mapping[str, tuple[SignalName, Callable[[Evidence, Sequence[str]], Signal[Any]]]] = {
    "url": ("url", lambda evidence, _: evidence.url),
    "title": ("title", lambda evidence, _: evidence.title),
    "status": ("document", _status),
    "text": ("survey", lambda evidence, _: evidence.survey.map(_text)),
    "requests": ("network", _requests),
    "events": ("events", _events),
    "answer": ("answer", lambda evidence, _: evidence.answer),
    "console": ("console", lambda evidence, _: evidence.console.map(msgspec.to_builtins)),
}
"""For each signal that a user may name: the field of the evidence behind it, and how it is made plain."""


def _shape(annotation: Any) -> Leaf:
    """Reads a field by its type. An unquoted scalar in a file stays text only where the type asks for text."""

    def plain(value: object, scalar: Callable[[str], object]) -> object:
        if isinstance(value, Mapping):
            return {str(key): plain(item, scalar) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item, scalar) for item in value]
        return scalar(value) if isinstance(value, str) else value

    def read(value: object) -> Any:
        try:
            return msgspec.convert(plain(value, typed), annotation)
        except msgspec.ValidationError:
            try:
                return msgspec.convert(plain(value, str), annotation, strict=False)
            except msgspec.ValidationError as error:
                raise ContractError(f"{quote(value)} does not fit: {error}") from None

    return Leaf(read, {})


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True)
class Custom(Check):
    """A check of your own. Set `kind` and `signals`, annotate its parameters, and write `holds`."""

    signals: ClassVar[Sequence[str]] = ()
    """What `holds` is given: any of url, title, status, text, requests, events, answer and console."""
    fields: ClassVar[Sequence[str]] = ()
    """The fields of request bodies and of events that it reads. It is given no others, and a receipt keeps these."""

    def __init_subclass__(cls) -> None:
        if not isinstance(cls.__dict__.get("kind"), str) or cls.holds is Custom.holds:
            raise TypeError(f"{cls.__name__} needs a `kind`, which is its key in a contract, and a method `holds`")
        if not cls.signals or not set(cls.signals) <= _SIGNALS.keys():
            raise TypeError(f"the `signals` of {cls.__name__} are a list of some of {listing(_SIGNALS, 9)}")
        if isinstance(cls.fields, str):
            raise TypeError(f"the `fields` of {cls.__name__} are a list of names")
        annotations = get_annotations(cls, eval_str=True)
        parameters = [
            name for name, annotation in annotations.items() if not str(annotation).startswith("typing.ClassVar")
        ]
        for name in parameters:
            if hasattr(Custom, name) or name == "kind":
                raise TypeError(f"{cls.__name__} cannot have a parameter called {name!r}, which postcond uses")
            metadata = about(_shape(annotations[name]), f"A parameter of {cls.kind}.")
            setattr(cls, name, field(default=cls.__dict__.get(name, MISSING), metadata=metadata))
        cls.short = parameters[0] if len(parameters) == 1 else None
        dataclass(frozen=True)(cls)
        super().__init_subclass__()

    def holds(self, *signals: Any, **by_name: Any) -> tuple[bool | None, str]:
        """Whether it holds, or None if that cannot be told; and what was there, in words.

        It takes one argument for each of `signals`, by name. It is called many times, so it should be quick and pure.
        """
        raise NotImplementedError

    def expected(self) -> str:
        """What it looks for, in words. By default that is its kind and parameters."""
        return " ".join([self.kind.replace("_", " "), *([quote(self.write())] if self.write() != {} else [])])

    @classmethod
    def read(cls, value: object, **given: Any) -> Self:
        # `kind: true` is the check with no parameters given.
        return super().read({} if typed(value) is True and not cls.short else value, **given)

    def needs(self) -> Needs:
        fields = frozenset(self.fields)
        return Needs(
            frozenset(_SIGNALS[name][0] for name in self.signals),
            every_body=bool(fields) and "requests" in self.signals,
            body_fields=fields if "requests" in self.signals else frozenset(),
            event_names=({"$present": True},) if "events" in self.signals else (),
            event_fields=fields if "events" in self.signals else frozenset(),
            # Nothing is known of its logic, so the cautious answer is taken each time.
            rests_on_absence=True,
            is_confidential="answer" in self.signals,
            reach=frozenset({("code", self.kind)}),
        )

    def judge(self, scope: Scope) -> Finding:
        values = {}
        for name in self.signals:
            values[name], gap = _SIGNALS[name][1](scope.evidence, self.fields).read()
            if values[name] is None:
                return self._unseen(gap, scope)
            if gap:
                return self._in_doubt(f"only a part of the {name}: {gap}")
        if is_partial(repr([values, self.write()])):
            return self._in_doubt("a value that was masked or cut")
        try:
            outcomes = [self._ask(one) for one in _readings(values, scope.evidence)]
        except Exception as error:  # noqa: BLE001 - a check's crash is not the agent's failure
            return self._finding(
                UNRESOLVED, f"the check raised {type(error).__name__}: {quote(str(error))}", cause=Cause.OTHER
            )
        verdict, observed = agreed(*(verdict for verdict, _ in outcomes)), outcomes[0][1]
        if verdict is not outcomes[0][0]:
            return self._finding(
                verdict, f"{observed}, but text that is covered would change that", cause=Cause.COVERED
            )
        return self._finding(verdict, observed)

    def _ask(self, values: Mapping[str, Any]) -> tuple[Verdict, str]:
        result: Any = self.holds(**values)
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[0], bool | None)):
            raise TypeError("`holds` returns True, False or None, and what was seen, such as (True, '3 rows')")
        return UNRESOLVED if result[0] is None else holds(result[0]), cut(str(result[1]), _LONGEST_OBSERVED)

    def _in_doubt(self, observed: str) -> Finding:
        return self._finding(UNRESOLVED, observed, cause=Cause.EVIDENCE_MISSING)


def _readings(values: dict[str, Any], evidence: Evidence) -> Iterable[Mapping[str, Any]]:
    """Text that is covered is neither shown nor gone, so a verdict has to be the same with it and without."""
    yield values
    survey = evidence.survey.whole if "text" in values else None
    if survey and (fuller := _text(survey, ("shown", "covered", "unknown"))) != values["text"]:
        yield values | {"text": fuller}
