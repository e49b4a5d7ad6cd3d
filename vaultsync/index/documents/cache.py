"""What was read from each document, or why nothing was. It is kept until the file changes."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from vaultsync import limits
from vaultsync.disk.atomic_write import overwrite
from vaultsync.disk.state_files import read_state
from vaultsync.index.background_process import inheritable_lock, start_module
from vaultsync.index.scan import size_of
from vaultsync.notes.forgotten import Forgotten
from vaultsync.progress import Progress

# Raise it, and the manifest's layout, whenever the readers or masking change.
_VERSION = 1
_BRIEF_SECONDS = 2.0
_PROGRESS_SECONDS = 0.2


@dataclass(frozen=True)
class Document:
    """`pages` have their secrets masked. A file that is not laid out in pages has one.

    `cause` says why all or some of its text is missing.
    """

    pages: list[str] = field(default_factory=list)
    has_pages: bool = False
    private: bool = False
    cause: str = ""
    remedy: str = ""

    @property
    def text(self) -> str:
        """The text whose lines a hit counts."""
        return "\n".join(f"{label}{page}\n" for _, label, page in self.labelled_pages())

    def labelled_pages(self) -> list[tuple[int, str, str]]:
        """Each page's number, the lines that announce it, and its text."""
        if not self.has_pages:
            return [(0, "", page.rstrip("\n")) for page in self.pages]
        return [(n, f"[Page {n}]\n\n", page) for n, page in enumerate(self.pages, 1)]

    def without(self, forgotten: Forgotten) -> "Document":
        """The file itself is never edited, so what is forgotten is taken out on each reading."""
        return replace(self, pages=[forgotten.taken_from(page) for page in self.pages])


_OVERSIZED = Document(
    cause=f"it is over the limit of {limits.ATTACHMENT_BYTES:,} bytes", remedy="Split it"
)


@dataclass(frozen=True)
class DocumentCache:
    """Documents are known by their stamps, as `scan` gives them."""

    root: Path
    folder: Path

    def get(self, stamp: str) -> Document | None:
        """Returns None if it has not been read yet."""
        if size_of(stamp) > limits.ATTACHMENT_BYTES:
            return _OVERSIZED
        file = self._file(stamp)
        document = read_state(file, lambda stored: Document(**stored), None, unreadable_ok=True)
        if document is None and file.exists():
            with suppress(OSError):
                file.unlink()
        return document

    def stored_size(self, stamp: str) -> int | None:
        """About the bytes of its text, or None if it has not been read yet."""
        if size_of(stamp) > limits.ATTACHMENT_BYTES:
            return 0
        try:
            return self._file(stamp).stat().st_size
        except OSError:
            return None

    def store(self, stamp: str, document: Document) -> None:
        data = json.dumps(vars(document), ensure_ascii=False).encode(errors="replace")
        overwrite(self._file(stamp), data, durable=False)

    def keep_only(self, stamps: Iterable[str]) -> None:
        for file in set(self.folder.glob("*.json")).difference(map(self._file, stamps)):
            file.unlink(missing_ok=True)

    def read_new(self, stamps: Mapping[str, str], progress: Progress | None = None) -> None:
        """Has the worker read what is missing. With `progress`, it waits until that is done.

        Without, it waits briefly, and not at all for a worker that was running already.
        """
        if not self._unread(stamps):
            return
        # On a full or read-only disk they stay unread, which `status` says.
        with suppress(OSError):
            with inheritable_lock(self.folder / "lock", wait=bool(progress)) as lock:
                if not (paths := self._unread(stamps)):
                    return
                arguments: list[str | Path] = [f"{__package__}.worker", self.root, self.folder]
                worker = start_module(arguments, lock, self.folder, paths)
            worker.join(0 if progress else _BRIEF_SECONDS)
            while progress and worker.is_alive():
                progress("Reading documents", len(paths) - len(self._unread(stamps)), len(paths))
                worker.join(_PROGRESS_SECONDS)
            if progress:
                progress("Reading documents", len(paths), len(paths))

    def _unread(self, stamps: Mapping[str, str]) -> list[str]:
        """The smallest come first."""
        unread = (path for path, stamp in stamps.items() if self.stored_size(stamp) is None)
        return sorted(unread, key=lambda path: size_of(stamps[path]))

    def _file(self, stamp: str) -> Path:
        return self.folder / f"{hashlib.sha256(f'{_VERSION} {stamp}'.encode()).hexdigest()}.json"
