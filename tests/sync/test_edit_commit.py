import os

import pytest

from vaultsync.errors import VaultError
from vaultsync.store.files import load_settings
from vaultsync.store.git.excludes import is_temporary
from vaultsync.store.status import finding_record

PLAN = "Work/Plan.md"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def kinds(problems):
    return [problem.kind for problem in problems]


def test_edits_are_committed_and_an_idle_vault_makes_no_commit(laptop):
    laptop.append(PLAN, "- net the cabbages").save({"Work/map.png": b"\x89PNG\0\0\1"})
    result = laptop.delete("NOW.md").commit()
    assert (result.commit, result.paths) == (laptop.head(), ["NOW.md", PLAN, "Work/map.png"])
    assert laptop.subject() == "edit: add Work/map.png; update Work/Plan.md; delete NOW.md"
    assert "Actor: tester" in laptop.git("log", "-1", "--format=%b")
    assert laptop.git("status", "--porcelain") == ""
    os.utime(laptop.root / PLAN, (1, 1))
    assert (laptop.commit().commit, laptop.head()) == (None, result.commit)


def test_a_subject_names_no_private_note(laptop):
    laptop.save({"Journal/Divorce.md": "- x\n", "Work/Layoffs.md": "---\nprivate: true\n---\n"})
    laptop.commit()
    assert laptop.subject() == "edit: add 2 private notes"
    laptop.rename(PLAN, "Personal/Escape.md").commit()
    assert laptop.subject() == "edit: rename 1 private note"
    laptop.delete("Work/Layoffs.md").commit()
    assert laptop.subject() == "edit: delete 1 private note"


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_paths_that_git_quotes_are_added_edited_and_deleted(laptop, phone, autocrlf):
    names = ['12" pipe.md', "菜园.md", "-n.md", "a[1].md", ":x.md", "two\nlines.md", "caf\udce9.md"]
    laptop.git("config", "core.autocrlf", autocrlf)
    laptop.save({name: f"- {number}\n" for number, name in enumerate(names)}).sync()
    assert phone.sync().received == sorted(names)
    phone.save({name: f"- {number}\n- b\n" for number, name in enumerate(names)}).sync()
    assert laptop.sync().received == sorted(names)
    assert laptop.read("-n.md") == "- 2\n- b\n"
    laptop.delete(*names).sync()
    phone.sync()
    assert not any((phone.root / name).exists() for name in names)


def test_temporary_ignored_and_per_device_files_are_never_committed(laptop):
    (laptop.root / ".git/info/exclude").write_text("")
    laptop.save({".gitignore": "cache/x.bin\n"}).commit()
    for text in ("one", "two", "three"):
        laptop.save({"loft.md.tmp": text}).rename("loft.md.tmp", "loft.md")
    junk = ".loft.md.swp loft.md~ a.md.tmp .obsidian/workspace.json .trash/Old.md Work/.DS_Store"
    junk += " .silverbullet.db-wal .silverbullet.auth.json"
    laptop.save(dict.fromkeys([*junk.split(), "cache/x.bin", ".obsidian/app.json"], "x"))
    assert laptop.commit().paths == [".obsidian/app.json", "loft.md"]
    assert laptop.committed("loft.md") == "three"


@pytest.mark.parametrize("path", ["tmp.md", "Work/workspace.json", "#1 plan.md", "trash/a.md"])
def test_ordinary_names_are_not_temporary(path):
    assert not is_temporary(path)


def test_links_and_nested_repositories_are_skipped_and_reported(laptop, tmp_path, git):
    (tmp_path / "outside.md").write_text("outside")
    for name, target in {"gone.md": "no", "loop.md": "loop.md", "out.md": "../outside.md"}.items():
        (laptop.root / name).symlink_to(target)
    (laptop.root / "Work").rename(tmp_path / "Work")
    (laptop.root / "Work").symlink_to(tmp_path / "Work")
    git(laptop.root, "init", "-q", "code")
    result = laptop.save({"code/README.md": "x"}).commit()
    assert result.commit is None
    skipped = {problem.path for problem in result.problems}
    assert skipped == {"gone.md", "loop.md", "out.md", "Work", PLAN, "code"}


def test_an_unsettled_path_waits_along_with_the_other_end_of_its_rename(laptop):
    laptop.rename(PLAN, "Work/Beds.md").append("NOW.md", "- 2026-01-31: Sowing beans")
    assert laptop.commit(unsettled=["Work/Beds.md"]).paths == ["NOW.md"]
    assert laptop.commit(unsettled=["Work"]).paths == []
    assert laptop.commit().paths == ["Work/Beds.md", PLAN]
    assert laptop.subject() == "edit: rename Work/Plan.md -> Work/Beds.md"


