import os
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.did_it import Case, sets
from tests.vault_helpers import head, read, reported
from vaultsync.work.tasks.task import Task


def moment(hour, minute=0):
    return datetime(2031, 3, 20, hour, minute, tzinfo=UTC)


def ids(tasks):
    return [task.id for task in tasks]


@pytest.mark.parametrize("case", sets()["tuning"], ids=lambda case: case.message)
def test_the_tuning_cases(case):
    assert case.closed() == case.closes


@pytest.mark.parametrize(
    "message",
    [
        "Maya stopped by and paid the water bill",
        "my brother called, then fixed the kitchen tap",
        "I booked the dentist appointment, then cancelled it",
        "I set up the new router and then had to unplug it",
    ],
)
def test_a_subject_carries_on_and_a_deed_can_be_undone(message):
    assert not Case(message, frozenset(), sets()["tuning"][0].board).closed()


def test_what_the_owner_said_is_private_evidence(vault, git):
    vault.tasks.add("Pay the invoice")
    done = vault.tasks.did("Hello there. I paid the invoice with Aunt Vi's money", room="kitchen")
    assert [(task.id, task.state, task.changed_by) for task in done.closed] == [
        ("T-01", "done", "kitchen")
    ]
    assert vault.tasks.show(1).log[-1] == "Said: I paid the invoice with Aunt Vi's money #private"
    assert "Aunt" not in str(vault.tasks.show(1, audience="shared"))
    assert vault.search("Aunt", audience="shared") == []
    assert git(vault.root, "log", "-1", "--format=%s") == "task: T-01 open -> done\n"
    assert vault.tasks.set(1, state="open", room="family").state == "open"


def test_a_shared_room_closes_only_what_it_sees(vault):
    vault.tasks.add("Pay the invoice")
    vault.tasks.add("Book the scan", private=True)
    said = vault.tasks.did("I paid the invoice and booked the scan", room="family")
    assert (ids(said.closed), said.suggested) == (["T-01"], [])
    assert vault.tasks.show(1, room="family").log[-1].startswith("Said: I paid")


def test_evidence_is_inert_and_masked(vault):
    vault.tasks.add("Pay the invoice")
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    said = f"I paid the invoice, see ${{x}} [by: y] #conflict <!-- ` {token}"
    assert vault.tasks.did(said).closed
    text = read(vault, "Tasks/T-01.md")
    assert token not in text and "${" not in text
    assert "Said" not in str(vault.tasks.show(1, audience="shared"))
    assert reported(vault, "conflict") == []


@pytest.mark.parametrize("waiting", [{}, {"owner": "me"}])
def test_it_is_handed_back_once(vault, at, waiting):
    vault.tasks.add("Sign the lease", owner="kitchen")
    vault.tasks.set(1, state="waiting", action="Sign the lease", needs="A pen", **waiting)
    (task,) = vault.tasks.did("I signed the lease").closed
    assert (task.state, task.owner, task.action, task.needs) == ("open", "kitchen", None, None)
    before = head(vault)
    at("11:00")
    assert vault.tasks.did("I signed the lease").closed == []
    assert vault.tasks.did("I signed the lease", said_on=moment(10)).closed == []
    assert head(vault) == before
    vault.tasks.set(1, state="waiting", action="Sign the lease")
    assert vault.tasks.did("I signed the lease", said_on=moment(10, 30)).closed == []
    assert ids(vault.tasks.did("I signed the lease").closed) == ["T-01"]


def test_two_matches_close_nothing_then_or_later(vault, at):
    vault.tasks.add("Pay the gas bill")
    vault.tasks.add("Pay the water bill")
    said = vault.tasks.did("I paid the bill")
    assert (said.closed, ids(said.suggested)) == ([], ["T-01", "T-02"])
    at("11:00")
    vault.tasks.set(1, state="done")
    assert vault.tasks.did("I paid the bill", said_on=moment(10)).closed == []
    at("09:00", day=25)
    assert ids(vault.tasks.did("I paid the bill").closed) == ["T-02"]


