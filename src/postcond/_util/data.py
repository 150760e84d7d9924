"""The base class of everything that is stored as JSON."""

from types import NoneType, UnionType
from typing import Annotated, Literal, TypeVar, Union, dataclass_transform, get_args, get_origin

import msgspec

_T = TypeVar("_T")

Ours = Annotated[_T, "ours"]
"""Marks a field that holds a word of postcond's or the browser's own, or a hash, where no `Literal` says so."""


def is_ours(annotation: object) -> bool:
    """Whether a field of this type is never masked: it is marked `Ours`, or its only texts are those of a `Literal`."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return all(part in (bool, NoneType) or is_ours(part) for part in parts)
    return origin is Literal or (origin is Annotated and "ours" in parts[1:])


@dataclass_transform(frozen_default=True)
class _Frozen(msgspec.Struct, frozen=True, omit_defaults=True):
    pass


class Data(_Frozen):
    """A frozen record whose JSON leaves out the fields that hold their default."""
