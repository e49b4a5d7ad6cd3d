import codecs
import subprocess
import sys

import pytest

from tests.vault_helpers import head, is_committed
from vaultsync import Vault, VaultError

POINTER = "- *More in [[System/Assistant/context|context]]*\n"
TOKEN = "ghp" + "_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def test_the_mark_is_at_67_percent(hot_vault, filler):
    text = filler(13) + "x" * 18 + "\n"
    under, at = (hot_vault({"MEMORY.md": memory}, cap=1000) for memory in (text, "x" + text))
    before = head(under)
    assert (under.hot.show().size, under.hot.tidy(), head(under)) == (669, [], before)
    assert at.hot.tidy()


def test_the_oldest_move_in_one_commit_and_then_all_is_idle(hot_vault, filler, read, git, on):
    lines = filler(10).splitlines(keepends=True)
    vault = hot_vault({"MEMORY.md": "# Memory\n\n" + "".join(reversed(lines))})
    before = head(vault)
    planned = vault.hot.tidy(dry_run=True)
    assert head(vault) == before and is_committed(vault)
    assert vault.hot.show().next == planned == vault.hot.tidy()
    assert read(vault, "MEMORY.md") == "# Memory\n\n" + POINTER + "".join(lines[:4:-1])
    assert read(vault, "context") == "# Context\n\n" + "".join(lines[4::-1])
    assert git(vault.root, "rev-parse", "HEAD~").encode() == before
    assert is_committed(vault)
    assert vault.status().ok
    on("2032-01-01")
    assert vault.hot.tidy() == []


def test_each_kind_goes_to_its_file_with_one_pointer_each(hot_vault, read, on):
    said = {
        "context": "Maya leads the choir in the old town hall on Fridays and on most Sundays",
        "preferences": "Prefers trains to flights whenever the journey takes under five hours",
        "environment": "The NAS in the cupboard under the stairs is at 10.0.0.12 on the network",
        "troubleshooting": "The backup failed with a timeout until the old switch was replaced",
    }
    text = "".join(f"- 2030-01-01: {sentence}\n" for sentence in said.values())
    vault = hot_vault({"MEMORY.md": text}, cap=400)
    vault.hot.tidy()
    for role, sentence in said.items():
        assert f"- 2030-01-01: {sentence}\n" in read(vault, role)
    vault.hot.add("Tom leads the band in the new town hall on Mondays")
    on("2031-06-01")
    assert len(vault.hot.tidy()) == 1
    assert [read(vault, "MEMORY.md").count(f"/{role}|") for role in said] == [1, 1, 1, 1]


def test_a_line_that_was_edited_lately_stays(hot_vault, filler, read, save, git, on):
    vault = hot_vault({"MEMORY.md": filler(10)})
    save(vault.root, {"MEMORY.md": filler(10).replace("crate 00", "chest 00")})
    git(vault.root, "commit", "-am", "Edit", when="2031-03-15T10:00Z")
    assert vault.hot.tidy()
    assert "chest 00" in read(vault, "MEMORY.md") and "crate 01" in read(vault, "context")


def test_new_line_endings_are_no_edit(hot_vault, filler, save, git):
    vault = hot_vault({"MEMORY.md": filler(10)})
    save(vault.root, {"MEMORY.md": filler(10).replace("\n", "\r\n")})
    git(vault.root, "commit", "-am", "Save", when="2031-03-19T10:00Z")
    assert len(vault.hot.tidy()) == 5


def test_undated_lines_wait_and_then_take_the_date_of_their_commit(hot_vault, filler, read, on):
    vault = hot_vault({"MEMORY.md": filler(12).replace("2030-01-", "Shelf no")}, cap=700)
    on("2031-01-14")
    assert vault.hot.tidy() == []
    on("2031-01-15")
    assert {move.reason for move in vault.hot.tidy()} == {"stable"}
    assert "- 2031-01-01: Shelf no01" in read(vault, "context")


