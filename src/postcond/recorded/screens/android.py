"""What UiAutomator2's attributes mean. `resource-id` is read only to know the platform's own title bars and dialogs."""

import re

from postcond._util.text import MASKED
from postcond.evidence import Box, Signal, absent
from postcond.evidence.screen import BEHIND_A_DIALOG, MAY_BE_EMPTY, SCROLLS
from postcond.recorded.screens.layers import doubt_unseen
from postcond.recorded.screens.parts import CHECKABLE, CUT_BY_THE_DRIVER, TYPED_IN, Part, Screen, password
from postcond.recorded.screens.tree import Widget

_ROLES = {
    **dict.fromkeys(("EditText", "AutoCompleteTextView"), "textbox"),
    **dict.fromkeys(("Switch", "SwitchCompat", "SwitchMaterial", "ToggleButton"), "switch"),
    **dict.fromkeys(("RecyclerView", "ListView", "GridView"), "list"),
    **dict.fromkeys(("SeekBar", "RatingBar"), "slider"),
    "CheckBox": "checkbox",
    "RadioButton": "radio",
    "Spinner": "combobox",
    "NumberPicker": "spinbutton",
    **dict.fromkeys(("ProgressBar", "ProgressIndicator"), "progressbar"),
    "Toast": "status",
    "Toolbar": "toolbar",
    "TabWidget": "tablist",
    "$Tab": "tab",
    "Button": "button",
}
"""By the end of the class's name, and the first that fits."""
_TOOLBARS = frozenset({"action_bar", "toolbar"})
_DIALOGS = frozenset({"parentPanel", "design_bottom_sheet"})
_STATE_OF_A_SWITCH = re.compile(r"(?:^| )(?:ON|OFF)$|^(?:On|Off)$")
_USUAL_MAX_DEPTH = 70
_SMALLEST_SCREEN = 100
"""In pixels. A source that gives less is an excerpt, and does not tell where the screen ends."""
_SHARE_OF_A_FULL_WINDOW = 0.75
_WIDEST_BARE_SWITCH = 1.8
"""Width over height. One that is no wider has no room for a label."""


def interpret(root: Widget) -> Screen:
    windows = [one for one in root.children if one.kind != "Toast"]
    part = Part(root.kind, root.box, "shown", children=[_part(one, None) for one in root.children])
    dialogs = [one for one in part.walk() if one.role == "dialog"]
    is_partial = bool(dialogs) or (bool(windows) and all(_is_small(one, root) for one in windows))
    if dialogs:
        part.cover_all_but(dialogs[-1])
    _stack_windows(part, root)
    doubt_unseen(part, _extent(root))
    if not any(one.attributes.keys() & {"hint", "showing-hint"} for one in root.walk()):
        part.doubt_typed_values()
    gap = BEHIND_A_DIALOG if is_partial else SCROLLS if any(map(_scrolls, root.walk())) else None
    packages = {next(filter(None, (one.get("package") for one in window.walk())), "") for window in windows} - {""}
    why = "this screen has windows of several apps" if packages else "this screen names no package"
    app = Signal(packages.pop()) if len(packages) == 1 else absent(why)
    return Screen(part, app, CUT_BY_THE_DRIVER if root.depth >= _USUAL_MAX_DEPTH else gap)


def _stack_windows(part: Part, root: Widget) -> None:
    """Drivers list windows in either order. A smaller one is in front, and so is the system's among equals."""
    for window, widget in zip(part.children, root.children, strict=True):
        area = widget.box[2] * widget.box[3] if widget.box else 0
        window.is_opaque, window.layer = True, (widget.get("package") == "com.android.systemui") - area


def _extent(root: Widget) -> Box | None:
    """The size that `hierarchy` gives may leave out the system's bars, which a window reaches under."""
    boxes = [one.box for one in (root, *root.children) if one.box]
    if not boxes or min(boxes[0][2:]) < _SMALLEST_SCREEN:
        return None
    return 0, 0, max(box[0] + box[2] for box in boxes), max(box[1] + box[3] for box in boxes)


def _note_layers(part: Part, widget: Widget) -> None:
    orders = [one.get("drawing-order") for one in widget.children]
    if all(order.isdecimal() for order in orders):
        for child, order in zip(part.children, orders, strict=True):
            child.layer = float(order)
    if widget.kind.endswith("DrawerLayout"):
        for drawer in sorted(part.children, key=lambda one: one.layer)[1:]:
            drawer.is_opaque = True


def _id(widget: Widget) -> str:
    return widget.get("resource-id").rpartition("/")[2]


