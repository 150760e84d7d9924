"""`postcond show`: a saved receipt."""

from pathlib import Path

from postcond._util.files import write_atomically
from postcond.cli import common
from postcond.cli.common import Args, Parser
from postcond.receipt import Receipt


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    parser.add_argument("receipt", metavar="RECEIPT", type=Path, help="A saved receipt. It is shown as it was written.")
    parser.value("-o --output --html", "FILE", "Also write it as one HTML file, with its screenshot.", type=Path)
    parser.json()


def run(args: Args) -> int:
    """Print the receipt, or write it as HTML."""
    common.refuse_to_overwrite(args.output, args.receipt)
    receipt = Receipt.load(args.receipt)
    common.print_verdicts(str(receipt), to_stderr=args.json)
    if args.output:
        from postcond.report.receipt_page import receipt_page

        write_atomically(args.output, receipt_page(receipt).encode())
    if args.json:
        common.print_document(receipt.to_json())
    return 0
