import json
from contextlib import nullcontext, suppress

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.judging import verdict_of

import postcond
from postcond.checks import Element, Heading, Not, Text, Url
from postcond.contract import schema
from postcond.contract.loading import from_document, from_tree
from postcond.contract.syntax import parse_tree

HEAD = "postcond: 1\nexpect:\n"
ORDER = f"""{HEAD}  - url: /orders/${{order}}
  - heading: Café
  - element: {{role: button, enabled: true}}
  - not: {{text: Sign in}}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, name="c.yaml", encoding="utf-8", **params):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return postcond.load(tmp_path / name, params)

    return load


def test_yaml_json_and_python_give_one_contract(load):
    built = postcond.Contract(
        [Url("/orders/42"), Heading("Café"), Element("button", enabled=True), Not(Text("Sign in"))]
    )
    loaded = load(ORDER, order=42)
    assert loaded == built == load(json.dumps(built.document, indent="\t"), "c.json")
    assert loaded.sha256 == built.sha256 != load(ORDER, order=43).sha256
    assert [check.line for check in loaded.expect] == [3, 4, 5, 6]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_files_as_windows_saves_them(load, encoding):
    assert load(ORDER.replace("\n", "\r\n"), encoding=encoding, order=1) == load(ORDER, order=1)


@pytest.mark.parametrize("typed", ["007", "1.10", "1e3", "no", "null", "true", "2026-01-31", "12:30", "0x1F"])
def test_text_keeps_what_was_typed(load, typed):
    assert load(f"{HEAD}- heading: {typed}").expect[0].name == typed


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        pytest.param("postcond: 1\nexpect: []", 2, "an empty list proves nothing", id="G1"),
        (f"{HEAD}- any: []", 3, "an empty list proves nothing"),
        (f"{HEAD}- url: /\n- haeding: x", 4, "unknown check 'haeding'; did you mean 'heading'?"),
        (f"{HEAD}- element:\n    role: button\n    enabeld: true", 5, "did you mean 'enabled'?"),
        (f"{HEAD}- element: {{role: buton}}", 3, "did you mean 'button'?"),
        (f"{HEAD}- title: {{$patern: x}}", 3, "did you mean '$pattern'?"),
        (f"{HEAD}- heading: Order #42", 3, "write 'Order #42' in quotes"),
        (f"{HEAD}- request: {{url: /orders/${{id}}}}", 3, "needs quotes inside braces"),
        (f"{HEAD}- url: /orders/${{id}}", 3, "the parameter 'id' is not set"),
        (f"{HEAD}- text: a\n  url: /", 4, "start each check with its own dash"),
        (f"{HEAD}- text: a\nexpect: []", 4, "is here twice"),
        (f"{HEAD}- text: ' '", 3, "would match anything"),
        (f"{HEAD}- url: shop.test/orders", 3, "neither a path nor a whole URL"),
        (f"{HEAD}- title: {{$pattern: '('}}", 3, "not a valid pattern"),
        (f"{HEAD}- title: {{$pattern: '((a{{999}}){{999}}){{999}}'}}", 3, "repeats too much"),
        (f"{HEAD}- text: !!python/object:os.system x", 3, "as a tag"),
        (f"{HEAD}\t- text: a", 3, "indent with spaces"),
        (f"```yaml\n{HEAD}- text: a\n```", 1, "take out the ``` lines"),
        ("postcond:\xa01\nexpect: []", 2, "no-break space"),
        ("postcond: 2\nexpect: [{new: 1}]", 1, "upgrade postcond"),
        ("expect: [{text: a}]", 1, "start the file with `postcond: 1`"),
        pytest.param(HEAD + "- " + "{not: " * 50 + "}" * 50, 3, "more than 40 levels", id="too deep"),
        pytest.param(HEAD + "- &a {text: a}\n" + "- *a\n" * 101, 104, "at most 100 aliases", id="too many aliases"),
        pytest.param(
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)),
            6,
            "more than 50000 values",
            id="a billion laughs",
        ),
        pytest.param(HEAD + "#" * 300_000, None, "larger than the limit of 256 KiB", id="too large"),
    ],
)
def test_a_bad_contract_is_refused_with_file_line_and_cause(load, tmp_path, text, line, cause):
    with pytest.raises(postcond.ContractError) as refusal:
        load(text)
    assert str(refusal.value).startswith(f"{tmp_path / 'c.yaml'}{f':{line}' if line else ''}: ")
    assert cause in str(refusal.value)


@given(st.text(".*\\$+(){}a", min_size=1, max_size=6))
def test_a_parameter_never_becomes_a_pattern_or_another_parameter(value):
    contract = postcond.load({"expect": [{"title": {"$pattern": "x${p}"}}]}, {"p": value})
    assert verdict_of(contract, title=f"x{value}") == "verified"
    assert verdict_of(contract, title="xb") == "failed"
    assert from_document(contract.document) == contract


PIECES = ["- ", "text", "url", "not", "element", "role", "request", "body", "$eq", "a", "/", "1", ": ", "\n", "  "]


@given(st.lists(st.sampled_from([*PIECES, *"{}[],'\"#&*!|", "${a}"]), max_size=14))
def test_any_text_is_refused_clearly_or_stored_without_loss(pieces):
    with suppress(postcond.ContractError):
        contract = from_tree(parse_tree(f"{HEAD}- text: {''.join(pieces)}"), {"a": 1})
        assert from_document(contract.document) == contract


@pytest.mark.parametrize(
    ("check", "is_valid"),
    [
        ({"element": {"role": "row", "count": {"$min": 1}, "within": {"role": "table"}}}, True),
        ({"request": {"url": "/a", "status": "${status}", "body": {"a": [{"$one_of": [1, None]}]}}}, True),
        ({"haeding": "x"}, False),
        ({"element": {"role": "buton"}}, False),
        ({"all": []}, False),
    ],
)
def test_the_schema_agrees_with_the_loader(check, is_valid):
    jsonschema.Draft202012Validator.check_schema(schema())
    assert jsonschema.Draft202012Validator(schema()).is_valid({"postcond": 1, "expect": [check]}) == is_valid
    with nullcontext() if is_valid else pytest.raises(postcond.ContractError):
        postcond.load({"expect": [check]}, {"status": 200})
