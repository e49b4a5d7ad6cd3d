"""Each way to mend a line, judged by what the prompt hook gives afterwards."""

import pytest

import vaultsync
from tests.helpers import copy_of_original  # noqa: F401
from tests.vault_helpers import origin
from vaultsync import StaleError, VaultError

PORTO = "I live in Porto."
STAGING = "The staging database listens on port 6543."
ASTHMA = "My son has asthma."
WHICH_PORT = "Which port does the staging database listen on?"


def given(vault, message="hello", project=""):
    return vault.conversations.prompt(origin(project=project), message)


def stored_line(vault, words):
    hit = vault.episodes.search(words)[0].hit
    lines = vault.lines.within(hit.path, hit.line, hit.line)
    return next((one.path, one.line, one.text) for one in lines if one.text == words)


@pytest.fixture(scope="module")
def original(lasting_vault_of):
    files = {"Guides/Shed.md": "- The shed's padlock hangs on the gate. Oil it in March.\n"}
    files["MEMORY.md"] = "# Memory\n\n- 2026-01-12: Never use emoji\n"
    vault = lasting_vault_of(files, "episodes:\n  keep: true\n")
    turn = vault.conversations.turn
    turn(origin(), f"{PORTO} I am vegan.", "Porto is lovely. Shall I plan a dinner?")
    turn(origin(), f"{ASTHMA} The ferry leaves from pier nine.", "I see.")
    turn(
        origin(project="atlas"),
        STAGING,
        "Noted, the staging database is on 6543.\n```sh\npsql -p 1\n```",
    )
    turn(origin(project="borealis"), "Please rename the parser module.", "Done.")
    vault.commit()
    return vault.root


def test_a_correction_reaches_the_reply_the_portrait_and_the_facts(vault):
    question, line = "Where do I live?", stored_line(vault, PORTO)
    assert "Porto" in given(vault, question)
    with vault.recording() as action:
        vault.lines.correct(*line, "I live in Ghent.")
    block = given(vault, question)
    assert ("Ghent" in block, "Porto" in block, "vegan" in block) == (True, False, True)
    assert "Shall I plan a dinner?" in (vault.root / line[0]).read_text()
    with pytest.raises(StaleError):
        vault.lines.correct(*line, "I live in Lille.")
    vault.undo(action)
    block = given(vault, question)
    assert ("Ghent" in block, "Porto" in block) == (False, True)


@pytest.mark.parametrize(
    ("old", "new", "hidden"),
    [
        (ASTHMA, "Ivo carries a puffer.", "puffer"),
        (STAGING, "My daughter has epilepsy.", "epilepsy"),
        (STAGING, "The wifi password is tulip-Rocket-88.", "tulip"),
        (STAGING, "See [[Shed]] and ${1+1} [scope: chats]", "[[Shed]]"),
    ],
)
def test_new_words_pass_the_gate(vault, git, old, new, hidden):
    line = stored_line(vault, old)
    change = vault.lines.correct(*line, new)
    assert hidden not in git(vault.root, "log", "-p")
    assert change.text in vault.episodes.read(line[0]).messages[0].text


def test_a_forgotten_line_is_not_given_and_its_neighbour_is(vault):
    vault.lines.pin(*(line := stored_line(vault, ASTHMA)))
    assert "asthma" in given(vault)
    vault.lines.forget(*line)
    assert "asthma" not in given(vault, "What condition does my son have?")
    assert "pier nine" in given(vault, "Which pier does the ferry leave from?")


def test_a_pinned_line_opens_each_conversation_of_its_scope(vault):
    line = stored_line(vault, "The ferry leaves from pier nine.")
    assert "pier nine" not in given(vault)
    vault.lines.pin(*line)
    assert "pier nine" in given(vault) and "pier nine" not in given(vault, project="atlas")
    vault.lines.move(*line, "everywhere")
    assert "pier nine" in given(vault, project="atlas")
    vault.lines.unpin(*line)
    assert "pier nine" not in given(vault)


def test_a_moved_line_is_given_in_its_new_scope_alone(vault):
    def knowing():
        return [name for name in ("atlas", "borealis") if "6543" in given(vault, WHICH_PORT, name)]

    line, before = stored_line(vault, STAGING), vault.root / stored_line(vault, STAGING)[0]
    text = before.read_text()
    assert knowing() == ["atlas"]
    for scope, projects in {
        "project borealis": ["borealis"],
        "everywhere": ["atlas", "borealis"],
        "chats": [],
        "project atlas": ["atlas"],
    }.items():
        vault.lines.move(*line, scope)
        assert knowing() == projects, scope
    assert before.read_text() == text
    with pytest.raises(StaleError):
        vault.lines.move(*line, "chats", expect="everywhere")
    with pytest.raises(VaultError, match="no scope"):
        vault.lines.move(*line, "the moon")


def test_whatever_is_given_can_be_corrected_at_its_source(vault):
    vault.facts.add("The boiler was descaled by Ottoline")
    for message, old, new in [
        ("Where does the shed's padlock hang?", "on the gate", "on the fence"),
        ("Who descaled the boiler?", "Ottoline", "Barnaby"),
        ("hello", "emoji", "slang"),
        ("hello", "vegan", "vegetarian"),
    ]:
        traced = vault.lines.trace(vault.conversations.preview(message).lines)
        source = next(one for line in traced for one in line.sources if old in one.text)
        vault.lines.correct(source.path, source.line, source.text, source.text.replace(old, new))
        block = given(vault, message)
        assert new in block and old not in block
    assert "fence. Oil it in March." in vault.notes.read("Guides/Shed.md").text


def test_conversations_are_listed_found_and_read(vault):
    listed = vault.episodes.browse(scope="project atlas")
    assert listed.scopes == {"chats": 2, "project atlas": 1, "project borealis": 1}
    assert [(one.opening, one.messages) for one in listed.items] == [(STAGING, 2)]
    assert vault.episodes.browse(until=listed.items[0].day.replace(year=2000, day=1)).total == 0
    assert vault.episodes.search("asthma", scope="chats")[0].words == ASTHMA
    assert not any(
        "asthma" in one.words for one in vault.episodes.search("asthma", scope="project atlas")
    )
    assert "```sh\npsql -p 1\n" in vault.episodes.read(listed.items[0].path).messages[1].text
    for path in ("Guides/Shed.md", "../outside.md", "vaultsync.yaml"):
        with pytest.raises(vaultsync.MissingError):
            vault.episodes.read(path)


def test_a_digest_does_not_keep_what_was_moved_or_corrected(vault):
    vault.lines.move(*stored_line(vault, STAGING), "project borealis")
    vault.run("digest")
    assert "6543" not in given(vault, WHICH_PORT, "atlas")
    vault.lines.correct(
        *stored_line(vault, "Please rename the parser module."), "Rename the lexer module."
    )
    assert "parser" not in given(vault, "Which module did I want renamed?", "borealis")
