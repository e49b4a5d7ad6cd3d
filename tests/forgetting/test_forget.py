"""What is forgotten leaves every note, store and read, and does not come back."""

import json

import pytest

from tests.vault_helpers import HERE, spooled
from vaultsync import StaleError, VaultError
from vaultsync.tools.tool_registry import call_tool

SAID = "The regatta at Quillmere was a fiasco."
MESSAGE = f"The roses need pruning soon. {SAID} Is rye good for sourdough?"
REPLY = "Sorry that Quillmere went badly. Rye makes a lively starter."


@pytest.fixture
def episode(vault):
    vault.episodes.on()
    vault.conversations.turn(HERE, MESSAGE, REPLY, id="1")


def test_the_command_shows_every_copy_and_takes_no_neighbour(
    vault, episode, cli, all_readable, on_disk, save
):
    vault.log("Paid the entry for the Quillmere regatta")
    vault.facts.add("Lost the regatta at Quillmere")
    vault.hot.add("Do not bring up the Quillmere regatta")
    vault.tasks.add("Return the Quillmere regatta trophy")
    vault.rooms.post("club", "Nobody enjoyed the regatta at Quillmere this year.")
    save(
        vault.root,
        {"Inbox/Boats.md": "Oars are in. The Quillmere regatta is off.\r\nSails too.\r\n"},
    )
    for step in (vault.commit, lambda: vault.run("digest"), lambda: vault.run("mirror")):
        step()
    assert "quillmere" in all_readable(vault, "quillmere")

    shown = cli(vault, "forget", "the Quillmere regatta", input="no\n").output
    for words in (SAID, "echo", "Tasks/T-01", "spool", "Nothing was removed"):
        assert words in shown
    assert "Add --yes" in cli(vault, "forget", "the Quillmere regatta", code=1).output
    assert "names no match" in cli(vault, "forget", "regatta", "--only", "99", code=1).output
    cli(vault, "forget", "the Quillmere regatta", input="yes\n")
    assert "roses" in (waiting := str(spooled(vault))) and "Quillmere" not in waiting

    assert on_disk(vault, "quillmer") == []
    left = all_readable(vault, "quillmere")
    assert "quillmere" not in left
    assert all(words in left for words in ("roses need", "good for sourdough", "lively starter"))
    assert (vault.root / "Inbox/Boats.md").read_bytes() == b"Oars are in.\r\nSails too.\r\n"
    assert vault.tasks.list() == vault.forgetting.undoable() == vault.status().problems == []
    vault.notes.append("Inbox/Boats.md", "More.")
    vault.restore("Inbox/Boats.md", vault.notes.versions("Inbox/Boats.md")[-1].commit)
    assert on_disk(vault, "quillmer") == []


def test_an_encrypted_sentence_goes_and_its_encrypted_neighbour_stays(vault, all_readable):
    vault.episodes.on()
    vault.conversations.turn(HERE, "I take levothyroxine daily. My son has asthma.", "Noted.")
    vault.remember("I was diagnosed with a goitre and take levothyroxine. My daughter has eczema.")
    vault.commit()
    vault.forget("levothyroxine")
    left = all_readable(vault, "levothyroxine") + repr(vault.search("asthma eczema"))
    assert "levothyroxine" not in left and "asthma" in left and "eczema" in left


@pytest.mark.parametrize("text", ["Takes levothyroxine daily", "Atlas deploys from quillfeather"])
def test_a_forgotten_fact_takes_its_copies_along(vault, all_readable, text):
    fact, word = vault.facts.add(text), max(text.split(), key=len)
    vault.rooms.post("team", f"{text}.")
    vault.run("digest")
    vault.facts.forget(fact.id)
    assert word not in all_readable(vault, word)


def test_a_fact_of_the_users_leaves_the_same_words_about_another(vault):
    vault.log("Maya likes oolong")
    gone = vault.facts.forget(vault.facts.add("Likes oolong").id)
    assert (gone.copies, len(gone.elsewhere)) == ([], 1)


