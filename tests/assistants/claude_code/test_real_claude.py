import pytest

from tests.memory.episodes.conftest import notes, said

HOT, BOILER = "Never use emoji", "Tom repaired the boiler with a new pressure valve"


@pytest.fixture
def vault(vault_of, claude):
    vault = vault_of(
        {"MEMORY.md": f"- 2026-01-12: {HOT}\n", "Daily/2026-01-10.md": f"- {BOILER}\n"}
    )
    vault.install_claude()
    return vault


def test_memory_arrives_once_and_again_after_compaction(vault, claude):
    heard = claude.say("Who repaired the boiler?")
    assert (heard.count(HOT), heard.count(BOILER)) == (1, 1)
    assert "Save and find long-term memory" in heard

    heard = claude.say("Which valve did the boiler get?", "--continue")
    assert (heard.count(HOT), heard.count(BOILER)) == (1, 1)

    claude.say("/compact", "--continue")
    heard = claude.say("Who repaired the boiler, again?", "--continue")
    assert (heard.count(HOT), heard.count(BOILER)) == (1, 1)
    assert [problem for problem in vault.status().problems if problem.level == "error"] == []


def test_what_is_said_in_one_conversation_comes_back_in_the_next(vault, claude):
    claude.replies.append("Noted. My own dentist is Dr. Roe.")
    claude.say("My dentist is Dr. Lin.")
    (fact,) = vault.facts.list()
    assert "Dr. Lin" in fact.text
    assert "Dr. Lin" in claude.say("Book my dentist")


def test_each_exchange_is_kept_once_and_without_tool_output(vault, claude):
    vault.episodes.on()
    tool = "mcp__vaultsync__search"
    claude.replies += [(tool, {"query": "boiler"}), "It was Tom."]
    claude.say("Who repaired the boiler?", f"--allowedTools={tool}")
    claude.say("Off the record: I dislike Tom", "--continue")
    claude.say("/compact", "--continue")
    claude.replies.append("Welcome.")
    claude.say("Thanks", "--continue")
    assert vault.import_from(claude.home / ".claude/projects").added == 0
    assert said(vault) == ["Who repaired the boiler?", "It was Tom.", "Thanks", "Welcome."]
    assert "\nproject: work\n" in notes(vault)[0].read_text()


def test_the_model_can_call_the_tools(vault, claude):
    tool = "mcp__vaultsync__remember"
    claude.replies.append((tool, {"text": "Chose slate for the floor", "kind": "event"}))
    claude.say("Note that down", f"--allowedTools={tool}")
    assert "Chose slate for the floor" in vault.search("slate")[0].text


@pytest.mark.parametrize("folder", ["work", "work/src", "tree"])
def test_a_shared_project_silences_the_hooks_for_all_sessions(vault, claude, git, folder):
    project = claude.home / "work"
    (project / "src").mkdir()
    git(project, "init")
    git(project, "commit", "--allow-empty", "-m", "Start")
    git(project, "worktree", "add", "../tree")
    vault.hot.add("Keeps bees on the roof", "user")
    vault.install_claude(project=project, room="team", audience="shared")
    heard = claude.say("Hello", folder=folder)
    assert heard.count(HOT) == 1 and "Keeps bees" not in heard
