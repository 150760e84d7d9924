"""Roles, names and states (N20, N29, N30)."""

from support.scenes.scene import Scene

LINKS = "".join(f"<a href=/{number}>Item {number}</a> " for number in range(300))
ROWS = "<table><tr><td>Blue mug<td><button disabled>Ship</button><tr><td>Red mug<td><button>Ship</button></table>"
MAP = (
    "<img usemap=#m width=99 height=99 {} src='data:image/gif;base64,R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs='>"
    "<map name=m><area href=/ alt=Faro shape=circle coords=40,40,20></map>"
)
INTERNALS = """<x-save>Save</x-save><script>customElements.define('x-save', class extends HTMLElement {
  constructor() { super(); this.attachInternals().role = 'button' } })</script>"""


def shown(html, **element):
    return Scene(html, {"element": element}, "shown")


def absent(html, says="", **element):
    return Scene(html, {"element": element}, "absent", says)


def states(name, yes, no, **element):
    """A page with the state and one without, each asked both ways."""
    return {
        f"{name}: {page} page, asked for {wanted}": Scene(
            html, {"element": {**element, name.split()[0]: wanted}}, "shown" if wanted == has else "absent"
        )
        for page, html, has in (("such a", yes, True), ("another", no, False))
        for wanted in (True, False)
    }


