"""A turn makes no commit. A conversation gets one at its end, after a pause, or from a sync."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from functools import partial

from vaultsync.errors import VaultError
from vaultsync.memory.episodes import message_ids
from vaultsync.memory.episodes.episode_notes import Addition, device_name
from vaultsync.memory.episodes.message_ids import ID
from vaultsync.memory.episodes.seen_messages import LISTED, added_lines
from vaultsync.memory.episodes.sentence_encryption import fill_in
from vaultsync.notes.episode_format import without_messages
from vaultsync.privacy.audience import is_under
from vaultsync.session.call import Call, Session
from vaultsync.store.database import database_file, opened
from vaultsync.store.files import note_texts, readable_text
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import changed_paths
from vaultsync.sync.edit_commit import commit_edits

PAUSE_SECONDS = 30 * 60


def note_written(call: Call, conversation: str, notes: Iterable[Addition]) -> None:
    at = call.now.timestamp()
    rows = [(item.id, note.path, conversation, at) for note in notes for item in note.items]
    with opened(call.session.repo) as database:
        database.executemany("REPLACE INTO uncommitted VALUES (?, ?, ?, ?)", rows)


def active_notes(repo: Repository, now: datetime) -> set[str]:
    """Those of the `waiting` notes that a turn has added to lately."""
    return {note for note, _, at in _last_turns(repo) if abs(now.timestamp() - at) < PAUSE_SECONDS}


def commit_due(call: Call, ended: str = "", everything: bool = False) -> None:
    """Commits the conversations that have paused, and the one that has `ended`.

    What git refuses now stays on disk, and is tried again the next time.
    """
    repo = call.session.repo
    busy = set() if everything else active_notes(repo, call.now)
    if due := {note for note, talk, _ in _last_turns(repo) if talk == ended or note not in busy}:
        _list_deleted(call, due)
        commit_edits(repo, call.settings, actor=call.session.actor, only={*due, _list_path(call)})
        after_commit(repo)


def before_commit(call: Call, unsettled: Collection[str]) -> None:
    """For a commit of every edit but the `unsettled`."""
    _list_deleted(call, uncommitted_notes(call.session.repo).difference(unsettled))


def after_commit(repo: Repository) -> None:
    if not uncommitted_notes(repo):
        return
    # The rows come first, or a turn that git has not seen yet could pass for committed.
    rows = _written(repo)
    changed = changed_paths(repo)
    with opened(repo) as database:
        committed = ([id] for id, note in rows if note not in changed)
        database.executemany("DELETE FROM uncommitted WHERE id = ?", committed)


def uncommitted_notes(repo: Repository) -> set[str]:
    """The notes that a turn has added to since their last commit."""
    return {note for note, _, _ in _last_turns(repo)}


def _list_deleted(call: Call, notes: Collection[str]) -> None:
    """History cannot tell other devices of a message that was deleted before its first commit."""
    repo = call.session.repo
    written = [id for id, note in (_written(repo) if notes else ()) if note in notes]
    there = {
        id for note in notes for id in message_ids.ID.findall(readable_text(repo.root, note) or "")
    }

    def edit(text: str) -> str:
        return text + "".join(f"{id}\n" for id in deleted if id not in text)

    if deleted := [id for id in written if id not in there]:
        call.write({_list_path(call): edit}, "episodes: list the deleted", commit=False)


def _list_path(call: Call) -> str:
    return f"{call.settings.layout.episodes}/deleted-{device_name(call.session.repo)}.txt"


def _written(repo: Repository) -> list[tuple[str, str]]:
    with opened(repo) as database:
        return database.execute("SELECT id, note FROM uncommitted").fetchall()


def _last_turns(repo: Repository) -> list[tuple[str, str, float]]:
    if not database_file(repo).exists():
        return []
    with opened(repo) as database:
        asked = "SELECT note, conversation, max(at) FROM uncommitted GROUP BY note"
        return database.execute(asked).fetchall()


def prepare_episodes(call: Call, unsettled: Collection[str]) -> None:
    with suppress(VaultError):
        before_commit(call, unsettled)
        fill_in(call)


def tidy_episodes(session: Session, _: list[str], old_head: str | None) -> bool:
    with suppress(VaultError):
        after_commit(session.repo)
        if old_head and old_head != session.repo.head():
            with session.call(quiet=True) as call:
                return drop_merged_copies(call, old_head)
    return False


def drop_merged_copies(call: Call, since: str) -> bool:
    """Where one device has imported a message that another kept at the same time, a merge brings
    it twice, or brings back what the other has deleted. Says whether that made a commit."""
    repo, layout = call.session.repo, call.settings.layout
    twice: set[str] = set()
    deleted: set[str] = set()
    merges = repo.git.line("rev-list", "--merges", "--parents", f"{since}..HEAD")
    for _, one, other, *_ in map(str.split, merges.splitlines()):
        added = _ids_added(call, one, other), _ids_added(call, other, one)
        if both := added[0] & added[1]:
            twice |= both
            deleted |= both - (_ids_in(call, one) & _ids_in(call, other))
    if not twice:
        return False
    edits = {}
    # The hooked copy stays, and else the first.
    notes = sorted(
        note_texts(repo.root), key=lambda note: (is_under(note[0], layout.imports), note)
    )
    for path, text in notes:
        here = twice.intersection(ID.findall(text))
        if unwanted := here & deleted:
            edits[path] = partial(without_messages, ids=unwanted)
        deleted = deleted | here
    return bool(edits and call.write(edits, "episodes: mend after a merge").commit)


def _ids_added(call: Call, commit: str, other: str) -> set[str]:
    texts = (text for _, text in added_lines(call, commit, f"^{other}"))
    return {id for text in texts for id in (*ID.findall(text), *LISTED.findall(text))}


def _ids_in(call: Call, commit: str) -> set[str]:
    search = ("grep", "--no-color", "-h", "-o", "-E", r"\[id: said-[0-9a-f-]+\]", commit)
    return set(ID.findall(call.session.repo.git.line(*search, ok=(0, 1))))
