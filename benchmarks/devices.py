"""Real clones of one vault and their remote, for the sync benchmarks."""

import subprocess
from collections import Counter
from pathlib import Path

from vaultsync.merge.conflict_tags import without_conflict_tag
from vaultsync.store.files import load_settings, note_texts
from vaultsync.store.repository import Repository
from vaultsync.store.setup.vault_init import initialise
from vaultsync.sync.cycle import SyncCycle, Synced


def git(folder: Path, *args: str) -> str:
    done = subprocess.run(["git", "-C", str(folder), *args], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def synced(root: Path) -> Synced:
    return SyncCycle(Repository(root), load_settings(root), actor=root.name).run()


def clones(folder: Path, count: int, notes: dict[str, str]) -> list[Path]:
    """The remote is at the relative path ../remote, so a copy of `folder` works by itself."""
    first = initialise(folder / "0").root
    with open(first / "vaultsync.yaml", "a") as settings:
        settings.write("model: none\n")
    for path, text in notes.items():
        (first / path).parent.mkdir(parents=True, exist_ok=True)
        (first / path).write_text(text)
    git(folder, "init", "--quiet", "--bare", "--template=", "remote")
    git(first, "remote", "add", "origin", "../remote")
    assert (done := synced(first)).ok, done
    for number in range(1, count):
        git(folder, "clone", "--quiet", "--template=", "remote", str(number))
        git(initialise(folder / str(number)).root, "remote", "set-url", "origin", "../remote")
    return [folder / str(number) for number in range(count)]


def lines_in(root: Path) -> Counter[str]:
    """The list items of every note, without the tag that a merge may have given them."""
    return Counter(
        without_conflict_tag("item", line)
        for _, text in note_texts(root)
        for line in text.split("\n")
        if line.startswith("- ")
    )


def require_one_tree(roots: list[Path]) -> None:
    """Syncs each clone twice over, after which all must be alike and have nothing uncommitted."""
    for root in (*roots, *roots):
        assert (done := synced(root)).ok, done
    trees = {git(root, "rev-parse", "HEAD^{tree}") for root in (*roots, roots[0].parent / "remote")}
    assert len(trees) == 1, trees
    for root in roots:
        assert not (left := git(root, "status", "--porcelain", "--ignored")), left
