"""`postcond hook`: the gate, as a command that OpenHands calls."""

import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from postcond._util.decoding import value_of
from postcond.cli import common
from postcond.cli.common import Args, Parser
from postcond.gates.claims import REFUSALS
from postcond.gates.openhands import Hook, HookSettings
from postcond.live.options import Options

_REFUSE = 2
_INPUT_SECONDS = 5


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    parser.add_argument("contract", metavar="CONTRACT", type=Path, nargs="?", help="A YAML or JSON file. Optional.")
    parser.value("--cdp", "ENDPOINT", "The agent's browser.", required=True)
    parser.value("--tab", "ID", "Which of its tabs.")
    parser.value("--task", "TEXT", "With no contract: the instruction.")
    parser.settings()
    parser.value("--timeout", "SECONDS", "How long to wait. Keep it below the hook's own timeout.", type=float)
    parser.value("--refusals", "N", f"How many stops may be refused. Default: {REFUSALS}.", type=int, default=REFUSALS)
    parser.value("--persistence-dir", "FOLDER", "The conversation's, for its answer and stop cause.", type=Path)
    parser.value("-o --output", "FILE", "Add the run record here when the session ends.", type=Path)


def run(args: Args) -> int:
    """Answer the event on standard input. Exit code 2 refuses a stop."""
    event = _event()
    options = Options(tab=args.tab, timeout=args.timeout)
    settings = HookSettings(
        args.contract, common.params_of(args.set), args.cdp, options, args.refusals, args.output, args.persistence_dir
    )
    settings = settings._replace(task=args.task)
    kind = event.get("event_type")
    try:
        hook = Hook(settings, str(event.get("session_id") or ""))
        if kind in ("SessionStart", "SessionEnd"):
            hook.start() if kind == "SessionStart" else hook.end()
            return 0
        is_refused, reason = hook.stop()
    except OSError as error:
        is_refused, reason = True, f"The check could not run: {error.strerror}."
    common.print_document(json.dumps({"decision": "deny" if is_refused else "allow", "reason": reason}))
    return _REFUSE if is_refused else 0


def _event() -> dict[str, Any]:
    """The object on standard input, or an empty one. A host that leaves the pipe open is not waited for long."""
    content = bytearray()

    def read() -> None:
        # Not through sys.stdin, whose lock a thread must not be holding when Python exits.
        with suppress(OSError):
            while chunk := os.read(0, 1 << 16):
                content.extend(chunk)

    if sys.stdin and not sys.stdin.isatty():
        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        reader.join(_INPUT_SECONDS)
    with suppress(ValueError):
        if isinstance(event := value_of(bytes(content), any_depth=True), dict):
            return event
    return {}
