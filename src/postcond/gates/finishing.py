"""The finish tool of a plain tool-calling loop."""

from typing import Any, Literal

import msgspec

from postcond._util.decoding import value_of
from postcond._util.errors import InputError

NAME = "finish"
_DESCRIPTION = (
    "End the task. Say success only if it is really done: the browser will be checked, and if the check fails you will"
    " be told why and can go on."
)
MALFORMED = 'finish takes a JSON object such as {"success": true, "answer": "..."}, with success true or false.'


def finish_tool(api: Literal["openai", "openai-responses", "anthropic"]) -> dict[str, Any]:
    """The tool's definition for OpenAI's Chat or Responses API, or for Anthropic's. Its calls go to `Gate.finish`."""
    properties = {
        "success": {"type": "boolean", "description": "Whether the task is done."},
        "answer": {"type": "string", "description": "The value that was asked for, alone; else a short summary."},
    }
    schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
    function = {"name": NAME, "description": _DESCRIPTION, "parameters": schema, "strict": True}
    tools: dict[str, dict[str, Any]] = {
        "openai": {"type": "function", "function": function},
        "openai-responses": {"type": "function", **function},
        "anthropic": {"name": NAME, "description": _DESCRIPTION, "input_schema": schema},
    }
    if api not in tools:
        raise InputError(f"the API is one of {', '.join(tools)}, not {api!r}")
    return tools[api]


class _Arguments(msgspec.Struct):
    success: bool | None = None
    answer: Any = None


def read_arguments(arguments: object) -> tuple[object, bool | None] | None:
    """The answer and the success flag, from JSON text or an object. None if a model got them wrong."""
    try:
        given = value_of(arguments or "{}") if isinstance(arguments, str) else arguments
        read = msgspec.convert(given, _Arguments, strict=False)
    except (ValueError, RecursionError):
        return None
    return read.answer, read.success
