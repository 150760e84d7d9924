"""Words by which the learner guesses what the parts of a page are for.

A match decides only which checks are proposed. It never changes a verdict, and with a miss a learned contract may be
too weak or too strict. Patterns for a `_NAME` are tried on ids and classes, as lower-case words with spaces between.
"""

import re

SHELL_ROLES = {"banner", "navigation", "contentinfo", "complementary", "menubar", "menu", "toolbar", "search", "log"}
SHELL_NAME = re.compile(
    r"^(?!has|with|no-|layout).*?\b(nav|navbar|navigation|menu|sidebar|aside|footer|topbar|masthead|crumbs|breadcrumbs?"
    r"|toolbar|pagination|paginator|pager|related|recommend\w*|suggest\w*|similar|trending|ads?|advert\w*|promo\w*"
    r"|comments|activity|history|recent|tips?|tooltip|cookies?|consent|gutters?|ticker|carousel|help)$"
    r"|^(recent|related|recommend\w*)\b"
)
"""What surrounds a page's own content, and stays when that does not come."""

NOTICE_NAME = re.compile(r"\b(toast\w*|flash\w*|notices?|snackbar|notifications?|alert|announcement)\b")
MAYBE_NOTICE_NAME = re.compile(r"\b(banner|success|messages?|msg)\b")
NEWS = re.compile(r"successfully|\b(?:has|have) been \w+ed\b|\bw(?:as|ere) (?:saved|changed|added|updated)", re.I)
"""A message that is shown once: by its name, by a name that also needs a sentence inside, and by its text."""

USER_NAME = re.compile(r"\b(user|username|account|avatar|actor|profile|whoami|me|login)\b")
NOT_A_USER = re.compile(r"log ?(out|in)|sign|settings|account|profile|password|help|menu|users?$", re.I)
"""Where the signed-in user's name is shown, and the texts there that are no name."""

WHO_DID_IT = re.compile(
    r"\b(by|author|editor|user|creator|von|autor\w*|benutzer|bearbeiter\w*|par|auteur|por|przez|автор|пользователь)\b"
    r"|作成者|更新者|ユーザー",
    re.IGNORECASE,
)
"""The label of a value that names whoever made the change."""

ID_PARAMETER = re.compile(r"(?:^|[_-])(?:id|pk|uuid|key|slug|ref|no)$|[a-z]Id$")
RECORD_SEGMENTS = {"edit", "change", "show", "view", "detail", "details"}
"""A parameter, and a segment of a path, by which an address names one record."""

FILE_ENDING = re.compile(r"\.(?!html?$|php$|aspx?$|jsp$)\w{2,5}$")
"""The end of a path that names a file and not a page."""

TOP_BAR_NAMES = frozenset({"header", "top"})
"""Whole names of a box that is shell when it is at the top and holds links."""

PRIMARY_NAME = re.compile(r"\b(primary|default|cta|submit|save|btn success)\b")
NOT_PRIMARY = re.compile(
    r"^(go|ok|x|no|yes)$|search|filter|close|menu|toggle|log ?out|sign ?out|cancel|dismiss|next|prev|more|copy|help",
    re.IGNORECASE,
)
"""The main button, and the texts of buttons that every page has."""

CHOSEN_NAME = re.compile(r"\b(active|selected|current)$")
CHOICE_NAME = re.compile(r"\b(tabs?|filters?|pills?|chips?|segment\w*|facets?)\b")
"""The item that is on, and a group of tabs or filters."""

HEADING_NAME = re.compile(r"\b(title|heading|headline)$")
"""Text that serves as a heading."""

LABEL_NAME = re.compile(r"\b(label|key|term|lbl)$")
FIELD_LABEL = re.compile(r"(status|state|name|title|total|e-?mail|id|type|price|amount|owner|customer|field):?", re.I)
"""A label, by its name and by its text. Rows that start with one are fields of a record, not a list."""

STATE_WORD = re.compile(
    r"\W*(?:un|in|not )?(?:draft|published|scheduled|pending|approved|rejected|active|paid|refunded|cancell?ed|shipped"
    r"|delivered|open|closed|resolved|archived|completed?|done|failed|running|finished|succeeded|enabled|disabled|live"
    r"|confirmed|submitted|sent|merged|blocked|paused|verified|overdue|public|private|progress|review|stock)\W*",
    re.IGNORECASE,
)
STATE_NAME = re.compile(r"\b(status|state|badge|pill|chip|tag|lozenge|price|total|amount)\b")
CURRENCY = re.compile(r"[$€£¥₹₽]|\b(?:USD|EUR|GBP)\b")
"""A record's state or amount, which is checked before its other values."""

SETTING_OF_THE_VIEW = re.compile(
    r"search|filter|language|locale|theme|per page|page size|entries|^rows|^page\b|sort|^actions?\b"
    r"|select (all|row|this)|^select$|selection|remember|captcha|dark mode|zoom",
    re.IGNORECASE,
)
NO_CHOICE = re.compile(r"\W*|\W*(select|choose|please)\b.*|-+ .* -+", re.IGNORECASE)
"""The label of a field that is no part of the record, and the value of one in which nothing is chosen."""
