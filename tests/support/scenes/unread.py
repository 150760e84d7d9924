"""Pages that hold more than their DOM does, and ordinary ones that only look so (N17 to N19)."""

from support.scenes.scene import Scene

FAR = "<div style='height: 20000px'></div>"
CART = "<aside id=cart><button>Pay</button></aside>"
ROW_500 = {"text": "Invoice 500"}


def rows(markup="<div style='height: 30px'>Invoice {n}</div>", count=12):
    return "".join(markup.format(n=n, top=30 * n) for n in range(count))


def scroller(content, css="height: 300px; overflow: auto"):
    return f"<div id=list style='{css}'>{content}</div>"


def grid(attributes):
    return f"<table id=list {attributes}>{rows('<tr><td>Invoice {n}<td><button>Open</button>', 10)}</table>"


def sized(markup, height=30000):
    return f"<div style='height: {height}px; position: relative'>{rows(markup)}</div>"


ABSOLUTE = "<div style='position: absolute; top: {top}px; height: 30px'>Invoice {n}</div>"
TRANSLATED = "<div style='position: absolute; transform: translateY({top}px); height: 30px'>Invoice {n}</div>"
COLUMN = "<div style='position: absolute; left: {n}00px; width: 100px'>Invoice {n}</div>"
WINDOWED = {
    "aria-rowcount": grid("aria-rowcount=1000"),
    "aria-rowcount, of an unknown number": grid("aria-rowcount=-1"),
    "aria-colcount": grid("aria-colcount=40"),
    "aria-setsize": f"<ul>{rows('<li aria-setsize=1000>Invoice {n}')}</ul>",
    "placed rows": scroller(sized(ABSOLUTE)),
    "placed rows, of which few are left out": scroller(sized(ABSOLUTE, 450)),
    "translated rows": scroller(sized(TRANSLATED)),
    "placed columns": scroller(f"<div style='width: 9000px; height: 40px; position: relative'>{rows(COLUMN)}</div>"),
    "a spacer": scroller(rows() + "<div style='height: 29640px'></div>"),
    "a spacer from a style sheet": "<style>.s { height: 29640px }</style>" + scroller(rows() + "<div class=s></div>"),
    "a spacer row": scroller(f"<table>{rows('<tr><td>Invoice {n}', 20)}<tr style='height: 900px'><td></table>"),
    "a spacer above, under a sticky head": scroller(
        "<table><thead style='position: sticky; top: 0'><tr><th>Bill<tbody><tr style='height: 9000px'><td>"
        + rows("<tr><td>Invoice {n}", 14)
        + "</table>"
    )
    + "<script>list.scrollTop = 1e5</script>",
    "a spacer row with a height attribute": scroller(
        f"<table>{rows('<tr><td>Invoice {n}', 20)}<tr height=9000><td></table>"
    ),
    "a margin": scroller(f"<div style='margin-bottom: 29640px'>{rows()}</div>"),
    "a speck far down": scroller(
        rows(ABSOLUTE) + "<i style='position: absolute; top: 30000px; width: 1px; height: 1px'></i>",
        "height: 300px; overflow: auto; position: relative",
    ),
    "one spacer on a page that scrolls": f"<div>{rows()}<div style='height: 29640px'></div></div>",
    "padding": scroller(f"<div style='padding-top: 0; padding-bottom: 29640px'>{rows()}</div>"),
    "a moved block beside a sizer": scroller(
        f"<div style='position: absolute; transform: translateY(0px)'>{rows()}</div>"
        "<div style='height: 30000px'></div>",
        "height: 300px; overflow: auto; position: relative",
    ),
    "placed rows on a page that scrolls": sized(TRANSLATED),
    "spacers on a page that scrolls": f"<div><div></div>{rows(count=50)}<div style='height: 28507px'></div></div>",
    "in a shadow root": f"<x-list><template shadowrootmode=open>{scroller(sized(ABSOLUTE))}</template></x-list>",
}
ORDINARY = {
    "all rows that ARIA counts": grid("aria-rowcount=10 aria-colcount=2"),
    "all items that ARIA counts": f"<ul>{rows('<li aria-setsize=12>Invoice {n}')}</ul>",
    "a hidden windowed list": f"<h1>Bills</h1><div hidden>{grid('aria-rowcount=1000')}</div>",
    "a long list": scroller(rows(count=60)),
    "a list with a pager": scroller(rows()) + "<nav><a href=?page=2>Next</a></nav>",
    "placed rows that fill their box": scroller(sized(ABSOLUTE, 360)),
    "a short list in a tall box": f"<div style='min-height: 2000px'>{rows(count=4)}</div>",
    "a padded list": scroller(f"<div style='padding-bottom: 400px'>{rows(count=20)}</div>"),
    "a padded page": f"<main style='padding-bottom: 5000px'>{rows(count=50)}</main>",
    "a list far above the footer": f"<main><ul>{rows('<li>Invoice {n}', 60)}</ul>{FAR}<footer>End</footer></main>",
    "lazy pictures": scroller(rows() + "<img loading=lazy style='display: block; height: 400px; width: 99px'>" * 9),
    "room for pictures": scroller(rows() + "<div style='height: 400px'></div>" * 9),
    "two events on a calendar": scroller(f"<div style='height: 1440px; position: relative'>{rows(ABSOLUTE, 2)}</div>"),
    "a carousel": scroller(
        f"<div style='width: 15000px'>{rows('<p style=float:left;width:300px>Invoice {n}</p>')}</div>",
        "width: 300px; overflow: hidden",
    ),
}
LAZY = "<iframe loading=lazy src=/frame></iframe>"
FRAME = {"/frame": "<p>Invoice 500"}
BLANK = {
    "no content": "",
    "an empty root": "<noscript>Turn scripts on</noscript><div id=root></div><script>throw 1</script>",
    "empty boxes": "<div class=shell><main></main></div>",
    "an empty root, and the data for it": "<div id=__next></div><script type=application/json>'Invoice 500'</script>",
    "an empty root beside a cookie notice": "<div id=app></div><p>We use cookies <button>OK</button>",
}


