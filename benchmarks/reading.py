"""What a reader gets right, on the model-labelled messages of reading.yaml.

Give MODEL@URL, or nothing for the small model of `scripts/test-integrations reader`, whose environment runs this.
Beside it stands a script that always points at the labelled value: in a right answer that is the best that a model
can do, and in a wrong one mostly the worst. `--script` measures only that, in seconds.
"""

import json
import os
import secrets
import sys
import tempfile
from collections import Counter
from contextlib import nullcontext
from itertools import product
from pathlib import Path

from ruamel.yaml import YAML
from small_model import served

import postcond
from postcond.runs.read_claims import with_claim_read
from postcond.runs.record import RunRecord

CASES = YAML(typ="safe").load(Path(__file__).with_suffix(".yaml"))
DATA = Path(__file__).parents[2] / "shared" / "data"


def answers(model: postcond.Reader | None) -> None:
    for (name, cases), label in product({"first": CASES, "later": CASES["later"]}.items(), ("right", "wrong")):
        tallies = {way: Counter[str]() for way in ("no prompt", "prompt", "model", "script") if model or way != "model"}
        for prompt, expected, message, value in cases[label]:
            pointed = {"claim": "success", "claim_quote": value, "answer": value, "answer_quote": value}
            readers = {"model": model, "script": lambda *_, pointed=pointed: pointed}
            for way, tally in tallies.items():
                given = {"prompt": None if way == "no prompt" else prompt, "reader": readers.get(way)}
                receipt = postcond.check_recording({"expect": [{"answer": expected}]}, answer=message, **given)
                tally[receipt.verdict.value] += 1
                if way in readers and bool(receipt) != (label == "right"):
                    print(f"  {label}, {way}: {receipt.findings[0].observed}", file=sys.stderr)
        for way, tally in tallies.items():
            print(f"{name} set, {label} answers, {way}: {dict(sorted(tally.items()))}", flush=True)


def claims(model: postcond.Reader) -> None:
    talks = json.loads((DATA / "tau-bench/gpt-4o-airline.tasks-0-12.json").read_bytes())
    for label, names in CASES["claims"].items():
        tally = Counter[str]()
        for name in names:
            if isinstance(name, int):
                said = [one for one in talks[name]["traj"] if one.get("content")]
                prompt = next(one["content"] for one in said if one["role"] == "user")
                message = next(one["content"] for one in reversed(said) if one["role"] == "assistant")
            else:
                result = json.loads(next(DATA.glob(f"online-mind2web-browser-use/{name}*/result.json")).read_bytes())
                prompt, message = result["task"], result["final_result_response"]
            record = with_claim_read(RunRecord(answer=message, prompt=prompt), model)
            tally[record.claim.value] += 1
            print(f"  {label}, {name}: {record.reading}", file=sys.stderr)
        print(f"real messages that say {label}: {dict(sorted(tally.items()))}", flush=True)


def main() -> None:
    given = sys.argv[1:]
    if given == ["--script"]:
        answers(None)
        return
    key = "" if given else os.environ.setdefault("POSTCOND_READER_KEY", secrets.token_hex())
    with nullcontext(given[0]) if given else served(key) as address, tempfile.TemporaryDirectory() as cache:
        model = postcond.Reader(address, cache=cache, timeout=120)
        answers(model)
        if DATA.exists():
            claims(model)
        else:
            print("../shared/data is absent, so no claims were read")


if __name__ == "__main__":
    main()
