"""A phone's element tree, checked as a page is."""

import contextlib
import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, shared
from support.docs import example
from support.screens import android, ios, iphone, settings, view, words

import postcond
from postcond import InputError
from postcond.receipt import Receipt, issue
from postcond.recorded.screens import tree
from postcond.recorded.screens.surveying import evidence_of
from postcond.recorded.screens.tree import parse_tree

V, F, U = "verified", "failed", "unresolved"


def receipt_on(source, check):
    return issue(postcond.load({"expect": [check]}), evidence_of(parse_tree(source)))


def element(role, name=None, **more):
    return {"element": {"role": role, **({"name": name} if name else {}), **more}}


def field(label, value, **more):
    return {"field": {"label": label, "value": value, **more}}


def as_wda(source):
    def node(xml):
        one = xml.attrib
        return {
            "children": [node(child) for child in xml],
            "type": xml.tag.removeprefix("XCUIElementType"),
            **{key: one.get(key) for key in ("name", "label", "value", "placeholderValue", "traits")},
            "rect": {key: int(one.get(key, 0)) for key in ("x", "y", "width", "height")},
            "isVisible": str(int(one["visible"] == "true")),
            "isEnabled": str(int(one.get("enabled") != "false")),
        }

    return json.dumps({"value": node(ElementTree.fromstring(source.encode())[0]), "sessionId": "1"})


@pytest.mark.parametrize(
    ("sample", "check", "verdict"),
    [
        ("ios-KeyboardScreen", {"heading": "Keyboards"}, V),
        ("ios-KeyboardScreen", {"text": "ALL KEYBOARDS"}, V),
        ("ios-KeyboardScreen", element("switch", "Smart Punctuation", checked=True), V),
        ("ios-KeyboardScreen", element("switch", "Predictive", checked=True), F),
        ("ios-KeyboardScreen", {"not": element("switch", "Predictive", checked=True)}, U),
        ("ios-KeyboardScreen", element("switch", "Memoji Stickers", checked=True), U),
        ("ios-KeyboardScreen", element("switch", {"$one_of": ["Predictive", "Flick"]}, checked=True), U),
        ("ios-KeyboardScreen", element("switch", count=11), U),
        ("ios-KeyboardScreen", {"text": "USER_DICTIONARY"}, U),
        ("ios-KeyboardScreen", field("One-Handed Keyboard", "Off"), V),
        ("ios-KeyboardScreen", field("One-Handed Keyboard", "Left"), F),
        ("ios-KeyboardScreen", {"app": "com.apple.Preferences"}, U),
        ("ios-DateAndTime_ja", element("button", "追加"), V),
        ("ios-DateAndTime_ja", {"text": "追加"}, U),
        ("ios-DateAndTime_ja", field("今日", "出席依頼"), U),
        ("ios-RelativeMisc_radio", {"text": "XCUIElementTypeCell1"}, F),
        ("ios-RelativeMisc_radio", {"text": "App1"}, F),
        ("android-DateAndTime_en", {"heading": "Date & time"}, V),
        ("android-DateAndTime_en", element("switch", "Use location to set time zone", checked=False), V),
        ("android-DateAndTime_en", field("Date", "December 15, 2023"), V),
        ("android-DateAndTime_en", {"not": {"text": "Use 24-hour format"}}, U),
        ("android-DateAndTime_ja", element("switch", "日時を自動的に設定", checked=True), V),
        ("android-NetworkAndInternetScreen", element("switch", "Airplane mode", checked=True), F),
        ("android-NetworkAndInternetScreen", {"text": "OFF"}, F),
        ("android-NetworkAndInternetScreen", {"text": "Navigate up"}, F),
        ("android-NetworkAndInternetScreen", {"heading": "Data Saver"}, U),
        ("android-NetworkAndInternetScreen", {"app": "com.android.settings"}, V),
        ("android-clock_Alarm", {"app": "com.android.settings"}, F),
        ("android-clock_Alarm", element("tab", "Alarm", selected=True), V),
        ("android-clock_Alarm", element("switch", checked=False, within={"role": "listitem", "text": "Sun, Sat"}), V),
        ("android-clock_Alarm", element("switch", "8:30 AM", checked=True), F),
        ("android-RelativeMisc_check", element("checkbox", "Apple", checked=True), V),
        ("android-RelativeMisc_radio", element("radio", "Female", checked=True), F),
    ],
)
def test_real_screens(sample, check, verdict):
    path = shared(f"appium-page-source/{sample}.xml")
    assert postcond.check_recording({"expect": [check]}, screen=path).verdict == verdict


