"""An erase on one device, as the remote and the other devices come to see it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from vaultsync import Vault, VaultError
from vaultsync.notes.episode_format import SENTENCE_BINDING
from vaultsync.privacy.encryption import Plaintext, current_key, decrypt, encrypt

PLAN = "Work/Plan.md"
CLINIC = "- The Larkfield appointment went badly"
DEBT = "- I owe Quillon nine thousand"
TOKEN = "ghp_" + "r8Kq2LmX9vTn4BzW7cYd1HsJ5fGa3PeU6oNi"
RELEASED = "d8f2b164ba12"


def synced(device):
    """With the steps that the features add, such as cleaning the index."""
    with Vault(device.root) as vault:
        result = vault.sync()
    assert result.ok, result.problems


@pytest.fixture
def told(laptop, phone):
    laptop.append(PLAN, CLINIC).sync()
    laptop.append(PLAN, "- buy twine").save({"Work/Money.md": f"- rent is due\n{DEBT}\n"}).sync()
    phone.sync()


def test_it_leaves_every_corner_of_git_and_nothing_else_does(
    laptop, phone, remote, git, told, erase, holding
):
    first = laptop.git("rev-list", "--max-parents=0", "HEAD")
    laptop.save({"Work/Larkfield appointment/Bus.md": "- take the 14\n"}).git("add", "-A")
    laptop.git("commit", "-qm", "Notes on the Larkfield appointment")
    laptop.git("tag", "-am", "Before the Larkfield appointment. All else is fine.", "spring")
    laptop.git("push", "-q", "origin", "main", "main:side", "spring")
    phone.sync()
    for device in (laptop, phone):
        device.append(PLAN, "- dropped").git("commit", "-qam", CLINIC)
        device.git("reset", "-q", "--hard", "HEAD^")
        for idea in ("older idea", "newer idea"):
            device.append(PLAN, f"- {idea}").git("stash", "-q", "-m", idea)
        device.git("branch", "draft")
        device.save({"Work/Staged.md": f"{CLINIC}\n- staged\n"}).git("add", "Work/Staged.md")
    phone.write(PLAN, "unsent")
    phone.append(PLAN, "- uncommitted")

    erased = erase(laptop, "Larkfield appointment")
    assert erased.here and erased.on_remote and "Backups" in erased.out_of_reach[0]
    synced(phone)
    synced(laptop)

    assert holding("Larkfield", laptop, phone, remote) == []
    assert laptop.head() == phone.head() == git(remote, "rev-parse", "main").strip()
    assert laptop.read(PLAN).endswith("butt\n- buy twine\n- unsent\n- uncommitted\n")
    assert "All else is fine" in git(remote, "cat-file", "tag", "spring")
    assert any(path.endswith("/Bus.md") for path in phone.tracked())
    for device in (laptop, phone):
        assert device.git("rev-list", "--max-parents=0", "draft") == first
        assert device.git("show", ":Work/Staged.md") == "- staged"
        assert re.findall(r"\w+ idea", device.git("stash", "list")) == ["newer idea", "older idea"]
        assert "+- older idea" in device.git("stash", "show", "-p", "1")
        assert "erase" not in [problem.kind for problem in device.problems()]
        assert device.lost_lines() == [] and "vaultsync" not in device.git("for-each-ref")


def test_a_device_without_the_key_follows_two_erases(
    laptop, phone, remote, told, erase, holding, monkeypatch, tmp_path
):
    with Vault(laptop.root) as vault:
        vault.facts.add("Takes levothyroxine daily")
        facts = vault.settings.layout.fact_files
    synced(laptop)
    (path,) = (path for path in facts if path in laptop.tracked() and "sealed" in laptop.read(path))
    ciphertext = re.search(r"sealed: ([\w.]+)", laptop.read(path))[1]
    with monkeypatch.context() as keyless:
        keyless.setenv("XDG_CONFIG_HOME", str(tmp_path / "no keys"))
        synced(phone)
        phone.append(path, "\nA remark from the phone.").append(PLAN, "- unsent").commit()
    erase(laptop, "levothyroxine")
    erase(laptop, "Larkfield")
    with monkeypatch.context() as keyless:
        keyless.setenv("XDG_CONFIG_HOME", str(tmp_path / "no keys"))
        synced(phone)
    synced(laptop)
    for word in (ciphertext, "Larkfield"):
        assert holding(word, laptop, phone, remote) == []
    assert "from the phone" in laptop.read(path) and "unsent" in laptop.read(PLAN)


def test_it_keeps_the_rest_of_a_ciphertext_on_a_device_without_the_key(
    laptop, phone, remote, erase, holding, monkeypatch, tmp_path
):
    with Vault(laptop.root) as vault:
        vault.facts.add("Takes levothyroxine daily")
        key = current_key(vault.settings)
    old = encrypt(
        Plaintext("I saw Doctor Larkfield. My knee is better.", ""), SENTENCE_BINDING, key
    )
    laptop.append(PLAN, f"- [sealed: {old}]").sync()
    phone.sync()
    erase(laptop, "Larkfield")
    with monkeypatch.context() as keyless:
        keyless.setenv("XDG_CONFIG_HOME", str(tmp_path / "no keys"))
        synced(phone.append(PLAN, "- unsent"))
    (rest,) = re.findall(r"sealed: ([\w.]+)", phone.read(PLAN))
    assert decrypt(rest, SENTENCE_BINDING, {key.id: key}).words == "My knee is better."
    assert holding(old, laptop, phone, remote) == []


def test_what_was_said_in_chat_goes_from_a_conversation_that_is_still_open(
    laptop, phone, remote, erase, holding
):
    for number, device in enumerate((laptop, phone)):
        where = {"host": "hermes", "session": str(number), "chat": {"platform": "cli"}}
        with Vault(device.root) as vault:
            vault.conversations.turn(where, "I sold the Larkfield boat. The beans are up.", "Good.")
    synced(laptop)
    erase(laptop, "Larkfield boat")
    synced(phone)
    assert holding("Larkfield", laptop, phone, remote) == []
    episodes = [phone.committed(path) for path in phone.tracked() if path.startswith("Episodes/")]
    assert ["The beans are up." in text for text in episodes] == [True, True]


def test_two_devices_erase_different_things_while_apart(
    laptop, phone, remote, told, erase, holding
):
    phone.append(PLAN, "- from the phone").git("remote", "set-url", "origin", "../nowhere")
    offline = erase(phone, "Quillon")
    assert offline.here and not offline.on_remote
    assert [problem.kind for problem in offline.problems] == ["offline", "erase"]
    assert holding("Quillon", phone, remote) == ["remote"]
    assert erase(laptop.append(PLAN, "- from the laptop"), "Larkfield").on_remote
    phone.git("remote", "set-url", "origin", "../remote")
    synced(phone)
    synced(laptop)
    assert holding("Quillon", laptop, phone, remote) == []
    assert holding("Larkfield", laptop, phone, remote) == []
    assert laptop.head() == phone.head() and laptop.read(PLAN).count("- from the") == 2
    assert "#conflict" not in laptop.read(PLAN) + laptop.read("vaultsync.yaml")


def test_a_remote_that_refuses_forced_pushes(laptop, phone, remote, git, told, erase, holding):
    git(remote, "config", "receive.denyNonFastForwards", "true")
    erased = erase(laptop, "Larkfield")
    assert not erased.on_remote and "Allow forced pushes" in erased.problems[0].remedy
    phone.append(PLAN, "- meanwhile").sync()
    for _ in range(2):
        assert not laptop.try_sync().ok and "meanwhile" in laptop.read(PLAN)
    assert holding("Larkfield", laptop, remote) == ["remote"]
    git(remote, "config", "receive.denyNonFastForwards", "false")
    synced(laptop)
    synced(phone)
    assert holding("Larkfield", laptop, phone, remote) == [] and "meanwhile" in phone.read(PLAN)


def test_a_push_that_comes_between_is_not_overwritten(laptop, phone, remote, told, erase, holding):
    phone.append(PLAN, "- just in time").commit()
    push = f"env -u GIT_DIR -u GIT_WORK_TREE -u GIT_INDEX_FILE git -C '{phone.root}' push -q"
    laptop.hook("pre-push", f'rm "$0"; {push}')
    assert erase(laptop, "Larkfield").on_remote and "just in time" in laptop.read(PLAN)
    assert holding("Larkfield", laptop, remote) == []


def test_an_old_history_that_git_brings_back_is_erased_again(
    laptop, phone, remote, told, erase, holding
):
    erase(laptop, "Larkfield")
    phone.save({"Work/Phone.md": "- by hand\n"}).commit()
    phone.git("pull", "-q", "--no-rebase", "--no-edit", "-Xours")
    phone.git("push", "-q")
    synced(laptop)
    synced(phone)
    assert holding("Larkfield", laptop, phone, remote) == []
    assert laptop.read("Work/Phone.md") == "- by hand\n"


@pytest.mark.parametrize("answer", ["accept", "restore"])
def test_a_remote_put_back_from_a_backup_is_erased_again(
    laptop, phone, remote, told, erase, holding, answer
):
    erase(laptop, "Larkfield")
    phone.git("push", "-q", "--force")
    assert [problem.kind for problem in laptop.try_sync().problems] == ["rewritten"]
    with Vault(laptop.root) as vault:
        assert vault.sync(rewritten=answer).ok
    synced(phone)
    assert holding("Larkfield", laptop, phone, remote) == []
    assert "format: 2" in phone.read("vaultsync.yaml") and "twine" in phone.read(PLAN)


def test_what_was_forgotten_earlier_a_secret_and_a_whole_file(laptop, remote, told, erase, holding):
    with Vault(laptop.root) as vault:
        vault.forgetting.remove(vault.forgetting.find("Larkfield"))
    files = {"deploy.sh": f"set -e\nexport GH={TOKEN}\n", "Scans/Zanthe.png": b"\0\0\0pixels\0"}
    laptop.save(files).git("add", "-A")
    laptop.git("commit", "-qm", f"Use {TOKEN}")
    laptop.git("push", "-q")
    for what in ("Larkfield", TOKEN, "Zanthe"):
        assert erase(laptop, what, doubtful=True).on_remote
        assert holding(what, laptop, remote) == []
    assert laptop.read("deploy.sh") == "set -e\n" and holding("pixels", laptop, remote) == []


@pytest.mark.parametrize("adopted_with_it", [False, True])
def test_the_released_version_does_not_push_it_back(
    tmp_path, remote, git, device, erase, holding, adopted_with_it
):
    archive = ["git", "-C", Path(__file__).parents[3], "archive", RELEASED]
    if (code := subprocess.run(archive, capture_output=True)).returncode:
        pytest.skip("this checkout lacks the released commit")
    (released := tmp_path / "released").mkdir()
    subprocess.run(["tar", "-x", "-C", released], input=code.stdout, check=True)
    git(tmp_path, "init", "-q", "--bare", "hub")
    (tmp_path / "new").mkdir()
    (tmp_path / "new/Diary.md").write_text(f"{CLINIC}\n" * adopted_with_it)
    (tmp_path / "new/vaultsync.yaml").write_text("model: none\n")
    new = device(Vault.init(tmp_path / "new").root)
    new.append("Diary.md", f"- a walk\n{CLINIC}").git("remote", "add", "origin", "../hub")
    new.sync()
    git(tmp_path, "clone", "-q", "hub", "old")
    old = device(tmp_path / "old").append("Diary.md", "- unsent")
    erase(new, "Larkfield")
    for _ in range(2):
        command = [sys.executable, "-m", "vaultsync", "-C", old.root, "sync"]
        result = subprocess.run(command, cwd=released, capture_output=True, text=True)
        assert result.returncode == 1 and "Upgrade vaultsync" in result.stderr
    assert holding("Larkfield", tmp_path / "hub") == []
    synced(old)
    synced(new)
    assert holding("Larkfield", old, new, tmp_path / "hub") == []
    assert "- unsent" in new.read("Diary.md")


def test_another_worktree_is_refused_before_anything_changes(laptop, told, erase):
    laptop.git("worktree", "add", "-q", "../other")
    with pytest.raises(VaultError, match="git worktree remove"):
        erase(laptop, "Larkfield")
    assert CLINIC in laptop.read(PLAN) and "format: 1" in laptop.read("vaultsync.yaml")


def test_the_command_shows_asks_and_says_what_it_cannot_reach(laptop, remote, told, holding):
    def run(*args, answer=""):
        command = [sys.executable, "-m", "vaultsync", "-C", laptop.root, "forget", "--erase", *args]
        return subprocess.run(command, input=answer, capture_output=True, text=True)

    laptop.save({"Scan.png": b"\0\0\0\0Larkfield\0"}).sync()
    head = laptop.head()
    assert "went badly" in run("Larkfield", answer="no\n").stdout and laptop.head() == head
    done = run("Larkfield", "--json", answer="yes\n")
    report = json.loads(done.stdout)["erased"]
    assert (done.returncode, report["on_remote"]) == (0, True)
    assert "Scan.png" in report["out_of_reach"][-1] and holding("badly", laptop, remote) == []


KILLED = """
import os, sys
from vaultsync import Vault

root, at = sys.argv[1:3]

def die(event, args):
    if event == "subprocess.Popen" and at in " ".join(map(str, args[1])):
        os.killpg(0, 9)

vault = Vault(root)
matches = vault.erasing.find("Larkfield") if sys.argv[3:] else None
sys.addaudithook(die)
vault.erasing.erase(matches) if matches else vault.sync()
"""


@pytest.mark.parametrize("at", ["filter_process", "update-ref --no-deref", "prune --expire"])
def test_a_kill_loses_nothing_and_the_next_sync_finishes(laptop, phone, remote, told, holding, at):
    for device, erases in ((laptop, ["erase"]), (phone, [])):
        device.append(PLAN, "- stashed").git("stash", "-q")
        device.append(PLAN, f"- typed on the {device.root.name}")
        command = [sys.executable, "-c", KILLED, device.root, at, *erases]
        assert subprocess.run(command, start_new_session=True).returncode == -9
        assert "erase" in [problem.kind for problem in device.problems()]
        synced(device)
        assert holding("Larkfield", device, remote) == []
        assert "+- stashed" in device.git("stash", "show", "-p")
        assert len(device.git("stash", "list").splitlines()) == 1
    assert phone.read(PLAN).count("- typed on the") == 2
