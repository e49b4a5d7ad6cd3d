"""Named scenarios: the base, two sides and the result. Each is merged both ways round."""

import pytest

from vaultsync.merge.conflict_tags import conflict_lines
from vaultsync.merge.note_merge import merge_text
from vaultsync.notes.parse import parse_note

DAY = "# 2032-05-04\n\n## Tasks\n\n{}## Log\n\n{}## Wins\n"
HEAD = "| Part | Count |\n|---|---|\n"
LABEL = "The block below: #conflict\n"

CLEAN = {
    "appends": ("- a\n", "- a\n- b\n", "- a\n- c\n", "- a\n- b\n- c\n"),
    "appends in their own sections": (
        DAY.format("", ""),
        DAY.format("- [ ] oil\n\n", "- rain\n\n"),
        DAY.format("", "- sun\n\n") + "\n- won\n",
        DAY.format("- [ ] oil\n\n", "- rain\n- sun\n\n") + "\n- won\n",
    ),
    "both created today's note": (
        None,
        DAY.format("- [ ] oil\n\n", "- rain\n\n"),
        DAY.format("", "- sun\n\n"),
        DAY.format("- [ ] oil\n\n", "- rain\n- sun\n\n"),
    ),
    "only one wrote a title": (
        None,
        "# Day\n\n## Log\n\n- a\n",
        "## Log\n\n- b\n",
        "# Day\n\n## Log\n\n- a\n- b\n",
    ),
    "one template, one tick": (None, "- [ ] oil\n- a\n", "- [x] oil\n", "- [x] oil\n- a\n"),
    "empty template items": (None, "- [ ]\n- a\n", "- [ ]\n- b\n", "- [ ]\n- a\n- b\n"),
    "timed lines interleave": (
        "",
        "- 09:00 a\n- 11:00 c\n",
        "- 10:00 b\n",
        "- 09:00 a\n- 10:00 b\n- 11:00 c\n",
    ),
    "an append stays above a new section": (
        "- z\n",
        "- z\n- y\n",
        "- z\n\n## A\n",
        "- z\n- y\n\n## A\n",
    ),
    "a child stays with its parent": ("- p\n", "- p\n  - z\n", "- p\n- a\n", "- p\n  - z\n- a\n"),
    "a child follows a parent that was indented": (
        "- a\n- p\n",
        "- a\n  - p\n",
        "- a\n- p\n  - c\n",
        "- a\n  - p\n    - c\n",
    ),
    "children follow a change of indentation": (
        "- p\n  - a\n",
        "- p\n    - a\n",
        "- p\n  - a\n  - b\n",
        "- p\n    - a\n    - b\n",
    ),
    "paragraphs stay apart": ("A.\n", "A.\n\nB.\n", "A.\n\nC.\n", "A.\n\nB.\n\nC.\n"),
    "a paragraph goes on": ("A.\n", "A.\nZ.\n", "A.\n\nC.\n", "A.\nZ.\n\nC.\n"),
    "loose lists stay loose": ("- a\n", "- a\n\n- b\n", "- a\n\n- c\n", "- a\n\n- b\n\n- c\n"),
    "hermes separators": ("a\n", "a\n§\nb\n", "a\n§\nc\n", "a\n§\nb\n§\nc\n"),
    "rows": (HEAD, HEAD + "| a | 1 |\n", HEAD + "| b | 2 |\n", HEAD + "| a | 1 |\n| b | 2 |\n"),
    "same addition": ("- a\n", "- a\n- x\n- b\n", "- a\n- x\n", "- a\n- x\n- b\n"),
    "same addition elsewhere": ("- a\n", "- x\n- a\n", "- a\n- x\n", "- a\n- x\n"),
    "same edit": ("- a\n", "- a 2\n", "- a 2\n- b\n", "- a 2\n- b\n"),
    "one bullet under two headings": (
        "## A\n## B\n",
        "## A\n- none\n## B\n",
        "## A\n## B\n- none\n",
        "## A\n- none\n## B\n- none\n",
    ),
    "one child under two parents": (
        "",
        "- a\n  - ok\n",
        "- b\n  - ok\n",
        "- a\n  - ok\n- b\n  - ok\n",
    ),
    "one line in two paragraphs": ("", "A\nopen\n", "B\nopen\n", "A\nopen\n\nB\nopen\n"),
    "two callouts": (
        "",
        "> [!note]\n> a\n",
        "> [!note]\n> b\n",
        "> [!note]\n> a\n\n> [!note]\n> b\n",
    ),
    "two rules": ("x\n", "x\n\n---\n\na\n", "x\n\n---\n\nb\n", "x\n\n---\n\na\n\n---\n\nb\n"),
    "two code blocks": ("", "```\na\n```\n", "```\nb\n```\n", "```\na\n```\n\n```\nb\n```\n"),
    "a line added again": ("- x\n", "- x\n- x\n", "- x\n- y\n", "- x\n- x\n- y\n"),
    "edit against delete": ("- a\n- b\n", "- a\n- b 2\n", "- a\n", "- a\n- b 2\n"),
    "edit against an emptied note": ("- a\n- b\n", "- a\n- b 2\n", "", "- b 2\n"),
    "delete": ("- a\n- b\n", "- b\n", "- a\n- b\n- c\n", "- b\n- c\n"),
    "append to a deleted section": (
        "## A\n- a\n## B\n- b\n",
        "## A\n- a\n",
        "## A\n- a\n## B\n- b\n- c\n",
        "## A\n- a\n## B\n- c\n",
    ),
    "only the heading deleted": (
        "## A\n- a\n## B\n- b\n- z\n",
        "## A\n- a\n- b\n- z\n",
        "## A\n- a\n## B\n- b\n- c\n- z\n",
        "## A\n- a\n- b\n- c\n- z\n",
    ),
    "a heading typed above": (
        "- a\n- z\n",
        "## A\n- a\n- z\n",
        "- a\n- b\n- z\n",
        "## A\n- a\n- b\n- z\n",
    ),
    "a heading right below a quote": ("## A\n", "> q\n## A\n", "## A\n- a\n", "> q\n## A\n- a\n"),
    "items left without their parent": (
        "## A\n- p\n\t- a\n\t- b\n",
        "## A\n\t- a\n\t- b\n",
        "## A\n- p\n\t- a\n\t- b 2\n",
        "## A\n\t- a\n\t- b 2\n",
    ),
    "reworded alike and moved by one": (
        "## A\n- a\n## B\n- z\n",
        "## A\n- new words\n## B\n- z\n",
        "## A\n## B\n- z\n- new words\n",
        "## A\n## B\n- z\n- new words\n",
    ),
    "append to a renamed section": (
        "## A\n- a\n",
        "## Z\n- a\n",
        "## A\n- a\n- b\n",
        "## Z\n- a\n- b\n",
    ),
    "moved and edited": (
        "## Open\n- oil\n## Done\n- z\n",
        "## Open\n## Done\n- z\n- oil\n",
        "## Open\n- oil the gate\n- new\n## Done\n- z\n",
        "## Open\n- new\n## Done\n- z\n- oil the gate\n",
    ),
    "moved by both": (
        "- a\n- b\n- c\n",
        "- b\n- c\n- a\n",
        "- b\n- c\n- a\n- d\n",
        "- b\n- c\n- a\n- d\n",
    ),
    "a moved paragraph keeps its new line": (
        "a\nb\n\nc\nd\ne\n",
        "c\nd\ne\n\na\nb\n",
        "a\nnew\nb\n\nc\nd\ne\n",
        "c\nd\ne\n\na\nnew\nb\n",
    ),
    "adjacent items": ("- a\n- b\n", "- a 1\n- b\n", "- a\n- b 2\n", "- a 1\n- b 2\n"),
    "adjacent lines": ("a\nb\n", "a 1\nb\n", "a\nb 2\n", "a 1\nb 2\n"),
    "adjacent code": (
        "```\na\nb\n```\n",
        "```\nA\nb\n```\n",
        "```\na\nB\n```\n",
        "```\nA\nB\n```\n",
    ),
    "ticks": (
        "- [ ] a\n- [ ] b\n",
        "- [x] a\n- [ ] b\n",
        "- [ ] a\n- [x] b\n",
        "- [x] a\n- [x] b\n",
    ),
    "renumbered and edited": ("1. a\n", "1. z\n2. a\n", "1. a 2\n", "1. z\n2. a 2\n"),
    "a block id and an edit": ("- a\n", "- a ^k1\n", "- a 2\n", "- a 2 ^k1\n"),
    "an id outlasts any rewording": (
        "## A\n- Roe [id: f1]\n## B\n",
        "## A\n## B\n- Roe [id: f1]\n",
        "## A\n- new\n- now it is Lin [id: f1]\n## B\n",
        "## A\n- new\n## B\n- now it is Lin [id: f1]\n",
    ),
    "other ids are other entries": (
        "- a [id: f1]\n",
        "- a [id: f2]\n",
        "- a [id: f3]\n",
        "- a [id: f2]\n- a [id: f3]\n",
    ),
    "a shared line in the place of a private one": (
        "- 2032-05-04: The key is under the pot #private\n\n## B\n",
        "- 2032-05-04: The hedge is cut\n\n## B\n",
        "- 2032-05-04: The key is under the pot #private\n\n## B\n- b\n",
        "- 2032-05-04: The hedge is cut\n\n## B\n- b\n",
    ),
    "a shared line in the place of an encrypted one": (
        "- [sealed: v1.k1.QUJD] #private\n\n## B\n",
        "- Sealed the roof\n\n## B\n",
        "- [sealed: v1.k1.QUJD] #private\n\n## B\n- b\n",
        "- Sealed the roof\n\n## B\n- b\n",
    ),
    "a shared section in the place of a private one": (
        "## Keys #private\n- gate\n",
        "## Garden\n- roses\n",
        "## Keys #private\n- gate\n- pin\n",
        "## Garden\n- roses\n\n## Keys #private\n- pin\n",
    ),
    "each deleted a line and added another": (
        "- Order seeds for the spring\n",
        "- Call the plumber on Monday\n",
        "- Return the drill to Ida\n",
        "- Call the plumber on Monday\n- Return the drill to Ida\n",
    ),
    "an edit against another line in its place": (
        "- Order seeds for the spring\n",
        "- Call the plumber on Monday\n",
        "- Order bulbs for the spring\n",
        "- Call the plumber on Monday\n- Order bulbs for the spring\n",
    ),
    "an open fence is closed": ("", "```\nx\n", "## B\n", "```\nx\n```\n\n## B\n"),
    "no final newline": ("- a", "- a\n- b", "- a\n- c", "- a\n- b\n- c"),
    "each kept another version": (
        "- a #conflict\n- b #conflict\n",
        "- a\n",
        "- b\n",
        "- a\n- b\n",
    ),
    "a settled conflict stays settled": (
        "- a #conflict\n- b #conflict\n",
        "- a\n",
        "- a #conflict\n- b #conflict\n- c\n",
        "- a\n- c\n",
    ),
}

