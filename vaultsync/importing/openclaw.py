"""Reads OpenClaw's sessions, from an agent's database or from the older JSON Lines.

OpenClaw writes in the user's name for strangers, for timers and for itself. As with its hook, only
what the owner said is kept, and the replies to that.
"""

import re
import sqlite3
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import zstandard

from vaultsync.chat.participants import (
    LOCAL,
    Chat,
    Participant,
    ParticipantSettings,
    Sender,
    load_participant_settings,
    participant_of,
)
from vaultsync.chat.projects import repository_of
from vaultsync.chat.transcripts.records import Record, object_at, read_only, record_from, text_at
from vaultsync.disk.state_files import bytes_or_empty
from vaultsync.importing.input_files import Source
from vaultsync.importing.messages import (
    ASSISTANT,
    PERSON,
    UNKNOWN_ROLE,
    Message,
    Reading,
    Skipped,
    UnreadableError,
    content_text,
    conversation_of,
    mark_of,
    required_time,
)

_HOST = "openclaw"
_UNATTENDED = re.compile(r"^(?:agent:[^:]+:)?(?:subagent|cron|hook|acp):|:incognito-[^:]+$", re.I)
_CHAT_IN_A_KEY = re.compile(r"agent:[^:]+:([^:]+):(?:[^:]+:)?(direct|dm|group|channel):([^:]+)")
_OWN_SCREENS = ("webchat", "cli", "tui", "openclaw-control-ui", "openclaw-tui", "gateway-client")
_NOT_SPEECH = ("toolResult", "system", "custom", "bashExecution", "compactionSummary")
_NOT_A_PERSON = Skipped("of scheduled runs, sub-agents and incognito chats")
_NOT_THE_OWNER = "of a sender who is not known to be you"
_LARGEST_EVENT = 2**26
_opened = partial(
    read_only,
    kind="a database of sessions",
    remedy="Stop the program that writes it, and try again.",
)

_FOR_THE_MODEL = re.compile(
    r"<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)|"
    r"<(active_memory_plugin|relevant-memories|memory(?:-context)?)>.*?</\1>|"
    r"^\[Chat messages since your last reply.*?^\[Current message[^\]\n]*\]|"
    r"^\[(?:Replying to|Quoting) .*?^\[/(?:Replying|Quoting)\]",
    re.S | re.M,
)
# A heading, and then fenced JSON or the lines up to a blank one.
_BLOCK = re.compile(
    r"^(?P<heading>[^\n]{0,200}(?:⟦openclaw:ctx⟧|\([^()\n]{0,40}untrusted[^()\n]{0,80}\):))[ \t]*\n"
    r"(?:```json\n(?P<json>.*?)\n```|.*?(?=\n\n|\Z))",
    re.S | re.M,
)
_ADDED_LINE = re.compile(
    r"^(?:System(?: \(untrusted\))?: \[\d{4}-|\[(?:media attached|message_id:|from:)|"
    r"To send an image back, prefer).*",
    re.M,
)
# [Mon 2026-03-09 14:54 UTC], or in older sessions [Telegram Sam id:123 2026-01-30 10:00 UTC]
_STAMP = re.compile(r"\[([^\[\]\n]{0,200})\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\[\]\n]{0,30}\]\s*")
_STAMPED_SENDER = re.compile(r"(\w+) (?:.*\bid:(\S+)|(\+\d+|\S+@g\.us))")
_NOTICES = (
    "[cron:",
    "[Subagent Context]",
    "[System Message]",
    "[OpenClaw heartbeat",
    "Read HEARTBEAT.md",
    "Pre-compaction memory flush",
    "A new session was started via",
    "A scheduled reminder has been triggered",
    "GatewayRestart:",
)
_IN_A_REPLY = re.compile(
    r"\[\[\s*(?:reply_to|audio_as_voice)[^\]]*\]\]|</?final>|<think>.*?</think>|"
    r"^(?:NO_REPLY|HEARTBEAT_OK)$",
    re.S | re.M,
)


@dataclass(frozen=True)
class _Envelope:
    """`text` is what the sender wrote. If it `is_notice`, OpenClaw itself did."""

    text: str
    platform: str
    chat: str
    sender: str
    is_group: bool
    is_notice: bool


