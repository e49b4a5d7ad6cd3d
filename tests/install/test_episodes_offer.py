"""Installing makes the key, and offers to keep conversations."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.usefixtures("own_config")


@pytest.mark.parametrize("host", ["claude", "hermes"])
def test_install_makes_the_key_and_offers_to_keep(vault_of, cli, tmp_path, monkeypatch, host):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    (tmp_path / "hermes").mkdir()
    (tmp_path / "hermes/config.yaml").write_text("model: tiny\n")
    vault = vault_of({}, "model: none")
    install = (vault, "install", host, *[f"--home={tmp_path}/hermes"] * (host == "hermes"))
    cli(*install, "--dry-run", "--keep")
    assert (vault.keys.show(), vault.episodes.show().on) == ([], False)
    first = cli(*install).stdout
    assert "`vaultsync key export`" in first and "`vaultsync episodes on`" in first
    assert not vault.episodes.show().on
    assert "key export" not in cli(*install, "--keep").stdout
    assert (len(vault.keys.show()), vault.episodes.show().on) == (1, True)


@pytest.mark.parametrize(("answer", "is_on"), [(b"y\n", True), (b"\n", False)])
def test_install_asks_in_a_terminal(vault_of, tmp_path, monkeypatch, answer, is_on):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    vault, (ours, theirs) = vault_of({}, "model: none"), os.openpty()
    os.write(ours, answer)
    command = [sys.executable, "-m", "vaultsync", "-C", vault.root, "install", "claude"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        shown = b""
        while b"key export" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert process.returncode == 0 and b"[y/N]" in shown and vault.episodes.show().on == is_on
