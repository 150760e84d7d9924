"""The ids and amounts in an agent's answer that it cannot have read anywhere."""

import re
from collections.abc import Sequence

from postcond.effects.carrying import has_value
from postcond.evidence import Network
from postcond.evidence.journal import Journal

_MOST_FIGURES = 8
_ID_OR_AMOUNT = re.compile(
    r"(?<![\w.,/-])(?:[A-Z]{1,6}[-_/]?\d[\dA-Z-]+|\d+[A-Z][\dA-Z-]{3,}|(?<=#)\d{2,}|\d{5,}(?![.,]\d)"
    r"|\d{1,3}(?:[.,]?\d{3})*[.,]\d\d|(?<=[$€£¥])\d+(?:[.,]\d+)*|\d+(?:[.,]\d+)*(?= ?[€£]))(?![\w/-]|[.,]\d)"
)


def unshown_figures(answer: str, journal: Journal, network: Network, values: Sequence[str]) -> list[str]:
    """`values` are those that the task gave or the agent entered. With no page or reply at hand there are none."""
    figures = list(dict.fromkeys(_ID_OR_AMOUNT.findall(answer)))[:_MOST_FIGURES]
    replies = [str(one.response.value) for one in network.requests if one.response]
    if not figures or not (journal.views or replies):
        return []
    texts = {*values, *journal.replies, *replies, *(one.url for one in network.requests)}
    texts |= {str(one.body.value) for one in network.messages if one.body}
    for view in journal.views:
        texts |= {view.title, view.url, *view.lines, *(held for _, held in view.controls)}
    return [one for one in figures if not any(one in text or has_value(text, one) for text in texts)]
