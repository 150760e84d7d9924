"""CSS as sites use it, in both directions. Every page has the message; the question is whether anyone can see it."""

from support.scenes.scene import Scene

M = "<p id=m>Order placed</p>"
FAR = "<div style='height: 3000px'></div>"
SCREEN = "position: fixed; inset: 0"
PIXEL = "data:image/svg+xml,%3Csvg xmlns=%22http://www.w3.org/2000/svg%22%3E%3Crect width=%22100%25%22 height=%22100%25%22/%3E%3C/svg%3E"  # noqa: E501
CROWD = "<span></span>" * 150


def styled(css, around=""):
    return f"<style>#m {{ {css} }} #a {{ {around} }}</style><div id=a>{M}</div>"


def inside(css):
    return styled("", css)


def under(css, more=""):
    return f"{M}{more}<div id=veil style='{css}'></div>"


def scripted(html, script):
    return f"{html}<script>{script}</script>"


ABSENT = {
    "V1: an ancestor is transparent": (inside("opacity: 0"), "<div#a> has opacity 0"),
    "opacities multiply": (styled("opacity: .2", "opacity: .2"), "transparent"),
    "an opacity filter": (inside("filter: opacity(0)"), "transparent"),
    "transparent ink": (styled("color: transparent"), "transparent text colour"),
    "transparent ink in another colour space": (styled("color: oklch(0.5 0.1 20 / 0)"), "transparent"),
    "a transparent fill colour": (styled("-webkit-text-fill-color: #0000"), "transparent"),
    "white on white": (styled("color: white"), "colour of its background"),
    "ink of the panel's colour": (styled("color: #123456", "background: #123456"), "colour of its background"),
    "ink of the panel's colour, far down": (FAR + styled("color: #123456", "background: #123456"), "background"),
    "ink of the panel's colour in oklch": (styled("color: oklch(.5 .1 20)", "background: oklch(.5 .1 20)"), "backg"),
    "display: none": (inside("display: none"), "<div#a> has display: none"),
    "the hidden attribute": (f"<div hidden>{M}</div>", "display: none"),
    "hidden until found": (f"<div hidden=until-found>{M}</div>", ""),
    "visibility: hidden": (inside("visibility: hidden"), "<div#a> has visibility: hidden"),
    "a collapsed table row": (f"<table><tr><td>x<tr style='visibility: collapse'><td>{M}</table>", "collapse"),
    "content-visibility: hidden": (inside("content-visibility: hidden"), ""),
    "closed details": (f"<details><summary>More</summary>{M}</details>", "closed <details>"),
    "a closed dialog": (f"<dialog>{M}</dialog>", "display: none"),
    "a closed popover": (f"<div popover>{M}</div>", "display: none"),
    "a template": (f"<template>{M}</template>", ""),
    "noscript": (f"<noscript>{M}</noscript>", ""),
    "canvas fallback": (f"<canvas>{M}</canvas>", ""),
    "video fallback": (f"<video>{M}</video>", ""),
    "only the title": ("<title>Order placed</title><p>Basket", ""),
    "only an attribute": ("<p title='Order placed' aria-label='Order placed'>Basket", ""),
    "only a comment": ("<!-- Order placed --><p>Basket", ""),
    "only a placeholder": ("<input placeholder='Order placed'>", ""),
    "only a text area's value": ("<textarea>Order placed</textarea>", ""),
    "an option that is not chosen": ("<select><option>Pending<option>Order placed</select>", ""),
    "an accordion of no height": (inside("height: 0; overflow: hidden"), "clipped by <div#a>"),
    "an accordion of no maximum height": (inside("max-height: 0; overflow: clip"), "clipped by <div#a>"),
    "a grid accordion": (styled("overflow: hidden; margin: 0", "display: grid; grid-template-rows: 0fr"), "clipped"),
    "a scroller of no height": (inside("height: 0; overflow: auto"), "clipped"),
    "a sidebar of no width": (inside("width: 0; overflow: hidden; white-space: nowrap"), "clipped"),
    "paint containment": (inside("height: 0; contain: paint"), "clipped"),
    "for screen readers only": (
        styled("position: absolute; width: 1px; height: 1px; overflow: hidden; clip: rect(0 0 0 0)"),
        "clipped",
    ),
    "for screen readers only, by clip-path": (styled("position: absolute; clip-path: inset(50%)"), "clipped"),
    "a circle of no radius": (inside("clip-path: circle(0)"), "clipped"),
    "a circle elsewhere": (inside("clip-path: circle(10px at 100% 50%)"), "clipped"),
    "a flat polygon": (inside("clip-path: polygon(0 0, 100% 0, 100% 0, 0 0)"), "clipped"),
    "a clear mask": (inside("mask-image: linear-gradient(transparent, transparent)"), "mask"),
    "off to the left": (styled("position: absolute; left: -9999px"), "outside the page"),
    "off the top": (styled("position: absolute; top: -500px"), "outside the page"),
    "indented away": (styled("text-indent: -9999px"), "outside the page"),
    "indented past its own edge": (styled("text-indent: 100%; white-space: nowrap; overflow: hidden"), "clipped"),
    "a drawer slid out": (inside("position: fixed; right: 0; width: 300px; transform: translateX(100%)"), "outside"),
    "a toast parked below the screen": (inside("position: fixed; bottom: -100px") + FAR, "outside"),
    "a drawer beside a page that cannot scroll sideways": (
        "<style>body { overflow-x: hidden }</style>" + inside("position: absolute; left: 100%; width: 300px"),
        "outside",
    ),
    "another slide of a carousel": (
        f"<div style='overflow: hidden; width: 300px; display: flex'><p style='flex: 0 0 300px'>One</p>{M}</div>",
        "clipped",
    ),
    "past a line clamp": (
        "<p style='display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 1; overflow: hidden'>"
        "Your basket<br>was sent<br>Order placed</p>",
        "",
    ),
    "scaled to nothing": (inside("transform: scale(0)"), ""),
    "flattened": (inside("scale: 1 0"), ""),
    "scaled to no depth": (inside("transform: scaleZ(0)"), "no depth"),
    "turned edge on": (inside("transform: rotateY(90deg)"), ""),
    "the back of a card": (inside("transform: rotateY(180deg); backface-visibility: hidden"), "turned away"),
    "the back of a card, far down": (FAR + inside("transform: rotateY(180deg); backface-visibility: hidden"), ""),
    "a font of no size": (styled("font-size: 0"), ""),
    "a font of one pixel": (styled("font-size: 1px"), ""),
    "zoomed to a speck": (inside("zoom: 0.05"), ""),
    "an animation that ended transparent": (
        "<style>@keyframes out { to { opacity: 0 } }</style>" + styled("animation: out 0s forwards"),
        "transparent",
    ),
    "shown as discs": (styled("-webkit-text-security: disc"), ""),
    "in an SVG definition": ("<svg><defs><text y=20>Order placed</text></defs></svg>", ""),
    "an SVG's title": ("<svg><title>Order placed</title><rect width=9 height=9 /></svg>", ""),
    "SVG text with no fill": ("<svg><text y=20 fill=none>Order placed</text></svg>", "transparent"),
    "SVG text with a clear fill": ("<svg><text y=20 fill-opacity=0>Order placed</text></svg>", "transparent"),
    "SVG text outside its picture": ("<svg width=200 height=50><text y=200>Order placed</text></svg>", "clipped"),
    "only in print": (f"<style>@media screen {{ #m {{ display: none }} }}</style>{M}", "display: none"),
    "a child with no slot": (f"<div><template shadowrootmode=open>Basket</template>{M}</div>", ""),
    "replaced by a picture": (styled(f'content: url("{PIXEL}")'), ""),
}