def test_pinned_never_move_and_instructions_move_last(hot_vault, filler, read):
    rules = "".join(
        f"- 2020-01-0{n + 1}: Never use emoji {n} in anything you write\n" for n in range(9)
    )
    pinned = "- 2019-01-01: Oldest #pinned\n\n## Pinned\n\n- 2019-01-01: Old too\n"
    few = hot_vault({"MEMORY.md": rules[:108] + filler(8) + pinned}, cap=700)
    few.hot.tidy()
    assert read(few, "preferences") == "" and read(few, "MEMORY.md").endswith(pinned)
    many = hot_vault({"MEMORY.md": rules + filler(2) + pinned}, cap=700)
    assert [move.text[12:17] for move in many.hot.tidy()][:3] == ["The c", "The c", "Never"]
    assert "emoji 8" in read(many, "MEMORY.md") and read(many, "MEMORY.md").endswith(pinned)


def test_instructions_wait_for_younger_entries(hot_vault, filler):
    young = filler(8).replace("2030-01-0", "2031-03-1")
    vault = hot_vault({"MEMORY.md": "- 2020-01-01: Never use emoji" + "!" * 99 + "\n" + young})
    assert vault.hot.tidy() == []


def test_stale_lines_of_now_go_to_the_log_of_their_day(hot_vault, filler, read):
    stays = "- 2031-03-18: Packing\n- 2031-05-01: Flight\n- [ ] 2031-01-01: Renew the passport\n"
    now = f"# Now\n\n{stays}\n## Garden\n\n- 2031-02-01: Laying turf\n"
    vault = hot_vault({"NOW.md": now, "MEMORY.md": filler(8)})
    assert vault.hot.tidy()[0].reason == "stale"
    assert read(vault, "NOW.md") == f"# Now\n\n{stays}"
    log = "## Log\n- 2031-02-01: Laying turf (under Now › Garden)\n"
    assert log in read(vault, "Daily/2031-02-01.md").replace("\n\n", "\n")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF8 + text.rstrip().encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
    ],
)
def test_any_way_of_saving_gives_the_same_result(hot_vault, filler, read, saved):
    vault = hot_vault({"MEMORY.md": saved("# Memory\n\n" + filler(10, "cafés"))})
    assert len(vault.hot.tidy()) == 5
    assert read(vault, "context") == "# Context\n\n" + filler(5, "cafés")
    left = "# Memory\n\n" + POINTER + filler(10, "cafés")[250:]
    assert (vault.root / "MEMORY.md").read_bytes() == saved(left)


def test_a_hermes_file_keeps_its_form(hot_vault, read):
    said = [
        f"Crate {n} stands in the loft.\n\nIt holds the winter coats of year {n}." for n in range(7)
    ]
    vault = hot_vault(
        {"memories/MEMORY.md": "\n§\n".join(said)}, 600, "layout:\n  memory: memories/MEMORY.md\n"
    )
    count = len(vault.hot.tidy())
    vault.hot.add("# Tea")
    left = [POINTER.strip(), *said[count:], "2031-03-20: # Tea"]
    assert count and read(vault, "memories/MEMORY.md") == "\n§\n".join(left)
    assert "- 2031-01-01: Crate 0 stands in the loft.\n\n  It holds" in read(vault, "context")


def test_uncommitted_edits_stay_on_disk_and_out_of_git(hot_vault, filler, read, save, git):
    living = "System/Assistant/context.md"
    vault = hot_vault({"MEMORY.md": filler(10), living: "# Context\n"})
    typed = "- 2001-01-01: Typed\n" + filler(10).replace("crate 00", "typed 00")
    save(vault.root, {"MEMORY.md": typed, living: "# Context\n\n- Typed too\n"})
    assert vault.hot.tidy()
    assert read(vault, "MEMORY.md").lower().count("typed") == 2
    assert "Typed too" in read(vault, living) and "crate 01" in read(vault, living)
    committed = {path: git(vault.root, "show", f"HEAD:{path}") for path in ("MEMORY.md", living)}
    assert "typed" not in "".join(committed.values()).lower()
    assert "crate 01" in committed[living] and "crate 01" not in committed["MEMORY.md"]


