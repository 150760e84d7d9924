"""What the address at the end of a write's redirects says about the write."""

from pathlib import PurePosixPath

from postcond.evidence import SeenRequest
from postcond.matching.urls import parse, query_of
from postcond.matching.vocabulary import replies as words
from postcond.matching.vocabulary.causes import LOGIN


def is_login(url: str) -> bool:
    """A whole part of it is a word for logging in. Inside a longer part, it counts beside a way back."""
    parts = parse(url)
    if parts is None:
        return False
    names = [*_segments(url), *parts.host.split(".")[:-1]]
    return any(map(LOGIN.fullmatch, names)) or (_has_way_back(url) and any(map(LOGIN.search, names)))


def reports_an_error(url: str) -> bool:
    query = query_of(url)
    return any(str(query[name]).lower() not in words.NO_ERROR for name in query if name.lower() in words.ERROR_FIELDS)


def is_meant_to_lead_to_login(write: SeenRequest, landing: str) -> bool:
    """Logging out or signing up leads to a login page, and so may one step of a login. A failed login comes back."""
    segments = _segments(write.url)
    if not segments or segments == _segments(landing):
        return False
    ends_a_session = segments[-1] in ("session", "sessions") and "DELETE" in f"{write.method} {write.operation}".upper()
    if ends_a_session or words.LOGGING_OUT.fullmatch(segments[-1]) or is_login(write.url):
        return True
    # With a way back, the server has only put the write off until after a login.
    return bool(words.SIGNING_UP.fullmatch(segments[-1])) and not _has_way_back(landing)


def _segments(url: str) -> list[str]:
    """The parts of its path, each without an ending such as `.php`."""
    parts = parse(url)
    return [PurePosixPath(segment).stem for segment in parts.path.split("/") if segment] if parts else []


def _has_way_back(url: str) -> bool:
    return any(map(words.RETURN_PARAMETER.match, query_of(url)))
