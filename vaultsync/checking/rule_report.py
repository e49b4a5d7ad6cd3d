"""What `check` and `status` say about the rules. Changes no note and makes no commit."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from vaultsync.checking.staged import review_staged
from vaultsync.errors import Problem, VaultError, os_errors_explained
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience
from vaultsync.rules.all_rules import review
from vaultsync.rules.change import Change, Finding
from vaultsync.rules.local_only import has_local_only_mark, is_listed
from vaultsync.settings.config import Settings
from vaultsync.store.files import is_note, readable_text
from vaultsync.store.git import excludes
from vaultsync.store.repository import Repository
from vaultsync.store.setup import hook_install
from vaultsync.store.status import finding_record
from vaultsync.store.status.checked_files import checked_files
from vaultsync.store.working_tree import change_since, changed_paths, texts_on_disk
from vaultsync.store.writes.vault_lock import vault_locked


@os_errors_explained()
def check(
    repo: Repository,
    settings: Settings,
    audience: Audience,
    *,
    staged: bool = False,
    everything: bool = False,
) -> list[Finding]:
    """Judges uncommitted changes, and adds recorded findings and conflicts left anywhere.

    `staged` judges only the index, as the hook does. `everything` judges the past too.
    """
    if staged and everything:
        raise VaultError("Check either what is staged or everything, not both.")
    if staged:
        return _visible(repo, audience, review_staged(repo.root, _git_environment(repo)))
    change = change_since(repo, settings, None if everything else repo.head())
    # This is not worth waiting for, nor a reason to fail on a read-only disk.
    with suppress(VaultError), vault_locked(repo, patience=0):
        excludes.exclude_local_only(repo, settings, change.texts)
    lasting = _lasting_findings(repo, settings, changed_paths(repo))
    return _visible(repo, audience, [*review(change), *lasting])


def problems(
    repo: Repository, settings: Settings, audience: Audience, changed: Collection[str]
) -> list[Problem]:
    """Returns the findings for `status`, which ignores what a person may still be typing."""
    problems = [
        finding.as_problem()
        for finding in _visible(repo, audience, _lasting_findings(repo, settings, changed))
    ]
    return problems + (hook_install.hook_problems(repo) if audience.is_owner else [])


def _lasting_findings(
    repo: Repository, settings: Settings, changed: Collection[str]
) -> list[Finding]:
    """Covers every file, since no rule here has judged what arrived by sync."""
    suspects = [path for path, signs in checked_files(repo, _signs, changed).items() if signs]
    return [
        *finding_record.recorded_findings(repo, settings),
        *_conflicts(repo, settings, suspects),
        *excludes.tracked_local_only(repo, settings, suspects),
    ]


def _signs(path: str, text: str) -> str:
    return "suspect" * bool("<<<<<<<" in text or original_of(path) or has_local_only_mark(text))


def _conflicts(repo: Repository, settings: Settings, paths: Iterable[str]) -> Iterator[Finding]:
    if settings.rules.markers == "off":
        return
    for path in paths:
        if is_note(path):
            text = readable_text(repo.root, path) or ""
            if "<<<<<<<" in text or original_of(path):
                yield from review(Change({path: text}, lambda _: "", settings), "markers")
        elif original_of(path) and not is_listed(path, settings) and (repo.root / path).exists():
            message = "This is a conflict copy of a file that is no note. Keep one of the two."
            yield Finding("markers", path, 1, message, "warning")


def _git_environment(repo: Repository) -> dict[str, str]:
    """Keeps GIT_INDEX_FILE only inside this repository's own hook, where it names the index."""
    index = Path(os.path.realpath(repo.root / os.environ.get("GIT_INDEX_FILE", "")))
    is_ours = index.parent == Path(os.path.realpath(repo.git_dir))
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_")
        or name.startswith(("GIT_CONFIG", "GIT_EXEC_PATH"))
        or (name == "GIT_INDEX_FILE" and is_ours)
    }


def _visible(repo: Repository, audience: Audience, findings: Iterable[Finding]) -> list[Finding]:
    """Keeps each finding once, at its gravest, and none about what the audience may not see."""
    once: dict[tuple[str, int, str], Finding] = {}
    for finding in sorted(
        findings, key=lambda finding: (finding.path, finding.line, finding.level)
    ):
        once.setdefault((finding.path, finding.line, finding.message), finding)
    if audience.is_owner:
        return list(once.values())
    hidden = {path: _hidden_lines(repo, audience, path) for path in {key[0] for key in once}}
    return [
        finding
        for finding in once.values()
        # These two tell of private notes: how long they are, and what they say.
        if finding.rule not in ("hot-cap", "journal")
        and (lines := hidden[finding.path]) is not None
        and finding.line not in lines
    ]


def _hidden_lines(repo: Repository, audience: Audience, path: str) -> set[int] | None:
    """Returns None if all of the file is hidden. A conflict copy is as private as its note.

    An attachment may belong to a private note.
    """
    if not is_note(path):
        return None
    texts = texts_on_disk(repo.root, [path, original_of(path) or path])
    notes = {name: parse_note(name, text) for name, text in texts.items()}
    if not texts[path] or not all(
        audience.sees(name, note.private) for name, note in notes.items()
    ):
        return None
    return notes[path].private_lines
