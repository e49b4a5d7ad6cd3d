"""Whatever a note holds, its lines stay, and a second run changes nothing."""

from hypothesis import given
from hypothesis import strategies as st

from vaultsync.jobs.morning.note_rows import Row, keys_in, with_rows
from vaultsync.notes.daily import collected_key, collected_key_in, with_collected_mark
from vaultsync.settings.config import Filing

PLACES = [("Tasks", "Work"), ("Tasks", "Personal"), ("Schedule", ""), ("Context", "")]
TYPED = [
    *("", "", "## Tasks", "## Schedule", "# Day", "## Notes", "### Mine", "Schedule\n---", "---"),
    *("Some words", "- [ ] Mine", "1. First", "  - nested", "> quoted", "```\ncode\n```"),
]


def row(item, version):
    key, (section, group) = collected_key("todo", item), PLACES[item % len(PLACES)]
    return Row(key, section, with_collected_mark(f"Item {item} in version {version}", key), group)


ROWS = st.dictionaries(st.integers(0, 9), st.integers(0, 1)).map(
    lambda rows: [row(*pair) for pair in rows.items()]
)
LINES = st.lists(st.sampled_from(TYPED), max_size=10)


def edited(text, rows):
    return with_rows(text, rows, Filing().daily_sections, ("todo-",), ())


@given(LINES, ROWS, ROWS)
def test_typed_lines_stay_and_the_rows_are_there_once(lines, first, second):
    typed = "\n".join(["# 2031-03-20", "", *lines])
    text = edited(edited(typed, first), second)
    left = iter(text.split("\n"))
    assert all(line in left for line in typed.split("\n") if line)
    assert sorted(filter(collected_key_in, text.split("\n"))) == sorted(
        new_row.line for new_row in second
    )
    assert keys_in(text) == {new_row.key for new_row in second} and edited(text, second) == text
