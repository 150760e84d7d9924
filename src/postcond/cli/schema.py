"""`postcond schema`: the JSON Schema of a contract."""

from postcond._util.text import to_json
from postcond.cli.common import Args, Parser, print_document
from postcond.contract import schema


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    parser.json()


def run(args: Args) -> int:
    """Print the schema."""
    print_document(to_json(schema()))
    return 0
