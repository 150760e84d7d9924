"""What the agent itself said last, in the APIs' transcripts and under frameworks that write over it."""

import json

import pytest
from support import shared
from support.imports import audited, read, save

ASK = {"role": "user", "content": "Order a mug."}
CLICK = {"type": "computer_call", "call_id": "c", "action": {"type": "click", "x": 4, "y": 9}, "status": "completed"}
SCREEN = {"type": "computer_call_output", "call_id": "c", "output": {"type": "computer_screenshot", "image_url": "x"}}
SEARCH = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "mug"}}


def says(words, **more):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": words}], **more}


def response(name, *output, **more):
    usage = {"input_tokens": 90, "output_tokens": 10, "total_tokens": 100}
    return {"object": "response", "id": name, "model": "small", "output": output, "usage": usage, **more}


def test_a_click_after_the_last_words_makes_them_no_claim(tmp_path):
    save(tmp_path / "replied.json", [ASK, CLICK, SCREEN, says("Ordered.")])
    save(tmp_path / "clicked on.json", [ASK, says("I have ordered it, and will check."), CLICK, SCREEN])
    save(tmp_path / "only clicks.jsonl", [CLICK, SCREEN, CLICK], lines=True)
    save(tmp_path / "cut off.json", [ASK, CLICK, SCREEN, says("Ord", status="incomplete")])
    expected = {
        "replied": "done plain_reply finished unresolved",
        "clicked on": "none none unknown unresolved",
        "only clicks": "none none unknown unresolved",
        "cut off": "none none error unresolved",
    }
    assert audited(tmp_path) == audited(tmp_path, "--finish-tool", "finish") == expected
    runs = read(tmp_path)
    assert (runs["replied"].answer, runs["replied"].steps, runs["clicked on"].answer) == ("Ordered.", 2, None)


def test_responses_that_go_on_from_each_other_are_one_run(tmp_path):
    rows = [
        response("a", CLICK),
        response("b", CLICK, previous_response_id="a"),
        response("c", says("Ordered."), previous_response_id="b"),
        response("d", CLICK),
    ]
    save(tmp_path / "log.jsonl", rows, lines=True)
    assert audited(tmp_path) == {
        "log:1": "done plain_reply finished unresolved",
        "log:4": "none none unknown unresolved",
    }
    assert [(run.model, run.tokens) for run in read(tmp_path).values()] == [("small", 300), ("small", 100)]


def test_a_paused_turn_is_no_claim(tmp_path):
    turn = {"role": "assistant", "content": [{"type": "text", "text": "Done so far."}]}
    save(tmp_path / "on the turn.json", [ASK, turn | {"stop_reason": "pause_turn"}])
    save(tmp_path / "beside it.json", {"messages": [ASK, turn], "stop_reason": "pause_turn"})
    save(tmp_path / "not saved.json", [ASK, turn | {"content": [*turn["content"], SEARCH]}])
    save(tmp_path / "went on.json", [ASK, turn | {"stop_reason": "pause_turn"}, turn | {"stop_reason": "end_turn"}])
    assert audited(tmp_path, "--finish-tool", "finish") == {
        **dict.fromkeys(("on the turn", "beside it", "not saved"), "none none unknown unresolved"),
        "went on": "done plain_reply finished unresolved",
    }
    assert [run.answer for run in read(tmp_path).values()] == [None, None, None, "Done so far."]


def test_cached_tokens_count_and_a_streamed_reply_counts_once(tmp_path):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 90, "output_tokens": 5}
    blocks = [{"role": "assistant", "id": name, "content": "Working.", "usage": usage} for name in "aab"]
    [run] = read(save(tmp_path / "a.json", [ASK, *blocks])).values()
    assert (run.tokens, run.cost) == (200, None)


def done(asked, **result):
    return {"history": [{"model_output": {"action": [{"done": asked}]}, "result": [{"is_done": True, **result}]}]}


SAID = {"text": "It costs 12.", "success": True}


@pytest.mark.parametrize(
    ("history", "claim", "answer"),
    [
        pytest.param(
            done(SAID, success=False, extracted_content="It costs 12.\n\n[Simple judge: it costs 15]"),
            "success",
            "It costs 12.",
            id="overruled by a judge",
        ),
        pytest.param(
            done(SAID, success=True, extracted_content="It costs 12.\n\nAttachments:\n\nnotes.md:\n15 or 18"),
            "success",
            "It costs 12.",
            id="files added to the text",
        ),
        pytest.param(done(SAID, is_done=False, error="Not yet."), "success", "It costs 12.", id="refused by a gate"),
        pytest.param(
            done({"text": "No next action returned by LLM!", "success": False}, success=False),
            "none",
            None,
            id="made up by the framework",
        ),
    ],
)
def test_browser_use_gives_the_models_own_words(tmp_path, history, claim, answer):
    [run] = read(save(tmp_path / "history.json", history)).values()
    assert (run.claim, run.answer) == (claim, answer)


def test_webpagebench_gives_the_claim_from_before_the_judge(tmp_path):
    test = {"test_name": "t", "agent_is_done": True, "success": False, "actual_output": "Added.\n[Simple judge: no]"}
    test["trajectory"] = {"agent": {"summary": {"is_successful": False}}}
    [run] = read(save(tmp_path / "results.json", {"run": {}, "tests": [test]})).values()
    assert (run.claim, run.answer, run.outcome) == ("success", "Added.", "failed")


def test_inspect_gives_the_submitted_answer_whatever_a_solver_made_of_it(tmp_path):
    log = json.loads(shared("inspect-logs/retry.json").read_text())
    before = [run.answer for run in read(shared("inspect-logs/retry.json")).values()]
    for sample in log["samples"]:
        sample["output"]["completion"] = "Tidied up."
    assert any(before)
    assert [run.answer for run in read(save(tmp_path / "log.json", log)).values()] == before
