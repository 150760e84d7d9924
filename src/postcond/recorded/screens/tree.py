"""Appium's page sources and WebDriverAgent's JSON, parsed into one kind of tree. Nothing is interpreted here."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn
from xml.parsers import expat

from postcond._util.decoding import open_unpacked, opened, text_of, value_of
from postcond._util.errors import InputError
from postcond._util.text import quote
from postcond.evidence import Box

MAX_BYTES = 16 << 20
MAX_DEPTH = 200
MAX_WIDGETS = 20_000

_IOS_PREFIX = "XCUIElementType"
_ROOT = re.compile(rf"AppiumAUT|hierarchy|{_IOS_PREFIX}\w+")
_FIRST_TAG = re.compile(r"<([A-Za-z_][^\s/>]*)[\s/>]")
_WDA_KEY = re.compile(r'"(?:isVisible|isEnabled|rawIdentifier)"\s*:|^\s*\{\s*"value"\s*:\s*"<')
_BOUNDS = re.compile(r"\[(-?\d{1,9}),(-?\d{1,9})\]\[(-?\d{1,9}),(-?\d{1,9})\]")
_XML_NAMES = {"isVisible": "visible", "isEnabled": "enabled", "isAccessible": "accessible"}
_NOT_A_SCREEN = "this is not an XCUITest or UiAutomator2 page source, or WebDriverAgent's JSON tree"


class Widget(NamedTuple):
    """One node, with its attributes under the names that the XML has."""

    kind: str
    """`Button` for XCUIElementTypeButton and for android.widget.Button."""
    attributes: Mapping[str, str]
    box: Box | None
    children: "list[Widget]"

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")

    def flag(self, name: str) -> bool | None:
        """None if the source does not say."""
        return {"true": True, "1": True, "false": False, "0": False}.get(self.get(name).lower())

    def walk(self) -> "Iterator[Widget]":
        """This widget and all inside it, in the order of the source."""
        waiting = [self]
        while waiting:
            yield (widget := waiting.pop())
            waiting += reversed(widget.children)

    @property
    def depth(self) -> int:
        """How many levels lie below it."""
        return 1 + max((child.depth for child in self.children), default=-1)


class ScreenTree(NamedTuple):
    platform: Literal["ios", "android"]
    root: Widget
    """The application on iOS, and `hierarchy` on Android."""


def read_screen(path: Path) -> ScreenTree:
    """Raises InputError, with the file's name, for whatever is not a whole screen within the limits."""
    with opened(path) as file:
        content = file.read(MAX_BYTES + 1)
        _refuse_beyond_size(len(content))
        try:
            return parse_tree(text_of(content))
        except UnicodeDecodeError:
            raise InputError("this screen is cut short, or is not UTF-8 text") from None


def parse_tree(source: str) -> ScreenTree:
    """XML or JSON, bare or as the `value` of the server's reply."""
    _refuse_beyond_size(len(source))
    source = source.lstrip("\ufeff \t\r\n")
    if not source:
        raise InputError("this screen is empty")
    return _from_json(source) if source.startswith("{") else _from_xml(source)


def is_other_xml(path: Path) -> bool:
    """Whether a file starts as XML of another kind, such as a JUnit report. A broken screen does not."""
    found = _FIRST_TAG.search(_start_of(path))
    return found is not None and not _ROOT.fullmatch(found[1])


def is_json_screen(path: Path) -> bool:
    """Whether a JSON file starts as a screen does."""
    return _WDA_KEY.search(_start_of(path)) is not None


def _start_of(path: Path) -> str:
    try:
        with open_unpacked(path) as file:
            return text_of(file.read(8192), "replace")
    except OSError:
        return ""


def _refuse_beyond_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"this screen is larger than the limit of {MAX_BYTES >> 20} MiB")


def _refuse_beyond(depth: int, count: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"this screen is nested deeper than the limit of {MAX_DEPTH} levels")
    if count > MAX_WIDGETS:
        raise InputError(f"this screen has more than the limit of {MAX_WIDGETS:,} elements")


