"""Text and names that are likely to differ at the next visit.

The learner leaves a match out of a contract. A miss does not show that the text will stay: the contract may then
reject a right page.
"""

import re

_MONTH = (
    r"(?:jan(?:uary?|vier)?|feb(?:ruary?)?|mar(?:ch|s)?|märz|apr(?:il)?|ma[iy]|jun[ei]?|jul[iy]?|aug(?:ust)?"
    r"|sep(?:t|tember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?)\b\.?"
)
_UNIT = r"(?:[mµn]s|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?|mo|months?|y|years?)"
TIME = re.compile(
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
"""Dates, times and ages."""

COUNTER = re.compile(
    r"[(\[]\d[\d,.]*\+?[)\]]|\b\d[\d,]*(?: ?(?:[-–]|to) ?\d[\d,]*)? ?(?:of|/|von|sur|de) ?\d[\d,]*"
    r"|(?<![\w#.,-])\d[\d,.]*[kKM+]? (?:(?:new|unread|more|total|open|online|people|selected|found)\b"
    r"|(?:[a-z]+(?:ing|ed) )?(?!(?:is|was|has|details|settings|status|address)\b)[a-zäöüé]+s\b)"
    r"|(?<![\w#.,-])1 (?!is|was|has)[a-z]{3,}\b"
    r"|^\d[\d,.]* (?=[^\W\d]+$)|\bv\d+(?:\.\d+)+|\b\d+\.\d+\.\d+\b"
)
"""Counts such as "(3)", "1-20 of 54" and "12 unread", and version numbers."""

GREETING = re.compile(
    r"\b(?:welcome(?: back)?|hello|hi|hey|howdy|(?:signed|logged) in as|good (?:morning|afternoon|evening)"
    r"|hallo|willkommen|angemeldet als|bonjour|bienvenue?|hola|bienvenid[oa]|olá|ciao)\b[,:]? (?!to\b|bei\b|back\b)"
    r"([\w@.+-]*\w(?: (?-i:[A-Z])\w+)?)",
    re.IGNORECASE,
)
"""Its group is the name of the user."""

CHANGING_LABEL = re.compile(
    r"\b(?:last|latest|updated|modified|created|edited|joined|since|ago|age|time|timestamp|date|duration|elapsed"
    r"|uptime|expires?|views?|visits?|visitors|hits|likes?|stars|followers|comments|replies|downloads|count|counter"
    r"|unread|online|users|version|revision|build|session|request|trace|ip|cpu|memory|progress|generated|rendered"
    r"|viewers?|viewing|watchers|notifications|signed in|logged in|tip)\b",
    re.IGNORECASE,
)
"""The label of a value that changes by itself."""

A_DATE = re.compile(r"\b(?:date|time|expires?)\b", re.IGNORECASE)
"""The words of CHANGING_LABEL that may as well label a day which someone chose."""

LASTING_LABEL = re.compile(r"last name", re.IGNORECASE)
"""Holds a word of CHANGING_LABEL, and does not change."""

GENERATED_NAME = re.compile(
    r"^(?:css|sc|jsx|jss|svelte|emotion|styled?|ng|v|x|data|is|has|js|tw|st)[-_]|\d|^_|__\w{5}$"
)
STYLING_NAME = re.compile(
    r"^(?:[mp][trblxyse]?|w|h|d|bg|text|font|flex|grid|gap|border|rounded|shadow|items|justify|align|self|min|max"
    r"|overflow|whitespace|leading|tracking|cursor|transition|space|divide|float|pull|fw|fs)(?:-|$)"
    r"|^(?:block|inline.*|relative|absolute|truncate|nowrap|clearfix|group|col|container|left|right|center|underline)$"
    r"|(?:^|[-_])(?:mod|active|selected|current|odd|even|first|last|hover(?:ed)?|focus(?:ed)?|open|show|visible|hidden"
    r"|new|sorted|narrow|wide|small|medium|large|mobile|desktop|xs|sm|md|lg|xl|dark|light)(?:[-_]|$)",
    re.IGNORECASE,
)
"""Classes and ids that a build tool made up, and those that give a look or a passing state."""

NUMBERED = re.compile(r"(?:#|\b(?:No|Nr)\. ?|\b[A-Z][a-z]+ )([A-Z-]*\d{2,})\b")
"""Its group is the number of a record, as in "Order 1042". If an action made it, the next will make another."""
