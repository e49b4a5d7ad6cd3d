"""Reads and makes git objects, without the working tree and without a person's staged work."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from vaultsync.store.files import blob_id
from vaultsync.store.repository import Repository

FILE_MODE = "100644"
# By default git leaves new objects unsynced, and a power cut can then break the branch.
_DURABLY = ("-c", "core.fsync=objects,reference", "-c", "core.safecrlf=false")


@dataclass(frozen=True)
class Blob:
    mode: str
    id: str


@dataclass(frozen=True)
class Tracked:
    """What HEAD and the index hold for some paths."""

    head: str | None
    committed: dict[str, Blob]
    staged: dict[str, Blob]
    unmerged: frozenset[str]


def tracked(repo: Repository, paths: Collection[str]) -> Tracked:
    head = repo.head()
    staged, unmerged = {}, set()
    for record in repo.git.fields("ls-files", "-z", "--stage", "--", *paths):
        details, path = record.split("\t", 1)
        mode, name, stage = details.split()
        if stage != "0":
            unmerged.add(path)
        elif mode.startswith("100"):
            staged[path] = Blob(mode, name)
    return Tracked(head, blobs_in(repo, head, paths) if head else {}, staged, frozenset(unmerged))


def blobs_in(repo: Repository, commit: str, paths: Collection[str]) -> dict[str, Blob]:
    """Those of `paths` that are regular files in `commit`."""
    found = {}
    for record in repo.git.fields("ls-tree", "-z", commit, "--", *paths):
        details, path = record.split("\t", 1)
        mode, _, name = details.split()
        if mode.startswith("100"):
            found[path] = Blob(mode, name)
    return found


def left_out(repo: Repository, paths: Collection[str]) -> set[str]:
    """Which of these untracked paths git ignores, or leaves to a repository inside this one."""
    nested = {
        path
        for path in paths
        for folder in (repo.root / path).parents[: path.count("/")]
        if os.path.lexists(folder / ".git")
    }
    # check-ignore refuses literal pathspecs; after ./ a leading colon is no magic either.
    asked = b"".join(b"./%b\0" % os.fsencode(path) for path in paths if path not in nested)
    if not asked:
        return nested
    command = ("check-ignore", "-z", "--stdin", "--no-index")
    ignored = repo.git.fields(*command, stdin=asked, env={"GIT_LITERAL_PATHSPECS": "0"}, ok=(0, 1))
    return nested | {path.removeprefix("./") for path in ignored}


def checked_out(repo: Repository, path: str, blob: Blob, *guesses: bytes | None) -> bytes:
    """A blob's bytes as a checkout would write them. A right guess saves asking git."""
    for guess in guesses:
        if guess is not None and blob_id(guess) == blob.id:
            return guess
    return repo.git.run("cat-file", "--filters", f"--path={path}", blob.id)


def stored(repo: Repository, path: str, data: bytes, old: Blob | None, old_data: bytes) -> Blob:
    """Stores `data` as `git add` would: through the path's filters and line-ending rules."""
    # git add leaves CRLF alone in a file that was committed with it; hash-object would not.
    keeps_crlf = old and b"\r\n" in old_data and blob_id(old_data) == old.id
    how = "--no-filters" if keeps_crlf else f"--path={path}"
    name = repo.git.line(*_DURABLY, "hash-object", "-w", "--stdin", how, stdin=data)
    return Blob(old.mode if old else FILE_MODE, name)


def stage(repo: Repository, blobs: Mapping[str, Blob], env: dict[str, str] | None = None) -> None:
    entries = [f for path, b in blobs.items() for f in ("--cacheinfo", f"{b.mode},{b.id},{path}")]
    repo.git.run("-c", "core.splitIndex=false", "update-index", "--add", *entries, env=env)


def tree_with(repo: Repository, commit: str | None, blobs: Mapping[str, Blob]) -> str:
    """The tree of `commit` with these files put in. The caller holds the vault lock."""
    index = repo.state_dir / "index"
    env = {"GIT_INDEX_FILE": str(index)}
    for leftover in (index, index.with_suffix(".lock")):
        leftover.unlink(missing_ok=True)
    if commit:
        repo.git.run("-c", "core.splitIndex=false", "read-tree", commit, env=env)
    stage(repo, blobs, env)
    return repo.git.line(*_DURABLY, "write-tree", env=env)


def commit_tree(
    repo: Repository, tree: str, parent: str | None, subject: str, actor: str, when: datetime
) -> str:
    """Commits, and moves the branch if it still is at `parent`. Raises GitError otherwise."""
    subject, actor = (" ".join(text.replace("\0", " ").split()) for text in (subject, actor))
    date = f"@{int(when.timestamp())} {f'{when:%z}'[:5]}"
    settings = (*_DURABLY, *_missing_identity(repo), "-c", "i18n.commitEncoding=UTF-8")
    commit = repo.git.line(
        *(*settings, "commit-tree", tree, *(("-p", parent) if parent else ())),
        stdin=f"{subject}\n\nActor: {actor}\n".encode(errors="replace"),
        env={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date},
    )
    repo.git.run(*settings, "update-ref", "-m", "vaultsync", "HEAD", commit, parent or "")
    # `git commit` would pack loose objects now and then; these commands never do.
    if commit.startswith("00"):
        repo.git.run("gc", "--auto", "--quiet", ok=(0, 1, 128, 255))
    return commit


def _missing_identity(repo: Repository) -> list[str]:
    found = repo.git.fields("config", "-z", "--get-regexp", r"^user\.(name|email)$", ok=(0, 1))
    known = {key: value for key, _, value in (record.partition("\n") for record in found)}
    fallback = {
        "user.name": "vaultsync",
        "user.email": os.environ.get("EMAIL") or "vaultsync@localhost",
    }
    return [f for key, v in fallback.items() if not known.get(key) for f in ("-c", f"{key}={v}")]
