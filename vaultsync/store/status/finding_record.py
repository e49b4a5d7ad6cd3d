"""Remembers the findings of edits that were committed anyway, for as long as they hold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.rules.all_rules import review
from vaultsync.rules.change import Change, Finding
from vaultsync.rules.filing import is_daily_note
from vaultsync.settings.config import Settings
from vaultsync.store.files import blob_id, journal_reader
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import texts_on_disk

_FILE = "findings.json"
_RENAMES_FOLLOWED = 10

_Levels = dict[str, str]
"""The level of each finding in one file, by `_finding_key`."""


def record_findings(repo: Repository, settings: Settings, findings: Iterable[Finding]) -> None:
    """Adds findings, and drops those that no longer hold. The caller holds the vault lock."""
    kept: dict[str, _Levels] = defaultdict(dict)
    new = (finding for finding in findings if not _is_excused(finding, settings))
    lines_of = cache(lambda path: _text(repo, path).split("\n"))
    for finding in (*recorded_findings(repo, settings), *new):
        kept[finding.path][_finding_key(finding, lines_of(finding.path))] = finding.level
    if kept != _read(repo):
        write_state(repo.state_dir / _FILE, kept)


def recorded_findings(repo: Repository, settings: Settings) -> list[Finding]:
    """Returns those that still hold for the notes on disk, with their current line numbers."""
    return [
        finding
        for path, levels in sorted(_read(repo).items())
        for finding in _still_holding(repo, settings, _current_path(repo, path), levels)
    ]


def _is_excused(finding: Finding, settings: Settings) -> bool:
    """A person types freely in a daily note: the nightly job dates its lines."""
    is_bare = finding.level == "warning" and settings.rules.filing == "error"
    return is_daily_note(finding.path, settings.layout) and (
        finding.rule == "dated" or (finding.rule == "filing" and is_bare)
    )


def _still_holding(
    repo: Repository, settings: Settings, path: str, levels: _Levels
) -> Iterator[Finding]:
    def before(other: str) -> str:
        return "" if other == path else _text(repo, other)

    text = _text(repo, path)
    lines = text.split("\n")
    change = Change({path: text}, before, settings, {}, journal_reader(repo.root, settings))
    for finding in review(change):
        if level := levels.get(_finding_key(finding, lines)):
            # A section that was deleted is an error, though the note alone only shows it lacking.
            is_graver = finding.rule == "filing" and level == settings.rules.filing == "error"
            yield replace(finding, level="error") if is_graver else finding


def _finding_key(finding: Finding, lines: list[str]) -> str:
    """Identifies a finding wherever its line moves. It is a hash, since that may hold a secret."""
    what = ""
    if finding.rule in ("dated", "secrets"):
        what = "".join(lines[finding.line - 1 : finding.line]).strip()
    elif finding.rule == "filing":
        what = finding.message.partition(". ")[0]
    return f"{finding.rule} {blob_id(what.encode(errors='replace'))}"


def _current_path(repo: Repository, path: str) -> str:
    """Follows a note through its committed renames."""
    for _ in range(_RENAMES_FOLLOWED):
        head = not (repo.root / path).exists() and repo.head()
        if not head or not (commit := repo.git.line("rev-list", "-1", head, "--", path)):
            break
        renames = ("diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status")
        fields = repo.git.fields(*renames, "--no-commit-id", commit)
        if not (new := dict(zip(fields[1::3], fields[2::3], strict=True)).get(path)):
            break
        path = new
    return path


def _text(repo: Repository, path: str) -> str:
    return texts_on_disk(repo.root, [path])[path]


def _read(repo: Repository) -> dict[str, _Levels]:
    return read_state(
        repo.state_dir / _FILE,
        lambda stored: {path: dict(levels) for path, levels in stored.items()},
        {},
    )
