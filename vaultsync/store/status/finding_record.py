"""The findings of edits that were committed anyway. They are kept for as long as they hold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.rules.all_rules import review
from vaultsync.rules.change import Change, Finding
from vaultsync.rules.filing import is_daily_note
from vaultsync.settings.config import Settings
from vaultsync.store.files import blob_id, journal_reader
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import texts_on_disk

_RENAMES_FOLLOWED = 10

_Marks = dict[str, str]
"""The mark of each finding in one file, with its level."""


def record_findings(repo: Repository, settings: Settings, findings: Iterable[Finding]) -> None:
    """Also forgets those that no longer hold. The caller holds the vault lock."""
    kept: dict[str, _Marks] = defaultdict(dict)
    new = (finding for finding in findings if not _is_excused(finding, settings))
    texts: dict[str, list[str]] = {}
    for finding in (*recorded_findings(repo, settings), *new):
        if finding.path not in texts:
            texts[finding.path] = _text(repo, finding.path).split("\n")
        kept[finding.path][_mark(finding, texts[finding.path])] = finding.level
    if kept != _read(repo):
        write_state(_file(repo), kept)


def recorded_findings(repo: Repository, settings: Settings) -> list[Finding]:
    """Those that the notes on disk still bear out, at the lines where they stand now."""
    return [
        finding
        for path, marks in sorted(_read(repo).items())
        for finding in _holding(repo, settings, _followed(repo, path), marks)
    ]


def _is_excused(finding: Finding, settings: Settings) -> bool:
    """A person types freely in a daily note: the nightly job dates its lines."""
    is_bare = finding.level == "warning" and settings.rules.filing == "error"
    return is_daily_note(finding.path, settings.layout) and (
        finding.rule == "dated" or (finding.rule == "filing" and is_bare)
    )


def _holding(repo: Repository, settings: Settings, path: str, marks: _Marks) -> Iterator[Finding]:
    def before(other: str) -> str:
        return "" if other == path else _text(repo, other)

    text = _text(repo, path)
    lines = text.split("\n")
    for finding in review(
        Change({path: text}, before, settings, {}, journal_reader(repo.root, settings))
    ):
        if level := marks.get(_mark(finding, lines)):
            # A section that was deleted is an error, though the note alone only shows it lacking.
            is_graver = finding.rule == "filing" and level == settings.rules.filing == "error"
            yield replace(finding, level="error") if is_graver else finding


def _mark(finding: Finding, lines: list[str]) -> str:
    """Knows a finding again when lines have shifted. A hash, since the line may hold a secret."""
    what = ""
    if finding.rule in ("dated", "secrets"):
        what = "".join(lines[finding.line - 1 : finding.line]).strip()
    elif finding.rule == "filing":
        what = finding.message.partition(". ")[0]
    return f"{finding.rule} {blob_id(what.encode(errors='replace'))}"


def _followed(repo: Repository, path: str) -> str:
    """Where a note went, if it was renamed."""
    for _ in range(_RENAMES_FOLLOWED):
        if (repo.root / path).exists() or not repo.head():
            break
        if not (commit := repo.git.line("rev-list", "-1", "HEAD", "--", path)):
            break
        renames = ("diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status")
        fields = repo.git.fields(*renames, "--no-commit-id", commit)
        if not (new := dict(zip(fields[1::3], fields[2::3], strict=True)).get(path)):
            break
        path = new
    return path


def _text(repo: Repository, path: str) -> str:
    return texts_on_disk(repo.root, [path])[path]


def _file(repo: Repository) -> Path:
    return repo.state_dir / "findings.json"


def _read(repo: Repository) -> dict[str, _Marks]:
    return read_state(
        _file(repo), lambda stored: {path: dict(marks) for path, marks in stored.items()}, {}
    )