# A form to put each version in, and the result.
CONFLICTS = {
    "item": ("- {}\n", "- five #conflict\n- six #conflict\n"),
    "nested": ("- p\n\t- {}\n\t\t- c\n", "- p\n\t- five #conflict\n\t- six #conflict\n\t\t- c\n"),
    "paragraph": ("At {}.\n", "At five. #conflict\n\nAt six. #conflict\n"),
    "line": ("a\n{}  \nz\n", "a\nfive #conflict  \nsix #conflict  \nz\n"),
    "hard break": ("{}\\\nz\n", "five #conflict \\\nsix #conflict \\\nz\n"),
    "quote": ("> a\n> {}\n", "> a\n> five #conflict\n> six #conflict\n"),
    "heading": ("## {} ##\n- a\n", "## five #conflict ##\n\n## six #conflict ##\n- a\n"),
    "underlined": ("{}\n===\n", "five #conflict\n===\n\nsix #conflict\n===\n"),
    "row": (HEAD + "| a | {} |\n", HEAD + "| a | five #conflict |\n| a | six #conflict |\n"),
    "header": (
        "| a | {} |\n|-|-|\n| 1 | 2 |\n",
        "| a | five #conflict |\n|-|-|\n| a | six #conflict |\n| 1 | 2 |\n",
    ),
    "block id": ("- {} ^k1\n", "- five #conflict ^k1\n- six #conflict\n"),
    "id": ("- {} [id: f1]\n", "- five [id: f1] #conflict\n- six [id: f1] #conflict\n"),
    "code": ("```\n{}\n```\n", f"{LABEL}```\nfive\n```\n\n{LABEL}```\nsix\n```\n"),
    "formula": ("$$\n{}\n$$\n", f"{LABEL}\n$$\nfive\n$$\n\n{LABEL}\n$$\nsix\n$$\n"),
    "expression": ("${{\n{}\n}}\n", f"{LABEL}\n${{\nfive\n}}\n\n{LABEL}\n${{\nsix\n}}\n"),
    "code in a list": (
        "- p\n  ```\n  {}\n  ```\n",
        f"- p\n  {LABEL}  ```\n  five\n  ```\n\n  {LABEL}  ```\n  six\n  ```\n",
    ),
}

