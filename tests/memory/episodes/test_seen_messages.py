"""A message is stored once, however it comes, and one that is deleted stays deleted."""

import shutil

import pytest

from tests.memory.episodes.conftest import KEEPING, delete, notes, said
from tests.vault_helpers import HERE, exchange

CODE = "Run:\n```sh\nmake\n```\n\nThen wait."
TALK = [
    "I take sertraline for depression. Hi",
    "Done.",
    "Try ghp_" + "a1B2c3D4e5" * 4,
    CODE,
    "ok",
    "Done.",
]
KEPT = ["{I take sertraline for depression.} Hi", "Done.", "Try (secret)", *TALK[3:]]


def turns(vault, *texts):
    for pair in zip(texts[::2], texts[1::2], strict=True):
        vault.conversations.turn(HERE, *pair, id=pair[0])


def sync(*devices):
    for device in devices:
        assert device.sync().problems == []


@pytest.mark.parametrize("is_imported_first", [False, True])
def test_claude_code_hooked_and_imported(vault, claude, is_imported_first):
    claude.say(*TALK)
    steps = [lambda: claude.fire(vault, lagging=1), lambda: vault.import_from(claude.file)]
    for step in (steps[::-1] if is_imported_first else steps) * 2:
        step()
    claude.fire(vault, "SessionEnd")
    assert said(vault) == KEPT


@pytest.mark.parametrize("is_imported_first", [False, True])
def test_a_chat_hooked_and_imported(vault, clone, chat_log, is_imported_first):
    other = clone(vault)
    steps = [lambda: turns(vault, *TALK), lambda: vault.import_from(chat_log(*TALK))]
    for step in (steps[::-1] if is_imported_first else steps) * 2:
        step()
    sync(vault, other)
    assert other.import_from(chat_log(*TALK, "ok", "New")).added == 2
    assert said(other) == [*KEPT, "ok", "New"]


def test_an_import_has_the_frontmatter_of_a_hooked_note(vault, vault_of, claude):
    claude.say("Hello", "Hi")
    claude.fire(vault)
    (other := vault_of({}, KEEPING)).import_from(claude.file)
    assert notes(other)[0].read_text() == notes(vault)[0].read_text()


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("is_whole_note", [False, True])
def test_what_is_deleted_stays_deleted(vault, claude, clone, is_committed, is_whole_note):
    other = clone(vault)
    claude.say("Hello", "Hi", "We decided to sell the Zanzibar house.", CODE)
    claude.fire(vault, lagging=1)
    if is_committed:
        sync(vault, other)
    if is_whole_note:
        notes(vault)[0].unlink()
    delete(vault, "(?:We decided|Run)")
    assert vault.status().problems == [] and vault.recover() == []
    claude.fire(vault, "PreCompact")
    sync(vault, other)
    for device in (vault, other):
        assert device.import_from(claude.file).added == 0
        claude.fire(device, "PreCompact")
        assert said(device) == ([] if is_whole_note else ["Hello", "Hi"])
        assert device.search("Zanzibar") == []


def test_a_deleted_turn_is_not_sent_back(vault, chat_log):
    turns(vault, "Hello", "Hi", "Zanzibar", "Where?")
    sync(vault)
    delete(vault, "Zanzibar")
    shutil.rmtree(vault.root / ".git/vaultsync/state/rooms")
    turns(vault, "Zanzibar", "Where?")
    shutil.rmtree(vault.root / ".git/vaultsync/state/rooms")
    vault.conversations.compact(HERE, exchange("Hello", "Hi", "Zanzibar", "Where?"))
    vault.import_from(chat_log("Hello", "Hi", "Zanzibar", "Where?"))
    assert said(vault) == ["Hello", "Hi", "Where?"]


def test_a_deleted_import_comes_back_only_when_asked_for(vault, chat_log):
    vault.import_from(chat_log("Zanzibar", "Where?"))
    delete(vault, "Zanzibar")
    sync(vault)
    assert vault.import_from(log := chat_log("Zanzibar", "Where?", "New")).added == 1
    assert said(vault) == ["Where?", "New"]
    assert vault.import_from(log, restore_deleted=True).added == 1
    assert said(vault) == ["Where?", "New", "Zanzibar"]


@pytest.mark.parametrize("is_under_way", [False, True])
@pytest.mark.parametrize("is_whole_note", [False, True])
def test_one_device_deletes_while_the_other_adds(vault, clone, is_under_way, is_whole_note):
    other = clone(vault)
    turns(vault, "Hello", "Hi", "Zanzibar", CODE)
    sync(vault, other)
    if is_whole_note:
        notes(other)[0].unlink()
    delete(other, "(?:Zanzibar|Run)")
    sync(other)
    turns(vault, "Again", CODE)
    assert vault.sync(unsettled=vault.episodes.under_way() if is_under_way else ()).ok
    sync(other)
    assert said(vault) == said(other) == ["Hello", "Hi"] * (not is_whole_note) + ["Again", CODE]
    assert notes(other)[0].read_text().startswith("---\ntype: episode\nprivate: true\n")


@pytest.mark.parametrize("is_whole_note", [False, True])
def test_a_new_key_does_not_bring_back_what_another_device_deleted(vault, clone, is_whole_note):
    turns(vault, "Hello. Is my depression why I sleep badly?", "Maybe")
    vault.conversations.end(HERE)
    other = clone(vault)
    if is_whole_note:
        notes(other)[0].unlink()
    delete(other, "Hello")
    vault.keys.rotate()
    sync(other, vault)
    assert (said(vault), len(notes(vault))) == (([], 0) if is_whole_note else (["Maybe"], 1))


def test_an_import_that_meets_another_devices_copy_in_a_merge(vault, clone, claude):
    other = clone(vault)
    claude.say("Hello", "Hi", "Zanzibar", "Where?")
    claude.fire(vault, "SessionEnd")
    delete(vault, "Zanzibar")
    other.import_from(claude.file)
    sync(vault, other, vault)
    assert said(vault) == said(other) == ["Hello", "Hi", "Where?"]


@pytest.mark.parametrize(
    ("folder", "share"), [("Inbox", "4 of 4 notes"), ("Episodes", "9 of 9 episodes")]
)
def test_the_guard_against_mass_deletion_counts_episodes_apart(vault_of, folder, share):
    files = {f"Episodes/2026/{number}.md": f"Said {number}\n" for number in range(9)}
    vault = vault_of(
        files | {f"Inbox/{number}.md": f"Note {number}\n" for number in range(4)}, KEEPING
    )
    shutil.rmtree(vault.root / folder)
    [problem] = vault.sync().problems
    assert problem.kind == "mass-deletion" and share in problem.message


def test_a_digest_does_not_quote_a_deleted_message(vault):
    for message in ("The zither is in the van.", "The stove is in the shed."):
        vault.conversations.turn(HERE, message, "Fine.")
    delete(vault, "The zither")
    vault.run("digest")
    room = (vault.root / "Rooms/hermes.md").read_text()
    assert "stove" in room and "zither" not in room
