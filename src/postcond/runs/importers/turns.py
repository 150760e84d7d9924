"""How a conversation ended, from its messages in the form of OpenAI's or Anthropic's APIs.

Only the caller knows which tool ends a run. Without its name a claim is unknown: prose is never sorted by keywords.
"""

from typing import Any, NamedTuple

from postcond._util.errors import InputError
from postcond.runs.importers.documents import at, decode, objects, spoken
from postcond.runs.importers.logs import FinishTool
from postcond.runs.record import Claim, ClaimSource, Stop

Message = dict[str, Any]

COMPUTER_CALL = "computer_call"
CALL_ITEMS = ("function_call", COMPUTER_CALL, "custom_tool_call", "local_shell_call", "shell_call", "apply_patch_call")
"""The items of the Responses API that the caller has to answer. Its other calls run on the server, within a turn."""
_CUT_OFF = ("length", "content_filter", "max_tokens", "model_context_window_exceeded", "incomplete", "refusal")


class LastWord(NamedTuple):
    """What the agent said at the end of its run, under the names of a run record's fields."""

    claim: Claim = Claim.UNKNOWN
    claim_source: ClaimSource = ClaimSource.UNKNOWN
    stop: Stop = Stop.UNKNOWN
    answer: Any = None


def turns_in(messages: list[Message]) -> list[Message]:
    """The agent's own."""
    return [one for one in messages if one.get("role") == "assistant" or calls_in(one)]


def prompt_in(messages: list[Message]) -> str | None:
    """What the user said before the agent first acted, or else the first that they said."""
    said: list[str] = []
    for message in messages:
        if message.get("role") == "user" and (words := spoken(message.get("content"))):
            said.append(words)
        elif said and turns_in([message]):
            break
    return "\n\n".join(said) or None


def calls_in(message: Message) -> list[tuple[object, object]]:
    """The name and the arguments of each tool call. An item of a built-in tool is named after its type."""
    calls = [call.get("function", call) for call in objects(message.get("tool_calls"))]
    calls += [
        {"name": message["type"], **message} if message.get("type") in CALL_ITEMS else message.get("function_call")
    ]
    calls += [block for block in objects(message.get("content")) if block.get("type") == "tool_use"]
    return [(call.get("name"), call.get("arguments", call.get("input"))) for call in objects(calls)]


def last_word(messages: list[Message], finish: FinishTool, *, ends_by_reply: bool = False) -> LastWord:
    """`ends_by_reply` says that a last turn with no tool call ended the run, whichever tools there were."""
    turn = (turns_in(messages) or [{}])[-1]
    if _is_paused(turn):
        return LastWord(Claim.NONE, ClaimSource.NONE)
    said = spoken(turn.get("content"))
    cut_off = any(turn.get(key) in _CUT_OFF for key in ("finish_reason", "stop_reason", "status"))
    stop = Stop.ERROR if cut_off else Stop.UNKNOWN
    # The last call of any tool: a goodbye may follow the finish call, but further work takes the claim back.
    calls = next(filter(None, map(calls_in, reversed(messages))), [])
    for name, arguments in reversed(calls):
        if finish.name is not None and name == finish.name:
            return _of_finish_call(arguments, finish, stop)
    # A click is no finish tool, so after one there is nothing left to name.
    is_known = finish.name is not None or (bool(calls) and all(name == COMPUTER_CALL for name, _ in calls))
    if (is_known or ends_by_reply) and said and turn is messages[-1] and not calls_in(turn) and not cut_off:
        return LastWord(Claim.DONE, ClaimSource.PLAIN_REPLY, Stop.FINISHED, said)
    return LastWord(Claim.NONE, ClaimSource.NONE, stop, said) if is_known else LastWord(stop=stop, answer=said)


def _is_paused(turn: Message) -> bool:
    """Whether the model was still at work, and only the caller's next request would have let it go on."""
    # A saved list of messages has lost the stop reason, but a paused turn ends in a call that has no result yet.
    is_waiting = at((objects(turn.get("content")) or [{}])[-1], "type") in ("server_tool_use", "mcp_tool_use")
    return is_waiting or turn.get("stop_reason") == "pause_turn" or turn.get("phase") == "commentary"


def _of_finish_call(arguments: object, finish: FinishTool, stop: Stop) -> LastWord:
    try:
        given = decode(arguments or "{}", finish.name) if isinstance(arguments, str) else arguments or {}
    except InputError:
        return LastWord(Claim.UNKNOWN, ClaimSource.FINISH_TOOL, stop, arguments)
    rest = [value for key, value in given.items() if key != finish.argument] if isinstance(given, dict) else []
    return LastWord(finish.claim(given), ClaimSource.FINISH_TOOL, Stop.FINISHED, rest[0] if len(rest) == 1 else given)
