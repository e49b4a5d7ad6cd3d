"""Where a conversation takes place, who speaks, and which words of a message are theirs."""

import os
import re
from collections.abc import Mapping
from typing import Any

_LOCAL = ("cli", "tui", "desktop", "acp")
_GROUPS = ("group", "channel", "thread", "forum")

# Hermes gives these the role of the user: its own notices, and files with no mark at their end.
_NOT_SAID = re.compile(
    r"\[(?:IMPORTANT:|System(?: note)?:|ASYNC DELEGATION|Background process |Continuing toward "
    r"|CONTEXT (?:COMPACTION|SUMMARY)|Session was just handed off|Content of )"
)
# Greedy, since what is quoted may itself hold the closing mark.
_PREFACE = re.compile(
    r"\[(?:Replying to|Triggering message id|The user (?:sent|attached)).*\](?:\n\n|\Z)", re.DOTALL
)
_ATTACHED = re.compile(r"\n\n--- (?:Attached Context|Context Warnings) ---\n")
_ANY_NAME = re.compile(r"^\[(?!(?:done|blocked|decision|[ x])\])[^\[\]\n]+\] ", re.IGNORECASE)
# A marker is one word, and a link is followed by its address.
_OTHER_NOTE = re.compile(r"\[[A-Za-z]+[ :](?![^\]\n]*\]\()")


def whereabouts(told: Mapping[str, Any], author: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The `chat` and `sender` of an event, from what Hermes tells a provider at its start.

    Up to 0.19 it builds a new provider when another person speaks in a session. Later it names
    each turn's `author`. It has no notion of an owner: that is for vaultsync's settings to say.
    """
    platform, chat, chat_name, user, user_name = (
        str(told.get(key) or "") or None
        for key in ("platform", "chat_id", "chat_name", "user_id", "user_name")
    )
    # Some builds call a cron job's context "primary" too.
    is_cron = "cron" in (platform, told.get("agent_context"))
    is_person = told.get("agent_context", "primary") == "primary" and not is_cron
    if author and any(author.values()):
        user, user_name = (str(author.get(key) or "") or None for key in ("id", "name"))
        # One who has no id must not pass for whoever opened the session.
        is_person = is_person and bool(user) and not author.get("is_bot")
    if platform in _LOCAL:
        if is_person and not (chat or user or _is_started_by_hermes()):
            return {
                "chat": {"platform": "cli", "id": None, "name": None, "group": False},
                "sender": {"id": None, "name": None, "owner": True},
            }
        # "cli" is also what Hermes says when it does not know.
        platform = None
    group = _is_group(platform, chat, told.get("chat_type"))
    return {
        "chat": {"platform": platform or "unknown", "id": chat, "name": chat_name, "group": group},
        # With an id, the settings would take a job for the owner who has scheduled it.
        "sender": {
            "id": user if is_person else None,
            "name": user_name,
            "owner": None if is_person else False,
        },
        "unattended": is_cron,
    }


def _is_started_by_hermes() -> bool:
    """A worker of its board, or a `hermes chat` run for another bot or for someone in a chat."""
    asked_from = os.environ.get("HERMES_SESSION_PLATFORM") or "cli"
    is_dispatched = bool(os.environ.keys() & {"HERMES_KANBAN_TASK", "HERMES_TURN_AUTHOR"})
    return is_dispatched or asked_from not in _LOCAL


def _is_group(platform: str | None, chat: str | None, chat_type: object) -> bool | None:
    if chat_type == "dm" and chat:
        # Hermes calls Slack's group messages "dm" too. Only those between two have a D id.
        return platform == "slack" and not chat.startswith("D")
    return True if chat_type in _GROUPS else None


def is_hosts(message: str) -> bool:
    return bool(_NOT_SAID.search(message))


def own_words(message: str, name: str | None, by_anyone: bool = False) -> str:
    """A message without what Hermes wrapped around it. Empty if the two cannot be told apart."""
    if is_hosts(message):
        return ""
    words = _ATTACHED.split(message)[0].rpartition("\n\n[New message]\n")[2]
    if preface := _PREFACE.match(words):
        words = words[preface.end() :]
    if name and words.startswith(f"[{name}] "):
        words = words.removeprefix(f"[{name}] ")
    elif by_anyone:
        words = _ANY_NAME.sub("", words)
    return "" if _OTHER_NOTE.match(words) else words.strip()


def text_of(content: object) -> str:
    """A message's content is text, or a list of parts of which some are."""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""
