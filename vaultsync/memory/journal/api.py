"""`vault.journal`: private entries, typed or spoken."""

import datetime
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from vaultsync.errors import Problem, VaultError
from vaultsync.memory.journal import recordings
from vaultsync.memory.journal.journal_note import JournalPage, entry_body, page_for
from vaultsync.memory.remember.file_by_kind import Written, single_day
from vaultsync.net import llm
from vaultsync.session.call import Api, Call
from vaultsync.settings.device import load_device
from vaultsync.store.files import readable_text
from vaultsync.store.writes.transaction import Edit


class UntranscribedError(VaultError):
    """The audio is safe in the journal folder, and `written` is the line that points to it."""

    def __init__(self, message: str, written: Written) -> None:
        super().__init__(message)
        self.written = written


@dataclass(frozen=True)
class Transcribed:
    """The entries that were `written`, and a problem for each recording that is still waiting."""

    written: list[Written]
    problems: list[Problem]


class Journal(Api):
    """Only the owner reads and writes the journal."""

    def add(
        self,
        text: str | None = None,
        *,
        audio: str | os.PathLike[str] | None = None,
        date: str | datetime.date | None = None,
        audience: str = "owner",
    ) -> Written:
        """Adds `text`, or what is said in the file `audio`, to the day's note in the journal.

        Audio that cannot be transcribed is kept there, and UntranscribedError is raised.
        """
        if (text is None) == (audio is None):
            raise VaultError("A journal entry is either text or an audio file. Give one of them.")
        with self._session.call(audience) as call:
            _require_owner(call)
            day = call.now.date() if date is None else single_day(date, call.now.date())
            page = page_for(call.settings.layout, day, call.now)
        if audio is not None:
            return self._add_audio(page, Path(audio))
        body = self._admitted(text or "")
        return self._write(page.path, lambda note: page.with_item(note, body), body, "add")

    def transcribe(self, audience: str = "owner") -> Transcribed:
        """Tries each kept recording again, and puts its words on the line that points to it."""
        with self._session.call(audience) as call:
            _require_owner(call)
            root = self._session.repo.root
            waiting = recordings.waiting(root, call.settings)
        result = Transcribed([], [])
        for recording in waiting:
            try:
                body = self._admitted(_transcript_of(recordings.kept_file(root, recording.audio)))
                edit = partial(recordings.with_transcript, audio=recording.audio, body=body)
                result.written.append(self._write(recording.path, edit, body, "transcribe"))
            except VaultError as error:
                result.problems.append(recording.problem(str(error)))
        return result

    def _add_audio(self, page: JournalPage, file: Path) -> Written:
        audio = recordings.read_audio(file)
        path = recordings.audio_path(page, file, audio)
        try:
            body = self._admitted(_transcript_of(file))

            def edit(note: str) -> str:
                filled = recordings.with_transcript(note, path, body)
                return page.with_item(note, body) if filled == note else filled

            return self._write(page.path, edit, body, "add")
        except VaultError as error:
            # Either the transcription failed, or a rule refused the transcript.
            with self._session.call() as call:
                recordings.keep(self._session.repo, call.settings, page, path, audio)
            add_pointer = partial(recordings.with_pointer, page=page, audio=path)
            written = self._write(page.path, add_pointer, f"[[{path}", "keep")
            kept = f"The audio is kept as {path}, and {written.path}:{written.line} points to it."
            raise UntranscribedError(f"{error}\n{kept} {recordings.RETRY}", written) from None

    def _admitted(self, text: str) -> str:
        with self._session.call() as call:
            return entry_body(call, text)

    def _write(self, path: str, edit: Edit, body: str, verb: str) -> Written:
        with self._session.call() as call:
            saved = call.write({path: edit}, f"journal: {verb}")
            note = readable_text(self._session.repo.root, path) or ""
            # The entry is the last one with this text.
            line = note.count("\n", 0, max(note.rfind(f": {body}"), 0)) + 1
            return Written(path, line, "journal", path in saved.lines, saved.held)


def _require_owner(call: Call) -> None:
    if not call.audience.is_owner:
        raise VaultError("The journal is private. Write to it as the owner.")


def _transcript_of(file: Path) -> str:
    """Call it outside a session call, since it may take minutes."""
    return llm.transcribe(load_device().transcription, file)
