"""A remote whose history was rewritten by hand, with no record of an erase."""

import subprocess
import sys

import pytest

from vaultsync import Vault
from vaultsync.store.setup.vault_init import initialise

PLAN = "Work/Plan.md"
PRIVATE = "- the biopsy at Larkfield was clear"


def purge_by_hand(remote, git):
    (rules := remote.with_name("purge.txt")).write_text(f"regex:{PRIVATE}\\n==>\n")
    git(remote.parent, "clone", "-q", "--no-local", "remote", "purged")
    command = [sys.executable, "-m", "git_filter_repo", "--force", "--replace-text", rules]
    subprocess.run(command, cwd=remote.with_name("purged"), check=True, capture_output=True)
    git(remote.with_name("purged"), "push", "-q", "--force", str(remote), "main")


@pytest.mark.parametrize("second", ["synced", "only cloned", "fetched by hand"])
def test_a_purge_is_not_undone_by_another_device(laptop, phone, remote, git, device, second):
    laptop.append(PLAN, PRIVATE).sync()
    if second == "synced":
        phone.sync()
    else:
        git(remote.parent, "clone", "-q", "remote", "tablet")
        phone = device(initialise(remote.with_name("tablet")).root)
    purge_by_hand(remote, git)
    if second == "fetched by hand":
        phone.git("fetch", "-q")
    phone.write(PLAN, "oil the gate")
    before = phone.head(), git(remote, "rev-parse", "HEAD")
    for _ in range(2):
        (problem,) = phone.try_sync().problems
        assert problem.kind == "rewritten" and problem in phone.problems()
        assert "--rewritten accept" in problem.remedy and "--rewritten restore" in problem.remedy
    assert (phone.head(), git(remote, "rev-parse", "HEAD")) == before

    (notice,) = phone.sync(rewritten="accept").problems
    assert "oil the gate" in git(remote, "show", f"HEAD:{PLAN}")
    assert PRIVATE not in git(remote, "log", "-p", "--all") + phone.read(PLAN)
    assert phone.git("rev-parse", notice.remedy.split("`")[1].split()[-1]) == before[0]
    assert phone.sync().problems == []


def test_the_old_history_is_named_even_if_the_sync_runs_twice(laptop, remote, git, monkeypatch):
    laptop.append(PLAN, PRIVATE).sync()
    purge_by_hand(remote, git)

    def commit_more(*_):
        return bool(laptop.write(PLAN, "sweep up").commit)

    monkeypatch.setattr("vaultsync.memory.hot.api.tidy_after_edit", commit_more)
    result = Vault(laptop.root).sync(rewritten="accept")
    assert "sweep up" in git(remote, "show", f"HEAD:{PLAN}")
    assert result.pushed and PLAN in result.received
    assert ["before-rewrite-" in problem.message for problem in result.problems] == [True]


def test_a_purged_copy_at_a_new_address_is_not_filled_up_again(laptop, remote, git):
    laptop.append(PLAN, f"{PRIVATE}\n- buy twine").sync()
    purge_by_hand(remote, git)
    remote.rename(remote.with_name("moved"))
    laptop.git("remote", "set-url", "origin", "../moved")
    assert [problem.kind for problem in laptop.try_sync().problems] == ["rewritten"]


def test_a_side_branch_that_is_behind_is_no_rewrite(laptop):
    laptop.git("switch", "-qc", "trial")
    laptop.append(PLAN, "- on trial").sync()
    laptop.git("switch", "-q", "main")
    laptop.append("NOW.md", "- 2026-01-31: Sowing beans").sync()
    laptop.git("switch", "-q", "trial")
    laptop.git("merge", "-q", "--no-edit", "main")
    assert laptop.sync().problems == []


def test_an_accident_is_mended_by_restoring(laptop, phone, remote, git):
    laptop.append(PLAN, "- buy twine").sync()
    phone.append("NOW.md", "- 2026-01-31: Sowing beans").git("commit", "-qam", "forced")
    phone.git("push", "-q", "--force")
    assert [problem.kind for problem in laptop.try_sync().problems] == ["rewritten"]
    assert laptop.sync(rewritten="restore").problems == [] and "Sowing" in laptop.read("NOW.md")
    assert phone.sync().problems == [] and "twine" in phone.read(PLAN)
