import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postcond.checks.contradictions import Assignment
from postcond.effects.carrying import carried_by, has_value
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
