"""From a file, a mapping or a receipt to a `Contract`, with each error given its file and line."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from postcond._util.text import quote
from postcond.checks.base import KINDS
from postcond.contract.model import VERSION, Contract
from postcond.contract.params import fill, settle
from postcond.contract.syntax import Tree, read_tree
from postcond.schema.declared import declared_fields
from postcond.schema.errors import ContractError, unknown
from postcond.schema.scalars import typed

ContractLike: TypeAlias = Contract | Mapping[str, Any] | str | os.PathLike[str]

_HEADER = ("postcond", "params", "$schema")


def load(contract: ContractLike, params: Mapping[str, object] | None = None) -> Contract:
    """Read a contract from a YAML or JSON file, or from a mapping of the same form, and fill in its parameters.

    Raises `ContractError`, which names the file, the line and the cause.
    """
    if isinstance(contract, Contract):
        if contract.is_filled or b"${" not in contract.canonical_json:
            return contract
        contract = contract.document
    if isinstance(contract, Mapping):
        return from_tree(Tree({"postcond": VERSION, **contract}, {}), params)
    if not isinstance(contract, str | os.PathLike):
        raise TypeError(f"a contract is a Contract, a mapping or the path of a file, not {type(contract).__name__}")
    source = os.fspath(contract)
    try:
        tree = read_tree(Path(source))
    except ContractError as error:
        error.source = source
        raise
    return from_tree(tree, params, source)


def from_tree(tree: Tree, params: Mapping[str, object] | None = None, source: str | None = None) -> Contract:
    """A contract from parsed YAML or JSON. An error is given the file and line of its place."""
    try:
        body = _body(tree.value)
        filled = fill(body, settle(tree.value.get("params", {}), params or {}))
        return Contract.read(filled, source=source, is_filled=True)
    except ContractError as error:
        error.source = source
        error.line = error.line or tree.line_of(error.place)
        raise


def from_document(document: object, source: str | None = None) -> Contract:
    """A contract as a receipt stores it, with its parameters already filled in."""
    return Contract.read(_body(document), source=source, is_filled=True)


def _body(document: object) -> dict[str, Any]:
    if not isinstance(document, Mapping):
        raise ContractError(
            "a contract is a mapping that starts with `postcond: 1` and lists its checks under `expect`"
        )
    version = typed(document.get("postcond"))
    if isinstance(version, int) and version > VERSION:
        cause = f"this contract has format {version}, and this postcond reads up to {VERSION}; upgrade postcond"
        raise ContractError(cause, ("postcond",))
    keys = [*_HEADER[:2], *declared_fields(Contract)]
    for key in document:
        if key in KINDS:
            raise ContractError(f"{key!r} is a check; list it under `expect`, after a dash", (key,))
        if key == "findings":
            raise ContractError("this is a receipt, not a contract; pass it to --from-receipt")
        if key not in keys and key not in _HEADER:
            raise unknown("key", key, keys, (key,))
    if version is None:
        raise ContractError(f"the format's version is missing; start the file with `postcond: {VERSION}`")
    if isinstance(version, bool) or version not in (VERSION, str(VERSION)):
        raise ContractError(f"{quote(version)} is not a format version; write `postcond: {VERSION}`", ("postcond",))
    return {key: value for key, value in document.items() if key not in _HEADER}
