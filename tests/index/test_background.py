"""After a large import or a fresh clone, the newest notes are there first."""

import errno
import fcntl
import shutil
from contextlib import contextmanager
from threading import Thread

import pytest

from tests.helpers import wait_until
from vaultsync import Vault
from vaultsync.errors import MissingError
from vaultsync.index.storage import manifest, update

DAYS = [f"Daily/2031-01-{day:02}.md" for day in range(1, 31)]
NOTES = {path: f"- Moved crate {at} to the barn\n" for at, path in enumerate(DAYS, 1)}


@pytest.fixture
def cloned(vault_of, monkeypatch):
    """A read has time for eleven of its notes."""
    monkeypatch.setattr(update, "_QUICK_BYTES", 300)
    vault = vault_of(NOTES | {"People/Maya.md": "- Stacks each crate by hand\n"})
    vault.close()
    shutil.rmtree(vault.root / ".git/vaultsync/cache", ignore_errors=True)
    return vault


@contextmanager
def background_held_up(vault):
    with (vault.root / ".git/vaultsync/state/indexing.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def with_crates(vault):
    return sorted(hit.path for hit in vault.search('"crate"', 99))


def progress(vault, audience="owner"):
    return [one.message for one in vault.status(audience).problems if one.kind == "indexing"]


def test_the_newest_are_found_at_once_and_the_others_follow_unasked(cloned):
    with background_held_up(cloned):
        assert with_crates(cloned) == [*DAYS[-10:], "People/Maya.md"]
        assert progress(cloned) == ["Indexed 11 of 31 files so far, the newest first."]
        assert cloned.status().ok and not progress(cloned, "shared")
    wait_until(lambda: len(with_crates(cloned)) == 31)
    assert not progress(cloned)


def test_a_write_is_found_at_once_meanwhile_even_in_a_note_that_waits(cloned):
    with background_held_up(cloned):
        assert len(with_crates(cloned)) == 11
        cloned.log("Oiled the hinge", date="2031-01-02")
        assert [hit.path for hit in cloned.search('"hinge"')] == [DAYS[1]]
        assert len(with_crates(cloned)) == 12


WAITING_FOR_ALL = {
    "index": Vault.index,
    "compact": Vault.compact,
    "links": Vault.broken_links,
    "forget": lambda vault: vault.forgetting.find("the boxes"),
    "erase": lambda vault: vault.erasing.find("the boxes"),
    "briefing": lambda vault: vault.run("briefing", dry_run=True),
}


@pytest.mark.parametrize("wait", WAITING_FOR_ALL.values(), ids=WAITING_FOR_ALL)
def test_what_needs_every_note_waits_for_them(cloned, wait):
    with background_held_up(cloned):
        assert len(with_crates(cloned)) == 11
        wait(cloned)
        assert len(with_crates(cloned)) == 31 and not progress(cloned)


def test_the_background_publishes_step_by_step_and_keeps_an_edit_made_meanwhile(
    cloned, save, monkeypatch
):
    monkeypatch.setattr(update, "_FIRST_STEP", 12)
    monkeypatch.setattr(update, "_GROWTH", 0)
    found, totals = [], set()

    def meanwhile(label, done, total):
        totals.add(total)
        if done == 2:
            save(cloned.root, {DAYS[19]: "- Moved the barrel\n"})
            cloned.refresh([DAYS[19]])
        found.append(with_crates(cloned))

    with background_held_up(cloned):
        cloned.refresh()
        with Vault(cloned.root, progress=meanwhile) as other:
            other.compact(git=False)
    assert [*DAYS[14:19], *DAYS[20:], "People/Maya.md"] in found
    assert with_crates(cloned) == [*DAYS[:19], *DAYS[20:], "People/Maya.md"]
    assert cloned.search('"barrel"')


def test_no_document_is_shared_while_a_note_that_may_hide_it_waits(cloned, save):
    save(
        cloned.root, {DAYS[0]: "- Signed [[Lease.txt]] #private\n", "Lease.txt": "The rent is low"}
    )
    save(cloned.root, {"Menu.txt": "The soup is hot"})
    with background_held_up(cloned):
        wait_until(lambda: cloned.search('"rent"') and cloned.search('"soup"'))
        assert progress(cloned) and not cloned.search("rent soup", audience="shared")
        cloned.index()
    assert [hit.path for hit in cloned.search("rent soup", audience="shared")] == ["Menu.txt"]


def test_no_attachment_is_shared_while_a_note_that_may_hide_it_waits(cloned, save):
    linking = {DAYS[0]: "- ![[scan.png]] #private\n", "Open.md": "![[scan.png]] ![[cat.png]]\n"}
    save(cloned.root, linking | {"scan.png": b"\x89PNG", "cat.png": b"\x89PNG"})
    with background_held_up(cloned):
        with pytest.raises(MissingError):
            cloned.notes.attachment("scan.png", audience="shared")
        cloned.index()
    assert cloned.notes.attachment("cat.png", audience="shared")


@pytest.fixture
def lease_waits(vault_of, save, monkeypatch):
    """The document has been read, and is too long for a read to index."""
    monkeypatch.setattr(update, "_QUICK_DOCUMENT_BYTES", 0)
    notes = {"Lease.md": "---\nprivate: true\n---\n", "Open.md": "- See [[Lease.txt]]\n"}
    vault = vault_of(notes | {"Lease.txt": "The landlord is Barnaby Quill.\nThe rent is low.\n"})
    vault.index()
    vault.close()
    shutil.rmtree(vault.root / ".git/vaultsync/cache/index")
    with background_held_up(vault):
        assert not vault.search('"rent"')
        yield vault


def test_a_document_that_waits_is_not_shared_as_an_attachment(lease_waits):
    with pytest.raises(MissingError):
        lease_waits.notes.attachment("Lease.txt", audience="shared")


def test_a_sentence_is_forgotten_from_a_document_that_waits(lease_waits):
    assert lease_waits.forget("landlord Barnaby Quill").removed
    lease_waits.index()
    assert lease_waits.search('"rent"') and not lease_waits.search('"Barnaby"')


@pytest.fixture
def unmerged(monkeypatch):
    """As in a large vault, no shard is small enough to be written again."""
    for name in ("worth_merging", "merged_with_update"):
        monkeypatch.setattr(update, name, lambda *_: set())


def test_what_is_forgotten_between_two_steps_stays_out_of_a_document(
    cloned, unmerged, save, monkeypatch
):
    for name, value in {"_FIRST_STEP": 12, "_GROWTH": 0, "_QUICK_DOCUMENT_BYTES": 0}.items():
        monkeypatch.setattr(update, name, value)
    said, forgot = "The landlord is Barnaby Quill.\n", []
    save(cloned.root, {"Flat.md": said, "2020-01-01 Lease.txt": f"{said}The rent is low.\n"})

    def meanwhile(label, done, total):
        if done == 2 and not forgot:
            forgot.append(cloned.forget("landlord Barnaby Quill"))

    with background_held_up(cloned):
        wait_until(lambda: cloned.status() and any(cloned.root.glob(".git/**/documents/*.json")))
        with Vault(cloned.root, progress=meanwhile) as other:
            other.compact(git=False)
        cloned.index()
    assert forgot[0].removed and cloned.search('"rent"') and not cloned.search('"Barnaby"')


def test_the_cache_may_be_deleted_while_notes_wait(cloned):
    with background_held_up(cloned):
        assert len(with_crates(cloned)) == len(with_crates(cloned)) == 11
        shutil.rmtree(cloned.root / ".git/vaultsync/cache")
        cloned.broken_links()
        assert len(with_crates(cloned)) == 31


def test_with_no_room_for_the_index_nothing_is_left_to_the_background(cloned, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(update, "write_shard", no_room)
    with background_held_up(cloned):
        assert len(with_crates(cloned)) == 31


def test_no_forgotten_row_stays_on_disk_that_the_background_had_read_already(
    cloned, unmerged, save, monkeypatch
):
    save(cloned.root, {DAYS[19]: "- The landlord is Barnaby Quill\n- Moved a crate\n"})
    matches = cloned.forgetting.find("landlord Barnaby Quill")
    shutil.rmtree(cloned.root / ".git/vaultsync/cache")
    cloned.close()
    monkeypatch.setattr(update, "_QUICK_BYTES", 0)
    monkeypatch.setattr(update, "TICK_SECONDS", 0)
    removal = Thread(target=cloned.forgetting.remove, args=[matches])

    def meanwhile(label, done, total):
        if done == total and not removal.ident:
            removal.start()
            wait_until(lambda: "Barnaby" not in (cloned.root / DAYS[19]).read_text())
            removal.join(3)

    with background_held_up(cloned):
        cloned.refresh()
        with Vault(cloned.root, progress=meanwhile) as other:
            other.compact(git=False)
        removal.join()
    stored = (cloned.root / ".git/vaultsync/cache").rglob("texts.txt")
    assert not any(b"Barnaby" in file.read_bytes() for file in stored)


def test_a_wait_does_not_end_because_another_process_swaps_the_manifest(cloned, save, monkeypatch):
    def write_and_read():
        save(cloned.root, {path: f"{NOTES[path]}- Swept\n" for path in DAYS[-10:]})
        save(cloned.root, {"People/Maya.md": "- Drops each crate\n"})
        cloned.refresh()

    writer, fingerprint = Thread(target=write_and_read), manifest.fingerprint

    def meanwhile(shard):
        if not writer.ident:
            writer.start()
            writer.join(3)
        return fingerprint(shard)

    with background_held_up(cloned), Vault(cloned.root) as other:
        cloned.refresh()
        monkeypatch.setattr(update, "_QUICK_BYTES", 10_000)
        monkeypatch.setattr(manifest, "fingerprint", meanwhile)
        other.compact(git=False)
        writer.join()
        assert len(with_crates(cloned)) == 31


def test_the_background_does_not_make_a_deleted_vault_again(cloned):
    def meanwhile(label, done, total):
        shutil.rmtree(cloned.root, ignore_errors=True)

    with background_held_up(cloned):
        cloned.refresh()
        with Vault(cloned.root, progress=meanwhile) as other:
            other.compact(git=False)
    assert not cloned.root.exists()
