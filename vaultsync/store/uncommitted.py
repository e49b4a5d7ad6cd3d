"""The working tree as a change that rules can judge."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from vaultsync import limits
from vaultsync.rules import Change
from vaultsync.settings.config import Settings
from vaultsync.store import blobs, commits
from vaultsync.store.files import journal_of, readable_text, text_or_empty
from vaultsync.store.moves import content_of, moves
from vaultsync.store.repository import Repository
from vaultsync.store.temporary import is_temporary
from vaultsync.store.working_files import Disk, OutOfReachError


def texts_on_disk(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """Hidden files too. "" for one that is missing, binary, too large or out of reach."""
    disk, texts = Disk(root), {}
    for path in paths:
        texts[path] = ""
        with suppress(OutOfReachError, OSError):
            if (found := disk.status(path)) and found.st_size <= limits.NOTE_BYTES:
                texts[path] = text_or_empty(disk.read(path))
    return texts


def changed_paths(repo: Repository) -> set[str]:
    records = repo.git.fields("status", "-z", "--porcelain", "--no-renames", "-uall")
    return {record[3:] for record in records}


def all_files(repo: Repository) -> list[str]:
    """What git tracks, and what `git add -A` would add."""
    return list(dict.fromkeys([*repo.git.fields("ls-files", "-z"), *_untracked(repo)]))


def _untracked(repo: Repository) -> list[str]:
    found = repo.git.fields("ls-files", "-z", "--others", "--exclude-standard")
    return [path for path in found if not path.endswith("/") and not is_temporary(path)]


def change_since(repo: Repository, settings: Settings, commit: str | None) -> Change:
    """From `commit` to the files on disk. With None, everything is new."""
    if commit is None:
        return Change(texts_on_disk(repo.root, all_files(repo)), lambda _: "", settings)
    differing = repo.git.fields("diff-index", "-z", "--name-only", "--no-renames", commit, "--")
    texts = texts_on_disk(repo.root, [*differing, *_untracked(repo)])
    committed = {p: b for p, b in blobs.files_in(repo, commit).items() if p in texts}
    with blobs.reading(repo, committed) as read:
        olds = {p: text_or_empty(read(p, b)) for p, b in committed.items() if blobs.is_file(b)}
    texts = {path: text for path, text in texts.items() if text != olds.get(path, "")}

    def before(path: str) -> str:
        return olds.get(path, "") if path in texts else readable_text(repo.root, path) or ""

    return Change(texts, before, settings, _renames(olds, texts), journal_of(repo.root, settings))


def _renames(olds: dict[str, str], texts: dict[str, str]) -> dict[str, str]:
    if all(texts.values()):
        return {}
    contents = {
        path: (
            content_of(olds[path].encode()) if path in olds else None,
            content_of(text.encode()) if text else None,
        )
        for path, text in texts.items()
        if not text or path not in olds
    }
    return {new: old for old, new in moves(contents).items()}


def adopted_in(repo: Repository, marker: str) -> str | None:
    """The commit that first added the file `marker`."""
    head = repo.head()
    found = head and repo.git.line("rev-list", "--reverse", head, "--", marker)
    return found.split()[0] if found else None


def committed_texts(repo: Repository, path: str, most: int) -> Iterable[str]:
    """A note's latest versions, newest first."""
    head = repo.head()
    for commit in repo.git.line("rev-list", f"-{most}", head, "--", path).split() if head else ():
        if blob := commits.blobs_in(repo, commit, [path]).get(path):
            yield text_or_empty(commits.checked_out(repo, path, blob))
