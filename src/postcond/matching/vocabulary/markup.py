"""Words that authors put in class names, ids and tags. Each entry is a piece of a JavaScript regular expression.

The probe cuts a name into lower-case words joined by hyphens, so `formError` and `form_error` are both `form-error`.
A match says what the author took the element for. Without one, the element may still be such a thing.
"""

ERROR_NAMES = ("err", r"error\w*", "danger", "fail(ed|ure)?", "invalid", "destructive")
WARNING_NAMES = ("warn(ing)?",)
CALM_NAMES = ("success", "info", "notice", "ok", "positive")
"""What kind of message a box holds."""

ERROR_ICON_NAMES = (
    "(x|times|xmark|exclamation|alert)-(circle|octagon)",
    "(circle|octagon)-(x|xmark|exclamation|alert)",
)
CALM_ICON_NAMES = ("check(mark)?", "tick", "done")
"""The same for an icon in a message."""

NOTICE_CLASSES = (r"([\w-]*[-_]|mui)?(toast|snack-?bar)(-root)?", "alert", "flash")
NOTICE_STEMS = ("toast", "snack", "alert", "flash")
"""Whole classes of a box that holds one message of any kind; and, as plain text, a part of each."""

NO_ERROR_NAMES = ("(no|without)-errors?", "error-boundary", "danger-zone")
"""They hold a word of ERROR_NAMES, and mark no error."""

INVALID_FIELD_CLASSES = (r"(?!ng-)([\w-]*[-_])?(invalid|error)",)
"""A whole class of a refused field. Angular's `ng-invalid` is there before anyone has been told of a fault."""

LOADING_NAMES = (
    *("spin", "spinner", "(pre)?loader", "loading", "skeleton", "shimmer", "throbber"),
    *("placeholder-(glow|wave)",),
)
LOADING_PICTURES = ("spinner", "loader", "loading")
"""An indicator of loading, and the file name of a picture of one."""

LOADED_NAMES = ("(not|no|lazy|done|finished)-loading", "loading-(done|complete|finished)")
"""They hold a word of LOADING_NAMES, and mark no loading."""

SIGN_STEMS = (
    *("err", "danger", "fail", "invalid", "destructive", "warn"),
    *("spin", "load", "skeleton", "shimmer", "throbber", "placeholder-"),
)
"""Plain text, for a CSS selector to find candidates by. Each error, warning and loading name holds one of these."""

WRAPPER_NAMES = ("container", "nested", "wrapper")
"""A box around content, which may keep its loading name after the content has come."""

DIALOG_NAMES = ("modal", "dialog", "lightbox")
LABEL_NAMES = ("btn", "button", "badge", "chip", "pill", "tag", "price")
ROW_NAMES = ("item", "card", "row")
CHOSEN_NAMES = ("active", "selected", "current")
"""What an element is, where it has no role or state to say so."""

HIDING_CLASSES = (
    *("navbar-collapse", r"offcanvas-\w\w", "d-((sm|md|lg|xl)-)?none", "(hidden|visible)-(xs|sm|md|lg)"),
    *(r"is-hidden-\w+", r"hide-on-\S+"),
)
"""Whole classes by which CSS frameworks hide at some widths, for when their style sheet cannot be read."""

STATE_ATTRIBUTES = ("data-state", "data-status", "data-active", "data-selected", "data-testid")
"""Plain text: the attributes that a survey records."""

APP_ROOT_NAMES = ("root", "app", "app-root", "__(next|nuxt)", "___gatsby", "(react|vue|svelte)-(root|app)", "svelte")
"""The whole id or tag of the element that an app renders into. An empty one shows that the app is not there."""

ICON_FONTS = ("material ?(icons|symbols)", "font ?awesome", "glyphicons", "icomoon")
"""Parts of the names of fonts that draw a word as one picture."""
