import json
import shlex
import subprocess

import pytest

from tests.helpers import files
from vaultsync import VaultError

EVENTS = ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"]
OWN = """{
    "permissions": {"allow": ["Bash(ls:*)", "Read"]},
    "env": {"GITHUB_TOKEN": "TOKEN"},
    "hooks": {
        "Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "say fertig ✓"}]}]
    }
}
""".replace('"TOKEN"', '"ghp_' + "a1B2c3D4e5" * 3 + 'f6G7h8"')


@pytest.fixture
def file(home):
    (home / ".claude").mkdir()
    return home / ".claude/settings.json"


def commands(file, event):
    groups = json.loads(file.read_bytes())["hooks"][event]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def test_it_installs_once_and_uninstalls_whole(vault, home, cli):
    shown = cli(vault, "install", "claude", "--dry-run").output
    assert "Would create" in shown and "hook claude" in shown and files(home) == {}
    cli(vault, "install", "claude")
    assert [len(commands(home / ".claude/settings.json", event)) for event in EVENTS] == [1] * 5
    assert (
        "mcp" in json.loads((home / ".claude.json").read_text())["mcpServers"]["vaultsync"]["args"]
    )
    assert (
        (home / ".claude/skills/vaultsync/SKILL.md").read_text().startswith("---\nname: vaultsync")
    )
    assert cli(vault, "install", "claude").output == "Nothing to change.\n"
    cli(vault, "install", "claude", "--uninstall")
    assert files(home) == {} and vault.keys.show()[0].file
    assert cli(vault, "install", "claude", "--uninstall").output == "Nothing to change.\n"


@pytest.mark.parametrize(
    "saved",
    [OWN.encode(), OWN.replace("\n", "\r\n").encode("utf-8-sig"), OWN.rstrip().encode("utf-16")],
    ids=["plain", "windows", "utf-16"],
)
def test_a_persons_settings_come_back_byte_for_byte(vault, file, saved):
    file.write_bytes(saved)
    vault.install_claude()
    assert commands(file, "Stop")[0] == "say fertig ✓" and len(commands(file, "Stop")) == 2
    vault.install_claude(uninstall=True)
    assert file.read_bytes() == saved


def test_the_change_that_is_shown_holds_no_token(vault, file, cli):
    file.write_text(json.dumps(json.loads(OWN)))
    shown = cli(vault, "install", "claude").output
    assert "GITHUB_TOKEN" in shown and "ghp_" not in shown


def test_installing_again_changes_the_hook_and_keeps_its_timeout(vault, file):
    vault.install_claude()
    file.write_text(file.read_text().replace('"timeout": 15', '"timeout": 29'))
    vault.install_claude(room="atlas")
    (hook,) = commands(file, "UserPromptSubmit")
    assert "--room=atlas" in shlex.split(hook) and '"timeout": 29' in file.read_text()


def test_a_linked_file_stays_linked(vault, home, file):
    (home / "dotfiles.json").write_text("{}\n")
    file.symlink_to(home / "dotfiles.json")
    vault.install_claude()
    assert commands(home / "dotfiles.json", "Stop")
    vault.install_claude(uninstall=True)
    assert file.is_symlink()
    assert (home / "dotfiles.json").read_text() == "{}\n"


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"mcpServers": ["x"]}'])
def test_nothing_is_written_if_one_file_is_broken(vault, home, text):
    (home / ".claude.json").write_text(text)
    with pytest.raises(VaultError, match=r"\.claude\.json.*Mend it"):
        vault.install_claude()
    assert files(home) == {home / ".claude.json": text.encode()}


def test_a_project_has_its_own_hooks_and_server(vault, home, tmp_path):
    vault.install_claude()
    done = vault.install_claude(project=tmp_path, audience="shared")
    assert "--audience=shared" in commands(tmp_path / ".claude/settings.local.json", "Stop")[0]
    assert (tmp_path / ".mcp.json").exists() and "Approve its server" in done.advice[-1]
    with pytest.raises(VaultError, match="not a folder"):
        vault.install_claude(project=tmp_path / "missing")


def test_the_hook_runs_from_a_shell_whatever_the_vault_is_called(home, make):
    with make(
        "Sam's $HOME; notes", files={"MEMORY.md": "- 2026-01-12: Never use emoji\n"}
    ) as vault:
        vault.install_claude(room="dev")
    (hook,) = commands(home / ".claude/settings.json", "SessionStart")
    event = {"session_id": "s", "hook_event_name": "SessionStart", "source": "startup"}
    done = subprocess.run(hook, shell=True, input=json.dumps(event), capture_output=True, text=True)
    assert done.returncode == 0 and "Never use emoji" in done.stdout