COVERED = {
    "V2: beneath an opaque element": (under(f"{SCREEN}; background: white"), "covered by <div#veil>"),
    "beneath a dimmed backdrop": (under(f"{SCREEN}; background: #0007"), "<div#veil>"),
    "beneath a blurring backdrop": (under(f"{SCREEN}; backdrop-filter: blur(8px)"), "<div#veil>"),
    "beneath a gradient": (under(f"{SCREEN}; background: linear-gradient(red, blue)"), "<div#veil>"),
    "beneath an overlay that lets the pointer through": (
        under(f"{SCREEN}; background: white; pointer-events: none"),
        "<div#veil>",
    ),
    "the same, from a style sheet on a large page": (
        f"<style>.v {{ {SCREEN}; background: white; pointer-events: none }}</style>{M}{CROWD}<div class=v></div>",
        "<div.v>",
    ),
    "beneath an overlay, taking no pointer itself": (
        styled("pointer-events: none") + f"<div id=veil style='{SCREEN}; background: white'></div>",
        "<div#veil>",
    ),
    "far down, beneath a fixed overlay": (FAR + under(f"{SCREEN}; background: white"), "<div#veil>"),
    "far down, beneath its card's own overlay": (
        f"{FAR}<div style='position: relative'>{under('position: absolute; inset: 0; background: #eee')}</div>",
        "<div#veil>",
    ),
    "beneath a picture": (f"{M}<img id=veil src='{PIXEL}' style='{SCREEN}; width: 100%; height: 100%'>", "<img#veil>"),
    "beneath a frame": (
        f"{M}<iframe id=veil srcdoc='<body bgcolor=white>Wait' style='{SCREEN}; width: 100%; height: 100%'></iframe>",
        "<iframe#veil>",
    ),
    "beneath the page's ::after": (
        f"<style>body::after {{ content: ''; {SCREEN}; background: white }}</style>{M}",
        "overlay of <body>",
    ),
    "beneath a sibling's ::before": (
        f"<style>i::before {{ content: ''; {SCREEN}; background: white }}</style>{M}<i></i>",
        "<i>",
    ),
    "beneath a later cell of one grid area": (
        "<style>#a { display: grid } #a > * { grid-area: 1 / 1; margin: 0 }</style>"
        f"<div id=a>{M}<div id=veil style='background: #eee'></div></div>",
        "<div#veil>",
    ),
    "far down, beneath a later cell of one grid area": (
        "<style>#a { display: grid } #a > * { grid-area: 1 / 1; margin: 0 }</style>"
        f"{FAR}<div id=a>{M}<div id=veil style='background: #eee'></div></div>",
        "<div#veil>",
    ),
    "beneath a box pulled over it": (
        under("position: relative; margin-top: -60px; height: 80px; background: #eee"),
        "<div#veil>",
    ),
    "far down, beneath a box pulled over it": (
        FAR + under("position: relative; margin-top: -60px; height: 80px; background: #eee"),
        "<div#veil>",
    ),
    "behind its parent's background": (styled("position: relative; z-index: -1", "background: #eee"), "<div#a>"),
    "beneath a header that it cannot scroll clear of": (
        under("position: fixed; inset: 0 0 auto; height: 90px; background: #eee", FAR),
        "<div#veil>",
    ),
    "beneath an overlay in a shadow root": (
        f"{M}<div><template shadowrootmode=open><b style='{SCREEN}; background: white'></b></template></div>",
        "<b>",
    ),
    "beneath an overlay in a closed shadow root": (
        f"{M}<div><template shadowrootmode=closed><b style='{SCREEN}; background: white'></b></template></div>",
        "covered",
    ),
    "beneath a popover": (
        scripted(f"{M}<div id=p popover style='width: 100%; height: 100%'></div>", "p.showPopover()"),
        "<div#p>",
    ),
    "behind a native modal": (scripted(f"{M}<dialog id=d>Sure?</dialog>", "d.showModal()"), "the modal <dialog#d>"),
    "far down, behind a native modal": (scripted(f"{FAR}{M}<dialog id=d>Sure?</dialog>", "d.showModal()"), "modal"),
    "in a modal behind another": (
        scripted(f"<dialog id=e>Sure?</dialog><dialog id=d>{M}</dialog>", "d.showModal(); e.showModal()"),
        "<dialog#e>",
    ),
    "behind an ARIA modal": (
        f"{M}<div role=dialog aria-modal=true style='position: fixed; inset: 40%; background: #eee'>Sure?</div>",
        "the modal",
    ),
    "behind a spotlight's shadow": (
        under("position: fixed; inset: 45%; box-shadow: 0 0 0 9999px #000d"),
        "<div#veil>",
    ),
    "blurred": (inside("filter: blur(6px)"), "blurred by <div#a>"),
    "cut off by an ellipsis": (
        styled("width: 60px; overflow: hidden; white-space: nowrap; text-overflow: ellipsis"),
        "partly",
    ),
    "half beneath a panel": (under("position: absolute; inset: 0 0 0 45px; background: #eee"), "<div#veil>"),
    "out of reach on a locked page": (f"<style>body {{ overflow: hidden }}</style>{FAR}{M}", "cannot be scrolled"),
}

