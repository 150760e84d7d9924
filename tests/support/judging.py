"""Checks judged on literal evidence, with no browser."""

import postcond
from postcond.evidence import Evidence, Signal
from postcond.evidence.model import NOT_CAPTURED
from postcond.receipt import issue
from support.drivers import as_contract


def receipt_of(contract, **evidence):
    """A signal may be given as its bare value, which is then whole."""
    for name in evidence.keys() & NOT_CAPTURED.keys():
        value = evidence[name]
        evidence[name] = NOT_CAPTURED[name] if value is None else value if isinstance(value, Signal) else Signal(value)
    return issue(postcond.load(as_contract(contract)), Evidence(**evidence))


def verdict_of(contract, **evidence):
    return receipt_of(contract, **evidence).verdict
