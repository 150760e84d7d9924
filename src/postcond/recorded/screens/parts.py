"""A screen in terms that iOS and Android share."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from postcond._util.text import MASKED
from postcond.evidence import Box, Sight, Signal
from postcond.evidence.screen import MAY_BE_A_PLACEHOLDER

CUT_BY_THE_DRIVER = "the tree is as deep as the driver's usual snapshotMaxDepth, so its deepest parts may be missing"

TYPED_IN = frozenset({"textbox", "searchbox"})
WITH_A_VALUE = TYPED_IN | {"combobox", "slider", "spinbutton"}
CHECKABLE = frozenset({"switch", "checkbox", "radio"})
CONTROLS = WITH_A_VALUE | CHECKABLE

_DOTS = frozenset("•●∙")


@dataclass(eq=False)
class Part:
    """What a person would make of one widget."""

    kind: str
    box: Box | None
    sight: Sight
    why: str | None = None
    role: str | None = None
    label: str = ""
    """What a screen reader calls it. An identifier is never that."""
    text: str = ""
    """The words that it paints."""
    maybe_text: str = ""
    """Words that it may paint, or may only have for a screen reader."""
    value: str | None = None
    value_doubt: str | None = None
    placeholder: str = ""
    is_secret: bool = False
    is_row: bool = False
    is_opaque: bool = False
    """A window or a drawer, which hides what is under it."""
    layer: float = 0
    """Among siblings the higher is painted later, and equal ones in their order."""
    is_spinning: bool = False
    """A progress indicator that does not say how far it is."""
    enabled: bool = True
    focused: bool = False
    invalid: bool = False
    checked: bool | None = None
    selected: bool | None = None
    children: "list[Part]" = field(default_factory=list)

    def walk(self) -> "Iterator[Part]":
        """This part and all inside it, in reading order."""
        waiting = [self]
        while waiting:
            yield (part := waiting.pop())
            waiting += reversed(part.children)

    @property
    def may_be_shown(self) -> bool:
        return self.sight in ("shown", "unknown")

    def is_seen_like(self, other: "Part") -> bool:
        """A doubt about one of them does not part a label from what it labels."""
        return self.sight == other.sight or (self.may_be_shown and other.may_be_shown)

    def note_state(self, checked: bool | None) -> None:
        """One with no state must not pass for unchecked."""
        self.checked = checked
        if checked is None and self.sight == "shown":
            self.sight, self.why = "unknown", "the source gives it no state"

    def cover_all_but(self, dialog: "Part") -> None:
        """A toast lies above any dialog."""
        in_front = set(dialog.walk())
        for one in self.walk():
            if one not in in_front and one.sight != "hidden" and one.role != "status":
                one.sight, one.why = "covered", "it is behind a dialog"

    def doubt_typed_values(self) -> None:
        """For a source that gives no placeholders."""
        for one in self.walk():
            if one.role in TYPED_IN and one.value and not one.is_secret:
                one.value_doubt = one.value_doubt or MAY_BE_A_PLACEHOLDER


class Screen(NamedTuple):
    root: Part
    app: Signal[str]
    gap: str | None


def password(shown: str) -> str:
    """Dots stand for a value that is not known, and must not be compared with one."""
    return MASKED if _DOTS.intersection(shown) or set(shown) == {"*"} else shown
