"""Brings this device in step with the record: removes what came back, undoes, and deletes.

It runs around each commit and merge, after each turn, before each job, and after a write to a note
that has forgotten text. So it needs no agent.
"""

import logging
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.forgetting.finder import Copy, Place
from vaultsync.forgetting.local_copies import put_back_local_texts
from vaultsync.forgetting.removal import (
    forgetting_locked,
    line_for_note,
    new_record,
    take_out,
    write,
)
from vaultsync.forgetting.requests import drop_old_words
from vaultsync.forgetting.undo_copies import delete_undo, load_undo, state_folder, undo_times
from vaultsync.notes.encoding import line_changes
from vaultsync.notes.forgotten import Entry, Forgotten, record_path
from vaultsync.notes.generated import is_as_generated, is_generated
from vaultsync.notes.stored_sentences import Sentence, sentences_in
from vaultsync.session.call import Call, Session
from vaultsync.store.files import is_note, note_texts, readable_text
from vaultsync.store.forgotten_record import applied_records, load_forgotten
from vaultsync.store.git import objects
from vaultsync.store.line_diff import carry_lines
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import changed_paths

# For this long, an editor may still have a note open as it was before the forgetting.
_OLD_BUFFERS = timedelta(days=7)

_log = logging.getLogger("vaultsync")


@dataclass
class _Progress:
    """The records for which the notes were `swept` as of `head`, and the index `purged`."""

    head: str = ""
    swept: list[str] = field(default_factory=list)
    purged: list[str] = field(default_factory=list)


def apply_forgotten_quietly(session: Session) -> None:
    """Runs after a turn and before a job."""
    with _failure_logged(), session.call(quiet=True) as call:
        apply_forgotten(call, only_if_due=True)


def apply_forgotten_after_write(call: Call, paths: Collection[str]) -> None:
    """What the write said anew counts at once, since the writer may read it back."""
    root = call.session.repo.root
    forgotten = load_forgotten(root)
    texts = ((path, readable_text(root, path) or "") for path in filter(is_note, paths))
    if found := [one for path, text in texts for one in _forgotten_in(forgotten, path, text)]:
        with _failure_logged():
            anew = (one for one in found if _is_said_anew(call, forgotten, *one, forgotten.ids))
            release(call, {entry for _, entries in anew for entry in entries})
        # The caller may hold locks that a removal needs.
        call.session.afterwards(_apply_to_all)


def _apply_to_all(session: Session) -> None:
    with _failure_logged(), session.call(quiet=True) as call:
        apply_forgotten(call)


def apply_forgotten_in_sync(call: Call, _: Collection[str]) -> None:
    """Runs before a commit, and between a merge and its push."""
    with _failure_logged():
        apply_forgotten(call)


@contextmanager
def _failure_logged() -> Iterator[None]:
    """A turn, a job or a sync must not fail for this. It is tried again the next time."""
    try:
        yield
    except VaultError as error:
        _log.warning("What was forgotten could not all be removed yet. %s", error)


def apply_forgotten(call: Call, only_if_due: bool = False) -> None:
    """With `only_if_due`, it looks at the notes only if a record is new to this device."""
    repo = call.session.repo
    if not ((forgotten := load_forgotten(repo.root)).records or undo_times(repo)):
        return
    with os_errors_explained(), forgetting_locked(call):
        file, done = _progress(call.session)
        _put_back_undone(call, forgotten)
        # A key that comes later makes more of a record readable.
        current = {f"{id} {len(forgotten.keys)}": id for id in forgotten.ids}
        new = {id for mark, id in current.items() if mark not in done.swept}
        if new or not only_if_due:
            head = repo.head() or ""
            _sweep(call, forgotten, new, done.head)
            done.head, done.swept = head, sorted(current)
            write_state(file, done, vars)
        drop_old_words(call)
        passed = call.sure_time().passed
        for id, until in undo_times(repo).items():
            if not until or until <= passed:
                delete_undo(repo, id)
        # This can take long in a large vault, so a turn leaves it until the undo time is over.
        waiting = undo_times(repo).keys() if only_if_due else ()
        if due := forgotten.ids.difference(done.purged, waiting):
            call.session.afterwards(partial(_purge_for_records, due=due))


def purge_index(session: Session) -> None:
    """Deletes the rows of all text that has left the notes. Reads and writes go on meanwhile."""
    with session.call(quiet=True) as call:
        # The background may have read a note before its text was taken out.
        call.wait_for_index()
        (index := call.index).refresh()
    with os_errors_explained():
        index.purge()


def _purge_for_records(session: Session, due: Collection[str]) -> None:
    with _failure_logged():
        purge_index(session)
        with session.call(quiet=True) as call, forgetting_locked(call):
            file, done = _progress(session)
            done.purged = sorted({*done.purged, *due})
            write_state(file, done, vars)


def _progress(session: Session) -> tuple[Path, _Progress]:
    file = state_folder(session.repo) / "progress.json"
    return file, read_state(file, lambda stored: _Progress(**stored), _Progress())


