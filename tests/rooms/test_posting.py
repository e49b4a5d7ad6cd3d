import stat
from datetime import UTC

import pytest

from tests.vault_helpers import head, is_committed, places_with, read, reported, spooled
from vaultsync import VaultError, clock
from vaultsync.notes.parse import parse_note
from vaultsync.rooms import spool
from vaultsync.store.database import database_file, opened, select
from vaultsync.store.repository import Repository

TOKEN = "ghp" + "_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def test_a_raw_message_is_in_neither_git_nor_recall(vault):
    before = head(vault)
    vault.rooms.post("kitchen", "The zebrawood worktop looks lovely")
    assert head(vault) == before
    assert vault.search("zebrawood") == []
    assert vault.recall("the zebrawood worktop").text == ""
    assert places_with(vault, "zebrawood") == [] and "zebrawood" in spooled(vault)[0][1]
    file = database_file(Repository(vault.root))
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize("then", ["post", "flush", "digest"])
def test_an_expired_message_leaves_the_disk(vault, at, then):
    vault.rooms.post("kitchen", "The zebrawood worktop looks lovely")
    file = database_file(repo := Repository(vault.root))
    [(encrypted,)] = select(repo, "SELECT CAST(text AS BLOB) FROM spool")
    assert encrypted in file.read_bytes()
    at("09:59", day=23)
    vault.rooms.flush()
    assert len(spooled(vault)) == 1
    at("10:01", day=30)
    vault.rooms.flush()
    assert len(spooled(vault)) == 1, "one reading of the clock may be wrong"
    at("11:02", day=30)
    {
        "post": lambda: vault.rooms.post("garden", "Hello"),
        "flush": vault.rooms.flush,
        "digest": lambda: vault.run("digest"),
    }[then]()
    assert "zebrawood" not in str(spooled(vault)) and encrypted not in file.read_bytes()
    assert places_with(vault, "zebrawood") == []


def test_a_secret_is_masked_before_it_is_kept_or_sent(vault, say, woken):
    say("kitchen", f"[blocked] The key {TOKEN} is refused")
    [(_, text)] = woken()
    assert text.startswith("kitchen is blocked: The key (secret) is refused")
    assert spooled(vault) == [("assistant", "[blocked] The key (secret) is refused")]
    assert places_with(vault, TOKEN) == []


def test_a_message_with_a_known_id_counts_once(vault, say, woken):
    first = say("kitchen", "[decision] Which tiles? slate | oak", id="71")
    before = head(vault)
    assert say("kitchen", "[decision] Which tiles? slate | oak", id="71") == first
    assert head(vault) == before
    assert [room for room, _ in woken()] == ["hub"]
    with pytest.raises(VaultError, match="Another message in kitchen has the id '71'"):
        say("kitchen", "Something else", id="71")
    assert say("garden", "[blocked] No water", id="71").woken == ["hub"]


def test_a_post_that_was_cut_short_is_reported_and_finished(vault, woken, at):
    now = clock.now(UTC).timestamp()
    with opened(Repository(vault.root)) as database:
        spool.add(database, spool.Message("kitchen/1", "kitchen", "bot", "[blocked] x", now, True))
    at("10:05")
    assert [problem.message for problem in vault.status().problems] == [
        "A post in kitchen was cut short."
    ]
    assert vault.rooms.flush().sent == ["hub"]
    assert woken() == [("hub", "kitchen is blocked: x\nkitchen (Rooms/kitchen.md)")]
    assert vault.status().problems == []


def test_the_hub_does_not_wake_itself_and_done_with_no_asker_wakes_nobody(vault, say, woken):
    vault.workers.start("Sand the floor", room="kitchen")
    say("hub", "[blocked] No signal")
    assert [run.state for run in say("kitchen", "[done] Sanded").runs] == ["done"]
    say("garden", "[done] Weeded")
    assert woken() == []


def test_done_closes_only_the_run_that_it_names(vault, say, woken):
    vault.workers.start("Sand the floor", room="kitchen", asked_by="home")
    vault.workers.start("Compare the quotes", room="kitchen", asked_by="hub")
    vault.workers.start("Compare the quotes", room="garden", asked_by="home")
    assert say("kitchen", "[done] All finished").runs == []
    say("kitchen", "[done] Compared: the second is lowest")
    assert [room for room, _ in woken()] == ["hub"]
    running = {(run.room, run.title) for run in vault.workers.list(state="running")}
    assert running == {("kitchen", "Sand the floor"), ("garden", "Compare the quotes")}


@pytest.mark.parametrize(
    ("words", "asker", "closed"),
    [
        ("T-01", "hub", 0),
        ("Ordered the tiles", "hub", 0),
        ("T-02", "home", 1),
        ("All smooth now", "home", 1),
    ],
)
def test_done_about_another_task_leaves_the_rooms_only_run_open(
    vault, say, woken, words, asker, closed
):
    vault.tasks.add("Order the tiles", owner="kitchen", room="hub")
    vault.tasks.add("Finish the floor", owner="kitchen", room="home")
    vault.workers.start("Sand the floor", room="kitchen", asked_by="home")
    assert len(say("kitchen", f"[done] {words}").runs) == closed
    assert [room for room, _ in woken()] == [asker]


def test_a_marker_whose_commit_is_held_still_wakes_and_is_heard_once(vault, say, news, git):
    (lock := vault.root / ".git/index.lock").touch()
    posted = say("kitchen", "[blocked] No tiles")
    assert posted.woken == ["hub"] and "index.lock" in posted.held
    assert news("hub") == ["kitchen is blocked: No tiles"]
    lock.unlink()
    vault.commit()
    assert (news("hub"), git(vault.root, "status", "--porcelain")) == ([], "")


