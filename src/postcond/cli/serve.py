"""`postcond serve`: the event collector, or the practice sites."""

import os
import socket
from contextlib import closing
from pathlib import Path

from postcond._util.errors import InputError
from postcond._util.text import to_json
from postcond.cli import common
from postcond.cli.common import Args, Parser

_PORT = 8750


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    parser.value("--db", "FILE", "The event store. Default: events.db.", type=Path, default=Path("events.db"))
    parser.value("--host", "ADDRESS", "Where to listen. Default: 127.0.0.1.", default="127.0.0.1")
    parser.value("--port", "N", f"Default: {_PORT}. 0 takes any that is free.", type=int, default=_PORT)
    parser.switch("--arena", "Serve the practice sites to look at, in place of the collector.")
    parser.json()


def listening(host: str, port: int) -> socket.socket:
    """A socket that takes connections from now on, so that its address can be printed before a server is up."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}:{port}: {error}") from None
    # Accepted sockets inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(args: Args) -> int:
    """Print the address, and serve until a signal comes."""
    listener = listening(args.host, args.port)
    url = f"http://{f'[{args.host}]' if ':' in args.host else args.host}:{listener.getsockname()[1]}"
    if args.arena:
        from postcond.arena.lobby import serve

        common.print_document(to_json({"url": url}) if args.json else f"The arena is at {url}")
        serve(listener)
        return 0
    with common.needing_extra("serve"):
        import uvicorn

        from postcond.collector.app import application
        from postcond.collector.store import EventStore

    with closing(EventStore(args.db, os.environ.get("POSTCOND_ADMIN_TOKEN"))) as store:
        words = f"Collecting events at {url}, into {args.db}\nexport POSTCOND_ADMIN_TOKEN={store.admin_token}"
        common.print_document(to_json({"url": url, "admin_token": store.admin_token}) if args.json else words)
        # No access log: a page's token is in the query.
        config = uvicorn.Config(application(store), log_level="warning", access_log=False, timeout_graceful_shutdown=1)
        uvicorn.Server(config).run([listener])
    return 0
