"""Reads the sessions of coding assistants, with the readers that their hooks use."""

import re
from collections.abc import Iterable
from datetime import date

from vaultsync.chat.transcripts import claude, codex, opencode, stored_transcripts
from vaultsync.chat.transcripts.records import Record, Transcript, TranscriptMessage, text_at
from vaultsync.errors import VaultError
from vaultsync.importing.input_files import Source
from vaultsync.importing.messages import (
    Message,
    Reading,
    conversation_of,
    mark_of,
    required_time,
)

NAMES = {"claude": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI", "opencode": "OpenCode"}


def read(host: str, source: Source) -> Reading:
    return source.read_records(_claude_message) if host == "claude" else _sessions(host, source)


def _claude_message(record: Record) -> Reading:
    """Each line names its own session and folder, so the file need not be in memory."""
    if said := claude.message_in(record):
        time = required_time(said.time or record.get("timestamp"))
        yield _message("claude", text_at(record, "sessionId"), text_at(record, "cwd"), said, time)


def _sessions(host: str, source: Source) -> Reading:
    if ".jsonl" in source.file_name:
        # The hosts' readers pass over a broken line in silence, so this pass names them.
        yield from source.read_records(lambda _: iter(()))
    database = source.path if host == "opencode" and source.is_database else None
    total = opencode.session_count(database) if database else 0
    for number, transcript in enumerate(_transcripts(host, source)):
        source.done = source.size * number // (total or 1)
        time = next((said.time for said in transcript.messages if said.time), source.modified)
        for said in transcript.messages:
            time = said.time or time
            yield _message(host, transcript.session, said.folder, said, time)


def _transcripts(host: str, source: Source) -> Iterable[Transcript]:
    if host == "codex":
        # Codex compresses its older sessions, which a source unpacks as it reads.
        return [codex.read_session(record for _, record in source.records() if record)]
    if not source.path:
        raise VaultError(f"{source.name} cannot be read from a zip or a pipe. Save it as a file.")
    return stored_transcripts(host, source.path)


def _message(host: str, session: str, folder: str, said: TranscriptMessage, time: date) -> Message:
    conversation = conversation_of(host, session)
    # The other hosts' ids start with the time, so many of them start alike.
    name = re.sub(r"[^A-Za-z0-9]", "", session)[:8] if host == "claude" else conversation
    topic, mark = f"{NAMES[host]} {name}".strip(), said.uuid or mark_of(time)
    return Message(
        said.role, said.text, time, mark, topic, host, bool(said.uuid), conversation, folder
    )
