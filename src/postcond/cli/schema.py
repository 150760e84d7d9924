from postcond.cli.common import print_json


def command() -> None:
    """Print the JSON Schema of a contract, for editors."""
    from postcond.contract import schema
    from postcond.evidence.text import to_json

    print_json(to_json(schema()))
