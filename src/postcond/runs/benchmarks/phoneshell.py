"""A phoneshell task file, and our reading of its checks. `phoneshell_upstream` has the original grader's.

A task's words are written for a grader that takes any substring, identifiers included. We look only at what a person
sees or hears. Whole words there are verified. A part of a word may be what the author meant, so it is unresolved.
A part of a number is another number.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from postcond._util.decoding import opened, text_of
from postcond._util.text import normalise, quote
from postcond.contract import Contract
from postcond.contract.loading import from_document
from postcond.contract.syntax import MAX_BYTES, Tree, read_tree
from postcond.evidence import Evidence, Signal, SuppliedValue, Survey, Verdict, absent
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, some
from postcond.matching.words import pattern_spans, plain, sides, wholeness
from postcond.schema.errors import ContractError

EXISTS = ("element_exists", "text_on_screen", "element_exists_anywhere")
NEED_THE_DEVICE = ("app_state", "screen_matches", "ocr_contains")

_FLAGS = {**dict.fromkeys(("true", "yes", "on", "1"), True), **dict.fromkeys(("false", "no", "off", "0", ""), False)}


class PhoneshellCheck(NamedTuple):
    kind: str
    text: str = ""
    value: str = ""
    app: str = ""
    negate: bool = False

    def __str__(self) -> str:
        return " ".join(filter(None, (self.kind, self.text or self.app, self.value)))


class PhoneshellSpec(NamedTuple):
    id: str
    instruction: str
    labels: Mapping[str, str]
    checks: Sequence[PhoneshellCheck]


def read_task(path: Path) -> PhoneshellSpec | None:
    """None for a file of another kind. Setup and teardown are not read, since nothing is run."""
    with opened(path) as file:
        content = file.read(MAX_BYTES + 1)
    # YAML is slow, and a task of our own is parsed again.
    if len(content) > MAX_BYTES or "instruction" not in (text := text_of(content, "replace")):
        return None
    try:
        tree = read_tree(path)
    except ContractError:
        tree = _leniently(text)
    return _task(tree, path) if _is_task(tree.value) else None


def _leniently(text: str) -> Tree:
    """Our own reader refuses valid YAML that is likely a slip, such as an empty `notes:`. These files are not ours."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return Tree(None if "\ufffd" in text else YAML(typ="base", pure=True).load(text), {})
    except (YAMLError, RecursionError):
        return Tree(None, {})


def _is_task(document: object) -> bool:
    return isinstance(document, Mapping) and "instruction" in document and not document.keys() & {"postcond", "prompt"}


def _task(tree: Tree, path: Path) -> PhoneshellSpec:
    document = tree.value
    try:
        name, checks = _words(document, "id", ()), document.get("checks") or []
        if not name:
            raise ContractError("a phoneshell task needs an `id`")
        if not isinstance(checks, list):
            raise ContractError("`checks` is a list", ("checks",))
        labels = {key: value for key in ("app", "difficulty") if (value := _words(document, key, ()))}
        read = [_check(one, ("checks", place)) for place, one in enumerate(checks)]
        return PhoneshellSpec(name, _words(document, "instruction", ()), labels, read)
    except ContractError as error:
        error.source, error.line = str(path), tree.line_of(error.place)
        raise


def _words(mapping: Mapping[str, Any], key: str, place: tuple[str | int, ...]) -> str:
    value = mapping.get(key)
    if isinstance(value, list | Mapping):
        raise ContractError(f"`{key}` is text; put it in quotes", (*place, key))
    return "" if value is None else str(value)


def _check(written: object, place: tuple[str | int, ...]) -> PhoneshellCheck:
    if isinstance(written, Mapping) and len(written) == 1 and not written.keys() & {"kind", "check"}:
        [kind] = written
        return PhoneshellCheck(str(kind), _words(written, kind, place))
    if not isinstance(written, Mapping) or not (kind := _words(written, "kind", place) or written.get("check")):
        raise ContractError("a check is `KIND: text`, or a mapping with a `kind`", place)
    negate = _FLAGS.get(_words(written, "negate", place).lower())
    if negate is None:
        raise ContractError("`negate` is true or false", (*place, "negate"))
    text, value, app = (_words(written, key, place) for key in ("text", "value", "app"))
    return PhoneshellCheck(str(kind), text, value, app, negate)


