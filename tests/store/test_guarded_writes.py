"""Secrets, local-only files, moves and removals, through the write path, init and history."""

import subprocess
import sys

import pytest

from vaultsync.errors import VaultError
from vaultsync.settings.config import Filing, Settings
from vaultsync.store.files import load_settings
from vaultsync.store.git import excludes
from vaultsync.store.history.past_versions import restore_version, version_at
from vaultsync.store.history.revisions import find_revisions
from vaultsync.store.repository import Repository
from vaultsync.store.setup.vault_init import initialise
from vaultsync.store.status import finding_record
from vaultsync.store.writes.transaction import commit_pending, write

TOKEN = "ghp_" + "q7Zr2Lk9x" * 4
LOCAL = "---\nlocal_only: true\n---\n"


@pytest.fixture
def run(repo, owner):
    def transact(edits=None, audience=owner, **options):
        settings = load_settings(repo.root)
        return write(repo, settings, edits or {}, "s", actor="a", audience=audience, **options)

    return transact


def recovered(repo):
    files = (repo.state_dir / "recovery").rglob("*.md")
    return {file.read_text() for file in files}


def test_a_secret_is_refused_and_a_warning_is_passed_on(root, run):
    with pytest.raises(VaultError, match="local_only") as refusal:
        run({"Work/a.md": lambda _: TOKEN})
    assert TOKEN not in str(refusal.value) and not (root / "Work").exists()
    saved = run({"MEMORY.md": lambda text: text + "- 2026-01-31: Did the thing\n"})
    assert saved.commit and [(finding.rule, finding.line) for finding in saved.warnings] == [
        ("dated", 2)
    ]


def test_an_uncommitted_secret_is_not_carried_into_git(root, git, save, run):
    save(root, {"Work/a.md": f"{TOKEN}\n"})
    assert run({"Work/a.md": lambda text: text + "Note\n"}).commit
    with pytest.raises(VaultError, match="secret"):
        run({"Work/b.md": lambda _: f"{TOKEN}\n"}, removals={"Work/a.md": f"{TOKEN}\nNote\n"})
    assert TOKEN not in git(root, "log", "-p")


@pytest.mark.parametrize(("path", "top"), [("Keys/a.md", ""), ("Work/a [1] .md", LOCAL)])
def test_a_local_only_note_is_saved_and_stays_out_of_git(root, git, commit, run, path, top):
    commit({"vaultsync.yaml": "local_only: [Keys]\n"})
    saved = run({path: lambda _: f"{top}{TOKEN}\n"})
    assert (saved.commit, saved.held, saved.warnings) == (None, None, ())
    assert TOKEN in (root / path).read_text()
    git(root, "add", "-A")
    assert git(root, "status", "--porcelain") == ""


def test_a_note_that_stops_being_local_only_is_committed(root, git, run):
    run({"Work/a.md": lambda _: f"{LOCAL}Plain\n"})
    assert run({"Work/a.md": lambda _: "Plain\n"}).commit
    assert "local-only" not in (root / ".git/info/exclude").read_text()


def test_a_tracked_local_only_note_takes_no_more_commits(repo, commit, run):
    commit({"TOOLS.md": "x\n", "Work/a.md": LOCAL, "vaultsync.yaml": "local_only: TOOLS.md\n"})
    assert run({"TOOLS.md": lambda text: text + TOKEN}).commit is None
    tracked = excludes.tracked_local_only(repo, load_settings(repo.root))
    assert [finding.path for finding in tracked] == ["TOOLS.md", "Work/a.md"]


def test_the_first_commit_leaves_out_secrets_and_local_files(tmp_path, git, save):
    plugin = ".obsidian/plugins/a/data.json"
    save(tmp_path, {"a.md": f"x\n{TOKEN}", plugin: TOKEN, "b.md": LOCAL + TOKEN, "c.md": "x"})
    repo = Repository(initialise(tmp_path).root)
    assert git(tmp_path, "ls-files").split() == ["c.md", "vaultsync.yaml"]
    held = finding_record.recorded_findings(repo, Settings())
    assert [(finding.path, finding.line, finding.level) for finding in held] == [
        (plugin, 1, "error"),
        ("a.md", 2, "error"),
    ]
    assert "b.md" not in git(tmp_path, "status", "--porcelain")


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


def test_history_is_masked_and_restore_is_not(root, repo, commit, owner, shared):
    first = commit({"Work/a.md": f"- Deploy with {TOKEN}\n"})
    commit({"Work/a.md": "- Moved\n"})
    for audience in (owner, shared):
        shown = repr(find_revisions(repo, audience))
        shown += version_at(repo, audience, "Work/a.md", first).text
        assert shown.count("Deploy with (secret)") == 3 and TOKEN not in shown
        assert find_revisions(repo, audience, matches=lambda text: "q7Zr" in text) == []
    version = restore_version(repo, Settings(), "Work/a.md", first, actor="a", audience=owner)
    assert TOKEN not in version.text and TOKEN in (root / "Work/a.md").read_text()


