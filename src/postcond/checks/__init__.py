"""The checks and matchers, for contracts written in Python. Each mirrors the key of the same name in a file."""

from postcond.checks.all_any_not import All as All
from postcond.checks.all_any_not import Any as Any
from postcond.checks.all_any_not import Not as Not
from postcond.checks.answer import Answer as Answer
from postcond.checks.base import Check as Check
from postcond.checks.clear_of import ClearOf as ClearOf
from postcond.checks.console import Console as Console
from postcond.checks.cookie import Cookie as Cookie
from postcond.checks.custom import Custom as Custom
from postcond.checks.download import Download as Download
from postcond.checks.element import Element as Element
from postcond.checks.event import Event as Event
from postcond.checks.heading import Heading as Heading
from postcond.checks.http import Http as Http
from postcond.checks.in_order import InOrder as InOrder
from postcond.checks.loaded import Loaded as Loaded
from postcond.checks.looks_like import LooksLike as LooksLike
from postcond.checks.no_other_writes import NoOtherWrites as NoOtherWrites
from postcond.checks.painted import Painted as Painted
from postcond.checks.request import Request as Request
from postcond.checks.selector import Selector as Selector
from postcond.checks.socket import Socket as Socket
from postcond.checks.status import Status as Status
from postcond.checks.storage import Storage as Storage
from postcond.checks.supplied import Supplied as Supplied
from postcond.checks.tab import Tab as Tab
from postcond.checks.text import Text as Text
from postcond.checks.title import Title as Title
from postcond.checks.url import Url as Url
from postcond.schema.matchers import any_order as any_order
from postcond.schema.matchers import between as between
from postcond.schema.matchers import contains as contains
from postcond.schema.matchers import equal as equal
from postcond.schema.matchers import one_of as one_of
from postcond.schema.matchers import other_than as other_than
from postcond.schema.matchers import pattern as pattern
from postcond.schema.matchers import present as present
from postcond.schema.matchers import subset as subset
from postcond.schema.urls import UrlRule as UrlRule

__all__ = [name for name, value in vars().items() if callable(value)]
