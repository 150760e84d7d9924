"""`postcond view`: the run viewer."""

import getpass
import secrets
from pathlib import Path

from postcond._util.errors import InputError
from postcond._util.files import is_stream
from postcond._util.text import counted, to_json
from postcond.audit import labels
from postcond.audit.auditing import fields_to_count
from postcond.audit.columns import plain
from postcond.audit.database import open_runs
from postcond.audit.places import GivenPaths
from postcond.cli import common
from postcond.cli.audit import declare_files, fields_of, options_of
from postcond.cli.common import Args, Parser
from postcond.cli.serve import listening

_HOST = "127.0.0.1"


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    parser.values("--by", "FIELD", "Group by this field at first, or by several with commas between.")
    declare_files(parser)
    parser.switch("--count-admitted", 'Count runs that stopped and admitted failure as "said done" too.')
    parser.value("--labels", "FILE", "Where your labels go. Default: beside or in the first PATH.", type=Path)
    parser.value("--name", "NAME", "Who gives the labels. Default: your login name.")
    parser.value("--port", "N", "Default: any that is free.", type=int, default=0)


def run(args: Args) -> int:
    """Print the address, and serve until a signal comes."""
    with common.needing_extra("serve"):
        import uvicorn

        from postcond.viewer.app import ViewerApp
        from postcond.viewer.index import RunIndex
        from postcond.viewer.views import Views

    by, name = list(dict.fromkeys(map(plain, fields_of(args)))), (args.name or "").strip() or _login_name()
    given = GivenPaths(args.paths)
    options = options_of(args)._replace(given=given)
    with listening(_HOST, args.port) as listener, open_runs(args.paths, fields_to_count(by), options) as table:
        table.require(by)
        labels_file = args.labels or labels.usual_file(args.paths[0])
        if labels_file.is_dir() or is_stream(labels_file):
            raise InputError(f"{labels_file}: labels go in a file, and this is not one")
        if labels_file.is_symlink() and not (args.labels or given.holds(labels_file)):
            raise InputError(f"{labels_file} is a link that leads outside the given paths; name a file with --labels")
        index = RunIndex(table, labels_file, args.count_admitted)
        # Refuses a file that holds anything else, before a label could be added to it.
        index.labels()
        token, runs = secrets.token_urlsafe(18), table.counts.cells.total()
        url = f"http://{_HOST}:{listener.getsockname()[1]}/{token}/"
        words = f"{counted(runs, 'run')} at {url}\nLabels by {name} go in {labels_file}. Ctrl-C stops the viewer."
        document = to_json({"url": url, "runs": runs, "labels": _printable(str(labels_file))})
        common.print_document(document if args.json else _printable(words))
        # No access log: the token is in every path.
        config = uvicorn.Config(
            ViewerApp(Views(index, args.paths, by, _printable(name)), token),
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=1,
        )
        uvicorn.Server(config).run([listener])
    return 0


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise InputError("there is no login name here; say who gives the labels with --name") from None


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()
