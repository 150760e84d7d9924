"""`postcond hook`: the gate, as a command that OpenHands calls."""

import json
import sys
from pathlib import Path

from postcond.cli import common
from postcond.cli.common import Args, Parser
from postcond.gates.ledger import REFUSALS
from postcond.gates.openhands import Hook, Settings
from postcond.live.options import Options

_REFUSE = 2


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    parser.add_argument("contract", metavar="CONTRACT", type=Path, help="A YAML or JSON file.")
    parser.value("--cdp", "ENDPOINT", "The agent's browser.", required=True)
    parser.value("--tab", "ID", "Which of its tabs.")
    parser.settings()
    parser.value("--timeout", "SECONDS", "How long to wait. Keep it below the hook's own timeout.", type=float)
    parser.value("--refusals", "N", f"How many stops may be refused. Default: {REFUSALS}.", type=int, default=REFUSALS)
    parser.value("--persistence-dir", "FOLDER", "The conversation's, for its answer and stop cause.", type=Path)
    parser.value("-o --output", "FILE", "Add the run record here when the session ends.", type=Path)


def run(args: Args) -> int:
    """Answer the event on standard input. Exit code 2 refuses a stop."""
    try:
        event = dict(json.loads("{}" if sys.stdin.isatty() else sys.stdin.read()))
    except (ValueError, TypeError):
        event = {}
    options = Options(tab=args.tab, timeout=args.timeout)
    settings = Settings(
        args.contract, common.params_of(args.set), args.cdp, options, args.refusals, args.output, args.persistence_dir
    )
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
