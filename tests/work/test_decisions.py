import subprocess
import sys

import pytest

from tests.vault_helpers import head, read, reported, retype
from vaultsync import StaleError, VaultError
from vaultsync.work.decisions import PickError

DAY = "Daily/2031-03-20.md"


@pytest.fixture
def floor(vault):
    return vault.decisions.add("Which floor?", ["Slate", "Cork"], room="kitchen", node="Refit")


def test_a_pick_is_recorded_logged_and_told_in_one_commit(vault, floor, woken, git):
    picked = vault.decisions.pick(floor.uid, "cork")
    assert (picked.state, picked.picked, str(picked.decided)) == ("decided", "Cork", "2031-03-20")
    assert "- [ ] Slate\n- [x] Cork\n" in read(vault, floor.path)
    assert f"Decided [[{floor.path[:-3]}|Which floor?]]: Cork #private\n" in read(vault, DAY)
    assert git(vault.root, "show", "--name-only", "--format=").splitlines() == [DAY, floor.path]
    address = f"https://notes.example.org/Decisions/2031-03-20%20Which%20floor%20{floor.uid}"
    assert woken() == [("kitchen", f"Decided [Which floor?]({address}): Cork")]


def test_of_racing_picks_one_wins(vault, floor, woken):
    command = [sys.executable, "-m", "vaultsync", "-C", vault.root, "decision", "pick", floor.uid]
    racers = [
        subprocess.Popen([*command, option], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        for option in ("1", "2", "1")
    ]
    errors = [process.communicate()[1].decode() for process in racers]
    assert sorted(process.returncode for process in racers) == [0, 1, 1]
    winner = vault.decisions.show(floor.uid).picked
    assert sum(f"{winner!r} was picked" in error for error in errors) == 2
    assert (read(vault, DAY).count("Decided"), len(woken())) == (1, 1)


@pytest.mark.parametrize(("typed", "second"), [("Lino\n- [ ] Slate", "Slate"), ("Lino", "Cork")])
def test_a_pick_of_options_that_changed_is_refused(vault, floor, typed, second):
    retype(vault, floor.path, "Slate", typed)
    with pytest.raises(StaleError, match=f"1 'Lino', 2 '{second}'") as refusal:
        vault.decisions.pick(floor.uid, 1, expect=floor.revision)
    assert refusal.type is PickError
    assert (
        vault.decisions.pick(floor.uid, 2, expect=refusal.value.decision.revision).picked == second
    )


@pytest.mark.parametrize(
    ("old", "new"), [("[ ] Cork", "[x] Cork"), ("state: open", "state: open\npicked: 2")]
)
def test_a_pick_by_hand_is_taken_in_once(vault, floor, woken, old, new):
    retype(vault, floor.path, old, new)
    before = head(vault)
    assert vault.run("mirror", dry_run=True).changes[0].action == "record"
    assert (head(vault), woken()) == (before, [])
    vault.run("mirror")
    assert vault.run("mirror").changes == []
    assert read(vault, DAY).count("]]: Cork") == 1
    assert [room for room, _ in woken()] == ["kitchen"]
    assert "Which floor?" not in read(vault, "Views/For you.md")


def test_two_ticks_pick_nothing(vault, floor, woken):
    retype(vault, floor.path, "[ ] Slate\n- [ ] Cork", "[x] Slate\n- [x] Cork")
    vault.run("mirror")
    assert (vault.decisions.show(floor.uid).state, woken()) == ("open", [])
    assert reported(vault, "decision") == [floor.path]


def test_an_old_record_of_a_decision_is_no_news(vault, save):
    record = "---\ntype: decision\nstatus: accepted\n---\n## Options\n- [x] Postgres\n- [ ] Files\n"
    save(vault.root, {"Decisions/Database.md": record})
    assert "record" not in [change.action for change in vault.run("mirror").changes]
    assert vault.decisions.show("Database").picked == "Postgres"


def test_numbers_as_options_are_picked_by_their_words(vault):
    for choice, meant in (("2", "2"), (2, "1")):
        asked = vault.decisions.add("How many?", ["2", "1"])
        assert vault.decisions.pick(asked.uid, choice).picked == meant


@pytest.mark.parametrize(
    "option", ["[x] ${a} #b", "a\n- [x] b", "[due: 2031-01-01] <!-- c", "50%% R&amp;D", "x" * 900]
)
def test_an_option_stays_one_option(vault, option):
    asked = vault.decisions.add("Which?", [option, "Neither"], context="- [x] Both")
    assert (asked.state, asked.options) == ("open", (" ".join(option.split()), "Neither"))
    assert vault.decisions.pick(asked.uid, 1).picked == asked.options[0]
    assert [opener for opener in ("${", "<!--", "%%", "[due:") if opener in read(vault, DAY)] == []
    assert reported(vault, "decision") == []


def test_words_in_a_message_make_no_link_and_no_marker(vault, woken):
    option = "[done] see [this](https://example.org/x)"
    asked = vault.decisions.add("Is it [blocked] now", [option, "No"], room="kitchen")
    vault.decisions.pick(asked.uid, 1)
    [(_, text)] = woken()
    assert text.count("](") == 1 and "https://example.org/x" in text
    assert "[done" not in text and "[blocked" not in text


def test_a_private_decision_stays_private_in_the_log(vault, woken, git):
    asked = vault.decisions.add("Which surgeon?", ["Roe", "Lin"], node="Health", room="kitchen")
    with pytest.raises(VaultError, match="no decision"):
        vault.decisions.pick(asked.uid, 1, room="family")
    vault.decisions.pick(asked.uid, 2)
    vault.run("mirror")
    assert vault.search("surgeon Lin")
    assert vault.search("surgeon Lin", audience="shared") == []
    assert "surgeon" not in git(vault.root, "log", "--format=%B")


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["A"], "2 to 10"), (["A", "a"], "the same"), (["A", " "], "empty"), ([*"ABCDEFGHIJK"], "11")],
)
def test_bad_options_are_refused(vault, options, cause):
    with pytest.raises(VaultError, match=cause):
        vault.decisions.add("Which?", options)
