"""The checks and matchers, for contracts written in Python. Each mirrors the key of the same name in a file."""

from postcond.checks.address import Status, Title, Url
from postcond.checks.answer import Answer
from postcond.checks.base import Check
from postcond.checks.browser import Console, Download, Loaded, Tab
from postcond.checks.combinators import All, Any, Not
from postcond.checks.events import Event
from postcond.checks.login import Cookie, Storage
from postcond.checks.network import NoOtherWrites, Request
from postcond.checks.order import InOrder
from postcond.checks.pixels import LooksLike, Painted
from postcond.checks.readback import Http, Supplied
from postcond.checks.selector import Selector
from postcond.checks.shown import Element, Heading, Text
from postcond.checks.signs import ClearOf
from postcond.schema.matchers import any_order, between, contains, equal, one_of, other_than, pattern, present, subset
from postcond.schema.urls import UrlRule

__all__ = [
    "All",
    "Answer",
    "Any",
    "Check",
    "ClearOf",
    "Console",
    "Cookie",
    "Download",
    "Element",
    "Event",
    "Heading",
    "Http",
    "InOrder",
    "Loaded",
    "LooksLike",
    "NoOtherWrites",
    "Not",
    "Painted",
    "Request",
    "Selector",
    "Status",
    "Storage",
    "Supplied",
    "Tab",
    "Text",
    "Title",
    "Url",
    "UrlRule",
    "any_order",
    "between",
    "contains",
    "equal",
    "one_of",
    "other_than",
    "pattern",
    "present",
    "subset",
]
