"""Refusing an agent's false "done" while it can still put things right.

No module here is imported by the core, and only a framework's own adapter imports that framework.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from postcond.gates.claims import Decision
    from postcond.gates.finishing import finish_tool
    from postcond.gates.gate import AsyncGate, Gate
    from postcond.runs.record import RunRecord

__all__ = ["AsyncGate", "Decision", "Gate", "RunRecord", "finish_tool"]

# Imported on first use: pytest loads the plugin in this package for every test run on the machine.
_HOMES = {
    "AsyncGate": "gates.gate",
    "Decision": "gates.claims",
    "Gate": "gates.gate",
    "RunRecord": "runs.record",
    "finish_tool": "gates.finishing",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"postcond.{_HOMES[name]}"), name)
