"""A process reads only the task notes that were saved since. News stays exact all the same."""

import shutil
import time

import pytest

from tests.vault_helpers import retype
from vaultsync import Vault
from vaultsync.index import scan
from vaultsync.session import note_cache
from vaultsync.store.database import execute, select
from vaultsync.store.repository import Repository
from vaultsync.work.tasks import task_records

CLOSED, LIVE = "Tasks/T-01.md", "Tasks/T-02.md"
REOPENED = "T-01 Oil the quillfeather gate: done -> open"


def task(title, state, uid):
    return f"---\nuid: {uid}\ntitle: {title}\nstate: {state}\nnode: Party\n---\n"


@pytest.fixture(params=["one process", "a new one each time"])
def hear(request, vault, save, news, monkeypatch):
    """Returns a room's news, and checks that it does not come again."""
    monkeypatch.setattr(scan, "TICK_SECONDS", 0.02)
    monkeypatch.setattr(note_cache, "_WATCHED_FROM", 2)
    monkeypatch.setattr(task_records, "_STORED_FROM", 1)
    monkeypatch.setattr(task_records, "_MOST_UNSTORED", 0)

    def once(room):
        time.sleep(0.03)
        with Vault(vault.root) as new:
            return news(room, vault if request.param == "one process" else new)

    def hear(room):
        lines = once(room)
        assert once(room) == []
        return lines

    gate = task("Oil the quillfeather gate", "done", "ugate")
    save(vault.root, {CLOSED: gate, LIVE: task("Bake a cake", "open", "ucake")})
    vault.commit()
    assert len(hear("hub")) == len(hear("home")) == len(hear("family")) == 2
    return hear


def test_only_a_note_that_was_saved_is_opened(vault, hear, monkeypatch):
    opened, read = set(), note_cache.read_bytes
    monkeypatch.setattr(
        note_cache, "read_bytes", lambda root, path: opened.add(path) or read(root, path)
    )
    retype(vault, LIVE, "open", "doing")
    assert hear("home") == ["T-02 Bake a cake: open -> doing"]
    with Vault(vault.root) as new:
        chat = {"host": "hermes", "session": "s", "chat": {"platform": "cli"}}
        assert "Bake a cake" in new.conversations.prompt(chat, "Did I bake the cake?")
    assert LIVE in opened and CLOSED not in opened


def test_each_change_to_a_closed_task_is_heard_once(vault, hear):
    retype(vault, CLOSED, "done", "open")
    assert hear("home") == hear("family") == [REOPENED]
    (vault.root / CLOSED).rename(moved := vault.root / "Tasks/T-07.md")
    assert hear("home") == ["T-07 Oil the quillfeather gate: open; was T-01"]
    moved.unlink()
    assert hear("home") == ["T-07 Oil the quillfeather gate: its note was removed"]
    shutil.rmtree(Repository(vault.root).task_cache_dir)
    assert hear("home") == hear("family") == []


def test_a_task_follows_its_node_while_its_own_note_stays(vault, hear):
    retype(vault, "Projects/Party.md", "room: family", "room: family\nprivate: true")
    retype(vault, CLOSED, "done", "open")
    assert (hear("home"), hear("family")) == ([REOPENED], [])
    assert vault.tasks.list(audience="shared") == []
    retype(vault, "Projects/Party.md", "\nprivate: true", "")
    assert hear("family") == [REOPENED]
    assert hear("hub") == [REOPENED]
    (vault.root / "Projects/Party.md").rename(vault.root / "Projects/Feast.md")
    assert "T-02 Bake a cake: open; node changed" in hear("hub")


def test_what_an_older_release_has_seen_still_counts(vault, hear):
    repo = Repository(vault.root)
    sealed = "unseal(substr(signature, instr(signature, ' ') + 1))"
    execute(repo, f"UPDATE seen SET signature = {sealed}", ())
    retype(vault, CLOSED, "done", "open")
    assert hear("home") == [REOPENED]
    query = "SELECT signature FROM seen WHERE room = 'home' AND id LIKE 'task:%'"
    assert "cake" not in str(select(repo, query))


def test_the_cache_is_encrypted_and_goes_when_something_is_forgotten(vault, hear):
    file = Repository(vault.root).task_cache_dir / "owner"
    before = file.read_bytes()
    assert b"quillfeather" not in before and b"Tasks/" not in before
    vault.forget("Oil the quillfeather gate")
    assert not file.exists()
    for stored in (before, before[:-9], b""):
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(stored)
        with Vault(vault.root) as new:
            listed = str(new.tasks.list())
        assert "Bake a cake" in listed and "quillfeather" not in listed + str(hear("home"))


def test_a_read_that_overlaps_a_forgetting_does_not_store_the_words_again(vault, hear, monkeypatch):
    def seal_after_forgetting(*arguments):
        monkeypatch.setattr(task_records, "seal_bytes", seal)
        vault.forget("Oil the quillfeather gate")
        return seal(*arguments)

    seal, folder = task_records.seal_bytes, Repository(vault.root).task_cache_dir
    shutil.rmtree(folder)
    monkeypatch.setattr(task_records, "seal_bytes", seal_after_forgetting)
    with Vault(vault.root) as other:
        other.tasks.list(audience="shared")
    assert not (folder / "shared").exists()
