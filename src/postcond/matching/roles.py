"""The ARIA roles that `element` accepts, and the states that each can have."""

_ROLES = """
    alert alertdialog application article banner blockquote button caption cell checkbox code columnheader combobox
    complementary contentinfo definition deletion dialog document emphasis feed figure form grid gridcell group
    heading img insertion link list listbox listitem log main mark marquee math menu menubar menuitem
    menuitemcheckbox menuitemradio meter navigation note option paragraph progressbar radio radiogroup region row
    rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong subscript superscript
    switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid treeitem
"""

ROLES = tuple(_ROLES.split())

UNSURVEYED = frozenset(
    {"blockquote", "caption", "cell", "code", "definition", "deletion", "emphasis", "gridcell", "insertion", "mark"}
    | {"paragraph", "rowgroup", "separator", "strong", "subscript", "superscript", "term", "time"}
)
"""Roles that only dress text. A survey holds the text and leaves these out."""

_CHECKABLE = frozenset({"checkbox", "menuitemcheckbox", "menuitemradio", "radio", "switch"})
_SELECTABLE = frozenset({"option", "tab", "treeitem"})
_CELLS = frozenset({"columnheader", "gridcell", "row", "rowheader"})

FALSE_UNLESS_STATED = {"checked": _CHECKABLE, "selected": _SELECTABLE, "expanded": frozenset({"combobox"})}
"""The roles that always have a state, so that it is false where the page does not give it."""

MAY_HAVE = {
    "checked": frozenset({"option", "treeitem"}),
    "pressed": frozenset({"button"}),
    "selected": _CELLS,
    "expanded": _CELLS | {"button", "link", "menuitem", "tab", "treeitem"},
}
"""The roles that have a state only if the page gives it: a button may be a toggle that is off, or no toggle at all."""
