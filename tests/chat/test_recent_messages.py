"""The record behind "Why did it say that?"."""

import pytest

from tests.helpers import files
from tests.vault_helpers import HERE
from vaultsync.chat import recent_messages

BOILER = "Who descaled the boiler?"


def state(vault):
    return files(vault.root / ".git/vaultsync/state")


def test_it_has_what_was_given_and_a_preview_is_the_same_but_unrecorded(vault):
    vault.conversations.prompt(HERE | {"session": "0"}, "hello")
    before = state(vault)
    tried = vault.conversations.preview(BOILER)
    assert vault.conversations.preview("Forget what I said about the boiler").asks_to_forget
    assert state(vault) == before
    for _ in range(2):
        assert vault.conversations.prompt(HERE, BOILER, id="7") == tried.text
    latest, _ = vault.conversations.recent()
    assert latest.message == BOILER
    assert [line.text for line in latest.lines] == [line.text for line in tried.lines]
    assert ("Inbox/Boiler.md", 1) in [(line.path, line.line) for line in latest.lines]
    assert not any(b"descaled" in data for data in state(vault).values())


@pytest.mark.parametrize(
    ("messages", "kept"),
    [
        (["The wifi password is tulip-Rocket-88."], ["The wifi password is (secret)."]),
        (["I saw <private>Zoltan</private> today."], ["I saw (left out) today."]),
        (["Off the record, I saw Zoltan.", "Good morning."], ["Good morning."]),
        (["Let's go off the record from now on.", "I saw Zoltan."], []),
        (["Forget what I said about the boiler"], []),
    ],
)
def test_it_lacks_what_may_not_be_kept(vault, messages, kept):
    for message in messages:
        vault.conversations.prompt(HERE, message)
        vault.conversations.turn(HERE, message, "All right.")
    assert [one.message for one in vault.conversations.recent()] == kept


def test_it_lacks_a_guest_and_a_pause(vault):
    group = {"chat": {"platform": "telegram", "id": "5", "group": True}, "sender": {"id": "9"}}
    vault.conversations.prompt(HERE | group | {"session": "2"}, BOILER)
    vault.episodes.pause()
    vault.conversations.prompt(HERE, BOILER)
    assert vault.conversations.recent() == []


def test_it_loses_what_is_forgotten_until_that_is_undone(vault):
    vault.conversations.prompt(HERE, "The boiler was descaled by Ottoline. Is it Tuesday?")
    before = vault.conversations.recent()
    vault.forgetting.line("Inbox/Boiler.md", 1)
    after = repr(vault.conversations.recent())
    assert ("Ottoline" in after, "Never use emoji" in after, "Tuesday" in after) == (
        False,
        True,
        True,
    )
    vault.forgetting.undo()
    assert vault.conversations.recent() == before


def test_it_is_bounded_in_number_and_age(vault, monkeypatch, on_thursday):
    monkeypatch.setattr(recent_messages, "MOST_MESSAGES", 2)
    for word in ("one", "two", "three " + "long. " * 500):
        vault.conversations.prompt(HERE, word)
    latest, before = vault.conversations.recent()
    assert len(latest.message) < 410 and before.message == "two"
    monkeypatch.setenv("VAULTSYNC_NOW", "2031-03-28T10:00")
    assert vault.conversations.recent() == []
