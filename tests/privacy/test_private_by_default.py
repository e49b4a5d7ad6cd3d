"""What is made in an owner's room is private, and what one guest says reaches no other."""

import pytest

from vaultsync import VaultError
from vaultsync.tools.tool_registry import call_tool

pytestmark = pytest.mark.usefixtures("on_thursday")

NOTES = {"People/Maya.md": "- Runs IT\n", "People/Tom.md": "- Fixes boilers\n"}
MARKDOWN = "Quince\n\n- quince\n  - quince\n\n| quince | b |\n|---|---|\n| quince | d |\n"
WRITES = [
    ("write_task", {"title": "Pick quince"}),
    ("remember", {"text": "Bought quince", "kind": "event"}),
    ("remember", {"text": "To boil quince: peel it first", "kind": "workflow"}),
    ("write_fact", {"text": "The quince is in the cellar"}),
    ("write_entity", {"name": "Quince Roe"}),
    ("write_entity", {"name": "Maya", "aliases": ["Quince"], "about": "Grows quince"}),
    ("write_entity", {"name": "Maya", "relation": "quince seller", "other": "Tom"}),
    ("write_note", {"path": "Guides/Quince.md", "text": "Peel it."}),
    ("write_note", {"path": "People/Tom.md", "text": MARKDOWN}),
    ("write_note", {"path": "People/Tom.md", "text": "```\nquince\n```"}),
    ("write_note", {"path": "People/Tom.md", "text": "- Ripe", "heading": "Quince"}),
]


@pytest.fixture
def vault(vault_of):
    vault = vault_of(NOTES, "model: none")
    vault.rooms.add("family", audience="shared")
    return vault


def all_text(vault, audience="shared"):
    notes = vault.notes.list(audience=audience)
    texts = (vault.notes.read(note.path, audience=audience).text for note in notes)
    return " ".join([str(notes), *texts, str(vault.search("quince", audience=audience))]).lower()


@pytest.mark.parametrize(("tool", "arguments"), WRITES)
def test_what_the_owners_assistant_writes_is_private(vault, tool, arguments):
    call_tool(vault, tool, arguments, room=None, audience="owner")
    assert "quince" in all_text(vault, "owner")
    assert "quince" not in all_text(vault)
    assert "runs it" in all_text(vault) and "fixes boilers" in all_text(vault)


@pytest.mark.parametrize(("room", "asked"), [("den", {"share": True}), ("family", {})])
def test_it_is_shared_on_request_or_from_a_shared_room(vault, room, asked):
    for tool, arguments in WRITES:
        call_tool(vault, tool, arguments | asked, room=room, audience="owner")
    assert "private" not in all_text(vault).replace("private=", "")
    assert len(vault.search("quince", 99, "shared")) == len(vault.search("quince", 99))


def test_a_reworded_line_stays_shared_and_a_private_section_is_used_again(vault):
    with vault.in_conversation():
        for line in ("- Ripe", "- Sour"):
            note = vault.notes.append("People/Tom.md", line, "Quince")
        text = vault.notes.read(note.path).text.replace("boilers", "old boilers")
        vault.notes.replace(note.path, text, version=note.version)
    assert text.count("Quince") == 1
    assert vault.notes.read(note.path, audience="shared").text == "- Fixes old boilers\n"


@pytest.mark.parametrize(
    ("options", "is_private"),
    [
        ({"room": "den"}, True),
        ({"room": "den", "private": False}, False),
        ({"room": "family"}, False),
    ],
)
def test_work_is_as_private_as_its_room(vault, options, is_private):
    made = [
        vault.tasks.add("Book the trip", **options),
        vault.decisions.add("Where?", ["Porto", "Graz"], **options),
        vault.drafts.add("Letter", "Dear all", **options),
        vault.workers.start("Compare fares", **options),
        vault.nodes.add("Trip", **options),
    ]
    vault.log("Chose the island", **options)
    assert [item.private for item in made] == [is_private] * len(made)
    assert bool(vault.search("island", audience="shared")) != is_private


def test_work_that_is_handed_to_a_shared_room_is_shared(vault):
    assert not vault.tasks.add("Buy a cake", owner="family", room="den").private


def test_a_private_node_hides_its_folder_and_what_was_decided(vault_of, save):
    files = {"Projects/Quince/Quince.md": "A suit.\n", "Projects/Quince/Offer.md": "Quince offer\n"}
    vault = vault_of(files, "model: none")
    vault.decisions.pick(vault.decisions.add("Quince?", "yes, no", node="Quince").uid, 1)
    vault.tasks.add("Send the letter", node="Quince", due="today")
    vault.run("note")
    vault.run("collect")
    assert "decided [[" in all_text(vault) and "[[tasks/" in all_text(vault)
    vault.nodes.set("Quince", private=True)
    save(vault.root, {"Projects/Quince/Later.md": "More quince\n"})
    vault.index()
    assert "quince" not in all_text(vault) and "letter" not in all_text(vault)


def chat(id, sender="guest", group=False):
    place = {"platform": "signal", "id": id, "group": group}
    who = {"id": sender, "name": "Ana", "owner": sender == "me"}
    return {"host": "hermes", "session": f"{id} {sender}", "chat": place, "sender": who}


@pytest.mark.parametrize("group", [False, True])
def test_what_a_guest_says_reaches_only_their_own_chat_and_the_owner(vault, group):
    ana, other = chat("1", group=group), chat("2", "bob")
    vault.rooms.set("hub", "shared")
    for message in ("I am planning a quince party at the boathouse", "[decision] Quince? a | b"):
        vault.conversations.turn(ana, message, "Noted.")
    vault.run("digest")
    question = "who is planning a party at the boathouse?"
    heard = [vault.conversations.prompt(other, question), vault.rooms.catchup("hub").text]
    assert (
        "quince"
        not in " ".join([*heard, all_text(vault), str(vault.history(audience="shared"))]).lower()
    )
    with pytest.raises(VaultError, match="There is no note"):
        vault.notes.read("Views/Room activity.md", audience="shared")
    own = vault.conversations.seat(ana).room
    for room, is_found in ((own, True), ("family", False)):
        hits = call_tool(vault, "search", {"query": "boathouse"}, room=room, audience="shared")
        assert ("quince" in str(hits)) == is_found
    assert "quince party" in vault.conversations.prompt(ana | {"session": "later"}, question)
    vault.decisions.pick("Quince?", "b")
    assert "Decided" in vault.rooms.catchup(own).text


def test_the_owner_removes_a_private_entry_from_a_group(vault):
    terminal = {"host": "hermes", "session": "t", "chat": {"platform": "cli"}}
    vault.conversations.memory_write(terminal, "add", "memory", "Locker is number 9")
    group = chat("1", "me", group=True)
    assert vault.hot.entries() and "Locker" not in vault.conversations.start(group)
    vault.conversations.memory_write(group, "remove", "memory", "", "Locker is number 9")
    assert vault.hot.entries() == []


def test_a_line_that_was_made_private_stays_hidden_once_it_is_deleted(vault, save):
    for line in ("- Owes quince\n", "- Owes quince #private\n", ""):
        save(vault.root, {"People/Tom.md": f"- Fixes boilers\n{line}"})
        vault.commit()
    assert vault.history("quince")
    assert vault.history("quince", audience="shared") == []
