import os
import subprocess
import sys
from pathlib import Path

import pytest

from vaultsync.errors import VaultError
from vaultsync.settings.config import Episodes, Filing, Layout, Settings
from vaultsync.store.files import blob_id, load_settings, read_bytes
from vaultsync.store.repository import Repository, find_root
from vaultsync.store.setup.vault_init import initialise
from vaultsync.store.writes.transaction import write


@pytest.mark.parametrize("state", ["missing", "empty", "repository"])
def test_an_empty_place_gets_the_starter_vault(tmp_path, git, state):
    place = tmp_path / "a $HOME" / "vault"
    if state != "missing":
        place.mkdir(parents=True)
    if state == "repository":
        git(place, "init", "-q")
    assert initialise(place).how == "created"
    assert "People/index.md" in git(place, "ls-files")
    assert load_settings(place) == Settings(episodes=Episodes(keep=True))
    assert initialise(place).how == "existing"
    assert git(place, "status", "--porcelain") == ""
    assert git(place, "rev-list", "--count", "HEAD") == "1\n"


def test_the_examples_in_the_settings_are_valid(root):
    examples = (root / "vaultsync.yaml").read_text().partition("use it.\n")[2]
    (root / "vaultsync.yaml").write_text(examples.replace("# ", ""))
    settings = load_settings(root)
    assert settings.timezone and not settings.warnings


def test_a_folder_is_adopted_without_its_clutter(tmp_path, git, save):
    notes = {
        "loft.md": b"\xef\xbb\xbfa\r\n",
        "菜园.md": b"b",
        "-n.md": b"c",
        ".gitignore": b"cache",
    }
    clutter = """.obsidian/workspace.json .trash/a.md .loft.md.swp loft.md~ loft.md.tmp #loft.md#
        cache/x.bin .DS_Store .silverbullet.db .silverbullet.auth.json .env inner/a.md""".split()
    save(tmp_path, notes | dict.fromkeys(clutter, "x"))
    git(tmp_path, "init", "-q", "inner")
    (tmp_path / "loop.md").symlink_to("loop.md")
    before = set(os.listdir(tmp_path))
    assert initialise(tmp_path).how == "adopted"
    assert set(git(tmp_path, "ls-files", "-z").split("\0")) == {*notes, "vaultsync.yaml", ""}
    assert set(os.listdir(tmp_path)) - before == {".git", "vaultsync.yaml"}
    assert {path: (tmp_path / path).read_bytes() for path in notes} == notes


def test_a_repository_keeps_its_hooks_excludes_and_staged_work(tmp_path, git, save):
    git(tmp_path, "init", "-q")
    save(tmp_path, {"a.md": "one\n"})
    git(tmp_path, "add", "-A")
    git(tmp_path, "commit", "-qm", "first")
    hook = "#!/bin/sh\nexit 1\n"
    save(tmp_path, {".git/hooks/pre-commit": hook, ".git/info/exclude": "mine\n!keep.tmp"})
    (tmp_path / ".git/hooks/pre-commit").chmod(0o755)
    save(tmp_path, {"a.md": "two\n", "mine": "", "keep.tmp": ""})
    git(tmp_path, "add", "a.md")
    assert [initialise(tmp_path).how for _ in range(2)] == ["adopted", "existing"]
    assert git(tmp_path, "show", "--name-only", "--format=") == "vaultsync.yaml\n"
    assert git(tmp_path, "status", "--porcelain") == "M  a.md\n?? keep.tmp\n"
    assert (tmp_path / ".git/hooks/pre-commit.before-vaultsync").read_text() == hook
    assert (tmp_path / ".git/info/exclude").read_text().count(".DS_Store") == 1


def test_a_repository_with_files_and_no_commit_gets_only_its_settings(tmp_path, git, save):
    git(tmp_path, "init", "-q")
    save(tmp_path, {"a.md": "one\n"})
    assert initialise(tmp_path).how == "adopted"
    assert git(tmp_path, "status", "--porcelain") == "?? a.md\n"


@pytest.mark.parametrize("command", [("clone", "-q", "."), ("worktree", "add", "-q")])
def test_a_clone_and_a_worktree_work_at_once(root, tmp_path, git, owner, command):
    copy = tmp_path / "copy"
    git(root, *command, str(copy))
    repo = Repository(copy)
    assert not repo.state_dir.exists()
    edits = {"Inbox/a.md": lambda _: "a\n"}
    assert write(repo, Settings(), edits, "s", actor="a", audience=owner).commit
    assert initialise(copy).how == "existing"
    assert git(copy, "status", "--porcelain") == git(root, "status", "--porcelain") == ""


