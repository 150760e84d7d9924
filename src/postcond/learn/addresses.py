"""The addresses of an action, without what would differ the next time."""

import re
from urllib.parse import unquote_plus

from postcond.effects.carrying import has_value
from postcond.learn.action import Action
from postcond.learn.identity_clues import address
from postcond.learn.volatile import is_token


def url_of(url: str, action: Action) -> str:
    """Without its query, and without the ids that would differ next time."""
    segments = address(action.page, action.secrets.mask(url), with_query=False)[0].split("/")
    first = 3 if "//" in "/".join(segments[:3]) else 0
    return "/".join(
        "*" if place >= first and will_differ(unquote_plus(one), action) else one for place, one in enumerate(segments)
    )


def will_differ(part: str, action: Action) -> bool:
    """Whether a part of an address is made by the server, or stands for a parameter without being it."""
    if part in action.page.generated or (is_token(part) and not was_known(part, action)):
        return True
    if part in action.params.values():
        return False
    is_id = action.has_record_param and bool(re.search(r"\d", part)) and not re.fullmatch(r"v\d+", part)
    return is_id or any(has_value(part, value) for value in action.params.values())


def was_known(token: str, action: Action) -> bool:
    """It is the id of a record that was there: the address of an earlier page or read had it."""
    network, written = action.timeline.evidence.network.so_far, action.writes[0].at or 0 if action.writes else 0
    reads = [one.url for one in network.requests if not one.writes and (one.at or 0) < written] if network else []
    journal = action.journal
    pages = [view.url for view in journal.views if view.at < written]
    pages += [press.page for press in journal.presses if press.at < written]
    return any(token in unquote_plus(url) for url in (*reads, *pages))
