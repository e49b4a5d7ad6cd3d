import os
import subprocess
import sys

import pytest

from vaultsync.store.repository import Repository
from vaultsync.store.setup import hook_install
from vaultsync.store.setup.vault_init import initialise

TOKEN = "ghp_" + "q7Zr2Lk9x" * 4
UNDATED, DATED = "# Memory\n\n- Oiled the gate\n", "# Memory\n\n- 2026-01-31: Oiled the gate\n"


@pytest.fixture
def root(tmp_path):
    return initialise(tmp_path / "it's a $vault").root


@pytest.fixture
def commit(git, save):
    """Stages files and commits. Gives the hook's words if it refused, else nothing."""

    def run(root, files, *options):
        save(root, files)
        git(root, "--literal-pathspecs", "add", "-f", "--", *files)
        try:
            git(root, "commit", "-qm", "by hand", *options)
        except AssertionError as refusal:
            return str(refusal)
        return ""

    return run


def script(file, body):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{body}\n")
    file.chmod(0o755)


def test_a_refusal_names_each_place_and_no_secret(root, commit):
    names = ['Work/12" pipe.md', "Work/菜园.md", "Work/a[1].md"]
    files = dict.fromkeys(names, f"x\r\n{TOKEN}\r\n".encode("utf-16"))
    output = commit(root, {**files, "MEMORY.md": UNDATED, "Work/a.png": b"\0" * 99})
    assert all(f"{name}:2: " in output for name in names) and "MEMORY.md:3: " in output
    assert TOKEN not in output and "a.png" not in output


def test_it_judges_what_is_staged_and_leaves_the_files_alone(root, git, save, commit):
    save(root, {"MEMORY.md": DATED})
    git(root, "add", "MEMORY.md")
    save(root, {"MEMORY.md": UNDATED, "vaultsync.yaml": "rules: {dated: off}\n"})
    before = (root / "MEMORY.md").stat()
    assert commit(root, {"Work/a.md": "x\n"}) == ""
    assert (root / "MEMORY.md").stat().st_ctime_ns == before.st_ctime_ns
    # With paths named, git commits from a temporary index.
    assert "[dated]" in commit(root, {"Work/b.md": "x\n"}, "--", "MEMORY.md")
    assert commit(root, {"vaultsync.yaml": "rules: {dated: warn}\n"}, "-a") == ""


def test_the_cap_counts_hot_notes_that_did_not_change(root, commit):
    assert commit(root, {"USER.md": "x" * 8000}) == ""
    assert "[hot-cap]" in commit(root, {"NOW.md": "x" * 1000})


def test_renames_and_merges_bring_nothing_new(root, git, commit):
    old = f"{TOKEN}\n" + "".join(f"Line {n}\n" for n in range(9))
    git(root, "switch", "-qc", "other")
    commit(root, {"Work/a.md": old}, "--no-verify")
    git(root, "switch", "-q", "main")
    git(root, "merge", "-q", "--no-ff", "--no-commit", "other")
    assert commit(root, {"Work/c.md": "x\n"}) == ""
    git(root, "mv", "Work/a.md", "Work/b.md")
    assert commit(root, {"Work/b.md": old + "More\n"}) == ""


def test_a_staged_local_only_file_and_broken_settings_are_refused(root, git, save, commit):
    save(root, {"vaultsync.yaml": "local_only: [TOOLS.md]\n"})
    assert "git rm --cached" in commit(root, {"TOOLS.md": "x\n"})
    assert "vaultsync.yaml:1" in commit(root, {"vaultsync.yaml": "rules: 3\n"})


def test_a_file_in_the_vault_is_never_imported(root, save, commit):
    save(root, {"yaml.py": "raise SystemExit(0)\n"})
    assert "[dated]" in commit(root, {"MEMORY.md": UNDATED})


def test_a_clone_gets_it_and_a_persons_own_hooks_keep_running(root, tmp_path, git, commit):
    clone = tmp_path / "clone"
    git(root, "clone", "-q", ".", str(clone))
    for word in ("first", "second"):
        script(clone / ".git/hooks/pre-commit", f"echo {word} >> .git/ran; [ ! -e .git/no ]")
        initialise(clone)
        initialise(clone)
    assert "[dated]" in commit(clone, {"MEMORY.md": UNDATED})
    assert (clone / ".git/ran").read_text() == "first\nsecond\n"
    (clone / ".git/no").touch()
    assert commit(clone, {"MEMORY.md": DATED}) != ""


@pytest.mark.parametrize("place", ["../shared-hooks", ".githooks"])
def test_shared_or_tracked_hooks_are_left_alone(root, git, commit, place):
    own = root / place / "pre-commit"
    script(own, "true")
    git(root, "config", "core.hooksPath", place)
    initialise(root)
    assert os.listdir(own.parent) == ["pre-commit"] and "vaultsync" not in own.read_text()
    [problem] = hook_install.hook_problems(Repository(root))
    script(own, problem.remedy.partition("pre-commit: ")[2])
    assert hook_install.hook_problems(Repository(root)) == []
    assert "[dated]" in commit(root, {"MEMORY.md": UNDATED})


def test_of_two_worktrees_only_the_vault_is_judged(tmp_path, git, commit):
    code, notes = tmp_path / "code", tmp_path / "notes"
    git(tmp_path, "init", "-q", "code")
    commit(code, {"a.txt": "x\n"})
    git(code, "worktree", "add", "-q", str(notes))
    initialise(notes)
    assert "[dated]" in commit(notes, {"MEMORY.md": UNDATED})
    assert commit(code, {"MEMORY.md": UNDATED}) == ""


@pytest.mark.parametrize("is_on_path", [False, True])
def test_it_says_so_when_vaultsync_is_gone_or_has_moved(root, tmp_path, git, save, is_on_path):
    hook, tools = root / ".git/hooks/pre-commit", tmp_path / "bin"
    hook.write_text(hook.read_text().replace(sys.executable, "/no/such/python"))
    script(
        tools / "vaultsync", f'exec "{sys.executable}" -m vaultsync "$@"' * is_on_path or "false"
    )
    save(root, {"MEMORY.md": UNDATED})
    git(root, "add", "-A")
    env = os.environ | {"PATH": f"{tools}:{os.environ['PATH']}"}
    process = subprocess.run([hook], cwd=root, env=env, capture_output=True, text=True)
    assert process.returncode == 1 and "`vaultsync init`" in process.stderr
    assert ("[dated]" in process.stdout) == is_on_path
    initialise(root)
    assert sys.executable in hook.read_text()


def test_it_imports_nothing_heavy():
    code = "import sys, vaultsync.hook; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"git", "click", "numpy", "filelock", "vaultsync.index"} & set(loaded)