SCENES = {
    "a button": shown("<button>Save</button>", role="button", name="Save"),
    "a link is no button": absent("<a href=/>Save</a>", "link 'Save'", role="button", name="Save"),
    "an anchor with no address is no link": absent("<a>Save</a>", role="link", name="Save"),
    "a name is whole": absent("<button>Save draft</button>", "Save draft", role="button", name="Save"),
    "part of a name, on request": shown("<button>Save draft</button>", role="button", name={"$contains": "draft"}),
    "a name by pattern among many": shown(LINKS, role="link", name={"$pattern": "Item 27[7]"}),
    "no name by pattern among many": absent(LINKS, role="link", name={"$pattern": "Item 3\\d\\d"}),
    "a label among many": shown(LINKS + "<a href=/ aria-label=Basket>🛒</a>", role="link", name="Basket"),
    "a name from aria-label": shown("<button aria-label=Close>×</button>", role="button", name="Close"),
    "a name from aria-labelledby": shown(
        "<p id=a hidden>Delete</p><p id=b>mug</p><button aria-labelledby='a b'>×</button>", name="Delete mug"
    ),
    "a name from a label": shown("<label for=q>Quantity</label><input id=q>", role="textbox", name="Quantity"),
    "a name from a picture": shown("<a href=/><img alt=Home width=20 height=20></a>", role="link", name="Home"),
    "a name from an SVG": shown("<button><svg width=9 height=9><title>Edit</title></svg></button>", name="Edit"),
    "a name from a placeholder": shown("<input placeholder=Search>", role="textbox", name="Search"),
    "a name from a legend": shown("<fieldset><legend>Billing</legend></fieldset>", role="group", name="Billing"),
    "a name for screen readers on an icon": shown(
        "<button>✎<i style='position: absolute; clip: rect(0 0 0 0)'>Edit</i></button>", name={"$contains": "Edit"}
    ),
    "a name that the browser settles": shown(
        "<label><input type=checkbox> Remind me in <input value=3 aria-label=Days> days</label>",
        role="checkbox",
        name="Remind me in 3 days",
    ),
    "a role from ElementInternals": shown(INTERNALS, role="button", name="Save")._replace(surveyed=False),
    "a role that overrides the tag": absent("<button role=tab>Save</button>", role="button", name="Save"),
    "a transparent button": absent("<button style='opacity: 0'>Save</button>", "transparent", role="button"),
    "an alert with no words yet": absent("<div role=alert></div>", role="alert"),
    "an empty alert that keeps its room": absent("<div role=alert style='min-height: 2em'></div>", role="alert"),
    "an alert whose words are hidden": absent(
        "<div role=alert style='height: 2em'><i hidden>No</i></div>", role="alert"
    ),
    "an alert": shown("<div role=alert>Card declined</div>", role="alert", text="declined"),
    "an alert with other words": absent(
        "<div role=alert>Saved</div>declined", "without", role="alert", text="declined"
    ),
    "a list of floats": shown("<ul><li style='float: left'>One</ul>", role="list"),
    "a box drawn on its label": shown(
        "<label><input type=checkbox checked style='display: none'>Gift</label>", name="Gift", checked=True
    ),
    "a box whose label is hidden too": absent("<label hidden><input type=checkbox>Gift</label>", role="checkbox"),
    "a covered button": Scene(
        "<button>Save</button><div id=v style='position: fixed; inset: 0; background: white'></div>",
        {"element": {"role": "button"}},
        "covered",
        "<div#v>",
    ),
    "a value as typed": shown("<input id=q value=1><script>q.value = 2</script>", role="textbox", value="2"),
    "a value as first sent": absent(
        "<input id=q value=1><script>q.value = 2</script>", "'2'", role="textbox", value="1"
    ),
    "an empty value": shown("<input>", role="textbox", value=""),
    "a list's label": shown(
        "<select><option value=s>Small<option value=l selected>Large</select>", role="combobox", value="Large"
    ),
    "a list's other option": absent(
        "<select><option>Small<option selected>Large</select>", role="combobox", value="Small"
    ),
    "a slider's value": shown("<div role=slider aria-valuenow=7>—</div>", role="slider", value="7"),
    "a count": shown("<li>a<li>b<li hidden>c", role="listitem", count=2),
    "a count that takes in a hidden one": absent("<li>a<li>b<li hidden>c", "2 shown", role="listitem", count=3),
    "a count of many": shown(LINKS, role="link", count=300),
    "within its row": shown(ROWS, role="button", enabled=True, within={"role": "row", "text": "Red mug"}),
    "within another row": absent(ROWS, role="button", enabled=True, within={"role": "row", "text": "Blue mug"}),
    "within a selector": shown("<div id=cart><p>Mug</p></div>", selector="p", text="Mug", within={"selector": "#cart"}),
    "a selector that nobody can see": absent("<p class=ok hidden>Fine</p>", "display: none", selector=".ok"),
    "a mixed box": shown("<input type=checkbox id=c><script>c.indeterminate = true</script>", checked="mixed"),
    "an untouched required field is not invalid": absent("<input required>", invalid=True),
    "a plain button is not unchecked": absent(
        "<button>Gift</button>", "cannot be checked", role="button", checked=False
    ),
    "a box that gives no state is unchecked": shown("<i role=checkbox>Gift</i>", role="checkbox", checked=False),
    "a plain button may be a toggle that is off": Scene(
        "<button>Bold</button>", {"element": {"role": "button", "pressed": False}}, "unknown"
    ),
    "a toggle after a plain button of its name": shown(
        "<button>Bold</button><button aria-pressed=false>Bold</button>", role="button", name="Bold", pressed=False
    ),
    "a closed menu button": shown("<button aria-haspopup=menu>More</button>", role="button", expanded=False),
    "a cell by its name alone": shown(ROWS, name="Blue mug")._replace(surveyed=False),
    "no cell by that name": absent(ROWS, name="Green mug"),
    "a label on an element with no role": shown("<i title=Locked>🔒</i>", name="Locked")._replace(surveyed=False),
    "a selected cell by its state alone": shown("<table role=grid><td aria-selected=true>A</table>", selected=True),
    "a chosen option": shown("<select><option>Small</select>", role="option", name="Small")._replace(surveyed=False),
    "a chosen option by its tag": shown("<select><option>Small</select>", selector="option")._replace(surveyed=False),
    "a drawing by its title": shown(
        "<svg width=9 height=9><title>Paid</title></svg>", role="img", name="Paid"
    )._replace(surveyed=False),
    "a count of boxes that look alike": shown(
        "<p><b class=x>A</b><p><b class=x style='padding: 9px; background: red'></b>", selector=".x", count=2
    )._replace(surveyed=False),
    "a link of an image map": shown(MAP.format(""), role="link", name="Faro"),
    "a link of a hidden image map": absent(MAP.format("hidden"), role="link", name="Faro"),
    "a region with no name takes its next role": shown("<div role='region group'>A</div>", role="group"),
    "a region with no name is none": absent("<div role='region group'>A</div>", role="region"),
    "a region with a name": shown("<div role='region group' aria-label=Sum>A</div>", role="region"),
    "a directory is a list": shown("<div role=directory><div role=listitem>A</div></div>", role="list"),
    "a slot's label is no name": shown(
        "<div role=button><template shadowrootmode=open><slot aria-label=Cancel></slot></template>Pay</div>",
        role="button",
        name="Pay",
    ),
    **states("enabled", "<button>Go</button>", "<fieldset disabled><button>Go</button></fieldset>", role="button"),
    **states("enabled by ARIA", "<a href=/>Go</a>", "<a href=/ aria-disabled=true>Go</a>", role="link"),
    **states("focused", "<input id=i><script>i.focus()</script>", "<input>", role="textbox"),
    **states("checked", "<input type=radio checked>", "<input type=radio>", role="radio"),
    **states(
        "checked by ARIA",
        "<i role=switch aria-checked=true>A</i>",
        "<i role=switch aria-checked=false>A</i>",
        role="switch",
    ),
    **states("pressed", "<button aria-pressed=true>B</button>", "<button aria-pressed=false>B</button>", role="button"),
    **states("selected", "<i role=tab aria-selected=true>A</i>", "<i role=tab>A</i>", role="tab"),
    **states(
        "expanded",
        "<details open><summary>A</summary></details>",
        "<details><summary>A</summary></details>",
        role="button",
    ),
    **states("current", "<a href=/ aria-current=page>A</a>", "<a href=/ aria-current=false>A</a>", role="link"),
    **states("invalid", "<input aria-invalid=true>", "<input aria-invalid=false>", role="textbox"),
    **states("busy", "<main aria-busy=true>…</main>", "<main>…</main>", role="main"),
    **states(
        "modal", "<dialog id=d>?</dialog><script>d.showModal()</script>", "<dialog open>?</dialog>", role="dialog"
    ),
}
