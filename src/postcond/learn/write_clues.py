"""Clues from the writes of an action.

Where the page proves a value, the write is pinned only by where it goes, so that a mistake may be put right by a later
one. Where the page does not, the write has to carry the value, and to be the last word on it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from postcond._util.text import normalise
from postcond.effects.carrying import is_sent_as, is_value
from postcond.effects.changes import acted_on
from postcond.effects.fates import Write
from postcond.evidence import SeenRequest
from postcond.evidence.bodies import leaves_of
from postcond.learn.action import Action
from postcond.learn.addresses import url_of, was_known, will_differ
from postcond.learn.clue import LONGEST_TEXT, Clue, Written, clue
from postcond.learn.volatile import is_token
from postcond.matching.urls import query_of
from postcond.matching.vocabulary.replies import OPERATION_FIELDS
from postcond.matching.vocabulary.requests import CHANGES_BETWEEN_TRIES, NAMES_A_RECORD, NAMES_A_VERSION, PLUMBING
from postcond.matching.vocabulary.sockets import KIND_FIELDS, REF_FIELDS
from postcond.matching.vocabulary.volatile import CHANGING_LABEL

_MOST_FIELDS = 8
_STEM = 5
_LONGEST_PINNED = 400

Path = tuple[str | int, ...]
Fields = dict[Path, Any]
"""Matchers for some values of a body, by the way to each."""


class WhatThePageProves(NamedTuple):
    """What the page proves of an action."""

    values: Collection[str]
    """The entered values that a fresh load shows exactly."""
    is_proved: bool
    """A fresh load shows that it was done, to the right record."""
    is_counted: bool
    """The page would show if it were done twice."""


class _Pins(NamedTuple):
    """Matchers for the fields of one write."""

    needed: Fields
    """What tells its kind, and what the page does not prove."""
    whole: Fields
    """All that would be the same if it were sent again."""
    vouches: bool
    """The page does not prove it all."""


def write_clues(action: Action, shown: WhatThePageProves) -> Iterator[Clue]:
    for place, write in enumerate(action.writes):
        slot, pins = f"write:{place}", _pins(write, action, shown)
        if not isinstance(write.sent, SeenRequest):
            if pins.needed:
                yield clue(slot, "The message that the action sent.", {"socket": {"sent": _as_body(pins.needed)}})
            continue
        target = {"method": write.sent.method, "url": url_of(write.sent.url, action)}
        query = _as_body(_query(write.sent, action))
        if pins.vouches:
            check = target | {"query": query, "body": _as_body(pins.needed)}
            why = "The write that the server accepted, with what the page does not prove."
            yield from (clue(slot, why, {"request": check | {"last": is_last}}) for is_last in (True, None))
        else:
            yield from _by_any_route(slot, target, pins.needed)
        if not shown.is_counted and write is action.writes[-1] and _would_add_again(write.sent, action):
            check = target | {"query": query, "body": _as_body(pins.whole), "count": {"$max": 1}}
            yield clue(f"{slot} once", "It was not sent twice.", {"request": check})


def _pins(write: Write, action: Action, shown: WhatThePageProves) -> _Pins:
    body = write.sent.body.value if write.sent.body else None
    leaves = [(path, leaf) for path, leaf in leaves_of(body) if _may_be_pinned(path, leaf, action)]
    kind, entered = _kind(write, leaves, action), _entered(leaves, action)
    whole = kind | entered | _beside(entered, leaves, action, is_all=not shown.is_proved)
    if not entered and not shown.is_proved:
        whole |= _picked_among_many(leaves, action)
    if not shown.is_proved:
        return _Pins(whole, whole, vouches=True)
    unproved = {path: one for path, one in entered.items() if not _is_among(one, shown.values, action)}
    return _Pins(kind | unproved | _beside(unproved, leaves, action, is_all=False), whole, bool(unproved))


def _would_add_again(sent: SeenRequest, action: Action) -> bool:
    """To set a value again does no harm. A form that sets one comes filled in, and makes no new record."""
    is_filled_in = bool(action.entries) and all(one.earlier and not one.is_part for one in action.entries)
    makes_a_record = bool(action.page.generated) or any(change.kind == "added" for change in action.timeline.changes)
    is_of_one_record = sent.method == "DELETE" or bool(re.search(r"/[^/]*\d[^/]*/?$", sent.url.partition("?")[0]))
    # By its method a PUT is safe to repeat, but some sites add a record with it.
    is_post = sent.method == "POST"
    return (makes_a_record and (is_post or not is_of_one_record)) or (is_post and not is_filled_in)


def _by_any_route(slot: str, target: Written, kind: Fields) -> Iterator[Clue]:
    """Where a fresh load proves the effect, it is no fault to have reached it by a bulk action or another form."""
    methods = list(dict.fromkeys([target["method"], "POST", "PUT", "PATCH", "DELETE"]))
    either = {"method": {"$one_of": methods}, "url": {"$one_of": [target["url"], "/**"]}}
    yield clue(slot, "The write that did it, or that of another route. To insist on it, drop /**.", {"request": either})
    operation = {path: one for path, one in kind.items() if path[0] in OPERATION_FIELDS}
    if kind != operation:
        # Another button of the same form is no other route: it may save a draft, which looks the same.
        same, unused = ({"request": target | {"body": _as_body(fields)}} for fields in (kind, operation))
        yield clue(f"{slot} button", "If this form was sent, then with this button.", {"any": [same, {"not": unused}]})


def _query(sent: SeenRequest, action: Action) -> Fields:
    """The parameters that say which record is meant. Where there is no body, those that say anything."""
    leaves = [one for one in leaves_of(query_of(sent.url)) if _may_be_pinned(*one, action) and _lasts(*one, action)]
    has_body = sent.body is not None and sent.body.kind != "none"

    def tells(path: Path, leaf: str) -> bool:
        is_named = any(is_value(leaf, one) for one in (*action.names, *action.values))
        return is_named or bool(NAMES_A_RECORD.search(_name_of(path))) or path[0] in OPERATION_FIELDS

    return {
        path: leaf for path, leaf in leaves if not will_differ(leaf, action) and (tells(path, leaf) or not has_body)
    }


def _name_of(path: Path) -> str:
    return next((part for part in reversed(path) if isinstance(part, str)), "")


def _may_be_pinned(path: Path, leaf: object, action: Action) -> bool:
    names = [part for part in path if isinstance(part, str)]
    is_secret = any(action.secrets.is_name(name) or action.is_secret(name) for name in names) or action.is_secret(
        str(leaf)
    )
    return not is_secret and not any("$" in name or is_token(name) for name in names)


def _lasts(path: Path, leaf: object, action: Action, *, is_reference: bool = False) -> bool:
    name, text = _name_of(path), str(leaf)
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name)
    if PLUMBING.search(name) or CHANGES_BETWEEN_TRIES.search(name) or CHANGING_LABEL.search(words):
        return False
    is_id = is_reference or bool(NAMES_A_RECORD.search(name))
    if is_id and NAMES_A_VERSION.search(words):
        return False
    if (is_id and action.has_record_param and text not in action.params.values()) or text in action.page.generated:
        return False
    return 0 < len(text.strip()) <= LONGEST_TEXT and (action.lasts(text) or (is_id and was_known(text, action)))


def _kind(write: Write, leaves: Sequence[tuple[Path, Any]], action: Action) -> Fields:
    """What tells this write from others to the same address: its operation, and the button that sent it."""
    press, is_message = action.timeline.press_before(write), not write.hops
    names = {*(KIND_FIELDS if is_message else OPERATION_FIELDS), *([press.name] if press and press.name else [])}
    found: Fields = {}
    for path, leaf in (one for one in leaves if len(one[0]) == 1 and isinstance(one[1], str)):
        if press and path[0] == press.name and leaf == press.label:
            found[path] = {"$present": True}  # its value is its label, which is in the user's language
        elif (path[0] in names or (is_message and path[0] == 0)) and action.lasts(leaf):
            found[path] = leaf
    # What "Publish" sends as "published" is all that tells it from "Schedule".
    stems = [word[:_STEM] for word in re.findall(r"[^\W\d]{4,}", press.label.casefold())] if press else []
    for path, leaf in (one for one in leaves if isinstance(one[1], str) and one[1].isalpha() and action.lasts(one[1])):
        if (
            leaf.casefold()[:_STEM] in stems
            and not action.values_in(leaf)
            and not any(isinstance(part, int) for part in path)
        ):
            found.setdefault(path, leaf)
    return found


def _entered(leaves: Sequence[tuple[Path, Any]], action: Action) -> Fields:
    found: Fields = {}
    for entry in action.entries:
        if entry.is_part or "\n" in entry.text or len(entry.text) > LONGEST_TEXT:
            # A text that is saved again with more in it still has these words, so that counts as twice.
            text = normalise(entry.text)
            words = text if len(text) <= _LONGEST_PINNED else text[:_LONGEST_PINNED].rpartition(" ")[0]
            holding = {path: whole for path, leaf in leaves if words and words in (whole := normalise(str(leaf)))}
            # The rest of a short text may be all that says which record was edited.
            found |= {
                path: {"$contains": whole if _names_it(whole, action) else words} for path, whole in holding.items()
            }
            continue
        is_param = any(is_value(entry.text, value) for value in action.params.values())
        # A choice is sent as its id, which a parameter cannot give.
        texts = entry.texts[:1] if is_param else entry.texts
        same = [(path, leaf) for path, leaf in leaves if any(is_value(str(leaf), text) for text in texts)]
        near = [(path, leaf) for path, leaf in leaves if not is_param and is_sent_as(str(leaf), entry.text)]
        # A small number is in many fields by chance. Those are pinned too, and stay as they are.
        for path, leaf in (same or near)[:3]:
            if same or (len(str(leaf)) <= LONGEST_TEXT and action.lasts(str(leaf))):
                found[path] = leaf
            elif entry.text in str(leaf):
                found[path] = {"$contains": entry.text}
    return found


def _names_it(text: str, action: Action) -> bool:
    is_named_elsewhere = any(_query(one.sent, action) for one in action.writes if isinstance(one.sent, SeenRequest))
    return len(text) <= _LONGEST_PINNED and not is_named_elsewhere and not action.params and not action.is_secret(text)


def _is_among(matcher: Any, proved: Collection[str], action: Action) -> bool:
    """Whether all the entered values that a field was sent with are proved."""
    text = str(matcher["$contains"] if isinstance(matcher, dict) else matcher)
    values = {value for value in action.values if is_sent_as(text, value)}
    values |= {entry.text for entry in action.entries if not entry.is_typed and text in entry.texts}
    return bool(values) and values <= set(proved)


def _beside(pinned: Fields, leaves: Sequence[tuple[Path, Any]], action: Action, *, is_all: bool) -> Fields:
    """The ids next to the pinned fields. With `is_all`, also what the form showed, or else what a button sent."""
    objects = {path[:-1] for path in pinned}
    if is_all:
        objects |= {
            path[:-1] for path, _ in leaves if len(path) < 4 and all(isinstance(part, str) for part in path[:-1])
        }
    held = {text for view in acted_on(action.journal) for _, text in view.controls}
    is_message = not any(write.hops for write in action.writes)
    references = _references(leaves)

    def is_wanted(path: Path, leaf: object) -> bool:
        name = _name_of(path)
        if path in references:
            return True
        if NAMES_A_RECORD.search(name):
            return not (is_message and len(path) == 1 and name in REF_FIELDS)
        # Beside what was entered, a page also sends who sends it, and where on the screen the record lies.
        is_set = str(leaf) in held if action.entries else action.is_a_state(name.replace("_", " "), str(leaf))
        return is_all and is_set

    found = [(path, leaf) for path, leaf in leaves if path and path[:-1] in objects and path not in pinned]
    found = [one for one in found if is_wanted(*one) and _lasts(*one, action, is_reference=one[0] in references)]
    found.sort(key=lambda one: not (one[0] in references or NAMES_A_RECORD.search(_name_of(one[0]))))
    return dict(found[:_MOST_FIELDS])


def _references(leaves: Sequence[tuple[Path, Any]]) -> set[Path]:
    """The fields that hold the id of another object of the body, as that of the folder which a record lies in."""
    owners = {leaf: path[:-1] for path, leaf in leaves if isinstance(leaf, str) and _is_own_id(path)}
    return {path for path, leaf in leaves if not _is_own_id(path) and owners.get(leaf, path[:-1]) != path[:-1]}


def _is_own_id(path: Path) -> bool:
    return bool(path) and bool(NAMES_A_RECORD.fullmatch(str(path[-1])))


def _picked_among_many(leaves: Sequence[tuple[Path, Any]], action: Action) -> Fields:
    """A page may save all its records at once. The one that the agent picked is known by its name, and its switches."""
    listed = [(path, leaf) for path, leaf in leaves if len(path) > 1 and isinstance(path[-2], int)]
    # The texts around a press may be those of all the records, as in a bar of tabs.
    for name in (*action.params.values(), *(press.label for press in reversed(action.journal.presses))):
        named = [(path, leaf) for path, leaf in listed if isinstance(leaf, str) and is_value(leaf, name)]
        if len(named) == 1:
            switches = (one for one in listed if one[0][:-1] == named[0][0][:-1] and isinstance(one[1], bool))
            return dict([*named, *switches][:_MOST_FIELDS])
    return {}


def _as_body(fields: Fields) -> Any:
    """Some items of a list are asked for in any order, since the others may come and go."""
    if () in fields or not fields:
        return fields.get(())
    keys = dict.fromkeys(path[0] for path in fields)
    inner: dict[Any, Any] = {
        key: _as_body({path[1:]: one for path, one in fields.items() if path[0] == key}) for key in keys
    }
    return {"$subset": list(inner.values())} if all(isinstance(key, int) for key in keys) else inner
