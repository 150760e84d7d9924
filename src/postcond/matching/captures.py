"""What a matcher takes from the value that met it: all of it for `$capture`, and a pattern's named groups."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from postcond._util.text import normalise
from postcond.evidence.verdict import VERIFIED
from postcond.matching.shown import Shown
from postcond.matching.values import Spec, field_name, is_operator, match
from postcond.matching.words import PATTERN_SECONDS, compiled, plain


def names_in(spec: Spec, *, groups: bool = True) -> Iterator[str]:
    """The names under which a matcher captures."""
    for key, part in spec.items() if isinstance(spec, dict) else enumerate(spec if isinstance(spec, list) else ()):
        if key == "$capture":
            yield part
        elif key == "$pattern" and groups and "(?" in part:
            yield from compiled(part).groupindex
        else:
            yield from names_in(part, groups=groups)


def captures(spec: Spec, value: Any, ignore_case: bool = False) -> Iterator[tuple[str, Any]]:
    """Each name with its value. `value` has met the matcher, and may be or hold a `Shown`."""
    if isinstance(spec, list) and isinstance(value, list):
        for part, item in zip(spec, value, strict=False):
            yield from captures(part, item, ignore_case)
    elif is_operator(spec):
        ignore_case = ignore_case or bool(spec.get("$ignore_case"))
        for key, operand in spec.items():
            yield from _by_operator(key, operand, value, ignore_case)
    elif isinstance(spec, dict) and isinstance(value, dict):
        for key in (key for key in spec if field_name(key) in value):
            yield from captures(spec[key], value[field_name(key)], ignore_case)


def _by_operator(key: str, operand: Spec, value: Any, ignore_case: bool) -> Iterator[tuple[str, Any]]:
    if key == "$capture":
        yield operand, value
    elif key == "$pattern":
        yield from _groups(operand, value, ignore_case)
    elif key in ("$subset", "$any_order") and isinstance(operand, list) and isinstance(value, list):
        for part in operand:
            for item in (item for item in value if match(part, item) is VERIFIED):
                yield from captures(part, item, ignore_case)
    elif key in ("$eq", "$subset", "$one_of"):
        for option in operand if key == "$one_of" else [operand]:
            yield from captures(option, value, ignore_case)


def _groups(pattern: str, value: Any, ignore_case: bool) -> Iterator[tuple[str, Any]]:
    texts, language = value if isinstance(value, Shown) else Shown([str(value)])
    with suppress(TimeoutError):
        for text in (form for one in map(normalise, texts) for form in (one, plain(one))):
            if found := compiled(pattern, ignore_case).fullmatch(text, timeout=PATTERN_SECONDS):
                groups = found.groupdict().items()
                yield from ((name, Shown([part], language)) for name, part in groups if part is not None)
                return