def test_each_version_of_a_note_moves_by_itself(root, git, save, commit, run):
    commit({"Work/a.md": "A\r\n"})
    save(root, {"Work/a.md": "A\r\nB\r\n"})
    git(root, "add", "-A")
    save(root, {"Work/a.md": "A\r\nB\r\nC\r\n"})
    assert run(moves={"Work/a.md": "Guides/b.md"}).commit
    assert (git(root, "show", "HEAD:Guides/b.md"), git(root, "show", ":Guides/b.md")) == (
        "A\n",
        "A\nB\n",
    )
    assert (root / "Guides/b.md").read_bytes() == b"A\r\nB\r\nC\r\n"
    assert git(root, "status", "--porcelain") == "MM Guides/b.md\n"


def test_a_removal_first_keeps_what_git_lacks(root, repo, git, save, commit, run):
    commit({"Work/a.md": "A\n", "Work/b.md": "same\n"})
    save(root, {"Work/a.md": "staged\n"})
    git(root, "add", "-A")
    save(root, {"Work/a.md": "typed\n"})
    assert run(removals={"Work/a.md": "typed\n", "Work/b.md": "same\n"}).commit
    assert recovered(repo) == {"staged\n", "typed\n"}
    assert git(root, "status", "--porcelain") == git(root, "ls-files", "Work") == ""


def test_a_save_just_before_a_removal_stops_it(root, save, commit, run):
    commit({"Work/a.md": "A\n"})

    def meanwhile(_):
        save(root, {"Work/a.md": "A\nlate\n"})
        return "A\n"

    with pytest.raises(VaultError, match="just changed"):
        run({"Work/b.md": meanwhile}, removals={"Work/a.md": "A\n"})
    assert (root / "Work/a.md").read_text() == "A\nlate\n"


def test_unsafe_moves_and_removals_change_nothing(root, git, commit, run, shared):
    commit({"Work/a.md": "- A #private\n", "Work/b.md": "B\n", "Journal/c.md": "C\n"})
    for cause, options in {
        "exists": {"moves": {"Work/a.md": "Work/b.md"}},
        "no note": {"moves": {"Work/x.md": "Work/y.md"}},
        "is private": {"moves": {"Journal/c.md": "Work/c.md"}},
        "stray": {"moves": {"Work/b.md": "b.md"}},
        "not a path": {"moves": {"Work/b.md": "../b.md"}},
        "twice": {"moves": {"Work/b.md": "Work/c.md"}, "removals": {"Work/b.md": "B\n"}},
        "just changed": {"removals": {"Work/b.md": "other\n"}},
        "may not": {"removals": {"Work/a.md": "- A #private\n"}, "audience": shared},
    }.items():
        with pytest.raises(VaultError, match=cause):
            run(**options)
    assert git(root, "status", "--porcelain") == ""


def test_a_held_move_is_committed_later(root, repo, git, commit, run, leftover_lock):
    commit({"Work/a.md": "A\n"})
    lock = leftover_lock()
    assert run(moves={"Work/a.md": "Work/b.md"}).held
    run({"Work/b.md": lambda text: text + "B\n"})
    lock.unlink()
    assert commit_pending(repo, Settings()) is None
    assert git(root, "status", "--porcelain") == ""
    assert git(root, "ls-files", "Work") == "Work/b.md\n"


KILLED = """
import os, sys
from vaultsync.privacy.audience import Audience
from vaultsync.settings.config import Settings
from vaultsync.store.repository import Repository
from vaultsync.store.writes.transaction import write

steps = ("os.rename", "subprocess.Popen")
sys.addaudithook(lambda it, args: it in steps and sys.argv[2] in f"{it}{args[:2]}" and os._exit(9))
owner, moves = Audience.named("owner", Settings()), {"Work/a.md": "Work/b.md"}
write(Repository(sys.argv[1]), Settings(), {}, "s", actor="a", audience=owner, moves=moves)
"""


@pytest.mark.parametrize(("step", "name"), [("os.rename('{}/Work/a", "a"), ("commit-tree", "b")])
def test_a_killed_move_leaves_the_note_once(root, repo, git, commit, step, name):
    commit({"Work/a.md": "A\n"})
    assert subprocess.run([sys.executable, "-c", KILLED, root, step.format(root)]).returncode == 9
    assert commit_pending(repo, Settings()) is None
    assert git(root, "status", "--porcelain") == ""
    assert git(root, "ls-files", "Work") == f"Work/{name}.md\n"
