"""Makes a clean history beside the old one. It adds objects, and moves no ref.

The work is planned here and done by git-filter-repo, in a scratch repository that shares the
vault's objects. Commits before the first that holds the text keep their ids and signatures.
"""

import os
import pickle
import subprocess
import sys
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from vaultsync.errors import VaultError
from vaultsync.store.git import git_locks
from vaultsync.store.git.runner import Git, GitError
from vaultsync.store.repository import Repository
from vaultsync.sync.erasing.commits import changes_of, fingerprint, read_commits, read_objects
from vaultsync.sync.erasing.record import Cleaner


@dataclass(frozen=True)
class Rewritten:
    """`new_ids` has each commit that is replaced. `firsts` are fingerprints of the earliest."""

    new_ids: dict[str, str]
    firsts: set[str]


def require_rewritable(repo: Repository) -> None:
    if refusal := why_not_rewritable(repo):
        raise VaultError(refusal)


def why_not_rewritable(repo: Repository) -> str | None:
    questions = ("rev-parse", "--is-shallow-repository", "--show-object-format")
    is_shallow, hashes = repo.git.line(*questions).split()
    if is_shallow == "true":
        cause, remedy = "this clone has only part of it", "Run `git fetch --unshallow`"
    elif hashes != "sha1":
        cause, remedy = f"git-filter-repo cannot read {hashes} ids", "Move to a SHA-1 repository"
    elif any(repo.common_dir.glob("worktrees/*")):
        cause, remedy = "another worktree would keep the text", "Use `git worktree remove`"
    elif (repo.common_dir / "reftable").exists() and repo.git.resolve("refs/stash"):
        cause, remedy = "stashes in a reftable would be lost", "Use `git stash pop`"
    else:
        return None
    return f"The history cannot be rewritten: {cause}. {remedy}, and try again."


def rewrite(
    repo: Repository, tips: Collection[str], cleaner: Cleaner, settled: str | None = None
) -> Rewritten:
    """Cleans the history of the `tips`. The caller holds the vault lock.

    The history of `settled` is taken as it is, and a commit with a twin there becomes that twin.
    """
    commits = read_commits(repo, [*tips, *([f"^{settled}"] if settled else [])])
    known = {c.identity: c.id for c in read_commits(repo, [settled])} if settled and commits else {}
    twins = {commit.id: known[commit.identity] for commit in commits if commit.identity in known}
    commits = [commit for commit in commits if commit.id not in twins]
    changes = changes_of(repo, commits)
    versions = dict.fromkeys(pair for pairs in changes.values() for pair in pairs)
    names = {path: cleaner.path(path) for path, _ in versions if cleaner.path(path) != path}
    kept = [(path, blob) for path, blob in versions if blob and cleaner.path(path)]
    stored = read_objects(repo, (blob for _, blob in kept))
    contents = {
        (path, blob): zlib.compress(clean, 1)
        for (path, _), (blob, data) in zip(kept, stored, strict=True)
        if (clean := cleaner.content(path, data)) != data
    }
    messages: dict[str, bytes] = {}
    firsts = set()
    for commit in commits:
        message = cleaner.message(commit.message)
        if not any(parent in messages or parent in twins for parent in commit.parents):
            has_text = any(pair in contents or pair[0] in names for pair in changes[commit.id])
            if not (
                has_text or message != commit.message or fingerprint(commit.id) in cleaner.firsts
            ):
                continue
            firsts.add(fingerprint(commit.id))
        messages[commit.id] = commit.with_trailer(message)
    if not messages:
        return Rewritten(twins, firsts)
    parents = {parent for commit in commits if commit.id in messages for parent in commit.parents}
    plan = [_as_bytes(part) for part in (messages, twins, names, contents)]
    made = _filter(repo, messages.keys() - parents, parents - messages.keys(), plan)
    if missed := messages.keys() - made.keys():
        raise VaultError(
            f"The commit {min(missed)[:12]} could not be rewritten, so nothing was changed. "
            "`git branch --contains` shows where it is: delete that branch if it is not needed."
        )
    return Rewritten(twins | made, firsts)


def _as_bytes(value: object) -> object:
    if isinstance(value, Mapping):
        return {_as_bytes(key): _as_bytes(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_as_bytes, value))
    return os.fsencode(value) if isinstance(value, str) else value


def _filter(repo: Repository, tips: set[str], kept: set[str], plan: list[object]) -> dict[str, str]:
    """Rewrites the commits between `kept` and `tips`, and returns their new ids."""
    with git_locks.scratch_folder(repo) as folder:
        Git(folder, {}).run("init", "-q", "--bare", "--template=", "--object-format=sha1", ".")
        places = {"GIT_DIR": ".", "GIT_OBJECT_DIRECTORY": str(repo.common_dir / "objects")}
        git = Git(folder, places)
        git.run("config", "core.fsync", "objects")
        refs = {f"refs/heads/{tip}-tip": tip for tip in sorted(tips)}
        creations = "".join(f"create {ref} {tip}\n" for ref, tip in refs.items())
        git.run("update-ref", "--stdin", stdin=creations.encode())
        own = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        # The user's git settings could change the ids, which must be the same on every device.
        unconfigured = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        process = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("filter_process.py")],
            input=pickle.dumps([[*refs, *(f"^{commit}" for commit in kept)], *plan]),
            cwd=folder,
            env=own | unconfigured | places,
            capture_output=True,
        )
        if process.returncode:
            last_line = b"".join(process.stderr.splitlines()[-1:])
            raise GitError(repo.root, b"%b\nerror: %b" % (process.stderr, last_line))
        _, *rows = (folder / "filter-repo" / "commit-map").read_text().splitlines()
    return dict(row.split() for row in rows)
