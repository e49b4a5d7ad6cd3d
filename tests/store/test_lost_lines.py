import pytest

from vaultsync.notes.edit import add_to_field
from vaultsync.settings.config import Settings
from vaultsync.store.lost_lines import as_lost_lines, find_losses
from vaultsync.store.status import store_status
from vaultsync.store.working_tree import changed_paths
from vaultsync.store.writes.transaction import recover

BOILER, GUTTER = "2026-01-31: Bled the boiler", "2026-01-31: Cleared the gutter"


@pytest.fixture
def logged(commit, add):
    commit({"Day.md": "# Day\n"})
    add("Day.md", BOILER, "Log")
    add("Day.md", GUTTER, "Log")


def lost(repo):
    return [line.text.removeprefix("- ") for line in as_lost_lines(find_losses(repo))]


def test_a_stale_buffer_is_reported_and_undone(root, repo, git, save, owner, logged):
    save(root, {"Day.md": "# Day\n- 2026-01-31: Typed by hand\n"})
    assert lost(repo) == [BOILER, GUTTER]
    [problem] = store_status.problems(repo, owner)
    assert problem.path == "Day.md" and "vaultsync recover" in problem.remedy
    assert len(recover(repo, Settings(), actor="me")) == 2
    assert (root / "Day.md").read_text() == (
        f"# Day\n- 2026-01-31: Typed by hand\n\n## Log\n\n- {BOILER}\n- {GUTTER}\n"
    )
    assert git(root, "show", "HEAD:Day.md").count(BOILER) == 1
    assert recover(repo, Settings(), actor="me") == store_status.problems(repo, owner) == []


def test_a_loss_outlasts_later_writes(root, repo, save, add, logged):
    save(root, {"Day.md": "# Day\n"})
    add("Day.md", "Swept up", "Log")
    add("Day.md", "Went home", "Log")
    assert lost(repo) == [BOILER, GUTTER]
    recover(repo, Settings(), actor="me")
    text = (root / "Day.md").read_text()
    assert text == f"# Day\n\n## Log\n\n- {BOILER}\n- {GUTTER}\n- Swept up\n- Went home\n"


def test_a_dismissed_loss_is_forgotten(root, repo, save, add, logged):
    save(root, {"Day.md": "# Day\n"})
    assert len(recover(repo, Settings(), actor="me", dismiss=True)) == 2
    add("Day.md", "Swept up")
    assert lost(repo) == []
    assert "boiler" not in (root / "Day.md").read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Cleared the gutter", "Cleared the north gutter of leaves and moss"),
        (f"- {GUTTER}", f"- [x] {GUTTER}"),
        (f"- {GUTTER}", f"  * {GUTTER}"),
        (f"- {BOILER}\n", ""),
    ],
)
def test_a_persons_edit_is_no_loss(root, repo, save, add, logged, old, new):
    save(root, {"Day.md": (root / "Day.md").read_text().replace(old, new)})
    assert lost(repo) == []
    add("Day.md", "Swept up")
    assert lost(repo) == []


def test_a_move_or_a_rename_is_no_loss(root, repo, save, logged):
    save(root, {"Day.md": "# Day\n", "House.md": f"* {GUTTER}"})
    assert lost(repo) == [BOILER]
    (root / "Day.md").rename(root / "Monday.md")
    assert lost(repo) == []


def test_our_own_replacement_is_no_loss(repo, edit, logged):
    edit("Day.md", lambda text: text.replace(GUTTER, "Something else"))
    assert lost(repo) == []


def test_a_changed_line_is_recovered_in_place(root, repo, commit, save, edit):
    stale = "---\naliases: [Al]\n---\nText\n"
    commit({"Al.md": stale})
    edit("Al.md", lambda text: add_to_field(text, "aliases", "Alan"))
    save(root, {"Al.md": stale + "More\n"})
    recover(repo, Settings(), actor="me")
    assert (root / "Al.md").read_text() == "---\naliases: [Al, Alan]\n---\nText\nMore\n"


def test_receipts_last_seven_days(root, repo, save, add, monkeypatch):
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-01-01T12:00")
    add("a.md", "one")
    save(root, {"a.md": "other\n"})
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-01-08T11:00")
    assert lost(repo) == ["one"]
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-01-08T13:00")
    assert lost(repo) == []


def test_another_branch_has_lost_nothing(root, repo, git, logged):
    git(root, "switch", "-qc", "earlier", "HEAD~2")
    assert lost(repo) == []


def test_shared_status_names_nothing_private(root, repo, save, add, shared, leftover_lock):
    leftover_lock()
    add("Journal/Secret.md", "secret")
    add("Open.md", "secret #private")
    add("Secret.md", "secret")
    stale = {"Journal/Secret.md": "x\n", "Open.md": "x\n", "Secret.md": "---\nprivate: true\n---\n"}
    save(root, stale)
    problems = store_status.problems(repo, shared)
    assert [(p.kind, p.path) for p in problems] == [("git-lock", None), ("held-commit", "Open.md")]
    assert store_status.count_visible_notes(repo, shared, changed_paths(repo)) == 1


def test_status_counts_uncommitted_notes(root, repo, save, owner):
    save(root, {"New/菜园.md": "x", "NOW.md": "x", "a.png": "x", "a.md.tmp": "x"})
    assert store_status.count_visible_notes(repo, owner, changed_paths(repo)) == 2
    assert repo.branch() == "main"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Rang the plumber about the leak", "Tom, our plumber, comes on Friday at noon"),
        ("Order oak boards from the mill", "Wait until prices fall"),
        ("Atlas deploys from main", "Releases are cut by hand each month"),
    ],
)
def test_recover_is_not_offered_for_a_line_that_was_reworded(vault_of, old, new):
    vault = vault_of({}, "model: none")
    vault.log("Rang the plumber about the leak")
    vault.tasks.add("Shelf", next="Order oak boards from the mill")
    vault.facts.add("Atlas deploys from main")
    [note] = [note for note in vault.root.rglob("*.md") if old in note.read_text()]
    note.write_text(note.read_text().replace(old, new))
    assert [one for one in vault.status().problems if one.kind == "lost-lines"] == []
