"""One vault, used by many processes and threads at once."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

LOG = """
for number in range(25):
    written = vault.log(f"Line {number} of writer {sys.argv[2]}", date="2031-03-20")
    assert written.changed and not written.held
"""
REBUILD = """
for _ in range(8):
    assert vault.index(rebuild=True).notes >= 30
"""
LOG_AND_SEARCH = """
for number in range(8):
    vault.log(f"Parcel {sys.argv[2]}x{number} came")
    assert len(vault.search(f'"{sys.argv[2]}x{number}"')) == 1
"""


def run_together(vault, scripts):
    opening = "import sys, vaultsync\nvault = vaultsync.Vault(sys.argv[1])"
    running = [
        subprocess.Popen(
            [sys.executable, "-c", opening + script, vault.root, str(number)],
            stderr=subprocess.PIPE,
            text=True,
        )
        for number, script in enumerate(scripts)
    ]
    assert [(run.communicate()[1], run.returncode) for run in running] == [("", 0)] * len(scripts)


@pytest.mark.slow
def test_eight_processes_log_25_lines_each(vault_of, git):
    vault = vault_of({})
    run_together(vault, [LOG] * 8)
    committed = git(vault.root, "show", "HEAD:Daily/2031-03-20.md").split("\n")
    assert sorted(line for line in committed if line.startswith("- ")) == sorted(
        f"- 2031-03-20: Line {number} of writer {writer}"
        for writer in range(8)
        for number in range(25)
    )
    assert git(vault.root, "status", "--porcelain") == ""
    assert git(vault.root, "fsck", "--strict") == ""


def test_one_process_indexes_while_others_log_and_search(vault_of):
    vault = vault_of({f"{n}.md": f"Crate {n}\n" for n in range(30)}, "model: none")
    run_together(vault, [REBUILD, LOG_AND_SEARCH, LOG_AND_SEARCH])
    assert len(vault.search('"parcel"', 99)) == 16


def test_threads_share_a_vault_and_see_their_writes_at_once(vault_of):
    vault = vault_of({})

    def log_and_find(number):
        vault.log(f"Parcel x{number} came")
        return len(vault.search(f'"x{number}"'))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(log_and_find, range(8))) == [1] * 8


def test_an_open_vault_writes_to_the_note_as_it_is_now(vault_of, save, git):
    vault = vault_of({"MEMORY.md": "- Bins go out on Tuesday\n"})
    assert vault.search("bins")
    save(vault.root, {"MEMORY.md": "- Bins go out on Tuesday\n- Added by hand\n"})
    vault.remember("I prefer tea", date="2031-03-20")
    assert (vault.root / "MEMORY.md").read_text() == (
        "- Bins go out on Tuesday\n- Added by hand\n- 2031-03-20: I prefer tea\n"
    )
    assert "by hand" not in git(vault.root, "show", "HEAD:MEMORY.md")


def test_importing_and_asking_for_help_load_nothing_heavy():
    script = (
        "import sys\nfrom vaultsync.cli import main\n"
        "main(['--help'], standalone_mode=False)\n"
        "sys.exit(' '.join({'numpy', 'git', 'whoosh', 'networkx'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_past_is_told_in_the_vaults_time_zone(vault_of, monkeypatch):
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-03-02T23:30:00+00:00")
    vault = vault_of({}, "timezone: Asia/Tokyo\n")
    path = vault.log("Fed the carp").path
    found = vault.history("carp")[0], vault.note_at(path, "today"), vault.notes.versions(path)[0]
    assert {f"{revision.when:%d %H:%M}" for revision in found} == {"03 08:30"}