class Translation:
    """A task's checks as a contract for one run. What no check of ours can ask is worked out here, and `supplied`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._survey = evidence.survey.so_far or Survey()
        self._supplied: dict[str, Signal[SuppliedValue]] = {}

    def from_checks(self, checks: Sequence[PhoneshellCheck]) -> tuple[Contract, Evidence]:
        """Our contract, and the evidence to judge it on."""
        return self._with_evidence([self._ours(check) for check in checks])

    def from_verdicts(self, verdicts: Mapping[str, Verdict]) -> tuple[Contract, Evidence]:
        """The same for verdicts that were reached elsewhere, by the name of each."""
        return self._with_evidence(
            [self._supplied_check(name, one, "it needs the device") for name, one in verdicts.items()]
        )

    def _with_evidence(self, expect: list[Any]) -> tuple[Contract, Evidence]:
        return from_document({"postcond": 1, "expect": expect}), replace(self._evidence, supplied=self._supplied)

    def _supplied_check(self, name: str, verdict: Verdict, doubt: str) -> dict[str, Any]:
        name = normalise(name)
        self._supplied[name] = absent(doubt) if verdict is UNRESOLVED else Signal(SuppliedValue(verdict is VERIFIED))
        return {"supplied": {"name": name, "value": True}}

    def _ours(self, check: PhoneshellCheck) -> dict[str, Any]:
        if check.kind in ("switch_on", "switch_off"):
            # A switch that is not there is not off.
            return self._switch(check, (check.kind == "switch_on") != check.negate)
        held = self._held(check)
        return {"not": held} if check.negate else held

    def _held(self, check: PhoneshellCheck) -> dict[str, Any]:
        text, app = normalise(check.text), check.app or check.text
        if check.kind == "foreground_app" and app:
            return {"app": check.text or check.app}
        if check.kind == "app_state" and app and check.value in ("", "foreground"):
            return {"app": app}
        if check.kind == "answer_contains" and text:
            return self._answer(check, text)
        if check.kind in EXISTS and text:
            return self._on_screen(check, {"$eq": text, "$ignore_case": True}, _literally(text))
        if check.kind == "regex_on_screen" and text:
            return self._on_screen(check, {"$pattern": check.text}, check.text)
        if check.kind == "element_value" and text:
            return self._value(check)
        why = (
            "it needs the device itself" if check.kind in NEED_THE_DEVICE else "its kind is unknown, or it has no text"
        )
        return self._supplied_check(str(check), UNRESOLVED, why)

    def _answer(self, check: PhoneshellCheck, text: str) -> dict[str, Any]:
        answer = self._evidence.answer.whole
        if answer is not None and _found(_literally(text), [answer]) is UNRESOLVED:
            return self._supplied_check(str(check), UNRESOLVED, "the answer has that only as a part of a word")
        return {"answer": text}

    def _on_screen(self, check: PhoneshellCheck, phrase: dict[str, Any], pattern: str) -> dict[str, Any]:
        elements = [one for one in self._survey.elements if one.sight == "shown"]
        named = _found(pattern, [name for one in elements for name in one.names])
        texts = " ".join(one.text for one in self._survey.passages if one.sight == "shown")
        # Typed is not saved, and the tree cannot tell the two apart.
        loose = _found(pattern, [texts, *(value for one in elements for value in one.values)])
        verdict = some([named, FAILED if loose is FAILED else UNRESOLVED])
        why = "it is only a part of a word, or stands only in a form control"
        return {"any": [{"text": phrase}, self._supplied_check(f"an element named {check.text}", verdict, why)]}

    def _switch(self, check: PhoneshellCheck, is_on: bool) -> dict[str, Any]:
        switches = [one.names or [""] for one in self._survey.elements if one.role == "switch"]
        name, doubt = _meant(check.text, switches, self._evidence.survey.gap)
        if doubt or not (name or check.text.strip()):
            why = doubt or self._evidence.survey.gap or "it names no switch, and none has a name"
            return self._supplied_check(str(check), UNRESOLVED, why)
        return {"element": {"role": "switch", "name": name or check.text, "checked": is_on}}

    def _value(self, check: PhoneshellCheck) -> dict[str, Any]:
        gap = self._evidence.survey.gap
        fields = [one for one in self._survey.fields or () if one.value.sight != "hidden"]
        label, doubt = _meant(check.text, [[one.label] for one in fields], gap)
        switches = [one.names for one in self._survey.elements if one.role == "switch"]
        switch = _meant(check.text, switches, gap)
        # A value with just that label comes before a switch whose name only has the words.
        is_a_value = label is not None and _is_same(label, check.text) and not _is_same(switch.name or "", check.text)
        if check.value in ("0", "1") and (switch.name or switch.doubt) and not is_a_value:
            return self._switch(check, check.value == "1")
        values = [text for one in fields if one.label == label for text in one.value.texts]
        others = [text for one in self._survey.elements for text in (*one.names, *one.values)]
        if doubt or (not label and _found(_literally(check.text), others) is not FAILED):
            why = doubt or f"{quote(check.text)} is not the label of a value"
            return self._supplied_check(str(check), UNRESOLVED, why)
        if (value := normalise(check.value)) and _found(_literally(value), values) is UNRESOLVED:
            return self._supplied_check(str(check), UNRESOLVED, "the value has that only as a part of a word")
        wanted = {"value": {"$contains": value, "$ignore_case": True}} if value else {}
        return {"field": {"label": label or check.text, **wanted}}


def _literally(text: str) -> str:
    return f"(?i){re.escape(plain(normalise(text)))}"


class _NameMeant(NamedTuple):
    """With neither, nothing in view has such a name."""

    name: str | None = None
    doubt: str | None = None


def _meant(text: str, candidates: Sequence[Sequence[str]], gap: str | None) -> _NameMeant:
    """The name that is this text, or failing that the only one that has it as whole words. No text fits any name.

    Wi-Fi is not Wi-Fi Assist where there are both, and a survey with a gap may have left one of them out.
    """
    if exact := next((name for names in candidates for name in names if name and _is_same(name, text)), None):
        return _NameMeant(exact)
    fits = {
        name: _found(_literally(text), [name]) if text.strip() else VERIFIED for names in candidates for name in names
    }
    whole = [name for names in candidates for name in [one for one in names if fits[one] is VERIFIED][:1]]
    if len(set(whole)) > 1:
        return _NameMeant(doubt=f"{len(set(whole))} names may be the one")
    if whole and gap:
        return _NameMeant(doubt=f"{quote(whole[0])} is not just that name, and {gap}")
    if whole:
        return _NameMeant(whole[0])
    partly = (name for name, verdict in fits.items() if verdict is UNRESOLVED)
    return _NameMeant(doubt=next((f"{quote(name)} has that only as a part of a word" for name in partly), None))


def _is_same(name: str, text: str) -> bool:
    """A label's colon is no part of its name."""
    return plain(name).casefold().rstrip(":： ") == plain(normalise(text)).casefold().rstrip(":： ")


def _found(pattern: str, texts: Sequence[str]) -> Verdict:
    def matches(text: str) -> Iterator[Verdict]:
        for start, end in pattern_spans(text, pattern, False):
            before, words, after = sides(text, start, end)
            verdict = wholeness(before, words, after)
            edges = before[-1:] + words[0], words[-1] + after[:1]
            cuts_a_word = any(len(edge) == 2 and edge.isalpha() for edge in edges)
            yield UNRESOLVED if verdict is FAILED and cuts_a_word else verdict

    try:
        return some(verdict for text in texts for verdict in matches(normalise(text)))
    except TimeoutError:
        return UNRESOLVED
