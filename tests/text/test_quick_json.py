import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfevod.text import quick_json

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(VALUES, st.booleans())
def test_it_writes_and_reads_what_json_does(value, choice):
    assert quick_json.dumps(value, sort_keys=choice) == json.dumps(value, sort_keys=choice)
    text = json.dumps(value, ensure_ascii=choice)
    assert quick_json.loads(text) == quick_json.loads(text.encode()) == value
    assert quick_json.first_value(f"{text} and more") == (value, len(text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("text", ['{"说": 1}', ' \n{"说": 1}\r\n'])
def test_it_reads_what_any_shell_pipes_in(text, encoding):
    assert quick_json.loads(text.encode(encoding)) == {"说": 1}


@pytest.mark.parametrize("text", ["", "{", '{"a" 1}', '{"a": }', '"\x01"', "[1] 2"])
def test_a_fault_is_a_value_error_even_before_json_is_loaded(text):
    script = f"from selfevod.text import quick_json; quick_json.loads({text!r})"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("json.decoder.JSONDecodeError")
