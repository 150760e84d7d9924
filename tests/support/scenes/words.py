"""Which words a page has, as a person reads them."""

from support.scenes.scene import Scene

ROWS = "".join(f"<p>Order {number} is on its way</p>" for number in range(100, 400))


def text(html, wanted, state, says=""):
    return Scene(html, {"text": wanted}, state, says)


def heading(html, wanted, state, says=""):
    return Scene(html, {"heading": wanted}, state, says)


SCENES = {
    "V3: a name left in a script": text(
        """<script type=application/json>["Blue mug"]</script>""", "Blue mug", "absent"
    ),
    "V3: the row is still there": text("<li>Blue mug<script>'Blue mug'</script>", "Blue mug", "shown"),
    "V4: only typed into a dialog": text(
        "<dialog open><input value=Atlas></dialog>", "Atlas", "absent", "only the value"
    ),
    "V4: the project was made": text("<li>Atlas<dialog open><input value=Atlas></dialog>", "Atlas", "shown"),
    "T1: a no-break space on the page": text("<p>12,50&nbsp;€", "12,50 €", "shown"),
    "T1: a no-break space in the contract": text("<p>12,50 €", "12,50\u00a0€", "shown"),
    "T2: a zero-width space": heading("<h1>Billing&#x200b;</h1>", "Billing", "shown"),
    "T3: a combining accent": text("<p>Cafe&#x301; open", "Café", "shown"),
    "T3: no accent": text("<p>Cafe open", "Café", "absent"),
    "a soft hyphen": text("<p>Confir&shy;med", "Confirmed", "shown"),
    "the start of a number": text("<p>Order 42", "Order 4", "absent", "not as whole words"),
    "the start of a number, in another element": text("<p>Order <b>4</b><b>2</b>", "Order 4", "absent"),
    "the start of an amount": text("<p>Total 12.50", "Total 12", "absent"),
    "the end of a word": text("<p>Unpaid", "paid", "absent"),
    "the end of a word, in another element": text("<p>Un<b>paid</b>", "paid", "absent"),
    "a full stop after a number": text("<p>It is order 4.", "order 4", "shown"),
    "another case": text("<p>order placed", "Order placed", "absent", "case"),
    "any case, on request": text("<p>ORDER PLACED", {"$eq": "Order placed", "$ignore_case": True}, "shown"),
    "capitals by CSS, as written": text("<p style='text-transform: uppercase'>Saved", "Saved", "shown"),
    "capitals by CSS, as rendered": text("<p style='text-transform: uppercase'>Saved", "SAVED", "shown"),
    "title case by CSS": text("<p style='text-transform: capitalize'>order placed", "Order Placed", "shown"),
    "across inline elements": text("<p><b>Order</b> <i>pla</i>ced", "Order placed", "shown"),
    "one element a letter": text("<p>" + "".join(f"<i>{c}</i>" for c in "Saved"), "Saved", "shown"),
    "across a line break": text("<p>Order<br>placed", "Order placed", "shown"),
    "across white space in the source": text("<p>Order\n\t  placed", "Order placed", "shown"),
    "across a comment": text("<p>Order <!-- -->42", "Order 42", "shown"),
    "spaced by the layout alone": text("<p style='display: flex; gap: 6px'><i>Total</i><i>12</i>", "Total 12", "shown"),
    "neighbouring cells are not one word": text("<table><td>4<td>2</table>", "42", "absent"),
    "neighbouring blocks are not one word": text("<div>Paid</div><div>out</div>", "Paid", "shown"),
    "a hidden word in between": text("<p>Order <i hidden>not </i>placed", "Order placed", "shown"),
    "a hidden word that is asked for": text("<p>Order <i hidden>not </i>placed", "not placed", "absent"),
    "a shown word in between": text("<p>Order <i>not </i>placed", "Order placed", "absent"),
    "a generated word in between": text(
        "<style>i::before { content: 'not ' }</style><p>Order <i>placed</i>", "Order placed", "absent"
    ),
    "a generated prefix": text("<style>i::before { content: 'Un' }</style><p><i>paid</i>", "paid", "absent"),
    "a generated sign": text("<style>i::before { content: '$' }</style><p>Total <i>12</i>", "Total $12", "shown"),
    "a generated tick": text(
        "<style>i::before { content: '✓' }</style><p>Order <i>placed</i>", "Order placed", "shown"
    ),
    "the chosen option of a list": text("<select><option>Open<option selected>Shipped</select>", "Shipped", "absent"),
    "Japanese, which has no spaces": text("<p>ご注文が完了しました", "注文が完了", "shown"),
    "Arabic": text("<p dir=rtl>تم تأكيد الطلب بنجاح", "تأكيد الطلب", "shown"),
    "an emoji": text("<p>Done 🎉", "🎉", "shown"),
    "markup is text": text("<p>&lt;b&gt; a.*b", "<b> a.*b", "shown"),
    "half a surrogate pair nearby": text("<p id=p></p><script>p.append('Saved \\ud83d')</script>", "Saved", "shown"),
    "one of many rows": text(ROWS, "Order 377 is on its way", "shown"),
    "none of many rows": text(ROWS, "Order 37 is on its way", "absent"),
    "a pattern": text("<p>Order <b>1042</b> placed", {"$pattern": r"Order \d+ placed"}, "shown"),
    "a pattern over hidden text": text("<p hidden>Order 1042 placed", {"$pattern": r"Order \d+ placed"}, "absent"),
    "one of two wordings": text("<p>Bestellt", {"$one_of": ["Ordered", "Bestellt"]}, "shown"),
    "a heading": heading("<h2>Order confirmed</h2>", "Order confirmed", "shown"),
    "a heading by role": heading("<div role=heading aria-level=1>Done</div>", "Done", "shown"),
    "a heading with more words": heading("<h1>Order confirmed later</h1>", "Order confirmed", "absent", "later"),
    "a paragraph is no heading": heading("<p>Done</p>", "Done", "absent", "not as a heading"),
    "a heading at another level": heading("<h2>Done</h2>", {"name": "Done", "level": 1}, "absent", "level 2"),
    "a heading with a hidden permalink": heading("<h1>Done<a href=#d style='opacity: 0'>¶</a></h1>", "Done", "shown"),
    "a heading with an icon font": heading(
        "<style>i::before { content: '\\f00c' }</style><h1><i></i> Done</h1>", "Done", "shown"
    ),
    "a heading with an icon ligature": heading("<h1><i aria-hidden=true>check</i> Done</h1>", "Done", "shown"),
    "a heading whose label differs from its words": heading("<h1 aria-label=Done>Failed</h1>", "Done", "absent"),
    "a heading whose words are transparent": heading("<h1><i style='opacity: 0'>Done</i></h1>", "Done", "absent"),
    "a heading for screen readers only": heading(
        "<h1 style='position: absolute; clip: rect(0 0 0 0)'>Done</h1>", "Done", "absent", "clipped"
    ),
    "a heading behind a modal": heading(
        "<h1>Done</h1><dialog id=d>?</dialog><script>d.showModal()</script>", "Done", "covered", "modal"
    ),
}
