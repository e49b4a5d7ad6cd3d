"""Finds the files to import, in a folder or a zip, and reads each as a stream."""

import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import ijson  # type: ignore[import-untyped]
import zstandard

from vaultsync.chat.transcripts.records import DATABASE_START, Record
from vaultsync.disk.decoding import bom_and_codec
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.importing.messages import Reading, UnreadableError
from vaultsync.notes.encoding import normalize_text

HERMES_FILES = ("MEMORY.md", "USER.md")
# Where each program keeps its transcripts. The other logs in its folder are none.
_HOMES = {
    "codex": ("sessions/**/rollout-*.jsonl*", "archived_sessions/**/rollout-*.jsonl*"),
    "gemini": ("tmp/*/chats/session-*.json*",),
    "openclaw": ("agents/*/agent/openclaw-agent.sqlite", "agents/*/sessions/*.jsonl*"),
    "opencode": ("opencode*.db",),
}
_EXPORTED = re.compile(r"(?:^|/)(?:(?:conversations|memories)[^/]*|memories/[^/]+)\.json$", re.I)
_PART_OF_AN_EXPORT = re.compile(r"(?:^|/)(?:conversations|memories)[^/]*\.zip$", re.I)
_TRANSCRIPT = re.compile(
    r"(?:(?<!\.trajectory)\.(?:jsonl|ndjson)(?:\.reset\.[^/]+|\.zst)?|"
    r"/chats/session-[^/]+\.json|/openclaw-agent\.sqlite|/opencode[^/]*\.db)$",
    re.I,
)
_HEAD_CHARACTERS = 65_536
_DEEPEST_ZIP = 2
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_BROKEN_ARCHIVE = (BadZipFile, zlib.error, EOFError, NotImplementedError, zstandard.ZstdError)
# The compiled parser gives up at half an emoji, which a text that was cut short may end in.
_JSON = ijson.get_backend("python")


@dataclass
class Source:
    """A file to import, of which `done` bytes are read. From a zip or a pipe it has no `path`."""

    name: str
    size: int
    modified: datetime
    open: Callable[[], Any]
    path: Path | None = None
    done: int = 0

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.name).name

    def head(self) -> str:
        with self._opened() as (text, _):
            return text.read(_HEAD_CHARACTERS)

    @property
    def is_database(self) -> bool:
        return self.head().startswith(DATABASE_START)

    def lines(self) -> Iterator[str]:
        with self._opened() as (text, stored):
            for line in text:
                self.done = stored.tell()
                yield normalize_text(line)

    def records(self) -> Iterator[tuple[int, Record | None]]:
        """Yields each line that is not blank, with its number. None stands for bad JSON."""
        for number, line in enumerate(self.lines(), 1):
            if line := line.strip().lstrip("\ufeff"):
                try:
                    record = json.loads(line, strict=False)
                except (ValueError, RecursionError):
                    record = None
                yield number, record if isinstance(record, dict) else None

    def read_records(self, read: Callable[[Record], Reading]) -> Reading:
        for number, record in self.records():
            try:
                if record is None:
                    raise UnreadableError(
                        "It is not a JSON object.", "Put one object on each line."
                    )
                yield from read(record)
            except UnreadableError as error:
                yield replace(error, line=number)

    def items(self) -> Iterator[Any]:
        """Yields the items of a JSON list one at a time, or else the one value in the file."""
        prefix = "item" if self.head().lstrip().startswith("[") else ""
        with self._opened() as (text, stored):
            as_utf8 = SimpleNamespace(read=lambda size: normalize_text(text.read(size)).encode())
            try:
                for item in _JSON.items(as_utf8, prefix):
                    self.done = stored.tell()
                    yield item
            except (ijson.JSONError, ValueError) as error:
                raise VaultError(
                    f"{self.name} is cut short or is not valid JSON ({str(error)[:80]}), so the "
                    "rest of it was not read. Download it again."
                ) from None

    @contextmanager
    def _opened(self) -> Iterator[tuple[IO[str], IO[bytes]]]:
        """Gives the text, and the bytes as they are stored, which tell how far it has been read."""
        with _damage_explained(self.name), self.open() as stored:
            stream: Any = io.BufferedReader(stored)
            if stream.peek(4).startswith(_ZSTANDARD):
                stream = io.BufferedReader(zstandard.open(stream, "rb"))
            bom, codec = bom_and_codec(stream.peek(4))
            stream.read(len(bom))
            errors = "surrogateescape" if codec == "utf-8" else "replace"
            with io.TextIOWrapper(stream, codec, errors) as text:
                yield text, stored


