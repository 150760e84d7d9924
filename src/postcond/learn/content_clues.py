"""Clues that the page's own content has come, and says what it should."""

import re
from collections.abc import Iterator, Sequence

from postcond._util.text import normalise
from postcond.evidence import SeenElement
from postcond.learn.clue import LONGEST_TEXT, Clue, Written, clue, phrase, texts_in, whole
from postcond.learn.layout import CONTROLS, Line, Page
from postcond.learn.lists import FIELD_ROLES, LABELLED, Lists
from postcond.learn.volatile import has_set_date, is_token
from postcond.matching.outline import pieces_of
from postcond.matching.vocabulary.layout import (
    CURRENCY,
    NO_CHOICE,
    SETTING_OF_THE_VIEW,
    STATE_NAME,
    STATE_WORD,
)
from postcond.matching.vocabulary.volatile import A_DATE, CHANGING_LABEL, LASTING_LABEL
from postcond.matching.words import has_words
from postcond.receipt.secrets import is_secret_name

_MOST_PROSE = 3

_OWN = "The record's own state: the same page appears with a wrong value saved."


def field_clues(page: Page, lists: Lists) -> Iterator[Clue]:
    """The values of the form fields that belong to the record, and not to the view."""
    fields = [
        field
        for field in page.with_role(*FIELD_ROLES)
        if page.area(field.node) == "content" and lists.item_of(field.node) is None
        if not (field.secret or is_secret_name(field.name) or SETTING_OF_THE_VIEW.search(field.name))
        if not page.depends_on_width(field.node) and not page.is_in(field.node, ("columnheader",))
    ]
    # A choice is more often the point of a form than a line of text is.
    for place, field in sorted(enumerate(fields), key=lambda one: (one[1].role == "textbox", one[1].checked is False)):
        name = whole(page, field.name)
        # Beside a list, what has no name or is switched off belongs to the list's controls.
        if lists.all and not page.is_record and (not name or field.checked is False):
            continue
        if (state := _state_of(page, field)) and (name or "value" in state):
            if isinstance(name, str) and field.checked is None:
                yield clue(f"field:{field.name}", _OWN, {"field": {"label": name, **state}})
            check = {"element": {"role": field.role, "name": name, **state}}
            yield clue(f"field:{field.name or place}", _OWN, check)


def _state_of(page: Page, field: SeenElement) -> Written | None:
    if field.checked is not None:
        return {"checked": field.checked} if field.checked or field.role != "radio" else None
    value = normalise(field.values[0]) if field.values else ""
    if _is_a_set_date(page, field.name, value):
        return {"value": value}
    if NO_CHOICE.fullmatch(value) or value in page.filters or (_is_passing(field.name) and re.search(r"\d", value)):
        return None
    if page.volatility.is_stable(value, counters=False) and len(value) <= 2 * LONGEST_TEXT:
        return {"value": value}
    part = phrase(page, value)
    return {"value": {"$contains": part}} if part and len(part.split()) > 2 else None


