"""Frames of any origin, and shadow roots."""

from support.scenes.scene import Scene

PAID = {"text": "Payment received"}
M = "<p>Payment received</p>"
FAR = "<div style='height: 3000px'></div>"
VEIL = "<div id=veil style='position: fixed; inset: 0; background: white'></div>"


def framed(state, outer="{}", inner=M, attributes="", says="", check=PAID):
    """The same scene with a frame of the page's own site, and with one of another."""
    return {
        name: Scene(
            outer.format(f"<iframe src='{site}/frame' {attributes}></iframe>"), check, state, says, {"/frame": inner}
        )
        for name, site in (("own", ""), ("other", "OTHER"))
    }


def shadow(inner, mode="open", light=""):
    return f"<x-card><template shadowrootmode={mode}>{inner}</template>{light}</x-card>"


FRAMED = {
    "F1: plainly shown": framed("shown", says="in the frame"),
    "F1: not there": framed("absent", inner="<p>Payment pending"),
    "hidden inside it": framed("absent", inner=f"<div style='opacity: 0'>{M}</div>", says="transparent"),
    "covered inside it": framed("covered", inner=M + VEIL, says="<div#veil>"),
    "the frame is transparent": framed("absent", attributes="style='opacity: 0'"),
    "the frame is not displayed": framed("absent", attributes="hidden"),
    "the frame has no size": framed("absent", attributes="width=0 height=0"),
    "the frame is covered": framed("covered", "{}" + VEIL, says="<div#veil>"),
    "the frame is behind a modal": framed("covered", "{}<dialog id=d>?</dialog><script>d.showModal()</script>"),
    "that part of the frame is clipped": framed(
        "absent", "<div style='height: 40px; overflow: hidden'>{}</div>", f"<div style='height: 70px'></div>{M}"
    ),
    "the frame is far down": framed("shown", FAR + "{}"),
    "far down the frame": framed("shown", inner=FAR + M),
    "far down a frame that cannot scroll": framed("covered", inner=FAR + M, attributes="scrolling=no"),
    "the frame is scaled": framed("shown", attributes="style='transform: scale(.7)'"),
    "the frame is scaled to a thumbnail": framed("absent", attributes="style='transform: scale(.15)'"),
    "the frame may run no script": framed("shown", attributes="sandbox"),
    "the frame is in a shadow root": framed("shown", shadow("{}")),
    "a heading": framed("shown", inner="<h1>Paid</h1>", check={"heading": "Paid"}),
    "a count over page and frame": framed(
        "shown", "<button>A</button>{}", "<button>B</button>", check={"element": {"role": "button", "count": 2}}
    ),
    "within an element around the frame": framed(
        "shown",
        "<main>{}</main>",
        "<button>Pay</button>",
        check={"element": {"name": "Pay", "within": {"role": "main"}}},
    ),
}

SCENES = {
    **{f"frame, {site} site: {name}": scene for name, pair in FRAMED.items() for site, scene in pair.items()},
    "a frame in a frame of another site": Scene(
        "<iframe src=OTHER/a width=500 height=300></iframe>",
        PAID,
        "shown",
        "/b",
        {"/a": "<iframe src=OWN/b></iframe>", "/b": M},
    ),
    "a frame written inline": Scene(f"<iframe srcdoc='{M}'></iframe>", PAID, "shown"),
    "a frameset": Scene(
        "<frameset cols='50%,*'><frame src=/a><frame src=/b></frameset>", PAID, "shown", "", {"/a": "", "/b": M}
    ),
    "an object": Scene("<object data=/a></object>", PAID, "shown", "", {"/a": M}),
    "an embed": Scene("<embed src=/a type=text/html>", PAID, "shown", "", {"/a": M}),
    "F2: an open shadow root": Scene(shadow(M), PAID, "shown"),
    "F2: an open shadow root without it": Scene(shadow("Pending"), PAID, "absent"),
    "F2: a closed shadow root": Scene(shadow(M, "closed"), PAID, "shown"),
    "F2: a closed shadow root without it": Scene(shadow("Pending", "closed"), PAID, "absent"),
    "a closed shadow root in a closed one": Scene(shadow(shadow(M, "closed"), "closed"), PAID, "shown"),
    **{f"a closed shadow root in a frame, {k} site": v for k, v in framed("shown", inner=shadow(M, "closed")).items()},
    "a slotted child": Scene(shadow("<b><slot></slot></b>", light=M), PAID, "shown"),
    "a slot that is transparent": Scene(shadow("<b style='opacity: 0'><slot></slot></b>", light=M), PAID, "absent"),
    "a slot in a closed root that is transparent": Scene(
        shadow("<div style='opacity: 0'><slot></slot></div>", "closed", M), PAID, "absent"
    ),
    "words on both sides of a slot": Scene(shadow("Payment <slot></slot>", light="received"), PAID, "shown"),
    "a slot's fallback": Scene(shadow("<slot>Payment received</slot>"), PAID, "shown"),
    "a slot's fallback that is not used": Scene(
        shadow("<slot>Payment received</slot>", light="Pending"), PAID, "absent"
    ),
    "a button named through a slot": Scene(
        shadow("<button><slot></slot></button>", light="Pay"), {"element": {"role": "button", "name": "Pay"}}, "shown"
    ),
    "a selector in a shadow root": Scene(shadow("<p class=paid></p>"), {"selector": ".paid"}, "shown"),
}
