"""The same names as `postcond`, for async callers."""

from postcond.contract import Contract, ContractError, load
from postcond.evidence import Verdict
from postcond.evidence.files import InputError
from postcond.live.watching import Step
from postcond.live.watching import check_async as check
from postcond.live.watching import watch_async as watch
from postcond.receipt import Receipt

__all__ = ["Contract", "ContractError", "InputError", "Receipt", "Step", "Verdict", "check", "load", "watch"]
