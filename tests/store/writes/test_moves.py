"""Moving and removing notes through the write path."""

import pytest

from vaultsync.errors import VaultError
from vaultsync.settings.config import Settings
from vaultsync.store.writes.transaction import commit_pending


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


def test_a_removal_first_keeps_what_git_lacks(root, recovered, git, save, commit, run):
    commit({"Work/a.md": "A\n", "Work/b.md": "same\n"})
    save(root, {"Work/a.md": "staged\n"})
    git(root, "add", "-A")
    save(root, {"Work/a.md": "typed\n"})
    assert run(removals={"Work/a.md": "typed\n", "Work/b.md": "same\n"}).commit
    assert recovered() == [b"staged\n", b"typed\n"]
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


@pytest.mark.parametrize(("step", "name"), [("os.rename('{}/Work/a", "a"), ("commit-tree", "b")])
def test_a_killed_move_leaves_the_note_once(root, repo, git, commit, start, step, name):
    commit({"Work/a.md": "A\n"})
    code = f"""
def die(event, args):
    is_step = {step.format(root)!r} in event + str(args[:2])
    if is_step and event in ("os.rename", "subprocess.Popen"):
        os._exit(9)

sys.addaudithook(die)
run({{}}, moves={{"Work/a.md": "Work/b.md"}})
"""
    assert start(code).wait() == 9
    assert commit_pending(repo, Settings()) is None
    assert git(root, "status", "--porcelain") == ""
    assert git(root, "ls-files", "Work") == f"Work/{name}.md\n"
