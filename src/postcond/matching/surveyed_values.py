"""Tables and fields from a thorough survey. It names a column or a label as `probe/tables.js` and `fields.js` do."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from postcond._util.text import normalise
from postcond.evidence import SeenElement, SeenField, SeenTable, Survey
from postcond.evidence.page import SurveyedColumn, SurveyedField, SurveyedTable
from postcond.matching.queries import PageQuery, TableQuery
from postcond.matching.surveyed_text import find_phrase
from postcond.matching.words import plain

LONGEST_LABEL = 60
"""Longer words are not surveyed as a label, unless they are a form control's."""
_MOST_LABELS = 40


class SurveyedValues(NamedTuple):
    """Each answer with what it was made from."""

    gap: str | None
    tables: Sequence[tuple[SeenTable, SurveyedTable]] = ()
    fields: Sequence[tuple[SeenField, SurveyedField]] = ()
    labels: list[str] = []


def find(query: PageQuery, survey: Survey, gap: str | None, signs: Sequence[SeenElement]) -> SurveyedValues | None:
    """None if the survey does not have what is asked for."""
    if query.table:
        return None if survey.tables is None else _tables(query.table, survey, gap, signs)
    return None if survey.fields is None or not query.labels else _fields(query.labels, survey.fields, gap)


def _key_of(text: str) -> str:
    """Without its case, spaces, colon, asterisk or arrows. Signs such as # and % are names too."""
    folded = plain(normalise(text)).casefold()
    kept = (one for one in folded if one.isalnum() or one in "#%" or unicodedata.category(one) == "Sc")
    return "".join(kept) or normalise(text)


def _fields(labels: Sequence[str], surveyed: Sequence[SurveyedField], gap: str | None) -> SurveyedValues:
    keys = set(map(_key_of, labels))
    named = [one for one in surveyed if _key_of(one.label) in keys]
    chosen = [one for one in named if one.value.texts] or named[:1]
    if not chosen and any(len(label) >= LONGEST_LABEL for label in labels):
        gap = gap or "the survey has no label as long as that"
    likely = (one.label for one in surveyed if one.value.is_typed or one.label.endswith((":", "：")))
    others = [] if chosen else list(dict.fromkeys(label.rstrip(":： ") for label in likely))[:_MOST_LABELS]
    return SurveyedValues(
        gap, fields=[(SeenField(one.label, one.value, one.language), one) for one in chosen], labels=others
    )


def _tables(query: TableQuery, survey: Survey, gap: str | None, signs: Sequence[SeenElement]) -> SurveyedValues:
    sources = [one for one in survey.tables or () if query.is_list != bool(one.columns)]
    if query.is_list:
        return SurveyedValues(gap, [(SeenTable(rows=one.rows, language=one.language), one) for one in sources])
    tables = [(table, one) for one in sources if (table := _read(query, one))]
    meant = [one for table, one in tables if not table.missing]
    if not meant and query.columns and all(find_phrase(name, survey.passages) for name in query.columns):
        gap = gap or "those headers are shown, in what is not marked up as a table"
    if any(len(one.rows) <= 1 for one in meant) and any(one.sign == "loading" for one in signs):
        gap = gap or "the page shows that it is still loading"
    return SurveyedValues(gap, tables)


def _read(query: TableQuery, table: SurveyedTable) -> SeenTable | None:
    meant = {name: _places_of(name, table.columns) for name in query.columns}
    missing = [name for name, places in meant.items() if not places]
    if (table.is_guessed and (missing or not meant)) or (table.is_menu and not meant):
        return None
    ambiguous = [name for name, places in meant.items() if len(places) > 1]
    rows = [row for place, row in enumerate(table.rows) if query.has_footer or place not in table.footers]
    cells = [] if missing or ambiguous else [[row[places[0]] for places in meant.values()] or row[:1] for row in rows]
    return SeenTable([" ".join(one.headers) for one in table.columns], missing, ambiguous, cells, table.language)


def _places_of(name: str, columns: Sequence[SurveyedColumn]) -> list[int]:
    """The columns that a name may mean: by their own header, else with the headers above it, else by a part of it."""

    def likeness(column: SurveyedColumn) -> int:
        with_those_above = (" ".join(column.headers[start:]) for start in range(len(column.headers)))
        if column.headers[-1] == normalise(name):
            return 3
        if _key_of(name) in map(_key_of, with_those_above):
            return 2
        return _key_of(name) in map(_key_of, column.parts)

    ranks = list(map(likeness, columns))
    return [place for place, rank in enumerate(ranks) if rank and rank == max(ranks)]
