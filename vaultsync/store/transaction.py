"""The one write path: lock, reread, edit, judge, replace, commit."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial

from vaultsync import clock, limits
from vaultsync.audience import Audience
from vaultsync.config import Settings
from vaultsync.errors import Problem, VaultError
from vaultsync.notes.encoding import rewrite
from vaultsync.notes.parse import parse_note
from vaultsync.rules import judge
from vaultsync.rules.change import Change
from vaultsync.store import commits, journal, ledger, recovery
from vaultsync.store.committing import commit_or_hold, flush
from vaultsync.store.files import (
    check_path,
    is_note,
    read_bytes,
    readable_text,
    text_of,
    text_or_empty,
    too_large,
)
from vaultsync.store.journal import Draft, Pending
from vaultsync.store.lines import difference, last_changed_line
from vaultsync.store.locking import vault_locked
from vaultsync.store.replacing import spare_beside, swap_in
from vaultsync.store.repository import Repository

Edit = Callable[[str], str]
"""A note's text ("" if it is missing) to its new text. One write may call it several times."""

_ATTEMPTS = 20


@dataclass(frozen=True)
class Saved:
    """`lines` has the last line that changed in each note; `held` says why a commit waits."""

    lines: dict[str, int]
    commit: str | None
    held: Problem | None


def write(
    repo: Repository,
    settings: Settings,
    edits: Mapping[str, Edit],
    subject: str,
    *,
    actor: str,
    audience: Audience,
) -> Saved:
    """Saves the edits, and commits them without anything else that is in those notes."""
    for path in edits:
        if not audience.sees(path):
            raise _not_for(audience, path)

    def check(drafts: list[Draft]) -> None:
        texts = {draft.path: text_or_empty(draft.after) for draft in drafts}
        change = Change(texts, lambda path: readable_text(repo.root, path) or "", settings)
        if findings := judge(change):
            raise VaultError("\n".join(f"{f.path}:{f.line}: {f.message}" for f in findings))

    on_bytes = {path: partial(_applied, path, edit, audience) for path, edit in edits.items()}
    return _transact(repo, settings, on_bytes, check, subject, actor)


def put_back(
    repo: Repository, settings: Settings, path: str, data: bytes, subject: str, *, actor: str
) -> Saved:
    """Makes a note these exact bytes. They were in the vault before, so no rule judges them."""
    return _transact(repo, settings, {path: lambda _: data}, lambda _: None, subject, actor)


def commit_pending(repo: Repository, settings: Settings) -> Problem | None:
    """Commits the writes that were held or cut short, or says why it still cannot."""
    if not journal.numbers(repo):
        return None
    settings.require_known_format()
    with vault_locked(repo):
        return next(iter(flush(repo, settings).values()), None)


def _not_for(audience: Audience, path: str) -> VaultError:
    return VaultError(f"The {audience.name} audience may not change {path}. Write as the owner.")


def _applied(path: str, edit: Edit, audience: Audience, data: bytes) -> bytes:
    old = text_of(path, data)
    before = None if audience.is_owner else parse_note(path, old)
    if before and not (is_note(path) and audience.sees(path, before.private)):
        raise _not_for(audience, path)
    new = edit(old)
    if new == old:
        return data
    if before and (secrets := Counter(e.text for e in before.entries if e.private)):
        kept = Counter(e.text for e in parse_note(path, new).entries if e.private)
        if secrets - kept:
            raise _not_for(audience, path)
    result = rewrite(data, new)
    if len(result) > limits.NOTE_BYTES:
        raise too_large(path)
    # Bytes that could not be read back would put the whole note out of reach.
    text_of(path, result)
    return result


def _transact(
    repo: Repository,
    settings: Settings,
    edits: Mapping[str, Callable[[bytes], bytes]],
    check: Callable[[list[Draft]], None],
    subject: str,
    actor: str,
) -> Saved:
    settings.require_known_format()
    for path in edits:
        check_path(path)
    when = clock.now(settings.timezone)
    with vault_locked(repo):
        waiting = flush(repo, settings)
        pending = Pending(journal.next_number(repo), subject, actor, when, ())
        saved: list[Draft] = []
        try:
            pending = _save(repo, edits, check, pending, saved)
        except (OSError, VaultError):
            if not saved:
                journal.drop(repo, pending.number)
            raise
        texts = {d.path: (text_or_empty(d.before), text_or_empty(d.after)) for d in saved}
        # The text is saved, so a receipt that cannot be written must not fail the write.
        with suppress(OSError):
            for path in filter(is_note, texts):
                ledger.record(repo, path, *texts[path], when)
        lines = {path: last_changed_line(*versions) for path, versions in texts.items()}
        if not pending.drafts:
            journal.drop(repo, pending.number)
            return Saved(lines, None, None)
        return Saved(lines, *commit_or_hold(repo, settings, pending, waiting))


def _save(
    repo: Repository,
    edits: Mapping[str, Callable[[bytes], bytes]],
    check: Callable[[list[Draft]], None],
    pending: Pending,
    saved: list[Draft],
) -> Pending:
    """Replaces the files, adding each to `saved`, and gives what there is to commit."""
    todo = dict(edits)
    uncommittable: set[str] = set()
    for _ in range(_ATTEMPTS):
        if not todo:
            break
        # git is asked first, so that little time passes between reading a file and replacing it.
        state = commits.tracked(repo, todo)
        uncommittable |= commits.left_out(repo, todo.keys() - state.staged.keys() - state.unmerged)
        drafts = [d for path in todo if (d := _drafted(repo, path, todo[path], state))]
        check(drafts)
        pending = replace(
            pending, drafts=tuple(d for d in (*saved, *drafts) if d.path not in uncommittable)
        )
        with ExitStack() as stack:
            if drafts:
                journal.put(repo, pending)
            # All files are on disk before one is replaced, so a full disk changes no note.
            spares = [
                stack.enter_context(spare_beside(repo.root / d.path, d.after)) for d in drafts
            ]
            todo = {draft.path: todo[draft.path] for draft in drafts}
            for draft, spare in zip(drafts, spares, strict=True):
                rescue = partial(recovery.keep, repo, draft.path)
                if swap_in(spare, repo.root / draft.path, draft.before, rescue):
                    saved.append(draft)
                    del todo[draft.path]
    if todo:
        raise VaultError(
            f"{min(todo)} keeps changing, so it was left as it is. "
            "Stop the program that is writing to it, then try again."
        )
    return pending


def _drafted(
    repo: Repository, path: str, edit: Callable[[bytes], bytes], state: commits.Tracked
) -> Draft | None:
    before = read_bytes(repo.root, path)
    after = edit(before or b"")
    if after == (before or b""):
        return None
    committed, staged = (
        commits.checked_out(repo, path, blob, before) if blob else b""
        for blob in (state.committed.get(path), state.staged.get(path))
    )
    outcomes = {before or b"": after}
    for version in {committed, staged} - outcomes.keys():
        # An edit that fits only the working file has its lines carried over when it is committed.
        with suppress(VaultError):
            outcomes[version] = edit(version)
    for old, new in outcomes.items():
        if _drops_uncommitted(old, new, committed):
            recovery.keep(repo, path, old)
    del outcomes[before or b""]
    return Draft(path, before, after, tuple(outcomes.items()))


def _drops_uncommitted(old: bytes, new: bytes, committed: bytes) -> bool:
    if old in (b"", committed):
        return False
    text = text_or_empty(old)
    _, removed = difference(text, text_or_empty(new))
    uncommitted, _ = difference(text_or_empty(committed), text)
    return not text or bool(removed & uncommitted)