PRIVATE = {
    "tagged and reworded": ("- pin\n", "- pin #private\n", "- pin 1234\n"),
    "a new child": ("- p\n", "- p #private\n", "- p\n  - pin\n"),
    "a child of a reworded parent": ("- p\n  - pin\n", "- p #private\n  - pin\n", "- q\n  - pin\n"),
    "moved out": ("- p\n  - pin\n", "- p #private\n  - pin\n", "- p\n- pin\n"),
    "the parent deleted": (
        "- p #private\n  - a\n- z\n",
        "- z\n",
        "- p #private\n  - a\n  - pin\n- z\n",
    ),
    "the introduction deleted": (
        "Keys #private\n\n- a\n",
        "- a\n",
        "Keys #private\n\n- a\n- pin\n",
    ),
    "a paragraph came between": (
        "Keys #private\n\n- a\n",
        "Keys #private\n\nOpen.\n\n- a\n",
        "Keys #private\n\n- a\n- pin\n",
    ),
    "code": ("Keys #private\n\n```\na\n```\n", "Keys #private\n\n```\npin\n```\n", "```\nb\n```\n"),
    "a heading untagged": ("## K #private\n- a\n", "## K\n- a\n", "## K #private\n- a\n- pin\n"),
    "the tag removed": ("- pin #private\n", "- pin\n", "- pin #private\n- b\n"),
    "untagged and reworded": (
        "- pins are kept here #private\n",
        "- my pin has changed again\n",
        "- pins are kept here #private\n- b\n",
    ),
    "tagged and wholly reworded": (
        "- the door code is written down\n",
        "- the door code is written down #private\n",
        "- use pin 1234 at the gate\n",
    ),
    "wholly reworded, with its tag": (
        "- the door code is written down #private\n",
        "- the door code is written down\n",
        "- use pin 1234 at the gate #private\n",
    ),
    "untagged and still encrypted": (
        "- [sealed: v1.k1.pin] #private\n",
        "- [sealed: v1.k1.pin] says Ida\n",
        "- [sealed: v1.k1.pin] #private\n- b\n",
    ),
    "untagged and wrapped anew": (
        "ask Ida\nfor the pin #private\n",
        "the pin\nis with Ida\n",
        "ask Ida\nfor the pin #private\n\nb\n",
    ),
    "the note's tag removed": ("#private\n\na\n", "a\n", "#private\n\na\n\npin\n"),
}


