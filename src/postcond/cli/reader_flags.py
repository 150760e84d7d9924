"""The flags that name a reader, for the commands that take one."""

from pathlib import Path
from typing import TYPE_CHECKING

from postcond._util.errors import InputError
from postcond.cli import common
from postcond.cli.common import Args, Parser

if TYPE_CHECKING:
    from postcond.reader.asking import Reader


def declare(parser: Parser) -> None:
    """Add --reader and its settings."""
    parser.value("--reader", "MODEL@URL", "Have this OpenAI-compatible model read prose. Key: $POSTCOND_READER_KEY.")
    parser.value("--reader-cache", "FOLDER", "Where its readings are kept. Default: in ~/.cache/postcond.", type=Path)
    parser.value("--reader-timeout", "SECONDS", "Its time for one message. Default: 60.", type=float)
    parser.value("--reader-workers", "N", "How many messages it gets at a time. Default: 4.", type=common.at_least_one)


def reader_of(args: Args) -> "Reader | None":
    """The reader that the flags name, if they do."""
    settings = {name: getattr(args, f"reader_{name}") for name in ("cache", "timeout", "workers")}
    settings = {name: value for name, value in settings.items() if value is not None}
    if args.reader is None and settings:
        raise InputError(f"--reader-{next(iter(settings))} goes with --reader")
    if args.reader is None:
        return None
    from postcond.reader.asking import Reader  # late: it takes longer to import than a small audit takes to run

    return Reader(args.reader, **settings)