def _is_small(window: Widget, root: Widget) -> bool:
    if not window.box or not root.box:
        return False
    return window.box[2] * window.box[3] < _SHARE_OF_A_FULL_WINDOW * root.box[2] * root.box[3]


def _scrolls(widget: Widget) -> bool:
    if widget.flag("scrollable") or widget.kind == "WebView":
        return True
    # Under a collapsing title bar, a list says that it does not scroll although its last row is cut off.
    if widget.kind.endswith("ScrollView"):
        contents = [one for one in widget.walk() if not one.children and one is not widget]
    else:
        contents = widget.children if _role_by_class(widget) == "list" else []
    box = widget.box
    return box is not None and any(one.box and one.box[1] + one.box[3] >= box[1] + box[3] for one in contents)


def _role_by_class(widget: Widget) -> str | None:
    return next((role for ending, role in _ROLES.items() if widget.kind.endswith(ending)), None)


def _role(widget: Widget, outer: Part | None) -> str | None:
    role, name = _role_by_class(widget), _id(widget)
    if widget.flag("password"):
        return "textbox"
    if widget.flag("checkable") and role not in CHECKABLE:
        return "checkbox"
    if role:
        return role
    if name in _DIALOGS or name in _TOOLBARS:
        return "dialog" if name in _DIALOGS else "toolbar"
    is_plain = bool(widget.get("text")) and not widget.flag("clickable")
    is_title = name == "alertTitle" or (is_plain and outer and outer.role == "toolbar" and not _has_heading(outer))
    if widget.flag("heading") or is_title or (name == "collapsing_toolbar" and widget.get("content-desc")):
        return "heading"
    if any(_id(child).startswith("navigation_bar_item_icon") for child in widget.children) and not name.startswith(
        "navigation_bar_item"
    ):
        return "tab"
    if outer and outer.role == "list":
        return "listitem"
    return "button" if widget.flag("clickable") else "img" if widget.kind.endswith("ImageView") else None


def _has_heading(toolbar: Part) -> bool:
    """A second text in a title bar is its subtitle."""
    return any(one.role == "heading" for one in toolbar.children)


def _part(widget: Widget, outer: Part | None) -> Part:
    is_shown = widget.flag("displayed") is not False
    role, text = _role(widget, outer), widget.get("text")
    part = Part(widget.kind, widget.box, "shown" if is_shown else "hidden", None if is_shown else "it is not displayed")
    part.role, part.label, part.selected = role, widget.get("content-desc"), widget.flag("selected")
    part.enabled, part.focused = widget.flag("enabled") is not False, bool(widget.flag("focused"))
    part.invalid = bool(widget.flag("content-invalid") or widget.get("error"))
    part.is_row = bool(widget.flag("clickable") or (outer and outer.role == "list"))
    for child in widget.children:
        part.children.append(_part(child, part))
    _note_layers(part, widget)
    if role in TYPED_IN:
        _note_typing(part, widget)
    elif role in ("slider", "progressbar"):
        part.value = text or None
        part.is_spinning = role == "progressbar" and not text
    elif role == "switch":
        # Before Android 11 a switch's text is its state, or ends in it, and that is not painted.
        is_bare = widget.box is not None and widget.box[2] < _WIDEST_BARE_SWITCH * widget.box[3]
        part.text = "" if is_bare else _STATE_OF_A_SWITCH.sub("", text)
        part.maybe_text = text if widget.kind == "ToggleButton" and not part.text else ""
    else:
        part.text = text or (part.label if _id(widget) == "collapsing_toolbar" else "")
        # Flutter gives painted words only as a description.
        part.maybe_text = part.label if not part.text and "Image" not in widget.kind else ""
    if role in CHECKABLE:
        part.note_state(widget.flag("checked"))
    elif role in ("combobox", "spinbutton"):
        inner = [one for child in part.children for one in child.walk()]
        part.value = next(filter(None, [*(one.value for one in inner), text, *(one.text for one in inner)]), "")
    return part


def _note_typing(part: Part, widget: Widget) -> None:
    text, part.placeholder = widget.get("text"), widget.get("hint")
    # An empty field reports its hint as its text.
    is_hint = widget.flag("showing-hint")
    if is_hint or (is_hint is None and text == part.placeholder):
        text, part.placeholder = "", part.placeholder or text
    elif is_hint is None and text == part.label and not part.placeholder:
        part.value_doubt = MAY_BE_EMPTY
    part.is_secret = bool(widget.flag("password"))
    # A label that was taken for a password would be masked wherever it stands.
    part.value = (MASKED if part.value_doubt else password(text)) if part.is_secret else text
    part.maybe_text = widget.get("error")
