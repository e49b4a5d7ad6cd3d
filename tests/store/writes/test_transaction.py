import codecs
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.settings.config import Settings
from vaultsync.store.status import store_status
from vaultsync.store.writes.transaction import write


def test_a_write_is_one_commit_and_needs_no_identity(root, git, add, monkeypatch):
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-01-31T07:00Z")
    saved = add("Daily/Day.md", "dug", "Log")
    assert (saved.lines, saved.held) == ({"Daily/Day.md": 3}, None)
    shown = git(root, "log", "-1", "--format=%H %an %at%n%B")
    assert shown.strip() == f"{saved.commit} vaultsync 1769842800\nedit\n\nActor: tester"
    assert git(root, "status", "--porcelain") == ""


def test_a_configured_identity_is_used(root, git, add):
    git(root, "config", "user.name", "Zoë")
    add("a.md", "x")
    assert git(root, "log", "-1", "--format=%an") == "Zoë\n"


def test_no_change_makes_no_commit_and_no_file(root, edit):
    saved = edit("New/a.md", lambda text: text)
    assert (saved.lines, saved.commit) == ({}, None)
    assert not (root / "New").exists()


def test_several_notes_share_a_commit_or_a_refusal(root, repo, git, owner):
    edits = {"Work/a.md": lambda _: "a\n", "MEMORY.md": lambda text: text + "x" * 9000}
    with pytest.raises(VaultError, match="over its cap"):
        write(repo, Settings(), edits, "two", actor="me", audience=owner)
    assert git(root, "status", "--porcelain") == ""
    edits["MEMORY.md"] = lambda text: text + "- 2026-01-31: Oiled the gate\n"
    write(repo, Settings(), edits, "two", actor="me", audience=owner)
    assert git(root, "show", "--name-only", "--format=").split() == ["MEMORY.md", "Work/a.md"]


def test_a_newer_format_refuses_writes(repo, owner):
    with pytest.raises(VaultError, match="Upgrade"):
        write(repo, Settings(format=99), {"a.md": lambda _: "a"}, "s", actor="me", audience=owner)


@pytest.mark.parametrize(
    "path",
    ['12" pipe.md', "菜园.md", "-n.md", "a[1].md", ":(top)x.md", "a,b\tc\n.md", "x" * 245 + ".md"],
)
def test_paths_that_git_quotes(root, git, save, add, path):
    save(root, {"a1.md": "not ours"})
    add(path, "one")
    add(path, "two")
    assert git(root, "show", f"HEAD:{path}") == "- one\n- two\n"
    assert git(root, "status", "--porcelain") == "?? a1.md\n"


