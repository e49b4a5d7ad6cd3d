import json

import json5
import pytest

from tests.helpers import files
from vaultsync import Vault, VaultError
from vaultsync.tools.tool_registry import TOOLS

OWN = """// My claw
{
  gateway: { port: 0x4965 }, /* hex, for no reason */
  channels: { telegram: { dmPolicy: 'pairing' } },
  plugins: {
    allow: ['telegram', "café"], // no others
    entries: {
      telegram: { enabled: true },
    },
  },
}
"""


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of({"MEMORY.md": "- 2026-01-12: Never use emoji\n"}, "model: none")


@pytest.fixture
def state(home):
    """OpenClaw's folder."""

    (home / ".openclaw").mkdir()
    return home / ".openclaw"


def settings(state, name="openclaw.json"):
    return json5.loads((state / name).read_text(encoding="utf-8-sig"))


def test_it_installs_once_and_uninstalls_whole(vault, state, cli):
    shown = cli(vault, "install", "openclaw", "--dry-run").output
    assert "Would create" in shown and "allowConversationAccess" in shown and files(state) == {}
    cli(vault, "install", "openclaw")
    assert settings(state)["mcp"]["servers"]["vaultsync"]["args"][-2:] == [
        "mcp",
        "--audience=shared",
    ]
    assert "allow" not in settings(state)["plugins"]
    manifest = json.loads((state / "extensions/vaultsync/openclaw.plugin.json").read_text())
    assert manifest["contracts"]["tools"] == [f"vaultsync_{name}" for name in TOOLS]
    assert (state / "skills/vaultsync/SKILL.md").exists()
    assert cli(vault, "install", "openclaw").output == "Nothing to change.\n"
    cli(vault, "install", "openclaw", "--uninstall")
    assert files(state) == {} and not (state / "extensions/vaultsync").exists()
    assert vault.install_openclaw(uninstall=True).changes == []


@pytest.mark.parametrize("own", [OWN, "\ufeff" + OWN.replace("\n", "\r\n"), OWN.rstrip()])
def test_the_rest_of_the_file_keeps_its_bytes(vault, state, own):
    (state / "openclaw.json").write_bytes(own.encode())
    done = vault.install_openclaw()
    assert settings(state)["plugins"]["allow"] == ["telegram", "café", "vaultsync"]
    assert "// no others" in (state / "openclaw.json").read_text()
    assert any("ownerAllowFrom" in line for line in done.advice)
    vault.install_openclaw(uninstall=True)
    assert files(state) == {state / "openclaw.json": own.encode()}


def test_a_section_in_another_file_is_edited_there(vault, state, save):
    save(state, {"openclaw.json": '{plugins: {$include: "./p.json5"}}', "p.json5": "{allow:['a']}"})
    before = files(state)
    vault.install_openclaw()
    assert settings(state)["plugins"] == {"$include": "./p.json5"}
    assert settings(state, "p.json5")["allow"] == ["a", "vaultsync"]
    vault.install_openclaw(uninstall=True)
    assert files(state) == before


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ("{plugins: ", "not valid JSON"),
        ("{mcp: []}", "`mcp` is not an object"),
        ('{mcp: {$include: "gone.json"}}', "gone.json, which is not there"),
        ('{$include: "openclaw.json"}', "includes it in turn"),
    ],
)
def test_settings_that_cannot_be_read_are_left_alone(vault, state, own, cause):
    (state / "openclaw.json").write_text(own)
    with pytest.raises(VaultError, match=cause):
        vault.install_openclaw()
    assert files(state) == {state / "openclaw.json": own.encode()}


def test_the_server_is_the_owners_only_where_there_are_no_channels(vault, state):
    vault.install_openclaw(audience="owner", room="hub")
    arguments = settings(state)["mcp"]["servers"]["vaultsync"]["args"]
    assert arguments[-2:] == ["--room=hub", "--audience=owner"]
    (state / "openclaw.json").write_text(OWN)
    with pytest.raises(VaultError, match="every chat"):
        vault.install_openclaw(audience="owner")


def test_uninstalling_lets_no_other_plugin_in(vault, state):
    (state / "openclaw.json").write_text("{plugins: {allow: ['vaultsync']}}")
    vault.install_openclaw(uninstall=True)
    assert settings(state)["plugins"]["allow"]


def test_a_path_is_not_taken_for_a_variable(state, tmp_path):
    with Vault.init(tmp_path / "my ${HOME}") as vault:
        vault.install_openclaw()
    assert f"{tmp_path}/my $${{HOME}}" in settings(state)["mcp"]["servers"]["vaultsync"]["args"]


@pytest.mark.parametrize(
    ("name", "value", "config", "folder"),
    [
        ("PROFILE", "work", ".openclaw-work/openclaw.json", ".openclaw-work"),
        ("HOME", "~/svc", "svc/.openclaw/openclaw.json", "svc/.openclaw"),
        ("STATE_DIR", "~/s", "s/openclaw.json", "s"),
        ("CONFIG_PATH", "~/c.json", "c.json", ".openclaw"),
    ],
)
def test_it_finds_openclaw_where_it_was_moved(
    vault, state, monkeypatch, name, value, config, folder
):
    monkeypatch.setenv(f"OPENCLAW_{name}", value)
    paths = {change.path for change in vault.install_openclaw(dry_run=True).changes}
    assert {state.parent / config, state.parent / folder / "extensions/vaultsync/index.js"} <= paths


@pytest.mark.parametrize("audience", ["owner", "shared"])
def test_unclear_privacy_settings_do_not_stop_an_uninstall(vault_of, state, save, audience):
    vault = vault_of({}, "model: none")
    vault.rooms.add("family", audience="shared")
    vault.install_openclaw(room="family", audience=audience)
    save(vault.root, {"vaultsync.yaml": "privacy:\n  privat: [Health]\n"})
    with pytest.raises(VaultError, match="nothing is shared"):
        vault.install_openclaw(room="family", audience=audience)
    vault.install_openclaw(room="family", audience=audience, uninstall=True)
    assert files(state) == {}