def beside_a_window(check, state):
    """A survey has one gap for the whole page."""
    return Scene(CART + grid("aria-rowcount=1000"), check, state, surveyed=False)


SCENES = {
    **{f"windowed by {name}": Scene(html, ROW_500, "unknown", "renders") for name, html in WINDOWED.items()},
    **{f"not windowed: {name}": Scene(html, ROW_500, "absent") for name, html in ORDINARY.items()},
    **{f"blank: {name}": Scene(html, ROW_500, "unknown", "blank") for name, html in BLANK.items()},
    "a blank page is not clear of errors": Scene(BLANK["an empty root"], {"clear_of": ["error"]}, "unknown"),
    "an app that shows an empty list": Scene("<div id=root><h1>Invoices</h1><ul></ul></div>", ROW_500, "absent"),
    "a rendered row of a windowed list": Scene(WINDOWED["placed rows"], {"text": "Invoice 7"}, "shown"),
    "a windowed list in a frame": Scene(
        "<iframe src=OTHER/frame></iframe>", ROW_500, "unknown", "renders", {"/frame": WINDOWED["aria-rowcount"]}
    ),
    "a count of windowed rows": beside_a_window({"element": {"role": "row", "count": 10}}, "unknown"),
    "a selector for a windowed row": beside_a_window({"selector": "tr[data-id='500']"}, "unknown"),
    "a selector beside a windowed list": beside_a_window({"selector": "#cart li"}, "absent"),
    "within a row of a windowed list": beside_a_window(
        {"element": {"role": "button", "within": {"role": "row", "text": "Invoice 500"}}}, "unknown"
    ),
    "within the page around a windowed list": beside_a_window(
        {"element": {"name": "Retry", "within": {"selector": "body"}}}, "unknown"
    ),
    "within another part than a windowed list": beside_a_window(
        {"element": {"role": "button", "name": "Retry", "within": {"selector": "#cart"}}}, "absent"
    ),
    "a dialog beside a windowed list": beside_a_window({"element": {"role": "dialog"}}, "absent"),
    "no error beside a windowed list": beside_a_window({"clear_of": ["error"]}, "shown"),
    "a lazy frame far below": Scene(f"<h1>Bills</h1>{FAR}{LAZY}", ROW_500, "unknown", "not been loaded", FRAME),
    "a frame that a script will load": Scene("<iframe data-src=/frame></iframe>", ROW_500, "unknown", "", FRAME),
    "within another part than a lazy frame": Scene(
        CART + FAR + LAZY, {"element": {"role": "link", "within": {"selector": "#cart"}}}, "absent", "", FRAME, False
    ),
}
