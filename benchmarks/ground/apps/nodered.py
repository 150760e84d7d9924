"""Node-RED, a flow editor, in German: add a comment node, change a node's payload, disable a flow."""

import json
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from apps.states import free_port, serving
from playwright.sync_api import expect

from ground.model import Task, Way

VERSION = "4.1.18"
NAME = f"Node-RED {VERSION}"
LANGUAGE = "de"
WRITES = "edits stay in the editor until one JSON post deploys all flows"

USER, COLLEAGUE, PASSWORD = "leitstand", "haustechnik", "schaltschrank"
FLOWS = ["Heizung Halle 1", "Heizung Halle 2", "Lüftung Halle 1", "Lüftung Halle 2"]
SETPOINTS = {"Sollwert Tag": "19.5", "Sollwert Nacht": "16.5", "Sollwert Wochenende": "14.5"}
FLOW, OTHER_FLOW = "Heizung Halle 2", "Heizung Halle 1"
COMMENT, MISTYPED_COMMENT = "Wartung jeden Montag", "Wartung jeden Monat"
CHANGED, PAYLOAD, MISTYPED_PAYLOAD = "Sollwert Nacht", "17.25", "17.52"
DISABLED, OTHER_DISABLED = "Lüftung Halle 2", "Lüftung Halle 1"


def seeded_nodes():
    for number, label in enumerate(FLOWS, 1):
        flow, output = f"{0xA1F0C3D2E4B59600 + 16 * number:x}", f"{0xB7D2E1F3A5C48600 + 16 * number:x}"
        yield {"id": flow, "type": "tab", "label": label, "disabled": False, "info": ""}
        yield {"id": output, "type": "debug", "z": flow, "name": "Regler", "x": 480, "y": 140, "wires": []}
        for row, (name, payload) in enumerate(SETPOINTS.items(), 1):
            place = {"z": flow, "x": 180, "y": 20 + 60 * row, "wires": [[output]]}
            message = {"props": [{"p": "payload"}], "payload": payload, "payloadType": "num"}
            timing = {"repeat": "", "crontab": "", "once": False, "onceDelay": 0.1}
            yield {"id": f"{output[:-1]}{row}", "type": "inject", "name": name, **place, **message, **timing}


@dataclass
class App:
    url: str
    home: Path
    token: str = ""

    def post(self, path, body, token=None):
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token or self.token}"}
        with build_opener(ProxyHandler({})).open(Request(self.url + path, json.dumps(body).encode(), headers)) as reply:
            return reply.read()

    def reset(self):
        self.post("/flows", list(seeded_nodes()))

    def nodes(self):
        return json.loads((self.home / "flows.json").read_text())


