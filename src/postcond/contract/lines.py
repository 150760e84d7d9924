"""The lines that checks stand on, which a receipt stores beside the contract's document."""

from postcond.checks.base.reading import allowing_unknown_kinds
from postcond.contract.loading import from_document
from postcond.contract.model import Contract


def lines_of(contract: Contract) -> list[int | None]:
    """The line of each check. A receipt stores them beside the contract's document, which has no layout."""
    return [check.line for check, _ in contract.all_checks]


def with_lines(document: object, lines: list[int | None], source: str | None) -> Contract:
    """The contract of a receipt, whose checks know their lines again."""
    with allowing_unknown_kinds():
        contract = from_document(document, source)
    for (check, _), line in zip(contract.all_checks, lines, strict=False):
        object.__setattr__(check, "line", line)  # not yet shared with anyone
    return contract
