"""`vault.journal`: private entries, typed or spoken."""

import datetime
import os
from dataclasses import dataclass
from pathlib import Path

from vaultsync.errors import Problem, VaultError
from vaultsync.memory.journal import recordings
from vaultsync.memory.journal.journal_note import Page, entry_body, line_of, page_for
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
    """`problems` has one for each recording that still waits."""

    written: list[Written]
    problems: list[Problem]


class Journal(Api):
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
            today = call.now.date()
            day = today if date is None else single_day(date, today)
            page = page_for(call.settings.layout, day, call.now)
        if audio is not None:
            return self._add_audio(page, Path(audio))
        body = entry_body(text or "")
        return self._write(page.path, lambda note: page.with_item(note, body), body, "add")

    def transcribe(self, audience: str = "owner") -> Transcribed:
        """Tries each kept recording again, and puts its words on the line that points to it."""
        with self._session.call(audience) as call:
            _require_owner(call)
            waiting = recordings.waiting(self._session.repo.root, call.settings)
        done = Transcribed([], [])
        for recording in waiting:
            try:
                done.written.append(self._fill_in(recording))
            except VaultError as error:
                done.problems.append(recording.problem(str(error)))
        return done

    def _add_audio(self, page: Page, file: Path) -> Written:
        audio = recordings.read_audio(file)
        path = recordings.audio_path(page, file, audio)
        try:
            body = _heard_in(file)

            def edit(note: str) -> str:
                filled = recordings.with_transcript(note, path, body)
                return page.with_item(note, body) if filled == note else filled

            return self._write(page.path, edit, body, "add")
        # A rule may refuse the transcript, too.
        except VaultError as error:
            with self._session.call() as call:
                recordings.keep(self._session.repo, call.settings, page, path, audio)
            written = self._write(
                page.path,
                lambda note: recordings.with_pointer(note, page, path),
                f"[[{path}",
                "keep",
            )
            kept = f"The audio is kept as {path}, and {written.path}:{written.line} points to it."
            raise UntranscribedError(f"{error}\n{kept} {recordings.RETRY}", written) from None

    def _fill_in(self, recording: recordings.Recording) -> Written:
        audio = recording.audio
        body = _heard_in(recordings.kept_file(self._session.repo.root, audio))
        return self._write(
            recording.path,
            lambda note: recordings.with_transcript(note, audio, body),
            body,
            "transcribe",
        )

    def _write(self, path: str, edit: Edit, body: str, verb: str) -> Written:
        with self._session.call() as call:
            saved = call.write({path: edit}, f"journal: {verb}")
            line = line_of(readable_text(self._session.repo.root, path) or "", body)
            return Written(path, line, "journal", path in saved.lines, saved.held)


def _require_owner(call: Call) -> None:
    if not call.audience.is_owner:
        raise VaultError("The journal is private. Write to it as the owner.")


def _heard_in(file: Path) -> str:
    """This may take minutes, so no lock is held."""
    return entry_body(llm.transcribe(load_device().transcription, file))
