"""Run records for a test of an audit."""

import json

WORDS = {"+": "verified", "-": "failed", "?": "unresolved"}


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def runs(outcomes, **more):
    """From each task's signs, as in {"pay": "++-?"}; or from a text with one sign for each task."""
    by_task = outcomes if isinstance(outcomes, dict) else {f"t{n}": sign for n, sign in enumerate(outcomes)}
    return [{"task": task, "outcome": WORDS[sign], **more} for task, signs in by_task.items() for sign in signs]


def bonett_price(only_first, only_second, pairs):
    """The published interval for the difference of two rates on the same independent runs."""
    first, second = (only_first + 1) / (pairs + 2), (only_second + 1) / (pairs + 2)
    half = 1.959963984540054 * ((first + second - (first - second) ** 2) / (pairs + 2)) ** 0.5
    return max(-1, first - second - half), min(1, first - second + half)
