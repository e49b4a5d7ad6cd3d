"""The process that the first hook starts. The shared fixtures turn it off for every other test."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import vaultsync
from vaultsync import Vault
from vaultsync.agent import client
from vaultsync.store.database import database_file
from vaultsync.store.repository import Repository

WHERE = {"session": "1", "chat": {"platform": "cli"}}
ASKED = WHERE | {"event": "prompt", "message": "who descaled the boiler?"}


def standbys(root):
    listed = subprocess.run(["ps", "-ww", "-eo", "pid,args"], capture_output=True, text=True).stdout
    return [int(line.split()[0]) for line in listed.split("\n") if f".standby {root} " in line]


def run(root, *words, event=None, **variables):
    """Returns the output once nothing holds the pipes, and ends the process group as a host may."""

    command = [sys.executable, "-P", "-m", "vaultsync", "-C", root, *words]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    options = {"env": os.environ | variables, "text": True, "start_new_session": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        output = process.communicate(json.dumps(event), timeout=120)[0]
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    return output


def hook(root, event, **variables):
    answer = json.loads(run(root, "hook", "hermes", "--deadline", "90", event=event, **variables))
    assert "error" not in answer
    return answer.get("text")


def turn(root, message, **variables):
    hook(root, WHERE | {"event": "turn", "message": message, "reply": "Noted."}, **variables)


def episodes(root):
    return {file.as_posix(): file.read_text() for file in root.glob("Episodes/**/*.md")}


@pytest.fixture
def root(root, save, own_config, monkeypatch):
    monkeypatch.delenv("VAULTSYNC_STANDBY")
    save(root, {"Inbox/Boiler.md": "- 2026-01-20: The boiler was descaled by Ottoline\n"})
    yield root
    for process in standbys(root):
        os.kill(process, signal.SIGKILL)


def test_many_hooks_start_one_which_answers_and_is_no_agent(root, git, save):
    head = git(root, "rev-parse", "HEAD")
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda n: hook(root, ASKED | {"session": str(n)}), range(5))
        assert all("Ottoline" in answer for answer in answers)
    [process] = standbys(root)
    with Vault(root) as vault:
        status = vault.status()
    assert (status.standby, status.agent, status.problems) == (process, None, [])
    assert f"Standby: process {process}" in run(root, "status")
    save(root, {"Inbox/Gate.md": "The gate was oiled by Barnaby.\n"})
    assert client.ask(Repository(root), "search", ["Barnaby"])[0]
    assert git(root, "rev-parse", "HEAD") == head and standbys(root) == [process]


@pytest.mark.parametrize("how", ["setting", "variable", "command", "agent"])
def test_none_is_started(root, save, tmp_path, start_agent, how):
    if how == "setting":
        save(tmp_path, {"config/vaultsync/config.yaml": "agent: {standby: false}\n"})
    elif how == "agent":
        start_agent(root)
    if how == "command":
        assert "Ottoline" in run(root, "recall", ASKED["message"])
    else:
        assert "Ottoline" in hook(root, ASKED, VAULTSYNC_STANDBY="0" * (how == "variable"))
    assert standbys(root) == []


@pytest.mark.parametrize("why", ["idle", "deleted", "replaced", "setting", "upgraded"])
def test_it_leaves(root, save, tmp_path, until, monkeypatch, why):
    save(tmp_path, {"config/vaultsync/config.yaml": "agent: {standby_seconds: 900}\n"})
    if why == "idle":
        save(tmp_path, {"config/vaultsync/config.yaml": "agent: {standby_seconds: 3}\n"})
    elif why == "upgraded":
        package = shutil.copytree(Path(vaultsync.__file__).parent, tmp_path / "site/vaultsync")
        monkeypatch.setenv("PYTHONPATH", str(package.parent))
    hook(root, ASKED)
    assert why == "idle" or standbys(root)
    if why == "deleted":
        shutil.rmtree(root)
    elif why == "replaced":
        Vault.init(root.rename(root.with_name("old")).with_name(root.name)).close()
    elif why == "setting":
        save(tmp_path, {"config/vaultsync/config.yaml": "agent: {standby: false}\n"})
    elif why == "upgraded":
        (package / "vault.py").touch()
    until(lambda: not standbys(root))
    assert root.exists() == (why != "deleted")


@contextmanager
def half_done(root, until, send):
    """Has `send` hand in a turn, which has begun and cannot finish within the block."""
    database = database_file(Repository(root))
    before = database.read_bytes()
    with Vault(root) as vault, ThreadPoolExecutor() as pool:
        with vault.conversations._intake_lock():
            sent = pool.submit(send)
            until(lambda: database.read_bytes() != before)
            yield
        sent.result()


def test_it_gives_way_to_an_agent_and_finishes_what_it_began(
    root, start_agent, until, tmp_path, monkeypatch
):
    # Otherwise it would leave for the settings that `start_agent` writes.
    monkeypatch.setenv("VAULTSYNC_CONFIG_DIR", str(tmp_path / "own"))
    hook(root, ASKED)
    repo, [process] = Repository(root), standbys(root)
    said = (WHERE | {"host": "hermes", "session": "2"}, "The kayak is in shed four.", "Noted.")
    with half_done(root, until, lambda: client.ask(repo, "conversations.turn", said)):
        agent = start_agent(root)
        until(lambda: not (repo.standby_dir / "socket").exists())
        assert standbys(root) == [process]
    until(lambda: not standbys(root))
    status = Vault(root).status()
    assert (status.agent, status.standby) == (agent.process.pid, None)
    assert "shed four" in "".join(episodes(root).values())


def test_a_crash_loses_no_turn(root, until):
    hook(root, ASKED | {"session": "2"})
    with half_done(root, until, lambda: turn(root, "The kayak is in shed four.")):
        os.kill(*standbys(root), signal.SIGKILL)
    assert Vault(root).status().problems == []
    assert "".join(episodes(root).values()).count("shed four") == 1
    hook(root, ASKED)
    assert len(standbys(root)) == 1


def test_each_caller_has_its_own_clock_zone_and_settings(root, save, tmp_path):
    turn(root, "The kayak is in shed four.", VAULTSYNC_NOW="2031-03-20T10:00")
    [process] = standbys(root)
    turn(root, "The ladder is behind the barn.", VAULTSYNC_NOW="2031-04-02T10:00")
    turn(root, "The tent is in the loft.", VAULTSYNC_NOW="2031-05-05T20:00Z", TZ="NZST-12")
    for words, day in {"kayak": "03-20", "ladder": "04-02", "tent": "05-06"}.items():
        assert [day in path for path, text in episodes(root).items() if words in text] == [True]
    save(tmp_path, {"other/config.yaml": 'conversations: {owners: ["telegram:7"]}\n'})
    direct = {"chat": {"platform": "telegram", "id": "7", "group": False}, "sender": {"id": "7"}}
    said = direct | {"event": "turn", "session": "2", "reply": "Noted."}
    hook(root, said | {"message": "The oars are in the cellar."})
    hook(root, said | {"message": "The sail is wet."}, VAULTSYNC_CONFIG_DIR=str(tmp_path / "other"))
    kept = "".join(episodes(root).values())
    assert "sail" in kept and "oars" not in kept and standbys(root) == [process]


def test_a_wake_up_is_sent_with_the_variables_of_the_caller_that_posted(root, save, tmp_path):
    command = json.dumps(["sh", "-c", 'echo "$CALLER" > woken'])
    save(tmp_path, {"config/vaultsync/config.yaml": f"wake:\n  default:\n    command: {command}\n"})
    hook(root, ASKED, CALLER="first")
    run(root, "room", "post", "kitchen", "[blocked] No key", CALLER="second")
    assert (tmp_path / "config/vaultsync/woken").read_text() == "second\n"