def test_wrong_places_are_refused(root, tmp_path, git, save):
    outer = tmp_path / "code"
    save(outer, {"docs/a.md": "a"})
    git(outer, "init", "-q")
    git(outer, "add", "-A")
    git(tmp_path, "init", "-q", "--bare", "bare")
    refusals = {
        root / "People": "inside the vault",
        root / "MEMORY.md": "is a file",
        outer / "docs": "tracked by",
        tmp_path / "bare": "clone",
        Path.home(): "far more than notes",
    }
    for place, cause in refusals.items():
        with pytest.raises(VaultError, match=cause):
            initialise(place)
    assert initialise(outer / "untracked").how == "created"


@pytest.mark.parametrize(
    ("files", "roles"),
    [
        ({".obsidian/daily-notes.json": '{"folder": "Log/Days/"}'}, {"daily": "Log/Days"}),
        ({".obsidian/daily-notes.json": "{}"}, {"daily": ""}),
        ({".obsidian/daily-notes.json": '{"folder": "../x"}'}, {}),
        ({".obsidian/daily-notes.json": "[broken"}, {}),
        ({".obsidian/templates.json": '{"folder": "_t: x"}'}, {"templates": "_t: x"}),
        ({"memory/2026-01-31.md": ""}, {"daily": "memory"}),
        ({"memories/MEMORY.md": ""}, {"memory": "memories/MEMORY.md", "user": "memories/USER.md"}),
        ({"people/a.md": "", "memory.md": ""}, {"people": "people", "memory": "memory.md"}),
        ({"Person/a.md": ""}, {"people": "Person"}),
        ({"Person/a.md": "", "People/a.md": ""}, {}),
    ],
)
def test_layouts_are_adopted_where_they_lie(tmp_path, save, files, roles):
    save(tmp_path, files)
    assert load_settings(initialise(tmp_path).root).layout == Layout(**roles)


def test_what_is_not_a_vault_says_how_to_make_one(tmp_path):
    for place in (tmp_path / "missing", tmp_path):
        for attempt in (Repository, find_root, load_settings):
            with pytest.raises(VaultError, match="vaultsync init"):
                attempt(place)
    (tmp_path / "vaultsync.yaml").write_text("format: 1\n")
    with pytest.raises(VaultError, match="not a git repository"):
        Repository(tmp_path)
    assert initialise(tmp_path).how == "adopted"
    assert (tmp_path / "vaultsync.yaml").read_text() == "format: 1\n"


def test_files_are_read_as_git_names_them(root, git):
    assert find_root(root / "People") == root
    assert blob_id(read_bytes(root, "NOW.md")) == git(root, "rev-parse", "HEAD:NOW.md").strip()
    assert read_bytes(root, "No/such.md") is None
    os.mkfifo(root / "pipe.md")
    with pytest.raises(VaultError, match="not a regular file"):
        read_bytes(root, "pipe.md")


def test_a_vault_opens_without_git_and_then_says_that_it_is_missing(root):
    code = (
        "import sys; from vaultsync.store.repository import Repository;"
        "repo = Repository(sys.argv[1]); assert 'git' not in sys.modules; repo.head()"
    )
    process = subprocess.run(
        [sys.executable, "-c", code, root], env=os.environ | {"PATH": ""}, capture_output=True
    )
    assert b"VaultError: git is not installed" in process.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_vault_is_refused_as_git_would(root):
    os.chown(root, 54321, -1)
    with pytest.raises(VaultError, match=r"safe\.directory"):
        Repository(root).head()


def test_a_kill_during_the_first_commit_leaves_no_lock_in_the_way(tmp_path, git, save):
    root, flag = tmp_path / "notes", tmp_path / "killed"
    save(root, {"Pump.md": "Primed.\n", ".gitattributes": "*.md filter=killer\n"})
    # git runs the filter while it holds its lock on the index.
    killer = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "filter.killer.clean",
        "GIT_CONFIG_VALUE_0": f"touch '{flag}'; kill -9 0",
    }
    code = "import sys, vaultsync; vaultsync.Vault.init(sys.argv[1])"
    command = [sys.executable, "-c", code, root]
    killed = subprocess.run(command, env=os.environ | killer, start_new_session=True)
    assert killed.returncode == -9 and flag.exists() and (root / ".git/index.lock").exists()
    assert initialise(root).how == "adopted"
    assert git(root, "show", "HEAD:Pump.md") == "Primed.\n"
    assert git(root, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("a.md Notes/b.md", Filing()),
        ("a.md b.md c.md", Filing(("",))),
        ("index.md", Filing(("",))),
        (".obsidian/app.json Daily/2026-01-31.md", Filing(("",), ())),
        ("memory/2026-01-31.md SOUL.md", Filing(("memory",), ())),
    ],
)
def test_an_adopted_folder_keeps_its_habits(tmp_path, save, paths, expected):
    save(tmp_path, dict.fromkeys(paths.split(), "- x\n"))
    assert load_settings(initialise(tmp_path).root).filing == expected
