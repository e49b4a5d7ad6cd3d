from contextlib import closing
from sqlite3 import connect

import pytest

from tests.vault_helpers import head, is_committed
from vaultsync.store.database import database_file
from vaultsync.store.repository import Repository

TALK = [
    "Good morning!",
    "We ordered the slate tiles from Tilo.",
    "ok thanks",
    "The tiles arrive on Friday.",
]
QUOTED = "We ordered the slate tiles from Tilo. The tiles arrive on Friday."


@pytest.fixture
def activity(vault):
    def read():
        lines = (vault.root / "Views/Room activity.md").read_text().splitlines()
        return [line for line in lines if line.startswith("- ")]

    return read


@pytest.fixture
def talk(say):
    for text in TALK:
        say("kitchen", text)


@pytest.fixture
def model(vault, llm_server):
    llm_server.configure()
    return llm_server


def test_each_active_room_gets_one_line(vault, talk, say, at, activity, woken):
    at("10:30")
    say("family", "The party moved to Saturday.")
    vault.run("digest")
    assert activity() == [
        "- 2031-03-20 10:30: [[Rooms/family|family]]: The party moved to Saturday.",
        f"- 2031-03-20 10:00: [[Rooms/kitchen|kitchen]]: {QUOTED} #private",
    ]
    at("11:30")
    say("kitchen", "The fitter cancelled his visit.")
    vault.run("digest")
    assert len(activity()) == 2 and "The fitter cancelled" in activity()[0]
    assert woken() == []


def test_it_is_silent_in_git_when_nothing_changed(vault, say, at, woken):
    def is_silent(**options):
        before = head(vault)
        vault.run("digest", **options)
        is_clean = is_committed(vault)
        return is_clean and head(vault) == before and woken() == []

    assert is_silent()
    say("kitchen", "Could you sign the order?")
    planned = vault.run("digest", dry_run=True).changes
    assert is_silent(dry_run=True)
    assert vault.run("digest").changes == planned and len(woken()) == 1
    assert is_silent()
    at("10:00", day=29)
    assert is_silent()


def test_a_run_killed_after_its_commit_is_not_repeated(vault, say, woken):
    say("kitchen", "Could you sign the order?")
    vault.run("digest")
    with closing(connect(database_file(Repository(vault.root)))) as database, database:
        database.execute("UPDATE spool SET digested = 0")
    assert vault.run("digest").changes == []
    assert len(woken()) == 1


def test_it_is_due_each_hour(vault, at):
    vault.run("digest")
    at("10:59")
    assert "digest" not in vault.due_jobs()
    at("11:00")
    assert "digest" in vault.due_jobs()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("The order needs your signature.", "needs the person"),
        ("Tell garden that the skip blocks the gate.", "touches on garden"),
        ("The old tiles could pave the Allotment path.", "touches on garden"),
        ("T-01 must wait for the skip.", "touches on garden"),
        ("The window looks out on the garden.", None),
        ("Let me know if you need your own copy.", None),
        ("The Refit is on time.", None),
    ],
)
def test_the_hub_is_woken_only_for_what_crosses_rooms_or_needs_the_person(
    vault, say, woken, text, reason
):
    vault.tasks.add("Lay the path", owner="garden")
    say("kitchen", text)
    vault.run("digest")
    wake_up = "hub", f"kitchen {reason}: {text}\nRoom activity (Views/Room activity.md)"
    assert woken() == [wake_up] * bool(reason)


def test_what_was_answered_or_marked_wakes_nobody_again(vault, say, woken):
    say("kitchen", "Could you sign the order?")
    vault.rooms.post("kitchen", "Signed, thanks")
    say("hub", "Could you ask garden about the skip?")
    say("garden", "[blocked] Could you open the gate?")
    assert len(woken()) == 1
    vault.run("digest")
    assert woken() == []


def test_an_unclear_sentence_closes_nothing_once_only_one_task_is_left(vault, at):
    vault.tasks.add("Pay the water bill")
    vault.tasks.add("Pay the gas bill")
    at("10:30")
    assert len(vault.rooms.post("garden", "I paid the bill").suggested) == 2
    at("11:00")
    vault.tasks.set("T-01", state="done")
    vault.run("digest")
    assert vault.tasks.show("T-02").state == "open"


