"""The public interface of whichever postcond is on the path, as lines of text, each of which states one promise.

`scripts/freeze-interface` stores the lines of a release, and `tests/interface` fails when a stored line no longer
holds. They are read from the outside, as a user's program would meet them, so that private modules can move freely.
"""

import re

from support import ROOT
from support.interface import commands, python, servers

RELEASED = ROOT / "tests" / "interface" / "released"

PARTS = {
    "python": python.promises,
    "flags": commands.flags,
    "contract": commands.contract_keys,
    "output": commands.output_keys,
    "browser_output": commands.browser_output_keys,
    "collector": servers.collector,
    "mcp": servers.mcp,
}

_NEEDS = re.compile(r"(.+) needs only: ?(.*)")


def released(part):
    return (RELEASED / f"{part}.txt").read_text(encoding="utf-8").splitlines()


def broken(promised, current):
    """The promised lines that do not hold. Needing fewer arguments than was promised breaks nothing."""
    current = set(current)
    needs = {found[1]: set(found[2].split()) for found in map(_NEEDS.fullmatch, current) if found}

    def holds(line):
        found = _NEEDS.fullmatch(line)
        return found[1] in needs and needs[found[1]] <= set(found[2].split()) if found else line in current

    return [line for line in promised if not holds(line)]
