import pytest

from vaultsync.config import Hot, Rules, Settings
from vaultsync.rules import Change, judge

SOUND, BROKEN = "---\na: 1\n---\n", "---\na: 1\nb: c: d\n---\n"


def findings(before, after):
    change = Change(
        after,
        lambda path: before.get(path, ""),
        Settings(hot=Hot(cap=10), rules=Rules(filing="off", dated="off")),
    )
    return [(found.rule, found.path, found.line) for found in judge(change)]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (SOUND, BROKEN, [("frontmatter", "a.md", 3)]),
        ("", BROKEN, [("frontmatter", "a.md", 3)]),
        (BROKEN, BROKEN + "More.\n", []),
        (BROKEN, SOUND, []),
        ("", "Hull\n=======\n", []),
    ],
)
def test_only_newly_broken_frontmatter_is_a_finding(before, after, expected):
    assert findings({"a.md": before}, {"a.md": after}) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"USER.md": "x" * 6}, {"NOW.md": "a\nb\n"}, []),
        ({"USER.md": "x" * 7}, {"NOW.md": "a\nb\n"}, [("hot-cap", "NOW.md", 2)]),
        ({"MEMORY.md": "x" * 30}, {"MEMORY.md": "x" * 20}, []),
        ({"MEMORY.md": "x" * 30}, {"Other.md": "x" * 40}, []),
    ],
)
def test_hot_memory_may_not_grow_past_its_cap(before, after, expected):
    assert findings(before, after) == expected
