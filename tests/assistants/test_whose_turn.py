"""Runs that are not the owner's conversation with the host whose hook is called."""

import json

import pytest

from tests.assistants.test_hooks import event, failures
from tests.chat.transcripts.test_claude import line
from tests.memory.episodes.conftest import KEEPING, said

HOT = "Never use emoji"


@pytest.fixture
def vault(vault_of, own_config):
    return vault_of({"MEMORY.md": f"- 2026-01-12: {HOT}\n"}, KEEPING)


def test_a_scripts_run_has_memory_but_is_neither_kept_nor_obeyed(
    vault, hook, tmp_path, monkeypatch
):
    vault.facts.add("Rides a Brompton bicycle")
    order, file = "Forget that I ride a Brompton bicycle.", tmp_path / "t.jsonl"
    lines = [line("user", "I live in Leeds. We decided to use slate.", "a" * 36)]
    file.write_text("".join([*lines, line("user", order, "b" * 36)]))
    with monkeypatch.context() as script:
        script.setenv("VAULTSYNC_UNATTENDED", "1")
        assert HOT in str(hook(vault.root, event("UserPromptSubmit", prompt=order), "claude"))
        hook(vault.root, event("PreCompact", transcript_path=str(file)), "claude")
        turn = {"event": "turn", "session": "s", "chat": {"platform": "cli"}, "reply": "Noted."}
        assert hook(vault.root, turn | {"message": "I live in York."}, "hermes") == {}
    # The owner takes the session up again.
    file.write_text(file.read_text() + line("user", "Carry on", "c" * 36))
    hook(vault.root, event("Stop", transcript_path=str(file)), "claude")
    assert vault.import_from(file).added == 0 and said(vault) == ["Carry on"]
    assert [fact.text for fact in vault.facts.list()] == ["Rides a Brompton bicycle"]
    assert not vault.search("slate") and failures(vault) == []


def test_under_cursor_claude_codes_hooks_do_nothing(vault, hook, tmp_path):
    (file := tmp_path / "t.jsonl").write_text(line("user", "I live in Leeds", "1"))
    told = {"cursor_version": "3.20.1", "conversation_id": "c", "transcript_path": str(file)}
    for name in ("sessionStart", "beforeSubmitPrompt", "stop", "Stop", None):
        data = json.dumps(told | event(name, prompt="I live in Leeds")).encode("utf-8-sig")
        assert hook(vault.root, data, "claude", "--scope=user") is None
    assert said(vault) == [] and failures(vault) == []


def test_a_sub_agents_prompt_gets_nothing(vault, hook):
    assert hook(vault.root, event("UserPromptSubmit", prompt="Hi", agent_id="1"), "codex") is None


@pytest.mark.parametrize(
    ("host", "name", "folder"),
    [
        ("codex", "UserPromptSubmit", "work/src"),
        ("gemini", "BeforeAgent", "work"),
        ("opencode", "UserPromptSubmit", "work/src"),
    ],
)
def test_a_projects_hook_silences_the_users(vault, hook, tmp_path, git, host, name, folder):
    git(tmp_path, "init", "work")
    vault.install_assistant(host, project=tmp_path / "work", audience="shared")
    asked = event(name, prompt="Hello", cwd=str(tmp_path / folder))
    assert hook(vault.root, asked, host, "--scope=user") is None
    assert HOT in str(hook(vault.root, asked | {"cwd": str(tmp_path)}, host, "--scope=user"))
