"""Sync sends only what it should."""

import re
import shlex
import subprocess
import sys

import pytest

from vaultsync.health.overview import read_sync_state
from vaultsync.store.setup.vault_init import initialise

PLAN, NOTE = "Work/Plan.md", "Inbox/deploy.md"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
LINE = f"- deploy with {TOKEN}\n"


def by_hand(device, files, message="by hand", *options):
    device.save(files).git("add", "--force", "-A")
    device.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message, *options)


def has_token(git, repository):
    everything = git(repository, "cat-file", "--batch-all-objects", "--batch")
    return TOKEN in everything.replace("\0", "")


def vaultsync(device, *args):
    command = [sys.executable, "-m", "vaultsync", "-C", device.root, *args]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def amended(device):
    by_hand(device, {NOTE: "- deploy\n"})
    by_hand(device, {NOTE: LINE}, "again", "--amend")


def removed_again(device):
    by_hand(device, {NOTE: LINE})
    by_hand(device, {NOTE: "- deploy\n"})


def in_a_merge(device):
    device.git("switch", "-qc", "side")
    by_hand(device, {"Work/Side.md": "- side\n"})
    device.git("switch", "-q", "main")
    device.git("merge", "-q", "--no-ff", "--no-commit", "side")
    by_hand(device, {NOTE: LINE})


def replaced(device):
    by_hand(device, {NOTE: "- deploy\n"})
    harmless = device.head()
    by_hand(device, {NOTE: LINE}, "again", "--amend")
    device.git("replace", "HEAD", harmless)
    device.git("reset", "-q", "--hard")
    by_hand(device, {})


@pytest.mark.parametrize(
    ("commit", "place", "is_on_disk"),
    [
        (amended, f"{NOTE}:1", True),
        (removed_again, f"{NOTE}:1", False),
        (in_a_merge, f"{NOTE}:1", True),
        (replaced, f"{NOTE}:1", False),
        (lambda x: by_hand(x, {}, f"deploy\n\n{LINE}"), "the message", False),
        (lambda x: by_hand(x, {"run.sh": f"#!/bin/sh\r\n{LINE}"}), "run.sh:2", True),
        (lambda x: by_hand(x, {NOTE: LINE.encode("utf-16")}), NOTE, True),
        (lambda x: by_hand(x, {NOTE: LINE.encode("utf-16-be")}), NOTE, True),
        (lambda x: by_hand(x, {"a.db": b"\0" * 99 + b"x\0" + TOKEN.encode()}), "a.db", True),
        (lambda x: by_hand(x, {f"Inbox/{TOKEN}.md": "- x\n"}), "the name Inbox/", True),
    ],
)
def test_a_secret_is_held_back_until_it_is_masked(
    laptop, phone, remote, git, commit, place, is_on_disk
):
    commit(laptop)
    laptop.append(PLAN, "- buy twine")
    phone.append(PLAN, "- oil the gate").sync()
    held = laptop.try_sync()
    assert not held.ok and not held.pushed and held.received == [PLAN]
    assert held.problems == laptop.problems() and f"GitHub token in {place}" in str(*held.problems)
    assert TOKEN not in repr(held) and "deploy" not in repr(laptop.problems("shared"))

    def files():
        return {x: x.read_bytes() for x in laptop.root.rglob("*.*") if ".git" not in x.parts}

    before, authors = files(), laptop.git("log", "--format=%an %ad").split("\n")
    masked = laptop.try_sync(secrets="mask")
    assert masked.pushed and files() == before and TOKEN not in repr(masked)
    assert [problem.kind for problem in masked.problems] == ["held-secret"] * is_on_disk
    assert set(authors) <= set(git(remote, "log", "--format=%an %ad").split("\n"))
    assert not has_token(git, remote) and "twine" in git(remote, "show", f"HEAD:{PLAN}")
    git(remote, "fsck", "--strict")


def test_the_remedy_works_as_written_on_the_first_push_of_an_adopted_history(device, tmp_path, git):
    git(tmp_path, "init", "-q", "-b", "main", "notes")
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "empty")
    desk = device(tmp_path / "notes")
    by_hand(desk, {NOTE: LINE}, "first")
    by_hand(desk, {PLAN: "- dig\n"}, "second")
    initialise(desk.root)
    desk.append("vaultsync.yaml", "model: none").git("remote", "add", "origin", "../empty")
    for command in ("sync", "status"):
        code, said = vaultsync(desk, command)
        assert code == 1 and f"GitHub token in {NOTE}:1" in said and TOKEN not in said
    assert "Remote: origin, not yet sent" in said and not git(tmp_path / "empty", "for-each-ref")
    desk.save({NOTE: "- deploy with the usual one\n"})
    remedy = re.findall("`vaultsync (.+?)`", said.partition("error:")[2])[0]
    assert vaultsync(desk, *remedy.split())[0] == 0
    assert desk.problems() == [] and desk.git("status", "--porcelain") == ""
    assert not has_token(git, tmp_path / "empty")
    history = git(tmp_path / "empty", "log", "--patch", "--format=%s", "--", NOTE)
    assert all(words in history for words in ("first", "with (secret)", "the usual one"))


