import pytest

from tests.memory.episodes.conftest import KEEPING, notes
from tests.vault_helpers import HERE, exchange, places_with
from vaultsync import VaultError

ILL = "I take sertraline for depression."


@pytest.fixture
def vault(vault_of):
    return vault_of({}, f"{KEEPING}recall:\n  threshold: 0\n")


def test_the_owner_reads_an_encrypted_sentence_and_no_edit_stores_it(vault):
    vault.conversations.turn(HERE, f"{ILL} Plan my week.", "Walk daily.")
    path = notes(vault)[0].relative_to(vault.root).as_posix()
    note = vault.notes.read(path)
    assert f"Me: [encrypted: {ILL}] Plan my week." in note.text
    with pytest.raises(VaultError, match="stored unencrypted"):
        vault.notes.replace(path, note.text.replace("week", "month"), version=note.version)
    vault.notes.replace(path, note.text.replace("Walk", "Swim"), version=note.version)
    vault.notes.append(path, "A remark.")
    assert ILL in vault.notes.read(path).text and places_with(vault, "sertraline") == []


def test_a_shared_read_gets_nothing_encrypted_or_private(vault, chat_log):
    talk = (f"{ILL} Hello.", "Hi.", "The gift is a theremin #private", "A theremin is fun.")
    [path] = vault.import_from(chat_log(*talk, "The kiln is hot.", "Good."), shared=True).notes
    text = vault.notes.read(path, audience="shared").text
    assert "Good." in text and "sertraline" not in text and "theremin" not in text


def test_recall_quotes_no_private_line_beside_a_shared_one(vault, chat_log):
    vault.import_from(
        chat_log("Is the gift a kazoo?", "The theremin ships on Friday."), shared=True
    )
    [note] = notes(vault)
    note.write_text(note.read_text().replace("kazoo? ", "kazoo? #private "))
    vault.sync()
    text = vault.recall("the theremin ships on Friday", audience="shared").text
    assert "theremin" in text and "kazoo" not in text


def test_a_timeline_says_who_spoke(vault):
    vault.add_entity("Alice Okafor", "person")
    vault.conversations.turn(HERE, "Who is Alice Okafor?", "Alice Okafor is a plumber.")
    assert [event.speaker for event in vault.entity("Alice Okafor").events] == ["User", "Assistant"]


def test_a_device_without_the_key_quotes_no_empty_sentence(vault, tmp_path, monkeypatch):
    vault.conversations.turn(HERE, f"{ILL} Is Redis fine for queues?", "Sertraline, noted.")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "other"))
    text = vault.recall("what did I ask about Redis and queues?").text
    assert "User: Is Redis fine for queues? (" in text


def test_a_compaction_saves_no_mask_of_an_encrypted_sentence(vault):
    talk = exchange(f"{ILL} We decided to use Postgres.", "Fine.", f"[decision] {ILL}", "Fine.")
    assert vault.conversations.compact(HERE, talk).splitlines()[1:] == [
        "- Decision, in the log: We decided to use Postgres."
    ]


def test_search_shows_words_as_they_were_typed(vault, cli, hook):
    vault.conversations.turn(HERE, "Why is rows[0] empty?", "Look.")
    event = {"event": "tool", "name": "search", "arguments": {"query": "rows"}}
    assert "rows[0]" in str(hook(vault.root, HERE | event, "hermes"))
    assert "rows[0]" in cli(vault, "search", "rows").output


@pytest.mark.parametrize("text", ["Atlas deploys from main", "My daughter is Ines"])
def test_a_forgotten_fact_leaves_its_episode_and_forget_says_where(vault, text):
    vault.conversations.turn(HERE, text, "Noted.")
    [fact] = vault.facts.list()
    assert any(place.startswith("Episodes/") for place in vault.facts.forget(fact.id).copies)
    assert not vault.facts.list()
    assert text not in vault.recall(text).text
