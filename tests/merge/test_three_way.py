import pytest

from vaultsync.merge.three_way import merge_by_lines


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
        ("a\nb\nc\n", "b\nc\n", "a\nb\nc\nd\n", "b\nc\nd\n"),
        ("a\n", "a\n*.tmp\n", "a\n*.bak\n", "a\n*.bak\n*.tmp\n"),
        ("a\n", "a\nx\ny\n", "a\nx\nz\n", "a\nx\ny\nz\n"),
        ("a\n", "a\nx\ny\n", "a\ny\n", "a\nx\ny\n"),
        ("a\nb\n", "A\nb\n", "A\nB\n", "A\nB\n"),
        ("a\n", "A\nx\n", "a\nx\n", None),
        ("a\n", "b\n", "c\n", None),
        ("a\nb\n", "b\n", "A\nb\n", None),
    ],
)
def test_clean_merge(base, ours, theirs, expected):
    base, ours, theirs, expected = (
        text and text.split() for text in (base, ours, theirs, expected)
    )
    assert merge_by_lines(base, ours, theirs) == expected == merge_by_lines(base, theirs, ours)
