"""How well `clear_of: [error]` reads real messages, by language and by the style in which a page shows them.

    benchmarks/errors.py [--part development|held-out] [--list] [MESSAGES.jsonl]

The messages are OpenStack Horizon's, labelled by the call that shows each. Rows with one id are translations of one
message, and neighbouring ids are often near copies, so ids are dealt out in blocks of eight: even blocks are for
developing the word lists, and odd ones are held out. `--list` prints what was not read rightly, for development only.
"""

import argparse
import html
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

from playwright.sync_api import sync_playwright

import postcond
from postcond.live.launch import FEATURES_OFF, QUIET_FLAGS, find_browser

MESSAGES = Path(__file__).parents[2] / "shared" / "data" / "ui-messages-horizon" / "messages.jsonl"
PAGE = """<!doctype html><meta charset=utf-8><style>
body { font: 15px sans-serif } .alert, .a, .b, .c { padding: 12px; border-radius: 4px }
.alert-danger { color: #58151c; background: #f8d7da } .alert-success { color: #0a3622; background: #d1e7dd }
.mdc-snackbar { position: fixed; bottom: 8px; left: 30%; padding: 14px; color: #fff; background: #333 }
.a { color: #b00020; background: #fdecea } .b { color: #1e4620; background: #edf7ed }
.c { color: #fff; background: navy }
</style><nav><a href=/>Home</a> <a href=/projects>Projects</a></nav><h1>Instances</h1><div id=spot></div>
<table><tr><th>Name<th>Size<tr><td>web-1<td>small</table><button>Launch</button>"""
STYLES = {
    "Bootstrap alert": (
        "<div class='alert alert-danger' role=alert>{}</div>",
        "<div class='alert alert-success' role=alert>{}</div>",
    ),
    "tinted box, no role": ("<div class=a>{}</div>", "<div class=b>{}</div>"),
    "coloured text, no role": ("<p style='color: #d32f2f'>{}</p>", "<p style='color: #2e7d32'>{}</p>"),
    "Material snackbar": ("<div class=mdc-snackbar><div role=status aria-live=polite>{}</div></div>",) * 2,
    "plain role=alert": ("<div role=alert>{}</div>",) * 2,
    "navy role=alert": ("<div class=c role=alert>{}</div>",) * 2,
    "plain paragraph": ("<p>{}</p>",) * 2,
}  # fmt: skip
"""The markup of an error and of a success. In the last four they look the same, and only the words can tell."""
CONTRACT = postcond.load({"expect": [{"clear_of": ["error"]}]})
AT_ONCE = 15


def verdicts(page, markups):
    """The verdict for each message. A look takes in several, each in a box of its own, to save time."""
    boxes = "".join(f"<section style='height: 130px; contain: layout'>{one}</section>" for one in markups)
    page.evaluate("html => spot.innerHTML = html", boxes)
    receipt = postcond.check(page, CONTRACT, timeout=0, hold=0)
    (found,) = receipt.evidence.found.values()
    if found.gap:
        sys.exit(f"the page could not be read: {found.gap}")
    top = page.evaluate("spot.getBoundingClientRect().top")
    results = ["verified"] * len(markups)
    for sign in sorted(found.elements, key=lambda sign: not sign.unsure):
        results[int((sign.box[1] - top) // 130)] = "unresolved" if sign.unsure or sign.sight != "shown" else "failed"
    return results


def measure(rows, styles):
    """Each (row, style, verdict)."""
    with sync_playwright() as playwright:
        flags = [*QUIET_FLAGS, FEATURES_OFF]
        page = playwright.chromium.launch(executable_path=find_browser(), args=flags).new_page()
        page.set_content(PAGE)
        for style in styles:
            for start in range(0, len(rows), AT_ONCE):
                batch = rows[start : start + AT_ONCE]
                markups = [STYLES[style][row["label"] == "success"].format(html.escape(row["text"])) for row in batch]
                yield from ((row, style, one) for row, one in zip(batch, verdicts(page, markups), strict=True))


def table(heading, tallies):
    yield f"| {heading} | errors | missed | abstained | successes | false alarms | abstained |"
    yield "| --- |" + " ---: |" * 6
    for name, tally in tallies.items():
        cells = []
        for label, wrong in (("error", "verified"), ("success", "failed")):
            total = sum(count for (one, _), count in tally.items() if one == label)
            cells += [total, tally[label, wrong], tally[label, "unresolved"]]
        yield f"| {name} | {' | '.join(map(str, cells))} |"
    yield ""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("messages", nargs="?", type=Path, default=MESSAGES)
    parser.add_argument("--part", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--style", choices=STYLES, action="append")
    parser.add_argument("--list", action="store_true")
    arguments = parser.parse_args()
    if not arguments.messages.exists():
        parser.error(f"{arguments.messages} is absent")
    if arguments.list and arguments.part == "held-out":
        parser.error("--list is for --part development: what has been read is no longer held out")
    rows = map(json.loads, arguments.messages.read_text(encoding="utf-8").splitlines())
    rows = [row for row in rows if row["id"] // 8 % 2 == (arguments.part == "held-out")]
    by_style, by_language = defaultdict(Counter), defaultdict(Counter)
    for row, style, verdict in measure(rows, arguments.style or STYLES):
        by_style[style][row["label"], verdict] += 1
        if style != "plain paragraph":
            by_language[row["lang"]][row["label"], verdict] += 1
        if arguments.list and verdict != {"error": "failed", "success": "verified"}[row["label"]]:
            print(style, row["lang"], row["label"], verdict, row["text"], sep="\t")
    print(*table("style", by_style), sep="\n")
    print("By language, in all styles but the plain paragraph:\n")
    print(*table("language", dict(sorted(by_language.items()))), sep="\n")


if __name__ == "__main__":
    main()
