"""The one write path: lock the vault, reread, edit, run the rules, replace the files, commit."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from vaultsync import clock, limits
from vaultsync.errors import Problem, VaultError
from vaultsync.notes.encoding import encode_like
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience
from vaultsync.rules.all_rules import review
from vaultsync.rules.change import Change, Finding
from vaultsync.settings.config import SETTINGS_FILE, Settings
from vaultsync.settings.schema import SettingsError
from vaultsync.store import lost_lines
from vaultsync.store.files import (
    check_path,
    is_note,
    journal_reader,
    readable_text,
    text_of,
    text_or_empty,
    too_large,
)
from vaultsync.store.line_diff import last_changed_line
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import names_in_git
from vaultsync.store.writes.actions import current_action
from vaultsync.store.writes.file_writes import Check, not_allowed, plan_relocations, save_files
from vaultsync.store.writes.pending_writes import (
    FileDraft,
    commit_or_hold,
    destinations,
    drop_pending,
    flush_pending,
    new_pending,
    pending_numbers,
)
from vaultsync.store.writes.vault_lock import vault_locked

Edit = Callable[[str], str]
"""Maps a note's text ("" if it is missing) to its new text. A write may call it several times."""


@dataclass(frozen=True)
class Saved:
    """`lines` has the last line that changed in each note; `held` says why a commit waits."""

    lines: dict[str, int]
    commit: str | None
    held: Problem | None
    warnings: tuple[Finding, ...] = ()


def write(
    repo: Repository,
    settings: Settings,
    edits: Mapping[str, Edit],
    subject: str,
    *,
    actor: str,
    audience: Audience,
    moves: Mapping[str, str] | None = None,
    removals: Mapping[str, str] | None = None,
    room: str | None = None,
    commit: bool = True,
) -> Saved:
    """Saves the edits, and commits them without anything else that is in those notes.

    `moves` gives notes a new path. `removals` names notes to delete, each with the text that it
    must still hold. A path may occur only once in a write. Without `commit`, the edits are
    left like a person's, for the next commit of those.
    """
    moves, removals = moves or {}, removals or {}
    paths = [*edits, *moves, *moves.values(), *removals]
    # What is left of the file would look whole after an edit.
    if settings.loss and SETTINGS_FILE in paths:
        raise SettingsError(settings.loss.message, settings.loss.remedy, None, SETTINGS_FILE)
    for path, count in Counter(paths).items():
        if not audience.sees(path):
            raise not_allowed(audience, path)
        check_path(path)
        if count > 1:
            raise VaultError(f"One write names {path} twice. Make it two writes.")
    warnings: dict[Finding, None] = {}

    def check(drafts: list[FileDraft], in_head: Mapping[str, bytes]) -> None:
        findings = _review_drafts(repo, settings, drafts, in_head)
        findings = [f for f in findings if audience.is_owner or not _tells_of_private(f)]
        if errors := [finding for finding in findings if finding.level == "error"]:
            raise VaultError("\n".join([*map(str, errors), "Nothing was written."]))
        warnings.update(dict.fromkeys(findings))

    on_bytes = {path: partial(_apply_edit, path, edit, audience) for path, edit in edits.items()}
    relocate = partial(plan_relocations, repo, settings, audience, moves, removals)
    saved = _transact(repo, settings, on_bytes, check, subject, actor, relocate, room, commit)
    return replace(saved, warnings=tuple(warnings))


def write_unjudged(
    repo: Repository,
    settings: Settings,
    edits: Mapping[str, Edit],
    subject: str,
    *,
    actor: str,
    removals: Mapping[str, str] | None = None,
) -> Saved:
    """The owner's `write` for edits that only take text out or put it back. No rule may stop it."""
    owner = Audience.named("owner", settings)
    on_bytes = {path: partial(_apply_edit, path, edit, owner) for path, edit in edits.items()}
    return write_unjudged_bytes(repo, settings, on_bytes, removals or {}, subject, actor=actor)


def write_unjudged_bytes(
    repo: Repository,
    settings: Settings,
    edits: Mapping[str, Callable[[bytes], bytes]],
    removals: Mapping[str, str],
    subject: str = "undo",
    *,
    actor: str,
    commit: bool = True,
    guard: Callable[[], None] = lambda: None,
) -> Saved:
    """Writes exact bytes. They were in the vault before, so no rule judges them.

    `guard` runs under the lock, once the notes have been read, and may raise.
    """
    owner = Audience.named("owner", settings)
    relocate = partial(plan_relocations, repo, settings, owner, {}, removals)
    return _transact(
        repo, settings, edits, lambda *_: guard(), subject, actor, relocate, None, commit
    )


def commit_pending(repo: Repository, settings: Settings) -> Problem | None:
    """Commits the writes that were held or cut short, or returns why it still cannot."""
    if not pending_numbers(repo):
        return None
    settings.require_known_format()
    with vault_locked(repo):
        return next(iter(flush_pending(repo, settings).values()), None)


