"""The ways in which a reply says no, and the ways in which it only seems to."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postcond.effects.operations import with_body
from postcond.effects.replies import objection_to
from postcond.evidence import Body, SeenRequest

MUTATION = {"query": "mutation { saveNote(title: 1) { id } }"}
FORM = {"title": "Milk", "csrf_token": "x"}


def read(reply, sent=None, kind="application/json", **last_hop):
    type = "document" if "html" in kind else "fetch"
    write = SeenRequest("POST", "https://a.test/notes/new", status=200, type=type, page="https://a.test/notes/new")
    write = with_body(write, Body("json", sent or {"title": "Milk"}))
    last = SeenRequest("GET", status=200, type=type, **last_hop) if last_hop else write
    objection = objection_to(write, last, reply if isinstance(reply, str | None) else json.dumps(reply), kind)
    return objection and objection.kind


@pytest.mark.parametrize(
    "reply",
    [
        {"success": False},
        {"Success": "false", "id": 7},
        {"ok": 0},
        {"status": "FAILED", "message": "Out of stock"},
        {"status": False},
        {"error": "Not allowed"},
        {"error": {"code": 7}},
        {"errors": {"title": ["is taken"]}},
        {"id": 7, "errors": {"title": ["is taken"]}},
        {"id": 7, "error": "Not allowed"},
        {"id": "req1", "errors": [{"message": "No"}]},
        {"data": {"error": "Denied", "field": "title"}},
        {"errcode": 40001, "errmsg": "bad"},
        {"code": 500, "msg": "内部错误"},
        {"jsonrpc": "2.0", "id": 1, "error": {"code": -32000, "message": "No"}},
        {"id": 1, "result": None, "error": {"code": 1, "message": "No"}},
        {"jsonrpc": "2.0", "id": 1, "result": {"success": False}},
        [{"error": {"json": {"message": "UNAUTHORIZED", "code": -32001}}}],
        [{"result": {"data": {"json": {"success": False}}}}],
        {"type": "failure", "status": 400, "data": "[]"},
        {"d": {"Success": False}},
        ')]}\'\n{"success": false}',
        "false",
        "Error: the disk is full",
        "<soap:Envelope><soap:Body><soap:Fault></soap:Fault></soap:Body></soap:Envelope>",
    ],
    ids=str,
)
def test_a_refusal(reply):
    assert read(reply) == "no"


@pytest.mark.parametrize(
    "reply",
    [
        {},
        {"success": True, "errors": ["a warning"]},
        {"errors": [], "error": None, "errorCode": 0, "errorMessage": ""},
        {"errors": {"title": []}},
        {"id": 7, "title": "Crash", "error": "TypeError", "status": "failed", "valid": False},
        {"id": 7, "title": "Milk", "errors": [{"message": "what the linter found"}]},
        {"data": {"title": "Crash", "error": "TypeError"}},
        {"data": {"id": 7, "success": False}},
        {"report": {"errors": ["E1"], "success": False}},
        {"jsonrpc": "2.0", "id": 1, "result": False},
        {"jsonrpc": "2.0", "id": 1, "result": "error"},
        [{"id": 1, "error": "disk full"}, {"id": 2, "error": "no route"}],
        [{"result": {"data": {"json": {"id": 7}}}}],
        {"code": 200, "status": 1},
        "Errors are listed below",
        "",
    ],
    ids=str,
)
def test_no_refusal(reply):
    assert read(reply) is None


def test_what_comes_back_as_it_was_sent_is_the_record():
    report = {"error": "TypeError", "success": False}
    assert (read(report, sent=report), read(report)) == (None, "no")


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ({"data": None, "errors": [{"message": "No"}]}, "no"),
        ({"data": {"saveNote": None}, "errors": [{"message": "No"}]}, "no"),
        ({"data": {"saveNote": False}}, "no"),
        ({"data": {"toggleLike": False}}, None),
        ({"data": {"a": {"id": 1}, "b": None}, "errors": [{"message": "No"}]}, "partly"),
        ({"data": {"saveNote": {"note": None, "userErrors": [{"message": "Taken"}]}}}, "no"),
        ({"data": {"saveNote": {"__typename": "InsufficientStockError", "message": "No"}}}, "no"),
        ({"data": {"saveNote": {"note": {"id": 1}, "userErrors": []}}, "errors": []}, None),
        ({"data": {"saveNote": {"id": 1, "error": "what the note is about"}}}, None),
        ([{"data": {"saveNote": {"id": 1}}}, {"errors": [{"message": "No"}]}], "partly"),
    ],
    ids=str,
)
def test_graphql(reply, kind):
    assert read(reply, MUTATION) == kind


@pytest.mark.parametrize(
    ("html", "kind"),
    [
        ("<form><input name=title aria-invalid=true></form>", "no"),
        ("<input name=title class=error><![foo[ x ]]>", "no"),
        ("<form><input name=title class='form-control is-invalid'></form>", "no"),
        ("<form><ul class=errorlist><li>Pakollinen tieto</ul><input name=title></form>", "no"),
        ("<form><p class=error style='display: none'>Required</p><input name=title></form>", None),
        ("<form><div class=invalid-feedback>Required</div><input name=title class=ng-invalid></form>", None),
        ("<p class=alert-success>Saved</p><form><p class=error>Required</p><input name=title></form>", None),
        ("<form><input name=title><span class=error>*</span><button class=error>Delete</button></form>", None),
        ("<p class=alert-danger>Your trial ends soon</p><form><input name=search></form>", None),
        ("<title>Sign in</title><form><input name=user><input type=password name=pass></form>", "login"),
        ("<form><input name=title><input type=password name=new_password></form>", None),
    ],
)
def test_a_page_in_answer_to_a_form(html, kind):
    assert read(html, FORM, "text/html") == kind


@pytest.mark.parametrize(
    ("row", "kind"), [('{"error":"No"}', "no"), ('E{"digest":"7"}', "no"), ('{"error":"$undefined"}', None)]
)
def test_a_server_action(row, kind):
    assert read(f'0:{{"a":"$@1"}}\n2:{{"error":"a prop"}}\n1:{row}\n', kind="text/x-component") == kind


@pytest.mark.parametrize(
    ("line", "is_against"),
    [
        ('[0,0,[[{"error":{"message":"no"}}]]]', True),
        ('{"json":[2,0,[[{"success":false}]]]}', True),
        ('[2,0,[[{"id":7}]]]', False),
    ],
)
def test_json_that_is_streamed(line, is_against):
    assert bool(read(f'{{"0":[[0],[null,0,0]]}}\n{line}\n')) == is_against


def test_a_snippet_that_is_nothing_but_an_error():
    write = with_body(SeenRequest("POST", "https://a.test/notes", status=200, type="xhr"), Body("json", FORM))
    snippets = ("<p class=alert-danger>Could not save</p>", "<tr><td>Build 7<td class=error>failed</tr>")
    assert [bool(objection_to(write, write, html, "text/html")) for html in snippets] == [True, False]


def test_the_last_of_a_long_batch_is_read():
    assert read([{"success": True}] * 2_000 + [{"success": False}]) == "partly"


def test_a_login_page_is_told_in_any_language_and_a_login_box_on_a_page_is_not_one():
    login = "<form><input name=tunnus><input type=password name=salasana></form>"
    assert read(login, FORM, "text/html", url="https://a.test/kirjaudu") == "login"
    assert read(f"<form><input name=q></form>{login}", FORM, "text/html", url="https://a.test/cart") is None


def test_a_reply_that_is_lost_could_have_said_no_only_if_it_is_of_such_a_kind():
    assert [read(None, kind=kind) for kind in ("application/json", "text/html", "text/plain")] == ["unread"] * 2 + [
        None
    ]


def test_a_lost_page_is_in_doubt_if_a_script_was_led_to_it():
    page = SeenRequest("GET", "https://a.test/kirjaudu", status=200)
    writes = (SeenRequest("POST", "https://a.test/notes", status=302, type=type) for type in ("fetch", "document"))
    assert [bool(objection_to(write, page, None, "text/html")) for write in writes] == [True, False]


def test_a_lost_page_is_in_doubt_if_a_form_was_led_to_it_out_of_sight():
    page = SeenRequest("GET", "https://a.test/kirjaudu", status=200)
    write = SeenRequest("POST", "https://a.test/notes", status=302, type="document")
    assert objection_to(write, page, None, "text/html", is_unseen=True).kind == "unread"


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ({"redirect": "/accounts/login/?next=/notes"}, "login"),
        ({"redirectUrl": "https://a.test/signin"}, "login"),
        ({"redirect": "/notes/7"}, None),
        ({"id": 7, "redirect_to": "/login"}, None),
        ({"location": 7}, None),
    ],
)
def test_a_reply_that_sends_the_script_on(reply, kind):
    assert read(reply) == kind


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-5, 600) | st.sampled_from(["", "error", "ok", "x"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "data", "error", "errors", "result", "status", "message", "x"]), inner)
    ),
    max_leaves=12,
)


@given(VALUES, st.sampled_from([None, MUTATION]))
def test_any_json_is_read_and_success_false_at_its_top_always_refuses(value, sent):
    assert read(json.dumps(value), sent) in (None, "no", "partly")
    assert read({"success": False, "data": value}, sent) == "no"
