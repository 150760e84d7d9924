"""`postcond compare`: systems on the same tasks."""

from postcond._util.errors import InputError
from postcond._util.text import to_json
from postcond.audit.comparing import compare
from postcond.audit.measures import CountedAs
from postcond.audit.thresholds import CHANGES, Threshold, regressions
from postcond.cli import audit, common
from postcond.cli.common import Args, Parser
from postcond.report import sheets
from postcond.report.comparison_sheets import comparison_rows, comparison_sheets
from postcond.runs.record import Policy


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    parser.values("--by", "FIELD", "The field that tells the systems apart. Without it, each path is one.")
    parser.values("--system", "NAME", "With --by, one of those to compare. Default: all.")
    audit.declare_files(parser)
    audit.declare_counting(parser)
    parser.value("--policy", "state|strict", "strict passes no run that hit a budget.", type=Policy, default="state")
    parser.values("--fail-if", "LIMIT", "Exit with 1 if this holds against the first system, as 'drop>2%%'.")
    parser.value("--format", "NAME", "text, markdown or csv.", choices=("text", "markdown", "csv"))


def run(args: Args) -> int:
    """Print the comparison. The exit code is that of --fail-if."""
    thresholds, by = [Threshold.parse(text, CHANGES) for text in args.fail_if], audit.fields_of(args)
    if thresholds and by and not args.system:
        raise InputError(
            "--fail-if has to know which system is the baseline: name it first with --system, then the others"
        )
    result = compare(args.paths, by, args.system, audit.options_of(args), args.policy, CountedAs(args.unresolved))
    if args.json or args.format == "csv":
        common.print_document(to_json(result) if args.json else sheets.as_csv(comparison_rows(result)).rstrip())
        for line in (*result.flags, *result.notes):
            common.say(line)
    else:
        write = sheets.as_markdown if args.format == "markdown" else sheets.as_text
        common.print_document(write(comparison_sheets(result)).rstrip())
    return audit.exit_code(regressions(thresholds, result))
