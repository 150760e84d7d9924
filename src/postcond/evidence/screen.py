"""The gaps of a phone's screen that a check or the judge treats in a way of its own. Receipts store these words."""

SCROLLS = "the screen scrolls, and only the part in view is known"
BEHIND_A_DIALOG = "a dialog or a menu is open, and the tree leaves out what is behind it"
BLANK_SCREEN = "the screen has no text and no named element"
STILL_LOADING = "the screen shows that it is still loading"

OUT_OF_VIEW = frozenset({SCROLLS, BEHIND_A_DIALOG, BLANK_SCREEN, STILL_LOADING})
"""What these leave out was not shown, so showing it later is a change."""

UNMARKED_ROLE = "the screen has those words, and does not say what role they have"
UNMARKED_STATE = "the screen does not always say which elements are in that state"

UNMARKED = frozenset({UNMARKED_ROLE, UNMARKED_STATE})
"""What the tree did not mark before an action and marks after it has changed, as when a row becomes a title."""

NOT_ON_A_SCREEN = "a phone's screen cannot tell this"
"""The gap of each signal that only a browser gives."""

MAY_BE_EMPTY = "its value is its label, which an empty field may report too"
MAY_BE_A_PLACEHOLDER = "the source gives no placeholders, so its value may be one"

OF_A_VALUE = frozenset({MAY_BE_EMPTY, MAY_BE_A_PLACEHOLDER})
"""The `why` of a field that is shown. The first leaves its value unknown, and the second is only said."""
