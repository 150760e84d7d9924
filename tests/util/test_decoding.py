import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postcond._util.decoding import body_text, table_encoding, text_of, value_of

TEXTS = st.text(st.characters(exclude_categories=("Cs", "Cc"), exclude_characters="\ufeff\ufffe"), min_size=1)
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@given(TEXTS)
def test_short_utf8_is_never_misread(text):
    assert text_of(text.encode()) == text
    assert table_encoding(text.encode(), None) == "utf-8"


@given(TEXTS, st.sampled_from(UNICODE), st.booleans())
def test_json_is_read_in_every_unicode_encoding(text, encoding, is_escaped):
    value = {"text": text, "inner": json.dumps([text])}
    assert value_of(json.dumps(value, ensure_ascii=is_escaped).encode(encoding)) == value


@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "\\", "u", "d83d", "é"])).map("".join))
def test_half_a_surrogate_pair_is_replaced_and_nothing_else(text):
    assert value_of(json.dumps(text)) == text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def test_nan_stays_text():
    assert value_of(b"[NaN, -Infinity, 1.5]") == ["NaN", "-Infinity", 1.5]


@pytest.mark.parametrize("content", [b"", b"{", b"1 2", b'"caf\xe9"', b"[" * 66 + b"]" * 66, b"[" * 100_000], ids=len)
def test_anything_else_is_refused(content):
    with pytest.raises(ValueError, match=r"Expecting|Extra data|decode|nested"):
        value_of(content)


@pytest.mark.parametrize(
    ("saved", "given", "text"),
    [
        ("cp1252", None, "model\nCafé – €5"),
        ("cp1251", "windows-1251", "model\nПривет"),
        ("utf-16-be", None, "model\nCafé"),
        pytest.param("utf-16", "cp1251", "model\nCafé", id="a mark wins over the option"),
    ],
)
def test_a_table_in_another_encoding(saved, given, text):
    content = text.encode(saved)
    assert content.decode(table_encoding(content, given)).removeprefix("\ufeff") == text


@pytest.mark.parametrize(("saved", "charset"), [("cp1252", "ISO-8859-1"), ("utf-8", ""), ("utf-8-sig", "nonsense")])
def test_a_body_is_read_as_a_browser_reads_it(saved, charset):
    assert body_text("Café €5".encode(saved), charset) == "Café €5"
