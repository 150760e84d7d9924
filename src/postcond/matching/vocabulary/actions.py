"""Words by which a request, a button or a task says what it is for.

Each match is positive evidence for one reading of a run. With a miss, a run that had no contract is not contradicted.
"""

import re

REMOVING = re.compile(
    r"delet|remov|destroy|trash|discard|erase|lösch|loesch|entfern|supprim|elimin|borrar|exclu[ií]|verwijder|usu[nń]"
    r"|удал|видал|削除|删除|刪除|삭제",
    re.IGNORECASE,
)
"""In a task, the label of a button, or the address or operation of a write."""

DELETING = re.compile(r"delete|erase|lösch|supprim|elimina|usuń|удал|видал|削除|删除|刪除|삭제", re.IGNORECASE)
"""Those of REMOVING by which a task asks for the end of a record. To remove one may be to take it off some list."""

PREVIEWING = re.compile(
    r"preview|vorschau|aperçu|vista previa|anteprima|podgląd|предпросмотр|プレビュー|预览", re.IGNORECASE
)
"""In a task, the label or name of a button, or the end of a write's address."""

LOOKING_UP = re.compile(
    r"search|query|filter|find|lookup|list|get|fetch|load|read|count|suggest|autocomplete|preview|render|validate|check"
    r"|track|analytics|metrics|telemetry|logs?|events?|collect|ping|heartbeat|refresh|token|consent|cookies?",
    re.IGNORECASE,
)
"""A whole word in the address or operation of a POST that is not meant to change a record."""

SEARCHING = re.compile(
    r"search|filter|find|suche|recherch|busca|szukaj|filtr|поиск|фильтр|検索|搜索|검색", re.IGNORECASE
)
"""In the label of a control."""

QUOTED = re.compile(
    r'"([^"\n]+)"|[“„]([^“”„\n]+)[“”]|«([^«»\n]+)»|»([^«»\n]+)«|「([^」\n]+)」|『([^』\n]+)』|`([^`\n]+)`'
    r"|(?<!\w)['‘]((?:[^'‘’\n]|(?<=\w)['’](?=\w))+)['’](?!\w)"
)
"""The quotation marks of many languages. A single one inside a word is an apostrophe."""
