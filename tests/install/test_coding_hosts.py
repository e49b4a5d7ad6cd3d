import json
import shutil
import tomllib

import pytest

from tests.helpers import files
from vaultsync import VaultError
from vaultsync.cli import setup_commands

OTHER = '[mcp_servers.other] # mine\ncommand = "x"\nargs = [\n  ["a"]\n]\n'
SAVED = {
    "none": {},
    "empty": {
        ".claude/settings.json": '{"hooks": {"Stop": []}}',
        ".claude.json": '{\n  "mcpServers": {\n  },\n  "tips": 3\n}',
        ".codex/hooks.json": "{}",
        ".codex/config.toml": "",
        ".gemini/settings.json": '{"hooks": {}, "theme": "dark", "mcpServers": {}}\n',
        ".config/opencode/opencode.json": "\n",
        ".cursor/mcp.json": '{\n  "mcpServers": {}\n}',
    },
    "own": {
        ".codex/hooks.json": '{"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}}',
        ".codex/config.toml": f'\ufeffmodel = "é"\n{OTHER}\n# The end'.replace("\n", "\r\n"),
        ".gemini/settings.json": '{\r\n\t// Mine\r\n\t"theme": "dark" // too\r\n}',
        ".config/opencode/opencode.jsonc": '{\n  "mcp": {\n    "x": {}, /* mine */\n  },\n}\n',
        ".cursor/mcp.json": '{"mcpServers":{"x":{"url":"http://127.0.0.1:1"}}}',
    },
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode", "cursor"])
def test_settings_come_back_byte_for_byte(vault, home, save, cli, host, saved):
    save(home, SAVED[saved])
    before = files(home)
    assert vault.install_assistant(host, uninstall=True).changes == []
    assert "Would " in cli(vault, "install", host, "--dry-run").output and files(home) == before
    assert vault.install_assistant(host).changes and not vault.install_assistant(host).changes
    assert vault.install_assistant(host, room="den").changes
    vault.install_assistant(host, uninstall=True)
    assert files(home) == before


def test_what_is_added_to_codexs_settings_later_stays(vault, home, save):
    save(home, {".codex/config.toml": 'model = "m"\n'})
    file, later = home / ".codex/config.toml", f"\n# About the next\n{OTHER}"
    vault.install_assistant("codex")
    own = '\n[mcp_servers.vaultsync.tools.search]\napproval_mode = "approve"\n'
    file.write_text(file.read_text() + own + later)
    vault.install_assistant("codex", room="den")
    server = tomllib.loads(file.read_text())["mcp_servers"]["vaultsync"]
    assert "--room=den" in server["args"] and server["tools"]["search"]["approval_mode"]
    vault.install_assistant("codex", uninstall=True)
    assert file.read_text() == f'model = "m"\n{later}'


@pytest.mark.parametrize("text", ["model = ", "mcp_servers = 3", "mcp_servers = {x = {}}"])
def test_settings_that_cannot_be_edited_are_left_alone(vault, home, save, text):
    save(home, {".codex/config.toml": text})
    with pytest.raises(VaultError, match=r"config\.toml"):
        vault.install_assistant("codex")
    assert list(files(home).values()) == [text.encode()]


def test_cursor_in_a_project_is_told_the_folder(vault, home, tmp_path):
    vault.install_assistant("cursor", project=tmp_path)
    server = json.loads((tmp_path / ".cursor/mcp.json").read_text())["mcpServers"]["vaultsync"]
    assert server["args"][-1] == f"--project={tmp_path}" and files(home) == {}


def test_bare_install_offers_the_hosts_that_it_finds(vault, home, save, cli, monkeypatch):
    (tools := home / "bin").mkdir()
    for name in ("git", "env", "sh"):
        (tools / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tools))
    monkeypatch.delenv("HERMES_HOME", raising=False)
    assert "No assistant was found" in cli(vault, "install").output
    (tools / "codex").touch(0o755)
    save(home, {".gemini/settings.json": "{}"})
    before, shown = files(home), cli(vault, "install").output
    assert "install codex" in shown and "install gemini" in shown and files(home) == before

    monkeypatch.setattr(setup_commands, "_has_terminal", lambda: True)
    cli(vault, "install", input="n\ny\nn\n")
    assert "hook gemini" in (home / ".gemini/settings.json").read_text()
    assert not (home / ".codex").exists()
    assert "Gemini CLI has vaultsync already" in cli(vault, "install", input="n\n").output
