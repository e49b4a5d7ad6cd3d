import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from vaultsync.errors import VaultError
from vaultsync.notes.edit import add_to_field, append_item, set_field
from vaultsync.notes.encoding import decode, encode_like
from vaultsync.notes.parse import parse_note


@pytest.mark.parametrize(
    ("before", "section", "after"),
    [
        ("", None, "- new\n"),
        ("", "Log", "## Log\n\n- new\n"),
        ("- old", None, "- old\n- new\n"),
        ("Prose.\n\n\n", None, "Prose.\n\n- new\n\n\n"),
        ("---\na: b\n---\n", None, "---\na: b\n---\n\n- new\n"),
        ("## 📓 log\n- a\n  - b\n\n## Wins\n", "Log", "## 📓 log\n- a\n  - b\n- new\n\n## Wins\n"),
        ("## Log\n\n## Wins\n", "Log", "## Log\n\n- new\n\n## Wins\n"),
        ("## Log\nWins\n----\n", "Log", "## Log\n\n- new\n\nWins\n----\n"),
        ("```\n## Log\n```\n", "Log", "```\n## Log\n```\n\n## Log\n\n- new\n"),
        ("> ## Log\n", "Log", "> ## Log\n\n## Log\n\n- new\n"),
        ("```\nopen\n", None, "```\nopen\n```\n\n- new\n"),
        ("a\n§\nb\n", None, "a\n§\nb\n§\n- new\n"),
        ("a\n§\n", None, "a\n§\n- new\n"),
    ],
)
def test_append_item(before, section, after):
    assert append_item(before, "- new", section) == after


LINES = [
    "",
    "## Log",
    "# Top",
    "- a",
    "  - b",
    "text",
    "> c",
    "```",
    "    d",
    "---",
    "k: v",
    "1. e",
]


@given(st.lists(st.sampled_from(LINES), max_size=10), st.sampled_from([None, "Log"]))
def test_an_appended_item_is_an_entry_and_only_adds_lines(lines, section):
    after = append_item("".join(f"{line}\n" for line in lines), "- new", section)
    remaining = iter(after.split("\n"))
    assert all(line in remaining for line in lines)
    (entry,) = [e for e in parse_note("a.md", after).entries if e.text == "new"]
    assert not section or entry.headings[-1] == section


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Tar.", "---\nstate: sold\n---\nTar."),
        ("---\n---\n", "---\nstate: sold\n---\n"),
        ("---\nberth: 7\n---", "---\nberth: 7\nstate: sold\n---"),
        ("---\nstate:   'é' # ask\n---\n", "---\nstate:   sold # ask\n---\n"),
        ("---\nstate:\nb: 1\n---\n", "---\nstate: sold\nb: 1\n---\n"),
        ("---\nstate: |\n  a\n  b\n\n# c\nd: 1\n---\n", "---\nstate: sold\n\n# c\nd: 1\n---\n"),
        ("---\nstate:\n- a\n- b\nd: 1\n---\n", "---\nstate: sold\nd: 1\n---\n"),
    ],
)
def test_set_field(before, after):
    assert set_field(before, "state", "sold") == after


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_setting_a_field_changes_no_other_byte(codec, ending):
    text = "---\nberth: 07 # quai é\nstate: afloat\nat: 06:45\n---\nTar.  \n".replace("\n", ending)
    data = text.encode(codec)
    edited = encode_like(data, set_field(decode(data), "state", "sold"))
    assert edited == text.replace("afloat", "sold").encode(codec)


@given(st.sampled_from(["no", "06:45", "007", "a: b", "[[Ida]]", "#x", "", "~"]) | st.text())
def test_any_value_reads_back_as_the_same_text(value):
    head, tail = "---\na: 1 # one\nkey: ", "\nz: [2]\n---\nTar.\n"
    after = set_field(f"{head}old{tail}", "key", value)
    assert after.startswith(head) and after.endswith(tail)
    assert yaml.safe_load(after[len(head) : -len(tail)]) == value


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a: 1", "a: 1\naliases:\n  - Liv"),
        ("aliases:\n- Ida # first\na: 1", "aliases:\n- Ida # first\n- Liv\na: 1"),
        ("aliases: ['Ida', ] # c", "aliases: ['Ida', Liv, ] # c"),
        ("aliases: []", "aliases: [Liv]"),
        ("aliases:", "aliases: [Liv]"),
        ("aliases: Ida, Per", "aliases: [Ida, Per, Liv]"),
        ("aliases: [[Ida]]", 'aliases: ["[[Ida]]", Liv]'),
        ("aliases: [Liv]", "aliases: [Liv]"),
    ],
)
def test_add_to_field(before, after):
    assert add_to_field(f"---\n{before}\n---\n", "aliases", "Liv") == f"---\n{after}\n---\n"


@pytest.mark.parametrize(
    ("block", "message"),
    [("a: b: c", "broken at line 2"), ("{a: 1}", "by hand"), ("state: &s x\nb: *s", "by hand")],
)
def test_an_edit_that_could_do_damage_is_refused(block, message):
    with pytest.raises(VaultError, match=message):
        set_field(f"---\n{block}\n---\n", "state", "sold")
