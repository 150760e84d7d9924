"""Checks judged on literal evidence, with no browser."""

import postcond
from postcond.evidence import Evidence
from postcond.receipt import issue
from support.drivers import as_contract


def receipt_of(contract, **evidence):
    return issue(postcond.load(as_contract(contract)), Evidence(**evidence))


def verdict_of(contract, **evidence):
    return receipt_of(contract, **evidence).verdict
