"""No launchd runs in a test. The files are read with plistlib, and a script takes the place of
launchctl: it keeps a list of what is loaded, and fails as the real one is reported to."""

import os
import plistlib
import subprocess

import pytest

from tests.helpers import wait_until
from vaultsync import Vault, VaultError

LAUNCHCTL = """#!/bin/sh
case $2 in "gui/$(id -u)"|"gui/$(id -u)/"*) ;; *) exit 64;; esac
[ -z "$NO_LOGIN" ] || exit 125
label=${2#gui/*/}
case $1 in
  enable) ;;
  print) [ "$label" = "$2" ] || [ -f "$HOME/loaded/$label" ] || exit 113;;
  bootout) rm "$HOME/loaded/$label" || exit 3; touch "$HOME/just-stopped";;
  bootstrap)
    label=$(basename "$3" .plist)
    if [ ! -f "$3" ] || [ -f "$HOME/loaded/$label" ] || rm "$HOME/just-stopped" 2>/dev/null; then
      echo "Bootstrap failed: 5: Input/output error" >&2; exit 5
    fi
    touch "$HOME/loaded/$label";;
  *) exit 64;;
esac
"""


@pytest.fixture
def home(tmp_path, monkeypatch, add_program):
    add_program("launchctl", LAUNCHCTL)
    (tmp_path / "loaded").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def services(home):
    """Each plist by its kind, once it is checked that these are what is loaded."""
    files = list((home / "Library/LaunchAgents").glob("vaultsync-*"))
    plists = [plistlib.loads(file.read_bytes()) for file in files]
    assert [f"{plist['Label']}.plist" for plist in plists] == [file.name for file in files]
    assert {plist["Label"] for plist in plists} == set(os.listdir(home / "loaded"))
    assert not any(file.stat().st_mode & 0o022 for file in files)
    return {plist["Label"].rpartition("-")[2]: plist for plist in plists}


def test_the_agent_of_the_plist_runs_every_job_with_the_secrets(home, make, cli, save):
    with make('my <notes> & "café"') as vault:
        assert "are started" in cli(vault, "install", "launchd").stdout
        save(home, {".config/vaultsync/secrets.env": "export VAULTSYNC_NOW=2031-03-22T07:00"})
        [agent] = services(home).values()
        assert agent["KeepAlive"] is True and os.path.isabs(agent["ProgramArguments"][0])
        note = vault.root / "Daily/2031-03-22.md"
        environment = agent["EnvironmentVariables"] | {"HOME": str(home)}
        with (
            open(agent["StandardErrorPath"], "w") as log,
            subprocess.Popen(
                agent["ProgramArguments"], env=environment, cwd="/", stderr=log
            ) as run,
        ):
            try:
                wait_until(lambda: note.exists() or run.poll() is not None)
                assert run.poll() is None
            finally:
                run.terminate()
        assert run.returncode == 0


def test_the_bot_and_app_start_when_asked_and_stay_until_all_is_removed(home, make):
    with make("notes") as vault:
        vault.install_launchd(bot=True, app=True)
        assert vault.install_launchd().written == []
        assert services(home)["bot"]["KeepAlive"] == {"Crashed": True}
        assert services(home)["app"]["ProgramArguments"][-2:] == ["app", "--no-link"]
        assert len(vault.install_launchd(uninstall=True).removed) == 3
        assert (services(home), vault.install_launchd(uninstall=True).commands) == ({}, [])


def test_a_dry_run_and_a_mac_with_no_login_are_left_alone(home, make, cli, monkeypatch):
    with make("Documents/notes") as vault:
        shown = cli(vault, "install", "launchd", "--dry-run").stdout
        assert "<string>--jobs</string>" in shown and "out of ~/Documents" in shown
        monkeypatch.setenv("NO_LOGIN", "1")
        assert "Log in at the Mac" in cli(vault, "install", "launchd", code=1).stderr
        assert not (home / "Library").exists()


def test_a_moved_vault_takes_its_services_along_and_no_others(home, make):
    with make("a/notes") as first, make("b/notes") as second:
        own, other = (set(vault.install_launchd(app=True).units) for vault in (first, second))
    with Vault(first.root.rename(home / "moved")) as moved:
        done = moved.install_launchd()
        assert (set(done.removed), len(done.units)) == (own, 2)
        moved.install_launchd(uninstall=True)
        assert set(os.listdir(done.folder)) == other and len(services(home)) == 2
        (done.folder / min(done.units)).write_text("<plist>mine")
        with pytest.raises(VaultError, match="not written by vaultsync"):
            moved.install_launchd()
