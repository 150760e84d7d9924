"""A screen as a survey, so that the engine that answers for a surveyed page answers for a phone too."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from msgspec.structs import replace

from postcond._util.text import MASKED, normalise
from postcond.evidence import Evidence, Passage, SeenElement, SeenValue, Sight, Signal, Survey, absent
from postcond.evidence.model import OF_THE_TAB
from postcond.evidence.page import SurveyedField
from postcond.evidence.screen import BLANK_SCREEN, NOT_ON_A_SCREEN, OUT_OF_VIEW, STILL_LOADING
from postcond.matching.queries import PageQuery
from postcond.matching.surveyed import found_for
from postcond.matching.surveyed_values import LONGEST_LABEL
from postcond.matching.values import REFERENCES, uses
from postcond.recorded.screens import android, ios
from postcond.recorded.screens.fragments import join_fragments
from postcond.recorded.screens.labels import label_of, pairs_in, texts_in
from postcond.recorded.screens.parts import CONTROLS, WITH_A_VALUE, Part
from postcond.recorded.screens.tree import ScreenTree

_NAMED_BY_CONTENT = frozenset({"button", "link", "tab", "listitem", "heading", "switch", "checkbox", "radio"})
_NEVER_NESTED = frozenset({"switch", "link", "searchbox"})
"""iOS reports one of these as two, one inside the other."""
_LABEL_AND_VALUE = re.compile(r"([^:：]+(?::(?= )|：)) ?(.+)")
_MAY_BE_SPOKEN_ONLY = "the tree does not say whether those words are painted; ask for them with `element`"


def evidence_of(tree: ScreenTree) -> Evidence:
    """The survey and the app in front. Every signal that only a browser has is absent."""
    screen = (ios if tree.platform == "ios" else android).interpret(tree.root)
    join_fragments(screen.root)
    surveyor = _Surveyor()
    surveyor.visit(screen.root, [], None)
    survey = Survey(surveyor.elements, surveyor.passages, fields=surveyor.fields, platform=tree.platform)
    is_blank = all(one.sight == "hidden" for one in survey.passages) and not any(
        one.name and one.sight != "hidden" for one in survey.elements
    )
    signals: dict[str, Any] = dict.fromkeys((*OF_THE_TAB, "moments", "journal"), absent(NOT_ON_A_SCREEN))
    is_loading = any(one.is_spinning and one.may_be_shown for one in screen.root.walk())
    gap = screen.gap or (STILL_LOADING if is_loading else BLANK_SCREEN if is_blank else None)
    signals["survey"] = Signal(survey, gap)
    width = tree.root.box[2] if tree.root.box else None
    return Evidence("screen", **signals, app=screen.app, width=width, passwords=surveyor.passwords)


def with_answers(evidence: Evidence, queries: Iterable[PageQuery]) -> Evidence:
    """With each query's answer filed, as a browser's is. A receipt learns from those which value is a password."""
    answers = {query.key: found_for(query, evidence) for query in queries if not _refers(query)}
    found = {
        key: answer.map(partial(replace, unrendered=answer.gap in OUT_OF_VIEW))
        for key, answer in answers.items()
        if not answer.is_absent
    }
    return replace(evidence, found=found)


def _refers(query: PageQuery) -> bool:
    """Whether its words are known only once the contract is judged."""
    outermost = query.element or query.within
    words = [query.text, *([part.name, part.text] for part in (outermost.chain() if outermost else ()))]
    return any(uses(words, key) for key in REFERENCES)


class _Surveyor:
    def __init__(self) -> None:
        self.elements: list[SeenElement] = []
        self.passages: list[Passage] = []
        self.fields: list[SurveyedField] = []
        self.passwords: list[tuple[str, str]] = []
        self._values: dict[Part, Part] = {}

    def visit(self, part: Part, around: list[Part], parent: int | None) -> None:
        is_repeat = part.role in _NEVER_NESTED and any(one.role == part.role for one in around)
        # Neither a static text nor the application is an element, though each has a label.
        is_named = part.label and part.kind not in ("StaticText", "Application")
        if (part.role or is_named) and not is_repeat:
            self.elements.append(element := _element(part, _names(part, around), parent))
            if part.role in CONTROLS:
                self._note_control(part, element, parent)
            parent = len(self.elements) - 1
        self._values.update(pairs_in(part) if part.children else ())
        self._note_words(part, parent)
        for child in part.children:
            self.visit(child, [*around, part], parent)

    def _note_control(self, part: Part, element: SeenElement, parent: int | None) -> None:
        # A switch has no value to compare. With no texts, `field` is unresolved on it.
        texts = element.values if part.role in WITH_A_VALUE else []
        value = SeenValue(texts, part.sight, element.why, box=part.box, is_typed=True, secret=part.is_secret)
        self.fields += [SurveyedField(name, value, parent=parent) for name in element.names]
        if part.is_secret and part.value and part.value != MASKED:
            self.passwords.append(("", part.value))

    def _note_words(self, part: Part, parent: int | None) -> None:
        if text := normalise(part.text):
            # With a size, a phrase may run on into the next passage, as it may on a page.
            self.passages.append(Passage([("", text, "")], part.sight, part.why, box=part.box, parent=parent, size=0))
            self._note_label(text, part, parent)
        words = normalise(part.maybe_text)
        if words and not any(words == normalise(one.text) for one in texts_in(part)):
            sight: Sight = "unknown" if part.sight == "shown" else part.sight
            why = part.why or _MAY_BE_SPOKEN_ONLY
            self.passages.append(Passage([("", words, "")], sight, why, box=part.box, parent=parent))
            self._add_field(words, [], part, parent)

    def _note_label(self, text: str, part: Part, parent: int | None) -> None:
        if inline := _LABEL_AND_VALUE.fullmatch(text):
            self._add_field(inline[1], [inline[2]], part, parent)
        if value := self._values.get(part):
            self._add_field(text, [normalise(value.text)], value if part.sight == "shown" else part, parent)
        else:
            self._add_field(text, [], part, parent)

    def _add_field(self, label: str, texts: list[str], place: Part, parent: int | None) -> None:
        if len(label) < LONGEST_LABEL:
            value = SeenValue(texts, place.sight, place.why, box=place.box)
            self.fields.append(SurveyedField(label, value, parent=parent))


def _names(part: Part, around: list[Part]) -> list[str]:
    names = [part.label, part.text if part.role not in WITH_A_VALUE else ""]
    if part.role in _NAMED_BY_CONTENT and not part.text:
        inner = [one.text for one in texts_in(part) if one.is_seen_like(part)]
        # A row goes by its first words too, without the summary below them.
        names += [" ".join(inner), *(inner[:1] if part.is_row else ())]
    if part.role in CONTROLS and not any(map(normalise, names)):
        names.append(label_of(part, around))
    return list(dict.fromkeys(filter(None, map(normalise, [*names, part.placeholder]))))


def _element(part: Part, names: list[str], parent: int | None) -> SeenElement:
    return SeenElement(
        part.role or "generic",
        names,
        sight=part.sight,
        why=part.why or part.value_doubt,
        tag=part.kind if part.kind.isidentifier() else "",
        box=part.box,
        values=[] if part.value is None else [part.value],
        secret=part.is_secret,
        enabled=part.enabled,
        focused=part.focused,
        checked=part.checked,
        selected=part.selected,
        invalid=part.invalid,
        parent=parent,
    )
