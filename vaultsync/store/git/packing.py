"""Packs git's loose objects in the background, so that years of small commits stay small.

Packing only copies objects into packs. Unlike `git gc`, it prunes no object, expires no reflog
and locks no ref, so a writer never waits for it and whatever a recovery needs stays.
"""

import fcntl
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vaultsync.disk.state_files import bytes_or_empty
from vaultsync.errors import Problem
from vaultsync.store.git.runner import Git, GitError
from vaultsync.store.repository import Repository

# Objects spread evenly over 256 folders, so this is about 1,500 of them: 400 commits.
_SAMPLED, _LOOSE_IN_SAMPLE = ("17", "57", "97", "d7"), 24
_MOST_PACKS = 24
_RETRY_SECONDS = 24 * 3600
_REPACK = "-c pack.threads=1 -c pack.windowMemory=64m repack -d -l -q --no-write-bitmap-index"
# Only packs of like size are joined. Git before 2.32, and a partial clone, cannot do that.
# The graph spares git a walk through all commits for a log. It is only a cache, so it may fail.
_SCRIPT = (
    'nice "$@" commit-graph write --reachable --split --changed-paths 2>/dev/null; '
    f'nice "$@" {_REPACK} --geometric=2 2>/dev/null || nice "$@" {_REPACK} -a --keep-unreachable'
    " || echo 'git repack failed' >&2"
)
_LOG = "packing.log"


def pack_if_due(repo: Repository) -> None:
    """Starts git and returns at once. git goes on even after this process has ended."""
    with suppress(OSError, GitError):
        if _is_due(repo) and not _should_wait(repo):
            with _log_held(repo, wait=False) as log:
                repo.git.script(_SCRIPT, errors=log, detached=True)


def pack(repo: Repository) -> None:
    """Packs now, after any packing that is under way."""
    with _log_held(repo, wait=True) as log:
        repo.git.script(_SCRIPT, errors=log)
    if failure := _failure(repo):
        raise GitError(repo.root, failure)


def delete_unreachable(repo: Repository) -> None:
    """For an erase alone: deletes every object that no ref, reflog or index leads to."""
    with _log_held(repo, wait=True) as log:
        folder = repo.common_dir / "objects"
        # A killed fetch or repack leaves packs that git would keep, or does not see.
        for file in folder.glob("pack/*"):
            is_whole = file.name.startswith("pack-") and file.with_suffix(".idx").exists()
            if file.is_file() and (file.suffix == ".keep" or not is_whole):
                file.unlink(missing_ok=True)
        prune(repo.git, folder, pass_fds=(log,))


def prune(git: Git, folder: Path, pass_fds: tuple[int, ...] = ()) -> None:
    """Deletes the unreachable objects of any repository. `folder` is where its objects are."""
    (folder / "info" / "commit-graph").unlink(missing_ok=True)
    shutil.rmtree(folder / "info" / "commit-graphs", ignore_errors=True)
    git.run("--no-replace-objects", *_REPACK.split(), "-a", pass_fds=pass_fds)
    git.run("prune", "--expire=now", pass_fds=pass_fds)


def problems(repo: Repository) -> list[Problem]:
    if not (failure := _failure(repo)):
        return []
    error = GitError(repo.root, failure)
    message = f"git's objects could not be packed: {error.reason}."
    remedy = f"{error.remedy} Then run `vaultsync compact`."
    return [Problem("packing", message, remedy, level="warning")]


def _is_due(repo: Repository) -> bool:
    objects = repo.common_dir / "objects"
    loose = sum(len(list(objects.glob(f"{folder}/*"))) for folder in _SAMPLED)
    packs = [file for file in objects.glob("pack/*.pack") if not file.with_suffix(".keep").exists()]
    return loose >= _LOOSE_IN_SAMPLE or len(packs) > _MOST_PACKS


@contextmanager
def _log_held(repo: Repository, wait: bool) -> Iterator[int]:
    """Locks the log and yields its descriptor. The lock lasts while any git writes there."""
    repo.state_dir.mkdir(parents=True, exist_ok=True)
    with (repo.state_dir / _LOG).open("ab") as log:
        fcntl.flock(log, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        log.truncate(0)
        # A killed repack leaves these files. One that is still running keeps its file fresh.
        objects = repo.common_dir / "objects"
        for partial in (
            *objects.glob("pack/tmp_pack_*"),
            *objects.glob("info/commit-graphs/*.lock"),
        ):
            with suppress(OSError):
                if _age(partial) > 14 * _RETRY_SECONDS:
                    partial.unlink()
        yield log.fileno()


def _failure(repo: Repository) -> bytes:
    log = bytes_or_empty(repo.state_dir / _LOG)
    return log if log.endswith(b"git repack failed\n") else b""


def _should_wait(repo: Repository) -> bool:
    """Did packing fail lately, is a person's `git gc` running, or have they turned gc off?"""
    return (
        (bool(_failure(repo)) and _age(repo.state_dir / _LOG) < _RETRY_SECONDS)
        # git itself ignores gc.pid after half a day.
        or _age(repo.common_dir / "gc.pid") < _RETRY_SECONDS / 2
        or repo.git.config("--int", "--get", "gc.auto") == "0"
    )


def _age(file: Path) -> float:
    return time.time() - (file.stat().st_mtime if file.exists() else 0)
