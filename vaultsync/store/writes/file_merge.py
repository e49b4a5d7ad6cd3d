"""Merges three versions of one file, in the way that suits its kind."""

import json
import os
from posixpath import basename, splitext

from vaultsync import limits
from vaultsync.merge.note_merge import merge_episode, merge_text
from vaultsync.merge.settings_merge import merge_settings
from vaultsync.merge.three_way import merge_encoded
from vaultsync.notes.episode_format import is_episode
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.store.files import text_or_empty
from vaultsync.store.git import git_locks
from vaultsync.store.repository import Repository

_PROSE = (".md", ".markdown", ".txt")
_LISTS = (".gitignore", ".gitattributes")


def conflict_copy_name(path: str, digest: str) -> str:
    """Names a copy as SilverBullet names its own, so that `check` reports both alike."""
    stem, extension = splitext(path)
    folder, slash, name = stem.rpartition("/")
    short = os.fsencode(name)[: limits.NAME_BYTES].decode(errors="ignore")
    return f"{folder}{slash}{short}.conflicted-{digest[:8]}{extension}"


def merge_file(
    repo: Repository, path: str, base: bytes | None, ours: bytes, theirs: bytes
) -> bytes | None:
    """Returns None if both sides cannot be kept in one file. Their order does not matter."""
    if base == ours or ours == theirs:
        return theirs
    if base == theirs:
        return ours
    if path == SETTINGS_FILE:
        return merge_settings(base, ours, theirs)
    if is_episode(read_frontmatter(text_or_empty(base))):
        return merge_encoded(base, ours, theirs, merge_episode)
    if path.lower().endswith(_PROSE):
        return merge_encoded(base, ours, theirs, merge_text)
    # A #conflict tag would break JSON, code or a drawing, so these merge cleanly or not at all.
    first, second = sorted((ours, theirs))
    with git_locks.scratch_folder(repo) as folder:
        files = [folder / name for name in ("first", "base", "second")]
        for file, data in zip(files, (first, base or b"", second), strict=True):
            file.write_bytes(data)
        how = ["--union"] if basename(path) in _LISTS else []
        with repo.git.started("merge-file", "--stdout", *how, *map(str, files)) as process:
            result, _ = process.communicate()
    spoils_json = (_is_json(ours) or _is_json(theirs)) and not _is_json(result)
    return None if process.returncode or spoils_json else result


def _is_json(data: bytes) -> bool:
    try:
        json.loads(data, object_pairs_hook=_refuse_repeated_keys)
    except (ValueError, RecursionError):
        return False
    return True


def _refuse_repeated_keys(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is set twice")
