import random

import pytest

from vaultsync.store.git import objects
from vaultsync.store.git.trees import tree_with
from vaultsync.store.repository import Repository

NAMES = ["a", "a.md", "a-b", "a0", "ü\n b", "b"]
UNSAFE = [".git/x", "a/GIT~1/x", ".Git . /x", "a\\.git", ".g\u200cit/x", "a/../x"]


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_a_tree_is_the_one_that_gits_index_would_give(tmp_path, git, hashes):
    git(tmp_path, "init", f"--object-format={hashes}")
    git(tmp_path, "config", "core.protectHFS", "true")
    repo, chance, tree = Repository(tmp_path, needs_settings=False), random.Random(1), None
    name, index = objects.write_blob(repo, "a", b"text", None, b"").id, tmp_path / "index"
    blobs = [None, *(objects.Blob(mode, name) for mode in ("100644", "100755", "120000"))]
    for unsafe in UNSAFE * 4:
        paths = ("/".join(chance.choices(NAMES, k=chance.randint(1, 3))) for _ in range(5))
        changes = {path: chance.choice(blobs) for path in sorted(paths)} | {unsafe: blobs[1]}
        objects.put_in_index(repo, index, changes)
        tree = tree_with(repo, tree, changes)
        assert tree == objects.run_on_index(repo, index, "write-tree")


def test_what_is_staged_is_read_anew_after_any_change_to_the_index(tmp_path, git, save):
    git(tmp_path, "init")
    repo, seen = Repository(tmp_path, needs_settings=False), set()
    for text in ("one", "two", "six"):
        save(tmp_path, {"a.md": text})
        git(tmp_path, "add", "a.md")
        seen.add(objects.tracked_files(repo, ["a.md"]).staged["a.md"])
    assert len(seen) == 3
