import re

import pytest

from tests.memory.episodes.conftest import notes, said
from tests.vault_helpers import HERE, exchange, places_with, stored_bytes
from vaultsync import VaultError
from vaultsync.memory.episodes import message_ids

ILL = "I take sertraline for depression."


def test_secrets_are_masked_in_both_and_wherever_they_are_repeated(vault):
    talk = [
        *("The wifi password is sunflower, door code 4821", "Got it: sunflower and 4821."),
        *("How do I join?", "Type Sunflower. What is your PIN?"),
        *("739105", "We decided to use 739105 for the safe, because it is short."),
    ]
    for message, reply in zip(talk[::2], talk[1::2], strict=True):
        vault.conversations.turn(HERE, message, reply)
    assert [re.sub("[{}]", "", text) for text in said(vault)[:5]] == [
        *("The wifi password is (secret), door code (secret)", "Got it: (secret) and (secret)."),
        *("How do I join?", "Type (secret). What is your PIN?", "(secret)"),
    ]
    vault.conversations.turn(HERE, "Remember this: my PIN is 739105", "Fine.")
    assert vault.facts.list() == []
    vault.conversations.compact(HERE, exchange(*talk))
    vault.run("digest")
    vault.sync()
    stored = b"\n".join(stored_bytes(vault).values()).decode("latin-1").lower()
    assert not re.search(r"sunflower|\b4821\b|739105", stored)


def test_a_personal_sentence_and_its_echo_reach_the_disk_only_encrypted(vault):
    talk = [
        *(f"Plan my week. {ILL} I like mornings.", "Take sertraline at nine. Then walk."),
        *("We decided to double my sertraline dose for the depression.", "Fine."),
    ]
    vault.conversations.turn(HERE, *talk[:2])
    vault.conversations.compact(HERE, exchange(*talk))
    vault.run("digest")
    vault.sync()
    assert said(vault) == [
        *(f"Plan my week. {{{ILL}}} I like mornings.", "{Take sertraline at nine.} Then walk."),
        *(f"{{{talk[2]}}}", "Fine."),
    ]
    assert places_with(vault, "sertraline") == []
    portrait = [entry.text for entry in vault.hot.show().portrait if "sertraline" in entry.text]
    assert portrait and vault.keys.show()[0].sentences >= 3 + len(portrait)


def test_no_id_confirms_a_guess(vault, claude, chat_log):
    claude.say(ILL, "The door code is 4821")
    claude.fire(vault)
    vault.import_from(chat_log(f"{ILL} Sadly.", "My door code is 4821", time="2026-01-20"))
    uuids, log = [record["uuid"] for record in claude.records], message_ids.LogIds(list)
    guesses = {
        message_ids.as_typed("user", uuids[0], ILL),
        message_ids.as_typed("assistant", uuids[1], "The door code is 4821"),
        log.as_typed("user", "2026-01-20", f"{ILL} Sadly."),
        log.as_typed("assistant", "2026-01-20", "My door code is 4821"),
    }
    written = {id for note in notes(vault) for id in message_ids.ID.findall(note.read_text())}
    assert len(written) == 4 and not written & guesses


def test_personal_messages_are_told_apart(vault, chat_log):
    other = "I was diagnosed with type 2 diabetes."
    for message in (ILL, other):
        vault.conversations.turn(HERE, message, "I see.")
    vault.import_from(chat_log(ILL, time="2026-01-20"))
    vault.keys.rotate()
    done = vault.import_from(chat_log(other, "Oh.", ILL, time="2026-01-20"))
    assert (done.added, done.known) == (2, 1)
    assert [text for text in said(vault) if "{" in text] == [f"{{{ILL}}}", f"{{{other}}}"] * 2


def test_a_device_without_the_key_holds_them_back(vault, clone, tmp_path, monkeypatch):
    vault.conversations.turn(HERE, ILL, "I see.")
    exported, other = vault.keys.export(), clone(vault)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "other"))
    other.conversations.turn(HERE, "Hello. I was diagnosed with diabetes. Bye.", "Sorry.")
    other.sync()
    assert re.fullmatch(r"Hello\. \(held back \w{8}\) Bye\.", said(other)[0])
    assert places_with(other, "diabetes") == []
    [problem] = [problem for problem in other.status().problems if "held" in problem.message]
    assert problem.message.startswith("1 personal sentence is held back")
    assert "key import" in problem.remedy
    other.keys.load(exported)
    assert said(other)[0] == "Hello. {I was diagnosed with diabetes.} Bye."
    assert other.status().problems == []


def test_rotating_the_key_encrypts_every_sentence_anew(vault, git, tmp_path, monkeypatch):
    vault.conversations.turn(HERE, "Is my depression why I sleep badly?", "Maybe.")
    before, [old] = said(vault), vault.keys.show()
    new = vault.keys.rotate()
    assert [(key.id, key.sentences) for key in vault.keys.show()] == [(old.id, 0), (new.id, 1)]
    assert (said(vault), new.sentences) == (before, 1)
    assert git(vault.root, "status", "--porcelain") == "" and vault.status().problems == []
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "other"))
    with pytest.raises(VaultError, match=f"notes need the key {new.id}"):
        vault.keys.rotate()


def test_a_dry_run_makes_no_key(vault, chat_log, git):
    head = git(vault.root, "rev-parse", "HEAD")
    assert vault.import_from(chat_log(ILL, time="2026-01-20"), dry_run=True).added == 1
    assert (vault.keys.show(), git(vault.root, "rev-parse", "HEAD")) == ([], head)
    assert vault.import_from(chat_log(ILL, time="2026-01-20")).added == 1
