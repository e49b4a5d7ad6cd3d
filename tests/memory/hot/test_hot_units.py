import datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from vaultsync.memory.hot.destinations import is_instruction, living_file
from vaultsync.memory.hot.hot_edits import (
    as_standalone_item,
    is_private,
    without_units,
)
from vaultsync.memory.hot.hot_file import parse_hot_file
from vaultsync.notes.parse import parse_note
from vaultsync.settings.config import Layout

DAY = datetime.date(2031, 1, 1)


def texts(text):
    return [unit.text for unit in parse_hot_file("MEMORY.md", text).units]


def moved(text, private=False, path="MEMORY.md"):
    return [
        as_standalone_item(unit, DAY, private, Layout())
        for unit in parse_hot_file(path, text).units
    ]


@pytest.mark.parametrize(
    "units",
    [
        ["- Kiln\n  - cone six\n\n  Fires slowly.", "- Wheel"],
        ["A paragraph\nof two lines.", "Another."],
        ["Ports:\n\n| a | b |\n|---|---|\n| 1 | 2 |", "- Wheel"],
        ["| a | b |\n|---|---|", "- Wheel"],
        ["To start it\n\n```sh\n# no heading\n\n§\n- no item\n```", "After."],
        ["1. Wedge\n2. Centre", "After."],
        ["Never:\n- use emoji\n- shout", "- 2030-05-05: Stands alone"],
        ["> A quote\n>\n> in two parts", "After."],
    ],
)
def test_what_belongs_together_is_one_unit(units):
    assert texts("# Memory\n\n" + "\n\n".join(units) + "\n") == units


def test_separators_decide_in_a_hermes_file():
    units = ["Uses zsh.\n\nAnd tmux:\n- with a mouse", "Second"]
    assert texts("\n§\n".join(units)) == units


def test_comments_queries_and_page_tags_are_no_entries():
    text = "#private\n\n<!--\n\n- off\n\n-->\n\n${query[[x]]}\n\n[a]: b.md\n\n- on <!-- why -->\n"
    assert texts(text) == ["- on <!-- why -->"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Memory\n- 2030-02-02: Kiln\n  - six", "- 2030-02-02: Kiln\n  - six"),
        ("* [ ] Order clay ^a1", "* [ ] 2031-01-01: Order clay ^a1"),
        ("## 2030-04-04\n- Kiln", "- 2030-04-04: Kiln"),
        ("## Shed\n### Kiln\n- Six ^a1", "- 2031-01-01: Six (under Shed › Kiln) ^a1"),
        ("# Glazes\nTwo\nlines", "- 2031-01-01: Two\n  lines (under Glazes)"),
        ("**Kiln:**\n- 2030-02-02: Six", "- 2030-02-02: Six (under **Kiln**)"),
        ("Never:\n- shout", "- 2031-01-01: Never:\n  - shout"),
        ("## Ports\n|a|\n|-|\n|1|", "- 2031-01-01: Ports\n\n  |a|\n  |-|\n  |1|"),
        ("```\nls\n```", "- 2031-01-01: From MEMORY\n\n  ```\n  ls\n  ```"),
    ],
)
def test_a_moved_entry_carries_its_date_and_headings(text, expected):
    assert moved(text) == [expected]


BLOCKS = [
    "- item {}",
    "- 2030-01-01: dated {}",
    "- hidden {} #private",
    "- parent\n\t- child {} #private",
    "-   wide {}\n    - child",
    "- [ ] task `{}",
    "- ```\n  code {}\n  ```",
    "1. step {}",
    "Paragraph {}",
    "Lead-in {}:",
    "Hidden {} #private",
    "Hidden lead-in {} #private:",
    "| a | b |\n|---|---|\n| {} | 2 |",
    "| a | b |\n|---|---|\n| {} | #private |",
    "```\ncode {}\n```",
    "    indented {}",
    "> quote {}",
    "## Heading",
    "## Hidden #private",
    "§",
]


@given(
    st.lists(st.tuples(st.sampled_from(BLOCKS), st.sampled_from(["\n", "\n\n"])), max_size=9),
    st.booleans(),
)
@example([("Hidden {} #private:", "\n\n"), ("1. step {}", "\n\n"), ("> quote {}", "\n")], False)
def test_no_move_loses_a_word_or_uncovers_one(blocks, in_private_file):
    text = "# Memory\n\n" + "".join(b.format(f"w{n}x") + gap for n, (b, gap) in enumerate(blocks))
    words = [f"w{n}x" for n in range(len(blocks)) if f"w{n}x" in text]
    file = parse_hot_file("MEMORY.md", text)
    hidden = " ".join(e.text for e in parse_note("", text).entries if e.private)
    for unit in (unit for unit in file.units if not unit.makes_next_private):
        item, rest = (
            as_standalone_item(unit, DAY, in_private_file, Layout()),
            without_units(file, [unit]),
        )
        assert [word for word in words if word not in item + rest] == []
        assert len(parse_hot_file("", item).units) == 1
        assert is_private(item) or not in_private_file
        public = " ".join(
            e.text for note in (item, rest) for e in parse_note("", note).entries if not e.private
        )
        assert [word for word in words if word in hidden and word in public] == []


@pytest.mark.parametrize(
    ("sentence", "standing", "role"),
    [
        ("Never use emoji", True, "preferences"),
        ("In emails, don't sign with a first name", True, "preferences"),
        ("Ask before deleting files on the server", True, "preferences"),
        ("User prefers short answers", True, "preferences"),
        ("Prefers trains to flights", False, "preferences"),
        ("Loves rye bread", False, "preferences"),
        ("Never visited Lisbon", False, "context"),
        ("The backup job failed with a timeout", False, "troubleshooting"),
        ("The NAS is at 10.0.0.12", False, "environment"),
        ("Projects live in ~/src", False, "environment"),
        ("Maya leads the choir", False, "context"),
    ],
)
def test_wording_tells_instructions_and_the_living_file(sentence, standing, role):
    assert is_instruction(sentence, ()) == standing
    assert living_file(sentence, (), Layout()) == f"System/Assistant/{role}.md"


def test_a_heading_outweighs_the_wording():
    assert is_instruction("emoji", ["Never"])
    assert living_file("Maya's is blue", ["Devices"], Layout()).endswith("environment.md")
