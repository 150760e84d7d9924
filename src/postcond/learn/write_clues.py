"""Clues from the writes of an action.

Where the page proves a value, the write is pinned only by where it goes, so that a mistake may be put right by a later
one. Where the page does not, the write has to carry the value, and to be the last word on it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any
from urllib.parse import unquote_plus

from postcond._util.text import normalise
from postcond.effects.carrying import has_value, is_sent_as, is_value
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
_PLAIN_WRITE = "The write that the server accepted."

Path = tuple[str | int, ...]
Fields = dict[Path, Any]
"""Matchers for some values of a body, by the way to each."""


def write_clues(deed: Deed, proved: Collection[str] | None, is_counted: bool) -> Iterator[Clue]:
    """`proved` are the values that the page shows exactly, or None if it shows nothing of the action at all."""
    for place, write in enumerate(deed.writes):
        leaves = [
            (path, leaf)
            for path, leaf in leaves_of(write.sent.body.value if write.sent.body else None)
            if _may_be_pinned(path, leaf, deed)
        ]
        kind, entered = _kind(write, leaves, deed), _entered(leaves, deed)
        unproved = {
            path: one
            for path, one in entered.items()
            if not any(_stands_for(one, value, deed) for value in proved or ())
        }
        whole = kind | entered | _beside(entered, leaves, deed, is_all=proved is None)
        needed = whole if proved is None else kind | unproved | _beside(unproved, leaves, deed, is_all=False)
        if isinstance(write.sent, SeenRequest):
            yield from _of_request(
                f"write:{place}", write.sent, deed, needed, whole, proved is None or bool(unproved), is_counted
            )
        elif needed:
            yield clue(f"write:{place}", "The message that the action sent.", {"socket": {"sent": _as_body(needed)}})


def _of_request(
    slot: str, sent: SeenRequest, deed: Deed, needed: Fields, whole: Fields, vouches: bool, is_counted: bool
) -> Iterator[Clue]:
    query = {
        path: leaf
        for path, leaf in leaves_of(query_of(sent.url))
        if _may_be_pinned(path, leaf, deed) and _lasts(path, leaf, deed)
    }
    target = {"method": sent.method, "url": url_of(sent.url, deed)}
    pinned = target | {"query": _as_body(query) if vouches else None, "body": _as_body(needed)}
    may_be_twice = (
        sent.method == "POST"
        and not is_counted
        and not any(entry.earlier for entry in deed.entries if entry.is_typed and not entry.is_part)
    )
    if vouches:
        check = pinned | {"count": 1 if may_be_twice and needed == whole else None}
        yield clue(
            slot,
            "The write that the server accepted, with what the page does not prove.",
            {"request": check | {"last": True}},
        )
        yield clue(slot, "A write that the server accepted, with what the page does not prove.", {"request": check})
    yield clue(slot, _PLAIN_WRITE, {"request": pinned})
    if may_be_twice and not (vouches and needed == whole):
        check = target | {"query": _as_body(query), "body": _as_body(whole), "count": {"$max": 1}}
        yield clue(f"{slot} once", "It was not sent twice.", {"request": check})


def by_any_route(one: Clue) -> Clue:
    """Where a fresh load proves the effect, it is no fault to have reached it by a bulk action or another form."""
    if one.why != _PLAIN_WRITE:
        return one
    other = {"request": {"method": {"$one_of": ["POST", "PUT", "PATCH", "DELETE"]}, "url": "/**"}}
    why = "The write that did it, or that of another route. To insist on this route, keep only the first."
    return Clue(one.slot, {"any": [one.check, other]}, why)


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
    """It is the id of a record that was there: the address of an earlier page had it, or an earlier read asked for it."""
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
    return found


def _entered(leaves: Sequence[tuple[Path, Any]], deed: Deed) -> Fields:
    found: Fields = {}
    for entry in deed.entries:
        if entry.is_part or len(entry.text) > LONGEST_TEXT:
            line = normalise(max(entry.text.splitlines(), key=len))
            words = line if len(line) <= LONGEST_TEXT else line[:LONGEST_TEXT].rpartition(" ")[0]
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


def _stands_for(matcher: Any, value: str, deed: Deed) -> bool:
    text = str(matcher["$contains"] if isinstance(matcher, dict) else matcher)
    return is_sent_as(text, value) or any(entry.text == value and text in entry.texts for entry in deed.entries)


def _beside(pinned: Fields, leaves: Sequence[tuple[Path, Any]], deed: Deed, *, is_all: bool) -> Fields:
    """The fields next to the pinned ones that say which record is meant. With `is_all`, any that will stay."""
    objects = {path[:-1] for path in pinned}
    if is_all:
        objects |= {
            path[:-1] for path, _ in leaves if not any(isinstance(part, int) for part in path[:-1]) and len(path) < 4
        }
    found: Fields = {}
    for path, leaf in leaves:
        is_message_id = len(path) == 1 and path[0] in REF_FIELDS and not any(write.hops for write in deed.writes)
        names_it = NAMES_A_RECORD.search(_name_of(path)) or leaf in deed.names
        # In a list, much else of an item is where it happens to lie.
        is_wanted = names_it or (is_all and not any(isinstance(part, int) for part in path))
        if (
            path
            and path[:-1] in objects
            and path not in pinned
            and is_wanted
            and not is_message_id
            and _lasts(path, leaf, deed)
        ):
            found[path] = leaf
    return dict(sorted(found.items(), key=lambda one: not NAMES_A_RECORD.search(_name_of(one[0])))[:_MOST_FIELDS])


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
