import pytest

from tests.vault_helpers import head, read, reported
from vaultsync import VaultError


def test_done_closes_a_run_once_and_wakes_the_room_that_asked(vault, woken, git):
    run = vault.workers.start("Compare quotes", room="kitchen", asked_by="hub")
    assert woken() == []
    ended = vault.workers.done(run.uid, "The second is lowest")
    assert (ended.state, ended.result) == ("done", "The second is lowest")
    assert git(vault.root, "log", "-1", "--format=%s") == f"run: {run.uid} running -> done\n"
    with pytest.raises(VaultError, match="ended already"):
        vault.workers.done(run.uid, failed=True)
    address = f"https://notes.example.org/Runs/2031-03-20%20Compare%20quotes%20{run.uid}"
    assert woken() == [("hub", f"Run done: [Compare quotes]({address}). The second is lowest")]


def test_a_flag_that_a_wrong_clock_set_is_taken_out(vault, at):
    vault.workers.start("Scan the archive", hours=8)
    for time, stale in (("23:00", 1), ("11:00", 0)):
        at(time)
        vault.run("mirror")
        assert len(vault.workers.list(stale=True)) == stale


def test_a_stale_run_is_flagged_once(vault, at):
    late = vault.workers.start("Compare quotes")
    vault.workers.start("Scan the archive", hours=8)
    at("11:59")
    assert vault.workers.list(stale=True) == []
    at("12:01")
    assert reported(vault, "run") == [late.path]
    assert [change.path for change in vault.run("mirror").changes if change.action == "flag"] == [
        late.path
    ]
    assert "Compare quotes" in read(vault, "Views/For you.md")
    assert "Scan" not in read(vault, "Views/For you.md")
    before = head(vault)
    at("12:30")
    assert (vault.run("mirror").changes, head(vault)) == ([], before)
    vault.workers.done(late.uid)
    vault.run("mirror")
    assert "Nothing waits on you." in read(vault, "Views/For you.md")


def test_a_hand_made_run_is_read_and_keeps_its_uid(vault, save):
    notes = {
        "Runs/Import.md": "---\ntype: run\nstatus: Doing\nstarted: 2031-03-20 07:00\n---\n",
        "Runs/Undated.md": "---\ntype: run\n---\n",
        "Runs/Park run.md": "5 km in 27 minutes.\n",
    }
    save(vault.root, notes)
    runs = {run.title: run for run in vault.workers.list()}
    assert {title: run.stale for title, run in runs.items()} == {"Import": True, "Undated": False}
    assert sorted(reported(vault, "run")) == ["Runs/Import.md", "Runs/Undated.md"]
    assert vault.workers.done("import").uid == runs["Import"].uid


@pytest.mark.parametrize("mark", ["#private", "#Private", "[private: true]"])
def test_a_shared_room_hears_that_its_run_ended_but_no_private_result(vault, woken, mark):
    run = vault.workers.start("Find a gift", room="kitchen", asked_by="family")
    vault.workers.done(run.uid, f"A tandem {mark}")
    [(room, text)] = woken()
    assert room == "family" and "Find a gift" in text
    [seen] = vault.workers.list(state="done", room="family")
    assert "tandem" not in f"{text} {seen} {vault.rooms.catchup('family').text}"
    assert vault.search("tandem", audience="shared") == []
    assert "tandem" in vault.workers.list(state="done")[0].result


def test_a_result_keeps_its_words(vault, woken):
    run = vault.workers.start("Name the #privateer")
    assert "privateer" in run.path
    assert vault.workers.done(run.uid, "Use #private-beta").result == "Use #private-beta"


def test_a_private_run_wakes_no_shared_room(vault, woken):
    run = vault.workers.start("Read the scan", node="Health", asked_by="family")
    vault.workers.done(run.uid)
    assert woken() == []
    assert vault.workers.list(state="all", audience="shared") == []


def test_an_impossible_duration_is_refused(vault):
    for hours in [0, -1, float("nan"), float("inf")]:
        with pytest.raises(VaultError, match="cannot take"):
            vault.workers.start("Compare quotes", hours=hours)
