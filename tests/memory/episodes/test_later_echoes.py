from tests.memory.episodes.conftest import said
from tests.vault_helpers import HERE, exchange, places_with

ILL = "I was diagnosed with sarcoidosis."
LATER = "Run slowly. Sarcoidosis is no bar to it."


def test_a_later_reply_that_repeats_a_personal_sentence_is_encrypted(vault):
    talk = [ILL, "Sorry.", "Any film tips?", "Try Alien.", "Can I go running?", LATER]
    for message, reply in zip(talk[::2], talk[1::2], strict=True):
        vault.conversations.turn(HERE, message, reply)
    vault.conversations.compact(HERE, exchange(*talk))
    vault.sync()
    assert said(vault)[3:] == [*talk[3:5], "Run slowly. {Sarcoidosis is no bar to it.}"]
    assert places_with(vault, "sarcoid") == []


def test_a_reply_that_repeats_what_recall_gave_is_encrypted(vault, claude):
    vault.conversations.turn(HERE, ILL, "Sorry.")
    where = {"host": "claude", "session": "s1", "chat": {"platform": "cli"}}
    assert ILL in vault.conversations.prompt(where, "I was diagnosed with what?")
    claude.say("Can I go running?", LATER)
    claude.fire(vault, lagging=1)
    claude.fire(vault, "SessionEnd")
    assert vault.import_from(claude.file).added == 0
    assert "Run slowly. {Sarcoidosis is no bar to it.}" in said(vault)
    assert places_with(vault, "sarcoid") == []


def test_a_reply_that_repeats_a_personal_fact_is_encrypted(vault):
    vault.facts.add(ILL)
    assert "sarcoidosis" in vault.conversations.prompt(HERE, "I was diagnosed with what?")
    vault.conversations.turn(HERE, "Can I go running?", LATER)
    assert said(vault)[-1] == "Run slowly. {Sarcoidosis is no bar to it.}"


def test_what_was_left_out_stays_out_of_later_replies(vault, claude):
    claude.say("Write to <private>Zanzico</private> about it.", "Done.")
    claude.say("Off the record, I don't like Flibbert.", "I see.")
    claude.fire(vault)
    claude.say("And now?", "Zanzico won't mind, and I don't think Flibbert will.")
    claude.fire(vault, "SessionEnd", lagging=1)
    assert vault.import_from(claude.file).added == 0
    assert said(vault)[-1] == "(left out) won't mind, and I don't think (left out) will."
    assert places_with(vault, "zanzico", "flibbert") == []


def test_a_word_that_the_user_says_openly_is_hidden_no_more(vault):
    vault.conversations.turn(HERE, "Off the record, Kubernetes bores me.", "I see.")
    vault.conversations.turn(HERE, "Set up Kubernetes.", "Done.")
    vault.conversations.turn(HERE, "And now?", "Kubernetes is up.")
    assert said(vault)[-1] == "Kubernetes is up."


def test_an_imported_reply_that_repeats_a_personal_sentence_is_encrypted(vault, chat_log):
    vault.import_from(chat_log(ILL, "Sorry.", "Can I go running?", LATER))
    assert said(vault)[-1] == "Run slowly. {Sarcoidosis is no bar to it.}"
