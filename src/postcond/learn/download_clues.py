"""Clues from the files that an action brought."""

import re
from collections.abc import Iterator

from postcond.learn.action import Action
from postcond.learn.clue import Clue, Written, clue


def download_clues(action: Action) -> Iterator[Clue]:
    finished = [one for one in action.timeline.evidence.downloads.so_far or () if one.state == "finished"]
    for place, download in enumerate(finished[-3:]):
        parts = action.page.volatility.parts(download.name.replace("_", " _ "), counters=False)
        is_dated = re.search(r"\d{6}", download.name) and download.name not in action.names
        pattern = ".*".join(re.sub(r"\d{6,}", r"\\d+", re.escape(part.replace(" _ ", "_").strip())) for part in parts)
        name: str | Written = {"$pattern": pattern} if parts[1:] or is_dated else download.name
        yield clue(f"download:{place}", "The file that the action brought.", {"download": {"name": name}})