def test_staged_work_is_left_alone(laptop):
    laptop.append(PLAN, "- staged").git("add", PLAN)
    result = laptop.append(PLAN, "- unstaged").save({"Work/New.md": "- new\n"}).commit()
    assert (result.paths, kinds(result.problems)) == (["Work/New.md"], ["staged"])
    assert laptop.git("status", "--porcelain") == f"MM {PLAN}"
    assert laptop.git("show", f":{PLAN}").endswith("- staged")


def test_nothing_is_committed_during_a_persons_merge(laptop):
    (laptop.root / ".git/MERGE_HEAD").write_text(laptop.head())
    result = laptop.append(PLAN, "- x").try_sync()
    assert (result.ok, result.committed, kinds(result.problems)) == (False, [], ["git-busy"])


def test_a_foreign_lock_is_named_and_left(laptop):
    (lock := laptop.root / ".git/index.lock").touch()
    os.utime(lock, (0, 0))
    result = laptop.append(PLAN, "- x").try_sync()
    assert not result.ok and lock.exists()
    assert all(
        ".git/index.lock" in str(problem) for (problem,) in (result.problems, laptop.problems())
    )
    lock.unlink()
    assert laptop.sync().committed == [PLAN]
    assert laptop.problems() == []


def test_a_secret_holds_back_its_file_and_nothing_else(laptop):
    laptop.append(PLAN, f"- token {TOKEN}").save({"Work/New.md": "- fine\n"})
    result = laptop.save({"Work/keys.txt": f"key {TOKEN}\n".encode("utf-16")}).try_sync()
    assert (result.ok, result.committed, result.pushed) == (False, ["Work/New.md"], True)
    assert [(problem.path, problem.line) for problem in result.problems] == [
        (PLAN, 4),
        ("Work/keys.txt", 1),
    ]
    assert laptop.problems() == result.problems and TOKEN not in repr(result)
    assert TOKEN not in laptop.git("cat-file", "--batch-all-objects", "--batch")
    laptop.delete("Work/keys.txt").git("restore", PLAN)
    assert laptop.problems() == []


def test_a_secret_that_git_already_has_holds_nothing_back(laptop):
    laptop.append(PLAN, f"- token {TOKEN}").git("commit", "-qam", "by hand")
    laptop.rename(PLAN, "Work/Beds.md").append("Work/Beds.md", "- more")
    assert laptop.commit().paths == ["Work/Beds.md", PLAN]


def test_a_rename_is_not_committed_as_a_deletion_while_its_file_is_held(laptop):
    result = laptop.rename(PLAN, "Work/Beds.md").append("Work/Beds.md", f"- {TOKEN}").commit()
    assert (result.paths, kinds(result.problems)) == ([], ["held-secret"])


def test_the_shared_audience_learns_of_no_private_file(laptop):
    laptop.save({"Journal/Divorce.md": f"- {TOKEN}\n"}).git("remote", "set-url", "origin", "../no")
    laptop.try_sync()
    assert kinds(laptop.problems()) == ["offline", "held-secret"]
    assert [problem.message for problem in laptop.problems("shared")] == ["The last sync failed."]


def test_an_edit_that_breaks_a_rule_is_committed_and_recorded(laptop):
    assert laptop.save({"Work/Kiln.md": "---\ntitle: Kiln: second\n---\n"}).commit().commit
    findings = finding_record.recorded_findings(laptop.repo, load_settings(laptop.root))
    assert [(finding.rule, finding.path) for finding in findings] == [
        ("frontmatter", "Work/Kiln.md")
    ]


def test_local_only_files_stay_out_until_they_are_unmarked(laptop):
    laptop.append("vaultsync.yaml", "local_only: [TOOLS.md]")
    laptop.save({"TOOLS.md": TOKEN, "Work/Pin.md": "---\nlocal_only: true\n---\n- 1234\n"})
    result = laptop.commit()
    assert (result.paths, result.problems) == (["vaultsync.yaml"], [])
    assert laptop.save({"Work/Pin.md": "- none\n"}).commit().paths == ["Work/Pin.md"]


def test_a_newer_format_arrives_and_then_refuses_writes(laptop, phone):
    text = laptop.read("vaultsync.yaml").replace("format: 1", "format: 3")
    laptop.save({"vaultsync.yaml": text}).git("commit", "-qam", "upgrade")
    laptop.git("push", "-q")
    result = phone.append(PLAN, "- x").try_sync()
    assert (result.ok, result.pushed, result.received) == (False, False, ["vaultsync.yaml"])
    assert "Upgrade vaultsync" in str(result.problems[0])
    for refused in (phone.commit, phone.try_sync, lambda: phone.write(PLAN, "y")):
        with pytest.raises(VaultError, match="format 3"):
            refused()
