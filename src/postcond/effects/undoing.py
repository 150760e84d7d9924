"""Whether a later write may have undone an earlier one, as far as their addresses and ids tell."""

import re
from typing import Literal

from postcond.evidence import SeenRequest
from postcond.evidence.bodies import leaves_of
from postcond.matching.urls import after_the_host, parse, query_of
from postcond.matching.vocabulary.actions import REMOVING
from postcond.matching.vocabulary.requests import NAMES_A_RECORD


def overrides(later: SeenRequest, earlier: SeenRequest) -> Literal["yes", "maybe", "no"]:
    """Yes for the same kind of write to the same record. Maybe for another kind, or if one removes what is near."""
    ids, later_ids = _ids_in(earlier), _ids_in(later)
    if any(ids[name] != later_ids[name] for name in ids.keys() & later_ids.keys()):
        return "no"
    path, later_path = _path(earlier), _path(later)
    if (later.method, later_path, later.operation) == (earlier.method, path, earlier.operation):
        return "yes" if query_of(later.url) == query_of(earlier.url) else "maybe"
    (folder, name), (later_folder, later_name) = (one.rpartition("/")[::2] for one in (path, later_path))
    record = re.match(r".*/(?!v\d)[^/]*\d[^/]*", path)
    is_same_record = (record and f"{later_path}/".startswith(f"{record[0]}/")) or ids.keys() & later_ids.keys()
    is_near = name == later_name or f"{later_folder}/".startswith(f"{folder}/") or later_path == folder
    is_same_address = later_path == path and not later.operation
    return "maybe" if is_same_record or is_same_address or (is_near and _removes(later) != _removes(earlier)) else "no"


def _ids_in(request: SeenRequest) -> dict[object, str]:
    """Those in a list are left out, since its items may move."""
    leaves = leaves_of({"query": query_of(request.url), "body": request.body.value if request.body else None})
    plain = ((path, leaf) for path, leaf in leaves if all(isinstance(part, str) for part in path))
    return {path: str(leaf) for path, leaf in plain if _names_the_record(str(path[-1]))}


def _names_the_record(name: str) -> bool:
    """Not `status_id`, which is a value, nor `request_id`."""
    return bool(NAMES_A_RECORD.fullmatch(name))


def _path(request: SeenRequest) -> str:
    parts = parse(request.url)
    return parts.path.rstrip("/") if parts else request.url


def _removes(request: SeenRequest) -> bool:
    return bool(REMOVING.search(f"{request.method} {request.operation} {after_the_host(request.url)}"))