def _unwrapped(message: str) -> _Envelope:
    """Takes off what OpenClaw puts around a message for its model, and reads the sender there."""
    text = _FOR_THE_MODEL.sub("", message)
    # The first of each kind counts, since a sender may type another.
    blocks = [(block["heading"], record_from(block["json"])) for block in _BLOCK.finditer(text)]
    info = next((fields for heading, fields in blocks if "Conversation info" in heading), {})
    named = next((fields for heading, fields in blocks if "Sender" in heading), {})
    text = _ADDED_LINE.sub("", _BLOCK.sub("", text)).strip()
    prefix, _, chat = _field(info, "chat_id").rpartition(":")
    platform = _field(info, "channel", "provider") or prefix.partition(":")[0]
    platform = "" if platform in ("channel", "user", "group", "chat") else platform
    sender = _field(object_at(info, "sender") or named, "id", "e164") or _field(info, "sender_id")
    sender = sender or _field(info, "sender") or _field(named, "label", "name")
    is_group = any(map(info.get, ("is_group_chat", "group_subject", "group_channel")))
    if stamp := _STAMP.match(text):
        text = text[stamp.end() :]
        if older := _STAMPED_SENDER.match(stamp[1]):
            platform, chat = older[1].lower(), older[2] or older[3]
            is_group = is_group or chat.startswith("-") or chat.endswith("@g.us")
            sender = sender or ("" if is_group else chat)
    return _Envelope(text, platform, chat, sender, is_group, text.startswith(_NOTICES))


def _field(record: Record, *keys: str) -> str:
    return next((str(record[key]) for key in keys if isinstance(record.get(key), str | int)), "")


class _Session:
    """Reads one session's events in order. Its `key` is OpenClaw's name for the chat."""

    def __init__(self, id: str, key: str, channel: str, settings: ParticipantSettings) -> None:
        self._id, self._key, self._channel, self._settings = id, key, channel, settings
        self._folder = ""
        self._chats: tuple[str, ...] = ()
        # Why the last message, and so each reply to it, is passed over.
        self._skipped: Skipped | None = _NOT_A_PERSON if _UNATTENDED.search(key) else None

    def read(self, event: Record) -> Reading:
        if event.get("type") == "session":
            self._id, self._folder = text_at(event, "id") or self._id, _project_folder(event)
        message = object_at(event, "message") if event.get("type") == "message" else {}
        # The gateway also writes down what it has delivered, and its answers to commands.
        is_from_gateway = message.get("model") in ("delivery-mirror", "gateway-injected")
        role = text_at(message, "role")
        if message and role not in (PERSON, ASSISTANT, *_NOT_SPEECH):
            yield UNKNOWN_ROLE
        if role not in (PERSON, ASSISTANT) or is_from_gateway:
            return
        text = content_text(message.get("content"))
        if role == PERSON:
            text = self._question(message, _unwrapped(text))
        else:
            text = _IN_A_REPLY.sub("", text).strip()
        if self._skipped and (text or role == PERSON):
            yield self._skipped
        elif text:
            time = required_time(event.get("timestamp") or message.get("timestamp"))
            # An event's id is short, and a fork of the session has it too.
            mark = f"{text_at(event, 'id')}/{mark_of(time)}"
            conversation = conversation_of(_HOST, self._id)
            yield Message(
                *(role, text, time, mark, f"OpenClaw {conversation}".strip(), _HOST),
                *(bool(event.get("id")), conversation, self._folder, self._chats),
            )

    def _question(self, message: Record, envelope: _Envelope) -> str:
        origin = text_at(message, "provenance", "kind")
        if (
            _UNATTENDED.search(self._key)
            or envelope.is_notice
            or origin not in ("", "external_user")
        ):
            self._skipped = _NOT_A_PERSON
            return ""
        sender, platform, id = self._sender(message, envelope)
        self._chats, self._skipped = (sender.chat, sender.room), None
        if not sender.is_owner:
            remedy = f' (if {id} is, add `conversations: {{owners: ["{platform}:{id}"]}}` to '
            remedy += "this device's settings)"
            self._skipped = Skipped(_NOT_THE_OWNER + remedy * bool(id and sender.is_alone))
        return envelope.text

    def _sender(self, message: Record, envelope: _Envelope) -> tuple[Participant, str, str]:
        """Also returns the platform, and the sender's id on it."""
        marks, in_key = object_at(message, "__openclaw"), _CHAT_IN_A_KEY.match(self._key)
        platform, kind, chat = in_key.groups() if in_key else ("", "", "")
        is_group = envelope.is_group or kind in ("group", "channel")
        id = text_at(marks, "senderId") or envelope.sender or ("" if is_group else chat)
        # An older envelope has the sender's id alone.
        owners = (owner.partition(":") for owner in self._settings.conversations.owners)
        listed = next((name for name, _, owner in owners if owner == id), "")
        platform = envelope.platform or platform or (id and (self._channel or listed))
        if not is_group and (not id or id in _OWN_SCREENS or platform in _OWN_SCREENS):
            platform, id = LOCAL, ""
        is_owner = marks.get("senderIsOwner")
        platform = platform or "PLATFORM"
        participant = participant_of(
            {
                "host": _HOST,
                "session": self._id,
                "chat": Chat(platform=platform, id=chat or envelope.chat, group=is_group),
                "sender": Sender(id=id, owner=is_owner if isinstance(is_owner, bool) else None),
            },
            self._settings,
        )
        return participant, platform, id


