import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultsync.merge.conflict_tags import conflict_lines
from vaultsync.merge.settings_merge import merge_settings
from vaultsync.settings.config import parse_settings


def merged(base, ours, theirs):
    base, ours, theirs = (text and text.encode() for text in (base, ours, theirs))
    data = merge_settings(base, ours or b"", theirs or b"")
    assert data == merge_settings(base, theirs or b"", ours or b"")
    return data.decode()


def test_other_keys_and_comments_stay():
    base = "# mine\nformat: 1\nrecall:\n    memories: 3 # few\n    entities: 2\n"
    text = merged(base, base.replace("3", "5"), base.replace("2", "4") + "model: m\n")
    assert text == base.replace("3", "5").replace("2", "4") + "model: m\n"


def test_the_losing_value_stays_as_a_comment():
    base, ours, theirs = (f"hot:\n  cap: {cap}\n" for cap in (9000, 12000, 8000))
    text = merged(base, ours, theirs)
    assert text == ours + "# #conflict Another device had: hot.cap: 8000\n"
    assert conflict_lines("vaultsync.yaml", text) == [3]
    assert merged(base, text, theirs) == text


@pytest.mark.parametrize(
    ("key", "base", "ours", "theirs", "expected"),
    [
        ("private", "[A]", "[A, B]", "[C]", {"A", "B", "C"}),
        ("private", None, "My Diary", "B", {"My Diary", "B"}),
        ("shared_folders", None, "[A, B]", "[B/Sub, C]", {"B/Sub"}),
        ("shared_folders", "[A]", "[]", "[A, B]", set()),
    ],
)
def test_the_more_private_outcome_wins(key, base, ours, theirs, expected):
    text = merged(*(value and f"privacy:\n  {key}: {value}\n" for value in (base, ours, theirs)))
    assert set(getattr(parse_settings(text).privacy, key)) == expected
    assert bool(conflict_lines("vaultsync.yaml", text)) == (key == "shared_folders")


def test_the_stricter_rule_wins():
    text = merged(None, "rules:\n  secrets: off\n", "rules:\n  secrets: error\n")
    assert parse_settings(text).rules.secrets == "error"


def test_a_broken_side_becomes_comments():
    text = merged("format: 1\n", "format: 1\nmodel: [m\n", "format: 1\nhot:\n  cap: 5\n")
    assert text == "format: 1\nhot:\n  cap: 5\n# #conflict Another device had: model: [m\n"


def test_a_broken_privacy_setting_shares_nothing():
    text = merged("format: 1\n", "format: 1\nprivacy:\n  private: [Diary\n", "model: m\n")
    assert parse_settings(text).privacy.shared_folders == ()
    assert "private: [Diary" in text


PARTS = [
    *("format: 1\n", "model: a\n", "model: b # c\n", "model: [\n", "# note\n", "\n", "hot: 3\n"),
    *("hot:\n  cap: 5\n", "hot: {cap: 6}\n", "hot:\n", "exclude: a\n", "exclude:\n- b\n", "- x\n"),
    *("privacy:\n    private: [A]\n", "privacy:\n  shared_folders: B\n", "x: &k 1\ny: *k\n"),
]
FILES = st.lists(st.sampled_from(PARTS), max_size=4).map("".join)


@given(FILES, FILES, FILES)
def test_the_result_always_parses(base, ours, theirs):
    assert parse_settings(merged(base, ours, theirs)).format == 1
