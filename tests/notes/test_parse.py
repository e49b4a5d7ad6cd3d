from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultsync import limits
from vaultsync.notes.parse import parse_note


def entries(text, path="Boat.md"):
    return parse_note(path, text).entries


@pytest.mark.parametrize(
    ("path", "text", "title"),
    [
        ("Gear/Anchor 2.1.md", "Heavy.", "Anchor 2.1"),
        ("a.md", "---\nTitle: Mooring\n---\n# Other", "Mooring"),
        ("a.md", "---\ntags: x\n---\n# The [[Gear/Anchor|hook]]\n## Use", "The hook"),
        ("Plan.md", "# Context\nWhy.\n# Decision\nWhat.", "Plan"),
        ("Plan.md", "First words.\n# Later", "Plan"),
        ("Plan.md", "# Surprise party #private", "Plan"),
        ("Skills/reefing/SKILL.md", "Steps.", "reefing"),
    ],
)
def test_title(path, text, title):
    assert parse_note(path, text).title == title


@pytest.mark.parametrize(
    ("typed", "aliases"),
    [
        ("aliases: [Ida, 'Berg, I.']", ("Ida", "Berg, I.")),
        ("alias: Ida, Skipper", ("Ida", "Skipper")),
        ("aliases:\n- Ida\n-\n- No\n- Ida", ("Ida", "No")),
        ("aliases:", ()),
    ],
)
def test_aliases(typed, aliases):
    assert parse_note("a.md", f"---\n{typed}\n---\n").aliases == aliases


@pytest.mark.parametrize(
    "text",
    [
        "---\ntags: [rope, sail]\n---\n",
        "---\ntags: rope sail\n---\n",
        "---\ntags: '#rope, #sail'\n---\n",
        '---\ntags: \'["rope", "sail"]\'\n---\n',
        "#rope #sail\n\nBuy more #later",
    ],
)
def test_tags_of_a_note(text):
    assert parse_note("a.md", text).tags == ("rope", "sail")


def test_a_dated_sentence():
    text = "# Trip\n## Log\n- [x] 2032-05-04 07:15: Ida Berg: Oiled [[Winch]] #deck [cost: 4]\n"
    entry = entries(text)[-1]
    assert (entry.line, entry.headings, entry.date) == (3, ("Trip", "Log"), date(2032, 5, 4))
    assert entry.sentence == "Ida Berg: Oiled [[Winch]] #deck [cost: 4]"
    assert (entry.speaker, entry.tags, entry.attributes) == (
        "Ida Berg",
        ("deck",),
        (("cost", "4"),),
    )
    assert entry.is_done and entry.is_event


def test_dates_are_inherited():
    text = "Top\n## 2032-05-02\n- a\n- 2032-05-03: b\n  - c\n## Other\n- d"
    assert [e.date.day for e in entries(text, "Daily/2032-05-01.md")] == [1, 2, 2, 3, 3, 1, 1]


def test_a_created_date_dates_entries_without_making_them_events():
    entry = entries("---\ncreated: 2032-05-01\n---\nTar.")[-1]
    assert (entry.date, entry.is_event) == (date(2032, 5, 1), False)


@pytest.mark.parametrize(
    ("item", "task", "done"),
    [
        ("[ ] tar", " ", False),
        ("[-] tar", "-", True),
        ("[IN PROGRESS] tar", "IN PROGRESS", False),
        ("[DONE] tar", "DONE", True),
        ("[x](Tar.md)", None, False),
        ("[[T]] tar", None, False),
    ],
)
def test_tasks(item, task, done):
    (entry,) = entries(f"- {item}")
    assert (entry.task, entry.is_done) == (task, done)


def test_fields_are_entries_with_links():
    owner, crew = entries('---\nowner: [[Ida]]\nempty:\ncrew:\n  - "[[Per]]"\n  - Liv\n---\n')
    assert (owner.line, [link.target for link in owner.links]) == (2, ["Ida"])
    assert (crew.line, crew.end_line, [link.target for link in crew.links]) == (4, 6, ["Per"])
    assert crew.attributes == (("crew", "[[Per]]"), ("crew", "Liv"))


def test_broken_frontmatter_leaves_everything_readable():
    found = entries("---\ntitle: Hull: spring\n---\nSand it.\n")
    assert [(e.line, e.text) for e in found] == [(2, "title: Hull: spring"), (4, "Sand it.")]


