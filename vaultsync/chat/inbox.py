"""`vault.messages`: files messages from the bot, which may hand the same one over twice."""

import datetime
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from filelock import FileLock

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.memory.journal import recordings
from vaultsync.memory.journal.journal_note import JournalPage, entry_body, page_for
from vaultsync.memory.remember.file_by_kind import file_sentence
from vaultsync.net import llm
from vaultsync.notes.daily import daily_path, without_collected_mark
from vaultsync.notes.inert import display_text
from vaultsync.session.call import Call, Session
from vaultsync.settings.device import load_device
from vaultsync.store.files import readable_text
from vaultsync.store.writes.transaction import Edit, commit_pending

Place = Literal["log", "journal", "wins"]
_MOST_REMEMBERED = 200
# A reply quotes the check-in, so the bot needs no record of it and may run on another device.
_HEADING = re.compile(r"Check-in: (.+), (\d{4}-\d\d-\d\d)\n")


@dataclass(frozen=True)
class _Intent:
    """Saved before a write, so that a crash can be told from success.

    The note held `item` as often as `before`. Once the write is over, only the `path` is kept.
    """

    path: str
    item: str = ""
    before: int = 0


class Messages:
    """A message is dated by when it was `sent`. One with the `id` of a recent one counts once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._file = session.repo.state_dir / "messages.json"

    def keep(
        self,
        id: str,
        text: str,
        sent: datetime.datetime,
        place: Place = "log",
        *,
        day: datetime.date | None = None,
        audience: str = "owner",
    ) -> str:
        """Files a message and returns its note's path. `day` is the day it is about, if another."""
        with self._session.call(audience) as call:
            page = _page(call, sent, day)
            if place != "journal":
                filing = file_sentence(call, text, "event", page.day)
                filing = replace(filing, section="Wins") if place == "wins" else filing
                filing = filing.as_private() if call.source_is_private else filing
                item = f"- {page.day}: {filing.text}"
                return self._write_once(
                    call, id, filing.path, item, filing.add_to, f"log: {page.day}"
                )
            if not call.audience.is_owner:
                raise VaultError("The journal is private. Write to it as the owner.")
            body = entry_body(call, text)
            item = page.item(body)
            return self._write_once(
                call, id, page.path, item, lambda note: page.with_item(note, body), "journal: add"
            )

    def keep_recording(self, id: str, audio: bytes, ending: str, sent: datetime.datetime) -> str:
        """Leaves a recording in the journal for `journal transcribe`. Returns the note's path."""
        with self._session.call() as call:
            page = _page(call, sent, None)
            path = recordings.audio_path(page, Path(f"audio{ending}"), audio)
            recordings.keep(self._session.repo, call.settings, page, path, audio)

            def edit(note: str) -> str:
                return recordings.with_pointer(note, page, path)

            return self._write_once(call, id, page.path, f"[[{path}", edit, "journal: keep")

    def kept(self, id: str) -> str | None:
        """Returns the path of the note that has this message already, or None."""
        with self._session.call() as call:
            return self._path_of(call, id)

    def transcript(self, audio: bytes, ending: str) -> str:
        """Transcribes a recording. `ending` is its file name's, such as `.ogg`."""
        with os_errors_explained(), tempfile.NamedTemporaryFile(suffix=ending) as file:
            file.write(audio)
            file.flush()
            return llm.transcribe(load_device().transcription, Path(file.name))

    def day_of_wins(self, message: str) -> datetime.date | None:
        """If `message` is a check-in whose reply goes under Wins, returns its day."""
        checkins, heading = self._session.settings().checkins, _HEADING.match(message)
        if heading and any(checkin.wins and checkin.name == heading[1] for checkin in checkins):
            with suppress(ValueError):
                return datetime.date.fromisoformat(heading[2])
        return None

    def today(self, audience: str = "owner") -> tuple[datetime.date, dict[str, list[str]]]:
        """Returns today's date, and the entries of its note by heading, as plain text."""
        with self._session.call(audience) as call:
            day = call.now.date()
            file = self._session.note_cache.at(daily_path(day, call.settings))
            if not (file and file.is_for(call.audience)):
                return day, {}
            sections: dict[str, list[str]] = {}
            for entry in file.entries(call.audience):
                if entry.kind not in ("heading", "field"):
                    words = display_text(without_collected_mark(entry.text)).removeprefix(
                        f"{day}: "
                    )
                    sections.setdefault(" / ".join(entry.headings[1:]), []).append(words)
            return day, sections

    def _write_once(
        self, call: Call, id: str, path: str, item: str, edit: Edit, subject: str
    ) -> str:
        with FileLock(self._file.with_suffix(".lock")):
            if earlier := self._path_of(call, id):
                path = earlier
            else:
                self._save_intent(id, _Intent(path, item, self._count(path, item)))
                try:
                    call.write({path: edit}, subject)
                except VaultError:
                    # The intent holds the text, and what a rule has refused may be a secret.
                    if not self._path_of(call, id):
                        self._save_intent(id, None)
                    raise
            self._save_intent(id, _Intent(path))
        return path

    def _path_of(self, call: Call, id: str) -> str | None:
        if not (intent := self._intents().get(id)):
            return None
        if not intent.item:
            return intent.path
        commit_pending(self._session.repo, call.settings)
        return intent.path if self._count(intent.path, intent.item) > intent.before else None

    def _count(self, path: str, item: str) -> int:
        return (readable_text(self._session.repo.root, path) or "").count(item)

    def _intents(self) -> dict[str, _Intent]:
        return read_state(
            self._file, lambda stored: {id: _Intent(**fields) for id, fields in stored.items()}, {}
        )

    def _save_intent(self, id: str, intent: _Intent | None) -> None:
        recent = [*{**self._intents(), id: intent}.items()][-_MOST_REMEMBERED:]
        write_state(self._file, {key: vars(kept) for key, kept in recent if kept})


def _page(call: Call, sent: datetime.datetime, day: datetime.date | None) -> JournalPage:
    sent = sent.astimezone(call.settings.timezone)
    return page_for(call.settings.layout, day or sent.date(), sent)
