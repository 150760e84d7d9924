"""Commands and their flags, the keys of a contract, and the keys of what commands print and store."""

import json
import re
import shutil
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path

from postcond.cli.common import Parser
from postcond.gates import RunRecord
from support import ROOT, cli
from support.drivers import free_port
from support.site import Site

_OLDEST_FILES = ROOT / "tests" / "formats" / "v1"
_DATA = {"contract.document", "evidence.found", "evidence.replies", "evidence.sealed", "evidence.missing"}
"""What lies under these is keyed by the input, not by us."""


class _Recorded(Parser):
    def __init__(self, name):
        self.declared = []
        super().__init__(name, "")

    def add_argument(self, *names, **options):
        self.declared.append(super().add_argument(*names, **options))
        return self.declared[-1]


def flags():
    for name in re.findall(r"^  (\w+) ", cli("--help").stdout, re.M):
        import_module(f"postcond.cli.{name}").declare(parser := _Recorded(name))
        command = f"postcond {name}"
        places = [one for one in parser.declared if not one.option_strings]
        needed = [one.option_strings[-1] for one in parser.declared if one.option_strings and one.required]
        needed += [f"argument-{place}" for place, one in enumerate(places, 1) if one.nargs not in ("?", "*")]
        yield f"{command} needs only: {' '.join(needed)}".strip()
        for place, one in enumerate(places, 1):
            yield f"{command} takes an argument {place}"
            yield from [f"{command} takes its argument {place} many times"] * (one.nargs in ("+", "*"))
        for one in parser.declared:
            for flag in one.option_strings:
                yield f"{command} {flag} takes {'no' if one.nargs == 0 else 'a'} value"
                yield from (f"{command} {flag} takes {choice}" for choice in one.choices or ())
                if one.default == []:
                    yield f"{command} {flag} can be repeated"
                elif one.default and one.nargs != 0:
                    yield f"{command} {flag} has the default {one.default}"


def contract_keys():
    """From the JSON Schema. A definition's name is ours to change, so each is described where it is first reached."""
    schema = json.loads(cli("schema", "--json").stdout)

    def keys(node, path, inside):
        # Checks nest without end, so those under `expect` speak for all.
        if (name := node.get("$ref", "").rpartition("/")[2]) and name not in inside:
            yield from keys(schema["$defs"][name], path, {*inside, name})
        for key, part in node.get("properties", {}).items():
            yield f"{path}.{key}"
            if key not in ("abort_if", "within", "$not", "$one_of", "$eq"):
                yield from keys(part, f"{path}.{key}", inside)
        yield from (f"{path} takes {json.dumps(value)}" for value in node.get("enum", ()))
        parts = [node.get("items"), *node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())]
        for part in parts:
            if isinstance(part, dict):
                yield from keys(part, path, inside)

    return keys(schema, "contract", set())


def json_keys(name, value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from json_keys(name, item, path)
    elif isinstance(value, dict) and path.replace("before.", "") not in _DATA:
        for key, item in value.items():
            yield f"{name} has {path}.{key}".replace(" has .", " has ")
            yield from json_keys(name, item, f"{path}.{key}".lstrip("."))


def _printed(folder, command, **options):
    done = cli(*command.split(), cwd=folder, **options)
    assert done.stdout, f"postcond {command}: {done.stderr}"
    return json.loads(done.stdout)


def _rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def output_keys():
    with tempfile.TemporaryDirectory() as temporary:
        folder = shutil.copytree(_OLDEST_FILES, Path(temporary) / "files")
        (folder / "weak.yaml").write_text("postcond: 1\nexpect: [{selector: h1}]")
        (folder / "runs.csv").write_text(_TWO_SYSTEMS)
        commands = {
            "check --json": "check --from-receipt failed.json --json",
            "show --json": "show verified.json --json",
            "lint --json": "lint weak.yaml --json",
            "grade --json": "grade task.yaml runs -o graded.jsonl --workers 1 --model small --framework mine --json",
            "audit --json": "audit records.jsonl runs.csv --by model --estimate --json",
            "compare --json": "compare runs.csv --by model --json",
            "an error with --json": "show absent.json --json",
        }
        for name, command in commands.items():
            yield from json_keys(name, _printed(folder, command))
        yield from json_keys("a graded run's record", _rows(folder / "graded.jsonl"))
        hook = f"hook weak.yaml --cdp http://127.0.0.1:{free_port()} --timeout 0"
        stop = json.dumps({"event_type": "Stop", "session_id": folder.parent.name})
        yield from json_keys("hook", _printed(folder, hook, input=stop))
        for line in (folder / "records.jsonl").read_bytes().splitlines():
            yield from json_keys("a run record", json.loads(RunRecord.from_line(line).to_line()))


_TWO_SYSTEMS = "task,model,framework,variant_of,claim,outcome\n" + "".join(
    f"{task},{model},{framework},{task[:1] if task[1:] else ''},{claim},{outcome}\n"
    for model in ("one", "other")
    for framework in ("mine", "theirs")
    for task, claim, outcome in [
        ("a", "success", "verified"),
        ("a2", "success", "failed" if model == "one" else "verified"),
        ("b", "failure", "verified"),
        ("c", "success", "unresolved"),
    ]
)

_PAGE = """<title>Order 42</title><main><h1>Order confirmed</h1><p>Blue mug</p><button>Track order</button>
<label>Note <input value=Soon></label></main><script>console.log("placed"); localStorage.order = 42</script>"""
_EVERY_SIGNAL = [
    *({"url": "/orders/42"}, {"status": 200}, {"heading": "Order confirmed"}, {"text": "Red mug"}),
    *({"cookie": "session"}, {"storage": "order"}, {"console": "placed"}, {"request": "/orders/42"}),
    *({"element": {"role": "textbox", "name": "Note", "value": "Soon"}}, {"http": "/orders/42"}),
]


def browser_output_keys():
    with tempfile.TemporaryDirectory() as temporary, closing(Site()) as site:
        folder, url = Path(temporary), site.page("/orders/42", _PAGE, headers={"Set-Cookie": "session=1"})
        (folder / "c.json").write_text(json.dumps({"postcond": 1, "site": site.url, "expect": _EVERY_SIGNAL}))
        receipt = _printed(folder, f"check c.json --open {url} --timeout 0.2 --screenshot --json")
        yield from json_keys("a live receipt", receipt)
        learned = _printed(folder, f"learn --open {url} --json")
        yield from json_keys("learn --json", dict.fromkeys(learned))
        yield from json_keys("a refusal of learn --json", _printed(folder, f"learn --open {site.url}/absent --json"))
        pages = _printed(folder, "demo --json")["pages"]
        yield from json_keys("demo --json", {"pages": list(map(dict.fromkeys, pages))})
        run = "run arena --agent postcond.arena.agents:idle --task books-total --keep kept -o runs.jsonl --json"
        yield from json_keys("run --json", _printed(folder, run))
        yield from json_keys("the runner's record", _rows(folder / "runs.jsonl"))
        [kept] = folder.glob("kept/**/run.json")
        yield from json_keys("a kept run.json", json.loads(kept.read_bytes()))
        yield from (f"a kept run has the file {path.name}" for path in kept.parent.iterdir())
