"""WebArena-Verified's typed values: an expected one becomes a matcher, and a given one the form that it applies to."""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from postcond._util.decoding import python_value_of
from postcond._util.text import MASKED
from postcond.evidence.verdict import VERIFIED
from postcond.matching import quantities, times
from postcond.matching.values import Mode, match
from postcond.matching.vocabulary.quantities import ENGLISH_MONTHS
from postcond.schema.errors import ContractError
from postcond.schema.shapes import TEXT

_DROPPED = dict.fromkeys(map(ord, "™®℠©"))
_IN_ASCII = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "−": "-", "—": "--", "×": "x", "ø": "o", "æ": "ae", "ł": "l"}
    | {"•": "*", "°": "deg", "【": "[(", "】": ")] "}
)
_HYPHEN = re.compile("(?<=[a-zA-Z])[-\u2010-\u2015\u2212\xad]|[-\u2010-\u2015\u2212\xad](?=[a-zA-Z])")
_OUTER = "'\"`.,;:!?"
_TEMPLATE = re.compile(r"\{\{\w+\}\}")
_METRES = {"m": 1, "met": 1, "k": 1000, "km": 1000, "kil": 1000, "mi": 1609.344, "mil": 1609.344}
_METRES |= {"ft": 0.3048, "fee": 0.3048, "foo": 0.3048, "yd": 0.9144, "yar": 0.9144}
_FLAGS = dict.fromkeys(("true", "yes", "y", "1", "t", "on"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "f", "off"), False
)
_TOLERANCES = {"currency": (0.1, 0.0), "duration": (180.0, 0.1), "distance": (10.0, 0.02), "coordinate": (1e-5, 0.0)}
"""The least tolerance, and the one as a share of the larger value."""
_LIKE_NAMES = 0.795


def is_pattern(value: object) -> bool:
    """That grader takes any text between ^ and $ for a regular expression."""
    return isinstance(value, str) and value.startswith("^") and value.endswith("$")


def without_templates(value: Any) -> Any:
    """A few tasks have `{{post_id}}` where any value is meant."""
    if isinstance(value, list):
        return list(map(without_templates, value))
    if isinstance(value, dict):
        return {without_templates(key): without_templates(item) for key, item in value.items()}
    if isinstance(value, str) and _TEMPLATE.search(value) and not is_pattern(value):
        return "^" + "[^/]+".join(map(re.escape, _TEMPLATE.split(value))) + "$"
    return value


def fold(text: str) -> str:
    """A text as that grader compares it: without case, accents, symbols or hyphens in words."""
    text = _HYPHEN.sub(" ", unicodedata.normalize("NFKC", text.translate(_DROPPED)))
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text.casefold().translate(_IN_ASCII))
        text = "".join(char for char in letters if char.isascii() or unicodedata.category(char)[0] in "LN")
    return " ".join(text.split()).casefold()


def _first(candidates: Sequence[quantities.Candidate]) -> str:
    return (candidates[0].readings or candidates[0].unlikely)[0]


def _number(text: str) -> float:
    with suppress(ValueError):
        return float(re.sub("[, ]", "", text))
    if re.search(r"\d", text):
        raise ValueError(text)
    return float(_first(quantities.numbers(text)))


def _distance(text: str) -> float:
    [(amount, unit)] = re.findall(r"^(\d[\d,]*\.?\d*) ?([a-z]+)\.?$", text)
    return _number(amount) * _METRES[unit[:3]]


def _month(text: str) -> str:
    months = [month for month in ENGLISH_MONTHS if len(text) > 2 and month.startswith(text.rstrip("."))]
    return months[0] if months else ENGLISH_MONTHS[range(1, 13).index(int(text))]


def _markdown(text: str) -> str:
    lines = (re.sub(r"^[*+] ", "- ", " ".join(line.split())) for line in text.strip().splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).replace("\n", "\\n")


def _address(text: str) -> str:
    ssh = re.fullmatch(r"ssh://(?:([^@/]+)@)?[^/]+/(.*)|(git)@[^:]+:/?(.*)", text.strip(), re.IGNORECASE)
    return (f"{ssh[1] or 'git'}@host:{ssh[2] or ssh[4]}" if ssh else text.strip()).rstrip("/").lower()


_FROM_FOLDED: Mapping[str, Callable[[str], Any]] = {
    **dict.fromkeys(("number", "integer", "coordinate"), _number),
    "currency": lambda text: float(_first(quantities.amounts(text))),
    "duration": lambda text: float(_first(times.durations(text))),
    "distance": _distance,
    "date": lambda text: _first(times.dates(text, "mdy")),
    "month": _month,
    "boolean": _FLAGS.__getitem__,
    "string_list": lambda text: sorted(filter(None, map(str.strip, text.split(",")))),
    "json": lambda text: json.dumps(python_value_of(text), sort_keys=True, separators=(",", ":")),
}
_FROM_RAW: Mapping[str, Callable[[str], Any]] = {"markdown": _markdown, "url": _address}


