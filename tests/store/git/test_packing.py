import fcntl
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from vaultsync import VaultError


def counts(git, root):
    lines = git(root, "count-objects", "-v").splitlines()
    return {name: int(value) for name, value in (line.split(": ") for line in lines)}


def wait_for_packing(root):
    with (root / ".git/vaultsync/state/packing.log").open("ab") as log:
        fcntl.flock(log, fcntl.LOCK_EX)


@pytest.fixture
def littered(vault_of, git, save):
    """A vault with as many loose objects as some 700 commits leave. Nothing refers to them."""
    vault = vault_of({"Shed.md": "- A ladder\n"})
    files = {f".git/litter/{n}": f"Version {n}\n" for n in range(2800)}
    save(vault.root, files)
    git(vault.root, "hash-object", "-w", *files)
    return vault


def test_a_write_has_loose_objects_packed_and_loses_none(littered, git):
    root = littered.root
    (root / "Shed.md").write_text("- A ladder\n- Only ever staged\n")
    git(root, "add", "Shed.md")
    lost = git(root, "commit-tree", "-m", "Dropped by a reset", "HEAD^{tree}").strip()
    for file in (root / ".git/objects").glob("??/*"):
        os.utime(file, (0, 0))
    listing = ("cat-file", "--batch-all-objects", "--batch-check")
    objects, reflog = git(root, *listing).splitlines(), git(root, "reflog").splitlines()
    written = [littered.log(f"Oiled hinge {n}") for n in range(3)]
    wait_for_packing(root)
    assert [result.held for result in written] == [None] * 3
    assert counts(git, root)["count"] < 20
    assert set(objects) <= set(git(root, *listing).splitlines())
    assert len(git(root, "reflog").splitlines()) == len(reflog) + 3
    assert f"dangling commit {lost}" in git(root, "fsck", "--strict")
    assert git(root, "status", "--porcelain").strip() == "M  Shed.md"


def test_gc_auto_0_turns_it_off_but_for_the_command(littered, git):
    git(littered.root, "config", "gc.auto", "0")
    littered.log("Oiled the hinge")
    wait_for_packing(littered.root)
    assert counts(git, littered.root)["packs"] == 0
    littered.compact()
    assert counts(git, littered.root)["count"] == 0


def test_it_leaves_the_objects_to_a_git_gc_that_is_running(littered, git):
    (littered.root / ".git/gc.pid").write_text(f"{os.getpid()} here")
    littered.log("Oiled the hinge")
    wait_for_packing(littered.root)
    assert counts(git, littered.root)["packs"] == 0


def test_a_person_commits_while_it_packs(littered, git):
    with ThreadPoolExecutor(1) as pool:
        packing = [pool.submit(littered.compact) for _ in range(4)]
        for n in range(8):
            (littered.root / "Shed.md").write_text(f"- Rake {n}\n")
            git(littered.root, "commit", "-qam", f"Rake {n}")
        for future in packing:
            future.result()
    assert len(littered.history("rake", note="Shed.md")) >= 8
    assert "missing" not in git(littered.root, "fsck", "--strict")


def test_packs_do_not_pile_up(vault_of, git):
    vault = vault_of({"Shed.md": "- A ladder\n"})
    for n in range(12):
        vault.log(f"Oiled hinge {n}")
        vault.compact()
    assert counts(git, vault.root)["packs"] <= 4
    assert len(vault.history("hinge")) == 12


def test_a_failure_is_reported_and_stops_no_write(littered, git):
    git(littered.root, "config", "pack.indexVersion", "9")
    assert littered.log("Oiled the hinge").held is None
    wait_for_packing(littered.root)
    (problem,) = littered.status().problems
    assert "could not be packed" in problem.message and "vaultsync compact" in problem.remedy
    with pytest.raises(VaultError, match="git failed"):
        littered.compact()
    git(littered.root, "config", "--unset", "pack.indexVersion")
    littered.compact()
    assert littered.status().problems == []


def test_packing_leaves_a_graph_that_history_and_git_agree_with(vault_of, git):
    vault = vault_of({"Shed.md": "- A rake\n"}, "model: none")
    vault.compact()
    assert list(vault.root.glob(".git/objects/info/commit-graphs/*.graph"))
    vault.log("Lent the rake to Tom")
    assert len(vault.history("rake")) == 2
    git(vault.root, "commit-graph", "verify")