@pytest.mark.parametrize("way", ["tag", "send", "setting"])
def test_what_is_no_secret_can_be_sent_and_then_is_old(laptop, phone, way):
    by_hand(laptop, {NOTE: LINE})
    assert not laptop.try_sync().pushed
    if way == "tag":
        laptop.save({NOTE: LINE.replace("\n", " #not-a-secret\n")})
    elif way == "setting":
        laptop.append("vaultsync.yaml", "rules: {secrets: off}")
    assert laptop.sync(secrets="send" if way == "send" else "hold").pushed
    phone.sync()
    laptop.append(NOTE, "- on Fridays").sync()
    assert phone.rename(NOTE, "Work/Deploy.md").sync().pushed
    phone.git("switch", "-qc", "trial")
    assert phone.append("Work/Deploy.md", "- or Mondays").sync().pushed


@pytest.mark.parametrize("branches", [["main"], ["develop"], ["one", "two"]])
def test_a_remote_that_is_no_vault_is_refused(laptop, device, tmp_path, git, branches):
    git(tmp_path, "init", "-q", "-b", "work", "code")
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "project")
    code = device(tmp_path / "code")
    for number in range(3):
        by_hand(code, {"main.py": f"print({number})\n"})
    code.git("push", "-q", "../project", *(f"work:{name}" for name in branches))
    laptop.git("remote", "set-url", "origin", "../project")
    head, refs = laptop.head(), git(tmp_path / "project", "for-each-ref")
    assert [problem.kind for problem in laptop.try_sync().problems] == ["unrelated"]
    assert (laptop.head(), git(tmp_path / "project", "for-each-ref")) == (head, refs)
    assert "no vault" in str(*laptop.problems())
    assert laptop.git("config", "branch.main.merge") == "refs/heads/main"
    if branches == ["main"]:
        git(tmp_path, "clone", "-q", "project", "clone")
        device(initialise(tmp_path / "clone").root).sync()
        assert "main.py" in laptop.sync().received


@pytest.mark.parametrize("url", ["../empty", "../remote"])
def test_nothing_counts_as_sent_to_a_new_remote(laptop, tmp_path, git, url):
    git(tmp_path, "init", "-q", "--bare", "empty")
    assert read_sync_state(laptop.repo).unsent == 0
    laptop.git("remote", "remove", "origin")
    laptop.git("remote", "add", "origin", url)
    assert read_sync_state(laptop.repo).unsent is None
    laptop.sync()
    assert read_sync_state(laptop.repo).unsent == 0


SIGN_INS = [".silverbullet.browser-sessions.json", "spaces.json", "users.json"]
SILVERBULLET = [".sb-case-probe-4711-0", "Inbox/.n.md.sb-write-4711-3", *SIGN_INS]


def test_silverbullets_files_stay_out_even_if_git_was_not_told_of_them(laptop):
    (laptop.root / ".git/info/exclude").write_text("")
    laptop.save(dict.fromkeys([*SILVERBULLET, "Projects/Atlas/users.json"], "{}"))
    assert laptop.sync().committed == ["Projects/Atlas/users.json"]
    assert laptop.git("status", "--porcelain") == ""


def test_a_users_file_with_no_server_beside_it_is_the_persons_own(laptop):
    assert laptop.save({"users.json": "{}"}).sync().committed == ["users.json"]
    assert laptop.problems() == []


def test_tracked_silverbullet_files_are_reported_and_no_device_loses_its_accounts(laptop, phone):
    by_hand(laptop, dict.fromkeys(SILVERBULLET, "{}"))
    laptop.sync()
    phone.sync()
    assert laptop.save({"users.json": '{"sam": {}}'}).sync().committed == []
    assert sorted(problem.path for problem in laptop.problems()) == sorted(SILVERBULLET)
    for problem in laptop.problems():
        for command in re.findall("`git (.+?)`", problem.remedy):
            laptop.git(*shlex.split(command))
    for device in (laptop, phone):
        device.sync()
        assert device.problems() == [] and device.tracked().isdisjoint(SILVERBULLET)
        assert all((device.root / path).exists() for path in SIGN_INS)