def recover(
    repo: Repository, settings: Settings, *, actor: str, dismiss: bool = False
) -> list[lost_lines.LostLine]:
    """Puts the lost lines back, or with `dismiss` forgets them. Also retries held commits."""
    # Taking the lock finishes a sync that was cut short.
    with vault_locked(repo):
        pass
    commit_pending(repo, settings)
    if dismiss:
        with vault_locked(repo):
            losses = lost_lines.find_losses(repo)
            for receipt, lines in losses:
                kept = tuple(line for line in receipt.lines if line not in lines)
                lost_lines.save_receipt(repo, replace(receipt, lines=kept))
    elif losses := lost_lines.find_losses(repo):
        edits = {r.path: partial(lost_lines.with_lines_back, receipt=r, lines=x) for r, x in losses}
        owner = Audience.named("owner", settings)
        write(repo, settings, edits, "recover: lost lines", actor=actor, audience=owner)
    return lost_lines.as_lost_lines(losses)


def _transact(
    repo: Repository,
    settings: Settings,
    edits: Mapping[str, Callable[[bytes], bytes]],
    check: Check,
    subject: str,
    actor: str,
    relocate: Callable[[], Iterable[FileDraft]],
    room: str | None,
    commit: bool,
) -> Saved:
    """Does one write under the vault lock, after committing any earlier ones that still wait."""
    settings.require_known_format()
    when = clock.now(settings.timezone)
    with vault_locked(repo):
        waiting = flush_pending(repo, settings)
        pending = new_pending(repo, subject, actor, when, room)
        saved: list[FileDraft] = []
        names = names_in_git(repo, edits)
        if len(set(names.values())) < len(names):
            raise VaultError("One write names a note in two spellings. Make it two writes.")
        edits = {names[path]: edit for path, edit in edits.items()}
        try:
            pending = save_files(repo, settings, edits, list(relocate()), check, pending, saved)
        except (OSError, VaultError):
            if not saved:
                drop_pending(repo, pending.number)
            raise
        if action := current_action():
            action.writes += saved
        edited = (draft for draft in saved if draft.path in edits)
        texts = {d.path: (text_or_empty(d.before), text_or_empty(d.after)) for d in edited}
        # The text is saved, so a receipt that cannot be written must not fail the write.
        with suppress(OSError):
            for path in filter(is_note, texts):
                lost_lines.record_write(repo, path, *texts[path], when)
        lines = {
            path: last_changed_line(*texts[name]) for path, name in names.items() if name in texts
        }
        if not (pending.drafts and commit):
            drop_pending(repo, pending.number)
            return Saved(lines, None, None)
        return Saved(lines, *commit_or_hold(repo, settings, pending, waiting))


def _tells_of_private(finding: Finding) -> bool:
    """To refuse a quotation lets anyone test guesses at the journal. Hot memory's size counts its
    private lines."""
    return finding.rule == "journal" or (finding.rule == "hot-cap" and finding.level != "error")


def _apply_edit(path: str, edit: Edit, audience: Audience, data: bytes) -> bytes:
    """Edits a file's bytes and keeps its encoding. Only the owner may touch what is private."""
    old = text_of(path, data)
    before = None if audience.is_owner else parse_note(path, old)
    if before and not (is_note(path) and audience.sees(path, before.private)):
        raise not_allowed(audience, path)
    if (new := edit(old)) == old:
        return data
    if before and (secrets := Counter(e.text for e in before.entries if e.private)):
        kept = Counter(e.text for e in parse_note(path, new).entries if e.private)
        if secrets - kept:
            raise not_allowed(audience, path)
    result = encode_like(data, new)
    if len(result) > limits.NOTE_BYTES:
        raise too_large(path)
    # Bytes that could not be read back would put the whole note out of reach.
    text_of(path, result)
    return result


def _review_drafts(
    repo: Repository, settings: Settings, drafts: list[FileDraft], in_head: Mapping[str, bytes]
) -> list[Finding]:
    """Judges the drafts as changes to the files on disk, and for secrets as changes to HEAD."""
    texts = {draft.path: text_or_empty(draft.after) for draft in drafts}
    renamed = destinations(drafts)
    before = cache(lambda path: readable_text(repo.root, path) or "")
    on_disk = Change(texts, before, settings, renamed)
    findings = review(replace(on_disk, journal=journal_reader(repo.root, settings)))
    is_as_in_git = not renamed and all(in_head.get(d.path) == (d.before or b"") for d in drafts)
    if is_as_in_git or any(finding.rule == "secrets" for finding in findings):
        return findings
    # An edit that only moves a secret about on disk may still be the one to bring it into git.
    in_commit = {
        d.path: text_or_empty(d.outcomes.get(in_head[d.path]))
        for d in drafts
        if d.path in in_head and d.path not in renamed
    }
    in_git = Change(in_commit, lambda path: text_or_empty(in_head.get(path)), settings)
    return findings + review(in_git, "secrets")
