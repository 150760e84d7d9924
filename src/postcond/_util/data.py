"""The base class of everything that is stored as JSON."""

from typing import dataclass_transform

import msgspec


@dataclass_transform(frozen_default=True)
class _Frozen(msgspec.Struct, frozen=True, omit_defaults=True):
    pass


class Data(_Frozen):
    """A frozen record whose JSON leaves out the fields that hold their default."""
