"""The command line: argument parsing only.

A module here with a function `command` is the command of that name. It imports what it runs inside that function, so
that the others start fast.
"""

import signal
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

app = typer.Typer(
    help="Tells whether a web agent really did what it says.",
    epilog="Exit codes: 0 verified, 1 failed, 2 bad usage or input, 3 unresolved.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in iter_modules(__path__):
    if _command := getattr(import_module(f"{__name__}.{_module.name}"), "command", None):
        app.command(_module.name)(_command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"postcond {version('postcond')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # As an exception, so that a browser of ours is stopped and its profile removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="postcond")