def _from_xml(source: str) -> ScreenTree:
    opened_ones, count = [Widget("", {}, None, [])], 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        if not count and not _ROOT.fullmatch(tag):
            hint = "; an Appium driver has to be in the context NATIVE_APP" if tag.lower() == "html" else ""
            raise InputError(f"{_NOT_A_SCREEN}: it starts with {quote(f'<{tag}>', 60)}{hint}")
        count += 1
        _refuse_beyond(len(opened_ones), count)
        widget = _widget(attributes.get("class") or tag, attributes)
        opened_ones[-1].children.append(widget)
        opened_ones.append(widget)

    def refuse_doctype(name: str, *_: object) -> NoReturn:
        if name.lower() == "html":
            start("html", {})
        # Entities can be declared only there, so none can expand or read a file.
        raise InputError("this screen has a DOCTYPE, which no driver writes and postcond does not read")

    parser = expat.ParserCreate("utf-8")
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: opened_ones.pop()
    parser.StartDoctypeDeclHandler = refuse_doctype
    try:
        parser.Parse(source.encode(errors="replace"), True)
    except expat.ExpatError as error:
        what = f"this screen is {'cut short or ' if len(opened_ones) > 1 else ''}not valid XML" if count else None
        raise InputError(f"{what or _NOT_A_SCREEN}: {error}") from None
    [root] = opened_ones[0].children
    if root.kind == "hierarchy":
        return ScreenTree("android", root)
    return ScreenTree("ios", root.children[0] if root.kind == "AppiumAUT" and len(root.children) == 1 else root)


def _from_json(source: str) -> ScreenTree:
    try:
        document = value_of(source, any_depth=True)
    except ValueError as error:
        if "nested" in str(error):
            _refuse_beyond(MAX_DEPTH + 1, 0)
        raise InputError(f"this screen is cut short or not valid JSON: {error}") from None
    top = document if "type" in document else document.get("value")
    if isinstance(top, str) and top.lstrip().startswith("<"):
        tree = _from_xml(top.lstrip())
    elif isinstance(top, dict) and "error" in top:
        raise InputError(f"this is the driver's error, and no screen: {quote(top.get('message') or top['error'], 200)}")
    elif isinstance(top, dict) and "type" in top and top.keys() & {"rect", "isVisible", "isEnabled"}:
        tree = ScreenTree("ios", _json_widgets(top))
    else:
        raise InputError(_NOT_A_SCREEN)
    if isinstance(app := document.get("bundleId"), str):
        return tree._replace(root=tree.root._replace(attributes={"bundleId": app, **tree.root.attributes}))
    return tree


def _json_widgets(top: dict[str, Any]) -> Widget:
    count = 0

    def widget_of(node: object, depth: int) -> Widget:
        nonlocal count
        count += 1
        _refuse_beyond(depth, count)
        if not isinstance(node, dict) or not isinstance(children := node.get("children") or [], list):
            raise InputError("this screen is broken: `children` has to be a list of elements")
        given = node | (node["rect"] if isinstance(node.get("rect"), dict) else {})
        attributes = {_XML_NAMES.get(k) or str(k): str(v) for k, v in given.items() if isinstance(v, str | int | float)}
        widget = _widget(attributes.get("type", "Other"), attributes)
        widget.children.extend([widget_of(child, depth + 1) for child in children])
        return widget

    return widget_of(top, 1)


def _widget(kind: str, attributes: Mapping[str, str]) -> Widget:
    return Widget(kind.rpartition(".")[2].removeprefix(_IOS_PREFIX), attributes, _box(attributes), [])


def _box(attributes: Mapping[str, str]) -> Box | None:
    if bounds := _BOUNDS.fullmatch(attributes.get("bounds", "")):
        left, top, right, bottom = map(float, bounds.groups())
        return left, top, right - left, bottom - top
    try:
        box = float(attributes.get("x", 0)), float(attributes.get("y", 0))
        box_and_size = (*box, float(attributes["width"]), float(attributes["height"]))
    except (KeyError, ValueError):
        return None
    # WebDriverAgent gives some views that are off the screen an infinite frame.
    return box_and_size if all(map(math.isfinite, box_and_size)) else None