@pytest.mark.parametrize(
    ("bom", "codec", "end"),
    [
        (b"", "utf-8", "\r\n"),
        (codecs.BOM_UTF8, "utf-8", "\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (b"", "cp1252", "\n"),
    ],
)
def test_encoding_and_line_ends_are_kept(root, git, commit, add, bom, codec, end):
    commit({"a.md": bom + f"- café{end}".encode(codec)})
    add("a.md", "thé")
    assert (root / "a.md").read_bytes() == bom + f"- café{end}- thé{end}".encode(codec)
    assert git(root, "status", "--porcelain") == ""


@pytest.mark.parametrize("committed_with_crlf", [False, True])
def test_autocrlf_gives_a_one_line_diff(root, git, commit, add, committed_with_crlf):
    git(root, "config", "core.autocrlf", str(not committed_with_crlf))
    commit({"a.md": "- one\r\n"})
    git(root, "config", "core.autocrlf", "true")
    add("a.md", "two")
    assert (root / "a.md").read_bytes() == b"- one\r\n- two\r\n"
    assert git(root, "show", "--numstat", "--format=") == "1\t0\ta.md\n"
    assert git(root, "status", "--porcelain") == ""


def test_filters_are_applied(root, git, commit, add):
    for step in ("clean", "smudge"):
        git(root, "config", f"filter.rot.{step}", "tr a-z n-za-m")
    commit({".gitattributes": "a.md filter=rot\n", "a.md": "- one\n"})
    add("a.md", "two")
    assert git(root, "show", "HEAD:a.md") == "- bar\n- gjb\n"
    assert git(root, "status", "--porcelain") == ""


def test_the_file_mode_is_kept(root, git, commit, add):
    (root / "MEMORY.md").chmod(0o700)
    commit({})
    add("MEMORY.md", "x")
    assert (root / "MEMORY.md").stat().st_mode & 0o777 == 0o700
    assert git(root, "status", "--porcelain") == ""


def test_staged_and_unstaged_work_is_neither_committed_nor_undone(root, git, commit, save, add):
    commit({"a.md": "- base\n"})
    save(root, {"a.md": "- base\n- staged\n", "b.md": "staged\n"})
    git(root, "add", "-A")
    save(root, {"a.md": "- base\n- staged\n- typed\n"})
    assert add("a.md", "ours").lines == {"a.md": 4}
    assert git(root, "show", "HEAD:a.md") == "- base\n- ours\n"
    assert git(root, "show", ":a.md") == "- base\n- staged\n- ours\n"
    assert (root / "a.md").read_text() == "- base\n- staged\n- typed\n- ours\n"
    assert git(root, "status", "--porcelain") == "MM a.md\nA  b.md\n"


def test_a_staged_removal_stands(root, git, commit, add):
    commit({"a.md": "- base\n"})
    git(root, "rm", "-q", "--cached", "a.md")
    add("a.md", "ours")
    assert git(root, "status", "--porcelain") == "D  a.md\n?? a.md\n"


def test_an_edit_that_fits_only_the_working_file_is_still_committed(root, git, commit, save, edit):
    commit({"a.md": "- base\n"})
    save(root, {"a.md": "- base\n- typed\n"})

    def change(text):
        if "typed" not in text:
            raise VaultError("No such line.")
        return text + "- ours\n"

    edit("a.md", change)
    assert git(root, "show", "HEAD:a.md") == "- base\n- ours\n"


def test_dropped_uncommitted_bytes_go_to_recovery(root, recovered, commit, save, edit, add):
    commit({"a.md": "- base\n"})
    save(root, {"a.md": "- base\n- typed\n"})
    add("a.md", "ours")
    assert recovered() == []
    edit("a.md", lambda text: text.replace("typed", "changed"))
    assert recovered() == [b"- base\n- typed\n- ours\n"]


def test_ignored_notes_and_those_of_an_inner_repository_are_only_written(root, git, commit, add):
    commit({".gitignore": "cache/\n"})
    git(root, "init", "-q", "inner")
    for path in ("cache/x.md", "inner/x.md"):
        saved = add(path, "x")
        assert (saved.lines, saved.commit, saved.held) == ({path: 1}, None, None)
    assert "/x.md" not in git(root, "ls-files")


def test_nothing_is_written_through_a_symlink_or_outside(root, tmp_path, save, add):
    save(tmp_path, {"out/a.md": "outside\n"})
    links = {"file.md": "../out/a.md", "folder": "../out", "loop.md": "loop.md", "gone.md": "../x"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    for path in ("file.md", "folder/a.md", "folder/b.md", "loop.md", "gone.md"):
        with pytest.raises(VaultError, match="symbolic link"):
            add(path, "x")
    for path in ("../out/a.md", str(tmp_path / "out/a.md"), ".git/x.md", "", "MEMORY.md/x.md"):
        with pytest.raises(VaultError):
            add(path, "x")
    assert [file.read_text() for file in (tmp_path / "out").iterdir()] == ["outside\n"]


def test_binary_and_oversized_notes_are_refused(root, save, add, edit):
    save(root, {"a.md": b"\0\1\0\2"})
    with pytest.raises(VaultError, match="not text"):
        add("a.md", "x")
    with pytest.raises(VaultError, match="over the limit"):
        edit("b.md", lambda _: "x" * (limits.NOTE_BYTES + 1))


def test_shared_cannot_change_what_is_private(root, git, commit, add, edit, shared):
    commit({"a.md": "---\nprivate: true\n---\n", "b.md": "- pin 12 #private\n"})
    for path in ("Journal/x.md", "USER.md", "a.md", "vaultsync.yaml"):
        with pytest.raises(VaultError, match="may not change"):
            add(path, "x", audience=shared)
    with pytest.raises(VaultError, match="may not change"):
        edit("b.md", lambda text: text.replace(" #private", ""), audience=shared)
    assert git(root, "status", "--porcelain") == ""
    assert add("b.md", "open", audience=shared).commit


def test_a_save_during_the_edit_makes_it_start_over(root, commit, save, edit):
    commit({"a.md": "- base\n"})
    saves = [{"a.md": "- base\n- typed\n"}]

    def change(text):
        if saves:
            save(root, saves.pop())
        return text + "- ours\n"

    edit("a.md", change)
    assert (root / "a.md").read_text() == "- base\n- typed\n- ours\n"
    assert not list(root.glob(".vaultsync*"))


def test_a_file_that_keeps_changing_is_left_alone(root, repo, edit, owner):
    def change(text):
        with open(root / "a.md", "a") as file:
            file.write("again\n")
        return text + "ours\n"

    with pytest.raises(VaultError, match="keeps changing"):
        edit("a.md", change)
    assert "ours" not in (root / "a.md").read_text()
    assert store_status.problems(repo, owner) == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs renameat2 and file leases")
def test_a_program_that_appends_meanwhile_loses_nothing(root, recovered, commit, add, start):
    commit({"a.md": "- base\n"})
    code = """
import time
for n in range(150):
    with open(sys.argv[1] + "/a.md", "a") as file:
        time.sleep(0.001)
        file.write(f"- theirs {n}\\n")
    time.sleep(0.01)
"""
    other, count = start(code), 0
    while other.poll() is None:
        with suppress(VaultError):
            add("a.md", f"ours {count}")
            count += 1
    text = (root / "a.md").read_text()
    everywhere = set(b"".join([text.encode(), *recovered()]).decode().splitlines())
    assert {f"- theirs {n}" for n in range(150)} <= everywhere
    assert text.count("ours") == count


def test_threads_lose_nothing(root, git, add):
    with ThreadPoolExecutor(4) as pool:
        lines = [saved.lines["a.md"] for saved in pool.map(lambda n: add("a.md", n), range(12))]
    assert sorted(lines) == list(range(1, 13))
    assert len(git(root, "show", "HEAD:a.md").splitlines()) == 12


def test_another_repositorys_hook_variables_are_ignored(root, tmp_path, git, start):
    git(tmp_path, "init", "-q", "other")
    other = tmp_path / "other" / ".git"
    variables = {
        "GIT_DIR": other,
        "GIT_COMMON_DIR": other,
        "GIT_WORK_TREE": other.parent,
        "GIT_INDEX_FILE": other / "index",
        "GIT_OBJECT_DIRECTORY": other / "objects",
    }
    assert start("assert add('x').commit", env=os.environ | variables).wait() == 0
    assert git(root, "status", "--porcelain") == git(root, "fsck") == ""
    assert git(other, "count-objects").startswith("0 ")


def test_a_disk_with_no_room_damages_nothing(root, repo, git, owner, start):
    code = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)); add('x' * 900)"
    assert "Raise the limit" in start(code, stderr=subprocess.PIPE).communicate()[1]
    assert git(root, "status", "--porcelain", "--ignored") == ""
    assert store_status.problems(repo, owner) == []


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
@pytest.mark.parametrize("place", ["MEMORY.md", "."])
def test_a_read_only_note_or_folder_is_refused(root, git, add, place):
    (root / place).chmod(0o555 if place == "." else 0o444)
    with pytest.raises(VaultError, match="permissions"):
        add("MEMORY.md", "x")
    assert git(root, "status", "--porcelain") == ""