def merged(base, ours, theirs):
    text = merge_text(base, ours, theirs)
    assert text == merge_text(base, theirs, ours)
    return text


@pytest.mark.parametrize("name", CLEAN)
def test_clean_merges(name):
    *versions, expected = CLEAN[name]
    assert merged(*versions) == expected


@pytest.mark.parametrize("name", CONFLICTS)
def test_the_same_line_changed_twice_keeps_both(name):
    form, expected = CONFLICTS[name]
    text = merged(*(form.format(word) for word in ("four", "five", "six")))
    assert text == expected
    assert conflict_lines("a.md", text)
    assert "conflict" not in parse_note("a.md", text).tags


@pytest.mark.parametrize("name", CONFLICTS)
def test_merging_a_conflict_again_adds_nothing(name):
    form, expected = CONFLICTS[name]
    base, five, six, ten = (form.format(word) for word in ("four", "five", "six", "ten"))
    for old, side in ((base, five), (base, six), (five, five + "\n# End\n")):
        assert merged(old, expected, side).removesuffix("\n# End\n") == expected
    three = merged(base, expected, ten)
    assert [three.count(word) for word in ("four", "five", "six", "ten")] == [0, 1, 1, 1]
    assert three.count("#conflict") == 3
    crossed = merged(base, expected, merged(base, six, ten))
    assert [crossed.count(word) for word in ("five", "six", "ten", "#conflict")] == [1, 1, 1, 3]


