import datetime
import pickle
import threading

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.vault_helpers import is_committed, read
from vaultsync import VaultError
from vaultsync.memory.journal import recordings
from vaultsync.memory.journal.api import UntranscribedError
from vaultsync.memory.journal.journal_note import JournalPage, as_one_item
from vaultsync.notes.inert import inert
from vaultsync.notes.inline import without_code
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience
from vaultsync.settings.device import config_file
from vaultsync.store.files import load_settings
from vaultsync.store.repository import Repository

pytestmark = pytest.mark.usefixtures("on_thursday", "llm_server")

TODAY = "Journal/2031-03-20.md"
AUDIO = bytes(range(256)) * 8


@pytest.fixture
def vault(vault_of):
    return vault_of({}, "model: none")


@pytest.fixture
def memo(tmp_path):
    (file := tmp_path / "about the clinic.M4A").write_bytes(AUDIO)
    return file


def problems(vault, audience="owner"):
    settings = load_settings(vault.root)
    return recordings.problems(Repository(vault.root), settings, Audience.named(audience, settings))


def kept(vault, memo, cause="The audio is kept"):
    with pytest.raises(UntranscribedError, match=cause) as caught:
        vault.journal.add(audio=memo)
    return pickle.loads(pickle.dumps(caught.value))


def test_entries_are_filed_by_date_and_committed(vault, git):
    vault.journal.add("Slept badly.\r\nWoke at four.\r\n\r\n\r\nThe walk helped.\r\n")
    written = vault.journal.add("Better now")
    assert read(vault, TODAY) == (
        "---\ntags: journal\ndate: 2031-03-20\n---\n# Journal, 2031-03-20\n\n"
        "- 2031-03-20 10:00: Slept badly.\n  Woke at four.\n\n  The walk helped.\n"
        "- 2031-03-20 10:00: Better now\n"
    )
    assert (written.path, written.line) == (TODAY, 11)
    assert git(vault.root, "log", "-1", "--format=%s") == "journal: add\n"
    assert is_committed(vault)


def test_another_day_in_the_layouts_own_folder(vault_of):
    vault = vault_of({}, "model: none\nlayout:\n  journal: Me/Diary")
    written = vault.journal.add("Rain", date="yesterday")
    assert written.path == "Me/Diary/2031-03-19.md"
    assert read(vault, written.path).endswith("\n- 2031-03-19: Rain\n")


def test_a_note_keeps_its_encoding_and_line_endings(vault_of):
    vault = vault_of({TODAY: "Café\r\n".encode("utf-16")}, "model: none")
    assert vault.journal.add("One\n\nTwo").line == 3
    expected = "Café\r\n\r\n- 2031-03-20 10:00: One\r\n\r\n  Two\r\n"
    assert (vault.root / TODAY).read_bytes() == expected.encode("utf-16")


def test_only_the_owner_writes_and_reads(vault, memo, llm_server):
    llm_server.configure()
    for attempt in (
        lambda: vault.journal.add("Hello", audience="shared"),
        lambda: vault.journal.add(audio=memo, audience="shared"),
        lambda: vault.journal.transcribe("shared"),
    ):
        with pytest.raises(VaultError, match="The journal is private"):
            attempt()
    assert llm_server.requests == [] and not (vault.root / TODAY).exists()
    vault.journal.add("Tired\n\nThe quince tree is dying")
    assert vault.search("quince")[0].date == datetime.date(2031, 3, 20)
    assert vault.search("quince", audience="shared") == []


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"text": " \n\x00"}, "empty"),
        ({"text": "a" * 100_001}, "in parts"),
        ({"text": "Rain", "date": "last week"}, "more than one day"),
        ({}, "either text or an audio file"),
        ({"text": "Rain", "audio": "a.wav"}, "either text or an audio file"),
        ({"audio": "absent.wav"}, "There is no file"),
        ({"audio": __file__}, "not named like audio"),
    ],
)
def test_bad_input_writes_nothing(vault, given, cause):
    with pytest.raises(VaultError, match=cause):
        vault.journal.add(**given)
    assert list(vault.root.glob("Journal/2*")) == []


@pytest.mark.parametrize("size", [0, recordings.AUDIO_BYTES + 1])
def test_an_empty_or_huge_recording_is_refused(vault, memo, size):
    with memo.open("wb") as file:
        file.truncate(size)
    with pytest.raises(VaultError, match=f"has {size:,} bytes"):
        vault.journal.add(audio=memo)


_PIECES = (
    "\n|\n\n|\r|\u2028| |    |word|# |#|---|===|***|- |+ |- [ ] |1. |2) |> |```|~~~|`|${x}|<!--|%%"
    "|<div>|[a]: b|§|:-:|\\"
).split("|")


