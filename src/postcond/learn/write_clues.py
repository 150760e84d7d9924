"""Clues from the writes of an action.

Where the page proves a value, the write is pinned only by where it goes, so that a mistake may be put right by a later
one. Where the page does not, the write has to carry the value, and to be the last word on it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

from postcond._util.text import normalise
from postcond.effects.carrying import has_value, is_sent_as, is_value
from postcond.effects.changes import acted_on
from postcond.effects.fates import Write
from postcond.evidence import SeenRequest
from postcond.evidence.bodies import leaves_of
from postcond.learn.clue import LONGEST_TEXT, Clue, Written, clue
from postcond.learn.deed import Deed
from postcond.learn.identity_clues import address
from postcond.learn.volatile import is_token
from postcond.matching.urls import query_of
from postcond.matching.vocabulary.replies import OPERATION_FIELDS
from postcond.matching.vocabulary.requests import CHANGES_BETWEEN_TRIES, NAMES_A_RECORD, PLUMBING
from postcond.matching.vocabulary.sockets import KIND_FIELDS, REF_FIELDS
from postcond.matching.vocabulary.volatile import CHANGING_LABEL

_MOST_FIELDS = 8
_STEM = 5
_LONGEST_PINNED = 400
_PLAIN_WRITE = "The write that the server accepted."

Path = tuple[str | int, ...]
Fields = dict[Path, Any]
"""Matchers for some values of a body, by the way to each."""


class Proved(NamedTuple):
    """What the page proves of an action."""

    values: Collection[str]
    """The entered values that a fresh load shows exactly."""
    is_proved: bool
    """A fresh load shows that it was done, to the right record."""
    is_counted: bool
    """The page would show if it were done twice."""


def write_clues(deed: Deed, shown: Proved) -> Iterator[Clue]:
    for place, write in enumerate(deed.writes):
        body = write.sent.body.value if write.sent.body else None
        leaves = [(path, leaf) for path, leaf in leaves_of(body) if _may_be_pinned(path, leaf, deed)]
        kind, entered = _kind(write, leaves, deed), _entered(leaves, deed)
        whole = kind | entered | _beside(entered, leaves, deed, is_all=not shown.is_proved)
        unproved = {path: one for path, one in entered.items() if not _is_among(one, shown.values, deed)}
        needed = kind | unproved | _beside(unproved, leaves, deed, is_all=False) if shown.is_proved else whole
        if isinstance(write.sent, SeenRequest):
            vouches = bool(unproved) or not shown.is_proved
            yield from _of_request(
                f"write:{place}", write.sent, deed, needed, vouches, None if shown.is_counted else whole
            )
        elif needed:
            yield clue(f"write:{place}", "The message that the action sent.", {"socket": {"sent": _as_body(needed)}})


def _of_request(
    slot: str, sent: SeenRequest, deed: Deed, needed: Fields, vouches: bool, once: Fields | None
) -> Iterator[Clue]:
    """`once` are the fields of a write that must not be repeated, where the page would not show that."""
    query = _as_body(_query(sent, deed))
    target = {"method": sent.method, "url": url_of(sent.url, deed)}
    pinned = target | {"query": query if vouches else None, "body": _as_body(needed)}
    # To set a value again does no harm, and to add something again does.
    only_sets = sent.method != "POST" or any(one.earlier and one.is_typed and not one.is_part for one in deed.entries)
    is_one_check = vouches and needed == once
    if vouches:
        check = pinned | {"count": 1 if is_one_check and not only_sets else None}
        why = "The write that the server accepted, with what the page does not prove."
        yield from (clue(slot, why, {"request": check | {"last": is_last}}) for is_last in (True, None))
    yield clue(slot, _PLAIN_WRITE, {"request": pinned})
    if once is not None and not only_sets and not is_one_check:
        check = target | {"query": query, "body": _as_body(once), "count": {"$max": 1}}
        yield clue(f"{slot} once", "It was not sent twice.", {"request": check})


def _query(sent: SeenRequest, deed: Deed) -> Fields:
    """The parameters that say which record is meant. Where there is no body, those that say anything."""
    leaves = [one for one in leaves_of(query_of(sent.url)) if _may_be_pinned(*one, deed) and _lasts(*one, deed)]
    has_body = sent.body is not None and sent.body.kind != "none"

    def tells(path: Path, leaf: str) -> bool:
        is_named = any(is_value(leaf, one) for one in (*deed.names, *deed.values))
        return is_named or bool(NAMES_A_RECORD.search(_name_of(path))) or path[0] in OPERATION_FIELDS

    return {path: leaf for path, leaf in leaves if not will_differ(leaf, deed) and (tells(path, leaf) or not has_body)}


def by_any_route(one: Clue) -> list[Clue]:
    """Where a fresh load proves the effect, it is no fault to have reached it by a bulk action or another form."""
    if one.why != _PLAIN_WRITE:
        return [one]
    own = one.check["request"]
    methods = list(dict.fromkeys([own["method"], "POST", "PUT", "PATCH", "DELETE"]))
    either = {"request": {"method": {"$one_of": methods}, "url": {"$one_of": [own["url"], "/**"]}}}
    found = [
        Clue(one.slot, either, "The write that did it, or that of another route. To insist on the first, drop /**.")
    ]
    body = own.get("body")
    if isinstance(body, dict) and body.keys() - {*OPERATION_FIELDS}:
        # Another button of the same form is no other route: it may save a draft, which looks the same.
        operation = {name: body[name] for name in body if name in OPERATION_FIELDS}
        unused = {"method": own["method"], "url": own["url"]} | ({"body": operation} if operation else {})
        why = "If this form was sent, it was with the same button."
        found.append(Clue(f"{one.slot} button", {"any": [one.check, {"not": {"request": unused}}]}, why))
    return found


def url_of(url: str, deed: Deed) -> str:
    """Without its query, and without the ids that would differ next time."""
    segments = address(deed.page, deed.secrets.mask(url), with_query=False)[0].split("/")
    first = 3 if "//" in "/".join(segments[:3]) else 0
    return "/".join(
        "*" if place >= first and will_differ(unquote_plus(one), deed) else one for place, one in enumerate(segments)
    )


def will_differ(part: str, deed: Deed) -> bool:
    """Whether a part of an address is made by the server, or stands for a parameter without being it."""
    if part in deed.page.generated or (is_token(part) and not _was_known(part, deed)):
        return True
    if part in deed.params.values():
        return False
    is_id = deed.has_record_param and bool(re.search(r"\d", part)) and not re.fullmatch(r"v\d+", part)
    return is_id or any(has_value(part, value) for value in deed.params.values())


def _was_known(token: str, deed: Deed) -> bool:
    """It is the id of a record that was there: the address of an earlier page or read had it."""
    network, written = deed.story.evidence.network.so_far, deed.writes[0].at or 0 if deed.writes else 0
    reads = [one.url for one in network.requests if not one.writes and (one.at or 0) < written] if network else []
    return any(
        token in unquote_plus(url) for url in (*reads, *(view.url for view in deed.journal.views if view.at < written))
    )


def _name_of(path: Path) -> str:
    return next((part for part in reversed(path) if isinstance(part, str)), "")


def _may_be_pinned(path: Path, leaf: object, deed: Deed) -> bool:
    names = [part for part in path if isinstance(part, str)]
    is_secret = any(deed.secrets.is_name(name) or deed.is_secret(name) for name in names) or deed.is_secret(str(leaf))
    return not is_secret and not any("$" in name or is_token(name) for name in names)


def _lasts(path: Path, leaf: object, deed: Deed) -> bool:
    name, text = _name_of(path), str(leaf)
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name)
    if PLUMBING.search(name) or CHANGES_BETWEEN_TRIES.search(name) or CHANGING_LABEL.search(words):
        return False
    is_id = bool(NAMES_A_RECORD.search(name))
    if (is_id and deed.has_record_param and text not in deed.params.values()) or text in deed.page.generated:
        return False
    return 0 < len(text.strip()) <= LONGEST_TEXT and (deed.lasts(text) or (is_id and _was_known(text, deed)))


def _kind(write: Write, leaves: Sequence[tuple[Path, Any]], deed: Deed) -> Fields:
    """What tells this write from others to the same address: its operation, and the button that sent it."""
    press, is_message = deed.story.press_before(write), not write.hops
    names = {*(KIND_FIELDS if is_message else OPERATION_FIELDS), *([press.name] if press and press.name else [])}
    found: Fields = {}
    for path, leaf in (one for one in leaves if len(one[0]) == 1 and isinstance(one[1], str)):
        if press and path[0] == press.name and leaf == press.label:
            found[path] = {"$present": True}  # its value is its label, which is in the user's language
        elif (path[0] in names or (is_message and path[0] == 0)) and deed.lasts(leaf):
            found[path] = leaf
    # What "Publish" sends as "published" is all that tells it from "Schedule".
    stems = [word[:_STEM] for word in re.findall(r"[^\W\d]{4,}", press.label.casefold())] if press else []
    for path, leaf in (one for one in leaves if isinstance(one[1], str) and one[1].isalpha() and deed.lasts(one[1])):
        if (
            leaf.casefold()[:_STEM] in stems
            and not deed.values_in(leaf)
            and not any(isinstance(part, int) for part in path)
        ):
            found.setdefault(path, leaf)
    return found


def _entered(leaves: Sequence[tuple[Path, Any]], deed: Deed) -> Fields:
    found: Fields = {}
    for entry in deed.entries:
        if entry.is_part or "\n" in entry.text or len(entry.text) > LONGEST_TEXT:
            # A text that is saved again with more in it still has these words, so that counts as twice.
            text = normalise(entry.text)
            words = text if len(text) <= _LONGEST_PINNED else text[:_LONGEST_PINNED].rpartition(" ")[0]
            found |= {path: {"$contains": words} for path, leaf in leaves if words and words in normalise(str(leaf))}
            continue
        is_param = any(is_value(entry.text, value) for value in deed.params.values())
        # A choice is sent as its id, which a parameter cannot give.
        texts = entry.texts[:1] if is_param else entry.texts
        same = [(path, leaf) for path, leaf in leaves if any(is_value(str(leaf), text) for text in texts)]
        near = [
            (path, leaf)
            for path, leaf in leaves
            if not is_param and is_sent_as(str(leaf), entry.text) and deed.lasts(str(leaf))
        ]
        # A small number is in many fields by chance. Those are pinned too, and stay as they are.
        found |= dict((same or near)[:3])
    return found


def _is_among(matcher: Any, proved: Collection[str], deed: Deed) -> bool:
    """Whether all the entered values that a field was sent with are proved."""
    text = str(matcher["$contains"] if isinstance(matcher, dict) else matcher)
    values = {value for value in deed.values if is_sent_as(text, value)}
    values |= {entry.text for entry in deed.entries if not entry.is_typed and text in entry.texts}
    return bool(values) and values <= set(proved)


def _beside(pinned: Fields, leaves: Sequence[tuple[Path, Any]], deed: Deed, *, is_all: bool) -> Fields:
    """The ids next to the pinned fields. With `is_all`, also what the form showed, or else what a button sent."""
    objects = {path[:-1] for path in pinned}
    if is_all:
        objects |= {
            path[:-1] for path, _ in leaves if len(path) < 4 and all(isinstance(part, str) for part in path[:-1])
        }
    held = {text for view in acted_on(deed.journal) for _, text in view.controls}
    is_message = not any(write.hops for write in deed.writes)

    def is_wanted(path: Path, leaf: object) -> bool:
        name = _name_of(path)
        if NAMES_A_RECORD.search(name):
            return not (is_message and len(path) == 1 and name in REF_FIELDS)
        # Beside what was entered, a page also sends who sends it, and where on the screen the record lies.
        is_set = str(leaf) in held if deed.entries else deed.is_a_state(name.replace("_", " "), str(leaf))
        return is_all and is_set

    found = [(path, leaf) for path, leaf in leaves if path and path[:-1] in objects and path not in pinned]
    found = [one for one in found if is_wanted(*one) and _lasts(*one, deed)]
    return dict(sorted(found, key=lambda one: not NAMES_A_RECORD.search(_name_of(one[0])))[:_MOST_FIELDS])


def _as_body(fields: Fields) -> Any:
    """Some items of a list are asked for in any order, since the others may come and go."""
    if () in fields or not fields:
        return fields.get(())
    keys = dict.fromkeys(path[0] for path in fields)
    inner: dict[Any, Any] = {
        key: _as_body({path[1:]: one for path, one in fields.items() if path[0] == key}) for key in keys
    }
    return {"$subset": list(inner.values())} if all(isinstance(key, int) for key in keys) else inner


def download_clues(deed: Deed) -> Iterator[Clue]:
    finished = [one for one in deed.story.evidence.downloads.so_far or () if one.state == "finished"]
    for place, download in enumerate(finished[-3:]):
        parts = deed.page.volatility.parts(download.name.replace("_", " _ "), counters=False)
        is_dated = re.search(r"\d{6}", download.name) and download.name not in deed.names
        pattern = ".*".join(re.sub(r"\d{6,}", r"\\d+", re.escape(part.replace(" _ ", "_").strip())) for part in parts)
        name: str | Written = {"$pattern": pattern} if parts[1:] or is_dated else download.name
        yield clue(f"download:{place}", "The file that the action brought.", {"download": {"name": name}})
