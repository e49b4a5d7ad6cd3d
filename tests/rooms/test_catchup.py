from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.vault_helpers import retype
from vaultsync import Vault
from vaultsync.settings.device import config_file

TILES = "T-01 Order the tiles: new, open, owned by kitchen"


@pytest.fixture
def tiles(vault):
    return vault.tasks.add("Order the tiles", owner="kitchen", node="Refit", room="hub")


def test_a_change_is_heard_once_by_each_room_that_it_concerns(tiles, news):
    assert news("kitchen", peek=True) == [TILES]
    rooms = ["kitchen", "home", "garden", "family", "hub", "kitchen", "home"]
    assert [*map(news, rooms)] == [[TILES], [TILES], [], [], [], [], []]


def test_changes_between_two_looks_make_one_line_or_none(vault, tiles, news):
    news("home")
    for state in ("doing", "open"):
        vault.tasks.set("T-01", state=state)
    assert news("home") == []
    for state in ("doing", "done"):
        vault.tasks.set("T-01", state=state)
    assert news("home") == ["T-01 Order the tiles: open -> done"]


def test_a_rooms_own_change_does_not_hide_anothers(vault, tiles, news):
    news("kitchen")
    vault.tasks.set("T-01", priority="high", room="hub")
    vault.tasks.set("T-01", state="doing", room="kitchen")
    assert news("kitchen") == ["T-01 Order the tiles: open -> doing; priority: high"]


def test_a_hand_edit_is_news_before_its_commit_and_not_again_after(vault, tiles, news):
    news("kitchen")
    retype(vault, tiles.path, "state: open", "state: done")
    assert news("kitchen") == ["T-01 Order the tiles: open -> done"]
    vault.commit()
    assert news("kitchen") == []


def test_a_room_hears_that_a_task_left_it_or_was_removed(vault, tiles, news):
    news("kitchen"), news("garden")
    vault.tasks.set("T-01", owner="garden", node="Allotment")
    assert news("kitchen") == ["T-01 Order the tiles: open; now owned by garden; node changed"]
    assert len(news("garden")) == 1
    (vault.root / tiles.path).unlink()
    assert news("garden") == ["T-01 Order the tiles: its note was removed"]
    assert news("garden") == news("kitchen") == []


def test_news_that_does_not_fit_comes_next_time(vault, save):
    notes = {f"Tasks/T-{n}.md": "---\nstate: open\nowner: kitchen\n---\n" for n in range(10, 40)}
    save(vault.root, notes)
    blocks = [vault.rooms.catchup("kitchen") for _ in range(4)]
    assert [(len(block.news), block.more) for block in blocks] == [
        (12, 18),
        (12, 6),
        (6, 0),
        (0, 0),
    ]
    assert blocks[0].text.endswith("\n- 18 more next time.")
    assert sorted(line.path for block in blocks for line in block.news) == [*notes]


def test_a_repeated_request_gets_the_same_answer(tiles, news):
    assert news("kitchen", request="a") == news("kitchen", request="a") == [TILES]
    assert news("kitchen", request="b") == []


def test_of_several_readers_at_once_one_gets_the_news(vault, tiles, news):
    def read(_):
        with Vault(vault.root) as own:
            return news("kitchen", own)

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(read, range(4))) == [[], [], [], [TILES]]


def test_a_new_room_starts_with_its_live_tasks_and_not_the_whole_past(vault, at, news):
    vault.tasks.add("Board the loft", owner="loft")
    vault.tasks.add("Clear the loft", owner="loft", state="done")
    at("10:00", day=28)
    assert news("loft") == ["T-01 Board the loft: new, open, owned by loft"]


def test_the_context_of_a_room_holds_its_catch_up_once(vault, tiles, news):
    assert TILES not in vault.context("Good morning").text
    first = vault.context("Good morning", room="kitchen").text
    assert f"Since your last message:\n- {TILES} (Tasks/T-01.md)" in first
    assert "Since your last" not in vault.context("Good morning", room="kitchen").text
    assert (news("kitchen"), news("home")) == ([], [TILES])


def test_what_a_small_context_left_out_is_still_news(vault, say):
    for n in range(6):
        say("kitchen", f"[blocked] Crate {n} of the slate is held at the port until further notice")
    blocks = [vault.context("Hello", room="hub", characters=500).text for _ in range(7)]
    assert 0 < blocks[0].count("Crate") < 6
    assert ["".join(blocks).count(f"Crate {n}") for n in range(6)] == [1] * 6


def test_a_note_is_named_by_a_link_that_opens_it(vault, tiles, say, woken):
    with config_file().open("a") as settings:
        settings.write("links:\n  open: silverbullet\n  url: https://notes.example\n")
    block = vault.rooms.catchup("kitchen").text
    assert f"- {TILES} ([Tasks/T-01.md](https://notes.example/Tasks/T-01))" in block
    say("kitchen", "[blocked] No tiles")
    assert woken()[0][1].endswith("\n[kitchen](https://notes.example/Rooms/kitchen)")


def test_a_shared_room_hears_nothing_private(vault, say, news, woken):
    vault.tasks.add("Buy the ring", owner="family", node="Party", private=True)
    vault.tasks.add("Hire chairs", node="Party")
    vault.workers.start("Price the marquee", room="home", asked_by="family")
    vault.drafts.add("The ring speech", "Dear all", node="Party", private=True)
    say("home", "[blocked] The ring is late")
    say("home", "[decision] Which ring? gold | silver")
    say("home", "The ring arrives on Friday from the jeweller.")
    say("home", "[done] Priced the marquee, leaving enough for the ring")
    vault.run("digest")
    block = vault.context("What about the ring?", room="family").text
    sent = [text for room, text in woken() if room == "family"]
    assert "T-02 Hire chairs" in block
    assert "ring" not in block.replace("What about the ring?", "") + "".join(sent)
    assert news("family") == []
    assert vault.search("ring", audience="shared") == []
    assert sum("ring" in line for line in news("hub")) == 6


def test_a_task_that_turns_private_goes_without_a_word(vault, news):
    vault.tasks.add("Hire chairs", node="Party")
    assert len(news("family")) == 1
    vault.tasks.set("T-01", private=True, next="Hide the ring")
    assert news("family") == []


def test_a_room_that_becomes_shared_keeps_its_past_private(vault, say, news):
    vault.tasks.add("Buy the ring", owner="home", private=True)
    say("home", "[blocked] The ring is late")
    say("home", "The ring arrives on Friday from the jeweller.")
    assert len(news("home", request="a")) == 1
    vault.rooms.set("home", "shared")
    vault.run("digest")
    assert news("home", request="a") == news("family") == []
    assert vault.search("ring", audience="shared") == []
    say("home", "[blocked] No chairs")
    assert news("family") == ["home is blocked: No chairs"]


@pytest.mark.parametrize("text", ["[blocked] The ring #private", "#private\n[blocked] The ring"])
def test_a_marker_tagged_private_in_a_shared_room_is_the_owners_alone(vault, say, news, text):
    say("family", text)
    vault.run("digest")
    assert vault.search("ring", audience="shared") == []
    assert len(news("hub")) == 1


def test_a_shared_hub_is_not_woken_by_an_owners_room(vault, say, news, woken):
    vault.rooms.set("hub", "shared")
    say("kitchen", "[blocked] The ring is late")
    say("kitchen", "Could you sign for the ring?")
    vault.run("digest")
    assert (woken(), news("hub")) == ([], [])
