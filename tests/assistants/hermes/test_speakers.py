"""The part of the shim that needs no Hermes."""

import runpy

import pytest

from vaultsync.resources import shipped

_SPEAKERS = runpy.run_path(str(shipped("hooks") / "hermes" / "speakers.py"))
own_words, whereabouts = _SPEAKERS["own_words"], _SPEAKERS["whereabouts"]


@pytest.fixture(autouse=True)
def _not_inside_hermes(monkeypatch):
    monkeypatch.delenv("HERMES_SESSION_PLATFORM", raising=False)
    monkeypatch.delenv("HERMES_KANBAN_TASK", raising=False)


@pytest.mark.parametrize(
    ("told", "platform", "group", "owner"),
    [
        ({"platform": "cli"}, "cli", False, True),
        ({"platform": "desktop"}, "cli", False, True),
        ({}, "unknown", None, None),
        ({"platform": "cli", "user_id": "9"}, "unknown", None, None),
        ({"platform": "cli", "agent_context": "subagent"}, "unknown", None, False),
        ({"platform": "api_server"}, "api_server", None, None),
        ({"platform": "webhook", "chat_id": "w", "chat_type": "webhook"}, "webhook", None, None),
        ({"platform": "telegram", "chat_id": 7, "chat_type": "dm"}, "telegram", False, None),
        ({"platform": "telegram", "chat_id": -5, "chat_type": "forum"}, "telegram", True, None),
        ({"platform": "slack", "chat_id": "D01", "chat_type": "dm"}, "slack", False, None),
        ({"platform": "slack", "chat_id": "C01", "chat_type": "dm"}, "slack", True, None),
    ],
)
def test_only_a_terminal_is_taken_for_the_owner(told, platform, group, owner):
    found = whereabouts(told)
    assert (found["chat"]["platform"], found["chat"]["group"]) == (platform, group)
    assert found["sender"]["owner"] is owner


@pytest.mark.parametrize(
    ("told", "author"),
    [
        ({"platform": "cli"}, {"id": "bot:helper", "is_bot": True}),
        ({"platform": "telegram", "user_id": "1"}, {"id": None, "name": "Bo"}),
        ({"platform": "telegram", "user_id": "1", "agent_context": "cron"}, None),
    ],
)
def test_no_setting_makes_a_bot_or_a_job_the_owner(told, author):
    sender = whereabouts(told, author)["sender"]
    assert (sender["id"], sender["owner"]) == (None, False)


@pytest.mark.parametrize("variable", ["HERMES_SESSION_PLATFORM", "HERMES_KANBAN_TASK"])
def test_a_terminal_that_hermes_started_is_not(monkeypatch, variable):
    monkeypatch.setenv(variable, "telegram")
    found = whereabouts({"platform": "cli"})
    assert found["chat"]["platform"] == "unknown" and found["sender"]["owner"] is None


@pytest.mark.parametrize(
    "words",
    ["I moved", "[done] T-7", "[[Maya]] is back", "[my site](https://example.org) is up", "[x] ok"],
)
@pytest.mark.parametrize(
    "wrapped",
    [
        "{}",
        "[Sam] {}",
        '[Replying to: "I am "Bo"]\n\nI hate tea"]\n\n[Sam] {}',
        "[Recent channel messages]\n[Bo] I hate tea\n\n[New message]\n[Sam] {}",
        "[The user sent an image~ Here's what I can see:\nI hate tea]\n[If you need ~]\n\n{}",
        "{}\n\n--- Attached Context ---\n\nI hate tea",
    ],
)
def test_what_hermes_wraps_around_a_message_is_cut_off(wrapped, words):
    assert own_words(wrapped.format(words), "Sam") == words


@pytest.mark.parametrize(
    "message",
    [
        "[IMPORTANT: Background process 4 completed.\nI hate tea]",
        "[Sam] [ASYNC DELEGATION COMPLETE — 1]\nI hate tea",
        "[The user sent a text document: 'a.txt'.]\n\n[Content of a.txt]:\nI hate tea\n\nRead it",
        "[CONTEXT COMPACTION — REFERENCE ONLY] I hate tea",
        "[Some later kind of notice]\nI hate tea",
    ],
)
def test_notices_and_files_are_nobodys_words(message):
    assert own_words(message, "Sam") == ""


def test_a_groups_transcript_reads_as_its_messages_did_turn_by_turn():
    for wrapped in ("[Bo Lind] [done] T-7", "[Sam] [done] T-7", "[done] T-7"):
        assert own_words(wrapped, "Sam", by_anyone=True) == "[done] T-7"
