import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postcond._util.text import normalise
from postcond.checks.contradictions import Assignment
from postcond.effects.carrying import carried_by, has_value
from postcond.effects.undoing import overrides
from postcond.evidence import Body, SeenRequest


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("status=PAID", "Paid", True),
        ("unpaid", "Paid", False),
        ("RE-170", "RE-17", False),
        ("48.9", "48,90 €", True),
        ("1.775,00 €", "1775", True),
        ("489", "48.9", False),
        ("2027-03-14T00:00:00+01:00", "14.03.2027", True),
        ("2027-03-20", "14 March 2027", False),
        ("東倉庫の棚卸しを更新", "棚卸し", True),
        ("倉庫12", "倉庫1", False),
    ],
)
def test_a_value_in_a_text(text, value, expected):
    assert has_value(text, value) is expected


ENCODINGS = [str, quote, lambda text: json.dumps({"a": [text]}), lambda text: f"<p>{text}</p>"]
ENCODINGS += [lambda text: base64.b64encode(f"note: {text}".encode()).decode()]


@given(st.lists(st.text("abcäöяд", min_size=2, max_size=8), min_size=1, max_size=4), st.sampled_from(ENCODINGS))
def test_a_text_is_found_in_any_encoding_and_no_other_is(words, encode):
    value = " ".join(words)
    request = SeenRequest("POST", "http://site/", body=Body("json", {"field": encode(value)}))
    assert carried_by(request, [value, f"{value} z"]) == [value]


@pytest.mark.parametrize(
    ("task", "quoted"),
    [
        ("Don't touch the clerk's list; rename 'A b' to \"C\".", ("A b", "C")),
        ("Setze „Rechnung 7“ auf »Bezahlt«", ("Rechnung 7", "Bezahlt")),
        ("Удали «Счёт 7», а「東倉庫」оставь", ("Счёт 7", "東倉庫")),
        ('Say "Hello." and "…"', ("Hello",)),
    ],
)
def test_what_a_task_quotes(task, quoted):
    assert Assignment(task).sought == quoted


@given(st.text(min_size=1).map(normalise).filter(bool) | st.sampled_from(["SKU123", "10.0.0.1", "4111 1111", "1.2.3"]))
def test_a_value_is_in_itself(value):
    assert has_value(value, value)


def test_a_password_in_a_task_is_not_one_of_its_values():
    assert Assignment('Log in with the password "hunter2" and add "Jug".').sought == ("Jug",)


def write(line, **body):
    method, path = line.split()
    return SeenRequest(method, f"http://site{path}", body=Body("json", body))


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        (write("PUT /items/1", a=1), write("PUT /items/1", a=2), "yes"),
        (write("POST /edit?id=1"), write("POST /edit?id=2"), "no"),
        (write("POST /edit", id=1), write("POST /edit", id=2), "no"),
        (write("POST /edit", id=1, status_id=1), write("POST /edit", id=1, status_id=2), "yes"),
        (write("POST /items/1/pay"), write("POST /items/1/reopen"), "maybe"),
        (write("POST /items"), write("DELETE /items/9"), "maybe"),
        (write("DELETE /items/9"), write("POST /items"), "maybe"),
        (write("PUT /items/1"), write("POST /views"), "no"),
    ],
)
def test_whether_a_later_write_overrides_one(earlier, later, expected):
    assert overrides(later, earlier) == expected
