"""`postcond lint`: whether a contract could pass on a wrong page."""

from pathlib import Path

from postcond._util.text import counted, escape, to_json
from postcond.cli import common
from postcond.cli.common import Args, Parser
from postcond.contract import load
from postcond.learn.linting import lint


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    parser.add_argument("contract", metavar="CONTRACT", type=Path, help="A YAML or JSON file.")
    parser.value("--receipt --from-receipt", "FILE", "A good receipt, to make wrong pages from.", type=Path)
    parser.settings()
    parser.json()


def run(args: Args) -> int:
    """Print the contract's weak points."""
    loopholes = lint(load(args.contract, common.params_of(args.set)), args.receipt)
    rows = [
        f"  {one.kind:<15}{'its mutant passes' if one.mutant else 'no check covers it':<20}{one.advice}"
        for one in loopholes
    ]
    summary = (
        f"could pass in {counted(len(loopholes), 'kind')} of wrong state"
        if loopholes
        else "no kind of wrong state would pass"
    )
    common.print_verdicts("\n".join([escape(f"{args.contract}: {summary}"), *rows]), to_stderr=args.json)
    if args.json:
        common.print_document(
            to_json({"gaps": [{"kind": one.kind, "advice": one.advice, "mutant": one.mutant} for one in loopholes]})
        )
    return 1 if loopholes else 0