@given(st.lists(st.sampled_from([*_PIECES, "|"]), max_size=14).map("".join))
def test_text_stays_text(text):
    assume(text.strip())
    page = JournalPage("Journal", datetime.date(2031, 3, 20), None)
    body = inert(as_one_item(f"word {text}"))
    note = page.with_item(page.with_item("", body), "Next")
    first, *rest, last = parse_note(page.path, note).entries[3:]
    assert (first.kind, last.kind, last.text) == ("item", "item", "2031-03-20: Next")
    assert all(entry.kind == "paragraph" and entry.task is None for entry in rest)
    for entry in (first, *rest):
        assert not any(opener in without_code(entry.text) for opener in ("${", "<!--", "%%"))
    assert "".join(body.replace("\\", "").replace("&#60;", "<").split()) == "".join(
        f"word{text}".replace("\\", "").split()
    )


def test_audio_is_transcribed_while_the_vault_stays_free(vault, memo, llm_server):
    llm_server.configure()
    meanwhile = []

    def write_meanwhile():
        writer = threading.Thread(target=vault.journal.add, args=("Typed",))
        writer.start()
        writer.join(20)
        meanwhile.append(not writer.is_alive())

    llm_server.say("Slept well.\n# ${x}", first=write_meanwhile)
    assert vault.journal.add(audio=memo).line == 8
    assert meanwhile == [True]
    assert read(vault, TODAY).endswith("10:00: Slept well.\n  \\# $\\{x}\n")
    assert llm_server.requests[0].fields["file"][2] == AUDIO
    assert list(vault.root.glob("Journal/*.m4a")) == []


@pytest.mark.parametrize(
    ("queue", "cause"),
    [
        (lambda _: config_file().unlink(), "No transcription server is configured"),
        (lambda _: config_file().write_text("transcription: ["), "Not valid YAML"),
        (lambda server: server.respond(503), "answered 503"),
        (lambda server: server.say(" "), "gave no text"),
        (
            lambda server: server.say("The key is " + "ghp_" + "a1B2c3D4e5F6" * 3),
            "looks like a secret",
        ),
    ],
)
def test_audio_is_kept_when_anything_fails(vault, memo, llm_server, queue, cause):
    llm_server.configure()
    queue(llm_server)
    written = kept(vault, memo, cause).written
    (copy,) = vault.root.glob("Journal/*.m4a")
    assert copy.read_bytes() == memo.read_bytes() == AUDIO
    line = read(vault, TODAY).split("\n")[written.line - 1]
    assert line == f"- 2031-03-20 10:00: [[Journal/{copy.name}|Recording]] #untranscribed"
    (problem,) = problems(vault)
    assert (problem.path, problem.line, problem.level) == (TODAY, written.line, "error")
    assert problems(vault, "shared") == [] and vault.broken_links() == []


def test_trying_again_fills_in_each_line_that_it_can(vault, memo, llm_server):
    kept(vault, memo)
    memo.write_bytes(AUDIO[::-1])
    kept(vault, memo)
    memo.unlink()
    llm_server.configure()
    llm_server.respond(500)
    llm_server.say("Second.")
    done = vault.journal.transcribe()
    assert [row.line for row in done.written] == [8] and [row.line for row in done.problems] == [7]
    assert "answered 500" in str(done.problems[0])
    llm_server.say("First.\n\nMore.")
    assert vault.journal.transcribe().problems == problems(vault) == []
    assert llm_server.requests[-1].fields["file"][2] == AUDIO
    assert "10:00: First.\n\n  More. [[Journal/" in read(vault, TODAY)
    assert len(list(vault.root.glob("Journal/*.m4a"))) == 2


def test_adding_the_same_audio_again_makes_no_second_entry(vault, memo, llm_server):
    assert kept(vault, memo).written.changed
    assert not kept(vault, memo).written.changed
    llm_server.configure()
    llm_server.say("Slept well.")
    vault.journal.add(audio=memo)
    assert read(vault, TODAY).count("\n- ") == 1 and "Slept well. [[" in read(vault, TODAY)
    assert problems(vault) == []


def test_only_a_recording_in_the_journal_is_uploaded(vault, memo, llm_server):
    kept(vault, memo)
    (copy,) = vault.root.glob("Journal/*.m4a")
    copy.unlink()
    copy.symlink_to(memo)
    vault.journal.add("[[Journal/../MEMORY.md]] #untranscribed")
    llm_server.configure()
    (problem,) = vault.journal.transcribe().problems
    assert "missing" in str(problem) and llm_server.requests == []


def test_audio_is_not_written_through_a_symbolic_link(vault_of, memo, tmp_path):
    vault = vault_of({}, "model: none\nlayout:\n  journal: Diary")
    (outside := tmp_path / "outside").mkdir()
    (vault.root / "Diary").symlink_to(outside)
    with pytest.raises(VaultError, match="symbolic link"):
        vault.journal.add(audio=memo)
    assert list(outside.iterdir()) == []


def test_a_sync_commits_the_kept_audio(vault, memo, git):
    kept(vault, memo)
    assert not vault.status().ok
    vault.sync()
    assert git(vault.root, "ls-tree", "-r", "--name-only", "HEAD").count(".m4a") == 1
