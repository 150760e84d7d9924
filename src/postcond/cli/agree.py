"""`postcond agree`: one grader against another, or against people."""

from pathlib import Path

from postcond._util.text import to_json
from postcond.audit.agreeing import PEOPLE, agree
from postcond.cli import audit, common
from postcond.cli.common import Args, Parser
from postcond.report import sheets
from postcond.report.agreement_sheets import agreement_sheets


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    parser.value(
        "--with",
        "COLUMN",
        f"The reference: a column such as upstream_outcome, or {PEOPLE}. Without it, the second of two paths.",
        dest="reference",
    )
    audit.declare_files(parser)
    parser.values("--labels", "FILE", "People's labels from `postcond view`, if not in the usual file.", type=Path)
    parser.value("--format", "NAME", "text or markdown.", choices=("text", "markdown"))


def run(args: Args) -> int:
    """Print the table and its figures."""
    result = agree(args.paths, args.reference, audit.options_of(args)._replace(label_files=args.labels))
    write = sheets.as_markdown if args.format == "markdown" else sheets.as_text
    common.print_document(to_json(result) if args.json else write(agreement_sheets(result)).rstrip())
    return 0
