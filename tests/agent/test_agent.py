import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import threading

import pytest

from vaultsync import Vault, VaultError
from vaultsync.agent import client, protocol
from vaultsync.notes.generated import with_generated_marker
from vaultsync.store.repository import Repository
from vaultsync.sync.cycle import is_level_with_remote

TOKEN = "ghp" + "_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def tracked(git):
    def read(root):
        paths = git(root, "ls-tree", "-rz", "--name-only", "HEAD").split("\0")[:-1]
        return set(paths)

    return read


def ask(root, method, *arguments, **options):
    return client.ask(Repository(root), method, arguments, options)[0]


def command(root, *arguments, python=()):
    line = [sys.executable, *python, "-m", "vaultsync", "-C", str(root), *arguments]
    return subprocess.run(line, capture_output=True, text=True)


def problems(root):
    with Vault(root) as vault:
        return {(problem.kind, problem.path) for problem in vault.status().problems}


@pytest.mark.parametrize("arguments", [(), ("--polling",)])
def test_a_note_saved_by_rename_is_found_and_committed_alone(
    root, start_agent, save, until, git, tracked, arguments
):
    (root / "Guides").mkdir()
    (root / "Guides/gone.md").symlink_to("nowhere")
    (root / "Guides/loop").symlink_to("loop")
    before = tracked(root)
    start_agent(root, *arguments)
    for word in ("first", "second", "insulation"):
        save(root, {"Guides/loft.md.tmp": f"The loft has {word}.\n"})
        os.replace(root / "Guides/loft.md.tmp", root / "Guides/loft.md")
    save(root, {"Guides/.loft.md.swp": "x", "Guides/loft.md~": "x"})
    until(lambda: ask(root, "search", "insulation"))
    until(lambda: "insulation" in git(root, "log", "-p"))
    assert tracked(root) - before == {"Guides/loft.md"}
    assert "loft" in git(root, "log", "-1", "--format=%s")


def has_run_its_jobs(root):
    with Vault(root) as vault:
        is_all_begun = vault.due_jobs(upkeep=True) == []
        return is_all_begun and all(job.result != "running" for job in vault.status().jobs)


def test_folders_are_followed_as_they_come_move_and_go(root, start_agent, save, until, tracked):
    start_agent(root)
    save(root, {"Guides/Boat/Engine/oil.md": "Change the oil yearly.\n"})
    until(lambda: "Guides/Boat/Engine/oil.md" in tracked(root))
    (root / "Guides/Boat").rename(root / "Guides/Ship")
    until(lambda: "Guides/Ship/Engine/oil.md" in tracked(root))
    save(root, {"Guides/Ship/Engine/belt.md": "Check the belt.\n"})
    until(lambda: "Guides/Ship/Engine/belt.md" in tracked(root))
    shutil.rmtree(root / "Guides")
    until(lambda: not any(path.startswith("Guides") for path in tracked(root)))
    assert ask(root, "search", "belt") == []


def test_edits_from_before_the_start_and_just_before_the_stop_are_committed(
    root, start_agent, save, until, tracked
):
    save(root, {"Inbox/early.md": "Typed while it was off.\n"})
    agent = start_agent(root, settle_seconds=3000)
    until(lambda: "Inbox/early.md" in tracked(root))
    save(root, {"Inbox/late.md": "Typed a moment ago.\n"})
    until(lambda: ask(root, "search", "moment"))
    assert agent.stop() == 0
    assert "Inbox/late.md" in tracked(root)
    assert problems(root) == set()
    assert not (root / ".git/vaultsync/state/agent/socket").exists()


def test_the_rescan_finds_what_no_event_told_of(
    root, start_agent, save, until, tracked, tmp_path, git
):
    save(root, {"Inbox/linked.md": "Old words.\n"})
    os.link(root / "Inbox/linked.md", tmp_path / "other-name")
    start_agent(root, rescan_seconds=1)
    until(lambda: "Inbox/linked.md" in tracked(root) and ask(root, "search", "old words"))
    (tmp_path / "other-name").write_text("Marmalade words.\n")
    until(lambda: ask(root, "search", "marmalade") and "Marmalade" in git(root, "log", "-p"))


def test_there_is_one_agent_and_a_killed_one_is_told_of_and_replaced(root, start_agent):
    first, second = start_agent(root), start_agent(root)
    assert second.process.wait(90) == 1
    assert f"process {first.process.pid}" in second.log
    assert Vault(root).status().agent == first.process.pid
    first.process.kill()
    first.process.wait()
    assert problems(root) == {("agent", None)}
    assert command(root, "search", "anything").returncode == 0
    start_agent(root)
    assert ask(root, "search", "zebra") == []
    assert problems(root) == set()


