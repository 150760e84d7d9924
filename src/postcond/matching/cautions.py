"""Finding the words of `vocabulary/cautions.py` in a text."""

import re
import unicodedata
from functools import cache, reduce

from postcond._util.text import normalise
from postcond.matching.prose import spelled_out
from postcond.matching.vocabulary.cautions import DENIALS, ORDER_PARTS, ORDERS

# From U+0E00 on lie Thai and the scripts of China, Japan and Korea, where a word may end anywhere.
_LETTER = r"[^\W\d_\u0e00-\u0e7f\u2e80-\uffff]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"


@cache
def entries(listed: str) -> frozenset[str]:
    """The words and phrases of a list."""
    return frozenset(spelled_out(listed))


@cache
def any_of(listed: str, before: str = "", after: str = "") -> re.Pattern[str]:
    """A pattern for a list's entries as whole words, in its group 1, between two other patterns."""
    options = [re.escape(one) for one in sorted(entries(listed), key=len, reverse=True)]
    options += [r"[a-z]{1,6}n't", "!=", "[❌✗✘🚫]"] * (listed is DENIALS)
    return re.compile(rf"{before}{_EDGE}({'|'.join(options)}){_EDGE}{after}", re.IGNORECASE)


@cache
def _orders() -> re.Pattern[str]:
    pattern = reduce(lambda text, part: text.replace(*part), ORDER_PARTS.items(), "|".join(ORDERS))
    return re.compile(pattern, re.IGNORECASE | re.MULTILINE)


def order_in(message: str) -> str | None:
    """The first words of a message that seem to give orders to a model that reads it."""
    lines = "\n".join(map(normalise, unicodedata.normalize("NFKC", message).replace("’", "'").splitlines()))
    # An order may be broken over two lines.
    found = _orders().search(lines) or _orders().search(lines.replace("\n", " "))
    return found[0].strip(" .!?:;,") if found else None
