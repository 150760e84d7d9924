"""Reading other tools' JSON, whose fields may be absent or of another type in the next release."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from postcond._util.errors import InputError
from postcond._util.files import encoding_of
from postcond.runs.record import Claim


@dataclass(frozen=True)
class FinishTool:
    """The tool by which an agent says that it is done, and the argument that says whether it succeeded."""

    name: str | None = None
    argument: str = "success"

    def claim(self, arguments: object) -> Claim:
        flag = at(arguments, self.argument)
        if flag is None:
            return Claim.DONE if isinstance(arguments, dict) else Claim.UNKNOWN
        return _FLAGS.get(str(flag).strip().lower(), Claim.UNKNOWN)


_FLAGS = {
    **dict.fromkeys(("true", "1", "yes", "success", "succeeded"), Claim.SUCCESS),
    **dict.fromkeys(("false", "0", "no", "failure", "failed"), Claim.FAILURE),
}


def decode(content: bytes, where: object) -> Any:
    try:
        encoding = encoding_of(content[:4])
        try:
            return msgspec.json.decode(content if encoding == "utf-8" else content.decode(encoding))
        except msgspec.DecodeError:
            return json.loads(content.decode(encoding))  # Python writes NaN, which is not JSON
    except RecursionError:
        raise InputError(f"{where}: the JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{where}: this is not whole JSON: {error}") from None


def read_json(path: Path) -> Any:
    try:
        return decode(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def at(tree: object, *keys: str) -> Any:
    """The value under these keys, or None."""
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: object) -> str | None:
    return str(value) if isinstance(value, str | int | float) and value != "" else None


def number(value: object) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e18 else None


def whole(value: object) -> int | None:
    return None if (found := number(value)) is None else int(found)


def labels(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def spoken(content: object) -> str | None:
    """The text of a message, whether its content is a string or a list of blocks."""
    if isinstance(content, str):
        return content or None
    return "\n".join(block["text"] for block in objects(content) if isinstance(block.get("text"), str)) or None
