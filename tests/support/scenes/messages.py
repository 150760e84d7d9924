"""Whether a message is an error (N28). "shown" is a page that is clear of errors, and "absent" one that is not."""

from support.scenes.scene import Scene

PALE_RED = "<div style='color: #721c24; background: #f8d7da; padding: 9px'>{}</div>"
NAVY = "<div role=alert style='color: white; background: navy'>{}</div>"
GREY = "<div role=alert style='background: #eee'>{}</div>"
GREEN = "<div role=alert style='background: #d1e7dd'>{}</div>"
TOAST = "<div role=status style='position: fixed; bottom: 0; color: white; background: #333'>{}</div>"
UNLISTED = "Malipo yamekataliwa"

ERRORS = {
    "red on pale red": PALE_RED.format("Card declined"),
    "red on pale red, in French": PALE_RED.format("Paiement refusé"),
    "a red sentence in words that no list has": PALE_RED.format(f"{UNLISTED} na benki yako."),
    "a navy alert that says so": NAVY.format("Payment failed"),
    "an alert with a red icon": GREY.format(f"<svg width=9 height=9 fill=red></svg> {UNLISTED}"),
    "an alert with an icon that is named so": GREY.format(f"<i class='fa fa-times-circle'></i> {UNLISTED}"),
    "a toast that says so": TOAST.format("保存に失敗しました"),
    "one toast of a stack": f"<div role=alert>{GREEN.format('Saved')}{NAVY.format('Upload failed')}</div>",
    "a class that says so": f"<p class=errorSummary>{UNLISTED}</p>",
}
CLEAR = {
    "a grey alert of success": GREY.format("Order placed"),
    "a green alert in words that no list has": GREEN.format(UNLISTED),
    "a green alert with a red button": GREEN.format("Done <button style='color: red'>Undo</button>"),
    "a toast of success": TOAST.format("Änderungen gespeichert"),
    "a success that counts no errors": GREY.format("Saved with no errors"),
    "advice on a calm ground": "<div class='alert alert-info'>Passwords must have 8 characters</div>",
    "a count of results": "<p role=status>3 of 10</p>",
    "a count in a fixed header": "<header style='position: fixed; top: 0'><i aria-live=polite>2 items</i></header>",
    "a red price": "<p>Mug <b style='color: red'>12.50 EUR</b>",
    "a red badge": "<p>Bill <span class=badge style='color: red'>Past due</span>",
}
UNREAD = {
    "an alert in words that no list has": GREY.format(UNLISTED),
    "a navy alert in words that no list has": NAVY.format(UNLISTED),
    "a toast in words that no list has": TOAST.format(UNLISTED),
    "a few red words that no list has": PALE_RED.format(UNLISTED),
    "a word of success under a negation": GREY.format("Nothing was saved"),
    "an alert on a page that is all in green": f"<body style='color: darkgreen'>{GREY.format(UNLISTED)}",
    "a failure on green": GREEN.format("Payment failed"),
    "a success on red": "<div class='alert alert-danger'>Item deleted successfully</div>",
}

SCENES = {
    f"{kind}: {name}": Scene(f"<h1>Checkout</h1>{html}", {"clear_of": ["error"]}, state)
    for kind, state, pages in (
        ("an error", "absent", ERRORS),
        ("no error", "shown", CLEAR),
        ("unread", "unknown", UNREAD),
    )
    for name, html in pages.items()
}
SCENES["an unread alert that the contract allows"] = Scene(
    GREY.format(UNLISTED), {"clear_of": {"signs": ["error"], "allow": [UNLISTED]}}, "shown"
)
