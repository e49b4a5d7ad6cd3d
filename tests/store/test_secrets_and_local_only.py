"""Secrets and local-only files stay out of git, on a write and at `init`."""

import pytest

from vaultsync.errors import VaultError
from vaultsync.settings.config import Settings
from vaultsync.store.files import load_settings
from vaultsync.store.git import excludes
from vaultsync.store.repository import Repository
from vaultsync.store.setup.vault_init import initialise
from vaultsync.store.status import finding_record

TOKEN = "ghp_" + "q7Zr2Lk9x" * 4


LOCAL = "---\nlocal_only: true\n---\n"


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
    tracked = excludes.tracked_local_only(repo, load_settings(repo.root), ["Work/a.md"])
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
