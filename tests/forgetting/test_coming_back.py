"""Forgotten text that git or an editor puts back into a note is in no read, and goes again."""

import pytest

from tests.vault_helpers import HERE

SAID = "The regatta at Quillmere was a fiasco."
NOTE = "Inbox/Boats.md"
BOATS = f"- Oars are in the loft\n- {SAID}\n- The keel is cracked\n"


def given(device, all_readable):
    block = device.conversations.start(HERE)
    return (all_readable(device, "quillmere") + block).lower()


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_after_a_plain_pull(laptop, phone, converge, git, save, all_readable, on_disk, how):
    laptop.log(SAID)
    converge()
    save(phone.root, {NOTE: BOATS})
    phone.hot.add(SAID)
    phone.commit()
    assert len(phone.search('"quillmere"')) == 3
    laptop.forget("the Quillmere regatta")
    laptop.sync()

    git(phone.root, "pull", "-q", "--no-edit", how)
    assert "quillmere" not in all_readable(phone, "quillmere")
    assert phone.search("keel")[0].line == 3 and (phone.root / NOTE).read_text() == BOATS
    assert "quillmere" not in given(phone, all_readable)
    converge()
    assert on_disk(phone, "quillmer") == on_disk(laptop, "quillmer") == []


@pytest.mark.parametrize("is_committed_by_hand", [False, True])
def test_from_an_editors_old_buffer(vault, git, save, all_readable, on_disk, is_committed_by_hand):
    save(vault.root, {NOTE: BOATS})
    vault.hot.add(SAID)
    vault.commit()
    buffers = {path: (vault.root / path).read_text() for path in (NOTE, "MEMORY.md")}
    vault.forgetting.remove(vault.forgetting.find("the Quillmere regatta"))

    save(vault.root, {path: f"{text}- Varnish the mast\n" for path, text in buffers.items()})
    if is_committed_by_hand:
        git(vault.root, "commit", "-qam", "Saved", "--no-verify")
    left = given(vault, all_readable)
    assert "quillmere" not in left and "varnish the mast" in left
    vault.commit()
    assert on_disk(vault, "quillmer") == [] and "Varnish" in (vault.root / NOTE).read_text()


def test_what_is_said_anew_is_read_at_once_or_from_its_commit(vault, save, day):
    save(vault.root, {NOTE: BOATS})
    for say, number in [
        (lambda: vault.notes.append(NOTE, f"- {SAID}"), 0),
        (lambda: (save(vault.root, {"Inbox/Other.md": SAID}), vault.commit()), 0),
        (lambda: (save(vault.root, {"Inbox/Other.md": SAID}), vault.commit()), 8),
    ]:
        vault.forget("the Quillmere regatta")
        vault.commit()
        day(number)
        say()
        assert len(vault.search('"quillmere"')) == 1


def test_work_can_be_added_anew_under_a_forgotten_name(vault):
    name = "Quillmere regatta"
    for add in (lambda: vault.tasks.add(name).title, lambda: vault.nodes.add(name).name):
        add()
        vault.forgetting.remove(vault.forgetting.find("Quillmere"))
        assert add() == name


def test_a_held_write_neither_keeps_nor_commits_it(vault, git, on_disk):
    (lock := vault.root / ".git/MERGE_HEAD").write_text(git(vault.root, "rev-parse", "HEAD"))
    assert vault.log(f"Oars are in. {SAID}").held
    assert vault.forget("the Quillmere regatta").held
    assert [name for name in on_disk(vault, "quillmer") if name.endswith(".json")] == []
    lock.unlink()
    assert vault.sync().ok and git(vault.root, "status", "--porcelain") == ""
    patches = git(vault.root, "log", "-p")
    assert "Oars are in." in patches and "Quillmere" not in patches
