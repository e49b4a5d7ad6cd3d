"""The vault lock. It is an OS lock, so it dies with the process that holds it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.store.git.git_locks import ADVANCE_FILE, clear_leftovers
from vaultsync.store.repository import Repository

_PATIENCE_SECONDS = 120


class BusyError(VaultError):
    """Another writer kept the lock for longer than the caller would wait."""


def is_held(lock: BaseFileLock) -> bool:
    """Tests a lock, by taking it for an instant if it is free."""
    try:
        with lock.acquire(blocking=False):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


@os_errors_explained()
def acquired(
    file: Path, patience: float, busy: Callable[[], VaultError]
) -> AbstractContextManager[object]:
    """Takes a lock for a `with` block. Raises `busy()` if it is not free in `patience` seconds."""
    try:
        # Each lock object has its own descriptor, which is what keeps threads apart.
        return FileLock(file).acquire(timeout=patience, poll_interval=0.01)
    except Timeout:
        raise busy() from None


@contextmanager
def vault_locked(
    repo: Repository, patience: float = _PATIENCE_SECONDS, *, to_read: bool = False
) -> Iterator[None]:
    """Keeps out other threads and other processes. Not reentrant.

    Clears the git locks that a killed holder left and, unless `to_read`, finishes its sync.
    """

    def busy() -> BusyError:
        return BusyError(
            f"Another vaultsync has been writing to {repo.root} for {patience:g} seconds. "
            "Wait for it or stop it, then try again."
        )

    with os_errors_explained(), acquired(repo.state_dir / "lock", patience, busy):
        clear_leftovers(repo)
        if not to_read and (repo.state_dir / ADVANCE_FILE).exists():
            from vaultsync.store.writes.advance import finish_advance

            # A write can still be saved, with its commit held. `sync` gives the cause.
            with suppress(OSError, VaultError):
                finish_advance(repo)
        yield
