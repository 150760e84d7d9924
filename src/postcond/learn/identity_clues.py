"""Clues to which page this is."""

import re
from collections.abc import Iterator
from statistics import median
from urllib.parse import unquote, unquote_plus

from postcond._util.text import MASKED, normalise
from postcond.evidence import SeenElement
from postcond.learn.clue import Clue, Written, clue, phrase, whole
from postcond.learn.layout import CONTROLS, Line, Page
from postcond.learn.lists import FIELD_ROLES, Lists
from postcond.learn.volatile import is_lasting_name, is_token
from postcond.matching.outline import pieces_of
from postcond.matching.urls import Comparer, parse
from postcond.matching.vocabulary.layout import CHOICE_NAME, CHOSEN_NAME, HEADING_NAME, NOT_PRIMARY, PRIMARY_NAME
from postcond.matching.vocabulary.requests import PASSING_PARAMETER
from postcond.matching.words import has_words
from postcond.receipt.secrets import is_secret_name

_TITLE_JOINT = re.compile(r" [-–—|·•»«:]+ ")
_ROWS = ("row", "listitem", "columnheader")


def address(page: Page, url: str, *, with_query: bool = True) -> tuple[str, list[str]]:
    """The URL as a contract should expect it, and the parameters that it has to ignore."""
    parts = parse(url)
    assert parts
    ignored: list[str] = []

    def path_of(path: str) -> str:
        segments = [one.replace("*", "%2A") for one in path.split("/")]
        return "/".join("*" if MASKED in unquote(one) or unquote(one) in page.generated else one for one in segments)

    def query_of(query: str) -> str:
        kept = []
        for pair in filter(None, query.split("&") if with_query else ()):
            name, value = (unquote_plus(side) for side in pair.partition("=")[::2])
            is_clock = re.fullmatch(r"1\d{9}(\d{3})?|0\.\d{8,}", value)
            is_lost = MASKED in value or value in page.generated or is_secret_name(name)
            if Comparer().ignores(name):
                continue
            if is_lost or is_clock or (PASSING_PARAMETER.match(name) and (name[0] != "t" or is_token(value))):
                ignored.append(name)
            else:
                kept.append(pair)
        return f"?{'&'.join(kept)}" if kept else ""

    own = parse(page.evidence.url.whole or "")
    origin = "" if own and own.origin == parts.origin and url.startswith("http") else parts.origin
    written = origin + path_of(parts.path) + query_of(parts.query)
    if parts.fragment.startswith(("/", "!")):
        route, _, query = parts.fragment.partition("?")
        written += f"#{path_of(route)}{query_of(query)}"
    # Two slashes would be read as a host.
    return (parts.origin if written.startswith("//") else "") + written, ignored


def url_clues(page: Page) -> Iterator[Clue]:
    """The address, without what will differ next time."""
    if (page.evidence.url.whole or "").startswith(("http", "file")):
        url, ignored = address(page, page.evidence.url.whole or "")
        why = "The address" + (", with the query that says what is shown." if "?" in url else ".")
        yield clue("url", why, {"url": {"is": url, "rule": {"ignore_params": ignored}} if ignored else url})


def title_clues(page: Page) -> Iterator[Clue]:
    """The title, or the part of it that will stay."""
    title = normalise(page.evidence.title.whole or "")
    matcher = whole(page, title)
    if matcher and not isinstance(matcher, str):
        # The longest part that stays may be the site's name, which every page has.
        first = page.volatility.first(title)
        matcher = {"$contains": first} if first else matcher
    if matcher:
        yield clue("title", "The title, which a login or error page would replace.", {"title": matcher})


def main_heading(page: Page) -> SeenElement | Line | None:
    """The heading that names the page; where the markup has none, the text that looks like it."""
    *opening, site_name = _TITLE_JOINT.split(normalise(page.evidence.title.whole or "")) or [""]
    in_address = [re.sub(r"[-_]", " ", word).casefold() for word in (*page.segments[-2:], *page.filters)]

    def echoes(text: str) -> float:
        folded = re.sub(r"[-_]", " ", text).casefold()
        score = 3.0 * any(has_words(folded, word) for word in in_address if word)
        return score + 2 * any(text in part for part in opening) - 4 * bool(opening and text == site_name)

    def rank(heading: SeenElement) -> float:
        is_repeated = any(
            page.nodes[i].alike > 2 and page.nodes[i].tag in ("li", "article") for i in page.up(heading.node)
        )
        area = {"content": 4, "shell": 0, "notice": -2}[page.area(heading.node)]
        is_at_the_side = page.nodes[heading.node or 0].box[0] > 0.6 * page.nodes[0].box[2]
        return area + echoes(heading.name) - 2 * min(heading.level or 2, 4) - 6 * (is_repeated or is_at_the_side)

    # First the best real heading. If it is only part of the shell, the most prominent of the opening lines.
    headings = [h for h in page.with_role("heading") if whole(page, h.name) and not page.depends_on_width(h.node)]
    best = max(headings, key=rank, default=None)
    if best and (page.area(best.node) == "content" or rank(best) > 0) and rank(best) > -5:
        return best
    lines = [line for line in page.content[:40] if page.is_fixture(line) and not page.is_in(line.node, CONTROLS)]
    lines = [line for line in lines if page.volatility.longest(line.text) and len(line.text) < 80]
    sizes = [line.passage.size or 0 for line in page.lines]
    lines = [line for line in lines if (line.passage.size or 0) > median(sizes) or not page.is_in(line.node, _ROWS)]

    def prominence(line: Line) -> float:
        is_named = any(map(HEADING_NAME.search, page.names(line.node)))
        is_link = page.is_in(line.node, ("a",))
        return (line.passage.size or 0) + 2 * line.passage.bold + 3 * is_named + echoes(line.text) - 6 * is_link

    top = max(lines, key=prominence, default=None)
    stands_out = top and (prominence(top) > median(sizes) + 2 or top is page.content[0])
    return top if stands_out else best


