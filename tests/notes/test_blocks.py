import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaultsync import limits
from vaultsync.notes.blocks import read_blocks


def outline(text):
    return [(b.kind, b.line, b.end_line, b.text) for b in read_blocks(text.split("\n"))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("\n\nOne\ntwo\n\nThree", [("paragraph", 3, 4, "One\ntwo"), ("paragraph", 6, 6, "Three")]),
        ("- oar\n- oar\n- oar", [("item", n, n, "oar") for n in (1, 2, 3)]),
        ("- oar\n  blade\n- keel", [("item", 1, 2, "oar\n  blade"), ("item", 3, 3, "keel")]),
        ("1. rig\n\t- jib", [("item", 1, 1, "rig"), ("item", 2, 2, "jib")]),
        ("- oar\n- - -\n- keel", [("item", 1, 1, "oar"), ("item", 3, 3, "keel")]),
        ("-\n- keel", [("item", 2, 2, "keel")]),
        ("- 1984.", [("paragraph", 1, 1, "1984.")]),
        ("## Hull ##\n# C#", [("heading", 1, 1, "Hull"), ("heading", 2, 2, "C#")]),
        ("Hull\n=======\nTar", [("heading", 1, 2, "Hull"), ("paragraph", 3, 3, "Tar")]),
        ("```\n# no\n\n- no\n```", [("code", 1, 5, "```\n# no\n\n- no\n```")]),
        ("~~~\nopen\n", [("code", 1, 2, "~~~\nopen")]),
        ("```\na\n§\n```", [("code", 1, 4, "```\na\n§\n```")]),
        ("> # Fog\n- # oar", [("paragraph", 1, 1, "# Fog"), ("item", 2, 2, "# oar")]),
        ("> Fog\n- oar", [("paragraph", 1, 1, "Fog"), ("item", 2, 2, "oar")]),
        (
            "Tide\n> Fog\n2. oar",
            [("paragraph", 1, 1, "Tide"), ("paragraph", 2, 2, "Fog"), ("item", 3, 3, "oar")],
        ),
        (
            "Stock\n| a | b |\n|---|:-:|\n| 1 | 2 |",
            [("paragraph", 1, 1, "Stock"), ("row", 2, 2, "| a | b |"), ("row", 4, 4, "| 1 | 2 |")],
        ),
        ("<div>\nTar\n</div>", [("paragraph", 1, 3, "<div>\nTar\n</div>")]),
        ("Fog\n§\nTide", [("paragraph", 1, 1, "Fog"), ("paragraph", 3, 3, "Tide")]),
    ],
)
def test_blocks_keep_their_lines(text, expected):
    assert outline(text) == expected


def test_children_know_their_item():
    blocks = read_blocks(["- rig", "  - jib", "    - sheet", "", "  Checked.", "- hull"])
    assert [block.parent for block in blocks] == [0, 1, 2, 1, 0]


@pytest.mark.parametrize("marker", ["# ", "- ", "> ", ""])
def test_a_long_line_is_kept_whole(marker):
    words = "rope " * 5000 + "end"
    assert [block.text for block in read_blocks([marker + words])] == [words]


@pytest.mark.parametrize(
    "text",
    [
        "- oar\n> fog\n" * 1500,
        ">" * 5000 + " fog",
        "- > " * 2000 + "fog",
        "".join("  " * depth + "- fog\n" for depth in range(200)),
    ],
    ids=["list and quote in turn", "quotes", "lists in quotes", "deep list"],
)
def test_depth_is_bounded_and_loses_no_word(text):
    assert sum(block[3].count("fog") for block in outline(text)) == text.count("fog")


@pytest.mark.parametrize("text", ["\n" + "- oar\n" * 30, "\n" + "- - - - oar\n" * 9])
def test_past_the_line_limit_a_note_is_one_block(monkeypatch, text):
    monkeypatch.setattr(limits, "NOTE_LINES", 20)
    assert outline(text) == [("paragraph", 2, text.count("\n"), text.strip())]


STARTS = ["", "", " ", "  ", "    ", "\t", "- ", "* ", "1. ", "2) ", "> ", ">", "# "]
ENDS = ["", "", "oar", "a b", "---", "===", "```", "~~~", "|a|", "|-|", "-", "#", "§", "<p>", "é"]
LINES = st.tuples(st.lists(st.sampled_from(STARTS), max_size=3).map("".join), st.sampled_from(ENDS))


@settings(max_examples=300)
@given(st.lists(LINES.map("".join), max_size=12))
def test_every_word_lies_in_one_block_verbatim(lines):
    blocks = read_blocks(lines)
    covered = [n for block in blocks for n in range(block.line, block.end_line + 1)]
    assert covered == sorted(set(covered))
    for block in blocks:
        assert block.text in "\n".join(lines[block.line - 1 : block.end_line])
    words = re.compile("[a-zé]+")
    assert words.findall(" ".join(b.text for b in blocks)) == words.findall(" ".join(lines))
