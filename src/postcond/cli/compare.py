"""`postcond compare`: two systems on the same tasks."""

from postcond._util.text import to_json
from postcond.audit.comparing import compare
from postcond.cli import audit, common
from postcond.cli.common import Args, Parser
from postcond.report import sheets
from postcond.report.audit_sheets import comparison_sheets
from postcond.runs.record import Policy


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    parser.values("--by", "FIELD", "The field that tells the systems apart. Without it, each of two paths is one.")
    parser.values("--system", "NAME", "With --by, one of the two to compare, where there are more.")
    audit.declare_reading(parser)
    parser.value("--policy", "state|strict", "strict passes no run that hit a budget.", type=Policy, default="state")
    parser.value("--format", "NAME", "text or markdown.", choices=("text", "markdown"))


def run(args: Args) -> int:
    """Print the comparison."""
    result = compare(args.paths, audit.fields_of(args), args.system, audit.reading_of(args), args.policy)
    write = sheets.as_markdown if args.format == "markdown" else sheets.as_text
    common.print_document(to_json(result) if args.json else write(comparison_sheets(result)).rstrip())
    return 0