@pytest.mark.parametrize("way", ["prompt", "turn", "tool"])
def test_a_request_hides_at_once_is_no_copy_itself_and_can_be_undone(
    vault, episode, all_readable, way
):
    [note] = vault.root.glob("Episodes/*/*.md")
    before, request = note.read_text(), "Please forget what I said about the Quillmere regatta."
    if way == "prompt":
        block = vault.conversations.prompt(HERE, request, id="2")
        assert SAID in block and "24 hours" in block
    elif way == "tool":
        request = "That Quillmere business should never have been written down."
        reply = call_tool(
            vault, "forget", {"what": "Quillmere regatta"}, room=None, audience="owner"
        )
        assert reply["hidden"][0]["text"] == SAID and reply["deleted_after"]
    vault.conversations.turn(HERE, request, "I have forgotten the Quillmere regatta.", id="2")
    vault.run("digest")
    assert "quillmere" not in all_readable(vault, "quillmere")
    vault.conversations.turn(HERE, "How deep do tulips go?", "About ten centimetres.", id="3")
    vault.forgetting.undo()
    assert note.read_text().startswith(before) and "tulips" in note.read_text()
    assert vault.search("quillmere") and vault.forgetting.undoable() == []


def test_the_last_message_can_be_taken_back(vault, episode):
    vault.conversations.prompt(HERE, "Forget what I just told you.")
    assert vault.search("quillmere") == vault.search("roses") == []


@pytest.mark.parametrize(
    "message",
    [
        "Forget it.",
        "Don't forget to enter the regatta.",
        "I forget where the regatta was.",
        "Please don't erase what I told you about the Quillmere regatta.",
        "Please save my last message.",
    ],
)
def test_what_is_no_request_to_forget_hides_nothing(vault, episode, message):
    vault.conversations.prompt(HERE, message)
    assert vault.forgetting.undoable() == []


def test_a_plain_request_is_carried_out_and_a_doubtful_one_is_left_to_the_assistant(vault_of):
    vault = vault_of({"Inbox/Week.md": f"- {SAID}\n- The pottery class was dull\n"})
    assert SAID in vault.conversations.prompt(HERE, "Forget about the Quillmere regatta")
    assert "has hidden nothing" in vault.conversations.prompt(HERE, "Forget the pottery class.")
    assert "forget tool" not in vault.conversations.prompt(HERE, "Remove the unused import.")
    assert [hit.text for hit in vault.search('"dull"')] and not vault.search('"quillmere"')


def test_a_guest_cannot_have_anything_forgotten(vault, episode):
    chat = {"platform": "telegram", "id": "7", "type": "group"}
    guest = {"host": "hermes", "session": "2", "chat": chat, "sender": {"id": "9", "name": "Gil"}}
    vault.conversations.prompt(guest, "Please forget the Quillmere regatta.")
    vault.conversations.turn(guest, "Please forget the Quillmere regatta.", "No.")
    with pytest.raises(VaultError, match="Only the owner"):
        vault.forget("the Quillmere regatta", audience="shared")
    assert SAID in vault.search("fiasco")[0].text


def test_a_request_that_takes_in_a_whole_subject_hides_nothing(vault, save):
    lines = "".join(f"- Atlas release {number} went out\n" for number in range(20))
    save(vault.root, {"Inbox/Atlas.md": lines})
    forgot = vault.forget("Atlas")
    assert forgot.removed == [] and len(forgot.doubtful) > 19


def test_deletion_needs_no_agent_and_outlasts_a_clock_that_jumps(vault, episode, day, on_disk):
    vault.search("quillmere")
    vault.forget("the Quillmere regatta")
    for number, can_undo in ((400, True), (0, True), (2, True), (3, False)):
        day(number)
        vault.conversations.turn(HERE, f"What is {number} squared?", "A number.")
        assert bool(list(vault.root.glob(".git/vaultsync/state/*/*.undo"))) == can_undo
    with pytest.raises(VaultError, match="no forgetting to undo"):
        vault.forgetting.undo()
    assert on_disk(vault, "quillmer") == []