@pytest.mark.parametrize("name", PRIVATE)
def test_what_either_side_hid_stays_hidden(name):
    note = parse_note("a.md", merged(*PRIVATE[name]))
    holding = [entry for entry in note.entries if "pin" in entry.text]
    assert holding
    assert note.private or all(entry.private for entry in holding)


def test_a_private_mark_that_comes_back_is_shown_as_a_conflict():
    assert merged(*PRIVATE["the tag removed"]) == "- pin #private #conflict\n- b\n"


def test_two_like_rewordings_conflict_even_with_none_of_the_old_words():
    text = merged("- Dinner somewhere nice\n", "- Meet Ida at five\n", "- Meet Ida at six\n")
    assert text == "- Meet Ida at five #conflict\n- Meet Ida at six #conflict\n"


def test_two_titles_for_one_new_note_share_their_sections():
    text = merged(None, "# Monday\n\n## Log\n\n- a\n", "# 4 May\n\n## Log\n\n- b\n")
    assert text == "# 4 May #conflict\n\n# Monday #conflict\n\n## Log\n\n- a\n- b\n"


def test_each_side_put_one_item_under_the_other():
    text = merged("## S\n- a\n- b\n", "## S\n- a\n  - b\n", "## S\n- b\n  - a\n")
    assert text in ("## S\n- a\n  - b\n", "## S\n- b\n  - a\n")


def test_repeated_sections_keep_their_own_lines():
    days = [f"## Day {n}\n\n- ok\n- ok\n\n### Notes\n\n- none\n\n" for n in range(300)]
    ours, theirs, both = list(days), list(days), list(days)
    ours[7] = both[7] = ""
    ours[200] = days[200].replace("- ok\n", "- ok\n- more\n", 1)
    theirs[200] = days[200].replace("none", "rain")
    both[200] = ours[200].replace("none", "rain")
    assert merged(*map("".join, (days, ours, theirs))) == "".join(both)


@pytest.mark.parametrize("form", ["- ok", "- reading {}", "reading {}"])
def test_scattered_edits_in_repetitive_text_stay_in_place(form):
    def note(*edits):
        return "".join(
            form.format(n % 50) + f" at {n}" * (n % 97 in edits) + "\n" for n in range(3000)
        )

    assert merged(note(), note(5), note(6, 40)) == note(5, 6, 40)


RECAST = {
    "given a bullet": ("Ida at five", "- Ida at five", "Ida at six", "- Ida at six"),
    "lost its bullet": ("- Ida at five", "Ida at five", "- Ida at six", "Ida at six"),
    "made a list": ("milk\neggs", "- milk\n- eggs", "milk\nsix eggs", "- milk\n- six eggs"),
    "reworded too": (
        "Ida at five",
        "- Ida at six",
        "- Ida at ten",
        "- Ida at six #conflict\n- Ida at ten #conflict",
    ),
    "made a heading": (
        "Ida at five",
        "## Ida at five",
        "Ida at six",
        "## Ida at five #conflict\n\nIda at six #conflict",
    ),
    "quoted": (
        "Ida at five",
        "> Ida at five",
        "Ida at six",
        "Ida at six #conflict\n\n> Ida at five #conflict",
    ),
}


@pytest.mark.parametrize("name", RECAST)
def test_a_line_in_another_form_is_still_the_line_that_was_edited(name):
    *versions, expected = (f"Intro.\n\n{text}\n\nEnd.\n" for text in RECAST[name])
    assert merged(*versions) == expected