def test_the_json_tree_reads_as_the_xml_does():
    for path in shared("appium-page-source").glob("ios-*.xml"):
        source = path.read_text("utf-8")
        assert evidence_of(parse_tree(as_wda(source))).survey == evidence_of(parse_tree(source)).survey


EMPTY_FIELD = iphone(ios("TextField", name="mail_id", value="Your email", placeholderValue="Your email"))
HINTED = android(view("EditText", text="Your email", hint="Your email", showing_hint=True))
ASKING = iphone(words("Milk", visible=False), ios("Alert", words("Delete?"), ios("Button", label="Yes"), label="Sure"))
DIALOG = android(view("TextView", text="Delete?"), window=(100, 800, 880, 400))
DOTS = iphone(ios("SecureTextField", label="Password", value="•••••••"))
TWO_SWITCHES = android(
    *(view("TextView", text=name, box=(0, top, 500, 100)) for name, top in (("Sound", 0), ("Light", 200))),
    *(view("Switch", checked=on, box=(900, top, 150, 100)) for on, top in ((True, 0), (False, 200))),
)
FAR_TITLE = android(
    view(
        "LinearLayout",
        view("TextView", text="Privacy"),
        view("Switch", checked=True, box=(900, 900, 150, 100)),
        box=(0, 0, 1080, 2000),
        clickable=True,
    )
)
ORDERS = iphone(
    *(
        ios("Cell", words("Total", top), words(total, top, 200), box=(0, top, 390, 44), label=name)
        for name, total, top in (("Mug", "12.50", 0), ("Pot", "30.00", 50))
    )
)
DEEP = android("<android.view.View>" * 70 + view("TextView", text="Deep") + "</android.view.View>" * 70)


