"""An erase reaches text that git has never had: it may be on this device alone."""

import pytest

from tests.vault_helpers import HERE
from vaultsync.forgetting.local_copies import local_texts
from vaultsync.forgetting.undo_copies import undo_copies

SAID = "The regatta at Quillmere was a fiasco."


def erase(vault, what):
    matches = vault.erasing.find(what)
    assert vault.erasing.erase([m for m in matches if m.sure or m.why == "name"]).here


def kept(vault):
    """This device's stores, decrypted."""
    repo = vault._session.repo
    return repr([*local_texts(repo), *undo_copies(repo)]).lower()


def test_what_was_hidden_before_its_first_commit_cannot_be_undone_once_erased(
    vault, save, all_readable
):
    save(vault.root, {"Inbox/Boats.md": f"- {SAID}\n- The keel is cracked\n- Oars are in\n"})
    vault.conversations.turn(HERE, SAID, "Noted.")
    first = vault.forget("the cracked keel")
    vault.forget("the Quillmere regatta")
    last = vault.forget("oars")
    erase(vault, "Quillmere")
    assert [one.id for one in vault.forgetting.undoable()] == [first.id, last.id]
    assert "quillmere" not in kept(vault) and vault.erasing.find("Quillmere") == []
    for _ in (first, last):
        vault.forgetting.undo()
    assert vault.notes.read("Inbox/Boats").text == "- The keel is cracked\n- Oars are in\n"
    assert "quillmere" not in all_readable(vault, "Quillmere") and not vault.erasing.remaining(
        "Quillmere"
    )


def test_another_devices_undo_brings_none_of_it_back(laptop, phone, converge, on_disk):
    laptop.tasks.add("Return the Quillmere trophy")
    converge()
    phone.rooms.post("club", "Return the Quillmere trophy. The keel is cracked.")
    phone.forgetting.remove(
        [*phone.forgetting.find("Quillmere trophy"), *phone.forgetting.find("cracked keel")],
        can_undo=True,
    )
    erase(laptop, "Quillmere")
    converge()
    phone.forgetting.undo()
    assert "keel" in kept(phone) and "quillmere" not in kept(phone)
    assert on_disk(phone, "quillmere") == phone.tasks.list() == []


@pytest.mark.parametrize("store", ["waiting write", "script", "room's last look", "index"])
def test_it_reaches_the_only_copy(vault, save, on_disk, store):
    if store == "waiting write":
        (lock := vault.root / ".git/index.lock").touch()
        vault.notes.append("Inbox/Boats.md", SAID)
        (vault.root / "Inbox/Boats.md").write_text("Oars are in.\n")
        lock.unlink()
    elif store == "script":
        save(vault.root, {"boats.sh": f"# {SAID}\nls\n"})
    elif store == "room's last look":
        vault.drafts.add(SAID, "A text.")
        vault.rooms.catchup("hub")
    else:
        save(vault.root, {"Inbox/Boats.md": f"- {SAID}\n"})
        vault.index()
        save(vault.root, {"Inbox/Boats.md": "- Oars are in\n"})
    vault.erasing.finish() if store == "index" else erase(vault, "Quillmere")
    assert on_disk(vault, "quillmer") == vault.erasing.remaining("Quillmere") == []
    assert "quillmere" not in kept(vault)
