"""Which facts are learned from a message."""

import pytest

from tests.vault_helpers import origin, places_with


def test_observe_keeps_at_most_three_and_keeps_them_private(vault, texts):
    said = "My daughter is Ines. I live in Porto. My editor is Helix. My dentist is Dr. Lin."
    facts = vault.observe(said).facts
    assert (len(facts), {fact.source for fact in facts}) == (3, {"chat"})
    assert texts(vault, audience="shared") == []


def test_nothing_is_learned_from_anyone_but_the_owner(vault, texts):
    vault.observe("My editor is Helix", speaker="Tom")
    vault.observe("Guess my editor", "Your editor is Vim.", conversation="c")
    assert "assistant said" in vault.observe("My editor is Vim", conversation="c").skipped[0].reason
    assert texts(vault) == []
    assert vault.observe("My editor is Helix", speaker="Owner").facts


def test_an_echo_of_recalled_text_earns_nothing(vault, texts):
    vault.log("I moved to Porto")
    vault.facts.add("Editor is Helix")
    block = vault.context("which is my editor?", conversation="c").text
    for message in (block, "My editor is Helix", "I moved to Porto"):
        assert vault.observe(message, conversation="c").facts == []
    assert [(fact.text, fact.references) for fact in vault.facts.list()] == [("Editor is Helix", 1)]


def test_a_model_extracts_what_the_message_supports(vault, llm_server, texts):
    llm_server.configure()
    told = ["Kiln fires at cone six", "Owns a yacht in Monaco"]
    llm_server.say(
        {"facts": [{"text": words, "category": "general", "confidence": 0.9} for words in told]}
    )
    assert vault.observe("My kiln fires at cone six.").by == "model"
    assert texts(vault) == told[:1]


def test_a_model_cannot_make_a_personal_fact_general(vault, llm_server):
    llm_server.configure()
    llm_server.say({"facts": [{"text": "Daughter is Ines", "category": "work", "confidence": 1}]})
    assert vault.observe("My daughter is Ines.").facts[0].personal
    assert places_with(vault, "Ines\n", "is Ines") == []


@pytest.mark.parametrize("failure", ["hang", "nonsense", "error"])
def test_when_the_model_fails_the_rules_read_it(vault, llm_server, texts, failure):
    llm_server.configure(timeout=1)
    if failure == "hang":
        llm_server.hang()
    else:
        llm_server.respond(500) if failure == "error" else llm_server.say("Sure thing!")
    seen = vault.observe("My editor is Helix")
    assert (seen.by, texts(vault)) == ("rules", ["Editor is Helix"])
    assert "The rules read it instead" in seen.notice


def _turn(vault, message, reply="Noted."):
    vault.conversations.turn(origin("s"), message, reply)


def test_a_turn_keeps_what_is_asked_and_no_rule_of_one_task(vault, texts):
    _turn(vault, "remember this: gave the ladder back to noor")
    _turn(vault, "Write a poem about owls. Never use the letter e.")
    _turn(vault, "I prefer soft, warm lighting.")
    assert sorted(texts(vault)) == ["Gave the ladder back to noor", "Prefers soft, warm lighting"]


@pytest.mark.parametrize(
    ("said", "asked", "found"),
    [
        ("remember this: lent my sander to bo next door", "who has my sander?", "bo next door"),
        ("Remember that Noor borrowed the jigsaw", "where did the jigsaw go?", "Noor borrowed"),
    ],
)
def test_what_a_turn_asks_to_remember_is_given_months_later(vault, monkeypatch, said, asked, found):
    _turn(vault, said)
    monkeypatch.setenv("VAULTSYNC_NOW", "2031-11-02T10:00")
    assert found in vault.conversations.prompt(origin(), asked)


def test_a_request_is_kept_though_a_note_or_the_assistant_said_it(vault, texts):
    vault.log("Ravi has the sander")
    vault.observe("who has it?", "Ravi has the sander", conversation="c")
    vault.observe("Remember that Ravi has the sander", conversation="c")
    assert texts(vault) == ["Ravi has the sander"]


def test_a_request_replaces_the_fact_that_it_contradicts(vault, texts):
    vault.observe("My editor is Helix")
    vault.observe("remember that my editor is Zed")
    assert texts(vault) == ["My editor is Zed"]


def test_a_request_does_not_depend_on_the_model(vault, llm_server, texts):
    llm_server.configure()
    vault.observe("remember this: gave the ladder back to noor")
    assert (texts(vault), llm_server.requests) == (["Gave the ladder back to noor"], [])