@pytest.mark.parametrize(
    ("source", "check", "verdict"),
    [
        pytest.param(settings(True), element("switch", "Wi-Fi", checked=True), V, id="a switch takes its row's label"),
        pytest.param(settings(True), element("switch", "wifi_toggle"), U, id="an identifier is no name"),
        pytest.param(TWO_SWITCHES, element("switch", "Light", checked=True), F, id="each switch takes its own line"),
        pytest.param(FAR_TITLE, element("switch", "Privacy"), U, id="a title far above labels nothing"),
        pytest.param(iphone(words("Hi", name="greeting")), {"text": "greeting"}, F, id="an identifier is not text"),
        pytest.param(EMPTY_FIELD, {"text": "Your email"}, F, id="a placeholder is not text"),
        pytest.param(EMPTY_FIELD, field("Your email", "Your email"), F, id="a placeholder is not a value"),
        pytest.param(HINTED, {"text": "Your email"}, F, id="a hint is not text"),
        pytest.param(HINTED, element("textbox", "Your email", value=""), V, id="a hint is not a value"),
        pytest.param(iphone(ios("TextField", label="To", value="Ann")), {"text": "Ann"}, F, id="typed is not shown"),
        pytest.param(DOTS, field("Password", "hunter2"), U, id="dots are no password"),
        pytest.param(ASKING, {"not": {"text": "Milk"}}, U, id="an alert proves no deletion"),
        pytest.param(ASKING, element("button", "Yes", within={"role": "dialog"}), V, id="in an alert"),
        pytest.param(DIALOG, {"not": {"text": "Milk"}}, U, id="Android leaves out what is behind a dialog"),
        pytest.param(iphone(words("Eggs")), {"not": {"text": "Milk"}}, V, id="absence on a still screen"),
        pytest.param(android(view("ScrollView", scrollable=True)), {"text": "Milk"}, U, id="absence when it scrolls"),
        pytest.param(iphone(ios("Other")), {"not": {"text": "Milk"}}, U, id="a blank screen"),
        pytest.param(DEEP, {"not": {"text": "Milk"}}, U, id="cut off by the driver"),
        pytest.param(iphone(words("Milk", visible=None)), {"text": "Milk"}, U, id="sight was left out"),
        pytest.param(android(view("TextView", text="Milk", displayed=False)), {"text": "Milk"}, U, id="only hidden"),
        pytest.param(iphone(ios("Switch", label="A")), element("switch", checked=False), U, id="no state given"),
        pytest.param(iphone(words("a"), ios("Keyboard", ios("Button", label="Done"))), element("button"), F, id="keys"),
        pytest.param(android(view("View", content_desc="Paid")), {"text": "Paid"}, U, id="only a description"),
        pytest.param(android(view("Toast", text="Saved")), element("status", text="Saved"), V, id="a toast"),
        pytest.param(iphone(words("Total: 12.50")), field("Total", 12.5), V, id="a value after a colon"),
        pytest.param(ORDERS, field("Total", 30, within={"role": "listitem", "name": "Pot"}), V, id="within its row"),
        pytest.param(ORDERS, field("Total", 30, within={"role": "listitem", "name": "Mug"}), F, id="in another row"),
        pytest.param(EMPTY_FIELD, element("textbox", focused=False), U, id="iOS does not tell the focus"),
        pytest.param(EMPTY_FIELD, {"not": element("alert")}, U, id="a role that no phone has"),
        pytest.param(settings(True), {"heading": {"name": "Settings", "level": 1}}, U, id="no levels"),
        pytest.param(EMPTY_FIELD, {"not": {"selector": "p"}}, U, id="no selectors"),
        pytest.param(EMPTY_FIELD, {"clear_of": ["error"]}, U, id="no signs"),
    ],
)
def test_how_a_screen_could_mislead(source, check, verdict, tmp_path):
    receipt = receipt_on(source, check)
    assert receipt.verdict == verdict
    receipt.save(tmp_path / "receipt.json")
    assert Receipt.load(tmp_path / "receipt.json").judge().verdict == verdict


def on_ios(*labels):
    return iphone(*(ios("StaticText", label=text, box=box) for text, *box in labels))


def on_android(*labels):
    return android(*(view("TextView", text=text, box=box) for text, *box in labels))


