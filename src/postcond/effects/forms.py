"""Reading a page that answers a write: is it a login page, the same form again with errors, or only an error?

This has only the HTML, with no style sheet and no script, so it asks for two signs that agree.
"""

import re
from html.parser import HTMLParser

from postcond._util.text import cut, normalise, quote
from postcond.evidence import Objection, SeenRequest
from postcond.matching.urls import parse, query_of
from postcond.matching.vocabulary import replies as words
from postcond.matching.vocabulary.causes import LOGIN
from postcond.matching.vocabulary.requests import CHANGES_BETWEEN_TRIES

_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
)
_NEVER_SHOWN = frozenset({"template", "script", "style", "noscript", "textarea", "dialog"})
_MOST_LOGIN_FIELDS = 3
_MOST_DEPTH = 200
_LONGEST_SNIPPET = 2_000


def read_page(html: str, write: SeenRequest, reply: SeenRequest) -> Objection | None:
    """What the page at the end of a write holds against it."""
    lowered = html.lower()
    is_snippet = write.type != "document" and reply.writes and len(html) <= _LONGEST_SNIPPET and "<html" not in lowered
    has_fields = any(tag in lowered for tag in ("<input", "<textarea", "<select"))
    if not (is_snippet or has_fields) or not _is_worth_parsing(html):
        return None
    page = _FormReader()
    page.feed(html.replace("<![", "<!-["))  # browsers take that for a comment, and this parser may raise at it
    sent = write.body.value if write.body and isinstance(write.body.value, dict) else {}
    is_same_form = any(name in page.fields and not CHANGES_BETWEEN_TRIES.search(name) for name in sent)
    # After a redirect, a form with the same fields may be the next one to fill in.
    came_back = reply.writes or _path(reply.url) in (_path(write.url), _path(write.page or ""))
    if is_same_form and came_back and (page.invalid or (page.error and not page.has_success)):
        said = (
            quote(cut(normalise(page.error), 100))
            if page.error
            else f"the field {quote(page.invalid)} is marked invalid"
        )
        return Objection("no", f"the form is shown again with an error: {said}")
    if is_snippet and page.error and not page.has_other_text:
        return Objection("no", f"all that it holds is an error: {quote(cut(normalise(page.error), 100))}")
    if page.passwords == 1 and not (is_same_form and came_back):
        says_so = LOGIN.search(page.title) or any(map(words.RETURN_PARAMETER.match, query_of(reply.url)))
        # A script that posts does not ask for a page, so any page with a password field is a surprise.
        is_a_surprise = write.type != "document" or not came_back
        if says_so or (is_a_surprise and len(page.fields) <= _MOST_LOGIN_FIELDS and page.forms <= 1):
            return Objection("login")
    return None


def _is_worth_parsing(html: str) -> bool:
    """Parsing is slow, and finds nothing unless some word of the source is one that `_FormReader` looks for."""
    names = set(re.findall(r"[\w-]+", html.lower()))
    if names & {"password", "aria-invalid"}:  # HTML's own words, in any language
        return True
    return any(words.ERROR_BOX.search(name) or words.INVALID_CONTROL.search(name) for name in names)


def _path(url: str) -> str | None:
    parts = parse(url)
    return parts.path if parts else None


class _FormReader(HTMLParser):
    """Notes a page's visible fields, and its first error message."""

    def __init__(self) -> None:
        super().__init__()
        self.fields: set[str] = set()
        self.forms = self.passwords = 0
        self.invalid: str | None = None
        self.error = self.title = ""
        self.has_success = self.has_other_text = False
        self._open: list[tuple[str, str]] = []
        """Each element that is open, with what its text is: hidden, error, success, title or plain."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        classes, around = given.get("class", ""), self._open[-1][1] if self._open else "plain"
        is_hidden = (
            around == "hidden"
            or given.keys() & words.SHOWN_BY_SCRIPT
            or words.HIDDEN_BOX.search(classes)
            or re.search(r"display:\s*none|visibility:\s*hidden", given.get("style", ""))
        )
        self.forms += tag == "form"
        if tag in ("input", "select", "textarea") and not is_hidden:
            self._note_field(given)
        if tag in _VOID or len(self._open) > _MOST_DEPTH:
            return
        if is_hidden or tag in _NEVER_SHOWN:
            kind = "hidden"
        elif tag in ("title", "h1"):
            kind = "title"
        elif tag in ("button", "a", "label", "option"):
            kind = "plain"
        elif words.SUCCESS_BOX.search(classes):
            kind = "success"
        elif tag not in ("html", "body", "form") and words.ERROR_BOX.search(f"{classes} {given.get('id', '')}"):
            kind = "error"
        else:
            kind = around
        self._open.append((tag, kind))

    def handle_endtag(self, tag: str) -> None:
        # HTML lets end tags be left out, so this closes whatever is still open inside.
        for place in reversed(range(len(self._open))):
            if self._open[place][0] == tag:
                del self._open[place:]
                return

    def handle_data(self, data: str) -> None:
        if not any(map(str.isalpha, data)):
            return
        kind = self._open[-1][1] if self._open else "plain"
        self.has_other_text |= kind not in ("error", "hidden")
        if kind == "error":
            self.error = self.error or data
        elif kind == "title":
            self.title += f" {data}"
        self.has_success |= kind == "success"

    def _note_field(self, given: dict[str, str]) -> None:
        kind, name = given.get("type", "").lower(), given.get("name") or given.get("id", "")
        if kind not in ("hidden", "submit", "button"):
            self.fields.add(name)
            self.passwords += kind == "password"
            if given.get("aria-invalid") == "true" or words.INVALID_CONTROL.search(given.get("class", "")):
                self.invalid = self.invalid or name or "with no name"
