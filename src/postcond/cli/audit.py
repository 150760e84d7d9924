"""`postcond audit`: claims against outcomes."""

import codecs
from collections.abc import Iterable
from pathlib import Path

import msgspec

from postcond._util.errors import InputError
from postcond._util.files import write_atomically
from postcond._util.text import to_json
from postcond.audit.auditing import Audit, audit
from postcond.audit.database import ReadOptions
from postcond.audit.measures import CountedAs
from postcond.audit.patterns import PathPattern
from postcond.audit.thresholds import Threshold, breaches
from postcond.cli import common, reader_flags
from postcond.cli.common import Args, Parser
from postcond.evidence.verdict import Verdict, every
from postcond.report import sheets
from postcond.report.audit_sheets import audit_rows, audit_sheets
from postcond.runs.importers import FinishTool

_FORMATS = {".txt": "text", ".json": "json", ".csv": "csv", ".md": "markdown", ".html": "html", ".htm": "html"}


def declare_files(parser: Parser) -> None:
    """Add the arguments that say what to read and how, which `compare` shares."""
    parser.add_argument("paths", metavar="PATH", type=Path, nargs="+", help="Run records, tables, logs or folders.")
    parser.values("--map", "FIELD=COLUMN", "Another name for a column; FIELD:WORD=VALUE gives one for a value.")
    parser.value("--encoding", "NAME", "For tables that are not Unicode, such as cp1251.")
    parser.value("--pattern", "PATH", "Read the files that match, with labels as in '{model}/{task}/result.json'.")
    parser.finish_tool()
    parser.json()


def declare_counting(parser: Parser) -> None:
    """Add the arguments that say how open outcomes and claims count, which `compare` shares."""
    parser.value(
        "--unresolved",
        "bounds|fail|pass|drop",
        "How such runs count. Default: bounds, which shows both ends.",
        choices=[one.value for one in CountedAs],
        default="bounds",
    )
    reader_flags.declare(parser)


def options_of(args: Args) -> ReadOptions:
    """What those arguments say."""
    try:
        codecs.lookup(args.encoding or "utf-8")
    except LookupError:
        raise InputError(f"--encoding: there is no encoding {args.encoding!r}") from None
    return ReadOptions(
        args.map,
        FinishTool(args.finish_tool, args.success_argument),
        args.encoding,
        pattern=None if args.pattern is None else PathPattern(args.pattern),
        reader=reader_flags.reader_of(args) if "reader" in args else None,
    )


def exit_code(broken: Iterable[tuple[Verdict, str]]) -> int:
    """Say which limits of --fail-if are broken."""
    broken = list(broken)
    for verdict, message in broken:
        common.say(f"{verdict}: {message}")
    return common.EXIT_CODES[every(verdict for verdict, _ in broken)]


def fields_of(args: Args) -> list[str]:
    """The fields of every --by."""
    return [field for given in args.by for field in given.split(",") if field.strip()]


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    parser.values("--by", "FIELD", "Group by this field, or by several with commas between.")
    declare_files(parser)
    declare_counting(parser)
    parser.switch("--count-admitted", 'Count runs that stopped and admitted failure as "said done" too.')
    parser.values("--labels", "FILE", "People's labels from `postcond view`, if not in the usual file.", type=Path)
    parser.switch("--estimate", "Estimate the true success rate, from a random sample that was graded or labelled.")
    parser.value("--width", "POINTS", "The width wanted of that estimate's interval. Default: 10.", type=float)
    parser.values("--fail-if", "LIMIT", "Exit with 1 if this holds for any group, as 'over_claims>5%%'.")
    parser.value(
        "--format", "NAME", "text, json, csv, markdown or html, on standard output.", choices=_FORMATS.values()
    )
    parser.values("-o --output", "FILE", "Write a report; .html, .md, .csv, .json or .txt gives its format.", type=Path)


def run(args: Args) -> int:
    """Print and write the reports. The exit code is that of --fail-if."""
    thresholds = list(map(Threshold.parse, args.fail_if))
    for output in args.output:
        common.refuse_to_overwrite(output, *args.paths, *args.labels)
        if output.suffix.lower() not in _FORMATS:
            raise InputError(f"-o {output}: the name has to end in one of {', '.join(_FORMATS)}")
    if args.width is not None and not 0 < args.width <= 100:
        raise InputError("--width is a number of percentage points, above 0 and up to 100")
    printed = "json" if args.json else args.format or "text"
    formats = [_FORMATS[output.suffix.lower()] for output in args.output]
    width = (args.width or 10) / 100 if args.estimate or args.width else None
    if width and args.unresolved != CountedAs.BOUNDS:
        raise InputError("--estimate and --unresolved each say what the unresolved runs were; give one of them")
    result = audit(
        args.paths,
        fields_of(args),
        options_of(args)._replace(label_files=args.labels),
        counts_admitted=args.count_admitted,
        width=width,
        lists_disputed="html" in (printed, *formats),
        unresolved_as=CountedAs(args.unresolved),
    )
    for output, name in zip(args.output, formats, strict=True):
        write_atomically(output, _render(result, name, output.parent).encode())
    if printed == "text":
        print(_render(result, printed), end="")
    else:
        common.print_document(_render(result, printed).rstrip("\n"))
        for line in (*result.flags, *result.notes):
            common.say(line)
    return exit_code(breaches(thresholds, result))


def _render(result: Audit, name: str, folder: Path = Path()) -> str:
    if name == "html":
        from postcond.report.audit_page import audit_page

        return audit_page(result, folder)
    if name == "json":
        return (
            to_json({key: value for key, value in msgspec.structs.asdict(result).items() if key != "disputed"}) + "\n"
        )
    if name == "csv":
        return sheets.as_csv(audit_rows(result))
    return (sheets.as_markdown if name == "markdown" else sheets.as_text)(audit_sheets(result))
