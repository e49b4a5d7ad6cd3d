"""The window, observe and ask."""

import pytest

from tests.vault_helpers import origin, places_with
from vaultsync import Vault, VaultError
from vaultsync.language.tokens import estimate_tokens
from vaultsync.memory.recall.answer import NOTHING, UNSURE
from vaultsync.memory.recall.window import Windows

NOTES = {
    "People/Maya Chen.md": "---\naliases: [Maya]\n---\n- Leads the platform team\n",
    "People/Tom.md": "- Fixes boilers\n",
    "Daily/2031-03-01.md": "- [[Maya Chen]] lives in Utrecht\n",
    "Daily/2031-03-02.md": "- [[Tom]] lives in Leeds\n",
    "Daily/2031-03-03.md": "- The dishwasher was repaired by Okafor\n",
    "Daily/2031-03-04.md": "- The dishwasher warranty ends in June\n",
    "Daily/2031-03-05.md": "- The bicycle warranty ends in August\n",
}
FOLLOW_UP = "and where does she live?"


@pytest.fixture
def home(vault, save):
    save(vault.root, NOTES)
    return vault


@pytest.mark.parametrize(
    ("earlier", "message", "found"),
    [
        (["what does Maya do?"], FOLLOW_UP, "Utrecht"),
        (["what does Maya do?", "thanks!"], FOLLOW_UP, "Utrecht"),
        (["what does Maya do?", "is Tom around?"], "where does he live?", "Leeds"),
        (["where does Maya live?"], "and Tom?", "Leeds"),
        (["who repaired the dishwasher?"], "when does its warranty end?", "June"),
        (["was the dishwasher repaired?"], "who did that?", "Okafor"),
    ],
)
def test_a_follow_up_is_read_with_what_came_before(home, earlier, message, found):
    for said in earlier:
        home.recall(said, conversation="c")
    assert found in home.recall(message, conversation="c").memories[0].text


@pytest.mark.parametrize(
    "message",
    ["thanks!", "ok, that works", "haha, is that so?", "how are you?", "how's it going?", "got it"],
)
def test_small_talk_stays_silent(home, message):
    home.observe("who repaired the dishwasher?", "Okafor did.", conversation="c")
    assert home.recall(message, conversation="c").text == ""


def test_a_window_is_of_one_conversation_audience_and_process(home):
    home.observe("is Maya in zanzibar?", "Who knows.", conversation="c")
    with Vault(home.root) as other:
        assert other.recall(FOLLOW_UP, conversation="c").entities == []
    assert home.recall(FOLLOW_UP, conversation="d").entities == []
    assert home.recall(FOLLOW_UP, "shared", conversation="c").entities == []
    assert home.recall(FOLLOW_UP, conversation="c").entities
    home.sync()
    assert places_with(home, "zanzibar") == []
    assert home.end_conversation("c")
    assert home.recall(FOLLOW_UP, conversation="c").entities == []


def test_it_keeps_six_messages_once_each_under_their_speakers(vault):
    for number in range(4):
        vault.recall(f"question {number}", conversation="c")
        vault.observe(f"question {number}", f"reply {number}", conversation="c", speaker="Tom")
    lines = vault.context("", conversation="c").text.split("\n")[3:-1]
    said = [("question", "Tom"), ("reply", "assistant")]
    assert lines == [f"- {what} {n} ({who})" for n in (1, 2, 3) for what, who in said]


def test_silence_ends_a_conversation():
    now = [0]
    windows = Windows(lambda: now[0])
    windows.of("c", "owner").add("owner", "hello")
    now[0] = 5 * 3600
    assert windows.of("c", "owner").messages
    now[0] = 11 * 3600 + 1
    assert not windows.of("c", "owner").messages


def test_a_recall_counts_once_in_a_conversation(vault):
    vault.facts.add("Atlas deploys from main")
    for conversation in "aaab":
        vault.context("where does Atlas deploy from?", conversation=conversation)
    assert vault.facts.list()[0].references == 2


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


def test_ask_gives_the_supporting_lines(home, cli):
    found = home.ask("who repaired the dishwasher?")
    assert [(hit.path, hit.line) for hit in found.sources] == [("Daily/2031-03-03.md", 1)]
    assert (
        "Okafor (Daily/2031-03-03.md:1)" in cli(home, "ask", "who repaired the dishwasher").stdout
    )
    assert "platform team" in home.ask("who is Maya?").text
    with pytest.raises(VaultError, match="empty"):
        home.ask(" ")


def test_ask_says_when_the_vault_holds_nothing_or_no_clear_answer(home, llm_server):
    llm_server.configure()
    found = home.ask("who won the regatta?")
    assert (found.text, found.found, found.sources) == (NOTHING, False, [])
    found = home.ask("what is Tom's favourite opera?")
    assert found.text.startswith(UNSURE) and "Fixes boilers" in found.text
    assert (found.found, llm_server.requests) == (False, [])


def test_a_full_budget_does_not_make_ask_deny_what_the_vault_holds(vault, save):
    pinned = "".join(f"- Always do thing {n} first #pin\n" for n in range(40))
    save(vault.root, {"MEMORY.md": pinned})
    vault.facts.add("Atlas deploys from main")
    vault.facts.add("窑炉在星期二点火" + "，然后慢慢冷却" * 20)
    assert "from main" in vault.ask("where does Atlas deploy from?", profile="edge").text
    assert vault.ask("窑炉在星期二点火", profile="edge").found


@pytest.mark.parametrize(
    ("reply", "by"),
    [
        ("Okafor repaired the dishwasher [1].", "model"),
        ("Tom did.", "lines"),
        ("Tom [9].", "lines"),
    ],
)
def test_only_a_cited_answer_is_passed_on(home, llm_server, reply, by):
    llm_server.configure()
    llm_server.say(reply)
    found = home.ask("who repaired the dishwasher?")
    assert (found.by, bool(found.notice)) == (by, by == "lines")
    assert "Okafor" in found.text
    assert "Tom" not in found.text


def test_on_the_edge_the_whole_prompt_and_reply_fit(home, llm_server):
    llm_server.configure()
    llm_server.say("NONE")
    for number in range(3):
        home.observe("", f"Reply {number}: " + "it is a long story " * 20, conversation="c")
    question = "who repaired the dishwasher? " + "so " * 450
    assert home.ask(question, conversation="c", profile="edge").found
    [request] = llm_server.requests
    assert estimate_tokens(request.prompt) + request.fields["max_tokens"] < 1400
    assert "do not fit" in home.ask(question * 3, profile="edge").notice


def test_a_relative_is_found_by_name_and_by_relation(vault):
    vault.observe("My daughter is Ines and she's allergic to peanuts.")
    vault.facts.add("Ines plays the oboe")
    vault.facts.add("Daughter loves gymnastics", personal=False)
    assert "peanuts" in vault.ask("what is Ines allergic to?").sources[0].text
    assert "peanuts" in vault.context("book dinner for Ines").text
    assert vault.ask("what is Ines's hat size?").text.startswith(UNSURE)
    # The line that joins the two words is private, so it may not lead to a shared one.
    assert [hit.text for hit in vault.search("Ines", audience="shared") if "gym" in hit.text] == []
    vault.facts.add("Ines swims on Fridays", personal=True)
    assert "Fridays" in vault.ask("when does my daughter swim?").sources[0].text
    vault.facts.add("Rita is my daughter")
    assert vault.ask("what is Rita allergic to?").text.startswith(UNSURE)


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
