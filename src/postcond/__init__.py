"""postcond tells whether a web agent really did what it says.

The public names are those listed here, in `postcond.aio` and in `postcond.checks`. Every other module is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from postcond import aio, checks
    from postcond.contract import Contract, ContractError, load
    from postcond.evidence import Verdict
    from postcond.evidence.files import InputError
    from postcond.live.watching import Step, check, watch
    from postcond.receipt import Receipt

__all__ = [
    "Contract",
    "ContractError",
    "InputError",
    "Receipt",
    "Step",
    "Verdict",
    "aio",
    "check",
    "checks",
    "load",
    "watch",
]

# Imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "Contract": "contract",
    "ContractError": "contract",
    "InputError": "evidence.files",
    "Receipt": "receipt",
    "Step": "live.watching",
    "Verdict": "evidence",
    "check": "live.watching",
    "load": "contract",
    "watch": "live.watching",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'postcond' has no attribute {name!r}")
        module = import_module(f"postcond.{_HOMES.get(name, name)}")
        globals()[name] = getattr(module, name) if name in _HOMES else module
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
