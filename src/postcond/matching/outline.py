"""Simple selectors, answered from a survey's nodes: a tag, ids, classes, recorded attributes and `:nth-child(n)`."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from msgspec.structs import replace

from postcond._util.text import CUT
from postcond.evidence import Passage, SeenElement, Survey
from postcond.evidence.page import Node, Piece

NAME = r"[A-Za-z_][\w-]*"

_PART = re.compile(
    rf"^(?P<tag>[a-z][a-z0-9-]*)|#(?P<id>{NAME})|\.(?P<kind>{NAME})|:nth-child\((?P<place>\d{{1,6}})\)"
    r"""|\[(?P<key>data-(?:state|status|active|selected|testid))=(?P<quote>["']?)(?P<value>[\w-]+)(?P=quote)\]"""
)


def is_simple(selector: str) -> bool:
    """Whether a survey's nodes hold all that this selector asks about."""
    return "".join(part[0] for part in _parts(selector)) == selector


def matches(selector: str, node: Node) -> bool:
    """Whether a simple selector matches a node."""
    return all(
        part["tag"] in (None, node.tag)
        and part["id"] in (None, node.id)
        and part["kind"] in (None, *node.classes)
        and int(part["place"] or node.place) == node.place
        and node.data.get(part["key"]) == part["value"]
        for part in _parts(selector)
    )


def upwards(index: int | None, nodes: Sequence[Node]) -> Iterator[int]:
    """This node and those around it, innermost first."""
    # A node comes after those around it. Holding a stored survey to that rules out a loop.
    limit = len(nodes)
    while index is not None and 0 <= index < limit:
        yield index
        limit, index = index, nodes[index].outer


def pieces_of(passage: Passage) -> list[Piece]:
    """A passage's text, node by node."""
    return passage.pieces or ([] if passage.node is None else [Piece(passage.text, passage.node)])


def as_elements(survey: Survey, selectors: Sequence[str]) -> tuple[Survey, set[str]]:
    """The survey with an element for each node that a selector matches, and the selectors that match empty ones too."""
    nodes = survey.nodes
    matched = {index for index, node in enumerate(nodes) if any(matches(selector, node) for selector in selectors)}
    elements = {e.node: e for e in survey.elements if e.node is not None and 0 <= e.node < len(nodes)}
    passages = [part for passage in survey.passages for part in _split(passage, matched, nodes)]
    contents: list[SeenElement | Passage] = [*passages, *survey.elements]
    for content in sorted(contents, key=lambda content: content.sight != "shown"):
        for index in matched.intersection(upwards(content.node, nodes)).difference(elements):
            elements[index] = SeenElement(
                "generic", sight=content.sight, why=content.why, tag=nodes[index].tag, node=index
            )
    places = {node: place for place, node in enumerate(elements)}

    def place_of(index: int | None) -> int | None:
        return next((places[outer] for outer in upwards(index, nodes) if outer in places), None)

    blanks = {selector for selector in selectors for i in matched.difference(elements) if matches(selector, nodes[i])}
    return replace(
        survey,
        elements=[replace(element, parent=place_of(nodes[index].outer)) for index, element in elements.items()],
        passages=[replace(passage, parent=place_of(passage.node)) for passage in passages],
    ), blanks


@lru_cache(maxsize=512)
def _parts(selector: str) -> tuple[re.Match[str], ...]:
    return tuple(_PART.finditer(selector))


def _split(passage: Passage, matched: set[int], nodes: Sequence[Node]) -> list[Passage]:
    """A passage in pieces, if a matched node holds only some of them."""
    if len({frozenset(matched.intersection(upwards(piece.node, nodes))) for piece in passage.pieces}) < 2:
        return [passage]
    spellings = [_cut_like(passage.pieces, before, text) for before, text, _ in passage.readings[1:]]
    # A piece keeps the spaces at its ends, which say whether it touches the one before.
    written = _joined(passage.readings[0][0], [piece.text for piece in passage.pieces])
    return [
        replace(passage, readings=readings, node=piece.node, pieces=[])
        for piece, *readings in zip(passage.pieces, written, *spellings, strict=True)
    ]


def _cut_like(pieces: Sequence[Piece], before: str, text: str) -> list[tuple[str, str, str]]:
    """Another spelling of these pieces, in as many. Layout adds spaces and changes case, and seldom anything else."""
    ends = [0, *(letter.end() for letter in re.finditer(r"\S", text))]
    counts = [0, *accumulate(len("".join(piece.text.split())) for piece in pieces)]
    if counts[-1] != len(ends) - 1:
        return _joined(before, [CUT] * len(pieces))
    return _joined(before, [text[ends[start] : ends[end]] for start, end in pairwise(counts)])


def _joined(before: str, texts: Sequence[str]) -> list[tuple[str, str, str]]:
    befores = [before, *(" " if text[:1] == " " else last[-1:] for last, text in pairwise(texts))]
    return [(one, text, "") for one, text in zip(befores, texts, strict=True)]
