"""Finds the last whole vaultsync.yaml, so that losing the file's text publishes nothing.

git knows it on every device. A copy in the cache spares most commands that look-up, and also knows
settings that were never committed.
"""

from contextlib import suppress
from pathlib import Path

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import VaultError
from vaultsync.notes.encoding import NotTextError, decode
from vaultsync.resources import SETTINGS_FILE
from vaultsync.settings.cut_short import is_cut_short, settings_or_none
from vaultsync.store.repository import Repository

_VERSIONS_TRIED = 10


def settings_before_loss(root: Path, text: str) -> str | None:
    """Returns what the settings were, if `text` is only what is left of them."""
    try:
        repo = Repository(root, needs_settings=False)
    except VaultError:
        return None
    copy = repo.cache_dir / "settings.json"
    last_seen = read_state(copy, str, None, unreadable_ok=True)
    if text == last_seen:
        return None
    for earlier in (last_seen, _last_committed(repo)):
        if earlier and is_cut_short(text, earlier):
            return earlier
    # Settings can be read on a disk that is full or read-only.
    with suppress(OSError):
        if text.strip() and settings_or_none(text):
            write_state(copy, text)
    return None


def _last_committed(repo: Repository) -> str:
    """Passes over versions that were committed after a loss."""
    if not repo.head():
        return ""
    whole, newest = "", ("rev-list", f"-{_VERSIONS_TRIED}", "HEAD", "--", SETTINGS_FILE)
    for commit in reversed(repo.git.line(*newest).split()):
        data = repo.git.run("cat-file", "blob", f"{commit}:{SETTINGS_FILE}", ok=(0, 128))
        with suppress(NotTextError):
            if (text := decode(data)) and settings_or_none(text) and not is_cut_short(text, whole):
                whole = text
    return whole
