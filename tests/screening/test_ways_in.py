"""Whichever way a text comes, git, the state folder and the logs get neither secret nor illness."""

from datetime import datetime

import pytest

from tests.vault_helpers import HERE, spooled
from vaultsync import VaultError

NOW = datetime.fromisoformat("2026-01-31T14:05+01:00")
SAID = "The wifi password is marmalade. I take sertraline for depression. Try ${1+1} now."


def returned_draft(vault, comment="Shorter"):
    draft = vault.drafts.add("Letter", "Dear Sam", room="study")
    return vault.drafts.send_back(draft.uid, comment).uid


def picked(vault, text):
    vault.decisions.pick(vault.decisions.add("Which?", [text, "No"], room="study").uid, 1)


def handed_back(vault, text):
    task = vault.tasks.add("Sort it out", state="waiting", action=text)
    vault.tasks.set(task.id, state="open")


def replaced(vault, text):
    vault.hot.add("Uses vim")
    vault.hot.replace("Uses vim", text)


WAYS = {
    "log": lambda vault, text: vault.log(text),
    "remember": lambda vault, text: vault.remember(text),
    "workflow": lambda vault, text: vault.remember(text, "workflow"),
    "journal": lambda vault, text: vault.journal.add(f"A long day.\n\n{text}"),
    "bot": lambda vault, text: vault.messages.keep("1", text, NOW),
    "hot": lambda vault, text: vault.hot.add(text),
    "hot replace": replaced,
    "memory write": lambda vault, text: vault.conversations.memory_write(HERE, "add", "user", text),
    "entity": lambda vault, text: vault.add_entity("Maya", about=text),
    "append": lambda vault, text: vault.notes.append("Notes/Week", f"- {text}\n\n| a | {text} |"),
    "new note": lambda vault, text: vault.notes.replace(
        "Notes/New", f"---\ntitle: {text}\n---\n# {text}\n", version=None
    ),
    "task": lambda vault, text: vault.tasks.add(text, due="today"),
    "task log": handed_back,
    "node": lambda vault, text: vault.nodes.add("Home", stands=text),
    "draft": lambda vault, text: vault.drafts.add(text, f"Dear Sam,\n\n{text}"),
    "comment": returned_draft,
    "decision": lambda vault, text: vault.decisions.add(text, ["Yes", "No"], context=text),
    "pick": picked,
    "run": lambda vault, text: vault.workers.done(vault.workers.start(text, room="lab").uid, text),
    "marker": lambda vault, text: vault.rooms.post("lab", f"[blocked] {text}", speaker="assistant"),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_text_is_masked_encrypted_inert_and_private(vault, leaks, git, way):
    WAYS[way](vault, SAID)
    for job in ("digest", "mirror", "note"):
        vault.run(job)
    assert any("sertraline" in hit.text for hit in vault.search("sertraline"))
    assert vault.search("sertraline", audience="shared") == []
    assert leaks(vault, "marmalade", "sertraline") == []
    assert not any("${1+1}" in file.read_text() for file in vault.root.rglob("*.md"))
    assert git(vault.root, "status", "--porcelain") == ""


def test_a_spoken_password_closes_the_task_and_is_kept_nowhere(vault, leaks):
    task = vault.tasks.add("Set up the router")
    vault.rooms.post("hall", "the wifi password is sunflower")
    vault.rooms.post("hall", "my pin is 4829137")
    posted = vault.rooms.post("hall", "I set up the router and the wifi password is marmalade")
    assert [text.endswith(" is (secret)") for _, text in spooled(vault)] == [True] * 3
    vault.run("digest")
    assert [closed.id for closed in posted.closed] == [task.id]
    assert leaks(vault, "sunflower", "4829137", "marmalade") == []


@pytest.mark.parametrize("keep", ["true", "false"])
def test_a_personal_fact_is_not_echoed(vault_of, leaks, keep):
    vault = vault_of({}, f"model: none\nepisodes:\n  keep: {keep}\n")
    vault.facts.add("Takes Zorvalex every morning", personal=True)
    vault.rooms.post("hall", "I take Zorvalex every morning")
    vault.rooms.post("shed", "My son is Peregrine")
    vault.rooms.post("shed", "Peregrine would like the blue bicycle", speaker="assistant")
    vault.conversations.turn(HERE, "My daughter is Ottoline", "Noted, I will remember Ottoline.")
    later = HERE | {"session": "2"}
    vault.conversations.turn(later, "The Zorvalex parcel came today", "Ottoline could fetch it.")
    vault.log("Ordered more Zorvalex")
    vault.run("digest")
    vault.commit()
    assert leaks(vault, "Zorvalex", "Ottoline", "Peregrine") == []


def test_what_is_remembered_encrypted_is_recalled_and_kept_once(vault, leaks):
    vault.remember("I was diagnosed with type 2 diabetes")
    for _ in range(2):
        vault.conversations.memory_write(
            HERE, "add", "user", "User takes sertraline for depression"
        )
    assert "type 2 diabetes" in vault.recall("Was I diagnosed with diabetes?").text
    assert vault.conversations.start(HERE).count("takes sertraline") == 1
    assert leaks(vault, "diabetes", "sertraline") == []
    vault.conversations.memory_write(HERE, "remove", "user", "", "sertraline")
    assert vault.hot.entries() == []


def test_an_encrypted_task_is_used_like_any_other(vault, leaks):
    title = "Pick up Ida's insulin"
    task = vault.tasks.add(title, due="today")
    assert [task.title, vault.tasks.list()[0].title, vault.tasks.show(task.id).title] == [title] * 3
    assert vault.tasks.list(audience="shared") == []
    assert title in vault.run("briefing", dry_run=True).changes[-1].what
    assert "insulin" not in str(vault.run("briefing").changes)
    assert title in str(vault.messages.today())
    assert [done.id for done in vault.tasks.did("I picked up Ida's insulin").closed] == [task.id]
    assert leaks(vault, "insulin") == []


@pytest.mark.parametrize(
    "title",
    [
        "Call the dentist about Ida",
        "Pay invoice 1042",
        "Both cost 40",
        "Slate costs $900",
        "My knee hurts [personal: false]",
    ],
)
def test_a_mere_topic_stays_readable_in_an_editor(vault, title):
    task = vault.tasks.add(title)
    assert title in (vault.root / task.path).read_text() and not task.private


def test_the_past_shows_the_owner_words_and_nobody_else(vault):
    said = "I was diagnosed with diabetes"
    path = vault.log(said).path
    [revision] = vault.history("diabetes")
    assert said in revision.text and said in vault.notes.versions(path)[0].diff
    assert said in vault.note_at(path, revision.commit).text
    assert vault.history("diabetes", audience="shared") == []
    assert "diabetes" not in vault.note_at(path, revision.commit, "shared").text


def test_what_the_user_typed_is_left_as_it_is(vault):
    (vault.root / "Health.md").write_text(typed := "I take sertraline for depression.\n")
    vault.notes.append("Health", "Walked to the lake.")
    assert (vault.root / "Health.md").read_text().startswith(typed)


def test_a_group_reads_what_it_said_but_not_a_ciphertext_that_it_pastes(vault, leaks):
    vault.tasks.add("Pick up Ida's insulin", audience="shared")
    own = vault.tasks.add("I take sertraline for depression")
    stored = (vault.root / own.path).read_text().split('"')[1]
    vault.tasks.add(stored, audience="shared")
    said, pasted = (task.title for task in vault.tasks.list(audience="shared"))
    assert said == "Pick up Ida's insulin" and "sealed" in pasted
    assert leaks(vault, "insulin") == []


def test_an_alias_is_inert_and_holds_no_secret(vault):
    path = vault.add_entity("Maya", aliases=["${1+1}"]).path
    assert "${" not in (vault.root / path).read_text()
    with pytest.raises(VaultError, match="holds a secret"):
        vault.add_entity("Maya", aliases=["the wifi password is marmalade"])


def test_a_new_key_encrypts_every_note_anew(vault):
    vault.tasks.add("Pick up Ida's insulin", due="today")
    vault.hot.add("I take sertraline for depression")
    vault.run("note")
    new = vault.keys.rotate()
    assert [key.sentences for key in vault.keys.show()] == [0, 3] and new.sentences == 2
    assert vault.tasks.list()[0].title == "Pick up Ida's insulin"
    assert vault.search("sertraline") and vault.run("note").changes == []


def test_a_device_without_the_key_holds_a_sentence_back(vault, clone, leaks, monkeypatch, tmp_path):
    vault.tasks.add("Pick up Ida's insulin")
    exported = vault.keys.export()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "laptop"))
    laptop = clone(vault)
    laptop.tasks.add("Refill my sertraline prescription")
    titles = [task.title for task in laptop.tasks.list()]
    assert titles == ["(encrypted)", "Refill my sertraline prescription"]
    laptop.keys.load(exported)
    assert [task.title for task in laptop.tasks.list()] == ["Pick up Ida's insulin", titles[1]]
    assert laptop.search("sertraline") and leaks(laptop, "sertraline", "insulin") == []


def test_a_fact_takes_no_spoken_secret_and_no_echo_in_the_clear(vault, leaks):
    vault.facts.add("Takes Zorvalex every morning", personal=True)
    assert vault.facts.add("Keeps the Zorvalex on the shelf").personal
    with pytest.raises(VaultError, match="password or token"):
        vault.facts.add("The wifi password is marmalade")
    assert leaks(vault, "Zorvalex", "marmalade") == []


def test_a_setting_keeps_notes_readable_but_not_secrets(vault_of):
    vault = vault_of({}, "model: none\nprivacy:\n  encrypt_notes: false\n")
    stored = (vault.root / vault.log(SAID).path).read_text()
    assert "sertraline" in stored and "marmalade" not in stored and vault.keys.show() == []
