import pytest

from vaultsync import VaultError
from vaultsync.language.tokens import estimate_tokens
from vaultsync.memory.recall.answer import NOTHING, UNSURE


def test_ask_gives_the_supporting_lines(with_notes, cli):
    found = with_notes.ask("who repaired the dishwasher?")
    assert [(hit.path, hit.line) for hit in found.sources] == [("Daily/2031-03-03.md", 1)]
    assert (
        "Okafor (Daily/2031-03-03.md:1)"
        in cli(with_notes, "ask", "who repaired the dishwasher").stdout
    )
    assert "platform team" in with_notes.ask("who is Maya?").text
    with pytest.raises(VaultError, match="empty"):
        with_notes.ask(" ")


def test_ask_says_when_the_vault_holds_nothing_or_no_clear_answer(with_notes, llm_server):
    llm_server.configure()
    found = with_notes.ask("who won the regatta?")
    assert (found.text, found.found, found.sources) == (NOTHING, False, [])
    found = with_notes.ask("what is Tom's favourite opera?")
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
def test_only_a_cited_answer_is_passed_on(with_notes, llm_server, reply, by):
    llm_server.configure()
    llm_server.say(reply)
    found = with_notes.ask("who repaired the dishwasher?")
    assert (found.by, bool(found.notice)) == (by, by == "lines")
    assert "Okafor" in found.text
    assert "Tom" not in found.text


def test_on_the_edge_the_whole_prompt_and_reply_fit(with_notes, llm_server):
    llm_server.configure()
    llm_server.say("NONE")
    for number in range(3):
        with_notes.observe("", f"Reply {number}: " + "it is a long story " * 20, conversation="c")
    question = "who repaired the dishwasher? " + "so " * 450
    assert with_notes.ask(question, conversation="c", profile="edge").found
    [request] = llm_server.requests
    assert estimate_tokens(request.prompt) + request.fields["max_tokens"] < 1400
    assert "do not fit" in with_notes.ask(question * 3, profile="edge").notice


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
