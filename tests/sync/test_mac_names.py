"""A Mac, whose disk ignores case and Unicode form, shares a vault with a Linux server."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from unicodedata import normalize

import pytest

from vaultsync import Vault, VaultError

CAFE = "Work/Café.md"
CAFE_NFD = normalize("NFD", CAFE)
FILES = {
    "vaultsync.yaml": "format: 1\nmodel: none\n",
    "Work/Plan.md": "- dig the north bed\n",
    "Journal/Monday.md": "- zebra\n",
}


@pytest.fixture(scope="module")
def mac_disk(tmp_path_factory):
    store, mount = map(tmp_path_factory.mktemp, ("store", "mac"))
    if sys.platform == "darwin":
        yield mount
        return
    if not (shutil.which("fusermount3") and os.access("/dev/fuse", os.W_OK)):
        pytest.skip("FUSE is not available")
    program = Path(__file__).parents[1] / "servers/mac_disk.py"
    with subprocess.Popen([sys.executable, "-P", program, store, mount]) as server:
        try:
            while not mount.is_mount():
                assert server.poll() is None, "the disk could not be mounted"
                time.sleep(0.05)
            yield mount
        finally:
            server.terminate()


@pytest.fixture
def pair(mac_disk, tmp_path, git, save):
    """The Mac and the server, each with the same notes."""
    save(tmp_path / "server", FILES)
    git(tmp_path, "init", "-q", "--bare", "--template=", "remote")
    with Vault.init(tmp_path / "server") as server:
        git(server.root, "remote", "add", "origin", str(tmp_path / "remote"))
        server.sync()
        git(mac_disk, "clone", "-q", "--template=", str(tmp_path / "remote"), tmp_path.name)
        with Vault.init(mac_disk / tmp_path.name) as mac:
            yield mac, server


@pytest.fixture
def agreed(pair, git):
    """Syncs both, and gives the text of each note in Work as git has it."""

    def run():
        mac, server = pair
        for device in (mac, server, mac):
            assert device.sync().problems == []
        assert git(mac.root, "status", "--porcelain") == ""
        paths = git(server.root, "ls-files", "-z").split("\0")
        notes = [path for path in paths if path.lower().startswith("work/")]
        return {path: (server.root / path).read_text() for path in notes}

    return run


def test_a_name_in_another_case_is_the_same_note(pair, agreed):
    mac, _ = pair
    assert mac.notes.append("work/PLAN", "- sow beans").path == "Work/Plan.md"
    assert mac.notes.append("WORK/Shed", "- oil the door").path == "Work/Shed.md"
    assert len(mac.notes.versions("work/plan")) == 2
    with pytest.raises(VaultError, match=r"no note JOURNAL/monday\.md"):
        mac.notes.read("JOURNAL/monday", audience="shared")
    with Vault(mac.root.with_name(mac.root.name.upper())) as again:
        assert again.root == mac.root
    assert agreed() == {
        "Work/Plan.md": "- dig the north bed\n- sow beans\n",
        "Work/Shed.md": "- oil the door\n",
    }


def test_a_decomposed_name_is_one_note(pair, agreed, save):
    mac, server = pair
    save(mac.root, {CAFE_NFD: "- opens at nine\n", "Work/Plan.md": "- meet at [[café]]\n"})
    mac.commit()
    assert [hit.path for hit in mac.search("nine")] == [CAFE]
    mac.notes.append(CAFE_NFD, "- shut on Mondays")
    assert [link.path for link in mac.notes.backlinks(CAFE_NFD)] == ["Work/Plan.md"]
    assert agreed().keys() == {CAFE, "Work/Plan.md"}
    server.notes.append(CAFE_NFD, "- has a terrace")
    assert agreed()[CAFE] == "- opens at nine\n- shut on Mondays\n- has a terrace\n"
    assert agreed().keys() == {CAFE, "Work/Plan.md"}


def test_a_decomposed_name_from_linux_is_not_doubled(pair, agreed, save):
    mac, server = pair
    save(server.root, {CAFE_NFD: "- opens at nine\n"})
    assert server.notes.read(CAFE).path == CAFE_NFD
    server.sync()
    mac.sync()
    mac.notes.append(CAFE, "- shut on Mondays")
    notes = agreed()
    assert (len(notes), notes[CAFE]) == (2, "- opens at nine\n- shut on Mondays\n")


@pytest.mark.parametrize("where", ["mac", "server"])
@pytest.mark.parametrize(("old", "new"), [("Work/Plan.md", "Work/plan.md"), ("Work", "work")])
def test_a_rename_that_only_changes_case_loses_nothing(pair, agreed, where, old, new):
    device = pair[where == "server"]
    (device.root / old).rename(device.root / "Other").rename(device.root / new)
    path = "Work/Plan.md".replace(old, new)
    if where == "mac":
        device.notes.append(path, "- sow beans")
    device.sync()
    assert agreed() == {path: FILES["Work/Plan.md"] + "- sow beans\n" * (where == "mac")}


def test_of_two_names_that_a_mac_cannot_tell_apart_neither_is_lost(pair, save):
    mac, server = pair
    save(server.root, {"Work/PLAN.md": "- another plan\n"})
    server.sync()
    assert "Work/PLAN.md" in str(mac.sync().problems)
    mac.notes.append("Work/Plan.md", "- sow beans")
    for device in (mac, mac, server):
        device.sync()
    assert (server.root / "Work/PLAN.md").read_text() == "- another plan\n"
    assert (server.root / "Work/Plan.md").read_text() == "- dig the north bed\n- sow beans\n"


def test_a_clone_with_two_such_names_deletes_neither(pair, save, git):
    mac, server = pair
    save(server.root, {"Work/PLAN.md": "- another plan\n"})
    server.sync()
    git(mac.root, "pull", "-q")
    assert "cannot tell it from" in str(mac.sync().problems)
    assert git(mac.root, "rev-parse", "HEAD") == git(server.root, "rev-parse", "HEAD")
