"""A survey, read for its layout: what is the page's own content, and what is the shell around it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import unquote

from postcond._util.text import normalise
from postcond.evidence import Evidence, Passage, SeenElement, Survey
from postcond.learn.volatile import Volatility, is_lasting_name, is_token, users_in
from postcond.matching.outline import pieces_of, upwards
from postcond.matching.urls import parse, query_of
from postcond.matching.vocabulary.layout import (
    FILE_ENDING,
    ID_PARAMETER,
    MAYBE_NOTICE_NAME,
    NEWS,
    NOT_A_USER,
    NOTICE_NAME,
    RECORD_SEGMENTS,
    SHELL_NAME,
    SHELL_ROLES,
    TOP_BAR_NAMES,
    USER_NAME,
)

Area = Literal["content", "shell", "notice"]

CONTROLS = frozenset({"button", "option", "menuitem", "tab", "textbox", "combobox", "searchbox", "switch"})


class Line(NamedTuple):
    """A run of shown text."""

    text: str
    node: int
    passage: Passage


class Page:
    """What is shown in a survey. A node is given by its index in `nodes`."""

    def __init__(self, evidence: Evidence, generated: Collection[str] = (), restless: Collection[str] = ()) -> None:
        """`generated` are ids that an action made, and `restless` numbers that were seen to change by themselves."""
        self._restless = restless
        self.today = (
            evidence.timing.ended if evidence.timing and evidence.timing.ended else datetime.now().astimezone()
        ).date()
        self.evidence = evidence
        self.generated = generated
        self.survey = survey = evidence.survey.so_far or Survey()
        self.signs = evidence.signs.so_far or []
        self.nodes = survey.nodes
        known = range(len(self.nodes))
        self.elements = [e for e in survey.elements if e.sight == "shown" and e.node in known]
        self.roles = {element.node: element.role for element in survey.elements}
        shown = (p for p in survey.passages if p.sight == "shown" and p.node in known)
        self.lines = [Line(text, p.node or 0, p) for p in shown if (text := normalise(p.text))]
        self.inside: defaultdict[int, list[Line]] = defaultdict(list)
        for line in self.lines:
            for index in self.up(line.node):
                self.inside[index].append(line)
        self._areas: dict[int, Area | None] = {}

    def up(self, index: int | None) -> list[int]:
        """A node and all that it lies in, from the inside out."""
        return list(upwards(index, self.nodes))

    def names(self, index: int) -> list[str]:
        """A node's id and classes, each as lower-case words."""
        node = self.nodes[index]
        names = [name for name in (node.id, *node.classes) if name and ":" not in name]
        return [re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]+", " ", name).lower().strip() for name in names]

    def is_named(self, index: int, pattern: re.Pattern[str]) -> bool:
        """Whether its id or one of its classes matches. Those of `html` and `body` describe the whole page."""
        return self.nodes[index].tag not in ("html", "body") and any(map(pattern.search, self.names(index)))

    def is_in(self, index: int | None, kinds: Collection[str]) -> bool:
        """Whether it is, or lies in, an element with one of these roles or tags."""
        return any(self.roles.get(outer) in kinds or self.nodes[outer].tag in kinds for outer in self.up(index))

    def depends_on_width(self, index: int | None) -> bool:
        """Whether a window of another width may hide it."""
        return any(self.nodes[outer].responsive for outer in self.up(index))

    def is_fixture(self, line: Line) -> bool:
        """All of it is there at any width of the window."""
        return not any(self.depends_on_width(piece.node) for piece in pieces_of(line.passage))

    def selector(self, index: int) -> str:
        """Its tag, with the rarest of its classes that would survive a new build."""
        node = self.nodes[index]
        lasting = sorted(filter(is_lasting_name, node.classes), key=lambda name: self._class_counts[node.tag, name])
        return node.tag + (f".{lasting[0]}" if lasting else "")

    def area(self, index: int | None) -> Area:
        """Whether it is the page's own content, the shell around that, or a one-off notice."""
        chain = self.up(index)
        root = next((place for place, outer in enumerate(chain) if outer in self._roots), None)
        areas = {self._own_area(outer) for outer in chain[:root]}
        if "notice" in areas:
            return "notice"
        return "shell" if "shell" in areas or (self._roots and root is None) else "content"

    @cached_property
    def content(self) -> list[Line]:
        """The lines of the page's own content, without news, errors and loading indicators."""
        signs = [sign.name for sign in self.signs if sign.sign in ("loading", "error") and not sign.unsure]
        own = (line for line in self.lines if self.area(line.node) == "content" and not NEWS.search(line.text))
        return [line for line in own if line.text not in signs]

    @cached_property
    def notice(self) -> str:
        """The text of all one-off notices."""
        return " ".join(line.text for line in self.lines if self.is_notice(line))

    def is_notice(self, line: Line) -> bool:
        return self.area(line.node) == "notice" or bool(NEWS.search(line.text))

    def with_role(self, *roles: str) -> Iterator[SeenElement]:
        """The shown elements with any of these roles."""
        return (element for element in self.elements if element.role in roles)

    @cached_property
    def segments(self) -> list[str]:
        """Those of the path, then those of a hash route."""
        parts = parse(self.evidence.url.whole or "")
        route = parts.fragment.partition("?")[0] if parts and parts.fragment.startswith(("/", "!")) else ""
        return [unquote(one) for one in f"{parts.path if parts else ''}/{route}".split("/") if one.strip("!")]

    @cached_property
    def filters(self) -> list[str]:
        """The values of the query."""
        values = query_of(self.evidence.url.whole or "").values()
        return [normalise(one) for value in values for one in (value if isinstance(value, list) else [value]) if one]

    @cached_property
    def is_record(self) -> bool:
        """Whether the address names one record, so that the page's values are its state and not a passing total."""
        last = self.segments[-3:]
        has_id = any(re.search(r"\d|‹", one) and not re.fullmatch(r"v\d+|\d\.\d+", one) for one in last)
        has_id = has_id and not re.fullmatch(r"[a-z-]+[^su]s", last[-1])  # a record's /orders is a list
        is_file = bool(last and FILE_ENDING.search(last[-1]))
        is_keyed = any(map(ID_PARAMETER.search, query_of(self.evidence.url.whole or "")))
        return "page" not in last and (has_id or is_file or is_keyed or bool(RECORD_SEGMENTS.intersection(last)))

    @cached_property
    def volatility(self) -> Volatility:
        """What will change here: the user's name and generated ids will, and ids in the address will not."""
        identity = {one for one in (*self.segments, *self.filters) if "‹" not in one}.difference(self.generated)
        users = {name for name in self._users() if name.casefold() not in map(str.casefold, identity)}
        return Volatility(identity, users.union(self.generated, self._restless))

    def _users(self) -> Iterable[str]:
        for line in self.lines:
            yield from users_in(line.text)
            is_short = len(line.text.split()) <= 3 and len(line.text) > 2 and not NOT_A_USER.search(line.text)
            if is_short and self.area(line.node) == "shell":
                is_marked = any(self.is_named(index, USER_NAME) for index in self.up(line.node)[:3])
                is_menu_entry = self.nodes[line.node].tag == "a" and self.is_in(line.node, ("li", "tr"))
                if "@" in line.text or (is_marked and not is_menu_entry and not is_token(line.text)):
                    yield line.text

    @cached_property
    def _class_counts(self) -> Counter[tuple[str, str]]:
        return Counter((node.tag, name) for node in self.nodes for name in node.classes)

    @cached_property
    def _roots(self) -> set[int]:
        """The main regions, with the frames of the page. None at all when the markup names none."""
        roots = {e.node or 0 for e in self.elements if (e.role == "main" or e.modal) and e.node in self.inside}
        if not any(self.nodes[root].tag != "body" for root in roots):
            return set()
        return roots | {index for index, node in enumerate(self.nodes) if node.outer is None and index}

    @cached_property
    def _around_the_title(self) -> set[int]:
        titles = [e.node for e in self.elements if e.role == "main" or (e.role == "heading" and e.level == 1)]
        return {index for node in titles for index in self.up(node)}

    def _is_most_of_the_page(self, index: int) -> bool:
        chain = self.up(index)
        whole = next((outer for outer in chain if outer in self._roots), chain[-1])
        (*_, width, height), (*_, all_width, all_height) = self.nodes[index].box, self.nodes[whole].box
        is_large = height > 300 and width * height > 0.7 * all_width * all_height
        return is_large or len(self.inside.get(index, ())) > max(3, 0.7 * len(self.inside.get(whole, ())))

    def _own_area(self, index: int) -> Area | None:
        if index not in self._areas:
            self._areas[index] = self._judge_area(index)
        return self._areas[index]

    def _judge_area(self, index: int) -> Area | None:
        role, text = self.roles.get(index), " ".join(line.text for line in self.inside.get(index, ()))
        if role in SHELL_ROLES:
            return "shell"
        # A layout's outer box may be named after the sidebar that it makes room for.
        if index in self._around_the_title or self._is_most_of_the_page(index):
            return None
        is_sentence = (len(text.split()) >= 3 or text.endswith((".", "!"))) and ": " not in text and len(text) < 200
        is_announced = role == "status" or self.is_named(index, MAYBE_NOTICE_NAME)
        if role == "alert" or self.is_named(index, NOTICE_NAME) or (is_announced and is_sentence):
            return "notice"
        is_top_bar = TOP_BAR_NAMES.intersection(self.names(index)) and self.nodes[index].box[1] < 20
        has_links = sum(self.is_in(line.node, ("a",)) for line in self.inside.get(index, ())) > 1
        return "shell" if self.is_named(index, SHELL_NAME) or (is_top_bar and has_links) else None
