"""What a page of the viewer is asked, and where it may send the browser instead."""

from collections.abc import Sequence
from typing import NamedTuple

from postcond._util.errors import InputError
from postcond._util.text import quote
from postcond.viewer.selection import Selection


class Redirection(NamedTuple):
    address: str


class Arguments:
    """The query of an address, or the fields of a form."""

    def __init__(self, pairs: Sequence[tuple[str, str]]) -> None:
        self.pairs, self.selection = pairs, Selection.of(pairs)

    def text(self, key: str) -> str:
        return next((value for name, value in self.pairs if name == key), "")

    def number(self, key: str, least: int = 1) -> int | None:
        if not (text := self.text(key).strip()):
            return None
        if not (text.isascii() and text.isdecimal() and len(text) < 16 and int(text) >= least):
            raise InputError(f"{key} is a whole number from {least} up, not {quote(text, 40)}")
        return int(text)
