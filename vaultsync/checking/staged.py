"""Judges what is staged, from git's blobs alone.

This is all that the pre-commit hook runs. So it asks git only about the changed paths, and starts
git itself: importing GitPython would take longer than the whole check.
"""

import os
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.rules.all_rules import review
from vaultsync.rules.change import Change, Finding
from vaultsync.rules.local_only import RULE, is_local_only
from vaultsync.settings.config import SETTINGS_FILE, Settings, parse_settings
from vaultsync.store.files import (
    journal_reader,
    load_settings,
    text_of,
    text_or_empty,
    with_editors_habits,
)


@dataclass(frozen=True)
class _StagedFile:
    """`old` and `new` are blob ids, or None where there is no regular file."""

    old_path: str
    path: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class _Git:
    root: Path
    env: Mapping[str, str]

    def run(self, *args: str, stdin: bytes = b"", may_fail: bool = False) -> bytes:
        try:
            process = subprocess.run(
                ["git", *args], input=stdin, capture_output=True, cwd=self.root, env=self.env
            )
        except OSError as error:
            raise VaultError(f"git could not be run: {error.strerror}. Install it.") from error
        if process.returncode and not may_fail:
            reason = process.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise VaultError(f"git failed: {reason}. `git status` shows what to mend.")
        return process.stdout

    def blobs(self, names: Iterable[str | None]) -> dict[str, bytes]:
        """Leaves out what is missing, and what is too large to be a note."""
        unique = [name for name in dict.fromkeys(names) if name and "\n" not in name]
        listed = b"".join(os.fsencode(name) + b"\n" for name in unique)
        answers = self.run("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=listed)
        wanted = {}
        for name, answer in zip(unique, answers.split(b"\n"), strict=False):
            blob, _, size = answer.rpartition(b" ")
            if size.isdigit() and int(size) <= limits.NOTE_BYTES:
                wanted[name] = blob + b"\n", int(size)
        output = self.run("cat-file", "--batch", stdin=b"".join(x for x, _ in wanted.values()))
        contents, end = {}, 0
        for name, (_, length) in wanted.items():
            start = output.index(b"\n", end) + 1
            contents[name], end = output[start : start + length], start + length + 1
        return contents


def review_staged(root: Path, env: Mapping[str, str]) -> list[Finding]:
    """`env` is git's environment. In a hook it names the index that is being committed."""
    git = _Git(root, env)
    findings = _review_against(git, None)
    # What a merge takes over from its other side is not new.
    if findings and git.run("rev-parse", "-q", "--verify", "MERGE_HEAD", may_fail=True):
        also_new = {(f.rule, f.path, f.line) for f in _review_against(git, "MERGE_HEAD")}
        return [f for f in findings if (f.rule, f.path, f.line) in also_new]
    return findings


def _review_against(git: _Git, commit: str | None) -> list[Finding]:
    """With no `commit` git compares with HEAD, or with nothing before the first commit."""
    if not (files := _staged_files(git, commit)):
        return []
    names = (blob for file in files for blob in (file.old, file.new))
    blobs = git.blobs([f":0:{SETTINGS_FILE}", *names])
    settings = _settings(git.root, blobs.get(f":0:{SETTINGS_FILE}"))
    texts = {file.path: text_or_empty(blobs.get(file.new or "")) for file in files}
    olds = {file.old_path: text_or_empty(blobs.get(file.old or "")) for file in files}
    renamed = {file.path: file.old_path for file in files if file.path != file.old_path}
    if texts.keys() & settings.layout.hot:
        others = [path for path in settings.layout.hot if path not in texts and path not in olds]
        unchanged = git.blobs(f":0:{path}" for path in others)
        olds |= {path: text_or_empty(unchanged.get(f":0:{path}")) for path in others}
    message = (
        "This file is local-only, so it is never committed. "
        "Take it out with `git rm --cached`, which leaves it on disk."
    )
    kept_local = [
        Finding(RULE, file.path, 1, message)
        for file in files
        if file.new and is_local_only(file.path, texts[file.path], settings)
    ]
    journal = journal_reader(git.root, settings)
    change = Change(texts, lambda path: olds.get(path, ""), settings, renamed, journal)
    return kept_local + review(change)


def _staged_files(git: _Git, commit: str | None) -> list[_StagedFile]:
    how = ("--cached", "--raw", "-z", "-M", "--no-abbrev", "--no-relative", "--diff-filter=u")
    output = git.run("diff", *how, *([commit] if commit else []), "--")
    fields = iter(os.fsdecode(output).split("\0")[:-1])
    files = []
    for record in fields:
        old_mode, mode, old, new, status = record[1:].split()
        old_path = next(fields)
        path = next(fields) if status.startswith("R") else old_path
        was_file, is_file = old_mode.startswith("100"), mode.startswith("100")
        files.append(
            _StagedFile(old_path, path, old if was_file else None, new if is_file else None)
        )
    return files


def _settings(root: Path, staged: bytes | None) -> Settings:
    """Returns the staged settings, but a file is local-only as soon as those on disk say so."""
    if staged is None:
        return load_settings(root)
    settings = with_editors_habits(parse_settings(text_of(SETTINGS_FILE, staged)), root)
    with suppress(VaultError):
        return replace(settings, local_only=settings.local_only + load_settings(root).local_only)
    return settings
