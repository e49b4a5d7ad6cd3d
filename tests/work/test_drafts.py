import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.vault_helpers import read, reported, retype
from vaultsync import VaultError
from vaultsync.notes.inert import inert_body, original_body


def test_a_draft_goes_back_and_forth_and_wakes_nobody(vault, woken):
    vault.rooms.catchup("kitchen")
    draft = vault.drafts.add("Letter", "Dear Sir,\r\n\r\nNo.\r\n", room="kitchen")
    assert draft.body == "Dear Sir,\n\nNo."
    with pytest.raises(VaultError, match="only one that was sent back"):
        vault.drafts.revise(draft.uid, "Yes.")
    for body in ("No, thank you.", "No, thank you kindly."):
        vault.drafts.send_back("letter", "Be polite")
        assert vault.drafts.list() == []
        assert vault.rooms.catchup("kitchen").text.count("Be polite") == 1
        revised = vault.drafts.revise(draft.uid, body, room="kitchen")
        assert (revised.state, revised.body) == ("open", body)
    assert vault.drafts.accept(draft.uid).state == "accepted"
    with pytest.raises(VaultError, match="accepted already"):
        vault.drafts.send_back(draft.uid, "Wait")
    assert woken() == []


def test_a_body_runs_nothing_and_comes_back_as_written(vault):
    script = "```sh\necho ${HOME}\n```"
    body = (
        f"---\nstate: accepted\n---\n${{a}} <!-- b --> %%c%%\n\n```space-lua\nd()\n```\n\n{script}"
    )
    draft = vault.drafts.add("Title\nstate: accepted", body)
    assert (draft.state, draft.body) == ("open", body)
    stored = read(vault, draft.path)
    assert script in stored
    assert [opener for opener in ("${a", "<!--", "%%", "```space-lua") if opener in stored] == []


_PIECES = ["$", "{", "\\", "`", "```", "\n", "<", "!--", "%", "query", "text ", " ", "<div>", "- "]


@given(st.lists(st.sampled_from(_PIECES), max_size=25).map("".join))
def test_any_body_comes_back(body):
    assert original_body(inert_body(body)) == body


def test_an_adopted_drafts_folder_waits_for_nobody(vault, save):
    notes = {
        "Drafts/Novel.md": "It was a dark night.\n",
        "Drafts/Odd.md": "---\ntype: draft\nstate: pondering\n---\nHm.\n",
        "Drafts/Sent.md": "---\ntype: draft\nstate: Approved\n---\nHi.\n",
    }
    save(vault.root, notes)
    assert [draft.title for draft in vault.drafts.list()] == ["Odd"]
    assert reported(vault, "draft") == ["Drafts/Odd.md"]


def test_a_shared_room_neither_reads_nor_replaces_private_lines(vault):
    draft = vault.drafts.add("Invitation", "Come at six.", room="family")
    vault.drafts.send_back(draft.uid, "Add the address")
    retype(vault, draft.path, "Come at six.", "Come at six.\n\nNot Uncle Bob #private")
    assert vault.drafts.show(draft.uid, room="family").body == "Come at six."
    with pytest.raises(VaultError):
        vault.drafts.revise(draft.uid, "Come to number 4.", room="family")
    assert "Uncle Bob" in read(vault, draft.path)


def test_a_private_comment_does_not_reach_a_shared_room(vault):
    draft = vault.drafts.add("Invitation", "Come at six.", room="family")
    vault.rooms.catchup("family")
    vault.drafts.send_back(draft.uid, "Not Uncle Bob #private")
    seen = vault.rooms.catchup("family").text, vault.drafts.list(state="all", room="family")
    assert "Bob" not in repr(seen)
    assert vault.drafts.show(draft.uid).comment == "Not Uncle Bob #private"


def test_an_empty_draft_is_refused(vault):
    with pytest.raises(VaultError, match="draft is empty"):
        vault.drafts.add("Letter", " \n\ufeff")
