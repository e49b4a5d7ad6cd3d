"""Guards a write that was planned from an earlier read, since an editor or a sync may intervene."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from vaultsync.errors import VaultError
from vaultsync.store.files import readable_text

_T = TypeVar("_T")
_ATTEMPTS = 20


class ChangedError(VaultError):
    """A file changed after it was read. `retry_if_changed` catches this."""


def require_unchanged(root: Path, path: str, read: str) -> None:
    """Raises ChangedError unless the file still holds the text that was `read`.

    Call it from an edit, which runs under the vault lock. It compares with the file, since the edit
    may have been given git's version.
    """
    if (readable_text(root, path) or "") != read:
        raise ChangedError


def if_unchanged(
    root: Path, path: str, read: str, edit: Callable[[str], str]
) -> Callable[[str], str]:
    """Wraps `edit`, for a file that must still hold the text that was `read`."""

    def checked(text: str) -> str:
        require_unchanged(root, path, read)
        # git has no version of a hand-made note yet, and must get the whole of it.
        return edit(text or read)

    return checked


def retry_if_changed(attempt: Callable[[], _T], subject: str) -> _T:
    """Repeats `attempt`, which reads and then writes. `subject` names the file in the error."""
    for _ in range(_ATTEMPTS):
        with suppress(ChangedError):
            return attempt()
    raise VaultError(
        f"{subject} keeps changing, or cannot be read, so it was left as it is. "
        "Run `vaultsync status`, and stop any program that is writing to it."
    )


def retry_on(error: type[Exception], attempt: Callable[[], _T]) -> _T:
    """Tries three times, and lets the last failure through."""
    for _ in range(2):
        with suppress(error):
            return attempt()
    return attempt()
