"""A commit that is held back or killed is made later, once, and without other changes."""

import signal

import pytest

from vaultsync.settings.config import Settings
from vaultsync.store.status import store_status
from vaultsync.store.writes.transaction import commit_pending


@pytest.mark.parametrize("name", ["index.lock", "refs/heads/main.lock"])
def test_a_leftover_lock_holds_commits_until_it_is_gone(
    root, repo, git, add, owner, leftover_lock, name
):
    lock = leftover_lock(name)
    for item in ("one", "two"):
        saved = add("a.md", item, "Log")
        assert saved.commit is None and name in saved.held.message
    assert [p.kind for p in store_status.problems(repo, owner)] == ["git-lock", "held-commit"]
    assert commit_pending(repo, Settings()).kind == "git-lock"
    lock.unlink()
    add("b.md", "three")
    assert git(root, "show", "HEAD~2:a.md") == "## Log\n\n- one\n"
    assert git(root, "status", "--porcelain") == ""
    assert store_status.problems(repo, owner) == []


def test_held_writes_do_not_carry_a_persons_changes(
    root, repo, git, commit, save, add, leftover_lock
):
    commit({"a.md": "- base\n"})
    lock = leftover_lock()
    add("a.md", "one")
    save(root, {"a.md": "- base\n- one\n- typed\n"})
    add("a.md", "two")
    lock.unlink()
    assert commit_pending(repo, Settings()) is None
    assert git(root, "show", "HEAD:a.md") == "- base\n- one\n- two\n"
    assert git(root, "status", "--porcelain") == " M a.md\n"


def test_a_held_write_that_the_person_committed_is_not_repeated(repo, commit, add, leftover_lock):
    lock = leftover_lock()
    add("a.md", "one")
    lock.unlink()
    head = commit({"a.md": "- one, reworded\n"})
    assert commit_pending(repo, Settings()) is None
    assert repo.head() == head


def test_a_merge_holds_commits(root, repo, git, add, in_merge_conflict):
    assert "merge" in add("MEMORY.md", "ours").held.message
    (root / "Plan.md").write_text("- dig deep and wide\n")
    git(root, "commit", "-qim", "merged", "Plan.md")
    assert commit_pending(repo, Settings()) is None
    assert "ours" in git(root, "show", "HEAD:MEMORY.md")
    assert git(root, "status", "--porcelain") == ""


def test_a_detached_head_holds_commits(root, git, add):
    git(root, "switch", "-q", "--detach")
    assert "not on a branch" in add("a.md", "x").held.message


def test_rules_judge_what_is_committed(root, repo, git, commit, save, add, owner):
    commit({"MEMORY.md": "x" * 9000 + "\n"})
    save(root, {"MEMORY.md": "- trimmed\n"})
    assert "hot-cap" in add("MEMORY.md", "ours").held.message
    assert add("a.md", "other notes go on").commit
    assert "hot-cap" in str(store_status.problems(repo, owner)[0])
    commit({})
    assert commit_pending(repo, Settings()) is None


@pytest.mark.parametrize(
    ("event", "moment", "is_saved"),
    [
        ("open", "str(args[0]).startswith(sys.argv[1] + '/.vaultsync-')", False),
        ("os.remove", "str(args[0]).startswith(sys.argv[1] + '/.vaultsync-')", True),
        ("subprocess.Popen", "'hash-object' in args[1]", True),
        ("subprocess.Popen", "'update-ref' in args[1]", True),
        ("os.remove", "str(args[0]).endswith('pending/1.json')", True),
    ],
)
def test_a_kill_at_any_step_leaves_the_line_once_or_never(
    root, repo, git, add, owner, start, event, moment, is_saved
):
    add("Log.md", "first")
    hook = f"lambda event, args: event == {event!r} and {moment} and os.kill(os.getpid(), 9)"
    code = f"sys.addaudithook({hook}); add('killed')"
    assert start(code).wait() == -signal.SIGKILL
    assert [p.kind for p in store_status.problems(repo, owner)] == ["held-commit"]
    add("Log.md", "last")
    assert git(root, "show", "HEAD:Log.md") == "- first\n" + "- killed\n" * is_saved + "- last\n"
    assert git(root, "status", "--porcelain", "--ignored") == ""
    assert git(root, "rev-list", "--count", "HEAD") == f"{3 + is_saved}\n"