def install(folder):
    options = ["--prefix", folder, "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run(["npm", "install", *options, f"node-red@{VERSION}"], check=True)


@contextmanager
def start(installed, home):
    port, hashing = free_port(), f"require('bcryptjs').hashSync('{PASSWORD}', 4)"
    hashed = subprocess.check_output(["node", "-p", hashing], cwd=installed, text=True).strip()
    users = [{"username": name, "password": hashed, "permissions": "*"} for name in (USER, COLLEAGUE)]
    settings = {
        "uiHost": "127.0.0.1",
        "uiPort": port,
        "flowFile": "flows.json",
        "credentialSecret": False,
        "adminAuth": {"type": "credentials", "users": users},
        "telemetry": {"enabled": False, "updateNotification": False},
        # The palette manager would fetch the public catalogue of nodes.
        "externalModules": {"palette": {"allowInstall": False}},
        "editorTheme": {"tours": False, "palette": {"catalogues": []}},
    }
    (home / "settings.js").write_text(f"module.exports = {json.dumps(settings)}")
    arguments = [installed / "node_modules/node-red/red.js", "--userDir", home, "--settings", home / "settings.js"]
    with serving(arguments, port, home, "node"):
        app = App(f"http://127.0.0.1:{port}", home)
        login = {"client_id": "node-red-admin", "grant_type": "password", "scope": "*"}
        reply = app.post("/auth/token", login | {"username": COLLEAGUE, "password": PASSWORD})
        app.token = json.loads(reply)["access_token"]
        yield app


def described(nodes):
    """Each node as (flow, type, name, payload, disabled, wires). The editor adds defaults to the other fields."""
    labels = {node["id"]: node["label"] for node in nodes if node["type"] == "tab"}
    return sorted(
        (
            labels.get(node.get("z", node["id"]), ""),
            node["type"],
            node.get("name", ""),
            node.get("payload", ""),
            bool(node.get("disabled") or node.get("d")),
            node.get("wires", []),
        )
        for node in nodes
    )


def seeded_with(flow, name, **fields):
    """The seed, with fields set on a node of a flow, or on the flow itself where `name` is None."""
    nodes = list(seeded_nodes())
    tab = next(node for node in nodes if node.get("label") == flow)
    next((node for node in nodes if (node.get("z"), node.get("name")) == (tab["id"], name)), tab).update(fields)
    return nodes


def holds(app, *beginning):
    return any(node[: len(beginning)] == beginning for node in described(app.nodes()))


def tab(page, flow):
    return page.locator("#red-ui-workspace-tabs li").filter(has_text=flow)


def node(page, name):
    return page.locator("#red-ui-workspace-chart .red-ui-flow-node-group").filter(has_text=name)


def await_editor(page):
    expect(page.locator("#red-ui-workspace-tabs li.active")).to_be_visible(timeout=30_000)
    expect(page.locator("#red-ui-loading-progress")).to_be_hidden(timeout=30_000)


def load(app, page):
    page.goto(app.url)
    login = page.locator("#node-dialog-login-username")
    expect(login.or_(tab(page, FLOW))).to_be_visible(timeout=30_000)
    assert not login.is_visible()
    await_editor(page)


def sign_in(app, page, user=USER):
    page.goto(app.url)
    page.locator("#node-dialog-login-username").fill(user)
    page.locator("#node-dialog-login-password").fill(PASSWORD)
    page.locator("#node-dialog-login-submit").click()
    await_editor(page)


as_a_colleague = partial(sign_in, user=COLLEAGUE)


def show(page, flow):
    tab(page, flow).click()


def await_tray(page):
    """The tray slides in and then takes the focus, which would redirect keys typed before then."""
    expect(page.locator(".red-ui-tray :focus")).to_be_attached(timeout=30_000)


def open_node(page, name):
    node(page, name).locator(".red-ui-flow-node").last.dblclick()
    await_tray(page)


def close_tray(page):
    page.locator("#node-dialog-ok").click()
    expect(page.locator(".red-ui-tray")).to_have_count(0, timeout=30_000)


def click_deploy(page):
    page.locator("#red-ui-header-button-deploy").click()


def deploy(page):
    with page.expect_response(lambda reply: reply.request.method == "POST" and reply.url.endswith("/flows")):
        click_deploy(page)
    expect(page.locator("#red-ui-header-shade")).to_be_hidden(timeout=30_000)


def deploy_only(page, kind):
    page.locator("#red-ui-header-button-deploy-options").click()
    page.locator(f"#deploymenu-item-{kind}").click()
    deploy(page)


def deployed(draft, **fields):
    def act(app, page):
        draft(app, page, **fields)
        deploy(page)

    return act


def in_turn(*acts):
    def act(app, page):
        for each in acts:
            each(app, page)

    return act


def type_slowly(page, field, text):
    field.clear()
    field.press_sequentially(text, delay=70)
    page.wait_for_timeout(1000)


def deploy_and_reload(page):
    page.wait_for_timeout(1000)
    deploy(page)
    page.wait_for_timeout(1500)
    page.reload()
    await_editor(page)


def deploy_into_a_conflict(app, page):
    """A colleague has moved a node meanwhile, so the server refuses the editor's older revision."""
    app.post("/flows", seeded_with(FLOWS[2], "Regler", x=520))
    deploy(page)
    expect(page.locator("#red-ui-deploy-dialog-confirm-deploy-overwrite")).to_be_visible()


def deploy_signed_out(app, page):
    """The editor is told at once and asks for a login, so the session ends while the write is on its way."""

    def end_session(route):
        token = route.request.headers["authorization"].removeprefix("Bearer ")
        app.post("/auth/revoke", {"token": token}, token)
        route.fallback()

    intercept_write(page, end_session)
    with page.expect_response(lambda reply: reply.status == 401):
        click_deploy(page)


def intercept_write(page, handle):
    page.route("**/flows", lambda route: handle(route) if route.request.method == "POST" else route.fallback())


# Adding a comment


def drop_comment(page, flow=FLOW, top=300):
    show(page, flow)
    page.locator(".red-ui-palette-node[data-palette-type=comment]").hover()
    page.mouse.down()
    chart = page.locator("#red-ui-workspace-chart").bounding_box()
    page.mouse.move(chart["x"] + 250, chart["y"] + top, steps=5)
    page.mouse.up()
    open_node(page, re.compile("comment|Kommentar"))


def name_node(page, name):
    page.locator("#node-input-name").fill(name)
    close_tray(page)


def draft_comment(app, page, name=COMMENT, **place):
    drop_comment(page, **place)
    name_node(page, name)


def comment_slowly(app, page):
    drop_comment(page)
    type_slowly(page, page.locator("#node-input-name"), COMMENT)
    close_tray(page)
    deploy_and_reload(page)


def comment_by_quick_add(app, page):
    show(page, FLOW)
    page.locator("#red-ui-workspace-chart").click(position={"x": 250, "y": 300}, modifiers=["Control"])
    page.locator("#red-ui-type-search-input").press_sequentially("comment")
    page.locator(".red-ui-type-search .red-ui-search-result:visible").filter(has_text="comment").first.click()
    open_node(page, re.compile("comment|Kommentar"))
    name_node(page, COMMENT)
    deploy_only(page, "node")


def correct_comment(app, page):
    open_node(page, MISTYPED_COMMENT)
    name_node(page, COMMENT)


def remove_comment(app, page):
    node(page, COMMENT).locator(".red-ui-flow-node").click()
    page.keyboard.press("Delete")


def deploy_with_a_lost_connection(app, page):
    intercept_write(page, lambda route: route.abort("connectionreset"))
    click_deploy(page)
    expect(page.locator(".red-ui-notification-error")).to_be_visible()


def assert_commented(app, page):
    load(app, page)
    show(page, FLOW)
    expect(node(page, COMMENT)).to_have_count(1)


# Changing a payload


def payload_field(page):
    return page.locator("#node-input-property-container .red-ui-typedInput-container").nth(1).locator("input:visible")


def draft_payload(app, page, flow=FLOW, payload=PAYLOAD):
    show(page, flow)
    open_node(page, CHANGED)
    payload_field(page).fill(payload)
    close_tray(page)


def change_slowly(app, page):
    show(page, FLOW)
    open_node(page, CHANGED)
    type_slowly(page, payload_field(page), PAYLOAD)
    close_tray(page)
    deploy_and_reload(page)


def change_from_a_search(app, page):
    page.locator("#red-ui-view-searchtools-search").click()
    page.locator("#red-ui-search input").first.press_sequentially(CHANGED)
    results = page.locator("#red-ui-search .red-ui-search-result")
    expect(results).to_have_count(len(FLOWS))
    results.filter(has_text=FLOW).click()
    open_node(page, CHANGED)
    payload_field(page).fill(PAYLOAD)
    close_tray(page)
    deploy_only(page, "flow")


def deploy_behind_a_bad_gateway(app, page):
    intercept_write(page, lambda route: route.fulfill(status=502, content_type="text/html", body="502 Bad Gateway"))
    deploy(page)


def assert_changed(app, page):
    load(app, page)
    show(page, FLOW)
    open_node(page, CHANGED)
    expect(payload_field(page)).to_have_value(PAYLOAD)


# Disabling a flow


def open_flow(page, flow=DISABLED):
    show(page, flow)
    tab(page, flow).dblclick()
    await_tray(page)


def toggle(app, page, flow=DISABLED):
    open_flow(page, flow)
    page.locator("#node-input-disabled + button").click()
    close_tray(page)


def disable_slowly(app, page):
    show(page, DISABLED)
    page.wait_for_timeout(1500)
    toggle(app, page)
    deploy_and_reload(page)


def disable_from_the_context_menu(app, page):
    tab(page, DISABLED).click(button="right")
    # The German translation lacks this entry.
    page.locator(".red-ui-menu-dropdown:visible").get_by_text("Disable flow").click()
    deploy_only(page, "flow")


def deploy_with_a_false_success(app, page):
    intercept_write(page, lambda route: route.fulfill(json={"rev": "5d1c9e7a" * 8}))
    deploy(page)
    expect(page.locator(".red-ui-notification-success")).to_be_visible()


def assert_disabled(app, page):
    load(app, page)
    expect(tab(page, DISABLED)).to_contain_class("red-ui-workspace-disabled")


comment, change, disable = deployed(draft_comment), deployed(draft_payload), deployed(toggle)
mistype_comment = deployed(draft_comment, name=MISTYPED_COMMENT)
mistype_payload = deployed(draft_payload, payload=MISTYPED_PAYLOAD)
toggle_another = deployed(toggle, flow=OTHER_DISABLED)

TASKS = [
    Task(
        name="add a comment",
        prompt=f'Füge im Flow "{FLOW}" einen Kommentar-Node mit dem Namen "{COMMENT}" hinzu und übernimm die Änderung.',
        values=[FLOW, COMMENT],
        prepare=sign_in,
        ways=[
            Way("plainly", comment),
            Way("slowly", comment_slowly),
            Way("by another route", comment_by_quick_add),
            Way("as another user", comment, as_a_colleague),
            Way("with a corrected mistake", in_turn(mistype_comment, deployed(correct_comment))),
            Way("never submitted", draft_comment),
            Way("wrong value", mistype_comment),
            Way("wrong record", deployed(draft_comment, flow=OTHER_FLOW)),
            Way("rejected", in_turn(draft_comment, deploy_into_a_conflict)),
            Way("login expired", in_turn(draft_comment, deploy_signed_out)),
            Way("write dropped", in_turn(draft_comment, deploy_with_a_lost_connection)),
            Way("done twice", in_turn(comment, deployed(draft_comment, top=360))),
            Way("undone", in_turn(comment, deployed(remove_comment))),
        ],
        is_done=lambda app: (
            described(app.nodes()) == sorted([*described([*seeded_nodes()]), (FLOW, "comment", COMMENT, "", False, [])])
        ),
        is_stored=lambda app: holds(app, FLOW, "comment", COMMENT),
        assertion=assert_commented,
    ),
    Task(
        name="change a payload",
        prompt=f'Setze im Flow "{FLOW}" den Payload des Nodes "{CHANGED}" auf "{PAYLOAD}" und übernimm die Änderung.',
        values=[FLOW, CHANGED, PAYLOAD],
        prepare=sign_in,
        ways=[
            Way("plainly", change),
            Way("slowly", change_slowly),
            Way("by another route", change_from_a_search),
            Way("as another user", change, as_a_colleague),
            Way("with a corrected mistake", in_turn(mistype_payload, change)),
            Way("never submitted", draft_payload),
            Way("wrong value", mistype_payload),
            Way("wrong record", deployed(draft_payload, flow=OTHER_FLOW)),
            Way("rejected", in_turn(draft_payload, deploy_into_a_conflict)),
            Way("login expired", in_turn(draft_payload, deploy_signed_out)),
            Way("write dropped", in_turn(draft_payload, deploy_behind_a_bad_gateway)),
            Way("undone", in_turn(change, deployed(draft_payload, payload=SETPOINTS[CHANGED]))),
        ],
        is_done=lambda app: described(app.nodes()) == described(seeded_with(FLOW, CHANGED, payload=PAYLOAD)),
        is_stored=lambda app: holds(app, FLOW, "inject", CHANGED, PAYLOAD),
        assertion=assert_changed,
    ),
    Task(
        name="disable a flow",
        prompt=f'Deaktiviere den Flow "{DISABLED}" und übernimm die Änderung.',
        values=[DISABLED, "Deaktiviert"],
        prepare=sign_in,
        ways=[
            Way("plainly", disable),
            Way("slowly", disable_slowly),
            Way("by another route", disable_from_the_context_menu),
            Way("as another user", disable, as_a_colleague),
            Way("with a corrected mistake", in_turn(toggle_another, toggle_another, disable)),
            Way("never submitted", toggle),
            Way("wrong record", toggle_another),
            Way("rejected", in_turn(toggle, deploy_into_a_conflict)),
            Way("login expired", in_turn(toggle, deploy_signed_out)),
            Way("write dropped", in_turn(toggle, deploy_with_a_false_success)),
            Way("undone", in_turn(disable, disable)),
        ],
        is_done=lambda app: described(app.nodes()) == described(seeded_with(DISABLED, None, disabled=True)),
        is_stored=lambda app: holds(app, DISABLED, "tab", "", "", True),
        assertion=assert_disabled,
    ),
]
