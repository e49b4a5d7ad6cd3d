"""The speed benchmark writes its notes itself, so they must stay what vaultsync would write."""

import importlib
from pathlib import Path

import pytest

from vaultsync import Vault
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, SENTENCE_BINDING
from vaultsync.privacy.encryption import decrypt, load_keys


def test_a_generated_vault_is_sound_and_of_the_size_asked_for(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    stories, text, generator = map(
        importlib.import_module, ("life_stories", "speed_text", "speed_vault")
    )
    events = [event for life in stories.own_lives() for event in life.events]
    turns = [(event.text, event.reply) for event in events if event.kind == "turn"]
    corpus = text.Corpus(turns, [reply for _, reply in turns], [], [], [])

    generator.write_vault(corpus, root := tmp_path / "large", 2000)

    episodes = "".join(note.read_text("utf-8") for note in root.glob("Episodes/*/*.md"))
    hidden = decrypt(ENCRYPTED_SENTENCE.findall(episodes)[0], SENTENCE_BINDING, load_keys()).words
    with Vault(root) as vault:
        status = vault.index()
        assert (status.problems, status.uncommitted) == ([], 0)
        assert status.entries + status.notes == pytest.approx(2000, rel=0.05)
        assert (len(vault.facts.list()), len(vault.tasks.list())) == (6, 10)
        assert vault.search(hidden)[0].text == hidden
