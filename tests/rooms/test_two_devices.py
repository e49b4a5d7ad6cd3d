"""Two real clones. The laptop's commits are older than the server's, and arrive after them."""

import pytest

from tests.vault_helpers import converge


@pytest.fixture
def laptop(vault, clone):
    return clone(vault)


def test_older_commits_that_arrive_late_are_heard_once(vault, laptop, say, news, at, woken, git):
    vault.tasks.add("Order the tiles", owner="kitchen", node="Refit", room="kitchen")
    converge(laptop, vault)
    news("home")
    at("11:00")
    laptop.tasks.set("T-01", state="doing", room="kitchen")
    laptop.rooms.post("kitchen", "[blocked] No grout", speaker="assistant")
    laptop.rooms.post("garden", "[blocked] No water", speaker="assistant")
    at("15:00", day=25)
    say("kitchen", "[blocked] No fitter")
    assert news("home") == ["kitchen is blocked: No fitter"]
    assert len(woken()) == 3
    converge(laptop, vault)
    assert git(vault.root, "log", "--merges", "--oneline")
    assert news("home") == ["kitchen is blocked: No grout", "T-01 Order the tiles: open -> doing"]
    assert news("kitchen") == []
    converge(laptop, vault)
    assert (news("home"), woken()) == ([], [])


def test_a_late_change_is_not_hidden_by_the_rooms_own_later_one(vault, laptop, news, at):
    vault.tasks.add("Order the tiles", owner="kitchen", room="kitchen")
    converge(laptop, vault)
    at("11:00")
    laptop.tasks.set("T-01", priority="high", room="hub")
    at("15:00")
    vault.tasks.set("T-01", state="doing", room="kitchen")
    assert news("kitchen") == []
    converge(laptop, vault)
    assert news("kitchen") == ["T-01 Order the tiles: doing; priority: high"]


def test_a_task_that_a_sync_renumbers_is_not_new_again(vault, laptop, news, at):
    laptop.tasks.add("Order the tiles", owner="kitchen")
    at("11:00")
    vault.tasks.add("Book the fitter", owner="kitchen")
    assert news("kitchen") == ["T-01 Book the fitter: new, open, owned by kitchen"]
    converge(laptop, vault)
    assert news("kitchen") == [
        "T-01 Order the tiles: new, open, owned by kitchen",
        "T-02 Book the fitter: open; was T-01",
    ]


def test_the_digest_closes_a_task_that_arrived_after_it_was_said_done(vault, laptop, at):
    laptop.tasks.add("Pay the water bill")
    at("11:00")
    assert vault.rooms.post("garden", "I paid the water bill").closed == []
    converge(laptop, vault)
    assert ("close", "T-01") in [
        (change.action, change.what) for change in vault.run("digest").changes
    ]
    assert vault.tasks.show("T-01").state == "done"
    at("12:00")
    vault.tasks.set("T-01", state="open")
    assert vault.run("digest").changes == []


def test_digests_on_both_devices_merge_and_then_rest(vault, laptop, say, at, news, git):
    laptop.rooms.post("kitchen", "The grout arrives on Monday.")
    laptop.rooms.post("loft", "The boards arrive on Tuesday.")
    laptop.run("digest")
    at("11:00")
    say("kitchen", "The fitter comes on Friday.")
    say("loft", "The ladder was fixed today.")
    vault.run("digest")
    converge(laptop, vault)
    assert news("home") == [
        "kitchen: The grout arrives on Monday.",
        "kitchen: The fitter comes on Friday.",
    ]
    vault.run("digest")
    converge(laptop, vault)
    assert vault.run("digest").changes == laptop.run("digest").changes == []
    assert vault.status().problems == []
    assert "The fitter comes" in git(laptop.root, "show", "HEAD:Views/Room activity.md")
