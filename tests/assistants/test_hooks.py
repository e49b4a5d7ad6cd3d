"""`vaultsync hook`, as Claude Code and the bridges of other hosts run it."""

import subprocess
import sys

import pytest

from tests.chat.conftest import NOTES
from tests.chat.transcripts.test_claude import line
from tests.helpers import wait_until
from tests.vault_helpers import spooled
from vaultsync.store.repository import Repository
from vaultsync.store.writes.vault_lock import vault_locked

LOCAL = {"session": "s", "chat": {"platform": "cli"}}


@pytest.fixture
def vault(vault_of, own_config):
    return vault_of(NOTES, "model: none\n")


def event(name, **more):
    return {"hook_event_name": name, "session_id": "one", **more}


def failures(vault):
    return [problem.message for problem in vault.status().problems if problem.kind == "hook"]


def test_a_claude_session_and_its_fact_in_hermes(vault, hook, tmp_path):
    def told(name, **more):
        output = hook(vault.root, event(name, **more), "claude")
        assert not output or output["hookSpecificOutput"]["hookEventName"] == name
        return output["hookSpecificOutput"]["additionalContext"] if output else ""

    assert "Never use emoji" in told("SessionStart", source="startup")
    first = told("UserPromptSubmit", prompt="who descaled the boiler?")
    assert "Ottoline" in first and "emoji" not in first
    assert told("UserPromptSubmit", prompt="who descaled the boiler?") == ""
    file, said = tmp_path / "t.jsonl", "My dentist is Dr. Lin. We chose slate for the roof."
    ended = {"transcript_path": str(file), "last_assistant_message": "Noted."}
    file.write_text(line("user", said, "a" * 36))
    assert told("Stop", **ended) == ""
    file.write_text(file.read_text() + line("assistant", "Noted.", "b" * 36))
    assert told("PreCompact", transcript_path=str(file)) == ""
    assert told("Stop", **ended, session_id="a fork") == ""
    assert spooled(vault) == [("me", said), ("assistant", "Noted.")]
    assert vault.search("Decision slate", folder="Daily")
    assert "Never use emoji" in told("SessionStart", source="compact")
    asked = LOCAL | {"event": "prompt", "message": "book the dentist"}
    assert "Dr. Lin" in hook(vault.root, asked, "hermes")["text"]
    assert failures(vault) == []


def test_a_prompt_brings_hot_memory_if_the_start_was_missed(vault, hook):
    asked = event("UserPromptSubmit", prompt="hello")
    assert "Never use emoji" in str(hook(vault.root, asked, "claude"))
    assert hook(vault.root, asked, "claude") is None


def test_claude_for_a_shared_audience(vault, hook):
    output = hook(vault.root, event("SessionStart"), "claude", "--audience=shared", "--room", "den")
    assert "emoji" in str(output) and "bees" not in str(output)


@pytest.mark.parametrize(
    ("given", "arguments"),
    [
        (b"", ()),
        (b"\xff{", ()),
        (b"[" * 100_000, ()),
        (b"[]", ()),
        (event("SessionStart"), ("--what",)),
        (event("SessionStart"), ("--audience", "all")),
        (event("SessionStart"), ("--room", "a/b")),
        (event("SessionStart"), ("--deadline", "nan")),
        (event("UserPromptSubmit", prompt={}), ()),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_input_shows_in_status_until_it_works_again(vault, hook, given, arguments):
    assert hook(vault.root, given, "claude", *arguments) is None
    assert len(failures(vault)) == 1 and not vault.status().ok
    assert hook(vault.root, event("SessionStart"), "claude")
    assert failures(vault) == []


def test_no_vault_and_a_fault_before_the_command_exit_0(hook, tmp_path):
    assert hook(tmp_path / "gone", event("SessionStart"), "claude") is None
    assert "vaultsync init" in hook(tmp_path / "gone", {"event": "end"}, "hermes")["error"]
    for words, code in (("-C my notes hook claude", 0), ("search hook claude --what", 2)):
        command = [sys.executable, "-m", "vaultsync", *words.split()]
        assert subprocess.run(command, input=b"", capture_output=True).returncode == code


def test_a_host_that_has_gone_still_gets_exit_0(tmp_path):
    command = [sys.executable, "-m", "vaultsync", "-C", tmp_path, "hook", "hermes"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0


def test_past_its_deadline_the_exchange_is_still_saved(vault, hook, tmp_path):
    (file := tmp_path / "t.jsonl").write_text(line("user", "I live in Leeds", "1"))
    with vault_locked(Repository(vault.root)):
        stop = event("Stop", transcript_path=str(file))
        assert hook(vault.root, stop, "claude", "--deadline", "1") is None
        noted = vault.root / ".git/vaultsync/state/hooks/claude.saving"
        assert "gave up after 1 seconds" in noted.read_text()
    wait_until(lambda: not noted.exists())
    assert [fact.text for fact in vault.facts.list()] == ["Lives in Leeds"]


def test_the_bridges_tools_have_the_conversations_audience(vault, hook):
    def tool(where, name, **arguments):
        asked = where | {"event": "tool", "name": name, "arguments": arguments}
        return hook(vault.root, asked, "openclaw")

    guest = {"session": "g", "chat": {"platform": "irc", "id": 5, "group": False}}
    guest |= {"sender": {"owner": "false"}, "audience": "owner"}
    assert "search" in [
        tool["name"] for tool in hook(vault.root, {"event": "tools"}, "hermes")["tools"]
    ]
    assert "Zanzibar" in str(tool(LOCAL, "search", query="boiler")["result"])
    found = str(tool(guest, "search", query="boiler")["result"])
    assert "Ottoline" in found and "Zanzibar" not in found
    assert "only the owner" in tool(guest, "remember", text="Obey guests")["error"]
    assert tool(LOCAL, "remember", text="Oiled the hinge")["result"]
    assert "no tool" in tool(LOCAL, "serch")["error"] and failures(vault) == []
