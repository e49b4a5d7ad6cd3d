import json
from pathlib import Path

import json5
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaultsync import VaultError
from vaultsync.install.json_edits import values_in, with_values

KEYS = st.sampled_from(["a", "b", "c", "// d", 'e"', "ü"])
VALUES = st.recursive(
    st.none() | st.integers(2, 9) | st.text("/*,}'\"\\\n x", max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=4)
LAYOUTS = st.sampled_from([None, 2, 4, "\t"])


@settings(max_examples=300)
@given(OBJECTS, OBJECTS, LAYOUTS)
def test_json_stays_json(old, new, indent):
    assert json.loads(with_values(json.dumps(old, indent=indent), new)) == new


@given(OBJECTS, OBJECTS)
def test_json5_with_a_comment_on_every_line(old, new):
    text = json5.dumps(old, indent=2, trailing_commas=True).replace("\n", " // it's {so},\n")
    assert json5.loads(with_values(text, new)) == new


@given(OBJECTS, VALUES, LAYOUTS)
def test_what_was_added_comes_out_without_a_trace(old, value, indent):
    text = json.dumps(old, indent=indent)
    assert with_values(with_values(text, old | {"added": value}), old) == text


def test_comments_and_layout_stay():
    text = "// mine\n{\n    model: 'small', /* cheap */\n    ports: [1, 0x2], // open\n}\n"
    edited = with_values(text, {"model": "small", "ports": [1, 2, 3], "mcp": {"on": True}})
    assert edited == (
        "// mine\n{\n    model: 'small', /* cheap */\n    ports: [1, 0x2, 3], // open\n"
        '    "mcp": {\n        "on": true\n    },\n}\n'
    )
    assert with_values(edited, json5.loads(text)) == text


@pytest.mark.parametrize("text", ["", "\n", "// nothing yet"])
def test_a_file_with_no_values(text):
    assert values_in(Path("x.json"), text, strict=False) == {}
    edited = with_values(text, {"a": 1})
    assert edited.startswith(text) and json5.loads(edited) == {"a": 1}


def test_of_a_repeated_key_the_last_is_edited():
    assert with_values('{"a": 1, "a": 2}', {"a": 3}) == '{"a": 1, "a": 3}'
    assert with_values('{"a": 1, "a": 2}', {}) == "{}"


@pytest.mark.parametrize("strict", [True, False])
def test_a_broken_file_is_named_with_its_line(strict):
    with pytest.raises(VaultError, match=r"x\.json is not valid JSON.*line 3"):
        values_in(Path("x.json"), '{\n"a": 1\n"b": 2}', strict=strict)