def test_several_rooms_make_one_wake_up(vault, say, woken):
    say("kitchen", "Could you sign the order?")
    say("garden", "Could you open the gate?")
    vault.run("digest")
    [(_, text)] = woken()
    assert "sign the order" in text and "open the gate" in text


@pytest.mark.parametrize(
    "text",
    [
        "Off the record, we ordered the zebrawood on Friday.",
        "We ordered the zebrawood on Friday. #private",
        "I moved to Zebrawood Lane on Friday, after the zebrawood came.",
        "I was diagnosed with diabetes. It explains the zebrawood order on Friday.",
    ],
)
def test_a_confidence_is_neither_committed_nor_shown_to_the_model(vault, model, git, text):
    vault.rooms.post("kitchen", text)
    vault.run("digest")
    assert "1 message." in (vault.root / "Rooms/kitchen.md").read_text()
    assert "zebrawood" not in git(vault.root, "log", "-p")
    assert model.requests == []


def test_a_model_words_the_line_and_is_asked_once(vault, model, talk, activity, news):
    model.say("Slate tiles are due\non Friday ${x} [[Areas/Home]] #urgent")
    vault.run("digest", dry_run=True)
    vault.run("digest")
    vault.run("digest")
    [request] = model.requests
    assert "assistant: The tiles arrive on Friday." in request.prompt
    assert activity()[0].endswith("due on Friday &#36;{x} Home &#35;urgent #private")
    assert news("home") == ["kitchen: Slate tiles are due on Friday ${x} Home #urgent"]


@pytest.mark.parametrize("reply", [500, "I cannot assist.", ""])
def test_a_model_that_fails_leaves_the_quoted_line(vault, model, talk, activity, reply):
    model.respond(reply) if reply == 500 else model.say(reply)
    vault.run("digest")
    assert QUOTED in activity()[0]


def test_a_message_posted_while_the_model_thinks_waits_for_the_next_digest(
    vault, model, talk, say, news
):
    model.say("Tiles are ordered.", first=lambda: say("kitchen", "The fitter cancelled Monday."))
    model.say("The fitter is off.")
    vault.run("digest")
    vault.run("digest")
    assert news("home") == ["kitchen: Tiles are ordered.", "kitchen: The fitter is off."]


def test_a_room_keeps_its_last_fifty_digests_and_what_a_person_added(vault, say, save, news):
    old = "".join(f"- 2031-01-01 09:{n:02}: Old {n} [id: g{n}]\n" for n in range(50))
    note = f"---\naudience: owner\n---\n\n## Digests\n\n- 2030-01-01: By hand\n{old}"
    save(vault.root, {"Rooms/kitchen.md": note})
    vault.commit()
    say("kitchen", "The tiles arrive on Friday.")
    vault.run("digest")
    text = (vault.root / "Rooms/kitchen.md").read_text()
    assert (text.count("[id: "), "By hand" in text, "Old 0 " in text) == (50, True, False)


def test_each_project_gets_a_line_of_whole_sentences_with_its_episode(vault_of, woken, news):
    vault = vault_of({}, "episodes:\n  keep: true\n")
    talks = {
        "atlas": ("Let's go with Typesense.", "I added the indexer. Synonyms are still to do."),
        "borealis": (
            "Add invoices",
            f"I added {'a very long list, ' * 20}too. I added the PDF export.",
        ),
    }
    vault.rooms.catchup("hub")
    for project, exchange in talks.items():
        place = {"host": "claude", "session": project, "chat": {"platform": "cli"}}
        vault.conversations.turn(place | {"project": project}, *exchange)
    vault.run("digest")
    assert sorted(news("hub", on=vault)) == [
        "claude, atlas: Decided: Let's go with Typesense. Done: I added the indexer. "
        "Open: Synonyms are still to do.",
        "claude, borealis: Done: I added the PDF export.",
    ]
    view = (vault.root / "Views/Room activity.md").read_text()
    episodes = list(vault.root.glob("Episodes/*/*.md"))
    assert len(episodes) == 2 and all(f"{note.stem}|episode]]" in view for note in episodes)
    assert vault.run("digest").changes == []
    elsewhere = vault.conversations.prompt(place | {"project": "borealis"}, "Typesense synonyms?")
    assert "Typesense" not in elsewhere
    for note in episodes:
        note.unlink()
    vault.commit()
    assert vault.check(everything=True) == []
