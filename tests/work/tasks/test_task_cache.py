"""Tasks and the results of checks are kept between reads. No change may go unseen."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import vaultsync
from vaultsync import Vault
from vaultsync.index import scan
from vaultsync.session import note_cache
from vaultsync.work.tasks.task_records import read_tasks


def task(number, title="Oil the gate", state="done", uid="", more=""):
    fields = f"id: T-{number:02}\nuid: {uid or f'u000{number}'}\ntitle: {title}\nstate: {state}\n"
    return {f"Tasks/T-{number:02}.md": f"---\ntype: task\n{fields}{more}---\n"}


@pytest.fixture
def vault(vault_of, monkeypatch):
    monkeypatch.setattr(note_cache, "_WATCHED_FROM", 2)
    monkeypatch.setattr(scan, "TICK_SECONDS", 0.02)
    walk = task(3, "Walk the quillfeather ridge", "open", more="node: Garden\n")
    notes = task(1) | task(2) | walk | {"Projects/Garden.md": "# Garden\n", "Work/a.md": "Text\n"}
    return vault_of(notes, "model: none")


def titles(vault, audience="owner"):
    for _ in range(4):
        time.sleep(0.03)
        listed = vault.tasks.list(audience=audience)
    return [one.title for one in listed if one.state == "open"]


def test_a_watched_folder_shows_every_change(vault, save):
    assert titles(vault) == titles(vault, "shared") == ["Walk the quillfeather ridge"]
    with Vault(vault.root) as other:
        other.tasks.add("Buy twine", private=False)
    assert "Buy twine" in str(vault.tasks.list())
    titles(vault)
    save(vault.root, task(1, "Mend the fence", "open"))
    deadline = time.monotonic() + 30
    while "Mend the fence" not in titles(vault):
        assert time.monotonic() < deadline
    save(vault.root, {"Projects/Garden.md": "---\nprivate: true\n---\n# Garden\n"})
    assert titles(vault, "shared") == ["Mend the fence", "Buy twine"]
    vault.forget("Walk the quillfeather ridge")
    assert "quillfeather" not in str(titles(vault))


@pytest.mark.parametrize("is_committed", [False, True])
def test_status_finds_what_went_wrong_since_its_last_look(vault, save, git, is_committed):
    def faults(notes):
        save(vault.root, notes)
        if is_committed and notes:
            git(vault.root, "add", "-A")
            git(vault.root, "commit", "--no-verify", "-m", "Edit")
        with Vault(vault.root) as fresh:
            problems = fresh.status().problems
        return {(p.kind, p.path) for p in problems if p.kind in ("task", "markers", "local-only")}

    assert faults({}) == set()
    conflict = {"Work/a.md": "<<<<<<< a\none\n=======\ntwo\n>>>>>>> b\n"}
    local = {"Projects/Garden.md": "---\nlocal_only: true\n---\n"}
    wrong = task(1, state="dunn") | task(4, uid="u0002") | conflict | local
    assert (
        faults(wrong)
        == faults({})
        == {
            ("task", "Tasks/T-01.md"),
            ("task", "Tasks/T-04.md"),
            ("markers", "Work/a.md"),
            ("local-only", "Projects/Garden.md"),
        }
    )
    assert faults(task(1) | task(4) | dict.fromkeys([*conflict, *local], "Text\n")) == set()
    stored = "".join(file.read_text() for file in vault.root.glob(".git/*/cache/checks/*"))
    assert stored and "Garden" not in stored and "quillfeather" not in stored


def test_a_call_that_began_under_other_settings_leaves_no_task_behind(vault, save):
    """A job may wait for the network while the settings change and other calls are answered."""
    with vault._session.call("shared") as waiting:
        save(vault.root, {"vaultsync.yaml": "model: none\nprivacy:\n  private: [Projects]\n"})
        vault.facts.list()
        read_tasks(waiting)
    assert titles(vault, "shared") == []


def test_a_write_finds_an_edit_of_which_no_event_came(vault, tmp_path):
    """An edit through a hard link sends none, like another machine's on a network mount."""
    (other_name := tmp_path / "link.md").hardlink_to(file := vault.root / "Tasks/T-03.md")
    titles(vault)
    vault.tasks.show("T-03")
    other_name.write_text(file.read_text() + "Take boots.\n")
    assert vault.tasks.set("T-03", state="done").state == "done"
    assert "Take boots." in file.read_text()


@pytest.mark.parametrize("paths", [["Tasks/T-03.md"], None])
def test_an_agent_that_polls_or_rescans_finds_such_an_edit(vault, tmp_path, paths):
    (other_name := tmp_path / "link.md").hardlink_to(vault.root / "Tasks/T-03.md")
    assert titles(vault, "shared")
    other_name.write_text(other_name.read_text().replace("state:", "private: true\nstate:"))
    vault.refresh(paths)
    assert titles(vault, "shared") == []


def test_an_upgrade_of_any_one_file_of_a_checkout_ends_what_was_stored(vault_of, tmp_path):
    vault = vault_of({k: v for n in range(200) for k, v in task(n).items()}, "model: none")
    code = tmp_path / "vaultsync"
    shutil.copytree(Path(vaultsync.__file__).parent, code, ignore=shutil.ignore_patterns("*.pyc"))

    def run(*arguments):
        command = [sys.executable, "-m", "vaultsync", "-C", vault.root, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert "Oil the gate" in run("task", "list")
    file = code / "work/tasks/task.py"
    file.write_text(file.read_text().replace('value("title")', 'value("title").upper()'))
    assert "OIL THE GATE" in run("task", "list")
