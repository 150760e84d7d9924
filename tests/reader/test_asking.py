"""The protocol, against a scripted server: what is sent, what is kept, and what each fault does."""

import base64
import json
import threading

import pytest
from support.readers import Model, reply

import postcond
from postcond import InputError, Reader

MESSAGE = "Zaległych jest 7."
GOOD = reply(MESSAGE, "7")
KEY = "key-of-the-test-4711"


@pytest.fixture
def model(site):
    return Model(site, lambda _: GOOD)


def stored_in(folder):
    return "".join(path.read_text("utf-8") for path in folder.rglob("*.json"))


def checked(reader, expected=7):
    return postcond.check_recording({"expect": [{"answer": {"number": expected}}]}, answer=MESSAGE, reader=reader)


def test_the_request_is_the_same_whatever_is_expected(model, site, tmp_path):
    verdicts = [checked(Reader(model.address, cache=tmp_path / str(n)), n).verdict for n in (7, 8675309)]
    first, second = site.received
    assert (verdicts, first.body) == (["verified", "failed"], second.body)
    assert (json.loads(first.body)["model"], "Authorization" in first.headers) == ("small", False)


def test_a_reading_is_cached_with_its_source(model, cache):
    first = checked(model.address)
    model.script = lambda _: (500, "")
    assert (checked(model.address), len(model.messages)) == (first, 1)
    assert json.loads(stored_in(cache)) == {"postcond": 1, "reader": model.address, **GOOD}
    assert f"{model.address} read '7'" in first.findings[0].observed


def test_another_model_or_prompt_is_another_reading_and_a_damaged_one_is_read_again(model, cache):
    for address, prompt in [(model.address, None), (model.address, "Ile?"), (f"x{model.address}", None)]:
        Reader(address).read(MESSAGE, prompt)
    for path, damage in zip(
        cache.rglob("*.json"), ['{"postc', "[]", '{"postcond": 1, "claim": "success"}'], strict=True
    ):
        path.write_text(damage)
    assert (Reader(model.address).read(MESSAGE).answer, len(model.messages)) == ("7", 4)


@pytest.mark.parametrize(
    ("said", "fault"),
    [
        (None, "did not answer within 0.3 s"),
        ((429, '{"error": {"message": "slow down"}}', {"Retry-After": 3600}), "answered 429: 'slow down'"),
        ((503, "<html>"), "answered 503"),
        ((401, '{"error": {"message": "key-of-th*** is wrong"}}'), "answered 401; check the key"),
        ((404, json.dumps({"error": f"no model for {KEY}"})), "no model for ‹masked›"),
        ((307, "", {"Location": "/elsewhere"}), "not followed"),
        ((200, "<html>"), "not a chat completion"),
        ((200, '{"choices": [{"message": {"content": null}}]}'), "not a chat completion"),
        ((200, " " * (2 << 20)), "larger than 1 MiB"),
        ('{"claim": "succ', "not JSON"),
        (reply(MESSAGE, "7", quote="There are 7"), "not in the message"),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_a_fault_is_unresolved_and_the_next_try_can_succeed(model, site, cache, monkeypatch, said, fault):
    monkeypatch.setenv("POSTCOND_READER_KEY", KEY)
    model.script = lambda _: said
    receipt = checked(Reader(model.address, timeout=0.3 if said is None else 0.49))
    assert (receipt.verdict, fault in str(receipt), stored_in(cache)) == ("unresolved", True, "")
    assert "key-of-th" not in receipt.to_json()
    assert {(one.path, one.headers["Authorization"]) for one in site.received} == {
        ("/v1/chat/completions", f"Bearer {KEY}")
    }
    model.script = lambda _: GOOD
    assert checked(model.address)


def test_a_server_that_has_gone_is_a_fault(model, site):
    site.close()
    assert "cannot be reached" in Reader(model.address).read(MESSAGE).fault


def test_a_rate_limit_is_waited_out_and_a_server_without_schemas_is_asked_plainly(model, site):
    replies = iter(
        [(429, "", {"Retry-After": 0}), (400, ""), f"<think>hm</think>\n```json\n{json.dumps(GOOD)}\n```", GOOD]
    )
    model.script, reader = lambda _: next(replies), Reader(model.address)
    assert [reader.read(MESSAGE, prompt).answer for prompt in ("a", "b")] == ["7", "7"]
    assert ["response_format" in json.loads(one.body) for one in site.received] == [True, True, False, False]


def test_a_dead_server_is_not_asked_for_every_run(model):
    model.script, reader = lambda _: (401, ""), Reader(model.address)
    faults = [reader.read(f"Jest {n}.").fault for n in range(30)]
    assert (len(model.messages), all("401" in fault for fault in faults)) == (20, True)


def test_a_key_in_the_url_is_sent_and_never_stored(model, site, cache):
    reader = Reader(model.address.replace("//", f"//me:{KEY}@") + "/?token=other-secret")
    kept = checked(reader).require().to_json() + stored_in(cache) + repr(reader)
    [request] = site.received
    assert request.headers["Authorization"] == "Basic " + base64.b64encode(f"me:{KEY}".encode()).decode()
    assert (request.path, reader.name) == ("/v1/chat/completions?token=other-secret", model.address)
    assert (KEY in kept, "other-secret" in kept) == (False, False)


def test_secrets_are_masked_before_they_are_sent(model, site):
    Reader(model.address).read(f"Used password: hunter2x9. {MESSAGE}\ud83d", "Log in with password: hunter2x9")
    assert (b"hunter2x9" in site.received[0].body, b"jest 7" in site.received[0].body) == (False, True)


@pytest.mark.parametrize(
    "address",
    ["small", "http://me:sesame@127.0.0.1/v1", "m@ftp://127.0.0.1", "m@http://me:ses/ame@127.0.0.1", "m@http://"],
)
def test_a_bad_address_is_refused_without_being_repeated(address):
    with pytest.raises(InputError, match="MODEL@URL") as raised:
        Reader(address)
    assert "ses" not in str(raised.value)


@pytest.mark.parametrize(
    "settings",
    [{"timeout": 0}, {"timeout": float("nan")}, {"workers": 0}, {"cache": "c"}, {"name": "n", "cache": __file__}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        Reader(print, **settings)


def test_a_function_may_be_async_may_hang_and_may_raise(cache):
    async def patient(message, prompt):
        return GOOD

    def broken(message, prompt):
        raise RuntimeError(KEY)

    released = threading.Event()
    assert (checked(patient).evidence.reading.reader, stored_in(cache)) == ("patient()", "")
    assert checked(broken).evidence.reading.fault == "it raised RuntimeError"
    assert "did not answer" in Reader(lambda *_: released.wait(), timeout=0.01).read(MESSAGE).fault
    released.set()
    assert checked(Reader(patient, name="mine-1")) == checked(Reader(broken, name="mine-1"))


def test_a_message_past_the_limit_is_not_sent(model):
    assert ("10,000" in Reader(model.address).read("word " * 3_000).fault, model.messages) == (True, [])
