"""Keeps audio that could not be transcribed, for a later try.

The only record of a waiting recording is its pointer: a journal line that links to the file and is
tagged #untranscribed.
"""

import hashlib
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from vaultsync.disk.atomic_write import overwrite
from vaultsync.errors import Problem, VaultError, os_errors_explained
from vaultsync.memory.journal.journal_note import JournalPage
from vaultsync.net.llm import AUDIO_TYPES
from vaultsync.privacy.audience import Audience
from vaultsync.settings.config import Settings
from vaultsync.store.files import note_texts, read_bytes, readable_text
from vaultsync.store.repository import Repository
from vaultsync.store.writes.vault_lock import vault_locked

AUDIO_BYTES = 50_000_000
TAG = "#untranscribed"
RETRY = "Run `vaultsync journal transcribe` to try again."

# Only a name of this form is ever uploaded, so an edited line cannot point at another file.
_WAITING = re.compile(
    r"(?P<link>\[\[(?:[^\[\]\n]*/)?(?P<name>\d{4}-\d\d-\d\d-[0-9a-f]{8}"
    rf"(?:{'|'.join(map(re.escape, AUDIO_TYPES))}))(?:\|[^\[\]\n]*)?\]\]) +{TAG}\b"
)


@dataclass(frozen=True)
class Recording:
    """`audio` is the file's path in the vault; `path` and `line` are where the journal names it."""

    audio: str
    path: str
    line: int

    def problem(self, cause: str) -> Problem:
        message = f"The recording {self.audio} is not transcribed."
        return Problem("journal", message, cause, self.path, self.line)


def read_audio(file: Path) -> bytes:
    if file.suffix.lower() not in AUDIO_TYPES:
        endings = ", ".join(AUDIO_TYPES)
        raise VaultError(f"{file} is not named like audio. Give a file that ends in {endings}.")
    with os_errors_explained():
        if not file.is_file():
            raise VaultError(f"There is no file {file}. Check the path.")
        if not 0 < (size := file.stat().st_size) <= AUDIO_BYTES:
            raise VaultError(
                f"{file} has {size:,} bytes, and a recording has from 1 to {AUDIO_BYTES:,}. "
                + ("Split or compress it." if size else "Record it again.")
            )
        return file.read_bytes()


def audio_path(page: JournalPage, file: Path, audio: bytes) -> str:
    """The name comes from the content, so audio that is added twice is stored once."""
    name = f"{page.day}-{hashlib.sha256(audio).hexdigest()[:8]}{file.suffix.lower()}"
    return f"{page.folder}/{name}"


def keep(repo: Repository, settings: Settings, page: JournalPage, path: str, audio: bytes) -> None:
    """Saves the audio in the journal folder, as `path`."""
    settings.require_known_format()
    with vault_locked(repo):
        # This refuses a journal folder that is a symbolic link.
        read_bytes(repo.root, page.path)
        overwrite(repo.root / path, audio)


def kept_file(root: Path, audio: str) -> Path:
    if (file := root / audio).is_symlink() or not file.is_file():
        raise VaultError(f"The file is missing here. Sync, or take {TAG} off that line.")
    return file


def with_pointer(note: str, page: JournalPage, audio: str) -> str:
    return note if _pointer(note, audio) else page.with_item(note, f"[[{audio}|Recording]] {TAG}")


def with_transcript(note: str, audio: str, body: str) -> str:
    """Puts the words on the pointer's line. The link stays, since the file may be the only copy."""
    if not (pointer := _pointer(note, audio)):
        return note
    return f"{note[: pointer.start()]}{body} {pointer['link']}{note[pointer.end() :]}"


def _pointer(note: str, audio: str) -> re.Match[str] | None:
    name = posixpath.basename(audio)
    return next((pointer for pointer in _WAITING.finditer(note) if pointer["name"] == name), None)


def waiting(root: Path, settings: Settings) -> list[Recording]:
    folder = settings.layout.journal
    tagged = sorted(f"{folder}/{name}" for name, text in note_texts(root / folder) if TAG in text)
    return [
        Recording(f"{folder}/{pointer['name']}", path, number)
        for path in tagged
        for number, line in enumerate((readable_text(root, path) or "").split("\n"), 1)
        for pointer in _WAITING.finditer(line)
    ]


def problems(repo: Repository, settings: Settings, audience: Audience) -> list[Problem]:
    """What `status` reports: a problem for each recording that is waiting."""
    remedy = f"{RETRY} Or type the entry there, and take {TAG} off the line."
    recordings = waiting(repo.root, settings) if audience.is_owner else []
    return [recording.problem(remedy) for recording in recordings]