def test_no_replay_brings_it_back_but_the_user_can_say_it_anew(
    vault, episode, all_readable, tmp_path
):
    vault.forgetting.remove([m for m in vault.forgetting.find("Quillmere") if m.sure])
    log, other = tmp_path / "chat.jsonl", HERE | {"session": "fork"}
    log.write_text(json.dumps({"role": "user", "content": f"Gales today. {SAID}", "time": 1.9e9}))
    vault.import_from(log)
    vault.conversations.prompt(HERE, MESSAGE)
    vault.conversations.turn(other, MESSAGE, REPLY)
    vault.conversations.compact(other, [{"role": "user", "content": MESSAGE}])
    vault.conversations.memory_write(other, "add", "memory", SAID)
    vault.run("digest")
    assert "quillmere" not in all_readable(vault, "quillmere") and vault.search("gales")
    vault.conversations.prompt(HERE, SAID)
    vault.conversations.turn(HERE, SAID, "Noted.")
    vault.commit()
    assert [hit.text for hit in vault.search('"quillmere"')] == [SAID]


def test_another_device_drops_its_unsent_copies_and_keeps_what_is_said_anew(
    laptop, phone, converge, all_readable, on_disk
):
    laptop.episodes.on()
    laptop.log(SAID)
    converge()
    phone.conversations.turn(HERE, MESSAGE, "Rye is good.")
    phone.notes.append("Inbox/Boats.md", f"Oars are in. {SAID}")
    laptop.forget("the Quillmere regatta")
    converge()
    for device in (laptop, phone):
        assert "quillmere" not in all_readable(device, "quillmere")
        assert on_disk(device, "quillmer") == []
    laptop.forgetting.undo()
    converge()
    assert len(laptop.search('"quillmere"')) == 3
    laptop.forget("the Quillmere regatta")
    laptop.log(SAID)
    converge()
    assert len(phone.search('"quillmere"')) == 1


def test_one_line_can_be_forgotten_and_brought_back(vault, save):
    text = "# Boats\n\n- Oars are in the loft\n- The keel is cracked\n  - Ask Ottoline\n"
    save(vault.root, {"Inbox/Boats.md": text})
    with pytest.raises(StaleError):
        vault.forgetting.line("Inbox/Boats.md", 3, expect="The keel is cracked")
    forgot = vault.forgetting.line("Inbox/Boats.md", 4, expect="The keel is cracked")
    assert vault.notes.read("Inbox/Boats").text == text.replace("The keel is cracked", "(left out)")
    vault.forgetting.undo(forgot.id)
    assert vault.notes.read("Inbox/Boats").text == text


def test_it_is_found_by_meaning(vault_of):
    lines = "- I went to the clinic on Tuesday\n- We visit Porto in May\n- The NAS is loud\n"
    forgot = vault_of({"Inbox/Week.md": lines}).forget("the clinic visit")
    assert [match.text for match in forgot.removed] == ["I went to the clinic on Tuesday"]


def test_undo_brings_back_facts_and_tasks_and_another_clauses_fact_never_went(vault):
    vault.episodes.on()
    vault.conversations.turn(HERE, "I'm vegetarian, and I live in Porto.", "Noted.")
    vault.tasks.add("Find a vegetarian cookbook")
    before = vault.facts.list(), vault.tasks.list()
    vault.forget("vegetarian")
    assert ([f.text for f in vault.facts.list()], vault.tasks.list()) == (["Lives in Porto"], [])
    vault.forgetting.undo()
    assert (vault.facts.list(), vault.tasks.list()) == before


def test_a_note_named_for_it_goes_whole_and_can_be_made_anew(vault, cli, all_readable):
    vault.notes.append("Inbox/Quillmere regatta.md", "We came last of nine boats.")
    cli(vault, "forget", "Quillmere", "--only", "all")
    assert not any(word in all_readable(vault, "boats") for word in ("quillmere", "nine boats"))
    vault.notes.append("Inbox/Quillmere regatta.md", "We won this time.")
    vault.commit()
    assert vault.notes.versions("Inbox/Quillmere regatta.md")
