"""What is likely to differ at the next good visit: times, counters, tokens and generated names."""

import re
from collections.abc import Collection

from postcond._util.text import CUT, MASKED, normalise
from postcond.matching.outline import NAME

_MONTH = (
    r"(?:jan(?:uary?|vier)?|feb(?:ruary?)?|mar(?:ch|s)?|märz|apr(?:il)?|ma[iy]|jun[ei]?|jul[iy]?|aug(?:ust)?"
    r"|sep(?:t|tember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?)\b\.?"
)
_UNIT = r"(?:[mµn]s|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?|mo|months?|y|years?)"
_TIME = re.compile(
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?日?(?:T[\d:.+Z-]+)?|\b\d\d?[-/.]\d\d?[-/.]\d{2,4}\b"
    r"|\b\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\b\.?)?(?: ?(?:UTC|GMT|Z)\b)?|\b\d\d? ?[ap]\.?m\b\.?"
    rf"|\b{_MONTH} \d\d?(?:st|nd|rd|th)?\b(?:,? \d{{4}})?|\b\d\d?(?:st|nd|rd|th|\.)? {_MONTH}(?:,? \d{{4}})?"
    rf"|\b{_MONTH} \d{{4}}|\b\d\d?\.? (?:de )?[^\W\d]+\.? (?:de )?(?:19|20)\d\d\b"
    rf"|\b(?:an?|a few|\d+) ?{_UNIT}\b(?:,? \d+ ?{_UNIT}\b)* (?:ago|left|remaining)|\bin (?:an?|\d+) ?{_UNIT}\b"
    r"|\b\d[\d.]* ?(?:[mµn]s|s|secs?|seconds?|mins?|minutes?)\b|\b(?:vor|il y a|hace) \w+ \w+"
    r"|\b(?:just now|moments? ago|seconds ago|today|yesterday|tomorrow|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
    r"|\bgood (?:morning|afternoon|evening)\b|\b1\d{9}(?:\d{3})?\b",
    re.IGNORECASE,
)
_COUNTER = re.compile(
    r"[(\[]\d[\d,.]*\+?[)\]]|\b\d[\d,]*(?: ?(?:[-–]|to) ?\d[\d,]*)? ?(?:of|/|von|sur|de) ?\d[\d,]*"
    r"|(?<![\w#.,-])\d[\d,.]*[kKM+]? (?:(?:new|unread|more|total|open|online|people|selected|found)\b"
    r"|(?:[a-z]+(?:ing|ed) )?(?!(?:is|was|has|details|settings|status|address)\b)[a-zäöüé]+s\b)"
    r"|(?<![\w#.,-])1 (?!is|was|has)[a-z]{3,}\b"
    r"|^\d[\d,.]* (?=[^\W\d]+$)|\bv\d+(?:\.\d+)+|\b\d+\.\d+\.\d+\b"
)
_TOKEN = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{6,}\b"
    r"|[\w-]*?(?:\d[a-z]+\d+[a-z]|[a-z]\d+[a-z]+\d)[\w-]*|\b(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{20,}",
    re.IGNORECASE,
)
_LOST = re.compile(rf"\S*(?:{MASKED}|{CUT})\S*")
_GREETING = re.compile(
    r"\b(?:welcome(?: back)?|hello|hi|hey|howdy|(?:signed|logged) in as|good (?:morning|afternoon|evening)"
    r"|hallo|willkommen|angemeldet als|bonjour|bienvenue?|hola|bienvenid[oa]|olá|ciao)\b[,:]? (?!to\b|bei\b|back\b)"
    r"([\w@.+-]*\w(?: (?-i:[A-Z])\w+)?)",
    re.IGNORECASE,
)
CHANGING_LABEL = re.compile(
    r"\b(?:last|latest|updated|modified|created|edited|joined|since|ago|age|time|timestamp|date|duration|elapsed"
    r"|uptime|expires?|views?|visits?|visitors|hits|likes?|stars|followers|comments|replies|downloads|count|counter"
    r"|unread|online|users|version|revision|build|session|request|trace|ip|cpu|memory|progress|generated|rendered"
    r"|viewers?|viewing|watchers|notifications|signed in|logged in|tip)\b",
    re.IGNORECASE,
)

_MADE_UP = re.compile(r"^(?:css|sc|jsx|jss|svelte|emotion|styled?|ng|v|x|data|is|has|js|tw|st)[-_]|\d|^_|__\w{5}$")
_DRESSING = re.compile(
    r"^(?:[mp][trblxyse]?|w|h|d|bg|text|font|flex|grid|gap|border|rounded|shadow|items|justify|align|self|min|max"
    r"|overflow|whitespace|leading|tracking|cursor|transition|space|divide|float|pull|fw|fs)(?:-|$)"
    r"|^(?:block|inline.*|relative|absolute|truncate|nowrap|clearfix|group|col|container|left|right|center|underline)$"
    r"|(?:^|[-_])(?:mod|active|selected|current|odd|even|first|last|hover(?:ed)?|focus(?:ed)?|open|show|visible|hidden"
    r"|new|sorted|narrow|wide|small|medium|large|mobile|desktop|xs|sm|md|lg|xl|dark|light)(?:[-_]|$)",
    re.IGNORECASE,
)
_EDGES = " -–—:;,.|·•/\\([{\"'“”"


def users_in(text: str) -> list[str]:
    return _GREETING.findall(text)


def is_token(text: str) -> bool:
    return bool(_TOKEN.search(text) or _LOST.search(text))


def is_time(text: str) -> bool:
    return bool(_TIME.search(text))


def is_lasting_name(name: str) -> bool:
    """Whether a class or an id says what an element is, and would survive a new build or another window."""
    has_hash = any(len(re.findall(r"[a-z][A-Z]", part)) * 3 >= len(part) > 0 for part in re.split(r"[-_]+", name))
    is_plain = name.isascii() and len(name) > 2 and re.fullmatch(NAME, name) is not None
    return is_plain and not (has_hash or _MADE_UP.search(name) or _DRESSING.search(name))


class Volatility:
    def __init__(self, identity: Collection[str], changing: Collection[str]) -> None:
        """`identity` stays however it looks, as an id in the URL does. `changing` goes however it looks."""
        self._identity = identity
        words = "|".join(map(re.escape, sorted(changing, key=len, reverse=True)))
        self._changing = [re.compile(rf"(?<!\w)(?:{words})(?:['’]s)?(?!\w)", re.IGNORECASE)] if changing else []

    def parts(self, text: str, *, counters: bool = True) -> list[str]:
        """The text, split wherever something volatile is taken out."""
        text = normalise(text).replace("\0", "")
        for pattern in (_LOST, *self._changing, _TIME, _TOKEN, *([_COUNTER] if counters else [])):
            text = pattern.sub(lambda found: found[0] if found[0].strip() in self._identity else "\0", text)
        return text.split("\0")

    def is_stable(self, text: str, *, counters: bool = True) -> bool:
        return len(self.parts(text, counters=counters)) == 1

    def longest(self, text: str) -> str | None:
        """The longest stretch of words that will stay, if that says anything."""
        return max(self._worded(text), key=len, default=None)

    def first(self, text: str) -> str | None:
        return next(iter(self._worded(text)), None)

    def _worded(self, text: str) -> list[str]:
        parts = (part.strip(_EDGES + ")]") for part in self.parts(text))
        return [part for part in parts if sum(map(str.isalpha, part)) >= (3 if part.isascii() else 2)]
