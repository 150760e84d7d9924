import json

from inspect_ai import Task
from inspect_ai import eval as evaluate
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from support import cli
from support.docs import example

from postcond.gates.inspect import contract_scorer
from postcond.live.watching import visit


def run(task, answers, tmp_path):
    outputs = [ModelOutput.from_content("mockllm/model", answer) for answer in answers]
    for output in outputs:
        output.usage = ModelUsage()  # or it would download a tokeniser
    model = get_model("mockllm/model", custom_outputs=outputs, memoize=False)
    [log] = evaluate(task, model, log_dir=str(tmp_path / "logs"), display="none", max_samples=1, ctl_server=False)
    return log


def test_the_how_to_keeps_unresolved_apart_from_incorrect(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    checks = [{"event": {"name": "add", "where": {"item": "${item}"}}}, {"answer": {"money": 12.5}}]
    (tmp_path / "basket.yaml").write_text(json.dumps({"postcond": 1, "expect": checks}))
    for item in ("mug", "jug"):
        (tmp_path / f"{item}.jsonl").write_text('{"name": "add", "data": {"item": "mug"}}')
    log = run(example("docs/inspect.md", "python").run()["task"], ["$12.50"] * 3, tmp_path)
    scores = [next(iter(sample.scores.values())) for sample in log.samples]
    assert [score.metadata["verdict"] for score in scores] == ["verified", "failed", "unresolved"]
    assert (log.results.scores[0].metrics["accuracy"].value, log.results.scores[0].unscored_samples) == (0.5, 1)
    total = json.loads(cli("audit", tmp_path / "logs", "--json").stdout)["total"]
    assert [total[verdict] for verdict in ("verified", "failed", "unresolved")] == [1, 1, 1]


def test_a_live_browser(chromium, site, order, tmp_path):
    visit(chromium.endpoint, f"{site.url}/orders/42", {"expect": [{"heading": "Sign in"}]}).require()
    samples = [
        Sample("Show my order."),
        Sample("Show the login.", metadata={"contract": {"expect": [{"url": "/login"}]}}),
    ]
    log = run(Task(samples, scorer=contract_scorer(order, chromium.endpoint)), ["Done."] * 2, tmp_path)
    wrong, right = (next(iter(sample.scores.values())) for sample in log.samples)
    assert (wrong.value, right.value, "login needed" in wrong.explanation) == ("I", "C", True)