def _is_passing(label: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", label)
    return bool(CHANGING_LABEL.search(LASTING_LABEL.sub("", words))) or is_secret_name(label.strip(" :"))


def _is_a_set_date(page: Page, label: str, value: str) -> bool:
    """The day of a booking stays. The day on which the record was last touched does not."""
    is_stamp = _is_passing(A_DATE.sub("", label))
    return (
        not is_stamp
        and len(value) <= LONGEST_TEXT
        and not is_token(value)
        and has_set_date(value, page.survey.language, page.today)
    )


def lasts(page: Page, label: str, value: str, *, of_record: bool) -> bool:
    """A bare number is a record's state on its own page, and a running total on any other."""
    if of_record and _is_a_set_date(page, label, value):
        return True
    if _is_passing(label) or not re.search(r"\w", value) or len(value) > LONGEST_TEXT:
        return False
    is_total = not of_record and re.search(r"\d", value) and not re.search(r"[^\W\d]{3}", value)
    return not is_total and page.volatility.is_stable(value, counters=not of_record)


def _plain_lines(page: Page, lists: Lists, heading: int | None) -> list[Line]:
    return [
        line
        for line in page.content
        if lists.item_of(line.node) is None and heading not in page.up(line.node)
        if not page.is_in(line.node, {*CONTROLS, "columnheader", "time", "legend", "caption"})
    ]


def text_clues(page: Page, lists: Lists, heading: int | None) -> Iterator[Clue]:
    """Values that the page states: beside a label, in a badge, or as its opening lines."""
    lines = _plain_lines(page, lists, heading)
    field_names = {field.name for field in page.with_role(*FIELD_ROLES)}
    following = {id(line): after for line, after in zip(page.lines, page.lines[1:], strict=False)}
    labels = {id(label) for label, _ in lists.pairs}
    has_amounts = page.is_record or not lists.all
    found: list[tuple[int, Clue]] = []
    prose: list[Line] = []
    used: set[int] = set()

    def state(label: str, value: str, *checks: Written) -> None:
        of_record = page.is_record or (has_amounts and bool(CURRENCY.search(value)) and bool(page.generated))
        if lasts(page, label, value, of_record=of_record) and value not in page.segments:
            rank = 0 if STATE_WORD.fullmatch(value) or STATE_NAME.search(label.lower()) else 1
            # A survey cannot answer `field`, so the others stand in where only receipts are at hand.
            own = [{"field": {"label": label.rstrip(":： "), "value": value, "typed": False}}] if label else []
            slot = f"value:{label or len(found)}"
            found.extend((rank, clue(slot, _OWN, check)) for check in (*own, *checks))

    # Each line is one of these, tried in this order: a cell under a column header, a label whose value is the next
    # line, "label: value" in one line, a link (skipped), a state word or a badge, or else prose.
    for line in lines:
        after = following.get(id(line))
        if id(line) in used or line.text in field_names:
            continue
        if (column := lists.column_of(line.node)) and id(line) not in labels:
            if page.is_fixture(line):
                state(column, line.text, _in_place(page, line))
        elif id(line) in labels or (lists.is_label(line) and not STATE_WORD.fullmatch(line.text)):
            if after is not None and after in lines and not lists.is_label(after) and id(after) not in labels:
                used.add(id(after))
                together = [{"text": f"{line.text} {after.text}"}] * page.is_fixture(line)
                is_offer = after.text in field_names or (page.is_in(after.node, ("a",)) and not page.is_record)
                if page.is_fixture(after) and page.volatility.is_stable(line.text) and not is_offer:
                    state(line.text, after.text, *together, _in_place(page, after))
        elif not page.is_fixture(line):
            continue
        elif pair := LABELLED.fullmatch(line.text):
            if page.volatility.is_stable(pair[1]) and pair[2] not in field_names:
                state(pair[1], pair[2], {"text": line.text})
        elif page.is_in(line.node, ("a",)):
            continue
        elif STATE_WORD.fullmatch(line.text) or (_is_badge(page, line) and not line.text.isdigit()):
            state("", line.text, *_in_its_own_place(page, line), _in_place(page, line))
        elif not (after and _leads_to(page, lists, line, after)):
            prose.append(line)
    yield from (one for _, one in sorted(found, key=lambda ranked: ranked[0]))
    if page.is_record or not (found or lists.all or field_names):
        yield from _opening(page, prose, heading, _MOST_PROSE if page.is_record else 1)


def _leads_to(page: Page, lists: Lists, line: Line, after: Line) -> bool:
    """It only introduces a link or a list, and may go when that does."""
    if page.is_in(line.node, ("heading",)) and lists.item_of(after.node) is not None:
        return True
    return page.is_in(after.node, ("a",)) and line.node in page.up(after.node)


def _is_badge(page: Page, line: Line) -> bool:
    return len(line.text) <= 30 and any(page.is_named(index, STATE_NAME) for index in page.up(line.node)[:2])


def _in_place(page: Page, line: Line) -> Written:
    """The text in its own element, where that can be named: the same word may stand elsewhere on a wrong page."""
    selector = page.selector(line.node)
    return {"element": {"selector": selector, "text": line.text}} if "." in selector else {"text": line.text}


def _in_its_own_place(page: Page, line: Line) -> list[Written]:
    """Where the word stands elsewhere too, as in a history, a selector that finds only this one."""
    elsewhere = (one for one in page.lines if one is not line and has_words(one.text, line.text))
    others = [piece.node for one in elsewhere for piece in pieces_of(one.passage)]

    def path(node: int, length: int) -> str:
        return " > ".join(reversed([page.selector(index) for index in page.up(node)[:length]]))

    for length in range(1, 5) if others else ():
        if all(path(outer, length) != path(line.node, length) for node in others for outer in page.up(node)):
            return [{"element": {"selector": path(line.node, length), "text": line.text}}]
    return []


def _as_prose(page: Page, line: Line) -> str | None:
    if page.is_record and _is_a_set_date(page, line.text, line.text):
        return line.text
    return phrase(page, line.text) if not _is_passing(line.text) and page.volatility.is_stable(line.text) else None


def _opening(page: Page, prose: Sequence[Line], heading: int | None, most: int) -> Iterator[Clue]:
    order = {id(line): place for place, line in enumerate(page.lines)}
    start = min((order[id(line)] for line in page.inside.get(heading or -1, ())), default=-1)
    lasting = [
        text
        for line in prose
        if order[id(line)] > start
        if (text := _as_prose(page, line))
        and re.search(r"[^\W\d]{2}|[$€£]", text)
        and text != page.evidence.title.whole
    ]
    for place, text in enumerate(list(dict.fromkeys(lasting))[:most]):
        yield clue(f"prose:{place}", "The page's own content has come, not only its shell.", {"text": text})


def sentences_about(page: Page, lists: Lists) -> list[Line]:
    """The notices, and the other lines outside any list that may speak of one of its rows."""
    outside = [
        line
        for line in page.lines
        if page.area(line.node) != "shell" and not page.is_in(line.node, (*CONTROLS, "heading", "table"))
    ]
    whole = {line.node: line for line in outside if page.is_notice(line) or lists.item_of(line.node) is None}
    # A name in a sentence is often a link, and so a line of its own.
    joined = [
        line._replace(text=" ".join(one.text for one in page.inside[line.node]))
        for line in whole.values()
        if len(page.inside[line.node]) < 6
    ]
    return [line for line in joined if len(line.text.split()) > 2 or not line.text.isascii()]


def notice_clues(page: Page, lists: Lists, others: Sequence[Clue]) -> list[Clue]:
    """A notice comes and goes. It is kept all the same where nothing else tells this outcome from another."""
    rows = [one for one in others if one.kind == "row"]
    anchors = [str(one.check["element"]["text"]) for one in rows if one.slot == "row:own" and "element" in one.check]
    notices = [
        line
        for line in sentences_about(page, lists)
        if page.is_notice(line) or any(has_words(line.text, name) for name in anchors)
    ]
    said = " ".join(line.text for line in notices).casefold()
    cells = [str(one.check.get("element", {}).get("text", "")) for one in rows if one.slot != "row:own"]
    shows_state = any(STATE_WORD.fullmatch(text) or (len(text) > 3 and text[:5].casefold() in said) for text in cells)
    if shows_state or any(one.kind in ("value", "field", "prose") or one.slot.startswith("row:mark") for one in others):
        return []
    errors = [sign.name for sign in page.signs if sign.sign == "error" and not sign.unsure]
    texts = [phrase(page, line.text) for line in notices if not any(line.text in error for error in errors)]
    return [
        clue("notice", "Only this notice shows the outcome; it will be gone after a reload.", {"text": text})
        for text in filter(None, texts)
    ][:1]


def values_left_out(page: Page, clues: Sequence[Clue]) -> list[str]:
    """The labelled values of the page's own content that no check has. Secrets and tokens are not named."""
    checked, lists = texts_in(clues), Lists(page, None)
    following = dict(zip(map(id, page.lines), page.lines[1:], strict=False))
    pairs = [(label.text, value.text) for label, value in lists.pairs]
    for line in _plain_lines(page, lists, None):
        if found := LABELLED.fullmatch(line.text):
            pairs.append((found[1], found[2]))
        elif lists.is_label(line) and (after := following.get(id(line))) and not lists.is_label(after):
            pairs.append((line.text.rstrip(":： "), after.text))
    pairs += [
        (one.name, one.values[0])
        for one in page.with_role(*FIELD_ROLES)
        if one.values and not one.secret and page.area(one.node) == "content"
    ]
    told = [
        (label, value) for label, value in pairs if value.strip() and not is_secret_name(label) and not is_token(value)
    ]
    return [
        f"{label}: {value}"
        for label, value in told
        if not any(has_words(one, value) for one in checked) and value not in page.generated
    ]
