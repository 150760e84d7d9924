"""What a check needs. All that happens outside `checks/` follows from this, and never from a check's class.

Every field is empty by default, so a check that declares nothing is given nothing, keeps nothing in a receipt and
reaches nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple

from postcond.evidence import Evidence, Passage, Resource, SeenElement, SeenRequest, SeenTab, SeenValue, Verdict
from postcond.evidence.model import SignalName
from postcond.evidence.verdict import FAILED
from postcond.matching.queries import FileQuery, PageQuery
from postcond.matching.requests import MessagePattern, RequestPattern
from postcond.matching.urls import Comparer
from postcond.matching.values import Spec

Reach = Literal["files", "secrets", "network", "code"]
"""What a check gets at beyond the page: this machine's files, the values of cookies and storage, a server, or the
caller's own code."""

Locator = Callable[[Evidence], Sequence[SeenElement | Passage]]
"""Gives the matches of some check that a person can see."""


class Picture(NamedTuple):
    """A part of the screen to measure."""

    key: str
    """What the measurement is filed under in the evidence."""
    subject: Locator | None
    """None for the whole viewport."""
    baseline: str | None = None
    """The file to compare it with. Without one, its contrast is measured."""
    masks: Sequence[Locator] = ()


class Reload(NamedTuple):
    """A page to load afresh."""

    addresses: Callable[[Any], Sequence[str]]
    """Given the scope of the last look: the addresses to try in turn, until the contract holds."""
    needs: "Needs"
    """What to observe there."""
    is_read_before: bool = False
    """It is loaded before the action too, since the tab itself cannot tell whether it held then."""


class Needs(NamedTuple):
    """What has to be observed for a check, what a receipt keeps for it, and what it gets at."""

    # What to observe.
    signals: frozenset[SignalName] = frozenset()
    """The fields of `Evidence` that it reads."""
    queries: tuple[PageQuery, ...] = ()
    requests: tuple[RequestPattern, ...] = ()
    """The requests that it is about. Their bodies and responses are read if the pattern names them."""
    messages: tuple[MessagePattern, ...] = ()
    """The socket messages that it is about."""
    every_body: bool = False
    """It reads the body of any request."""
    every_reply: bool = False
    """It reads the reply to any write."""
    statuses: tuple[Spec, ...] = ()
    """The document statuses that it asks for, which the guards then allow."""
    landings: tuple[Spec, ...] = ()
    """The addresses at which it wants the tab. A write may then lead there, even if that is a login page."""
    read_backs: tuple[str, ...] = ()
    """URLs to GET with the browser's cookies."""
    functions: tuple[str, ...] = ()
    """The names of the caller's functions to call."""
    pictures: tuple[Picture, ...] = ()
    hashed_loads: tuple[Callable[[Resource, Comparer], Verdict], ...] = ()
    """Each tells the loaded resources whose bytes have to be hashed."""
    hashed_downloads: bool = False
    files: tuple[FileQuery, ...] = ()
    earlier: "tuple[Needs, ...]" = ()
    """What has to be watched for during the action."""
    may_be_fleeting: bool = False
    """Its first sighting during the action is noted, so that a failure can tell of something that came and went."""
    entries: tuple[str, ...] = ()
    """Words whose typing or choosing is noted."""
    sought: tuple[str, ...] = ()
    """The values to follow through the journal and the writes. A receipt keeps only what bears on them."""
    other_tabs: tuple[Callable[[SeenTab, Comparer], Verdict], ...] = ()
    """Each tells the tabs that have to be read."""
    reloads: "tuple[Reload, ...]" = ()
    is_never_verified: bool = False
    """It can only fail, so the wait is over once nothing does."""
    rests_on_absence: bool = False
    """Something that arrives late could overturn it, so the page's reads are waited for too."""

    # What a receipt keeps, and what it hides.
    body_fields: frozenset[str] = frozenset()
    """The fields of bodies to keep. The empty name stands for a body that is not an object."""
    body_values: tuple[Callable[[object, Sequence[SeenValue]], bool], ...] = ()
    """Each tells the values in bodies to keep, under whichever field. It is given what was entered too."""
    event_names: tuple[Spec, ...] = ()
    """Matchers for the names of the logged events to keep."""
    event_fields: frozenset[str] = frozenset()
    secret_keys: frozenset[tuple[str, str]] = frozenset()
    """The kind and key of each value in the contract that is itself a secret."""
    control_keys: frozenset[tuple[str, str]] = frozenset()
    """The same for values that are compared with a form control's, and are secret if the control is."""
    parameters: tuple[dict[str, Any], ...] = ()
    """Values by name, of which those under a secret's name are masked wherever they turn up."""
    is_confidential: bool = False
    """An agent must not be told what it expects, or it would only have to repeat that."""

    # What a contract may ask for.
    addresses: tuple[tuple[str, int | None], ...] = ()
    """Each URL that it spells out, with its line, to be validated against the contract's site."""
    reach: frozenset[tuple[Reach, str]] = frozenset()
    """Each with the kind of the check. An MCP agent's own contract may not have these."""

    def keeps_body(self, request: SeenRequest, urls: Comparer) -> bool:
        """Whether a check could ask about what this request sent."""
        wanting = (pattern for pattern in self.requests if pattern.body is not None)
        return self.every_body or any(pattern.is_about(request, urls) is not FAILED for pattern in wanting)

    def keeps_response(self, request: SeenRequest, urls: Comparer) -> bool:
        """Whether a check could ask about the body of this request's answer."""
        wanting = (pattern for pattern in self.requests if pattern.response is not None)
        is_asked = any(pattern.is_about(request, urls) is not FAILED for pattern in wanting)
        return is_asked or (self.every_reply and request.writes)


def merged(needs: Iterable[Needs]) -> Needs:
    """What all of these need together."""
    fields: list[Any] = []
    for empty, *values in zip(Needs(), *needs, strict=True):
        fields.append(any(values) if isinstance(empty, bool) else type(empty)(chain.from_iterable(values)))
    return Needs(*fields)