@contextmanager
def _damage_explained(name: str) -> Iterator[None]:
    try:
        with os_errors_explained():
            yield
    except _BROKEN_ARCHIVE as error:
        raise VaultError(f"{name} is damaged or cut short ({error}). Download it again.") from None


@contextmanager
def sources_in(place: Path, format: str | None) -> Iterator[list[Source]]:
    """The zips stay open within the block."""
    if not place.exists():
        raise VaultError(f"{place} does not exist. Give a file or a folder to import.")
    with ExitStack() as zips:
        sources = []
        for path in _files_in(place, format) if place.is_dir() else [place]:
            source = _source_at(path)
            sources += _members(source, zips) if _is_zip(source, path == place) else [source]
        if not sources:
            raise VaultError(
                f"{place} holds no export of ChatGPT or Claude.ai (conversations.json), no Hermes "
                "memories and no .jsonl file or database of transcripts. Give the zip as it was "
                "downloaded, a program's folder such as ~/.codex, or one file."
            )
        yield sources


def _source_at(path: Path) -> Source:
    status = path.stat()
    modified = datetime.fromtimestamp(status.st_mtime, UTC)
    if path.is_file():
        return Source(str(path), status.st_size, modified, lambda: path.open("rb"), path)
    # A pipe can be read only once.
    data = path.read_bytes()
    return Source(str(path), len(data), modified, partial(io.BytesIO, data))


def _files_in(folder: Path, format: str | None) -> list[Path]:
    for host, patterns in _HOMES.items():
        found = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
        if format in (None, host) and (files := list(filter(_is_wanted, found))):
            return files
    if format in (None, "hermes"):
        is_home = (folder / "memories").is_dir()
        if is_home or format or folder.resolve().name == "memories":
            paths = (folder / ("memories" * is_home) / name for name in HERMES_FILES)
            if (files := [path for path in paths if path.is_file()]) or format:
                return files
    return sorted(filter(_is_wanted, folder.rglob("*")))


def _is_wanted(path: Path) -> bool:
    name, kinds = str(path.absolute()), (_TRANSCRIPT, _EXPORTED, _PART_OF_AN_EXPORT)
    # A Mac keeps each file's attributes in a twin whose name starts with "._".
    is_named = any(kind.search(name) for kind in kinds) and not path.name.startswith("._")
    return is_named and path.is_file()


def _is_zip(source: Source, look_inside: bool) -> bool:
    return source.name.lower().endswith(".zip") or (
        look_inside and source.head().startswith("PK\x03\x04")
    )


def _members(archive: Source, zips: ExitStack, depth: int = 1) -> list[Source]:
    """The chats and memories in an export, which may lie in further zips."""
    with _damage_explained(archive.name):
        opened = zips.enter_context(ZipFile(zips.enter_context(archive.open())))
    members = []
    for entry in sorted(opened.infolist(), key=lambda entry: entry.filename):
        if entry.flag_bits & 1:
            raise VaultError(f"{archive.name} has a password. Unpack it, and import the folder.")
        try:
            modified = datetime(*entry.date_time).astimezone()
        except ValueError:
            modified = archive.modified
        # Some programs give every member the first day that a zip can name.
        modified = modified if modified.year > 1980 else archive.modified
        name = f"{archive.name}/{entry.filename}"
        member = Source(name, entry.file_size, modified, partial(opened.open, entry))
        members += [] if member.file_name.startswith("._") else [member]
    found = [member for member in members if _EXPORTED.search(member.name)]
    inner = [member for member in members if depth < _DEEPEST_ZIP and _is_zip(member, False)]
    # The others hold attachments, and to open one is to read all of it.
    named = [member for member in inner if _PART_OF_AN_EXPORT.search(member.name)]
    for member in named or ([] if found else inner):
        found += _members(member, zips, depth + 1)
    return found
