"""What all commands share: exit codes, errors and output."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

EXIT_CODES = {"verified": 0, "failed": 1, "unresolved": 3}
BAD_INPUT = 2

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document; all else goes to standard error.")]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="K=V", help="Set a parameter of the contract.")]

_COLOURS = {"verified": "green", "failed": "red", "unresolved": "yellow"}
_VERDICT = re.compile(r"^( *)(verified|failed|unresolved)\b", re.IGNORECASE | re.MULTILINE)


@contextmanager
def reporting_errors(as_json: bool = False) -> Iterator[None]:
    """Bad input exits with 2. A bug of ours exits with 3: Python's own 1 would read as `failed`."""
    from postcond.evidence.files import InputError

    try:
        yield
    except (typer.Exit, typer.Abort, BrokenPipeError):
        raise
    except InputError as error:
        _stop(str(error), BAD_INPUT, as_json)
    except Exception as error:
        if os.environ.get("POSTCOND_DEBUG"):
            raise
        if isinstance(error, OSError) and error.filename:
            _stop(f"{error.filename}: {error.strerror}", BAD_INPUT, as_json)
        cause = f"internal error ({type(error).__name__}: {error}); POSTCOND_DEBUG=1 shows where"
        _stop(cause, EXIT_CODES["unresolved"], as_json)


def _stop(message: str, code: int, as_json: bool) -> None:
    from postcond.evidence.text import escape, to_json

    print("postcond: " + "\n".join(map(escape, message.split("\n"))), file=sys.stderr)
    if as_json:
        print_json(to_json({"error": message, **({} if code == BAD_INPUT else {"verdict": "unresolved"})}))
    raise typer.Exit(code)


def params_of(settings: Sequence[str] | None) -> dict[str, str]:
    from postcond.evidence.files import InputError

    params: dict[str, str] = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not equals or not name:
            raise InputError(f"--set takes NAME=VALUE, not {setting!r}")
        if params.setdefault(name, value) != value:
            raise InputError(f"--set gives {name!r} two different values")
    return params


def print_json(document: str) -> None:
    """JSON is UTF-8, whatever the terminal's encoding."""
    typer.echo(document.encode())


def print_verdicts(text: str, *, to_stderr: bool = False) -> None:
    """Plain text, with the verdict that starts a line in colour on a terminal."""
    if not os.environ.get("NO_COLOR"):
        text = _VERDICT.sub(lambda found: found[1] + typer.style(found[2], _COLOURS[found[2].lower()], bold=True), text)
    typer.echo(text, err=to_stderr)