def grid(*texts):
    return [(text, 20 + 180 * (n % 2), 100 + 25 * (n // 2), 100, 20) for n, text in enumerate(texts)]


COLUMNS = grid("From", "To", "Alice", "Bob")
MINUS = [("Total", 20, 200, 50, 20), ("-", 200, 200, 8, 20), ("$50.00", 208, 200, 60, 20)]


@pytest.mark.parametrize("screen", [on_ios, on_android])
@pytest.mark.parametrize(
    ("labels", "check", "verdict"),
    [
        (COLUMNS, field("From", "Alice"), U),
        (COLUMNS, field("From", "To"), U),
        (COLUMNS, field("Alice", "Bob"), U),
        (COLUMNS[:3], field("From", "To"), U),
        (grid("From:", "To:", "Alice", "Bob"), field("From", "Alice"), U),
        (grid("From:", "Alice", "To:", "Bob"), field("From", "Alice"), V),
        (grid("Total", "$12", "Tax", "$3"), field("Total", "$12"), V),
        (grid("Total", "$12", "Tax", "$3"), field("Tax", "$12"), F),
        (MINUS, {"text": "$50.00"}, F),
        (MINUS, {"text": "-$50.00"}, V),
        (MINUS, field("Total", "-$50.00"), V),
        ([("$50", 20, 0, 30, 20), (".99", 50, 0, 25, 20)], {"text": "$50.99"}, V),
        ([("$50", 20, 0, 30, 20), ("99", 50, 0, 14, 12)], {"text": "$50"}, U),
        ([("Un", 20, 0, 20, 20), ("paid", 40, 0, 35, 20)], {"text": "paid"}, U),
        ([("-", 0, 0, 100, 20), ("$50.00", 100, 0, 100, 20)], {"text": "$50.00"}, V),
        ([("Total", 0, 0, 100, 20), ("50", 100, 0, 100, 20)], {"text": "Total"}, V),
        ([("Home", 0, 0, 90, 20), ("Sent", 0, 0, 0, 0)], {"text": "Sent"}, U),
        ([("Home", 0, 0, 90, 20), ("Sent", 1800, 0, 90, 20)], {"text": "Sent"}, U),
        ([("Home", 0, 0, 90, 20), ("Sent", 0, -50, 90, 20)], {"not": {"text": "Sent"}}, U),
    ],
)
def test_what_the_boxes_of_labels_tell(screen, labels, check, verdict):
    assert receipt_on(screen(*labels), check).verdict == verdict


def test_columns_are_read_where_the_tree_groups_them_or_they_hold_inputs():
    columns = (("From", "Alice", 0), ("To", "Bob", 200))
    grouped = (ios("Other", words(a, 0, x), words(b, 25, x), box=(x, 0, 150, 50)) for a, b, x in columns)
    inputs = (ios("TextField", value=b, box=(x, 25, 150, 30)) for _, b, x in columns)
    for source in (iphone(*grouped), iphone(*(words(a, 0, x) for a, _, x in columns), *inputs)):
        assert [receipt_on(source, field("From", value)).verdict for value in ("Alice", "To")] == [V, F]


WHOLE = (0, 0, 1080, 2000)
SENT = view("FrameLayout", view("TextView", text="Sent", box=(40, 300, 1000, 60)), box=WHOLE, drawing_order=2)
EXPIRED = view("TextView", text="Expired", box=(40, 900, 500, 60))
OVER_SENT = view("TextView", text="Expired", box=(40, 300, 500, 60))
FLOATING = view("ImageButton", content_desc="Add", clickable=True, box=(900, 260, 150, 150))
PIN = view("FrameLayout", EXPIRED, box=WHOLE, package="com.android.systemui")
PHONE = (0, 0, 390, 844)


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        pytest.param(android(SENT, view("View", EXPIRED, box=WHOLE, clickable=True)), U, id="a layer that takes taps"),
        pytest.param(android(SENT, view("View", box=WHOLE, clickable=True)), U, id="a scrim"),
        pytest.param(android(SENT, view("View", OVER_SENT, box=WHOLE)), U, id="words on words"),
        pytest.param(android(view("DrawerLayout", SENT, view("View", EXPIRED, box=(0, 0, 800, 2000)))), U, id="drawer"),
        pytest.param(f"<hierarchy>{SENT}{PIN}</hierarchy>", U, id="a later window"),
        pytest.param(f"<hierarchy>{PIN}{SENT}</hierarchy>", U, id="the system's window listed first"),
        pytest.param(iphone(words("Sent"), ios("Other", words("Expired", 4), box=PHONE)), U, id="iOS words on words"),
        pytest.param(iphone(words("Sent"), ios("Button", label="Dismiss", box=PHONE)), U, id="iOS scrim"),
        pytest.param(android(view("View", EXPIRED, box=WHOLE, clickable=True), SENT), V, id="an earlier layer"),
        pytest.param(android(SENT, view("View", box=WHOLE, clickable=True, drawing_order=1)), V, id="drawn earlier"),
        pytest.param(android(SENT, view("View", EXPIRED, FLOATING, box=WHOLE)), V, id="a clear container"),
        pytest.param(android(SENT, view("View", box=(0, 250, 1080, 200), clickable=True)), V, id="a clear target"),
        pytest.param(iphone(words("Sent"), ios("Window", ios("Other", box=PHONE), box=PHONE)), V, id="an empty window"),
        pytest.param(
            iphone(ios("NavigationBar", words("Sent")), ios("Table", ios("Cell", words("Milk")), box=PHONE)),
            V,
            id="a row under the title bar",
        ),
    ],
)
def test_text_under_a_layer_is_neither_shown_nor_gone(source, verdict):
    assert receipt_on(source, {"text": "Sent"}).verdict == verdict
    assert receipt_on(source, {"not": {"text": "Sent"}}).verdict == (U if verdict == U else F)


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        (android(EXPIRED, view("ProgressBar")), U),
        (android(EXPIRED, view("ProgressBar", text="40.0")), V),
        (android(EXPIRED, view("ProgressBar", displayed=False)), V),
        (iphone(words("Expired", 90), ios("ActivityIndicator", value=1)), U),
        (iphone(words("Expired", 90), ios("ActivityIndicator", value=0)), V),
        (iphone(words("Expired", 90), ios("ProgressIndicator", value="40%")), V),
    ],
)
def test_absence_is_unknown_while_a_spinner_shows(source, verdict):
    assert receipt_on(source, {"not": {"text": "Alice"}}).verdict == verdict
    assert receipt_on(source, {"text": "Expired"}).verdict == V
    if verdict == U:
        assert receipt_on(source, {"not": element("progressbar")}).verdict == F


