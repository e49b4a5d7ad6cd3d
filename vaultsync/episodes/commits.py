"""A turn makes no commit. A conversation gets one at its end, after a pause, or from a sync."""

from collections.abc import Collection, Iterable
from datetime import datetime

from vaultsync.episodes import ids
from vaultsync.episodes.writing import Addition, device_name
from vaultsync.session import Call
from vaultsync.store.files import readable_text
from vaultsync.store.repository import Repository
from vaultsync.sync.edits import commit_edits
from vaultsync.work.database import database_file, opened

PAUSE_SECONDS = 30 * 60


def note_written(call: Call, conversation: str, notes: Iterable[Addition]) -> None:
    at = call.now.timestamp()
    rows = [(item.id, note.path, conversation, at) for note in notes for item in note.items]
    with opened(call.session.repo) as database:
        database.executemany("REPLACE INTO uncommitted VALUES (?, ?, ?, ?)", rows)


def under_way(repo: Repository, now: datetime) -> set[str]:
    """The notes that a turn has added to since their last commit, and lately."""
    return {note for note, _, at in _waiting(repo) if abs(now.timestamp() - at) < PAUSE_SECONDS}


def commit_due(call: Call, ended: str = "") -> None:
    """Commits the conversations that have paused, and the one that has `ended`.

    What git refuses now stays on disk for the next sync, which says why.
    """
    repo = call.session.repo
    busy = under_way(repo, call.now)
    if due := {note for note, talk, _ in _waiting(repo) if talk == ended or note not in busy}:
        due.update(note_deletions(call, due))
        commit_edits(repo, call.settings, actor=call.session.actor, only=due)


def before_commit(call: Call, unsettled: Collection[str]) -> None:
    """For a commit of every edit but the `unsettled`."""
    if due := {note for note, _, _ in _waiting(call.session.repo) if note not in unsettled}:
        note_deletions(call, due)


def note_deletions(call: Call, notes: Collection[str]) -> list[str]:
    """History cannot tell other devices of a message that was deleted before its first commit, so
    a file lists their ids. Gives its path, if it has grown."""
    repo = call.session.repo
    with opened(repo) as database:
        rows = database.execute("SELECT id, note FROM uncommitted").fetchall()
    written = [id for id, note in rows if note in notes]
    there = {id for note in notes for id in ids.ID.findall(readable_text(repo.root, note) or "")}
    paths = []
    if deleted := "".join(f"{id}\n" for id in written if id not in there):
        paths.append(f"{call.settings.layout.episodes}/deleted-{device_name(repo)}.txt")
        call.write({paths[0]: lambda text: text + deleted}, "episodes: deleted", commit=False)
    with opened(repo) as database:
        database.executemany("DELETE FROM uncommitted WHERE id = ?", zip(written))
    return paths


def _waiting(repo: Repository) -> list[tuple[str, str, float]]:
    if not database_file(repo).exists():
        return []
    with opened(repo) as database:
        asked = "SELECT note, conversation, max(at) FROM uncommitted GROUP BY note"
        return database.execute(asked).fetchall()
