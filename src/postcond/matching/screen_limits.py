"""What a phone's tree does not state, though a page would. A query that turns on it has a gap."""

from collections.abc import Iterator

from postcond.evidence import Survey
from postcond.evidence.screen import UNMARKED_ROLE, UNMARKED_STATE
from postcond.evidence.verdict import FAILED
from postcond.matching.queries import ElementQuery
from postcond.matching.values import match

_ROLES = """
    button checkbox combobox dialog heading img link list listitem progressbar radio searchbox slider spinbutton status
    switch tab tablist textbox toolbar
"""
SCREEN_ROLES = frozenset(_ROLES.split())
"""The roles that an element of a screen can have, besides `generic`."""

_STATED = {"ios": {"enabled", "checked", "selected"}, "android": {"enabled", "checked", "selected", "focused"}}
_STATED_ON_IOS_FOR = {"checked": (None, "switch", "checkbox", "radio"), "selected": ("button", "tab")}


def unanswerable(part: ElementQuery, platform: str) -> str | None:
    """Why no element of a screen could be known to match, or known not to."""
    if part.selector:
        return "a phone's screen has no CSS selectors"
    if part.role and part.role not in SCREEN_ROLES:
        return f"a phone's screen has no role {part.role}"
    if part.level is not None:
        return "a phone's screen gives no levels"
    denied = [state for state, wanted in part.states.items() if not wanted and not _is_stated(state, part, platform)]
    return f"the screen does not say which elements are not {denied[0]}" if denied else None


def blind_spots(part: ElementQuery, survey: Survey) -> Iterator[str]:
    """Why an element that does not seem to match may be the one."""
    if not all(_is_stated(state, part, survey.platform) for state in part.states):
        yield UNMARKED_STATE
    if part.name is None:
        return
    named = [one for one in survey.elements if any(match(part.name, name) is not FAILED for name in one.names)]
    if any(part.role in (None, one.role) for one in named):
        return
    # Apps build headings, tabs and buttons out of plain views, and seldom mark them.
    texts = (one.text for one in survey.passages if one.sight != "hidden")
    if any(one.sight != "hidden" for one in named) or any(match(part.name, text) is not FAILED for text in texts):
        yield UNMARKED_ROLE


def _is_stated(state: str, part: ElementQuery, platform: str) -> bool:
    if platform == "ios" and state in _STATED_ON_IOS_FOR:
        return part.role in _STATED_ON_IOS_FOR[state]
    return state in _STATED.get(platform, ())
