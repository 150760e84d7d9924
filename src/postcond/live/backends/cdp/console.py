"""Console messages, and the failed loads that the browser logs."""

import re
from typing import Literal

from postcond._util.text import CUT
from postcond.live.backends.base import Message
from postcond.live.backends.cdp.session import Session
from postcond.live.backends.events import Listener, LoadFailed, Logged

_LEVELS: dict[str, Literal["error", "warning", "info", "debug"]]
_LEVELS = {"assert": "error", "error": "error", "warning": "warning", "info": "info", "debug": "debug"}
_LOGGED_STATUS = re.compile(r"status of (\d+)")


async def follow_console(session: Session, tab: str, listener: Listener, *, skips_old: bool) -> None:
    """Report a session's messages and uncaught exceptions."""

    def called(event: Message) -> None:
        listener(Logged(tab, _LEVELS.get(event["type"], "log"), " ".join(map(_printed, event["args"]))))

    def thrown(event: Message) -> None:
        details = event["exceptionDetails"]
        listener(Logged(tab, "error", f"{details['text']} {_printed(details.get('exception', {}))}".strip()))

    if skips_old:
        # The old messages are replayed before this is answered.
        await session.send("Runtime.enable")
    session.on("Runtime.consoleAPICalled", called)
    session.on("Runtime.exceptionThrown", thrown)
    if not skips_old:
        await session.send("Runtime.enable")


async def follow_failed_loads(session: Session, listener: Listener) -> None:
    """Report the loads that a tab's document has failed, and fails from now on."""

    def logged(event: Message) -> None:
        entry = event["entry"]
        if entry["source"] == "network" and entry["text"].startswith("Failed to load resource") and "url" in entry:
            status = _LOGGED_STATUS.search(entry["text"])
            listener(LoadFailed(entry["url"], int(status[1]) if status else 0))

    session.on("Log.entryAdded", logged)
    await session.send("Log.enable")


def _printed(argument: Message) -> str:
    """A logged value as the console shows it, without a stack trace."""
    if isinstance(argument.get("value"), str):
        return str(argument["value"])
    if (preview := argument.get("preview")) and argument.get("subtype") in (None, "array"):
        # Its description is only "Object", in which no check could find anything. A part that is left out is a cut.
        parts = [f"{one['name']}: {one.get('value', '')}" for one in preview["properties"]]
        is_whole = not preview["overflow"] and all(one["type"] != "object" for one in preview["properties"])
        return "{" + ", ".join(parts) + "}" + ("" if is_whole else CUT)
    described = argument.get("description") or str(argument.get("value", argument.get("type", ""))).lower()
    return str(described).partition("\n    at ")[0]
