"""Reads documents into the cache, each in a process of its own with limits on time and memory.

It is started as `python -m ... ROOT FOLDER`, with the paths as JSON on standard input.
"""

import json
import os
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.index.documents.cache import Document, DocumentCache
from vaultsync.index.documents.readers import read_document
from vaultsync.index.scan import stamp_of
from vaultsync.privacy.secrets import mask
from vaultsync.store.files import read_bytes

_MEMORY_BYTES = 2_000_000_000
# The limit is on processor time, so that a busy machine fails no file. This one ends a stall.
_STALLED_SECONDS = 10 * limits.DOCUMENT_SECONDS
_TOO_SLOW = Document(
    cause=f"reading it took over {limits.DOCUMENT_SECONDS} seconds", remedy="Split it"
)
_BROKEN = Document(
    cause="it is broken, or not what its ending says", remedy="Save it anew from its program"
)
_TOO_BIG = Document(cause="reading it needs too much memory", remedy="Split it")


def read_all(cache: DocumentCache, paths: list[str]) -> None:
    # What masking sets up on first use is then shared by all the children.
    mask("password: first use")
    for path in paths:
        try:
            stamp = stamp_of((cache.root / path).lstat())
        except OSError:
            continue
        if not (child := os.fork()):
            try:
                _limit_this_process()
                cache.store(stamp, _read(cache.root, path))
                os._exit(0)
            finally:
                os._exit(1)
        if code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            # On a full disk, or if someone has ended it, the file is not at fault.
            if code in (1, -signal.SIGTERM):
                return
            cache.store(stamp, _TOO_SLOW if -code in (signal.SIGXCPU, signal.SIGALRM) else _BROKEN)


def _limit_this_process() -> None:
    signal.alarm(_STALLED_SECONDS)
    for kind, most in (
        (resource.RLIMIT_CPU, limits.DOCUMENT_SECONDS),
        (resource.RLIMIT_DATA, _MEMORY_BYTES),
        (resource.RLIMIT_CORE, 0),
    ):
        # The system may have a lower limit, or none of that kind.
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def _read(root: Path, path: str) -> Document:
    try:
        return read_document(path, read_bytes(root, path, limits.ATTACHMENT_BYTES) or b"")
    except VaultError as error:
        return Document(cause=str(error).removeprefix(path).strip(": ."), remedy="Mend it")
    except MemoryError:
        return _TOO_BIG
    except Exception:
        return _BROKEN


if __name__ == "__main__":
    read_all(DocumentCache(*map(Path, sys.argv[1:])), json.load(sys.stdin))