@pytest.mark.parametrize(
    "source",
    [iphone(ios("TextField", label="To", value="To")), android(view("EditText", content_desc="To", text="To"))],
    ids=["ios", "android"],
)
@pytest.mark.parametrize("value", ["", "To"])
def test_a_value_that_is_its_label_is_unknown(source, value):
    for check in (field("To", value), element("textbox", "To", value=value)):
        receipts = [receipt_on(source, one) for one in (check, {"not": check})]
        assert [(one.verdict, "its value is its label" in str(one)) for one in receipts] == [(U, True)] * 2
    assert receipt_on(source, element("textbox", "To")).verdict == V


@pytest.mark.parametrize(
    ("source", "is_said"),
    [
        (iphone(ios("TextField", label="To", value="Ann")), True),
        (iphone(ios("TextField", label="To", value="Ann", placeholderValue="A name")), False),
        (android(view("EditText", content_desc="To", text="Ann")), True),
        (android(view("EditText", content_desc="To", text="Ann", hint="")), False),
    ],
    ids=["old ios", "ios", "old android", "android"],
)
def test_a_finding_says_when_the_value_may_be_a_placeholder(source, is_said):
    for check in (field("To", "Ann"), element("textbox", "To", value="Ann")):
        [finding] = receipt_on(source, check).findings
        assert (finding.verdict, "gives no placeholders" in finding.observed) == (V, is_said)


def test_a_receipt_does_not_repeat_the_password_that_a_contract_expects(tmp_path):
    (path := tmp_path / "screen.xml").write_text(DOTS)
    assert "hunter2" not in postcond.check_recording({"expect": [field("Password", "hunter2")]}, screen=path).to_json()


