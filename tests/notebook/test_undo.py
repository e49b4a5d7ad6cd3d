"""An undo takes back one action, keeps what came later, or refuses."""

import pytest

from tests.vault_helpers import is_committed, read, reported
from vaultsync import VaultError
from vaultsync.errors import StaleError

SHED = "\ufeff---\r\nshelf: B2\r\n---\r\n- Rake\r\n- Spade"


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of({"Shed.md": SHED.encode()}, "model: none")


def test_the_bytes_come_back_and_a_new_note_goes(vault):
    with vault.recording() as action:
        vault.notes.append("Shed.md", "- Hoe")
        vault.notes.append("Guides/Barn.md", "- Hay")
    vault.undo(action)
    assert (vault.root / "Shed.md").read_bytes() == SHED.encode()
    assert not (vault.root / "Guides/Barn.md").exists()
    assert is_committed(vault)
    with pytest.raises(VaultError, match="undone already"):
        vault.undo(action)


def test_later_edits_stay_and_one_in_the_same_place_stops_it(vault, save, git):
    task = vault.tasks.add("Deposit", state="waiting", action="Pay 200", needs="The card")
    with vault.recording() as action:
        vault.tasks.finish(task.id)
    vault.tasks.set(task.id, priority="high")
    save(vault.root, {task.path: read(vault, task.path) + "\nTyped later.\n"})
    vault.undo(action)
    now = vault.tasks.show(task.id)
    assert (now.state, now.action, now.needs) == ("waiting", "Pay 200", "The card")
    assert (now.priority, "Typed later." in read(vault, task.path)) == ("high", True)
    assert "Typed later." not in git(vault.root, "show", f"HEAD:{task.path}")
    with vault.recording() as action:
        vault.notes.append("Guides/Loft.md", "- Ladder")
        vault.tasks.finish(task.id)
    vault.tasks.set(task.id, state="archived")
    with pytest.raises(StaleError, match="`state` changed since"):
        vault.undo(action)
    assert "Ladder" in read(vault, "Guides/Loft.md")
    assert reported(vault, "lost-lines") == []


def test_a_room_is_told_only_if_it_had_heard_and_hears_the_same_pick_anew(vault):
    decision = vault.decisions.add("Which tiles?", ["Slate", "Cork"], room="kitchen")
    vault.rooms.catchup("kitchen")
    for has_heard in (False, True):
        with vault.recording() as action:
            vault.decisions.pick(decision.uid, "Cork")
        vault.log(f"Swept, {has_heard}")
        assert not has_heard or "Cork" in vault.rooms.catchup("kitchen").text
        vault.undo(action)
        assert ("no longer holds" in vault.rooms.catchup("kitchen").text) == has_heard
        assert vault.decisions.show(decision.uid).state == "open"
    [daily] = [note.read_text() for note in vault.root.rglob("*.md") if "Swept" in note.read_text()]
    assert ("Decided" in daily, daily.count("Swept"), "#" in daily) == (False, 2, True)


@pytest.mark.parametrize("words", ["Atlas deploys from the main branch", "I am allergic to latex"])
def test_a_forgotten_fact_comes_back_with_its_copies(vault, words):
    fact = vault.facts.add(words)
    if not fact.personal:
        vault.notes.append("Guides/Atlas.md", f"- {words}")
    with vault.recording() as action:
        vault.facts.forget(fact.id)
    vault.undo(action)
    vault.commit()
    assert fact.id in [fact.id for fact in vault.facts.list()]
    assert fact.personal or words in read(vault, "Guides/Atlas.md")


def test_an_undo_brings_back_nothing_that_was_forgotten_since(vault):
    vault.hot.add("The ferry ticket is in the blue drawer")
    with vault.recording() as action:
        vault.hot.remove("ferry ticket")
    vault.forgetting.remove(vault.forgetting.find("ferry ticket"))
    with pytest.raises(StaleError, match="forgotten since"):
        vault.undo(action)


def test_the_key_that_an_action_made_stays_listed(vault_of):
    vault = vault_of({}, "model: none")
    with vault.recording() as action:
        vault.facts.add("I am allergic to latex")
    later = vault.facts.add("My sister has diabetes", personal=True)
    vault.undo(action)
    assert (len(vault.settings.keys), [fact.id for fact in vault.facts.list()]) == (1, [later.id])