def _sweep(call: Call, forgotten: Forgotten, new: set[str], since: str) -> None:
    """Takes out the copies that were written before their writer knew the record."""
    repo = call.session.repo
    texts = dict(_texts_to_sweep(repo, "" if new else since))
    found = [
        (path, entries, _is_said_anew(call, forgotten, copy, entries, new))
        for path, text in texts.items()
        for copy, entries in _forgotten_in(forgotten, path, text)
    ]
    released = {entry for _, entries, is_anew in found if is_anew for entry in entries}
    release(call, released)
    forgotten = load_forgotten(repo.root)
    stale = {(entry[0], path) for path, entries, _ in found for entry in {*entries} - released}
    unapplied = new - applied_records(repo) - undo_times(repo).keys()
    for id in sorted(new | {id for id, _ in stale}):
        own, paths = forgotten.only(id), {path for other, path in stale if other == id}
        until = forgotten.time(id, "until")
        # What this device alone has must come back too, if the forgetting is undone.
        is_open = until and until > call.sure_time().passed
        undo = (id, until) if until and is_open and id in unapplied else None
        take_out(call, own, dict.fromkeys(paths, own.has), {}, undo)


def _texts_to_sweep(repo: Repository, since: str) -> Iterator[tuple[str, str]]:
    if not (since and repo.git.resolve(f"{since}^{{commit}}", (0, 1, 128))):
        yield from note_texts(repo.root)
        return
    committed = repo.git.fields("diff-tree", "-r", "-z", "--name-only", since, "HEAD")
    for path in filter(is_note, {*committed, *changed_paths(repo)}):
        yield path, readable_text(repo.root, path) or ""


def _forgotten_in(forgotten: Forgotten, path: str, text: str) -> Iterator[tuple[Copy, list[Entry]]]:
    """Yields each copy with its entries in the record. An empty one stands for the whole note."""
    if text and (entries := forgotten.entries_for_note(path)):
        yield Copy(Place("note", path, 1), Sentence("", (0, 0), "")), entries
    if forgotten.taken_from(text) != text:
        for line, sentence in sentences_in(text, forgotten.keys):
            if entries := forgotten.entries_for(sentence):
                yield Copy(Place("note", path, line), sentence), entries


def _is_said_anew(
    call: Call, forgotten: Forgotten, copy: Copy, entries: list[Entry], new: set[str]
) -> bool:
    """Was the line written on purpose, by someone who had the record?

    A line with an id was copied by vaultsync, unless it is a fact. One with an earlier date, or
    one that is soon back in the note that it was taken from, comes from an editor's old buffer.
    """
    repo, path, ids = call.session.repo, copy.place.path, {id for id, _ in entries}
    times = {id: at for id in ids if (at := forgotten.time(id, "at"))}
    is_copied = copy.sentence.id and path not in call.settings.layout.fact_files
    if is_copied or is_generated(readable_text(repo.root, path) or ""):
        return False
    if copy.day and any(copy.day < f"{at.date()}" for at in times.values()):
        return False
    commit = ""
    with suppress(VaultError):
        lines = f"-L{copy.place.line},+1"
        commit = repo.git.line("blame", "--porcelain", lines, "--", path).split()[0]
    recent = (id for id, at in times.items() if call.now - at < _OLD_BUFFERS)
    is_back = bool(copy.sentence.block) and any(
        line_for_note(path) in forgotten.records[id] for id in recent
    )
    if not commit.strip("0"):
        return ids.isdisjoint(new) and not is_back
    header, _, message = repo.git.line("cat-file", "commit", commit).partition("\n\n")
    if header.count("\nparent ") > 1 or _was_rebased_past(header, times.values()):
        return False
    had_records = len(objects.blobs_in(repo, commit, [*map(record_path, ids)])) == len(ids)
    return had_records and ("\nActor: " in message or not is_back)


def _was_rebased_past(header: str, times: Iterable[datetime]) -> bool:
    """`git pull --rebase` puts a commit after a record that its author had not seen."""
    written, placed = map(int, re.findall(r"^(?:author|committer) .* (\d+) \S+$", header, re.M)[:2])
    return placed != written and any(written <= at.timestamp() for at in times)


def release(call: Call, entries: Collection[Entry]) -> None:
    """Records that the user has said these again, so that they are no longer forgotten."""
    if entries:
        id, record = new_record(call, (f"anew {id} {keyed}" for id, keyed in sorted(entries)))
        write(call, {record_path(id): lambda _: record}, "forget: said anew")


def undo(call: Call, id: str) -> None:
    name, record = new_record(call, [f"undo {id}"])
    with forgetting_locked(call):
        write(call, {record_path(name): lambda _: record}, "forget: undo")
        _put_back_undone(call, load_forgotten(call.session.repo.root))


def _put_back_undone(call: Call, forgotten: Forgotten) -> None:
    repo = call.session.repo
    for id in forgotten.undone & undo_times(repo).keys():
        if copy := load_undo(repo, id):
            notes = copy.notes.items()
            edits = {path: partial(_with_lines_back, forgotten, *texts) for path, texts in notes}
            write(call, edits, "forget: put back")
            put_back_local_texts(repo, forgotten, copy.local)
        delete_undo(repo, id)


def _with_lines_back(forgotten: Forgotten, before: str, after: str, now: str) -> str:
    """Later edits stay, and so does what another forgetting has taken out."""
    before, after = forgotten.taken_from(before), forgotten.taken_from(after)
    if now == after:
        return before
    if not now or is_as_generated(now):
        return now
    return carry_lines(now, before, *line_changes(after, before), ahead=True)
