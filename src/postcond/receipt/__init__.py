"""From a contract and evidence to a receipt: the verdict, its reasons, and all that is needed to judge it again."""

from postcond.receipt.model import Receipt, issue

__all__ = ["Receipt", "issue"]