@pytest.mark.parametrize(
    "text",
    [
        "```\n[[No]]\n```\n[[Yes]]",
        "<!--#lua list() -->\n\n- [[No]]\n\n<!--/lua-->\n\n[[Yes]]",
        "Results follow `<!--#lua`.\n\n[[Yes]]",
    ],
)
def test_code_and_generated_text_hold_no_links(text):
    assert [link.target for entry in entries(text) for link in entry.links] == ["Yes"]


@pytest.mark.parametrize(
    "text",
    [
        "---\nprivate: true\n---\n",
        "---\nPrivate: 'Yes'\n---\n",
        "---\nprivate: perhaps\n---\n",
        "---\nprivate:\n---\n",
        "---\nprivate: true\nprivate: false\n---\n",
        "\n---\nprivate: true\n---\n",
        "\ufeff---\nprivate: true\n---\n",
        "---\nprivate: true\n",
        "---\nprivate:true\n---\n",
        "---\nnote: 'open\n---\n",
        "---\ntags: [Private/health]\n---\n",
        "---\ntags: #private\n---\n",
        "---\ntags:\n  - boat\n  - #private\n---\n",
        "#boat #private\n\n",
    ],
)
def test_a_private_note(text):
    assert parse_note("a.md", text + "Tar.").private


@pytest.mark.parametrize(
    "text", ["---\nprivate: No\n---\n", "---\ntags: privateer\n---\n", "---\n\n", "- a #private\n"]
)
def test_not_a_private_note(text):
    assert not parse_note("a.md", text + "Tar.").private


@pytest.mark.parametrize(
    "text",
    [
        "- open\n- hidden #private\n  - hidden\n    - hidden\n\n  hidden\n- open",
        "- hidden #private\n\t- hidden\n  ```\n  hidden\n  ```\n- open",
        "- open\n\n  hidden #private\n  - hidden\n- open",
        "## hidden #private\nhidden\n### hidden\n- hidden\n## open\nopen",
        "## hidden #private\n> # hidden\n\n- # hidden\n\nhidden",
        "hidden #private\n- hidden\n\n> hidden\n\n```\nhidden\n```\n\nopen\n- open",
        "> [!note] hidden #private\n>\n> hidden\n> > hidden\n\nopen",
        "| hidden #private |\n|-|\n| hidden |\n\nopen",
        "| open |\n|-|\n| hidden #private |\n| open |",
        "- hidden.#PRIVATE\n- hidden #private/money\n- hidden #<private>\n- open #privateer",
        "- hidden [private: yes]\n- hidden\n  private:: true\n- open [private:: false]",
        "```hidden``` #private\n\nopen `#private`\n\n```\nopen #private\n```",
        "open\n\n        - hidden #private",
        "open\n\n```\nnever closed\n\n- hidden #private",
        "---\nphone: hidden #private\ntown: open\n---\nopen",
    ],
)
def test_a_private_entry_hides_its_children_and_no_more(text):
    found = entries(text)
    assert [e.text for e in found if e.private] == [e.text for e in found if "hidden" in e.text]


def test_a_note_read_as_one_entry_is_private_if_any_line_is(monkeypatch):
    monkeypatch.setattr(limits, "NOTE_LINES", 5)
    assert [entry.private for entry in entries("- a\n" * 9 + "- b #private")] == [True]


PIECES = [*"[]()#`$|\\{}<>:-*&!\"' \t\n\n\0\r\x0c\u2028", "---\n", "a: ", "[[", "]]", "2032-02-30"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join))
def test_any_text_parses(text):
    for note in (text, f"---\n{text}\n---\n"):
        for entry in entries(note):
            assert entry.text in "\n".join(note.split("\n")[entry.line - 1 : entry.end_line])


@pytest.mark.parametrize("above", ["> a", "> > a", "- > a", "- a", "> - a"])
def test_a_heading_right_below_a_quote_or_list_opens_its_section(above):
    *_, heading, item = parse_note("n.md", f"{above}\n## Hush #private\n\n- c\n").entries
    assert (heading.level, item.headings, item.private) == (2, ("Hush #private",), True)


def test_no_break_spaces_read_like_spaces():
    text = "## Log\n\n- 2031-03-04: Oiled it #gear\n  - twice\n- [x] Rigged it\n"
    clean, pasted = (
        parse_note("n.md", typed).entries for typed in (text, text.replace(" ", "\xa0"))
    )
    for one, other in zip(clean, pasted, strict=True):
        assert (one.kind, one.date, one.tags, one.task) == (
            other.kind,
            other.date,
            other.tags,
            other.task,
        )
