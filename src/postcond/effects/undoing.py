"""Whether a later write may have undone an earlier one, as far as their addresses tell."""

from postcond.evidence import SeenRequest
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict
from postcond.matching.urls import parse
from postcond.matching.vocabulary.actions import REMOVING


def overrides(later: SeenRequest, earlier: SeenRequest) -> Verdict:
    """Surely if it is the same kind of write to the same address. Perhaps if one of the two removes what is near."""
    (folder, name), (later_folder, later_name) = (_path(one).rpartition("/")[::2] for one in (earlier, later))
    if (later.method, _path(later), later.operation) == (earlier.method, _path(earlier), earlier.operation):
        return VERIFIED
    is_near = name == later_name or f"{later_folder}/".startswith(f"{folder}/") or _path(later) == folder
    is_same_thing = _path(later) == _path(earlier) and not later.operation
    return UNRESOLVED if is_same_thing or (is_near and _removes(later) != _removes(earlier)) else FAILED


def _path(request: SeenRequest) -> str:
    parts = parse(request.url)
    return parts.path.rstrip("/") if parts else request.url


def _removes(request: SeenRequest) -> bool:
    return bool(REMOVING.search(f"{request.method} {request.operation} {request.url.split('/', 3)[-1]}"))
