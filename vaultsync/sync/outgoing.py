"""Keeps secrets off the remote, however they were committed.

A push sends every commit that the remote lacks, so all their versions of files are read, with the
files' names and the commits' messages. As in the rules, only what they add counts.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from vaultsync.errors import Problem
from vaultsync.privacy.secrets import NOT_A_SECRET, mask
from vaultsync.store.git import objects
from vaultsync.store.git.objects import Blob, is_file
from vaultsync.store.git.trees import tree_with
from vaultsync.store.repository import Repository
from vaultsync.sync.erasing.commits import AS_STORED, commit_graph, file_changes, store_object
from vaultsync.sync.file_secrets import FileSecrets, mask_file, scan_file

OnSecrets = Literal["hold", "mask", "send"]

_SIGNATURE = re.compile(rb"^(?:gpgsig\S*|mergetag) .*\n(?: .*\n)*", re.MULTILINE)
_MOST_NAMED = 3

# The agent syncs often, and must not read a long history again each time that it is held back.
_scanned: dict[tuple[str, str], FileSecrets] = {}


@dataclass(frozen=True)
class Leak:
    """A secret in a commit. `blob` is set for one in a file's content, and not in its name."""

    commit: str
    where: Literal["content", "name", "message"]
    value: str
    kind: str
    line: int
    path: str = ""
    blob: str = ""


@dataclass
class Outgoing:
    """`commits` maps each to its parents, which come before it. `allowed` are values that the
    remote has already, or that were tagged #not-a-secret."""

    commits: dict[str, list[str]]
    leaks: list[Leak] = field(default_factory=list)
    allowed: set[str] = field(default_factory=set)


def check_outgoing(
    repo: Repository, head: str, sent: Sequence[str], check_stop: Callable[[], None]
) -> Outgoing:
    """Reads the commits that lead to `head`, but not to any of `sent`."""
    outgoing = Outgoing(commit_graph(repo, [head, *(f"^{tip}" for tip in sent)]))
    with objects.object_reader(repo, AS_STORED) as read:

        def scan(path: str, name: str) -> FileSecrets:
            check_stop()
            if not (secrets := _scanned.get((path, name))):
                secrets = _scanned[path, name] = scan_file(path, read(name))
            return secrets

        _find_leaks(repo, outgoing, scan)
    if not outgoing.leaks:
        _scanned.clear()
    return outgoing


def _find_leaks(
    repo: Repository, outgoing: Outgoing, scan: Callable[[str, str], FileSecrets]
) -> None:
    leaks: list[Leak] = []

    def note(leak: Callable[[str, str, int], Leak], secrets: FileSecrets) -> None:
        leaks.extend(leak(value, x.kind, x.line) for value, x in secrets.found.items())
        outgoing.allowed |= secrets.cleared

    # What a commit replaces came from an earlier one of these, or else is on the remote.
    new_blobs, new_names = set[str](), set[str]()
    sent_files, sent_names = set[tuple[str, str]](), set[str]()
    for commit, changes in file_changes(repo, outgoing.commits).items():
        for path, olds, _ in changes:
            sent_files.update((path, old.id) for old in olds if old.id not in new_blobs)
            sent_names.update([path] if olds and path not in new_names else [])
        for path, olds, new in changes:
            if is_file(new):
                new_blobs.add(new.id)
                note(partial(Leak, commit, "content", path=path, blob=new.id), scan(path, new.id))
            if new and not olds:
                new_names.add(path)
                note(partial(Leak, commit, "name", path=path), _scan_name(path))
        note(partial(Leak, commit, "message"), scan("", commit))
    if leaks:
        outgoing.allowed.update(*(scan(*file).found for file in sent_files))
        outgoing.allowed.update(*(_scan_name(path).found for path in sent_names))
    outgoing.leaks = [leak for leak in leaks if leak.value not in outgoing.allowed]


def _scan_name(path: str) -> FileSecrets:
    return scan_file("", os.fsencode(path))


def held_problem(leaks: Sequence[Leak], remote: str) -> Problem:
    """Names where the secrets first came in, and never their values."""
    places: dict[tuple[str, str, str], Leak] = {}
    for leak in leaks:
        places.setdefault((leak.value, leak.where, leak.path), leak)
    named = [_described(leak) for leak in places.values()]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED:] = [f"and {len(named) - _MOST_NAMED:,} more"]
    message = (
        f"Nothing is sent to {remote}, since an unsent commit has what looks like a secret: "
        f"{'; '.join(named)}. Changes from other devices still arrive."
    )
    remedy = (
        "Take it out of any file or file name that still has it, then run "
        "`vaultsync sync --secrets mask`, which masks it in the unsent commits. "
        f"If it is no secret, add {NOT_A_SECRET} to its line, or run "
        "`vaultsync sync --secrets send`."
    )
    return Problem("unsent-secret", message, remedy)


def _described(leak: Leak) -> str:
    places = {
        "content": f"{mask(leak.path)}:{leak.line}",
        "name": f"the name {mask(leak.path)}",
        "message": "the message",
    }
    return f"{leak.kind} in {places[leak.where]} of commit {leak.commit[:8]}"


def mask_commits(repo: Repository, outgoing: Outgoing) -> str:
    """Makes the commits anew with their secrets masked, and returns the last one. Authors, dates
    and merges stay. It moves no branch. The caller holds the vault lock."""

    def masked(path: str, kind: str, name: str) -> bytes:
        data = repo.git.run(AS_STORED, "cat-file", kind, name)
        return mask_file(path, data, outgoing.allowed)

    leaks = outgoing.leaks
    files = {(leak.path, leak.blob) for leak in leaks if leak.where == "content"}
    blobs = {
        (path, name): store_object(repo, "blob", masked(path, "blob", name)) for path, name in files
    }
    names = {leak.path: mask(leak.path) for leak in leaks if leak.where == "name"}
    paths, leaking = {leak.path for leak in leaks if leak.path}, {leak.commit for leak in leaks}

    def replacements(tree: str) -> Iterator[tuple[str, Blob | None]]:
        for path, blob in objects.blobs_in(repo, tree, paths).items() if paths else ():
            if path in names:
                yield path, None
            if path in names or (path, blob.id) in blobs:
                yield names.get(path, path), Blob(blob.mode, blobs.get((path, blob.id), blob.id))

    remade: dict[str, str] = {}
    for commit, parents in outgoing.commits.items():
        if commit not in leaking and remade.keys().isdisjoint(parents):
            continue
        headers, _, message = masked("", "commit", commit).partition(b"\n\n")
        first, *rest = _SIGNATURE.sub(b"", headers + b"\n").split(b"\n")
        tree = first.decode().removeprefix("tree ")
        if changed := dict(replacements(tree)):
            tree = tree_with(repo, tree, changed)
        rest[: len(parents)] = (f"parent {remade.get(x, x)}".encode() for x in parents)
        remade[commit] = store_object(
            repo, "commit", b"\n".join([f"tree {tree}".encode(), *rest, message])
        )
    head = list(outgoing.commits)[-1]
    return remade.get(head, head)
