"""Whether a value stands whole in a line (N24, N25). The page, its survey and `$contains` all keep to this table."""

from html import escape

from support.scenes.scene import Scene

WHOLE = [
    ("500,00 €", "Total : 500,00 €"),
    ("1 500,00 €", "Total : 1\u202f500,00\xa0€"),
    ("500,00 €", "Mai 2026 500,00 €"),
    ("$5.00", "Mug – $5.00"),
    ("$5.00", "$3.00–$5.00"),
    ("-$5.00", "Refund –$5.00"),
    ("$5", "Pay $5."),
    ("CA$5", "Pay CA$5"),
    ("bob@example.com", "Sent to <bob@example.com>."),
    ("example.com", "www.example.com"),
    ("A-42", "Seat A-42 - B"),
    ("refundable", "Fully refundable—cancel any time"),
    ("Paris", "Berlin–Paris"),
    ("Saved", "Saved.Next"),
    ("invoice", "invoice-2026.pdf"),
    ("RE-17", "RE-17.pdf"),
    ("/orders/42", "https://shop.test/orders/42-blue-mug"),
    ("You're done", "You’re done"),
    ("You’re done", "You're done"),
    ('"Atlas" was made', "“Atlas” was made"),
    ("RE-17", "Invoice RE‑17"),
    ("Sending...", "Sending…"),
    ("실패", "저장에 실패했습니다"),
    ("RE-17", "RE-17을 저장했습니다"),
    ("RE-17", "RE-17,227.5"),
    ("227.5", "RE-17,227.5"),
    ("227.5", "Mug,2,227.5"),
    ("2026-03-13", "2026-03-13,227.5"),
]
PART = [
    ("500,00 €", "Total : 1 500,00 €"),
    ("500,00 €", "1\u202f500,00\xa0€"),
    ("€ 1", "€ 1 500"),
    ("$5.00", "Refund –$5.00"),
    ("5,00", "-€ 5,00"),
    ("CHF 5.00", "−CHF 5.00"),
    ("$5", "CA$5"),
    ("5 $", "5 $US"),
    ("5", "5万"),
    ("5", "3–5"),
    ("bob@example.com", "jim.bob@example.com"),
    ("bob@example.com", "jim+bob@example.com"),
    ("bob@example.com", "bob@example.com.au"),
    ("example.com", "my-example.com"),
    ("report.pdf", "old-report.pdf"),
    ("report.pdf", "report.pdf.bak"),
    ("A-42", "A-42-B"),
    ("A-42", "B‑A‑42"),
    ("refundable", "Non-refundable"),
    ("공개", "비공개"),
    ("227.5", "Total 17,227.5"),
    ("17", "17,50 €"),
]
EITHER = [
    ("Order 42", "Order 42 100 items"),
    ("RE-17", "RE-17-copy.pdf"),
    ("A17", "A17,227.5"),
    ("김민", "김민수"),
    ("成功", "支付不成功"),
    ("الطلب", "والطلب"),
]
"""A reader would need more than the characters to tell."""

ELLIPSIS = "<p style='width: 120px; overflow: hidden; white-space: nowrap; text-overflow: ellipsis'>"
RUBY = "<p><ruby>注<rt>ちゅう</rt>文<rp>(</rp><rt>もん</rt></ruby>が完了"
STRUCK = "<span style='text-decoration: line-through'><b>Paid</b></span>"


def text(html, wanted, state, says="", surveyed=True):
    return Scene(html, {"text": wanted}, state, says, surveyed=surveyed)


SCENES = {
    "a part of an amount, before the amount itself": text("<p>1 500,00 €<p>500,00 €", "500,00 €", "shown"),
    "an amount in the cell after a number": text("<table><td>1<td>500,00 €</table>", "500,00 €", "shown"),
    "an amount on the line after a number": text("<p>1<br>500,00 €", "500,00 €", "shown"),
    "an amount that the layout sets apart from a number": text(
        "<p><i style='margin-right: 2em'>1</i><i>500,00 €</i>", "500,00 €", "shown", surveyed=False
    ),
    "a pattern for an amount in the cell after a number": text(
        "<table><td>1<td>500,00 €</table>", {"$pattern": r"\d{3},00 €"}, "shown"
    ),
    "the end of a word, in a link": text("<p>Un<a href=/>paid</a>", "paid", "absent"),
    "a word that ends in a link": text("<p>Un<a href=/>paid</a>", "Unpaid", "shown"),
    "words that run on into a button's face": text(
        "<input type=submit value=placed><p>Order", "Order placed", "absent"
    ),
    "deleted": text("<p><del>Paid</del> Refunded", "Paid", "unknown", "struck out"),
    "struck out by CSS": text(STRUCK, "Paid", "unknown", "struck out"),
    "struck out once, and standing once": text(f"{STRUCK} Paid", "Paid", "shown"),
    "beside what is struck out": text("<p><del>Paid</del> Refunded", "Refunded", "shown"),
    "struck out as a task that is done": text(f"<li><input type=checkbox checked>{STRUCK}", "Paid", "shown"),
    "struck out, and asked for as that": Scene(
        "<del>Paid</del>", {"element": {"role": "deletion", "text": "Paid"}}, "shown", surveyed=False
    ),
    "a heading that is struck out": Scene("<h1><s>Paid</s></h1>", {"heading": "Paid"}, "unknown"),
    "a heading with a curly apostrophe": Scene("<h1>You’re in</h1>", {"heading": "You're in"}, "shown"),
    "a word under ruby": text(RUBY, "注文が完了", "shown"),
    "the ruby over a word": text(RUBY, "ちゅう", "shown"),
    "ruby is not in the line": text(RUBY, "注ちゅう文", "absent"),
    "a file's name that an ellipsis shortens": text(
        f"{ELLIPSIS}quarterly-report-2026-final.pdf", "quarterly-report-2026-final.pdf", "shown", surveyed=False
    ),
    "another file's name with the same start": text(
        f"{ELLIPSIS}quarterly-report-2026-final.pdf", "quarterly-report-2026-draft.pdf", "absent"
    ),
    "a file's name wholly past an ellipsis": text(
        f"{ELLIPSIS}Uploaded by Ann today: <b>report.pdf</b>", "report.pdf", "covered", "ellipsis", surveyed=False
    ),
    "the words before an ellipsis": text(f"{ELLIPSIS}Uploaded by Ann today: report.pdf", "Uploaded by", "shown"),
    "the clipped lines of a paragraph": text(
        "<p style='width: 60px; line-height: 30px; height: 30px; overflow: hidden'>Order was not placed",
        "placed",
        "absent",
        surveyed=False,
    ),
    "one word of a line under a sticker": text(
        "<p style='font: 16px monospace'>Paid by card on the third of March, for the order of four blue mugs</p>"
        "<i style='position: absolute; top: 0; left: 0; width: 50px; height: 60px; background: #eee'></i>",
        "Paid",
        "covered",
        surveyed=False,
    ),
}


def lines():
    """A page with each line of the table in a paragraph of its own, and a check for each with its right verdict."""
    cases = [(*one, v) for some, v in ((WHOLE, "verified"), (PART, "failed"), (EITHER, "unresolved")) for one in some]
    html = "".join(f"<p id=p{index}>{escape(line)}</p>" for index, (_, line, _) in enumerate(cases))
    checks = [{"element": {"selector": f"#p{index}", "text": value}} for index, (value, _, _) in enumerate(cases)]
    return html, checks, [verdict for *_, verdict in cases]
