"""A disk that treats names as a Mac's does, served through FUSE: `mac_disk.py STORE MOUNT`.

Like APFS, it ignores case and Unicode form, and keeps the spelling that a name was given. A Mac's
git composes the names that it lists. Linux's cannot, so this does that for it.
"""

import errno
import os
import sys
from contextlib import suppress
from unicodedata import normalize

import mfusepy
import psutil

_STATUS = "st_mode st_ino st_nlink st_size st_uid st_gid".split()


def _key(name):
    return normalize("NFD", name).casefold()


class MacDisk(mfusepy.Operations):
    use_ns = True

    def __init__(self, store):
        self._store = store

    def _real(self, path):
        if os.path.lexists(self._store + path):
            return self._store + path
        folder, _, name = path.rpartition("/")
        place = self._real(folder)
        same = (other for other in os.listdir(place) if _key(other) == _key(name))
        return f"{place}/{next(same, name)}"

    def init_with_config(self, connection, config):
        # The kernel would take two spellings for two files, and remember each.
        config.entry_timeout = config.attr_timeout = config.negative_timeout = 0
        config.use_ino = config.hard_remove = 1

    def getattr(self, path, fh=None):
        status = os.fstat(fh) if path is None else os.lstat(self._real(path))
        times = {f"st_{kind}time": getattr(status, f"st_{kind}time_ns") for kind in "amc"}
        return times | {name: getattr(status, name) for name in _STATUS}

    def readdir(self, path, fh):
        is_git = psutil.Process(mfusepy.fuse_get_context()[2]).name().startswith("git")
        for item in os.scandir(self._real(path)):
            name = normalize("NFC", item.name) if is_git else item.name
            yield name, {"st_ino": item.inode()}, 0

    def rename(self, old, new):
        source, target = self._real(old), self._real(new)
        spelled = f"{os.path.dirname(target)}/{os.path.basename(new)}"
        os.rename(source, spelled if source == target else target)

    def create(self, path, mode, flags):
        return os.open(self._real(path), flags, mode)

    def open(self, path, flags):
        return os.open(self._real(path), flags)

    def read(self, path, size, offset, fh):
        return os.pread(fh, size, offset)

    def write(self, path, data, offset, fh):
        return os.pwrite(fh, data, offset)

    def release(self, path, fh):
        os.close(fh)

    def truncate(self, path, length, fh=None):
        os.truncate(self._real(path), length)

    def link(self, new, old):
        os.link(self._real(old), self._real(new))

    def symlink(self, path, target):
        os.symlink(target, self._real(path))

    def readlink(self, path):
        return os.readlink(self._real(path))

    def mkdir(self, path, mode):
        os.mkdir(self._real(path), mode)

    def rmdir(self, path):
        os.rmdir(self._real(path))

    def unlink(self, path):
        os.unlink(self._real(path))

    def chmod(self, path, mode):
        os.chmod(self._real(path), mode)

    def utimens(self, path, times=None):
        os.utime(self._real(path), **({"ns": times} if times else {}))


class _Mount(mfusepy.FUSE):
    def rename_fuse_3(self, old, new, flags):
        """The library would take an exchange of two files for a plain rename."""
        return -errno.EINVAL if flags else self.rename_fuse_2(old, new)


if __name__ == "__main__":
    # A signal to stop ends it with an error.
    with suppress(RuntimeError):
        _Mount(MacDisk(sys.argv[1]), sys.argv[2], foreground=True, nothreads=True)