BROKEN = {
    "empty": ("", "is empty"),
    "cut": (settings(True)[:300], "cut short or not valid XML"),
    "cut JSON": (as_wda(settings(True))[:300], "cut short or not valid JSON"),
    "entities": ('<!DOCTYPE a [<!ENTITY b "c">]><hierarchy text="&b;"/>', "DOCTYPE"),
    "a web page": ("<!DOCTYPE html><html></html>", "NATIVE_APP"),
    "other JSON": ('{"type": "message"}', "not an XCUITest"),
    "an error": ('{"value": {"error": "unknown error", "message": "socket hang up"}}', "socket hang up"),
    "deep": ("<hierarchy>" + "<a>" * 201, "deeper than the limit of 200"),
    "deep JSON": ('{"type": "Other", "rect": {}, "children": [' * 2000 + "]}" * 2000, "deeper than the limit of 200"),
    "many": ("<hierarchy>" + "<a/>" * 20_000, "limit of 20,000 elements"),
    "large": (" " * (tree.MAX_BYTES + 1), "limit of 16 MiB"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_screen_is_refused_with_its_cause(name, tmp_path):
    (path := tmp_path / "screen.xml").write_text(BROKEN[name][0])
    with pytest.raises(InputError, match=f"screen.xml: .*{BROKEN[name][1]}"):
        postcond.check_recording({"expect": [{"text": "a"}]}, screen=path)


def test_the_deepest_screen_that_is_allowed_is_read():
    source = (
        "<hierarchy>" + "<a clickable='true'>" * 198 + view("TextView", text="Deep") + "</a>" * 198 + "</hierarchy>"
    )
    assert receipt_on(source, {"text": "Deep"}).verdict == V


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_screen_saved_on_windows(encoding, tmp_path):
    (path := tmp_path / "screen.xml").write_text("\r\n" + iphone(words("Größe")), encoding)
    assert postcond.check_recording({"expect": [{"text": "Größe"}]}, screen=path).verdict == V


def test_the_command_and_the_examples(tmp_path):
    (tmp_path / "wifi.yaml").write_text(example("docs/phones.md", "yaml", label="contract").code)
    (tmp_path / "screen.xml").write_text(settings(False, app="com.apple.Preferences"))
    result = cli(*example("docs/phones.md", "sh", label="check").code.split()[1:], cwd=tmp_path)
    assert result.returncode == 1
    assert "switch 'Wi-Fi', but it is not checked" in result.stdout
    (tmp_path / "app.yaml").write_text("postcond: 1\nexpect:\n" + example("docs/checks.md", "yaml", heading="app").code)
    assert postcond.check_recording(tmp_path / "app.yaml", screen=tmp_path / "screen.xml").verdict == V


VALUES = st.sampled_from(["", "true", "false", "1", "0", "inf", "nan", "-3", "[0,0][9,9]", "A: b", "•", "Header", "ON"])
NAMES = "label value visible x width height traits text content-desc bounds checkable checked clickable password hint"
KINDS = "Switch Cell Table Alert StaticText TextField Link Other EditText RecyclerView ScrollView Spinner Toast Toolbar"
TREES = st.recursive(
    st.just(""),
    lambda inner: st.builds(
        lambda kind, children, attributes: ios(kind, *children, **attributes),
        st.sampled_from(KINDS.split()),
        st.lists(inner, max_size=4),
        st.dictionaries(st.sampled_from(NAMES.split()), VALUES, max_size=6),
    ),
    max_leaves=10,
)


@given(TREES, st.sampled_from(["AppiumAUT", "hierarchy"]))
def test_any_tree_is_read_and_no_check_holds_together_with_its_negation(inside, root):
    source = f"<{root}>{inside}</{root}>"
    for check in ({"text": "ON"}, field("A", "b"), element("switch", "ON", checked=True)):
        assert {receipt_on(source, one).verdict for one in (check, {"not": check})} != {V}


@given(st.data(), st.sampled_from([settings(True), as_wda(settings(True)), TWO_SWITCHES]))
def test_a_cut_screen_is_always_refused_and_a_damaged_one_never_crashes(data, source):
    place = data.draw(st.integers(0, len(source) - 1))
    with pytest.raises(InputError):
        parse_tree(source[:place])
    with contextlib.suppress(InputError):
        evidence_of(parse_tree(source[:place] + data.draw(st.text(max_size=3)) + source[place + 1 :]))
