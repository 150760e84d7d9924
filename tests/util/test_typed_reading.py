import json
from typing import Any

from hypothesis import given
from hypothesis import strategies as st

from postcond._util.decoding import typed_reader, value_of

TEXTS = st.lists(st.sampled_from(['"', "\\", "NaN", "-Infinity", "\ud83d", "\ude00", "ud83d", "é", "-"])).map("".join)
VALUES = st.recursive(TEXTS | st.floats(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8)


@given(VALUES)
def test_typed_and_plain_reading_agree_on_whatever_python_writes(value):
    written = json.dumps(value).encode()
    assert typed_reader(Any)(written) == value_of(written)