def test_a_replay_spares_a_task_made_or_reopened_since(vault, at):
    vault.tasks.add("Water the plants")
    at("10:05")
    assert vault.tasks.did("I watered the plants").closed
    vault.tasks.set(1, state="open")
    at("10:06")
    vault.tasks.add("Feed the cat")
    for sentence in ("I watered the plants", "I fed the cat", "T-2 is done"):
        replayed = vault.tasks.did(sentence, said_on=moment(10, 5))
        assert (replayed.closed, replayed.suggested) == ([], [])
    assert ids(vault.tasks.did("I watered the plants and fed the cat").closed) == ["T-01", "T-02"]


def test_a_replay_spares_what_a_hand_made_or_reopened_since(vault, at, save):
    note = vault.root / vault.tasks.add("Water the plants").path
    vault.tasks.set(1, state="done")
    note.write_text(note.read_text().replace("state: done", "state: open"))
    save(vault.root, {"Tasks/Feed the cat.md": "---\ntype: task\n---\n"})
    for file in (vault.root / "Tasks").iterdir():
        os.utime(file, (moment(11).timestamp(),) * 2)
    at("12:00")
    sentence = "I watered the plants and fed the cat"
    assert vault.tasks.did(sentence, said_on=moment(10, 30)).closed == []
    assert ids(vault.tasks.did(sentence, said_on=moment(11, 30)).closed) == ["T-01", "T-02"]


def test_a_chore_that_comes_again_is_closed_again(vault, at):
    for time, id in (("10:00", "T-01"), ("18:00", "T-02")):
        at(time)
        vault.tasks.add("Feed the cat")
        assert ids(vault.tasks.did("fed the cat").closed) == [id]


def test_did_it_alone_only_suggests(vault):
    vault.tasks.add("Sweep")
    vault.tasks.add("Passport", state="waiting", action="Sign the form")
    said = vault.tasks.did("I did it")
    assert (said.closed, ids(said.suggested)) == ([], ["T-02"])


def test_observe_hears_only_the_owner(vault):
    vault.tasks.add("Pay the invoice")
    assert vault.observe("I paid the invoice", speaker="Maya").tasks.closed == []
    assert vault.observe("Any news?", reply="I paid the invoice").tasks.closed == []
    assert ids(vault.observe("I paid the invoice").tasks.closed) == ["T-01"]


_WORDS = """I we did got done finished have is was not but and , : ? ( ) - 's take care of up the
    it T-1 T-2 paid bill sent to read managed then " ✅ é 菜 didn't by
""".split()


@settings(max_examples=300)
@given(*[st.lists(st.sampled_from(_WORDS), max_size=9).map(" ".join)] * 2)
def test_any_words_can_be_heard_and_a_plan_closes_nothing(message, title):
    board = (Task("T-01", "u1", title, "open", "me", ""),)
    assert Case(message, frozenset(), board).closed() <= {"T-01"}
    assert not Case(
        f"If all goes well, {message}".replace("?", "").replace("✅", ""), frozenset(), board
    ).closed()


def test_a_hedged_deed_is_only_suggested_and_a_hedged_plan_or_denial_is_nothing(vault):
    vault.tasks.add("Pay the water bill")
    deeds = [
        "I think I paid the water bill",
        "I guess the water bill is paid",
        "Pretty sure I paid the water bill",
        "I probably paid the water bill",
        "Maybe I already paid the water bill",
        "I think T-1 is done",
        "I paid half of the water bill",
        "I paid the water bill but the card was declined",
    ]
    others = [
        f"I think {who} the water bill" for who in ("I'll pay", "I haven't paid", "Maya paid")
    ]
    for sentence in deeds + others:
        said = vault.tasks.did(sentence)
        assert (said.closed, ids(said.suggested)) == ([], ["T-01"] * (sentence in deeds)), sentence
