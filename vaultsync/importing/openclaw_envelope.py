"""Takes off what OpenClaw puts around a message for its model, and reads the sender from that."""

import re
from dataclasses import dataclass

from vaultsync.chat.transcripts.records import Record, object_at, record_from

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
class Envelope:
    """`text` is what the sender wrote. If it `is_notice`, OpenClaw itself did."""

    text: str
    platform: str
    chat: str
    sender: str
    is_group: bool
    is_notice: bool


def unwrapped(message: str) -> Envelope:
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
    return Envelope(text, platform, chat, sender, is_group, text.startswith(_NOTICES))


def _field(record: Record, *keys: str) -> str:
    return next((str(record[key]) for key in keys if isinstance(record.get(key), str | int)), "")


def reply_text(reply: str) -> str:
    return _IN_A_REPLY.sub("", reply).strip()
