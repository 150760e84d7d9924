"""`postcond demo`: one right page and five wrong ones, and a false "done" with no contract."""

from postcond import demo
from postcond._util.text import to_json
from postcond.cli.common import EXIT_CODES, Args, Parser, print_document, print_verdicts


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    parser.json()


def run(args: Args) -> int:
    """Print each page's verdict. The wrong pages are meant to fail, so that is no error."""
    tour = demo.run()
    print_verdicts(demo.render(tour), to_stderr=args.json)
    if args.json:
        print_document(to_json(tour.as_data()))
    return EXIT_CODES["unresolved"] if any(visit.receipt.verdict == "unresolved" for visit in tour.pages) else 0