def heading_clues(page: Page, heading: SeenElement | Line | None) -> Iterator[Clue]:
    """The main heading, without a badge or what a narrow window hides."""
    if isinstance(heading, Line):
        why = "The most prominent text, since the page has no heading of its own."
        yield clue("heading", why, {"text": phrase(page, heading.text)})
    elif heading:
        why = "The main heading, which a soft 404 or an interstitial at this address would lack."
        name = (heading.reads or heading.names)[0]
        lines = page.inside.get(heading.node or 0, ())
        pieces = [piece for line in lines for piece in pieces_of(line.passage)]
        # A number in an element of its own is a badge.
        is_badge = [p.text.strip().isdigit() and p.text.strip() not in page.segments for p in pieces]
        fixed = [
            p.text for p, badge in zip(pieces, is_badge, strict=True) if not (badge or page.depends_on_width(p.node))
        ]
        if fixed and len(fixed) < len(pieces) and (part := phrase(page, max(fixed, key=len))):
            yield clue("heading", why, {"heading": {"$contains": part}})
        elif matcher := whole(page, name):
            yield clue("heading", why, {"heading": matcher})


def choice_clues(page: Page, lists: Lists) -> Iterator[Clue]:
    """The current navigation item, tab and filter."""
    for element in page.elements:
        name = whole(page, element.name)
        if name is None or lists.item_of(element.node) is not None:
            continue
        own: Written = {"role": element.role, "name": name}
        is_fixture = not page.depends_on_width(element.node)
        values = [value for value in map(normalise, element.values) if value in page.filters]
        if values and element.role in FIELD_ROLES and element.checked is None and is_fixture:
            why = "The filter in the address has really been applied."
            yield clue(f"filter:{element.name}", why, {"element": own | {"value": values[0]}})
        elif (element.selected or element.pressed) and is_fixture and page.area(element.node) == "content":
            state = "selected" if element.selected else "pressed"
            if element.role == "tab" or (element.pressed and _is_choice(page, element.node, element.name)):
                yield clue(f"choice:{element.role}", "The tab or filter that is on.", {"element": own | {state: True}})
        elif element.current and element.role != "generic" and _names_the_page(page, element):
            # Said as an absence, since navigation often folds away in a narrow window.
            why = "Wherever its navigation item is shown, this page is the current one."
            around = (e for e in page.with_role("navigation") if e.node in page.up(element.node))
            for within in (None, *({"role": "navigation", "name": e.name} for e in around)):
                yield clue("navigation", why, {"not": {"element": own | {"current": False, "within": within}}})
    for line in page.lines:
        marked = [
            (i, name) for i in page.up(line.node)[:2] for name in page.nodes[i].classes if CHOSEN_NAME.search(name)
        ]
        text = phrase(page, line.text)
        if marked and text and page.is_fixture(line) and not page.is_in(line.node, ("tab", "banner")):
            index, name = marked[0]
            is_plain = is_lasting_name("a-" + CHOSEN_NAME.sub("b", name)) and len(page.inside[index]) <= 2
            if is_plain and _is_choice(page, index, line.text) and lists.item_of(index) in (None, index):
                selector = f"{page.nodes[index].tag}.{name}"
                why = "The tab or filter that is marked as on."
                yield clue(f"choice:{selector}", why, {"element": {"selector": selector, "text": text}})


def _names_the_page(page: Page, item: SeenElement) -> bool:
    """Whether a current item stands for this page. That of a pager or a table of contents changes by itself."""
    own = " ".join([page.evidence.title.whole or "", *page.segments]).casefold()
    return not item.name.isdigit() and (page.is_in(item.node, ("navigation",)) or item.name.casefold() in own)


def _is_choice(page: Page, index: int | None, text: str) -> bool:
    if text.casefold() in map(str.casefold, page.filters):
        return True
    return page.area(index) == "content" and any(page.is_named(outer, CHOICE_NAME) for outer in page.up(index)[:3])


def action_clues(page: Page, lists: Lists) -> Iterator[Clue]:
    """The primary button or link, which an error page would not offer."""

    def is_candidate(element: SeenElement) -> bool:
        lines = page.inside.get(element.node or 0, ())
        has_words_of_its_own = bool(lines) and all(map(page.is_fixture, lines)) and len(element.name) <= 40
        is_own = page.area(element.node) == "content" and lists.item_of(element.node) is None
        is_plain = element.enabled and element.expanded is None and element.pressed is None
        return has_words_of_its_own and is_own and is_plain and not NOT_PRIMARY.search(element.name)

    candidates = list(filter(is_candidate, page.with_role("button", "link")))
    buttons = [element for element in candidates if element.role == "button"]
    primary = [element for element in candidates if page.is_named(element.node or 0, PRIMARY_NAME)]
    submits = sorted((one for one in buttons if page.is_in(one.node, ("form",))), key=lambda one: one.tag != "input")
    for element in (primary or submits or (buttons if len(buttons) <= 3 else []))[:2]:
        if name := whole(page, element.name):
            check = {"role": element.role, "name": name, "enabled": True if element.role == "button" else None}
            yield clue("action", "The primary action is on offer.", {"element": check})
