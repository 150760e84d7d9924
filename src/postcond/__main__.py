"""`python -m postcond`, which behaves like the installed command."""

import os
import sys

# `-m` puts the current folder first on the path, where anybody's `random.py` would stand in for the standard library's.
# No pathlib here, since importing it is already such a risk.
if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):  # noqa: PTH109, PTH120
    del sys.path[0]

from postcond.cli import main

main()