class Values:
    """The values at one place of a schema."""

    def __init__(
        self, schema: Mapping[str, Any] | None, expected: Sequence[Any], neutral: Callable[[str], str], *,
        ordered: bool = False, credulous: bool = False,
    ) -> None:  # fmt: skip
        """`neutral` takes the sites' addresses out of a text. `credulous` reads lists and patterns as upstream does."""
        schema = schema or {}
        self._kind = schema.get("format") or schema.get("type") or "string"
        self._neutral, self._ordered, self._credulous = neutral, ordered, credulous
        self._expected = [value for value in expected if value is not None]
        self._options = [one for value in self._expected for one in (value if isinstance(value, list) else [value])]
        properties = schema.get("properties") or {}
        if self._kind == "coordinates":
            self._kind, properties = "object", {name: {"format": "coordinate"} for name in ("latitude", "longitude")}
        options = {"ordered": ordered, "credulous": credulous}
        self._fields = {
            name: Values(
                properties.get(name),
                [one.get(name) for one in self._expected if isinstance(one, dict)],
                neutral,
                **options,
            )
            for one in self._expected
            if self._kind == "object" and isinstance(one, dict)
            for name in one
        }
        self._items = Values(schema.get("items"), self._options, neutral, **options) if self._kind == "array" else None

    def matcher(self, expected: Any) -> Any:
        """The matcher for one expected value, with the tolerance of its type."""
        if expected is None:
            return None
        if self._items:
            items = [self._items.matcher(item) for item in (expected if isinstance(expected, list) else [expected])]
            return items if self._ordered or len(items) < 2 else {"$any_order": items}
        if isinstance(expected, list):
            return {"$one_of": list(map(self.matcher, expected))} if expected else []
        if isinstance(expected, dict) and self._fields:
            return {escaped(name): self._fields[name].matcher(item) for name, item in expected.items()}
        if is_pattern(expected):
            pattern = {"$pattern": self._neutral(expected), "$ignore_case": True}
            return {"$one_of": [pattern, self._scalar(expected)]} if self._credulous else pattern
        value = self._scalar(expected)
        if self._kind in _TOLERANCES and isinstance(value, float):
            least, share = _TOLERANCES[self._kind]
            low, high = value - max(least, share * value), max(value + least, value / (1 - share))
            return {"$min": round(low, 9), "$max": round(high, 9)}
        return value

    def read(self, given: Any) -> Any:
        """A given value in the form that `matcher` applies to."""
        if given is None or given == MASKED:
            return given
        if isinstance(given, str) and (self._items or self._fields):
            with suppress(ValueError, RecursionError):
                given = python_value_of(given) if given.lstrip()[:1] in "[{" else given
        if self._items:
            return [self._items.read(item) for item in (given if isinstance(given, list) else [given])]
        if self._fields:
            if isinstance(given, list) and len(given) == 2 and "latitude" in self._fields:
                given = dict(zip(self._fields, given, strict=True))
            if not isinstance(given, dict):
                return given
            return {
                name: self._fields[name].read(item) if name in self._fields else item for name, item in given.items()
            }
        if isinstance(given, list):
            readings = [self.read(item) for item in given] if self._credulous else []
            return next(
                (one for one in readings if any(match(self.matcher(e), one) is VERIFIED for e in self._options)), given
            )
        return self._as_expected(given) or self._scalar(given)

    def _scalar(self, value: Any) -> Any:
        text = self._neutral(str(value))
        try:
            if self._kind in _FROM_RAW:
                return _FROM_RAW[self._kind](text)
            if self._kind in _FROM_FOLDED:
                converted = _FROM_FOLDED[self._kind](fold(text))
                return (
                    converted if converted == converted and converted not in (float("inf"), float("-inf")) else [text]
                )
        except (ValueError, LookupError, RecursionError):
            return [text]  # a list equals no number, date or flag
        return fold(text) if any(map(is_pattern, self._options)) else fold(text).strip(_OUTER)

    def _as_expected(self, given: Any) -> Any:
        """The expected text that a given one stands for, by likeness of names or as a pattern."""
        if self._kind == "location-name":
            words = _sorted_words(str(given))
            likeness = {
                e: SequenceMatcher(None, words, _sorted_words(e)).ratio() for e in self._options if isinstance(e, str)
            }
            best = max(likeness, key=likeness.__getitem__, default=None)
            return self._scalar(best) if best and likeness[best] >= _LIKE_NAMES else None
        if self._kind in ("string", "url") and self._credulous and is_pattern(given):
            with suppress(ContractError):
                pattern = TEXT.read({"$pattern": given})
                texts = (self._scalar(one) for one in self._options)
                return next((text for text in texts if match(pattern, text, Mode(ignore_case=True)) is VERIFIED), None)
        return None


def escaped(name: str) -> str:
    """A field's name as a key of a matcher, in which a single `$` starts an operator."""
    return f"${name}" if name.startswith("$") else name


def _sorted_words(text: str) -> str:
    return " ".join(sorted(re.findall(r"[^\W_]+", fold(text[:500]))))
