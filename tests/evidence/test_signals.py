"""A gap travels with its signal: into a receipt, out of it, and into every check's verdict."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.judging import receipt_of, verdict_of

import postcond
from postcond.checks import Text
from postcond.evidence import (
    ConsoleMessage,
    Document,
    EventLog,
    Evidence,
    Found,
    Network,
    Passage,
    Pixels,
    Reply,
    Resource,
    SeenCookie,
    SeenDownload,
    SeenEvent,
    SeenRequest,
    SeenTab,
    Signal,
    StorageItem,
    SuppliedValue,
    Survey,
    absent,
)
from postcond.evidence.model import NOT_CAPTURED
from postcond.receipt.stored import StoredEvidence, as_stored

VALUES = {
    "url": "https://a.test/",
    "title": "",
    "document": Document("https://a.test/", 200),
    "survey": Survey(),
    "network": Network([SeenRequest("GET", "https://a.test/")]),
    "events": EventLog([SeenEvent("seen")]),
    "answer": "",
    "resources": [Resource("https://a.test/")],
    "cookies": [SeenCookie("a", "b")],
    "storage": [StorageItem("local", "a", "b")],
    "downloads": [SeenDownload("a", "https://a.test/", "finished")],
    "tabs": [SeenTab("https://a.test/", "")],
    "console": [ConsoleMessage("log", "a")],
}
KEYED = {"replies": Reply("key", 200), "supplied": SuppliedValue(), "pixels": Pixels(2.0)}


def states(name):
    value = VALUES[name]
    return st.sampled_from([Signal(value), Signal(value, f"{name} is cut"), absent(f"no {name}"), NOT_CAPTURED[name]])


@given(
    st.fixed_dictionaries({name: states(name) for name in VALUES}),
    st.fixed_dictionaries({name: st.sampled_from([Signal(one), absent("lost")]) for name, one in KEYED.items()}),
    st.sampled_from([Signal(Found(count=0)), Signal(Found(), "cut")]),
)
def test_a_receipt_loses_no_gap_and_makes_none_up(signals, keyed, found):
    evidence = Evidence(**signals, **{name: {"key": one} for name, one in keyed.items()}, found={"key": found})
    written = msgspec.json.encode(as_stored(evidence))
    assert msgspec.json.decode(written, type=StoredEvidence).as_evidence() == evidence


def test_an_outage_is_the_gap_of_all_that_the_tab_would_give():
    evidence = Evidence.of_outage("the tab crashed")
    assert as_stored(evidence).missing == {"page": "the tab crashed"}
    read_back = as_stored(evidence).as_evidence()
    assert {getattr(read_back, name).gap for name in VALUES.keys() - {"events", "answer"}} == {"the tab crashed"}


def test_a_signal_with_nothing_in_it_has_to_say_why():
    with pytest.raises(ValueError, match="say why"):
        Signal(None)


def test_only_a_whole_signal_gives_its_value_alone():
    cut = Signal([1], "cut")
    assert (cut.whole, cut.read(), cut.map(len).read()) == (None, ([1], "cut"), (1, "cut"))
    assert (Signal([]).whole, Signal([]).with_gap("cut").whole, cut.with_gap("other").gap) == ([], None, "cut")


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("survey", {"text": "x"}),
        ("survey", {"heading": "x"}),
        ("survey", {"element": {"role": "button"}}),
        ("network", {"request": "/x"}),
        ("events", {"event": "x"}),
        ("resources", {"loaded": "/x"}),
        ("cookies", {"cookie": "x"}),
        ("storage", {"storage": "x"}),
        ("downloads", {"download": "x"}),
        ("tabs", {"tab": "/x"}),
        ("console", {"console": "x"}),
    ],
)
def test_no_check_proves_an_absence_across_a_gap(name, check):
    assert verdict_of({"not": check}, **{name: VALUES[name]}) == "verified"
    cut = receipt_of({"not": check}, **{name: Signal(VALUES[name], "it was cut")})
    assert (cut.verdict, cut.judge().verdict, "it was cut" in str(cut)) == ("unresolved", "unresolved", True)


@pytest.mark.parametrize(
    ("sights", "verdicts"),
    [
        (["unknown"], ["unresolved"] * 2),
        (["unknown", "shown"], ["verified", "failed"]),
        (["hidden"], ["failed", "verified"]),
    ],
)
def test_unknown_sight_proves_neither_presence_nor_absence(sights, verdicts):
    found = {Text("x").page_query.key: Signal(Found(passages=[Passage([("", "x", "")], sight) for sight in sights]))}
    assert [verdict_of(check, found=found) for check in ({"text": "x"}, {"not": {"text": "x"}})] == verdicts


@pytest.mark.parametrize(("answer", "verdict"), [(None, "verified"), ("999", "failed"), ("7", "verified")])
def test_n21_a_sealed_verdict_does_not_speak_for_another_answer(tmp_path, answer, verdict):
    contract = {"expect": [{"answer": {"number": 7}}]}
    receipt = receipt_of(contract, answer=" " * 600 + "7")
    assert receipt.evidence.sealed == {"expect.0": "verified"}
    receipt.save(tmp_path / "r.json")
    assert postcond.check_recording(contract, receipt=tmp_path / "r.json", answer=answer).verdict == verdict


@pytest.mark.parametrize(
    ("before", "verdict"),
    [
        pytest.param(Signal(Found()), "verified", id="it was not there"),
        pytest.param(Signal(Found(unrendered=True), "the page is blank"), "verified", id="it was not rendered"),
        pytest.param(Signal(Found(), "a frame did not answer"), "unresolved", id="it may have been there"),
    ],
)
def test_a_gap_before_the_action_may_hide_that_the_contract_already_held(before, verdict):
    key, shown = Text("x").page_query.key, Signal(Found(passages=[Passage([("", "x", "")])]))
    assert verdict_of({"text": "x"}, found={key: shown}, before=Evidence(found={key: before})) == verdict


def test_a_gap_in_abort_if_before_the_action_is_no_proof_of_a_change():
    contract = {"expect": [{"title": "Done"}], "abort_if": [{"text": "Declined"}]}
    before = Evidence(title=Signal("Done"), survey=Signal(Survey(), "cut"))
    assert verdict_of(contract, title="Done", survey=Survey(), before=before) == "unresolved"


@pytest.mark.parametrize(("gap", "verdict"), [(None, "verified"), ("it is cut short", "unresolved")])
def test_n13_abort_if_on_a_log_needs_all_of_it(gap, verdict):
    contract = {"expect": [{"event": "seen"}], "abort_if": [{"event": "refunded"}]}
    assert verdict_of(contract, events=Signal(VALUES["events"], gap)) == verdict