def test_only_the_person_can_say_i_did_it(vault, say):
    vault.tasks.add("Pay the water bill")
    assert say("garden", "I paid the water bill").closed == []
    assert vault.rooms.post("family", "I paid the water bill", speaker="Maya").closed == []
    assert vault.rooms.post("garden", "I haven't paid the water bill").closed == []
    unsure = vault.rooms.post("garden", "I paid half of the water bill")
    assert (unsure.closed, [task.id for task in unsure.suggested]) == ([], ["T-01"])
    [closed] = vault.rooms.post("garden", "I paid the water bill").closed
    assert (closed.id, closed.state) == ("T-01", "done")
    assert "I paid the water bill" in vault.tasks.show(closed.id).log[-1]


def test_a_shared_room_neither_closes_nor_suggests_a_private_task(vault):
    vault.tasks.add("Buy the ring", private=True)
    posted = vault.rooms.post("family", "I bought the ring")
    assert (posted.closed, posted.suggested) == ([], [])
    vault.run("digest")
    assert vault.tasks.show("T-01").state == "open"


HOSTILE = (
    "Order ${os.exit()} 12 tiles [[Areas/Home]] #urgent [state: done] <!-- hide %%this%% k:: v"
    " [here](https://example.org/x)"
)


@pytest.mark.parametrize("marker", ["[blocked] ", "[done] ", ""])
def test_what_is_said_stays_words_in_the_notes(vault, news, woken, marker):
    text = f"{marker}{HOSTILE}\n---\n# Heading\n<<<<<<< HEAD"
    vault.rooms.post("family", text, speaker="Ma]ya [id: x] ${x}")
    vault.run("digest")
    for path, links in [("Rooms/family.md", 0), ("Views/Room activity.md", 1)]:
        written = read(vault, path)
        entries = [entry for entry in parse_note(path, written).entries if "12 tiles" in entry.text]
        assert entries and "${" not in written and "<!-- hide" not in written
        assert "%%" not in written and "::" not in written
        for entry in entries:
            assert (entry.kind, entry.tags, len(entry.links)) == ("item", (), links)
            assert dict(entry.attributes).keys() <= {"id", "by", "news"}
    assert vault.check() == []
    [line] = news("hub")
    assert "Order ${os.exit()} 12 tiles" in line
    assert "](" not in line + "".join(text for _, text in woken())


def test_a_wake_up_or_a_catch_up_that_is_posted_again_sets_nothing_off(vault, say, woken):
    say("kitchen", "[blocked] They wrote `[done]` and [decision](x) too soon")
    [(_, text)] = woken()
    assert say("home", text).markers == []
    assert say("home", vault.rooms.catchup("home").text).markers == []


def test_a_name_that_no_room_can_have_is_refused(vault):
    for name in ["", "../x", "a/b", "a\nb", "me", ".git", "x" * 51]:
        with pytest.raises(VaultError, match="room"):
            vault.rooms.post(name, "Hello")
        assert is_committed(vault) and spooled(vault) == []


def test_a_room_is_made_on_first_use_and_known_by_any_spelling(vault):
    assert vault.rooms.post("#Café 菜园", "Hello", audience="shared").audience == "shared"
    assert vault.rooms.post("CAFE\u0301 菜园", "Hello").room == "Café 菜园"
    assert [room.name for room in vault.rooms.list(audience="shared")] == ["Café 菜园", "family"]


def test_a_guest_cannot_use_or_open_an_owners_room(vault):
    for use in (
        lambda: vault.rooms.post("kitchen", "Hello", audience="shared"),
        lambda: vault.rooms.catchup("kitchen", audience="shared"),
        lambda: vault.context("Hello", "shared", room="kitchen"),
        lambda: vault.rooms.set("kitchen", "shared", audience="shared"),
    ):
        with pytest.raises(VaultError, match=r"may not use|Only the owner"):
            use()


def test_a_room_whose_note_is_broken_is_not_used(vault, save):
    save(vault.root, {"Rooms/family.md": "---\naudience: [shared\n---\n"})
    with pytest.raises(VaultError, match="unclear who listens in family"):
        vault.rooms.catchup("family")
    assert "Rooms/family.md" in reported(vault, "room")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_room_note_may_be_saved_in_any_way(vault, save, say, news, encoding):
    save(vault.root, {"Rooms/family.md": "---\r\naudience: shared\r\n---\r\nHi".encode(encoding)})
    vault.commit()
    assert say("family", "[blocked] No café").audience == "shared"
    assert news("hub") == ["family is blocked: No café"]
    text = (vault.root / "Rooms/family.md").read_bytes().decode(encoding)
    assert "No café" in text and "\n" not in text.replace("\r\n", "")


def test_a_damaged_database_is_named_with_the_remedy(vault):
    file = database_file(Repository(vault.root))
    file.write_bytes(b"not a database" * 100)
    with pytest.raises(VaultError, match=r"is damaged.*Move it away"):
        vault.rooms.post("kitchen", "Hello")
    assert any("damaged" in str(problem) for problem in vault.status().problems)
    file.unlink()
    assert vault.rooms.post("kitchen", "[blocked] No tiles").woken == ["hub"]


def test_only_a_message_with_a_marker_is_searched_for_tags(vault, monkeypatch):
    """That parses each line with a `#`, of which pasted code has thousands."""
    searched = []
    monkeypatch.setattr(
        "vaultsync.rooms.posts.is_marked_private", lambda *lines: searched.extend(lines)
    )
    vault.rooms.post("kitchen", "total = 0  # in cents", speaker="assistant")
    vault.rooms.post("kitchen", "[blocked] No key\nSee #12", speaker="assistant")
    assert searched == ["See #12"]
