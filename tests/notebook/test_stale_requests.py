import pytest

from tests.vault_helpers import retype
from vaultsync import StaleError


def test_a_task_that_asks_for_something_else(vault):
    vault.tasks.add("Lease", state="waiting", action="Sign page 2")
    vault.tasks.set(1, action="Sign page 3")
    with pytest.raises(StaleError, match="now asks: Sign page 3"):
        vault.tasks.set(1, state="done", expect="waiting", expect_action="Sign page 2")
    vault.tasks.set(1, state="done", expect="waiting", expect_action="Sign page 3")
    with pytest.raises(StaleError, match="is done, not waiting"):
        vault.tasks.set(1, state="done", expect="waiting", expect_action="Sign page 3")


@pytest.mark.parametrize("verb", ["accept", "send_back"])
def test_a_reworded_draft(vault, verb):
    draft, answer = (
        vault.drafts.add("Letter", "Dear Ida,\n\nI offer 90."),
        getattr(vault.drafts, verb),
    )
    retype(vault, draft.path, "offer 90", "offer 900")
    with pytest.raises(StaleError, match=r"-I offer 90\.\n\+I offer 900\."):
        answer(draft.uid, "Fine", expect=draft.revision)
    assert answer(draft.uid, "Fine", expect=vault.drafts.show(draft.uid).revision).state != "open"
    with pytest.raises(StaleError, match="already"):
        answer(draft.uid, "Fine")


@pytest.mark.parametrize("act", [("verify",), ("forget",), ("correct", "Atlas deploys nightly")])
def test_a_reworded_fact(vault, act):
    fact, change = vault.facts.add("Atlas deploys from main"), getattr(vault.facts, act[0])
    retype(vault, fact.path, "from main", "from trunk")
    with pytest.raises(StaleError, match="It is now: Atlas deploys from trunk"):
        change(fact.id, *act[1:], expect=fact.text)
    change(fact.id, *act[1:], expect="Atlas deploys from trunk")
    assert all(fact.verified for fact in vault.facts.list())


def test_a_fact_that_was_corrected(vault):
    fact = vault.facts.add("Atlas deploys from main")
    new = vault.facts.correct(fact.id, "Atlas deploys from trunk")
    last = vault.facts.correct(new.id, "Atlas deploys from next")
    with pytest.raises(StaleError, match=f"by {new.id}. It is now: Atlas deploys from next"):
        vault.facts.verify(fact.id, expect=fact.text)
    vault.facts.forget(last.id)
    with pytest.raises(StaleError, match="fact list"):
        vault.facts.verify(fact.id, expect=fact.text)


def test_restoring_over_a_newer_edit(keyword_vault_of):
    path = "Guides/Pump.md"
    vault = keyword_vault_of({path: "- one\n"})
    read = vault.notes.append(path, "- two")
    first = vault.notes.versions(path)[-1].commit
    retype(vault, path, "two", "typed")
    for version in (read.version, ""):
        with pytest.raises(StaleError, match=r"\+- typed"):
            vault.restore(path, first, version=version)
    vault.restore(path, first, version=vault.notes.read(path).version)
    assert vault.notes.read(path).text == "- one\n"
