"""Starts the index's slow work in a process of its own, one of each kind at a time."""

import fcntl
import json
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def inheritable_lock(file: Path, wait: bool) -> Iterator[int]:
    """filelock would release the lock for the process that inherits it too."""
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    with file.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield lock.fileno()


def start_module(
    arguments: Sequence[str | Path], lock: int, folder: Path, given: object = None
) -> threading.Thread:
    """The process inherits the lock, and may outlive this one. The thread ends with it.

    What it is `given` is its standard input, as JSON. That waits in a file in the `folder`.
    """
    with tempfile.TemporaryFile("w+", dir=folder) as file:
        json.dump(given, file)
        file.seek(0)
        process = subprocess.Popen(
            # -P: the working folder may be the vault, and nothing in a vault may be run.
            ["nice", sys.executable, "-P", "-m", *arguments],
            stdin=file,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],
            start_new_session=True,
        )
    (thread := threading.Thread(target=process.wait, daemon=True)).start()
    return thread


def start_indexing(root: Path, folder: Path) -> None:
    """Has the files indexed that a read left waiting, unless that is under way."""
    with suppress(OSError), inheritable_lock(folder / "indexing.lock", wait=False) as lock:
        start_module(["vaultsync", "-C", root, "compact", "--index-only"], lock, folder)
