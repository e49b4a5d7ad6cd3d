"""How vaultsync says that something is wrong: raised as an error, or listed as a problem."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from errno import EACCES, EDQUOT, EFBIG, ENOSPC, EPERM, EROFS
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vaultsync.problem import Problem as Problem
else:

    def __getattr__(name: str) -> object:
        """`Problem` loads on first use: dataclasses would add a quarter to a hook's time."""
        if name != "Problem":
            raise AttributeError(f"module 'vaultsync.errors' has no attribute {name!r}")
        from vaultsync.problem import Problem

        return Problem


_REMEDIES = {
    ENOSPC: "Free some disk space and try again.",
    EDQUOT: "Free some disk space and try again.",
    EFBIG: "Raise the limit on the size of files (`ulimit -f`) and try again.",
    EROFS: "Mount the disk writable and try again.",
    EACCES: "Check its owner and permissions, then try again.",
    EPERM: "Check its owner and permissions, then try again.",
}


class VaultError(Exception):
    """A refusal or failure. The message names the cause and the remedy."""

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickles without `__init__`, to which a subclass may have added arguments."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class MissingError(VaultError):
    """There is no such note or attachment, or none that the audience may see."""


class StaleError(VaultError):
    """What the caller acted on has changed since they read it. The message says how."""


class DiskFullError(VaultError):
    """The disk, a quota or a limit on the size of files leaves no room for a write."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Returns a "Did you mean" sentence with a trailing space, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(choices), n=1, cutoff=0.7)
    return f"Did you mean {close[0]!r}? " if close else ""


def require_choice(what: str, word: str, choices: Collection[str]) -> None:
    if word not in choices:
        hint = suggestion(word[:40], choices)
        listed = (", " if len(choices) > 2 else " or ").join(choices)
        raise VaultError(f"There is no {what} {word[:40]!r}. {hint}Use {listed}.")


@contextmanager
def os_errors_explained() -> Iterator[None]:
    """Turns an OSError into a VaultError that names the file and a remedy."""
    try:
        yield
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Mend that and try again.")
        place = f"{error.filename}: " if error.filename else ""
        kind = DiskFullError if error.errno in (ENOSPC, EDQUOT, EFBIG) else VaultError
        raise kind(f"{place}{error.strerror or error}. {remedy}") from error
