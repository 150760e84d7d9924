"""Text that remembers how it was written, so that the field it lands in decides what it means."""

import re
from collections.abc import Callable, Sequence
from typing import Self

NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,200})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?")

_WORDS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_WORDS_FOR_NULL = {"null", "Null", "NULL", "~"}


class Unquoted(str):
    """A YAML scalar without quotes: `1.10` is that text in a heading and a number in a JSON body."""


class Filled(str):
    """Text into which parameters were put. Each field escapes them its own way, so that they stay literal."""

    parts: Sequence[tuple[str, bool]]

    def __new__(cls, parts: Sequence[tuple[str, bool]]) -> Self:
        self = super().__new__(cls, "".join(text for text, _ in parts))
        self.parts = parts
        return self


class Captured(Filled):
    """Text that was read from a page or a reply. It stays literal, as a parameter does."""

    is_exact = False
    """Another spelling of the same number is not it: "007" is no longer unchanged once it is "7"."""


def with_escaped_params(text: str, escape: Callable[[str], str]) -> str:
    """Escapes only what parameters put into a text, so that they stay literal in a pattern or a selector."""
    if isinstance(text, Filled):
        return "".join(escape(part) if is_param else part for part, is_param in text.parts)
    return str(text)


def typed(value: object) -> object:
    """What an unquoted scalar or a parameter means where text is not demanded."""
    if not isinstance(value, Unquoted | Filled):
        return value
    if value in _WORDS:
        return _WORDS[value]
    if value in _WORDS_FOR_NULL and isinstance(value, Unquoted):
        return None
    if NUMBER.fullmatch(value):
        return int(value) if value.lstrip("-").isdigit() else float(value)
    return str(value)
