"""What XCUITest's attributes mean.

`name` is the identifier wherever there is one, so it is never read. `label` is for VoiceOver: on a static text it is
what is painted, and on a button it may as well describe an icon.
"""

from collections.abc import Sequence

from postcond._util.text import MASKED
from postcond.evidence import Sight, Signal, absent
from postcond.evidence.screen import MAY_BE_EMPTY, SCROLLS
from postcond.recorded.screens.layers import doubt_unseen
from postcond.recorded.screens.parts import CHECKABLE, CUT_BY_THE_DRIVER, TYPED_IN, WITH_A_VALUE, Part, Screen
from postcond.recorded.screens.tree import Widget

_ROLES = {
    **dict.fromkeys(("Button", "Icon", "MenuItem"), "button"),
    **dict.fromkeys(("TextField", "SecureTextField", "TextView"), "textbox"),
    **dict.fromkeys(("Switch", "Toggle"), "switch"),
    **dict.fromkeys(("Table", "CollectionView"), "list"),
    **dict.fromkeys(("Alert", "Sheet", "Dialog", "Popover"), "dialog"),
    **dict.fromkeys(("TabBar", "SegmentedControl"), "tablist"),
    **dict.fromkeys(("NavigationBar", "Toolbar"), "toolbar"),
    **dict.fromkeys(("ProgressIndicator", "ActivityIndicator"), "progressbar"),
    **dict.fromkeys(("Stepper", "PickerWheel"), "spinbutton"),
    "Link": "link",
    "SearchField": "searchbox",
    "CheckBox": "checkbox",
    "RadioButton": "radio",
    "Tab": "tab",
    "Slider": "slider",
    "Image": "img",
    "Cell": "listitem",
    "ComboBox": "combobox",
}
_SCROLLING = frozenset({"Table", "CollectionView", "ScrollView", "WebView"})
_NOT_THE_APP = frozenset({"Keyboard", "StatusBar"})
"""A key called Done, or the time of day, must not pass for something that the app shows."""
_NEVER_PAINT_A_LABEL = frozenset({"Application", "Window", "Image", "NavigationBar", "Toolbar", "TabBar"}) | _SCROLLING
_USUAL_MAX_DEPTH = 50


def interpret(root: Widget) -> Screen:
    part = _part(root, ())
    parts = list(part.walk())
    if dialogs := [one for one in parts if one.role == "dialog" and one.sight == "shown"]:
        part.cover_all_but(dialogs[-1])
    doubt_unseen(part, root.box)
    if not any("placeholderValue" in one.attributes for one in root.walk()):
        part.doubt_typed_values()
    # The tree does not say whether a list holds more than it shows, so any list may.
    gap = SCROLLS if any(one.kind in _SCROLLING for one in parts) else None
    app = root.get("bundleId")
    return Screen(
        part,
        Signal(app) if app else absent("this screen has no bundleId"),
        CUT_BY_THE_DRIVER if root.depth + 1 >= _USUAL_MAX_DEPTH else gap,
    )


def _part(widget: Widget, around: Sequence[Widget]) -> Part:
    traits = {trait.strip() for trait in widget.get("traits").split(",")}
    role = _role(widget, traits, around)
    part = Part(widget.kind, widget.box, *_sight(widget, around), role, widget.get("label"))
    part.enabled, part.is_row = widget.flag("enabled") is not False, widget.kind == "Cell"
    # An activity indicator that has stopped has the value 0.
    is_active = widget.flag("value") is not False if widget.kind == "ActivityIndicator" else not widget.get("value")
    part.is_spinning = role == "progressbar" and is_active
    inside = (*around, widget)
    part.children = [_part(child, inside) for child in widget.children if child.kind not in _NOT_THE_APP]
    if role in CHECKABLE:
        part.note_state(widget.flag("value"))
    elif role in TYPED_IN:
        _note_typing(part, widget)
    elif role in WITH_A_VALUE:
        part.value = widget.get("value")
        part.text = part.value if widget.kind == "PickerWheel" else ""
    else:
        _note_words(part, widget, traits, around)
    if role in ("button", "tab"):
        part.selected = "Selected" in traits or widget.get("value") == "1"
    elif "Selected" in traits:
        part.selected = True
    return part


def _role(widget: Widget, traits: set[str], around: Sequence[Widget]) -> str | None:
    role, kinds = _ROLES.get(widget.kind), [one.kind for one in around]
    if role == "button" and {"TabBar", "SegmentedControl"}.intersection(kinds):
        return "tab"
    if widget.kind == "TextView" and "Link" in kinds:
        return None
    if role is None and widget.get("label"):
        is_title = widget.kind == "StaticText" and kinds[-1:] == ["NavigationBar"]
        return "heading" if is_title or "Header" in traits else "button" if "Button" in traits else None
    return role


def _sight(widget: Widget, around: Sequence[Widget]) -> tuple[Sight, str | None]:
    visible = widget.flag("visible")
    if visible is None:
        return "unknown", "the source leaves out `visible`"
    if visible:
        return "shown", None
    if any(one.kind in _SCROLLING for one in around) or (widget.box and min(widget.box[2:]) <= 0):
        return "hidden", "it is out of view"
    # XCUITest says the same of what lies under the keyboard or another view, and that is not gone.
    return "covered", "it is not visible"


def _note_typing(part: Part, widget: Widget) -> None:
    value, part.placeholder = widget.get("value"), widget.get("placeholderValue")
    part.is_secret = widget.kind == "SecureTextField"
    # An empty field reports its placeholder as its value. Older drivers do not say what the placeholder is.
    if value == (part.placeholder or part.label):
        if part.placeholder or part.is_secret or not value:
            value = ""
        else:
            part.value_doubt = MAY_BE_EMPTY
    # A secure field never gives its value away, only dots.
    part.value = MASKED if part.is_secret and value else value
    # A text view is as often a paragraph as an editor.
    part.maybe_text = part.value if widget.kind == "TextView" else ""


def _note_words(part: Part, widget: Widget, traits: set[str], around: Sequence[Widget]) -> None:
    label, value = part.label, widget.get("value")
    if widget.kind == "StaticText":
        part.text = label or value
        part.maybe_text = value if value != part.text else ""
        return
    inner = [one for child in part.children for one in child.walk()]
    if not label or widget.kind in _NEVER_PAINT_A_LABEL or any(label in (one.text, one.maybe_text) for one in inner):
        return
    kinds = [one.kind for one in around]
    is_section_title = widget.kind == "Other" and "Table" in kinds[-2:] and kinds[-1] != "Cell" and not value
    is_words = "StaticText" in traits or part.role in ("heading", "link") or "Alert" in kinds or "Link" in kinds
    if (is_section_title or is_words) and not any(one.text or one.role == "img" for one in inner):
        part.text = label
    else:
        part.maybe_text = label