def test_a_hand_edit_past_the_cap_moves_young_entries_too(hot_vault, filler, save, git):
    vault = hot_vault({"MEMORY.md": "# Memory\n"})
    save(vault.root, {"MEMORY.md": filler(14)})
    git(vault.root, "commit", "--no-verify", "-am", "Paste", when="2031-03-20T09:00Z")
    assert {move.reason for move in vault.hot.tidy()} == {"room"}
    assert 500 < vault.hot.show().size <= 600


KILLED = """
import os, sys, vaultsync

def die(event, args):
    if os.path.exists(f"{sys.argv[1]}/System/Assistant/context.md"):
        os._exit(9)

sys.addaudithook(die)
vaultsync.Vault(sys.argv[1]).hot.tidy()
"""


def test_a_crash_between_the_files_doubles_and_the_next_run_mends(hot_vault, filler, read, git):
    vault = hot_vault({"MEMORY.md": filler(10)})
    assert subprocess.run([sys.executable, "-c", KILLED, vault.root]).returncode == 9
    assert read(vault, "MEMORY.md") == filler(10) and filler(5) in read(vault, "context")
    vault.hot.tidy()
    assert read(vault, "context") == "# Context\n\n" + filler(5)
    assert read(vault, "MEMORY.md") == POINTER + filler(10)[250:]
    assert not git(vault.root, "diff", "HEAD")


def test_two_devices_that_tidy_alike_merge_cleanly(hot_vault, filler, git, tmp_path, on):
    files = {"MEMORY.md": filler(7), "USER.md": "Lives in Porto.\n", "NOW.md": "- Laying turf\n"}
    one = hot_vault(files, cap=500)
    git(tmp_path, "clone", one.root, ".")
    assert one.hot.tidy()
    on("2031-03-22")
    with Vault(tmp_path, actor="laptop") as other:
        other.hot.tidy()
    git(tmp_path, "pull", "--no-rebase", "--no-edit")
    assert git(tmp_path, "rev-parse", "HEAD^{tree}") == git(one.root, "rev-parse", "HEAD^{tree}")


def test_devices_that_tidy_differently_sync_to_one_copy_of_each(
    hot_vault, filler, read, git, tmp_path
):
    one = hot_vault({"MEMORY.md": "# Memory\n\n" + filler(10)})
    git(tmp_path, "clone", "--bare", one.root, "remote")
    git(tmp_path, "clone", "remote", "other")
    git(one.root, "remote", "add", "origin", tmp_path / "remote")
    with Vault(tmp_path / "other") as other:
        assert len(one.hot.tidy()) < len(other.hot.add("A long story" + "." * 90).moved)
        assert [vault.sync().ok for vault in (one, other, one)] == [True] * 3
    everything = read(one, "MEMORY.md") + read(one, "context")
    lines = [*filler(10).splitlines(), "A long story", POINTER, "# Context"]
    assert {everything.count(line) for line in lines} == {1} and "#conflict" not in everything


def test_a_line_with_a_secret_stays_and_is_masked(hot_vault, filler, read, save, git):
    vault = hot_vault({"MEMORY.md": filler(9)})
    save(vault.root, {"MEMORY.md": f"- 2001-01-01: The token is {TOKEN}\n{filler(9)}"})
    git(vault.root, "commit", "--no-verify", "-am", "Oops", when="2031-01-02T10:00Z")
    assert vault.hot.tidy()
    assert TOKEN in read(vault, "MEMORY.md") and TOKEN not in read(vault, "context")
    assert "The token is" in repr(vault.hot.show()) and TOKEN not in repr(vault.hot.show())


@pytest.mark.parametrize(
    ("top", "settings", "others"),
    [
        ("---\nlocal_only: true\n---\n", "", {}),
        ("", "local_only: [MEMORY.md]\n", {}),
        ("", "", {".gitignore": "MEMORY.md\n"}),
        ("", "local_only: [System]\n", {}),
        ("", "exclude: [System]\n", {}),
    ],
)
def test_nothing_crosses_between_local_and_committed_or_out_of_recall(
    hot_vault, filler, top, settings, others
):
    vault = hot_vault({"MEMORY.md": top + filler(10), **others}, settings=settings)
    assert vault.hot.tidy() == []