SHOWN = {
    "plain": M,
    "below the fold": FAR + M,
    "above the fold": scripted(M + FAR, "scrollTo(0, 2000)"),
    "far to the right": styled("margin-left: 4000px; white-space: nowrap"),
    "far to the left of a right-to-left page": "<html dir=rtl>" + styled("margin-right: 4000px; white-space: nowrap"),
    "down a scrolling panel": f"<div style='height: 100px; overflow: auto'>{FAR}{M}</div>",
    "up a chat log": f"<div style='height: 99px; overflow: auto; display: flex; flex-flow: column-reverse'>"
    f"<div>{M}{FAR}</div></div>",
    "down a panel that is itself far down": f"{FAR}<div style='height: 100px; overflow: auto'>{FAR}{M}</div>",
    "down the pane of an application shell": "<style>html, body { height: 100%; margin: 0; overflow: hidden }</style>"
    f"<main style='height: 100%; overflow: auto'>{FAR}{M}</main>",
    "down a body that scrolls by itself": "<style>html { height: 100%; overflow: hidden } "
    f"body {{ height: 100%; overflow: auto }}</style>{FAR}{M}",
    "below the fold of a page that hides sideways overflow": f"<style>body {{ overflow-x: hidden }}</style>{FAR}{M}",
    "below the fold of a full-height page that hides sideways overflow": "<style>html, body "
    f"{{ height: 100%; overflow-x: hidden }}</style>{FAR}{M}",
    "down a fixed panel": f"<div style='{SCREEN}; overflow: auto; background: white'>{FAR}{M}</div>",
    "rendered lazily, far down": FAR + inside("content-visibility: auto; contain-intrinsic-size: 1px"),
    "scrolled under a fixed header": scripted(
        f"<header style='position: fixed; inset: 0 0 auto; height: 90px; background: #eee'></header>{FAR}{M}{FAR}",
        "m.scrollIntoView()",
    ),
    "scrolled under a sticky header": scripted(
        f"<header style='position: sticky; top: 0; height: 90px; background: #eee'></header>{FAR}{M}{FAR}",
        "m.scrollIntoView()",
    ),
    "for now beneath a cookie bar": "<div style='height: 90vh'></div>"
    + under("position: fixed; inset: auto 0 0; height: 25vh; background: #eee", FAR),
    "below the fold, with a cookie bar": FAR
    + under("position: fixed; inset: auto 0 0; height: 99px; background: red", FAR),
    "below the fold, beside a fixed sidebar": FAR
    + "<div style='margin-left: 220px'>"
    + under("position: fixed; inset: 0 auto 0 0; width: 200px; background: #eee")
    + "</div>",
    "over a fixed background": FAR + f"<div style='{SCREEN}; z-index: -1; background: #eee'></div>{M}",
    "over an earlier backdrop": f"<div style='{SCREEN}; background: #eee'></div>" + inside("position: relative"),
    "under a clear layer": under(SCREEN),
    "under a faint tint": under(f"{SCREEN}; background: #0001"),
    "under an overlay that has faded out": under(f"{SCREEN}; background: white; opacity: 0"),
    "under an overlay that is hidden": under(f"{SCREEN}; background: white; visibility: hidden"),
    "under a watermark": under(f'{SCREEN}; background: url("{PIXEL}"); opacity: .08; pointer-events: none'),
    "under a clear canvas": f"{M}<canvas style='{SCREEN}; width: 100%; height: 100%; pointer-events: none'></canvas>",
    "under a stretched link": "<style>a::after { content: ''; position: absolute; inset: 0 }</style>"
    f"<div style='position: relative'>{M}<a href=/>Open</a></div>",
    "under a clear tracking pixel stretched over it": f"{M}<img style='{SCREEN}; width: 100%; height: 100%' "
    "src='data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7'>",
    "under a chat widget's clear frame": f"{M}<iframe allowtransparency style='{SCREEN}; width: 100%; height: 100%'>"
    "</iframe>",
    "under an outline": under(f"{SCREEN}; border: 2px solid blue"),
    "over its parent's ::before": "<style>#a::before { content: ''; position: absolute; inset: 0; background: #eee }"
    "</style>" + styled("position: relative", "position: relative"),
    "over a decoration of negative z-index": "<style>#m::after { content: ''; position: absolute; inset: 0; "
    "z-index: -1; background: #eee }</style>" + styled("position: relative"),
    "taking no pointer": styled("pointer-events: none"),
    "a toast that takes no pointer, over content": "<div style='height: 99px; background: #eee'></div>"
    + inside("position: fixed; top: 0; pointer-events: none"),
    "inert": f"<div inert>{M}</div>",
    "hidden from screen readers": f"<div aria-hidden=true>{M}</div>",
    "hidden by an attribute that CSS overrules": f"<div hidden style='display: block'>{M}</div>",
    "visible inside a hidden parent": styled("visibility: visible", "visibility: hidden"),
    "in a box of display: contents": styled("display: contents", "display: contents"),
    "overflowing a box of no height": inside("height: 0"),
    "overflowing a box of no size": styled("white-space: nowrap", "width: 0; height: 0"),
    "floated out of its parent": styled("float: left"),
    "absolute, escaping a static clipper": styled("position: absolute", "height: 0; overflow: hidden"),
    "fixed, escaping a positioned clipper": styled(
        "position: fixed", "position: relative; height: 0; overflow: hidden"
    ),
    "in an inline box with overflow hidden": "<span style='overflow: hidden; height: 0'>Order placed</span>",
    "with a line height of 0": styled("line-height: 0; margin: 40px"),
    "tightly clipped at the top and bottom": styled("line-height: .9; overflow: hidden"),
    "in a rounded card": inside("border-radius: 12px; overflow: hidden; padding: 9px; clip-path: inset(0 round 12px)"),
    "in a slanted banner": inside("padding: 40px; clip-path: polygon(0 0, 100% 0, 100% 80%, 0 100%)"),
    "under a mask that fades the far edge": inside("mask-image: linear-gradient(to right, black 80%, transparent)"),
    "half transparent": inside("opacity: .5"),
    "grey on white": styled("color: #bbb"),
    "white on a dark panel": styled("color: white", "background: #123"),
    "white on a gradient": styled("color: white", "background: linear-gradient(#123, #345)"),
    "white on a picture behind it": f"<img src='{PIXEL}' style='position: absolute; width: 100%; height: 99px'>"
    + styled("color: white; position: relative; padding: 20px"),
    "white on a picture behind it, far down": f"{FAR}<div style='position: relative'><img src='{PIXEL}' width=400>"
    + styled("color: white; position: absolute; top: 0")
    + "</div>",
    "white on a sliding tab marker, far down": f"{FAR}<div style='position: relative'>"
    "<i style='position: absolute; inset: 0; background: #123'></i>"
    + styled("color: white; position: relative")
    + "</div>",
    "white in a dark colour scheme": "<meta name=color-scheme content=dark>" + M,
    "white with a shadow": styled("color: white; text-shadow: 0 0 2px black"),
    "painted with a gradient": styled(
        "color: transparent; background: linear-gradient(red, blue); background-clip: text"
    ),
    "drawn in outline": styled("color: transparent; -webkit-text-stroke: 1px black"),
    "rotated": inside("transform: rotate(90deg); width: 200px; margin: 150px"),
    "written downwards": inside("writing-mode: vertical-rl"),
    "scaled down": inside("transform: scale(.6)"),
    "scaled in depth": inside("transform: scaleZ(2)"),
    "zoomed": inside("zoom: 2; overflow: hidden; border: 3px solid"),
    "the front of a card": inside("backface-visibility: hidden; transform: translateZ(0)"),
    "the back of a card that has been flipped": styled(
        "transform: rotateY(180deg); backface-visibility: hidden",
        "transform: rotateY(180deg); transform-style: preserve-3d",
    ),
    "wrapped over two lines": styled("width: 50px"),
    "in the second column": f"<div style='columns: 2; height: 99px; column-fill: auto'><p style='height: 99px'></p>{M}",
    "in open details": f"<details open><summary>More</summary>{M}</details>",
    "the summary of closed details": "<details><summary>Order placed</summary>More</details>",
    "in a modal": scripted(f"<dialog id=d>{M}</dialog>", "d.showModal()"),
    "in a modal whose parent is transparent": scripted(
        f"<div style='opacity: 0; height: 0; overflow: hidden'><dialog id=d>{M}</dialog></div>", "d.showModal()"
    ),
    "in the later of two modals": scripted(
        f"<dialog id=d>{M}</dialog><dialog id=e>Sure?</dialog>", "e.showModal(); d.showModal()"
    ),
    "in a toast above an ARIA modal": "<div role=dialog aria-modal=true style='position: fixed; inset: 40%'>Edit</div>"
    + inside("position: fixed; top: 0; z-index: 9"),
    "in a popover above a native modal": scripted(
        f"<dialog id=d>Edit</dialog><div id=p popover=manual style='margin: 0'>{M}</div>",
        "d.showModal(); p.showPopover()",
    ),
    "beside a dialog that is not modal": f"{M}<dialog open style='top: 300px'>Tip</dialog>",
    "beside a modal that is shut": f"{M}<div role=dialog aria-modal=true hidden>Sure?</div>",
    "beside a modal drawer that is slid out": f"{M}<div role=dialog aria-modal=true "
    "style='position: fixed; inset: 0 0 0 auto; width: 300px; translate: 100%'>Menu</div>",
    "after a hidden twin": f"<p hidden>Order placed</p>{M}",
    "after many hidden twins": "<p hidden>Order placed</p>" * 60 + M,
    "SVG text": "<svg><text y=20>Order placed</text></svg>",
    "SVG text used from a definition": "<svg><defs><text id=t y=20>Order placed</text></defs><use href=#t /></svg>",
    "HTML inside SVG": f"<svg><foreignObject width=200 height=99>{M}</foreignObject></svg>",
    "generated by CSS": "<style>p::after { content: 'Order placed' }</style><p></p>",
    "generated from an attribute": "<style>p::before { content: attr(data-s) }</style><p data-s='Order placed'></p>",
    "the face of a submit button": "<input type=submit value='Order placed'>",
    "editable": f"<div contenteditable>{M}</div>",
    "in a form whose fields hide the DOM": "<form><input name=parentNode><input name=getAttribute><input name=matches>"
    f"<input name=checkVisibility><input name=hasAttribute><input name=getBoundingClientRect>{M}</form>",
    "on a page whose pictures shadow the document": "<img name=body><img name=documentElement><img name=title>"
    f"<img name=querySelectorAll><img name=elementsFromPoint><img name=scrollingElement>{M}",
}

MESSAGE = {"text": "Order placed"}
SCENES = {
    **{f"absent: {name}": Scene(html, MESSAGE, "absent", says) for name, (html, says) in ABSENT.items()},
    **{f"covered: {name}": Scene(html, MESSAGE, "covered", says) for name, (html, says) in COVERED.items()},
    **{f"shown: {name}": Scene(html, MESSAGE, "shown") for name, html in SHOWN.items()},
}
