"""Whether a write that went wrong was made good by a later one.

The later one must be accepted, and be at the same *target*: the method, the address and the operation. That is not
enough, as "add the mug" and "add the jug" share all three. So it must also send the same thing again, or be a
correction of input that was refused as invalid.
"""

import json
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from postcond._util.text import is_partial
from postcond.effects.fates import Fate, Write, chains, of_request
from postcond.evidence import Body, Network, SeenMessage, SeenRequest
from postcond.matching.urls import parse, query_of
from postcond.matching.vocabulary.requests import CHANGES_BETWEEN_TRIES, RENEWED_FOR_A_RETRY

_INVALID_INPUT = (400, 422)


class Sequel(NamedTuple):
    """The next accepted write at the target of one that went wrong."""

    write: Write
    is_retry: bool


def sequels(writes: Sequence[Write]) -> dict[Write, Sequel]:
    """For each write that was not accepted and has one, its sequel.

    One pass from the last write to the first, which keeps for each target the nearest accepted write and all that
    were sent to it. That takes time in line with the number of writes.
    """
    found: dict[Write, Sequel] = {}
    if all(write.fate is Fate.ACCEPTED for write in writes):
        return found
    nearest: dict[Hashable, Write] = {}
    accepted: dict[tuple[Hashable, str | None], Write] = {}
    for write in reversed(writes):
        target, content = _target(write.sent), _content(write.sent.body)
        if write.fate is Fate.ACCEPTED:
            nearest[target] = accepted[target, content] = write
        elif content is not None and (target, content) in accepted:
            found[write] = Sequel(accepted[target, content], True)
        elif later := nearest.get(target):
            was_noted = isinstance(write.sent, SeenRequest) and write.sent.retried
            found[write] = Sequel(later, was_noted or _corrects(later, write))
    return found


def with_retries_noted(network: Network) -> Network:
    """A receipt masks the bodies that show a retry, so it has to remember which writes were retried."""
    writes = [of_request(hops) for hops in chains(network.requests) if hops[0].writes]
    retried = {id(write.sent) for write, sequel in sequels(writes).items() if sequel.is_retry}
    if not retried:
        return network
    return replace(network, requests=[replace(r, retried=True) if id(r) in retried else r for r in network.requests])


def _target(sent: SeenRequest | SeenMessage) -> Hashable:
    if isinstance(sent, SeenMessage):
        return sent.url
    parts = parse(sent.url)
    query = json.dumps(_lasting(query_of(sent.url)), sort_keys=True) if parts and parts.query else ""
    return sent.method, (parts.origin, parts.path) if parts else sent.url, query, sent.operation


def _content(body: Body | None) -> str | None:
    """What two tries at one write share. None where that cannot be told."""
    text = None if body is None else json.dumps(_lasting(body.value), sort_keys=True, ensure_ascii=False)
    return None if text is None or is_partial(text) else text


def _lasting(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _lasting(item) for key, item in value.items() if not CHANGES_BETWEEN_TRIES.search(key)}
    return value


def _corrects(later: Write, failed: Write) -> bool:
    if _content(failed.sent.body) is None or _content(later.sent.body) is None:
        return False
    before, after = _leaves(failed.sent.body), _leaves(later.sent.body)
    changed = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    if isinstance(failed.sent, SeenMessage):
        return all(before.get(name) == failed.sent.ref for name in changed)  # the same message under a new id
    if all(RENEWED_FOR_A_RETRY.search(name.rpartition(".")[2]) for name in changed):
        return True
    sent, last = failed.hops[0], failed.hops[-1]
    if sent.error and "ABORTED" in sent.error and sent.state == "failed" and sent.method in ("PUT", "PATCH"):
        return before.keys() == after.keys()  # an autosave that the page gave up for a newer one
    is_same_form = 2 * len(before.keys() & after.keys()) >= min(len(before), len(after))
    if not is_same_form or not failed.was_turned_down:
        return False
    if last.status in _INVALID_INPUT or sent.type == "document":
        return True
    # Otherwise each change has to be one that the refusal asked for, or the filling of a blank.
    said = last.objection.words if last.objection else ""
    return all(before.get(name) in (None, "") or name.rpartition(".")[2] in said for name in changed)


def _leaves(body: Body | None) -> Mapping[str, str]:
    """Each lasting value in a body, as text, under its dotted path."""
    found, pending = {}, [("", _lasting(body.value if body else None))]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{path}.{name}".lstrip("."), item) for name, item in value.items()]
        else:
            found[path] = "" if value is None else str(value)
    return found
