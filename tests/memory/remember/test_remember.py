from datetime import date

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.vault_helpers import is_committed, read
from vaultsync import VaultError, limits
from vaultsync.memory.remember.file_by_kind import filing_of
from vaultsync.memory.remember.kinds import KINDS
from vaultsync.notes.encoding import one_line
from vaultsync.notes.inert import inert_sentence
from vaultsync.notes.inline import without_code
from vaultsync.notes.parse import parse_note
from vaultsync.settings.config import Settings

pytestmark = pytest.mark.usefixtures("on_thursday")


@pytest.mark.parametrize(
    ("text", "kind", "path"),
    [
        ("Deployed Atlas", None, "Daily/2031-03-20.md"),
        ("The backup job fails at night", None, "System/Assistant/troubleshooting.md"),
        ("Bin day is Tuesday, not Monday", None, "MEMORY.md"),
        ("I prefer tea", None, "MEMORY.md"),
        ("To release Atlas: tag, then push", None, "Skills/release-atlas/SKILL.md"),
        ("Every Friday, water the ferns", None, "Skills/friday-water-ferns/SKILL.md"),
        ("A greenhouse, perhaps", None, "Inbox/Unsorted.md"),
        ("I prefer tea", "event", "Daily/2031-03-20.md"),
        ("Deployed Atlas", "preference", "MEMORY.md"),
        ("../../etc: 🌧", "workflow", "Skills/etc/SKILL.md"),
        ("Pay the florist #private", "workflow", "Skills/private-workflows/SKILL.md"),
    ],
)
def test_a_sentence_is_dated_filed_and_committed(vault_of, git, text, kind, path):
    vault = vault_of({})
    written = vault.remember(text, kind)
    assert written.path == path
    assert f"- 2031-03-20: {text}" in read(vault, path).split("\n")
    assert git(vault.root, "show", "--name-only", "--format=").split("\n")[:-1] == [path]
    assert is_committed(vault)


@pytest.mark.parametrize("kind", [*KINDS, None])
def test_the_answer_names_the_very_line(vault_of, kind):
    vault = vault_of({})
    for text in ("Blue", "Green #private"):
        written = vault.remember(text, kind)
        lines = read(vault, written.path).split("\n")
        assert lines[written.line - 1] == f"- 2031-03-20: {text}"


def test_the_log_section_grows_and_nothing_else_changes(vault_of):
    before = "# Thursday\r\n\r\n## Log\r\n- Up early\r\n\r\n## Wins\r\n- None\r\n"
    vault = vault_of({"Daily/2031-03-20.md": before})
    assert [vault.log(text).line for text in ("Swam", "- 2031-03-20: Swam")] == [5, 6]
    after = before.replace("early\r\n", "early\r\n" + "- 2031-03-20: Swam\r\n" * 2)
    assert (vault.root / "Daily/2031-03-20.md").read_bytes() == after.encode()


@pytest.mark.parametrize("text", ["I prefer tea", "I prefer #private tea"])
def test_a_preference_is_kept_once(vault_of, text):
    vault = vault_of({})
    first, again = vault.remember(text), vault.remember(f" {text.lower()}.")
    assert (first.changed, again.changed, again.line) == (True, False, first.line)
    assert read(vault, "MEMORY.md").lower().count("tea") == 1


def test_settings_decide_the_place_and_the_day(vault_of, monkeypatch):
    vault = vault_of({}, "timezone: Pacific/Auckland\nlayout: {daily: memory}")
    monkeypatch.setenv("VAULTSYNC_NOW", "2031-03-20T20:00Z")
    assert vault.log("Swam").path == "memory/2031-03-21.md"
    written = vault.log("Swam", date="yesterday")
    assert written.path == "memory/2031-03-20.md"
    assert "- 2031-03-20: Swam" in read(vault, written.path)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"text": " \n"}, "empty"),
        ({"text": "x" * (limits.ENTRY_CHARACTERS + 1)}, "an entry holds 20,000"),
        ({"text": "Swam", "kind": "evnt"}, "Did you mean 'event'"),
        ({"text": "Swam", "date": "last week"}, "more than one day"),
        ({"text": "tea " * 2500, "kind": "preference"}, "9,000"),
    ],
)
def test_a_refusal_writes_nothing(vault_of, arguments, words):
    vault = vault_of({})
    with pytest.raises(VaultError, match=words):
        vault.remember(**arguments)
    assert list(vault.root.rglob("*.md")) == []


MARKUP = [
    "\n",
    "\r",
    "---",
    "# ",
    "- ",
    "```",
    "`",
    "${x}",
    "<!--",
    "%%",
    ": ",
    '"',
    "\\",
    "a",
    "\0",
]


@given(st.text() | st.lists(st.sampled_from(MARKUP)).map("".join), st.sampled_from(KINDS))
def test_text_stays_one_inert_item(text, kind):
    assume(one_line(text))
    day = date(2031, 3, 20)
    filing = filing_of(inert_sentence(text), kind, day, Settings())
    blank, note = (parse_note(filing.path, text) for text in (filing.blank, filing.add_to("")))
    (item,) = [entry for entry in note.entries if entry.kind == "item"]
    assert len(note.entries) == len(blank.entries) + 1
    assert (item.line, item.date, note.frontmatter.error) == (item.end_line, day, None)
    assert item.text.replace("\\", "").endswith(one_line(text).replace("\\", ""))
    assert not any(opener in without_code(item.text) for opener in ("${", "<!--", "%%"))


def test_a_preference_does_not_fall_under_the_last_heading_of_hot_memory(vault_of):
    vault = vault_of({"MEMORY.md": "# Memory\n\n## Health #private\n\n- 2031-01-01: Knee\n"})
    vault.remember("I prefer trains to flights")
    assert vault.search("trains", audience="shared")


def test_a_pointer_in_hot_memory_is_not_recalled(vault_of):
    lines = "".join(f"- 2020-01-01: I prefer brand {n} of green tea\n" for n in range(20))
    vault = vault_of({"MEMORY.md": lines}, "hot: {cap: 1000}")
    vault.hot.add("Filler " * 40)
    [pointer] = [entry for entry in vault.hot.entries() if entry.pointer]
    found = vault.recall(pointer.text.partition(": ")[2]).memories
    assert (pointer.path, pointer.line) not in [(hit.path, hit.line) for hit in found]