@pytest.mark.parametrize("arguments", [(), ("--polling",)])
def test_the_agent_of_a_vault_that_is_gone_stops_and_writes_no_note(
    root, start_agent, until, arguments
):
    agent = start_agent(root, *arguments)
    until(lambda: has_run_its_jobs(root))
    agent.process.send_signal(signal.SIGSTOP)
    shutil.rmtree(root)
    agent.process.send_signal(signal.SIGCONT)
    assert agent.process.wait(90) == 1
    assert "deleted, moved or replaced" in agent.log
    # A chore that was under way may have made the folder of its lock again.
    assert [*root.glob("[!.]*")] == []


def test_the_agent_of_a_replaced_vault_makes_way_for_the_next(root, start_agent, until, git):
    first = start_agent(root)
    until(lambda: has_run_its_jobs(root))
    first.process.send_signal(signal.SIGSTOP)
    git(root.parent, "clone", "-q", str(root.rename(root.with_name("old"))), str(root))
    second = start_agent(root)
    first.process.send_signal(signal.SIGCONT)
    assert first.process.wait(90) == 1
    assert Vault(root).status().agent == second.process.pid
    assert ask(root, "search", "zebra") == []


def test_a_broken_rule_is_committed_and_only_a_secret_is_held(
    root, start_agent, save, until, tracked
):
    agent = start_agent(root)
    save(root, {"Inbox/key.md": f"The deploy token is {TOKEN}\n", "stray.md": "At the root.\n"})
    until(lambda: "stray.md" in tracked(root) and "held back" in agent.log)
    assert "Inbox/key.md" not in tracked(root)
    assert problems(root) == {("held-secret", "Inbox/key.md"), ("filing", "stray.md")}
    [hit, *_] = ask(root, "search", "deploy token")
    assert hit.path == "Inbox/key.md"
    assert TOKEN not in hit.text + agent.log
    cached = (file for file in (root / ".git/vaultsync/cache").rglob("*") if file.is_file())
    agent.stop()
    assert not any(TOKEN[4:].lower().encode() in file.read_bytes().lower() for file in cached)


def test_an_edit_waits_for_a_git_lock_and_is_committed_once_it_is_gone(
    root, start_agent, save, until, tracked
):
    (root / ".git/index.lock").touch()
    agent = start_agent(root)
    save(root, {"Inbox/idea.md": "A greenhouse.\n"})
    until(lambda: "index.lock" in agent.log and ask(root, "search", "greenhouse"))
    assert ("git-lock", None) in problems(root)
    (root / ".git/index.lock").unlink()
    until(lambda: "Inbox/idea.md" in tracked(root))


def test_a_hand_edit_and_a_write_both_stand(root, start_agent, until, git):
    start_agent(root)
    with (root / "MEMORY.md").open("a") as note:
        note.write("\n- 2031-01-01: The gate code is on the fridge\n")
    Vault(root).remember("I prefer trains to flights")
    until(lambda: not git(root, "status", "--porcelain"))
    text = git(root, "show", "HEAD:MEMORY.md")
    assert (text.count("gate code"), text.count("prefer trains")) == (1, 1)


def test_a_hand_edit_of_a_generated_note_moves_to_the_inbox(
    root, start_agent, save, until, git, tracked
):
    view = with_generated_marker("# Tasks\n\n- Paint the shed\n")
    save(root, {"Views/Tasks.md": view})
    Vault(root).commit()
    start_agent(root)
    save(root, {"Views/Tasks.md": view + "- Buy brushes\n"})
    [moved] = until(lambda: [path for path in tracked(root) if path.startswith("Inbox/")])
    assert "Buy brushes" in (root / moved).read_text()
    assert (root / "Views/Tasks.md").read_text() == view


def test_the_night_dates_what_was_typed_and_nobody_is_nagged(root, start_agent, until, git):
    with Vault(root) as vault:
        path = vault.log("Opened the hives", date="2021-05-04").path
        text = (root / path).read_text()
        (root / path).write_text(text.replace("hives\n", "hives\n- Marked the queen\n"))
        vault.commit()
        assert vault.status().problems == []
    agent = start_agent(root)
    until(lambda: "Ran tidy" in agent.log)
    assert "- 2021-05-04: Marked the queen\n" in git(root, "show", f"HEAD:{path}")
    until(lambda: has_run_its_jobs(root))


