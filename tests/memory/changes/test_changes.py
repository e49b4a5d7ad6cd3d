"""After a change of mind the new value comes, and the old one only as the earlier one."""

from datetime import date

import pytest

from tests.vault_helpers import origin, places_with
from vaultsync.memory.changes import candidates, versions
from vaultsync.memory.changes.later_statements import Statement, changes_to

DENTIST = "my dentist is Dr. Varga"
NEW_DENTIST = "switched dentists, it's Dr. Lin now"


def lines_with(vault, word, message="hello", **more):
    block = vault.conversations.prompt(origin(**more), message)
    return [line for line in block.split("\n") if word in line]


def assert_replaced(vault, message, old, new, **more):
    assert lines_with(vault, new, message, **more)
    for line in lines_with(vault, old, message, **more):
        current, _, earlier = line.partition("(earlier, ")
        assert new in current and old in earlier and old not in current, line


@pytest.fixture
def vault(starter_vault):
    return starter_vault("2031-01-01T09:00")


@pytest.fixture
def say(vault, monkeypatch):
    def say(day, message, reply="Noted.", **more):
        monkeypatch.setenv("VAULTSYNC_NOW", f"2031-{day}T10:00")
        vault.conversations.turn(origin(**more), message, reply)

    return say


def test_the_old_value_is_marked_as_earlier_and_so_is_its_echo(vault, say):
    say("01-10", f"{DENTIST}. how often should I go", "See Dr. Varga twice a year.")
    say("02-10", NEW_DENTIST)
    for message in ("who is my dentist?", "how often did you say I should go to the dentist?"):
        assert_replaced(vault, message, "Varga", "Lin")
    assert lines_with(vault, "(earlier, 2031-01-10: ", "who was my old dentist?")
    assert "(earlier, 2031-01-10: " in vault.recall("who is my dentist?").text


def test_a_change_comes_though_it_is_worded_unlike_the_original(vault, say):
    say("01-10", "I'm terrified of heights")
    say("01-11", "our broadband is from Plusnet. what is a good ping")
    say("02-10", "Sick of the dropouts, so the house gets its internet through Zen from now on.")
    assert_replaced(vault, "who is our broadband from?", "Plusnet", "Zen")
    assert not any("earlier" in line for line in lines_with(vault, "heights"))


def test_a_chain_of_changes_ends_at_the_newest(vault, say):
    say("01-10", "swimming is on tuesdays")
    say("02-10", "swimming's moved to thursdays")
    say("03-10", "swimming has moved again, it's on saturdays now")
    for old in ("tuesdays", "thursdays"):
        assert_replaced(vault, "which day is swimming?", old, "saturdays")


def test_a_change_holds_only_in_its_own_project(vault, say):
    say("01-10", "we use MySQL as the database here", project="atlas")
    say("01-11", "the database in this repo is MySQL", project="borealis")
    say("02-10", "we switched the database to Postgres", project="borealis")
    assert_replaced(vault, "what database are we on?", "MySQL", "Postgres", project="borealis")
    assert lines_with(vault, "MySQL", "what database are we on?", project="atlas")
    assert not lines_with(vault, "Postgres", "what database are we on?", project="atlas")


def test_a_changed_line_does_not_name_the_project_that_it_is_given_in(vault, say):
    say("01-11", "why is the report slow? it reads from the MySQL database", project="Borealis")
    say("02-10", "we switched the database to Postgres", project="Borealis")
    text = vault.recall("is the database MySQL?", project="Borealis").text
    assert "- 2031-02-10: User: we switched the database to Postgres (earlier, " in text


def test_a_fact_and_a_hot_line_follow_a_change_said_in_passing(vault, say):
    vault.remember("My dentist is Dr. Varga")
    vault.hot.add("Swimming is on Tuesdays")
    say("02-10", NEW_DENTIST)
    say("02-11", "swimming's moved to thursdays")
    assert_replaced(vault, "who is my dentist?", "Varga", "Lin")
    assert_replaced(vault, "hello", "Tuesdays", "thursdays")
    assert "thursdays (earlier, " in vault.context("hello").text


def test_standing_lines_are_checked_ahead_of_the_next_message(vault, say, monkeypatch):
    vault.hot.add("Swimming is on Tuesdays")
    say("01-10", "I'm terrified of heights")
    assert not lines_with(vault, "thursdays")
    say("02-11", "swimming's moved to thursdays")
    vault.refresh([])
    asked = []

    def recorded(reader, statements, *rest):
        asked.extend(statement.words for statement in statements)
        return changes_to(reader, statements, *rest)

    monkeypatch.setattr(versions, "changes_to", recorded)
    assert_replaced(vault, "hello", "Tuesdays", "thursdays")
    assert lines_with(vault, "heights") and not asked
    say("03-10", "swimming has moved again, it's on saturdays now")
    assert_replaced(vault, "hello", "Tuesdays", "saturdays")
    assert "Swimming is on Tuesdays" in asked


def test_a_guest_learns_nothing_of_a_change_in_an_episode(vault, say):
    vault.hot.add("Swimming is on Tuesdays")
    say("02-11", "swimming's moved to thursdays")
    assert "thursdays" not in vault.context("when is swimming?", "shared").text


def test_a_line_of_the_portrait_gives_way_to_a_sure_change(vault, say):
    note = vault.root / "System/Assistant/portrait.md"
    say("01-10", "we use yarn as the package manager in this repo", project="atlas")
    assert "yarn" in note.read_text("utf-8")
    say("02-10", "the package manager is pnpm from now on", project="atlas")
    assert "pnpm" in note.read_text("utf-8") and "yarn" not in note.read_text("utf-8")


def test_a_personal_change_stays_encrypted(vault, say):
    say("01-10", "I take Zorvalex for my migraines")
    say("02-10", "the doctor switched my migraine medication to Quentapril")
    assert_replaced(vault, "what do I take for migraines?", "Zorvalex", "Quentapril")
    assert places_with(vault, "quentapril") == []


def test_a_change_stands_in_view_though_the_original_was_never_said(vault, say):
    say("02-10", "I've given up the car for good, I cycle everywhere now")
    assert lines_with(vault, "I cycle everywhere")


def test_a_deleted_change_takes_its_words_with_it(vault, say):
    vault.hot.add("Swimming is on Tuesdays")
    say("02-11", "swimming's moved to thursdays")
    for episode in vault.root.glob("Episodes/*/*.md"):
        episode.unlink()
    vault.refresh()
    assert lines_with(vault, "Tuesdays") and not lines_with(vault, "thursdays")


def test_among_many_statements_a_link_is_less_likely_but_a_plain_one_holds(vault, say, monkeypatch):
    say("01-10", DENTIST)
    say("02-10", NEW_DENTIST)

    def chance():
        with vault._session.call() as call:
            old = Statement(DENTIST, date(2031, 1, 10))
            [[change]] = call.read(lambda reader: changes_to(reader, [old], [0]))
        return change.chance

    among_few = chance()
    monkeypatch.setattr(candidates, "_USUAL_STATEMENTS", 0.02)
    assert 0.5 < chance() < 0.9 < among_few
