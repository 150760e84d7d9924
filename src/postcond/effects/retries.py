"""Whether a write that went wrong was made good by a later one.

The later one must be accepted, and be at the same *target*: the method, the address and the operation. That is not
enough, as "add the mug" and "add the jug" share all three. So it must also send the same thing again, or be a
correction of input that was refused as invalid.
"""

import json
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from postcond._util.text import is_partial
from postcond.effects.fates import Fate, Write, chains, of_request
from postcond.evidence import Body, Network, SeenMessage, SeenRequest
from postcond.matching.urls import parse, query_of
from postcond.matching.vocabulary.requests import CHANGES_BETWEEN_TRIES, NAMES_A_RECORD, RENEWED_FOR_A_RETRY
from postcond.matching.vocabulary.sockets import KIND_FIELDS

_INVALID_INPUT = (400, 422)
_SHORTEST_MADE_UP_ID = 12


class LaterWrite(NamedTuple):
    """The next accepted write at the target of one that went wrong."""

    write: Write
    is_retry: bool


def later_writes(writes: Sequence[Write]) -> dict[Write, LaterWrite]:
    """For each write that was not accepted, the later one that was, if there is any.

    One pass from the last write to the first, which keeps for each target the nearest accepted write and all that
    were sent to it. That takes time in line with the number of writes.
    """
    found: dict[Write, LaterWrite] = {}
    if all(write.fate is Fate.ACCEPTED for write in writes):
        return found
    nearest: dict[Hashable, Write] = {}
    accepted: dict[tuple[Hashable, str | None], Write] = {}
    for write in reversed(writes):
        target, content = _target(write.sent), _content(write.sent.body)
        if write.fate is Fate.ACCEPTED:
            nearest[target] = accepted[target, content] = write
        elif content is not None and (target, content) in accepted and not _has_masked_address(write.sent):
            found[write] = LaterWrite(accepted[target, content], True)
        elif later := nearest.get(target):
            was_noted = isinstance(write.sent, SeenRequest) and write.sent.retried
            found[write] = LaterWrite(
                later, was_noted or (not _has_masked_address(write.sent) and _corrects(later, write))
            )
    return found


def sameness_of(sent: SeenRequest | SeenMessage) -> Hashable | None:
    """What two writes share if they send the same thing to the same place. None where that cannot be told."""
    content = _content(sent.body)
    return None if content is None or _has_masked_address(sent) else (_target(sent), content)


def with_retries_noted(network: Network) -> Network:
    """A receipt masks the bodies that show a retry, so it has to remember which writes were retried."""
    writes = [of_request(hops) for hops in chains(network.requests) if hops[0].writes]
    retried = {id(write.sent) for write, later in later_writes(writes).items() if later.is_retry}
    if not retried:
        return network
    return replace(network, requests=[replace(r, retried=True) if id(r) in retried else r for r in network.requests])


def _has_masked_address(sent: SeenRequest | SeenMessage) -> bool:
    """Two such addresses may look alike and name different records."""
    return isinstance(sent, SeenRequest) and is_partial(unquote(sent.url))


def _target(sent: SeenRequest | SeenMessage) -> Hashable:
    if isinstance(sent, SeenMessage):
        return sent.url
    parts = parse(sent.url)
    query = json.dumps(_without_volatile(query_of(sent.url)), sort_keys=True) if parts and parts.query else ""
    return sent.method, (parts.origin, parts.path) if parts else sent.url, query, sent.operation


def _content(body: Body | None) -> str | None:
    """What two tries at one write share. None where that cannot be told."""
    text = None if body is None else json.dumps(_without_volatile(body.value), sort_keys=True, ensure_ascii=False)
    return None if text is None or is_partial(text) else text


def _without_volatile(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {name: _without_volatile(item) for name, item in value.items() if not _is_volatile(name, item)}


def _is_volatile(name: str, value: object) -> bool:
    # A `request_id` of 17 is a record. One that a client makes up for each try is long.
    is_record = NAMES_A_RECORD.search(name) and len(str(value)) < _SHORTEST_MADE_UP_ID
    return bool(CHANGES_BETWEEN_TRIES.search(name)) and not is_record


def _corrects(later: Write, failed: Write) -> bool:
    if _content(failed.sent.body) is None or _content(later.sent.body) is None:
        return False
    before, after = _leaves(failed.sent.body), _leaves(later.sent.body)
    changed = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    if isinstance(failed.sent, SeenMessage):
        # The same message under a new id. If that is a bare `id` beside nothing but its kind, it may be the record's.
        says_more = "id" not in changed or before.keys() - changed - set(KIND_FIELDS)
        return bool(says_more) and all(before.get(name) == failed.sent.ref for name in changed)
    if all(RENEWED_FOR_A_RETRY.search(name.rpartition(".")[2]) for name in changed):
        return True
    is_same_record = not any(map(NAMES_A_RECORD.search, changed))
    if is_same_record and _is_newer_autosave(failed.hops[0], before, after):
        return True
    return failed.was_turned_down and _answers_the_refusal(failed.hops[-1], before, after)


def _is_newer_autosave(failed: SeenRequest, before: Mapping[str, str], after: Mapping[str, str]) -> bool:
    """The same fields of the same thing are set again, with more typed or because the page gave the first one up."""
    if failed.method not in ("PUT", "PATCH") or before.keys() != after.keys():
        return False
    was_given_up = failed.state == "failed" and "ABORTED" in (failed.error or "")
    return was_given_up or all(after[name].startswith(before[name]) for name in before)


def _answers_the_refusal(refusal: SeenRequest, before: Mapping[str, str], after: Mapping[str, str]) -> bool:
    shared = before.keys() & after.keys()
    if not shared or 2 * len(shared) < min(len(before), len(after)):
        return False
    filled = {name for name, value in before.items() if value}
    replaced = {name for name in filled if before[name] != after.get(name)}
    said = refusal.objection.words if refusal.objection else ""
    if all(name.rpartition(".")[2] in said for name in replaced):
        return True
    # Neither a status for invalid input nor a form that is shown again says for sure which field was wrong.
    is_shown_again = refusal.objection is not None and refusal.type == "document"
    if not (refusal.status in _INVALID_INPUT or is_shown_again):
        return False
    # With one field there is nothing else to correct.
    if len(filled) == 1 and filled <= shared:
        return True
    # A correction keeps something of what was filled in, and changes more than which record is meant.
    return replaced != filled and (is_shown_again or not all(map(NAMES_A_RECORD.search, replaced)))


def _leaves(body: Body | None) -> Mapping[str, str]:
    """Each value in a body that is not volatile, as text, under its dotted path."""
    found, pending = {}, [("", _without_volatile(body.value if body else None))]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{path}.{name}".lstrip("."), item) for name, item in value.items()]
        else:
            found[path] = "" if value is None else str(value)
    return found