def test_two_agents_keep_two_devices_in_step_through_an_outage(
    root, start_agent, save, until, git, tracked, tmp_path
):
    remote, other = tmp_path / "remote.git", tmp_path / "other"
    git(tmp_path, "clone", "-q", "--bare", str(root), str(remote))
    git(root, "remote", "add", "origin", str(remote))
    git(tmp_path, "clone", "-q", str(remote), str(other))
    Vault.init(other)
    remote.rename(tmp_path / "away")
    agents = [start_agent(root, sync_seconds=1), start_agent(other, sync_seconds=1)]
    until(lambda: all("origin" in agent.log for agent in agents))
    path = Vault(root).log("Pruned the plum tree").path
    Vault(other).log("Netted the cherries")
    save(root, {"Inbox/offline.md": "Typed with no network.\n"})
    until(lambda: "Inbox/offline.md" in tracked(root))
    assert not Vault(root).status().ok
    (tmp_path / "away").rename(remote)
    until(lambda: ask(root, "search", "cherries") and ask(other, "search", "network"))
    until(lambda: (root / path).read_text() == (other / path).read_text())
    until(lambda: problems(root) == problems(other) == set())


def test_bad_settings_show_in_status_and_the_agent_goes_on(root, start_agent, save, until, tracked):
    agent, good = start_agent(root), (root / "vaultsync.yaml").read_text()
    save(root, {"vaultsync.yaml": good + "timezone: Mars\n", "Inbox/a.md": "Waiting.\n"})
    until(lambda: "timezone cannot be" in agent.log)
    save(root, {"vaultsync.yaml": good})
    until(lambda: "Inbox/a.md" in tracked(root))
    until(lambda: problems(root) == set())


def test_commands_give_the_same_with_and_without_the_agent(root, start_agent, monkeypatch):
    with Vault(root) as vault:
        vault.add_entity("Maya Chen", about="Leads the platform team")
        vault.log("Maya repaired the boiler", date="2021-05-04")
        vault.log("Maya is leaving #private", date="2021-05-04")
    reads = [
        ("recall", "what did I do yesterday?", "--json"),
        ("search", "Maya", "--audience", "shared"),
        ("entity", "show", "Maya"),
        ("entity", "list", "--json"),
        ("entity", "show", "Nobody"),
    ]
    agent = start_agent(root)
    monkeypatch.setenv("VAULTSYNC_NOW", "2021-05-05T09:00")
    served = [command(root, *read) for read in reads]
    imported = command(root, *reads[0], python=("-X", "importtime")).stderr
    agent.stop()
    for one, other in zip(served, [command(root, *read) for read in reads], strict=True):
        assert (one.returncode, one.stdout, one.stderr) == (
            other.returncode,
            other.stdout,
            other.stderr,
        )
    assert len(json.loads(served[0].stdout)["memories"]) == 2
    assert "leaving" not in served[1].stdout
    assert "click" in imported
    assert "numpy" not in imported


def test_the_socket_is_private_works_in_a_deep_folder_and_survives_junk(
    root, start_agent, tmp_path, monkeypatch
):
    (temporary := tmp_path / ("long" * 20)).mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    deep = root.rename(tmp_path / ("deep" * 30))
    start_agent(deep)
    folder = Repository(deep).agent_dir
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert stat.S_IMODE((folder / "socket").stat().st_mode) == 0o600
    stale = {"build": "older", "method": "search"}
    for junk in (b"\xff{\n", b"[]\n", protocol.encode(stale)):
        with protocol.socket_address(folder) as address, socket.socket(socket.AF_UNIX) as link:
            assert len(address.encode()) < 104 and not address.startswith("/proc")
            link.connect(address)
            link.sendall(junk)
            assert b"declined" in link.recv(1000)
    with pytest.raises(client.NoAgentError):
        ask(deep, "close")
    with pytest.raises(VaultError, match="no audience"):
        ask(deep, "recall", "hello", "everyone")
    assert ask(deep, "recall", "hello").text == ""


def test_news_on_either_side_is_told_without_a_whole_sync(root, git, tmp_path):
    repo, stop, remote = Repository(root), threading.Event(), tmp_path / "remote.git"
    assert is_level_with_remote(repo, stop)
    git(tmp_path, "clone", "-q", "--bare", str(root), str(remote))
    git(root, "remote", "add", "origin", str(remote))
    assert Vault(root).sync().ok and is_level_with_remote(repo, stop)
    git(
        remote,
        "update-ref",
        "HEAD",
        git(remote, "commit-tree", "-p", "HEAD", "-m", "New", "HEAD:").strip(),
    )
    assert not is_level_with_remote(repo, stop)
    assert Vault(root).sync().ok and is_level_with_remote(repo, stop)
    shutil.rmtree(remote)
    assert not is_level_with_remote(repo, stop)
