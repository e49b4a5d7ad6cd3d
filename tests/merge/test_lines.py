import pytest

from vaultsync.merge.lines import merge_lines

JSON = b'{\n"a": 1,\n"b": 1\n}\n'


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        (b"a\nb\n", b"A\nb\n", b"a\nB\n", b"A\nB\n"),
        (b"a\nb\nc\n", b"b\nc\n", b"a\nb\nc\nd\n", b"b\nc\nd\n"),
        (b"a\n", b"a\n*.tmp\n", b"a\n*.bak\n", b"a\n*.bak\n*.tmp\n"),
        (b"a\n", b"a\nx\ny\n", b"a\nx\nz\n", b"a\nx\ny\nz\n"),
        (b"a\n", b"a\nx\ny\n", b"a\ny\n", b"a\nx\ny\n"),
        (b"a\nb\n", b"A\nb\n", b"A\nB\n", b"A\nB\n"),
        (b"a\n", b"A\nx\n", b"a\nx\n", None),
        (b"a\n", b"b\n", b"c\n", None),
        (b"a\nb\n", b"b\n", b"A\nb\n", None),
        (None, b"a\n", b"b\n", None),
        (None, b"a\n", b"a\r\n", b"a\n"),
        (
            JSON,
            JSON.replace(b"1,", b"2,"),
            JSON.replace(b"1\n", b"3\n"),
            b'{\n"a": 2,\n"b": 3\n}\n',
        ),
        (b"[\n]\n", b"[\n1\n]\n", b"[\n2\n]\n", None),
        (JSON, JSON.replace(b"{", b'{\n"c": 1,'), JSON.replace(b",", b',\n"c": 2,'), None),
    ],
)
def test_merge_lines(base, ours, theirs, expected):
    assert merge_lines(base, ours, theirs) == expected == merge_lines(base, theirs, ours)
