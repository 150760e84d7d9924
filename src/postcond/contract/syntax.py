"""YAML and JSON, read so that no meaning changes in silence.

The tree is built from the parser's events, not by its constructor. An unquoted scalar stays text until a field says
what it is, and depth and aliases are counted before they can do harm.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from postcond._util.decoding import open_unpacked, text_of
from postcond._util.files import unpacked_path
from postcond._util.text import quote
from postcond.schema.declared import Lined
from postcond.schema.errors import ContractError, Place
from postcond.schema.scalars import Unquoted

MAX_BYTES = 256 * 1024
MAX_DEPTH = 40
MAX_ALIASES = 100
MAX_VALUES = 50_000

_COMMENT_THAT_WAS_TEXT = re.compile(r"[ \t]+#[^\s#]| # \d")


class Tree(NamedTuple):
    """A parsed file, with the line of each key and item. A place with no line has that of the nearest around it."""

    value: Any
    lines: dict[Place, int]

    def line_of(self, place: Place) -> int | None:
        return next((self.lines[place[:n]] for n in range(len(place), -1, -1) if place[:n] in self.lines), None)


def read_tree(path: Path) -> Tree:
    """A YAML or JSON file. The `ContractError` for a bad one does not name the file: the caller adds that."""
    try:
        with open_unpacked(path) as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ContractError(f"cannot be read: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise ContractError(f"the file is larger than the limit of {MAX_BYTES // 1024} KiB")
    try:
        text = text_of(content)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ContractError("this is not UTF-8 text; save the file as UTF-8", line=line) from None
    return parse_tree(text, is_json=unpacked_path(path).suffix.lower() == ".json")


def parse_tree(text: str, *, is_json: bool = False) -> Tree:
    """JSON goes through the YAML parser too, since only that one tells the lines."""
    # Imported here: a contract built in Python, or read from a receipt, does without it.
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    text = text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
    if is_json:
        text = _json_as_yaml(text)
    try:
        return _Builder(YAML(typ="safe", pure=True).parse(text), text).document()
    except YAMLError as error:
        raise _syntax_error(error, text) from None


def _json_as_yaml(text: str) -> str:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        raise ContractError(f"this is not valid JSON: {error.msg}", line=error.lineno) from None
    except RecursionError:
        raise ContractError(f"this is nested more than {MAX_DEPTH} levels deep") from None
    # Valid JSON has raw tabs only between values, and these characters only in strings. YAML refuses or folds them.
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text.replace("\t", " "))


def _syntax_error(error: Exception, text: str) -> ContractError:
    mark = getattr(error, "problem_mark", None)
    index = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
    lines = text.split("\n")
    line = lines[min(index, len(lines) - 1)]
    problem = getattr(error, "problem", None) or getattr(error, "reason", None) or "it cannot be read"
    context = getattr(error, "context", None) or ""
    if "${" in line and "flow" in context:
        advice = '; ${...} needs quotes inside braces or brackets, as in {url: "/orders/${order}"}'
    elif line.startswith("```"):
        advice = "; take out the ``` lines around it"
    elif any(":\xa0" in near for near in lines[max(0, index - 1) : index + 1]):
        advice = "; a colon here is followed by a no-break space (U+00A0), and needs an ordinary one"
    elif "\t" in line[: len(line) - len(line.lstrip())]:
        advice = "; indent with spaces, not tabs"
    elif "quoted scalar" in context:
        opened = getattr(error, "context_mark", None)
        index = opened.line if opened else index
        advice = "; close the quote, and put a text with backslashes in 'single quotes'"
    elif "mapping values" in problem or "cannot start any token" in problem or re.search(r":\s+[\[*]", line):
        advice = "; if this is meant as text, put it in quotes"
    else:
        advice = ""
    return ContractError(f"this is not valid YAML: {problem}{advice}", line=index + 1)


class _Anchor(NamedTuple):
    value: Any
    size: int
    depth: int
    line: int


class _Builder:
    def __init__(self, events: Iterator[Any], text: str) -> None:
        self._events = events
        self._text = text.split("\n")
        self._lines: dict[Place, int] = {}
        self._anchors: dict[str, _Anchor] = {}
        self._used: list[str] = []
        self._values = 0
        self._deepest = 0

    def document(self) -> Tree:
        next(self._events)
        if _kind(next(self._events)) == "StreamEnd":
            raise ContractError("the file is empty")
        value = self._node(next(self._events), ())
        next(self._events)
        if _kind(following := next(self._events)) != "StreamEnd":
            next_event = next(self._events)
            if _kind(next_event) != "Scalar" or next_event.value:
                raise ContractError("a second document starts here; keep one to a file", line=_line(following))
        for name, anchor in self._anchors.items():
            if name not in self._used:
                cause = f"YAML reads {quote('&' + name)} as an anchor; if it is meant as text, put the value in quotes"
                raise ContractError(cause, line=anchor.line)
        return Tree(value, self._lines)

    def _node(self, event: Any, place: Place) -> Any:
        line = _line(event)
        self._lines.setdefault(place, line)
        values_before, deepest_before = self._values, self._deepest
        self._deepest = 0
        self._count(1, len(place), line)
        if getattr(event, "tag", None):
            raise ContractError("YAML reads ! as a tag; if this is meant as text, put it in quotes", line=line)
        if _kind(event) == "Alias":
            value = self._alias(event, place)
        else:
            build = {"Scalar": self._scalar, "SequenceStart": self._sequence, "MappingStart": self._mapping}
            value = build[_kind(event)](event, place)
            if event.anchor:
                size, depth = self._values - values_before, self._deepest - len(place)
                self._anchors[event.anchor] = _Anchor(value, size, depth, line)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _count(self, values: int, depth: int, line: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise ContractError(f"this is nested more than {MAX_DEPTH} levels deep", line=line)
        if self._values > MAX_VALUES:
            raise ContractError(f"this has more than {MAX_VALUES} values, counting what aliases repeat", line=line)

    def _alias(self, event: Any, place: Place) -> Any:
        anchor = self._anchors.get(event.anchor)
        if anchor is None:
            cause = f"YAML reads {quote('*' + event.anchor)} as an alias; if it is meant as text, put it in quotes"
            raise ContractError(cause, line=_line(event))
        self._used.append(event.anchor)
        if len(self._used) > MAX_ALIASES:
            raise ContractError(f"a file may have at most {MAX_ALIASES} aliases", line=_line(event))
        self._count(anchor.size, len(place) + anchor.depth, _line(event))
        return anchor.value

    def _scalar(self, event: Any, place: Place) -> str:
        try:
            # JSON writes a character beyond U+FFFF as two escapes.
            value: str = event.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise ContractError("this text has half of a surrogate pair", line=_line(event)) from None
        if event.style:
            return value
        if not value:
            raise self._no_value(place)
        rest = self._text[event.end_mark.line][event.end_mark.column :]
        if _COMMENT_THAT_WAS_TEXT.match(rest):
            cause = f"YAML reads this as {quote(value)} and the rest as a comment; write {quote(value + rest.rstrip())}"
            raise ContractError(f"{cause} in quotes, or put two spaces before # and one after", line=_line(event))
        return Unquoted(value)

    def _no_value(self, place: Place) -> ContractError:
        line = self._lines[place]
        text = self._text[line - 1] if line <= len(self._text) else ""
        what = quote(place[-1]) if place and isinstance(place[-1], str) else "this"
        if "#" in text:
            advice = "; a value that starts with # needs quotes"
        elif "{" in text:
            advice = "; inside braces, text with a comma needs quotes, and a colon needs a space after it"
        else:
            advice = ""
        return ContractError(f"{what} has no value{advice}", line=line)

    def _sequence(self, event: Any, place: Place) -> list[Any]:
        items: list[Any] = []
        while _kind(event := next(self._events)) != "SequenceEnd":
            items.append(self._node(event, (*place, len(items))))
        return items

    def _mapping(self, event: Any, place: Place) -> Lined:
        mapping = Lined()
        mapping.line = _line(event)
        while _kind(event := next(self._events)) != "MappingEnd":
            if _kind(event) != "Scalar":
                raise ContractError("a key must be plain text; put {{ or [ in quotes", line=_line(event))
            if not event.style and event.value == "$" and "${" in self._text[event.start_mark.line]:
                raise ContractError("${...} needs quotes inside braces or brackets", line=_line(event))
            key = event.value
            if key == "<<" and not event.style:
                raise ContractError("merge keys (<<) are not part of YAML 1.2", line=_line(event))
            if key in mapping:
                cause = f"the key {quote(key)} is here twice, first on line {self._lines[(*place, key)]}"
                raise ContractError(cause, line=_line(event))
            self._lines[(*place, key)] = _line(event)
            mapping[key] = self._node(next(self._events), (*place, key))
        return mapping


def _kind(event: object) -> str:
    return type(event).__name__.removesuffix("Event")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