def test_local_entries_move_to_a_local_file(hot_vault, filler, read, git):
    vault = hot_vault({"MEMORY.md": filler(10)}, settings="local_only: [MEMORY.md, System]\n")
    assert vault.hot.tidy() and "crate 00" in read(vault, "context")
    assert "crate" not in git(vault.root, "log", "--all", "-p")


def test_a_living_file_that_cannot_be_written_is_passed_over(hot_vault, filler, read):
    living = "System/Assistant/environment.md"
    vault = hot_vault({"MEMORY.md": filler(10, "NAS"), living: "# Environment\n"})
    (vault.root / living).chmod(0o444)
    assert vault.hot.tidy() and "NAS 00" in read(vault, "context")


def test_moved_entries_do_not_take_on_the_last_heading(hot_vault, filler, read):
    living = "# Context\n\n## Health #private\n\n- Asthma\n"
    vault = hot_vault({"MEMORY.md": filler(10), "System/Assistant/context.md": living})
    vault.hot.tidy()
    assert read(vault, "context") == f"{living}\n## From hot memory\n\n{filler(5)}"


def test_recall_finds_what_has_moved(hot_vault, filler):
    text = "## Boiler\n\n- 2020-01-01: Serviced by Harlow Heating\n\n## Loft\n\n" + filler(9)
    vault = hot_vault({"MEMORY.md": text}, model="default")
    assert vault.recall("who serviced the boiler?").memories[0].path == "MEMORY.md"
    vault.hot.tidy()
    found = vault.recall("who serviced the boiler?").memories[0]
    assert found.path == "System/Assistant/context.md" and "Harlow" in found.text


def test_a_write_makes_room_first(hot_vault, filler, read, git):
    vault = hot_vault({"MEMORY.md": filler(12)})
    written = vault.remember("Never use emoji")
    assert read(vault, "MEMORY.md").split("\n")[written.line - 1].endswith("Never use emoji")
    assert git(vault.root, "log", "-2", "--format=%s") == "remember: preference\nhot: tidy\n"
    assert vault.hot.show().percent <= 55


def test_a_write_that_cannot_fit_says_what_to_move_and_moves_nothing(hot_vault, filler):
    big = "- 2030-01-01: Long " + "story " * 60 + "#pinned\n"
    vault = hot_vault({"MEMORY.md": "- 2030-01-01: Short #pinned\n" + big + filler(3)})
    before = head(vault)
    with pytest.raises(VaultError, match=r"MEMORY.md:2  2030-01-01: Long story .*; pinned\)") as no:
        vault.hot.add("word " * 50)
    assert "Short" not in str(no.value)
    with pytest.raises(VaultError, match="all of hot memory holds 600"):
        vault.hot.add("word " * 200)
    with pytest.raises(VaultError, match="looks like a secret"):
        vault.hot.add(f"The token is {TOKEN}")
    assert head(vault) == before and is_committed(vault)
    vault.hot.unpin("Long story")
    assert any("Long story" in move.text for move in vault.hot.add("word " * 50).moved)


def test_writers_at_once_lose_nothing(hot_vault, filler, read):
    vault = hot_vault({"MEMORY.md": filler(11)})
    script = "import sys, vaultsync\nfor n in range(4):\n"
    script += " vaultsync.Vault(sys.argv[1]).hot.add(f'Box {sys.argv[2]}{n} is up' + '.' * 50)"
    writers = [subprocess.Popen([sys.executable, "-c", script, vault.root, name]) for name in "ABC"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    everything = read(vault, "MEMORY.md") + read(vault, "context")
    names = [f"Box {name}{n}" for name in "ABC" for n in range(4)] + filler(11).splitlines()
    assert {everything.count(name) for name in names} == {1}
    assert vault.hot.show().size <= 600
