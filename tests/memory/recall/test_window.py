"""The last messages of a conversation, with which a follow-up is read."""

import pytest

from tests.vault_helpers import places_with
from vaultsync import Vault
from vaultsync.memory.recall.window import Windows

FOLLOW_UP = "and where does she live?"


@pytest.mark.parametrize(
    ("earlier", "message", "found"),
    [
        (["what does Maya do?"], FOLLOW_UP, "Utrecht"),
        (["what does Maya do?", "thanks!"], FOLLOW_UP, "Utrecht"),
        (["what does Maya do?", "is Tom around?"], "where does he live?", "Leeds"),
        (["where does Maya live?"], "and Tom?", "Leeds"),
        (["who repaired the dishwasher?"], "when does its warranty end?", "June"),
        (["was the dishwasher repaired?"], "who did that?", "Okafor"),
    ],
)
def test_a_follow_up_is_read_with_what_came_before(with_notes, earlier, message, found):
    for said in earlier:
        with_notes.recall(said, conversation="c")
    assert found in with_notes.recall(message, conversation="c").memories[0].text


@pytest.mark.parametrize(
    "message",
    ["thanks!", "ok, that works", "haha, is that so?", "how are you?", "how's it going?", "got it"],
)
def test_small_talk_stays_silent(with_notes, message):
    with_notes.observe("who repaired the dishwasher?", "Okafor did.", conversation="c")
    assert with_notes.recall(message, conversation="c").text == ""


def test_a_window_is_of_one_conversation_audience_and_process(with_notes):
    with_notes.observe("is Maya in zanzibar?", "Who knows.", conversation="c")
    with Vault(with_notes.root) as other:
        assert other.recall(FOLLOW_UP, conversation="c").entities == []
    assert with_notes.recall(FOLLOW_UP, conversation="d").entities == []
    assert with_notes.recall(FOLLOW_UP, "shared", conversation="c").entities == []
    assert with_notes.recall(FOLLOW_UP, conversation="c").entities
    with_notes.sync()
    assert places_with(with_notes, "zanzibar") == []
    assert with_notes.end_conversation("c")
    assert with_notes.recall(FOLLOW_UP, conversation="c").entities == []


def test_it_keeps_six_messages_once_each_under_their_speakers(vault):
    for number in range(4):
        vault.recall(f"question {number}", conversation="c")
        vault.observe(f"question {number}", f"reply {number}", conversation="c", speaker="Tom")
    lines = vault.context("", conversation="c").text.split("\n")[3:-1]
    said = [("question", "Tom"), ("reply", "assistant")]
    assert lines == [f"- {what} {n} ({who})" for n in (1, 2, 3) for what, who in said]


def test_silence_ends_a_conversation():
    now = [0]
    windows = Windows(lambda: now[0])
    windows.of("c", "owner").add("owner", "hello")
    now[0] = 5 * 3600
    assert windows.of("c", "owner").messages
    now[0] = 11 * 3600 + 1
    assert not windows.of("c", "owner").messages


def test_a_recall_counts_once_in_a_conversation(vault):
    vault.facts.add("Atlas deploys from main")
    for conversation in "aaab":
        vault.context("where does Atlas deploy from?", conversation=conversation)
    assert vault.facts.list()[0].references == 2