def _project_folder(header: Record) -> str:
    """An agent's workspace is kept in git, but what is said there is chat."""
    top = repository_of(folder := text_at(header, "cwd"))
    is_workspace = top and ((top / "SOUL.md").exists() or top.parent.name.startswith(".openclaw"))
    return folder if top and not is_workspace else ""


def read(source: Source) -> Reading:
    settings = load_participant_settings()
    if is_its_database(source):
        return _read_database(source, settings)
    id = source.file_name.partition(".")[0]
    listed = _listed_sessions(bytes_or_empty(Path(source.name).with_name("sessions.json")))
    key, channel = listed.get(id.partition("-topic-")[0], ("", ""))
    return source.read_records(_Session(id, key, channel, settings).read)


@lru_cache(maxsize=1)
def _listed_sessions(index: bytes) -> dict[str, tuple[str, str]]:
    """The key and the channel of each session that `sessions.json` still lists."""
    entries = record_from(index).items()
    return {text_at(one, "sessionId"): (key, text_at(one, "lastChannel")) for key, one in entries}


def is_its_database(source: Source) -> bool:
    if not (source.path and source.is_database):
        return False
    with _opened(source.path) as database:
        return "transcript_events" in _tables(database)


def _read_database(source: Source, settings: ParticipantSettings) -> Reading:
    with _opened(Path(source.name)) as database:
        windows = {}
        if "session_windows" in _tables(database):
            rows = map(dict, database.execute("SELECT * FROM session_windows"))
            windows = {row["session_id"]: (row["session_key"], row.get("channel")) for row in rows}
        query = "SELECT DISTINCT session_id FROM transcript_events"
        for number, (id,) in enumerate(ids := database.execute(query).fetchall()):
            source.done = source.size * number // len(ids)
            key, channel = windows.get(id, ("", ""))
            session = _Session(id, key or "", channel or "", settings)
            query = "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq"
            for row in map(dict, database.execute(query, [id])):
                try:
                    yield from session.read({"timestamp": row.get("created_at")} | _event_in(row))
                except UnreadableError as error:
                    cause = f"Event {row['seq']} of the session {id}: {error.cause}"
                    yield UnreadableError(cause, "Run `openclaw doctor`.")


def _event_in(row: Record) -> Record:
    stored = row.get("event_json")
    if packed := row.get("event_zstd"):
        try:
            stored = zstandard.decompress(packed, _LARGEST_EVENT)
        except zstandard.ZstdError:
            stored = None
    if not (event := record_from(stored)) and row.get("message_role") in (PERSON, ASSISTANT, None):
        raise UnreadableError("It is damaged, or stored in a way that is not known.", "")
    return event


def _tables(database: sqlite3.Connection) -> set[str]:
    return {row[0] for row in database.execute("SELECT name FROM sqlite_master")}
