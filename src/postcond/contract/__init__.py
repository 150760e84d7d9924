"""Contracts: reading them from files, filling in parameters, and their JSON Schema."""

from postcond.contract.loading import ContractLike, load
from postcond.contract.model import Contract, schema
from postcond.schema.errors import ContractError

__all__ = ["Contract", "ContractError", "ContractLike", "load", "schema"]
