"""Contracts: reading them from files, filling in parameters, and their JSON Schema."""

from postcond.checks.errors import ContractError
from postcond.contract.loading import ContractLike, load
from postcond.contract.model import Contract, schema

__all__ = ["Contract", "ContractError", "ContractLike", "load", "schema"]
