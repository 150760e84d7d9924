"""Reading other tools' JSON, whose fields may be absent or of another type in the next release."""

import re
from pathlib import Path
from typing import Any

from postcond._util.decoding import read_unpacked, value_of
from postcond._util.errors import InputError

_DECIMAL = re.compile(r"-?[0-9]{1,17}(?:\.[0-9]+)?")


def decode(content: bytes | str, where: object) -> Any:
    """One JSON value, or an InputError that starts with `where`."""
    try:
        return value_of(content, any_depth=True)
    except ValueError as error:
        raise InputError(f"{where}: this is not whole JSON: {error}") from None


def read_json(path: Path) -> Any:
    """The JSON value in a file, or an InputError that names it."""
    try:
        return decode(read_unpacked(path), path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def at(tree: object, *keys: str) -> Any:
    """The value under these keys, or None."""
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def objects(value: object) -> list[dict[str, Any]]:
    """The objects in a list. Anything else has none."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: object) -> str | None:
    """A text or a number as text, or None if it is empty or of another type."""
    return str(value) if isinstance(value, str | int | float) and value != "" else None


def number(value: object) -> float | None:
    """The value if it is a number of a sensible size, even one that is written as text, or None."""
    if isinstance(value, str) and _DECIMAL.fullmatch(value):
        return float(value)
    return value if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e18 else None


def whole(value: object) -> int | None:
    """Like `number`, rounded towards zero."""
    return None if (found := number(value)) is None else int(found)


def labels(**values: object) -> dict[str, Any]:
    """The values that are not None, by name."""
    return {name: value for name, value in values.items() if value is not None}


def spoken(content: object) -> str | None:
    """The text of a message, whether its content is a string or a list of blocks."""
    if isinstance(content, str):
        return content or None
    return "\n".join(block["text"] for block in objects(content) if isinstance(block.get("text"), str)) or None
