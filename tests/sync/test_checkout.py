"""What a merge does to files that are not simply committed."""

import os
import subprocess
import threading

import pytest

PLAN = "Work/Plan.md"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def test_saves_made_during_a_sync_survive(laptop, phone):
    laptop.append(PLAN, "- from the laptop").sync()
    saved, over = [], threading.Event()

    def type_away():
        while not over.wait(0.003):
            with open(phone.root / PLAN, "a") as note:
                note.write(line := f"- typed {len(saved)} here\n")
            saved.append(line)

    typist = threading.Thread(target=type_away)
    typist.start()
    try:
        phone.try_sync()
    finally:
        over.set()
        typist.join()
    phone.sync()
    text = phone.committed(PLAN)
    assert saved and {text.count(line) for line in [*saved, "- from the laptop\n"]} == {1}


@pytest.mark.parametrize("line", ["- still typing", f"- token {TOKEN}"])
def test_an_unsettled_or_held_file_gets_the_merge_and_stays_uncommitted(laptop, phone, line):
    laptop.append(PLAN, "- buy twine").sync()
    phone.append(PLAN, line).try_sync(unsettled=[] if TOKEN in line else [PLAN])
    assert line in phone.read(PLAN) and "buy twine" in phone.read(PLAN)
    assert phone.committed(PLAN) == laptop.read(PLAN)


@pytest.mark.parametrize("renamer", ["laptop", "phone"])
def test_an_uncommitted_change_meets_a_rename(laptop, phone, renamer):
    for device in (laptop, phone):
        if device.root.name == renamer:
            device.rename(PLAN, "Guides/Beds.md")
        else:
            device.append(PLAN, "- buy twine")
    laptop.sync()
    phone.sync(unsettled=[PLAN])
    assert phone.read("Guides/Beds.md").endswith("butt\n- buy twine\n")
    assert not (phone.root / PLAN).exists()


def test_an_uncommitted_edit_outlives_a_deletion(laptop, phone):
    laptop.delete(PLAN).sync()
    phone.append(PLAN, "- buy twine").sync(unsettled=[PLAN])
    assert phone.sync().committed == [PLAN]


def test_an_uncommitted_binary_is_kept_as_a_copy(laptop, phone):
    laptop.save({"Work/map.png": b"\0\0\1"}).sync()
    phone.save({"Work/map.png": b"\0\0\2"}).sync(unsettled=["Work/map.png"])
    assert sorted(file.read_bytes() for file in phone.root.glob("Work/*.png")) == [
        b"\0\0\1",
        b"\0\0\2",
    ]


def test_staged_work_stays_staged_on_top_of_the_merge(laptop, phone):
    laptop.append(PLAN, "- buy twine").sync()
    phone.append(PLAN, "- staged").git("add", PLAN)
    phone.append(PLAN, "- unstaged").sync()
    assert phone.committed(PLAN) == laptop.read(PLAN)
    for which, added in ((["--cached"], "+- staged"), ([], "+- unstaged")):
        lines = phone.git("diff", "-U0", *which).split("\n")[4:]
        assert [line for line in lines if not line.startswith("@")] == [added]


@pytest.mark.parametrize("why", ["ignored", "local-only"])
def test_a_file_kept_here_is_neither_overwritten_nor_committed(laptop, phone, why):
    mine = "- mine\n" if why == "ignored" else "---\nlocal_only: true\n---\n- mine\n"
    phone.save({"Work/Own.md": mine, ".git/info/exclude": "Own.md\n" * (why == "ignored")})
    for line in ("- theirs\n", "- theirs\n- again\n"):
        laptop.save({"Work/Own.md": line}).sync()
        assert [problem.kind for problem in phone.sync().problems] == ["not-received"]
        phone.sync()
        assert (phone.read("Work/Own.md"), phone.committed("Work/Own.md")) == (mine, line)
        assert phone.git("status", "--porcelain") == ""
    assert phone.delete("Work/Own.md").sync().received == ["Work/Own.md"]
    assert phone.problems() == []
    assert phone.append("Work/Own.md", "- later").sync().committed == ["Work/Own.md"]


def test_nothing_is_written_through_a_link(laptop, phone, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (phone.root / "Guides").symlink_to(outside)
    (laptop.root / "door").symlink_to(outside)
    laptop.git("add", "door")
    laptop.git("commit", "-qm", "a link")
    laptop.save({"Guides/Pump.md": "- prime it\n"}).sync()
    phone.sync()
    phone.sync()
    assert os.listdir(outside) == [] and not os.path.lexists(phone.root / "door")
    assert {"door", "Guides/Pump.md"} <= phone.tracked()
    assert phone.delete("Guides").sync().received == ["Guides/Pump.md"]


@pytest.mark.parametrize("folder", ["..", ".git", ".GIT", ".g\u200cit"])
def test_a_path_that_leaves_the_vault_or_enters_git_is_refused(laptop, phone, tmp_path, folder):
    def tree(listing):
        command = ["git", "-C", laptop.root, "mktree"]
        return subprocess.check_output(command, input=listing.encode()).decode().strip()

    inner = tree(f"100644 blob {laptop.git('rev-parse', f'HEAD:{PLAN}')}\tstray\n")
    outer = tree(f"{laptop.git('ls-tree', 'HEAD')}\n040000 tree {inner}\t{folder}\n")
    laptop.git(
        "push", "-q", "origin", f"{laptop.git('commit-tree', outer, '-p', 'HEAD', '-m', 'x')}:main"
    )
    before = phone.head()
    assert "leaves the vault or enters .git" in str(phone.try_sync().problems[0])
    assert phone.head() == before and not list(tmp_path.rglob("stray"))


def test_a_name_that_the_disk_cannot_hold_stops_nothing_else(laptop, phone):
    blob = laptop.git("rev-parse", f"HEAD:{PLAN}")
    laptop.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{'x' * 300}.md")
    laptop.append(PLAN, "- buy twine").git("add", PLAN)
    laptop.git("commit", "-qm", "long")
    laptop.git("push", "-q")
    result = phone.try_sync()
    assert result.received == [PLAN] and "cannot hold its name" in str(result.problems[0])
    assert phone.commit().commit is None


def test_the_executable_bit_travels(laptop, phone):
    (laptop.save({"Skills/run.sh": "true\n"}).root / "Skills/run.sh").chmod(0o755)
    (laptop.root / PLAN).chmod(0o755)
    laptop.sync()
    phone.sync()
    assert all(os.access(phone.root / path, os.X_OK) for path in ("Skills/run.sh", PLAN))
    assert phone.git("status", "--porcelain") == ""


def test_line_endings_that_git_converts_are_no_edit(laptop, phone):
    files = {"Work/A.md": b"- a\r\n", "Work/B.md": b"- b\r\n", "Work/c.csv": b"1,2\r\n"}
    phone.save({".gitattributes": "* text=auto\n", **files}).sync()
    laptop.sync()
    laptop.delete("Work/A.md").append("Work/B.md", "- c").save({"Work/c.csv": "1,3\n"}).sync()
    assert phone.sync().received == sorted(files)
    assert sorted(os.listdir(phone.root / "Work")) == ["B.md", "Plan.md", "c.csv"]
    assert (phone.root / "Work/B.md").read_bytes() == b"- b\r\n- c\r\n"
    assert phone.sync().committed == []
