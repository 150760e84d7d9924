"""Text from pages, agents and files: how it is compared, cut and shown.

Normalising removes only what a reader cannot see. It is NFC, not NFKC, which would make 2² equal to 22.
"""

import re
import unicodedata
from collections.abc import Iterable

import msgspec

MASKED = "‹masked›"
CUT = "‹cut›"

_INVISIBLE = re.compile(
    "[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe0e\ufe0f\ufeff]"
    # Joiners change the word in Persian and the picture in emoji, but do nothing beside Latin letters.
    "|(?<![^\x00-\x7f])[\u200c\u200d]|[\u200c\u200d](?![^\x00-\x7f])"
)
_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_SPACES = re.compile(r"\s+")


def fold_spaces(text: str) -> str:
    """Like `normalise`, but a space at either end survives."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    # No white space but the plain one is printable, so most texts need no regular expression.
    return text if text.isprintable() and "  " not in text else _SPACES.sub(" ", text)


def normalise(text: str) -> str:
    """The text as it is compared: no invisible characters, and single spaces only between words."""
    return fold_spaces(text).strip()


def cut(text: str, limit: int) -> str:
    """At most `limit` characters, with a mark if any were left off."""
    return text if len(text) <= limit else text[:limit] + CUT


def is_partial(text: str) -> bool:
    """Whether something was cut from the text or masked in it."""
    return MASKED in text or CUT in text


def escape(text: str) -> str:
    """Spell out every character that a terminal would act on or a reader would miss."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quote(value: object, limit: int = 120) -> str:
    """Show a value so that `'2'` differs from `2` and a newline is visible."""
    if isinstance(value, str):
        return repr(cut(value, limit))
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, dict):
        return cut("{" + ", ".join(f"{escape(str(k))}: {quote(v, limit)}" for k, v in value.items()) + "}", 2 * limit)
    if isinstance(value, list | tuple):
        return cut("[" + ", ".join(quote(item, limit) for item in value[:limit]) + "]", 2 * limit)
    return escape(str(value))


def listing(items: Iterable[str], most: int = 5) -> str:
    """The first few distinct items with commas between, and how many more there are."""
    distinct = list(dict.fromkeys(items))
    rest = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest


def counted(number: int, noun: str) -> str:
    """As in "1 run" and "2 runs"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def to_json(value: object) -> str:
    """Indented JSON that is safe to print: JSON itself escapes only the controls below U+0020."""
    text = msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
