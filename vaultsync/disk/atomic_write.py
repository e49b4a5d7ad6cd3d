"""Replaces a file in one step, unless someone else has saved it meanwhile."""

import ctypes
import errno
import fcntl
import os
import signal
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

TEMP_PATTERN = ".vaultsync-*.tmp"

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2
_RENAME_SWAP = 2
_libc = ctypes.CDLL(None)
_renameat2 = getattr(_libc, "renameat2", lambda *_: -1)


@contextmanager
def temp_file_beside(
    file: Path, data: bytes, mode: int | None = None, durable: bool = True
) -> Iterator[Path]:
    """Yields a hidden file that holds `data`, and removes it afterwards.

    Without a `mode`, it has the mode and owner of `file`.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    temp = _temp_name_beside(file)
    try:
        try:
            with open(temp, "xb", opener=partial(os.open, mode=mode or 0o666)) as output:
                if mode is None:
                    _copy_permissions(file, output.fileno())
                output.write(data)
                output.flush()
                if durable:
                    os.fsync(output.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(file)) from error
        yield temp
    finally:
        with suppress(OSError):
            temp.unlink()


def _copy_permissions(file: Path, descriptor: int) -> None:
    with suppress(FileNotFoundError):
        old = file.stat()
        # A rename would get past a read-only mode, which its owner set for a reason.
        if not os.access(file, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        for owner in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):
                os.fchown(descriptor, *owner)
        # Some file systems, such as FAT, have no modes to set.
        with suppress(PermissionError):
            os.fchmod(descriptor, stat.S_IMODE(old.st_mode))


def overwrite(file: Path, data: bytes, *, mode: int | None = None, durable: bool = True) -> None:
    """Replaces a file that only vaultsync writes. Unless `durable`, it skips fsync."""
    with temp_file_beside(file, data, mode, durable) as temp:
        temp.replace(file)
    if durable:
        sync_folder(file.parent)


def create_once(file: Path, data: bytes, *, mode: int) -> None:
    """Creates the file. If two processes do so at once, the first one's data is kept."""
    with temp_file_beside(file, data, mode) as temp, suppress(FileExistsError):
        os.link(temp, file)


def swap_in(
    temp: Path, file: Path, expected: bytes | None, rescue: Callable[[bytes], object]
) -> bool:
    """Puts `temp` in the place of `file` if that still holds `expected` (None for no file).

    Returns whether it did. `rescue` is called with anyone else's bytes that would otherwise be
    lost.
    """
    if _contents(file) != expected:
        return False
    ours = temp.read_bytes()
    if expected is None:
        try:
            os.link(temp, file)
        except FileExistsError:
            return False
        except OSError:
            temp.replace(file)
    elif not _exchange(temp, file):
        temp.replace(file)
    elif (displaced := _contents_once_closed(temp)) != expected:
        # An editor saved between the check and the exchange, so its version goes back.
        if not _exchange(temp, file) or (displaced := _contents_once_closed(temp)) != ours:
            rescue(displaced or b"")
        return False
    sync_folder(file.parent)
    return True


def remove_if_unchanged(file: Path, expected: bytes, rescue: Callable[[bytes], object]) -> bool:
    """Removes the file if it holds `expected`, and returns whether it did.

    The file is moved aside before it is compared, so that a save at the last moment is seen.
    """
    if _contents(file) != expected:
        return False
    temp = _temp_name_beside(file)
    try:
        file.rename(temp)
    except FileNotFoundError:
        return False
    displaced = _contents_once_closed(temp)
    if displaced != expected and not swap_in(temp, file, None, rescue):
        rescue(displaced or b"")
    temp.unlink(missing_ok=True)
    sync_folder(file.parent)
    return displaced == expected


def _temp_name_beside(file: Path) -> Path:
    return file.with_name(TEMP_PATTERN.replace("*", os.urandom(6).hex()))


def _contents(file: Path) -> bytes | None:
    try:
        return None if file.is_symlink() else file.read_bytes()
    except FileNotFoundError:
        return None


def _contents_once_closed(file: Path) -> bytes | None:
    """Reads a displaced file, after a short wait for any program that is writing it."""
    if sys.platform == "linux":
        with suppress(OSError), open(file, "rb") as handle:
            # A broken lease sends SIGIO, which would end this process. SIGURG is ignored.
            fcntl.fcntl(handle, fcntl.F_SETSIG, signal.SIGURG)
            for _ in range(40):
                # The kernel grants a read lease only while nobody has the file open to write.
                with suppress(BlockingIOError):
                    fcntl.fcntl(handle, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                    break
                time.sleep(0.005)
    return _contents(file)


def _exchange(first: Path, second: Path) -> bool:
    """Swaps two files atomically. Returns False if the system cannot do that."""
    if sys.platform == "darwin":
        return not _libc.renamex_np(bytes(first), bytes(second), _RENAME_SWAP)
    return not _renameat2(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE)


def sync_folder(folder: Path, *, required: bool = False) -> None:
    # Some network file systems refuse this, and the file is in place by now.
    with nullcontext() if required else suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            # On a Mac, fsync leaves the data in the drive's own cache.
            if sys.platform == "darwin" and required:
                with suppress(OSError):
                    fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        finally:
            os.close(descriptor)
