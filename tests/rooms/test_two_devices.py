"""Two real clones. The laptop's commits are older than the server's, and arrive after them."""

import pytest

from vaultsync import Vault


@pytest.fixture
def laptop(vault, git, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", str(vault.root), "remote.git")
    git(vault.root, "remote", "add", "origin", str(tmp_path / "remote.git"))
    git(tmp_path, "clone", "-q", "remote.git", "laptop")
    with Vault.init(tmp_path / "laptop") as laptop:
        yield laptop


@pytest.fixture
def sync(vault, laptop):
    def run():
        for device in (laptop, vault, laptop):
            assert (done := device.sync()).ok, done.problems

    return run


def test_older_commits_that_arrive_late_are_heard_once(
    vault, laptop, sync, say, news, at, woken, git
):
    vault.tasks.add("Order the tiles", owner="kitchen", node="Refit", room="kitchen")
    sync()
    news("home")
    at("11:00")
    laptop.tasks.set("T-01", state="doing", room="kitchen")
    laptop.rooms.post("kitchen", "[blocked] No grout", speaker="assistant")
    laptop.rooms.post("garden", "[blocked] No water", speaker="assistant")
    at("15:00", day=25)
    say("kitchen", "[blocked] No fitter")
    assert news("home") == ["kitchen is blocked: No fitter"]
    assert len(woken()) == 3
    sync()
    assert git(vault.root, "log", "--merges", "--oneline")
    assert news("home") == ["kitchen is blocked: No grout", "T-01 Order the tiles: open -> doing"]
    assert news("kitchen") == []
    sync()
    assert (news("home"), woken()) == ([], [])


def test_a_late_change_is_not_hidden_by_the_rooms_own_later_one(vault, laptop, sync, news, at):
    vault.tasks.add("Order the tiles", owner="kitchen", room="kitchen")
    sync()
    at("11:00")
    laptop.tasks.set("T-01", priority="high", room="hub")
    at("15:00")
    vault.tasks.set("T-01", state="doing", room="kitchen")
    assert news("kitchen") == []
    sync()
    assert news("kitchen") == ["T-01 Order the tiles: doing; priority: high"]


def test_a_task_that_a_sync_renumbers_is_not_new_again(vault, laptop, sync, news, at):
    laptop.tasks.add("Order the tiles", owner="kitchen")
    at("11:00")
    vault.tasks.add("Book the fitter", owner="kitchen")
    assert news("kitchen") == ["T-01 Book the fitter: new, open, owned by kitchen"]
    sync()
    assert news("kitchen") == [
        "T-01 Order the tiles: new, open, owned by kitchen",
        "T-02 Book the fitter: open; was T-01",
    ]


def test_the_digest_closes_a_task_that_arrived_after_it_was_said_done(vault, laptop, sync, at):
    laptop.tasks.add("Pay the water bill")
    at("11:00")
    assert vault.rooms.post("garden", "I paid the water bill").closed == []
    sync()
    assert ("close", "T-01") in [
        (change.action, change.what) for change in vault.run("digest").changes
    ]
    assert vault.tasks.show("T-01").state == "done"
    at("12:00")
    vault.tasks.set("T-01", state="open")
    assert vault.run("digest").changes == []


def test_digests_on_both_devices_merge_and_then_rest(vault, laptop, sync, say, at, news, git):
    laptop.rooms.post("kitchen", "The grout arrives on Monday.")
    laptop.rooms.post("loft", "The boards arrive on Tuesday.")
    laptop.run("digest")
    at("11:00")
    say("kitchen", "The fitter comes on Friday.")
    say("loft", "The ladder was fixed today.")
    vault.run("digest")
    sync()
    assert news("home") == [
        "kitchen: The grout arrives on Monday.",
        "kitchen: The fitter comes on Friday.",
    ]
    vault.run("digest")
    sync()
    assert vault.run("digest").changes == laptop.run("digest").changes == []
    assert vault.status().problems == []
    assert "The fitter comes" in git(laptop.root, "show", "HEAD:Views/Room activity.md")
