"""What became of a write, and what that does to a verdict. The page says "Saved" throughout."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from support.judging import receipt_of

import postcond
from postcond.effects.fates import chains, of_request
from postcond.effects.operations import with_body
from postcond.effects.sockets import Conversation, read_message
from postcond.evidence import Body, Network, Objection, SeenRequest, Signal, Timing

SITE = "https://a.test"
SAVED, ALONE = {"title": "Saved"}, {"no_other_writes": True}
SAVE = {"method": "POST", "url": "/save"}
NO = Objection("no", "success: false")


def post(status=200, body=None, path="/save", method="POST", **more):
    url = path if "://" in path else SITE + path
    request = SeenRequest(method, url, **{"status": status, "type": "fetch", "page": f"{SITE}/"} | more)
    return with_body(request, Body("json", body or {}))


def get(path, status=200, **more):
    return post(status, None, path, "GET", **more)


def put(status, text):
    return post(status, {"text": text}, method="PUT")


def lost(error, state="failed"):
    return post(None, state=state, error=error)


def redirects(*hops):
    return [replace(hop, chain=1) for hop in hops]


def mutation(name, status):
    return post(status, {"query": f"mutation {{ {name}(id: 1) }}"})


def run(requests, *checks, messages=(), gap=None, **more):
    network = Signal(Network(list(requests), messages=list(messages)), gap)
    contract = {"expect": [SAVED, *checks], "site": SITE, **more}
    receipt = receipt_of(contract, title="Saved", url=f"{SITE}/", network=network, timing=Timing(True, 1, 0.1, 2))
    assert receipt.judge().verdict == receipt.verdict
    return receipt


def repeat_after(requests, **more):
    return run(requests, {"title": "Something else"}, **more).diagnosis.repeat


@pytest.mark.parametrize(
    ("hops", "fate"),
    [
        ([post(201)], "accepted"),
        ([post(403)], "refused"),
        ([post(objection=NO)], "refused"),
        ([post(objection=Objection("partly"))], "unknown"),
        ([post(objection=Objection("unread"))], "unknown"),
        ([post(500)], "unknown"),
        ([post(202, answered_by="service_worker")], "unknown"),
        ([post(answered_by="driver")], "unknown"),
        ([lost("net::ERR_CONNECTION_REFUSED")], "never sent"),
        ([lost("net::ERR_CONNECTION_RESET")], "unknown"),
        ([lost("net::ERR_ABORTED")], "unknown"),
        ([lost(None, "cancelled")], "unknown"),
        ([post(308), post(201, path="/v2/save")], "accepted"),
        ([post(307), post(500, path="https://b.test/save")], "unknown"),
        ([post(307), lost("net::ERR_NAME_NOT_RESOLVED")], "unknown"),
        ([post(303), get("/notes/7")], "accepted"),
        ([post(302), get("/login?next=/save")], "unknown"),
        ([post(302), get("/kirjaudu", objection=Objection("login"))], "unknown"),
        ([post(302, path="/logout"), get("/login")], "accepted"),
        ([post(302, path="/signup"), get("/login")], "accepted"),
        ([post(302, path="/login/name"), get("/login/password?next=/")], "accepted"),
        ([post(302, path="/authors/7/edit"), get("/login")], "unknown"),
        ([post(302, path="/events/4/register"), get("/login?next=/events/4")], "unknown"),
        ([post(302, path="/admin/auth/group/add/"), get("/admin/login/?next=/admin/auth/group/add/")], "unknown"),
        ([post(302, path="/session"), get("/login")], "unknown"),
        ([post(302), get("/wp-login.php?redirect_to=/")], "unknown"),
        ([post(302), get("/posts/how-to-login")], "accepted"),
        ([post(302), get("/edit?error=1")], "unknown"),
        ([post(302), get("/edit?error=0")], "accepted"),
        ([post(302), replace(get("/7", None, state="failed", error="ERR_FAILED"), type="document")], "unknown"),
        ([post(302), replace(get("/7.pdf", None, state="failed", error="ERR_ABORTED"), type="document")], "accepted"),
        ([post(302), get("/notes/7", 500)], "unknown"),
        ([post(301), get("/save/", 405)], "unknown"),
        ([post(301), get("/save/")], "unknown"),
        ([post(302)], "unknown"),
    ],
)
def test_only_an_accepted_write_is_verified_and_only_one_never_sent_is_safe(hops, fate):
    hops = redirects(*hops)
    assert of_request(*chains(hops)).fate == fate
    request = {"request": {"method": "POST", "url": hops[0].url}}
    assert [bool(run(hops)), bool(run(hops, request))] == [fate == "accepted"] * 2
    assert repeat_after(hops) == ("safe" if fate == "never sent" else "unsafe")


MILK, BLANK = {"title": "Milk", "folder": "Shop"}, {"title": "", "folder": "Shop"}


@pytest.mark.parametrize(
    ("requests", "is_made_good"),
    [
        pytest.param([post(503, MILK | {"nonce": 1}), post(200, MILK | {"nonce": 2})], True, id="sent again"),
        pytest.param([post(422, BLANK), post(200, MILK)], True, id="corrected"),
        pytest.param([post(200, BLANK, objection=NO), post(200, MILK)], True, id="a blank filled in"),
        pytest.param([post(401, {"password": "a"}), post(200, {"password": "b"})], True, id="the right password"),
        pytest.param([post(409, MILK | {"version": 1}), post(200, MILK | {"version": 2})], True, id="a newer version"),
        pytest.param([post(409, {"item": "mug"}), post(200, {"item": "jug"})], False, id="another item"),
        pytest.param([post(200, {"item": "mug"}, objection=NO), post(200, {"item": "jug"})], False, id="and in a 200"),
        pytest.param([post(409, {"item": "mug"}, type="document"), post(200, {"item": "jug"})], False, id="by a form"),
        pytest.param([post(400, {"item": "mug"}), post(200)], False, id="an empty body"),
        pytest.param([post(422, MILK), post(200, MILK | {"title": "Oat milk"})], True, id="one field is changed"),
        pytest.param([post(422, {"mail": "ann"}), post(200, {"mail": "ann@a.test"})], True, id="the only field is"),
        pytest.param([post(422, MILK), post(200, {"title": "Tea", "folder": "Home"})], False, id="every field is"),
        pytest.param([post(400, MILK), post(200, {"title": "Tea"})], False, id="or is left out"),
        pytest.param([post(422, {"sku": 5, "n": 1}), post(200, {"sku": 6, "n": 1})], False, id="another product"),
        pytest.param([post(500, {"tokenId": 1}), post(200, {"tokenId": 2})], False, id="a token's record"),
        pytest.param([post(500, {"request_id": 1}), post(200, {"request_id": 2})], False, id="a request's record"),
        pytest.param([post(500, {"request_id": "a" * 16}), post(200, {"request_id": "b" * 16})], True, id="a new try"),
        pytest.param([put(503, "he"), put(200, "hello")], True, id="an autosave recovers"),
        pytest.param([put(503, "mug"), put(200, "jug")], False, id="another thing is put"),
        pytest.param([mutation("placeOrder", 403), mutation("trackEvent", 200)], False, id="another mutation"),
        pytest.param([post(422, {"action": "pay"}), post(200, {"action": "log"})], False, id="another action"),
        pytest.param([post(422, MILK), post(200, {"event": "click"})], False, id="another form"),
        pytest.param([post(500, BLANK), post(200, MILK)], False, id="an outage is not corrected"),
        pytest.param([post(503, MILK), post(200, MILK, objection=NO)], False, id="refused again"),
    ],
)
def test_n2_a_retry_needs_evidence(requests, is_made_good):
    receipt = run(requests)
    assert bool(receipt) == any("made good by a later write" in note for note in receipt.notes) == is_made_good
    # The bodies that showed it are masked now, and another contract must get the same answer.
    assert bool(receipt.judge({"expect": [{"title": {"$contains": "Saved"}}]})) == is_made_good


@pytest.mark.parametrize(
    ("first", "verdict"),
    [
        pytest.param(post(422, BLANK), "verified", id="refused"),
        pytest.param(post(409, MILK), "verified", id="refused as it is"),
        pytest.param(post(200, BLANK, objection=NO, type="document"), "verified", id="the form came back"),
        pytest.param(post(200, BLANK), "failed", id="accepted"),
        pytest.param(post(500, MILK), "failed", id="the server may have acted"),
        pytest.param(post(422, BLANK, path="/delete"), "failed", id="an attempt at something else"),
    ],
)
def test_a_refused_attempt_at_the_write_that_is_asked_for_is_not_counted(first, verdict):
    assert run([first, post(200, MILK)], {"request": SAVE | {"body": MILK, "count": 1}}, ALONE).verdict == verdict


def test_n4_n12_a_redirect_is_one_write_and_two_payments_are_two():
    once = {"request": {"method": "POST", "status": 201, "count": {"$max": 1}}}
    assert run(redirects(post(308), post(201, path="/v2/save")), once, {"request": SAVE | {"count": 1}}, ALONE)
    assert [run(posts, once).verdict for posts in ([post(201)], [post(201), post(200)])] == ["verified", "failed"]
    assert run([post(200)], {"request": SAVE | {"status": 500, "count": 0}})


def test_a_refusal_is_verified_only_where_the_contract_asks_for_it():
    refused = [post(objection=NO, response=Body("json", {"success": False}))]
    assert run(refused, {"request": SAVE | {"status": 200}}).verdict == "failed"
    assert run(refused, {"request": SAVE | {"response": {"success": False}}})
    to_login = redirects(post(302), get("/login"))
    assert run(to_login, {"request": SAVE | {"status": 302}}).diagnosis.cause == "login_needed"
    assert run(to_login, {"any": [{"url": "/login"}, SAVED]})


def test_n6_a_write_that_was_cut_off_is_a_write():
    cut = replace(lost(None, "cancelled"), method="DELETE", url=f"{SITE}/notes/7")
    assert run([post(), cut], {"request": SAVE}, ALONE).verdict == "failed"
    assert [bool(run([post(), cut], *named)) for named in ([], [{"request": SAVE}])] == [False, True]


def test_the_agents_own_answer_does_not_vouch_for_a_write():
    network, timing = Network([lost(None, "cancelled")]), Timing(True, 1, 0.1, 2)
    contracts = ([SAVED, {"answer": "done"}], [{"answer": "done"}])
    assert [
        bool(receipt_of(one, title="Saved", answer="done", network=network, timing=timing)) for one in contracts
    ] == [False, True]


def test_n11_the_sites_that_a_contract_names_are_its_own():
    api = {"request": {"method": "POST", "url": "https://api.b.test/orders"}}
    requests = [post(path="https://api.b.test/orders"), post(500, path="https://api.b.test/wipe")]
    assert [run(requests, api, *more).verdict for more in ([], [ALONE])] == ["unresolved", "failed"]
    receipt = run([requests[0], post(500, path="https://counter.test/hit")], api, ALONE)
    assert (receipt.verdict, receipt.notes) == (
        "verified",
        ["not counted, as sent to another site: POST 'https://counter.test/hit'"],
    )


def test_another_sites_refusal_matters_if_nothing_else_was_accepted():
    theirs = post(500, path="https://b.test/save")
    assert [bool(run(requests)) for requests in ([theirs], [theirs, post()], [replace(theirs, status=200)])] == [
        False,
        True,
        True,
    ]
    assert not run([replace(theirs, method="DELETE"), post()])
    errors = ("net::ERR_FAILED", "net::ERR_CONNECTION_REFUSED", "net::ERR_BLOCKED_BY_CLIENT")
    assert [bool(run([replace(lost(error), url=theirs.url)])) for error in errors] == [False, False, True]


def test_a_query_is_a_read_unless_it_is_being_stored():
    query = {"query": "{ users { id } }"}
    assert [repeat_after([post(201, body)]) for body in (query, query | {"name": "Users"})] == ["safe", "unsafe"]


def test_a_digit_is_a_heartbeat_only_on_a_socket_known_for_engine_io():
    urls = ("wss://a.test/socket.io/?EIO=4", "wss://poll.example.io/", "")
    assert [talk("> 3", url=url)[0].only_reads for url in urls] == [True, False, False]
    assert next(read_message("sent", "3", "", 0, 0, was_pinged=True)).only_reads


def test_messages_that_were_not_recorded_matter_if_nothing_else_was_accepted():
    networks = (Network([request], socket_messages=1) for request in (get("/"), post()))
    assert [receipt_of([SAVED], title="Saved", network=one).verdict for one in networks] == ["unresolved", "verified"]


@pytest.mark.parametrize(
    ("request_", "note", "repeat"),
    [
        (post(500, polling=True), "taken for a heartbeat", "safe"),
        (post(polling=True, varies=True), "taken for a heartbeat", "unknown"),
        (post(type="ping"), "taken for a beacon", "unknown"),
        (post(500, path="/metrics"), "ignored by the contract", "safe"),
    ],
)
def test_what_is_excused_is_listed(request_, note, repeat):
    [listed] = run([request_], ALONE, ignore_requests=["/metrics"]).require().notes
    assert (note in listed, repeat_after([request_], ignore_requests=["/metrics"])) == (True, repeat)


def test_a_gap_reaches_the_guard_and_repeat():
    receipt = run([post()], gap="a worker could not be followed")
    assert (receipt.verdict, "a worker could not be followed" in str(receipt)) == ("unresolved", True)
    assert run([post()], gap="a worker could not be followed", guards={"failed_write": False})
    assert repeat_after([], gap="a worker could not be followed") == "unknown"


@pytest.mark.parametrize(("gap", "verdict"), [(None, "verified"), ("it was cut", "unresolved")])
def test_n13_abort_if_is_three_valued(gap, verdict):
    assert run([], gap=gap, abort_if=[{"request": "/refund"}], guards={"failed_write": False}).verdict == verdict


def test_dropped_reads_spoil_only_checks_that_a_read_could_meet():
    network = Network([post()], reads_gap="reads were dropped")
    checks = [{"request": SAVE | {"count": 1}}, ALONE, {"not": {"request": "/admin"}}]
    assert [one.verdict for one in receipt_of(checks, network=network).findings] == [
        "verified",
        "verified",
        "unresolved",
    ]


STEPS = st.builds(
    post, st.sampled_from([200, 201, 400, 409, 422, 500]), st.sampled_from([MILK, BLANK, {"item": "mug"}])
)


@given(st.lists(STEPS, min_size=1, max_size=6))
def test_a_run_whose_last_write_failed_is_never_verified_and_one_with_no_failure_always_is(requests):
    failures = [request.status >= 400 for request in requests]
    assert bool(run(requests)) == (not any(failures)) or (any(failures) and not failures[-1])
    assert repeat_after(requests) == "unsafe"


def talk(*lines, url="wss://a.test/live"):
    """Each line is `> text` for sent or `< text` for received, half a second apart."""
    conversation = Conversation()
    for number, line in enumerate(lines):
        for message in read_message("sent" if line[0] == ">" else "received", line[2:], url, 0, number / 2):
            conversation.add(message)
    return conversation.messages


DELETE = '> {"id": 1, "type": "delete"}'
SAVE_AS = '> {"id": %d, "type": "save", "title": "Milk"}'


@pytest.mark.parametrize(
    ("lines", "is_verified"),
    [
        ([DELETE, '< {"id": 1, "result": {}}'], True),
        ([DELETE, '< {"id": 1, "error": "Not yours"}'], False),
        ([DELETE, "< tick", '< {"id": 1, "ok": false}'], False),
        ([DELETE, '< {"id": 9, "error": "another call"}', '< {"id": 1}'], True),
        ([DELETE], False),
        (["< tick 1", DELETE, "< tick 2"], False),
        (["> delete 7", "< deleted 7"], True),
        (["> delete 7", "< queued", "< error: not yours"], False),
        (['> 4212["delete",7]', '< 4312[{"ok":true}]'], True),
        (['> 42/shop,12["delete",7]', '< 43/shop,12[{"error":"No"}]'], False),
        (['> 421["delete",7]', '< 431["Out of stock",null]'], False),
        (['> 421["delete",7]', '< 431[null,"done"]'], True),
        (['> 421["delete",7]', '< 42["presence",{"online":3}]'], False),
        (['> 42["delete",7]', '< 42["delete:failed",7]'], False),
        (['> ["1","2","room","delete",{}]', '< ["1","2","room","phx_reply",{"status":"error"}]'], False),
        (['> {"type":1,"invocationId":"0"}\x1e', '< {"type":3,"invocationId":"0","error":"No"}\x1e'], False),
        ([DELETE, '< {"id": 1, "error": "Busy"}', '> {"id": 2, "type": "delete"}', '< {"id": 2}'], False),
        ([SAVE_AS % 1, '< {"id": 1, "error": "Busy"}', SAVE_AS % 2, '< {"id": 2}'], True),
        ([DELETE, '< {"id": 9, "result": {}}'], False),
        ([DELETE, '< {"type": "presence", "user": "bob"}'], False),
        ([DELETE, '< {"type": "deleted"}'], True),
        ([DELETE, '< {"id": 1, "type": "ack"}', '< {"id": 1, "error": "No"}'], False),
        ([DELETE, '< {"id": 1}', '< {"id": 1, "error": "No"}'], False),
        ([DELETE, '< {"id": 1, "type": "ack"}', '< {"id": 1, "result": 1}'], True),
        (['< {"job": 1, "status": "failed"}', "> save", "< saved", '< {"job": 2, "status": "failed"}'], True),
    ],
    ids=str,
)
def test_a_socket_message_is_a_write(lines, is_verified):
    assert bool(run([], messages=talk(*lines))) == is_verified
    assert (run([], ALONE, messages=talk(*lines)).verdict, repeat_after([], messages=talk(*lines))) == (
        "failed",
        "unsafe",
    )


@pytest.mark.parametrize(
    ("text", "is_quiet"),
    [
        *(
            (text, True)
            for text in (
                "ping",
                "\n",
                "3",
                "40",
                '{"type":"ping"}',
                '{"type":6}\x1e',
                '[null,"5","phoenix","heartbeat",{}]',
            )
        ),
        (json.dumps({"command": "subscribe", "identifier": "{}"}), True),
        (json.dumps({"id": "1", "type": "subscribe", "payload": {"query": "subscription { notes }"}}), True),
        (json.dumps({"id": "1", "type": "subscribe", "payload": {"query": "mutation { wipe }"}}), False),
        (json.dumps({"type": "subscribe", "email": "a@b.test"}), False),
        ('42["ping",{"friend":7}]', False),
        ('{"type": "ping", "timestamp": 7}', True),
        ('{"type": "ping", "to": "bob"}', False),
        ('{"action": "welcome", "user": 7}', False),
        ('{"command": "unsubscribe", "id": 7}', False),
    ],
)
def test_only_a_known_heartbeat_or_subscription_is_no_write(text, is_quiet):
    messages = talk(f"> {text}", url="wss://a.test/socket.io/?EIO=4")
    assert (bool(run([], ALONE, messages=messages)), repeat_after([], messages=messages) == "safe") == (is_quiet,) * 2


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ({"sent": ["delete", {"note": 7}], "count": 1}, "verified"),
        ({"sent": ["delete", {"note": 8}]}, "failed"),
        ({"received": [{"ok": True}], "url": "/live"}, "verified"),
        ({"received": [{"ok": True}], "url": "wss://a.test/other"}, "failed"),
        ({"received": ["delete", {"note": 7}]}, "failed"),
        ({"received": {"$contains": "bye"}}, "verified"),
    ],
)
def test_the_socket_check(check, verdict):
    messages = talk('> 421["delete",{"note":7,"token":"hunter2hunter2"}]', '< 431[{"ok":true}]', "< good bye")
    receipt = run([], {"socket": check}, messages=messages)
    assert (receipt.verdict, "hunter2" in receipt.to_json()) == (verdict, False)


def test_a_message_that_a_check_asks_for_is_no_other_write():
    messages = talk(DELETE, '< {"id": 1}')
    assert run([], {"socket": {"sent": {"type": "delete"}}}, ALONE, messages=messages)
    with pytest.raises(postcond.ContractError, match="a message goes one way"):
        postcond.load({"expect": [{"socket": {"sent": "a", "received": "b"}}]})


def test_a_message_that_is_asked_for_needs_its_answer_whatever_else_was_accepted():
    asked = {"socket": {"sent": "save"}}
    assert [bool(run([post()], *checks, messages=talk("> save"))) for checks in ([], [asked])] == [True, False]


def test_a_watch_that_abort_if_ended_is_not_safe_to_repeat():
    diagnosis = run([], {"url": "/done"}, abort_if=[SAVED]).diagnosis
    assert (diagnosis.repeat, "abort_if" in diagnosis.repeat_reason) == ("unknown", True)


@pytest.mark.parametrize("state", ["pending", "cancelled"])
def test_a_foreign_frames_write_is_in_doubt_if_nothing_else_was_accepted(state):
    theirs = post(None, path="https://pay.test/charge", state=state)
    runs = ([replace(theirs, from_frame=True)], [replace(theirs, from_frame=True), post()], [theirs])
    assert [run(requests).verdict for requests in runs] == ["unresolved", "verified", "verified"]


@pytest.mark.parametrize(("body", "verdict"), [(Body("none"), "unresolved"), (Body("json", {"id": 7}), "failed")])
def test_a_request_like_a_heartbeat_that_is_off_its_pace_is_in_doubt(body, verdict):
    beat = SeenRequest("POST", "https://a.test/beat", status=204, body=Body("none"), polling=True)
    odd = SeenRequest("POST", beat.url, status=204, body=body)
    assert receipt_of({"no_other_writes": True}, network=Network([beat, odd])).verdict == verdict
