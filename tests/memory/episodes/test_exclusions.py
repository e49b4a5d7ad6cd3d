import pytest

from tests.memory.episodes.conftest import KEEPING, SETTINGS, said
from tests.vault_helpers import HERE, exchange, places_with, spooled

ZANZIBAR = "I live in Zanzibar. We decided to sell the Zanzibar house."


@pytest.mark.parametrize("settings", [KEEPING, SETTINGS])
def test_what_is_left_out_leaves_no_trace(vault_of, chat_log, settings):
    vault = vault_of({}, settings)
    talk = [
        *(f"Off the record: {ZANZIBAR}", "Decision: sell Zanzibar, because it is far."),
        *(f"Hello. <private>{ZANZIBAR}</private> Bye.", "Zanzibar is warm. Take care."),
        *("Let's go off the record from now on", "Sure."),
        *(ZANZIBAR, "Next steps:\n- Sell the Zanzibar house"),
        *("Back on the record", "Welcome back."),
    ]
    for _ in range(2):
        for number, pair in enumerate(zip(talk[::2], talk[1::2], strict=True)):
            vault.conversations.turn(HERE, *pair, id=str(number))
    vault.conversations.compact(HERE, exchange(*talk))
    vault.import_from(chat_log(*talk))
    assert "Welcome back" in (waiting := str(spooled(vault))) and "Zanzibar" not in waiting
    vault.run("digest")
    vault.sync()
    assert said(vault) == ["Hello. (left out) Bye.", "(left out) Take care.", *talk[-2:]]
    assert places_with(vault, "zanzibar") == [] and vault.facts.list() == []


def test_claude_code_stays_off_the_record(vault, claude, clone):
    other = clone(vault)
    for texts in (
        ("Hello", "Hi"),
        ("The rest of this chat is off the record", "OK"),
        (ZANZIBAR,) * 2,
    ):
        claude.say(*texts)
        claude.fire(vault, lagging=1)
    claude.fire(vault, "PreCompact")
    assert other.import_from(claude.file).left_out == 4
    assert said(vault) == said(other) == ["Hello", "Hi"]
    assert places_with(vault, "zanzibar") == []


def test_a_pause_holds_for_every_device_and_for_good(vault, claude, clone, at, cli):
    other = clone(vault)
    claude.say("Before", "Yes")
    cli(vault, "episodes", "pause")
    at("14:10")
    vault.conversations.turn(HERE, ZANZIBAR, "Fine", id="1")
    assert not vault.conversations.memory_write(HERE, "add", "user", ZANZIBAR)
    claude.say(ZANZIBAR, "Fine", time="2026-01-31T13:10:00Z")
    [problem] = vault.status().problems
    assert (problem.level, problem.remedy) == ("warning", "Run `vaultsync episodes resume`.")
    at("14:20")
    cli(vault, "episodes", "resume")
    vault.conversations.turn(HERE, ZANZIBAR, "Fine", id="1")
    vault.conversations.compact(HERE, exchange(ZANZIBAR, "Fine"))
    claude.say("After", "Yes", time="2026-01-31T13:20:00Z")
    claude.fire(vault, "PreCompact")
    vault.sync(), other.sync()
    assert other.import_from(claude.file).added == 0
    assert said(other) == ["Before", "Yes", "After", "Yes"]
    assert places_with(vault, "zanzibar") == [] and vault.status().problems == []


@pytest.mark.parametrize("skipped", ["Atlas", "{folder}"])
def test_a_skipped_project(vault_of, claude, tmp_path, skipped):
    vault = vault_of({}, f"{KEEPING}  skip_projects: [{skipped.format(folder=tmp_path)}]\n")
    claude.say(ZANZIBAR, "Fine")
    assert vault.import_from(claude.file).left_out == 2
    claude.fire(vault, "PreCompact")
    (vault.root / "vaultsync.yaml").write_text(KEEPING)
    claude.fire(vault, "PreCompact")
    assert vault.import_from(claude.file).added == 0
    assert places_with(vault, "zanzibar") == []


def test_a_skipped_chat(vault_of, chat_log):
    vault = vault_of({}, f"{KEEPING}  skip_chats: ['telegram:7']\n")
    for id, message in (("7", ZANZIBAR), ("8", "Hello")):
        chat = {"platform": "telegram", "id": id, "group": False}
        where = {"host": "hermes", "session": id, "chat": chat, "sender": {"id": id, "owner": True}}
        vault.conversations.turn(where, message, f"Fine, {id}")
    assert vault.import_from(chat_log(ZANZIBAR, "Fine, 7")).added == 0
    assert said(vault) == ["Hello", "Fine, 8"] and places_with(vault, "zanzibar") == []


def test_a_reply_waits_for_the_message_that_it_answers(vault, claude):
    claude.say("Hello", "Hi")
    claude.fire(vault)
    for texts in (("Off the record: I may move", "To Zanzibar?"), ("Thanks", "Welcome")):
        claude.say(*texts)
        claude.fire(vault, lagging=2)
    claude.fire(vault, "SessionEnd")
    assert said(vault) == ["Hello", "Hi", "Thanks", "Welcome"]
