"""A turn makes no commit. A conversation gets one at its end, after a pause, or from a sync."""

from collections.abc import Collection, Iterable
from datetime import datetime

from vaultsync.memory.episodes import ids
from vaultsync.memory.episodes.writing import Addition, device_name
from vaultsync.session.call import Call
from vaultsync.store.database import database_file, opened
from vaultsync.store.files import readable_text
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import changed_paths
from vaultsync.sync.edit_commit import commit_edits

PAUSE_SECONDS = 30 * 60


def note_written(call: Call, conversation: str, notes: Iterable[Addition]) -> None:
    at = call.now.timestamp()
    rows = [(item.id, note.path, conversation, at) for note in notes for item in note.items]
    with opened(call.session.repo) as database:
        database.executemany("REPLACE INTO uncommitted VALUES (?, ?, ?, ?)", rows)


def under_way(repo: Repository, now: datetime) -> set[str]:
    """Those of the `waiting` notes that a turn has added to lately."""
    return {note for note, _, at in _waiting(repo) if abs(now.timestamp() - at) < PAUSE_SECONDS}


def commit_due(call: Call, ended: str = "", everything: bool = False) -> None:
    """Commits the conversations that have paused, and the one that has `ended`.

    What git refuses now stays on disk, and is tried again the next time.
    """
    repo = call.session.repo
    busy = set() if everything else under_way(repo, call.now)
    if due := {note for note, talk, _ in _waiting(repo) if talk == ended or note not in busy}:
        _list_deleted(call, due)
        commit_edits(repo, call.settings, actor=call.session.actor, only={*due, _list_path(call)})
        after_commit(repo)


def before_commit(call: Call, unsettled: Collection[str]) -> None:
    """For a commit of every edit but the `unsettled`."""
    _list_deleted(call, waiting(call.session.repo).difference(unsettled))


def after_commit(repo: Repository) -> None:
    if not waiting(repo):
        return
    # The rows come first, or a turn that git has not seen yet could pass for committed.
    rows = _written(repo)
    changed = changed_paths(repo)
    with opened(repo) as database:
        committed = ([id] for id, note in rows if note not in changed)
        database.executemany("DELETE FROM uncommitted WHERE id = ?", committed)


def waiting(repo: Repository) -> set[str]:
    """The notes that a turn has added to since their last commit."""
    return {note for note, _, _ in _waiting(repo)}


def _list_deleted(call: Call, notes: Collection[str]) -> None:
    """History cannot tell other devices of a message that was deleted before its first commit."""
    repo = call.session.repo
    written = [id for id, note in (_written(repo) if notes else ()) if note in notes]
    there = {id for note in notes for id in ids.ID.findall(readable_text(repo.root, note) or "")}

    def edit(text: str) -> str:
        return text + "".join(f"{id}\n" for id in deleted if id not in text)

    if deleted := [id for id in written if id not in there]:
        call.write({_list_path(call): edit}, "episodes: list the deleted", commit=False)


def _list_path(call: Call) -> str:
    return f"{call.settings.layout.episodes}/deleted-{device_name(call.session.repo)}.txt"


def _written(repo: Repository) -> list[tuple[str, str]]:
    with opened(repo) as database:
        return database.execute("SELECT id, note FROM uncommitted").fetchall()


def _waiting(repo: Repository) -> list[tuple[str, str, float]]:
    if not database_file(repo).exists():
        return []
    with opened(repo) as database:
        asked = "SELECT note, conversation, max(at) FROM uncommitted GROUP BY note"
        return database.execute(asked).fetchall()
