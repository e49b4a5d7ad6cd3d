"""When episodes are committed: at a conversation's end, after a pause, or by a sync.

A turn makes no commit. The table `uncommitted` lists the messages that wait for one.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import filterfalse

from vaultsync.errors import VaultError
from vaultsync.memory.episodes.episode_notes import device_name, has_message
from vaultsync.memory.episodes.message_ids import ID
from vaultsync.memory.episodes.seen_messages import DELETED_ID, added_lines
from vaultsync.notes.episode_format import QUOTED_FROM, without_messages
from vaultsync.privacy.audience import is_under
from vaultsync.screening.sentence_encryption import fill_in_held
from vaultsync.session.call import Call, Session
from vaultsync.store.database import execute, select
from vaultsync.store.files import note_texts, readable_text
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import changed_paths
from vaultsync.sync.edit_commit import commit_edits

_PAUSE_SECONDS = 30 * 60


def record_uncommitted(call: Call, conversation: str, paths: Mapping[str, str]) -> None:
    """`paths` has the note of each message, by its id, and of anything else that a turn wrote."""
    rows = [(id, path, conversation, call.now.timestamp()) for id, path in paths.items()]
    execute(call.session.repo, "REPLACE INTO uncommitted VALUES (?, ?, ?, ?)", *rows)


def uncommitted_notes(repo: Repository) -> set[str]:
    """The notes that a turn has added to since their last commit."""
    return {note for note, _, _ in _last_turns(repo)}


def active_notes(repo: Repository, now: datetime) -> set[str]:
    """The uncommitted notes that a turn has added to lately."""
    return {note for note, _, at in _last_turns(repo) if abs(now.timestamp() - at) < _PAUSE_SECONDS}


def commit_due(call: Call, ended: str = "", everything: bool = False) -> None:
    """Commits the conversations that have paused, and the one that has `ended`.

    What git refuses now stays on disk, and is tried again the next time.
    """
    repo = call.session.repo
    busy = set() if everything else active_notes(repo, call.now)
    if due := {note for note, key, _ in _last_turns(repo) if key == ended or note not in busy}:
        _list_deleted(call, due)
        _drop_quotes_of_deleted(call)
        commit_edits(repo, call.settings, actor=call.session.actor, only={*due, _list_path(call)})
        _drop_committed_rows(repo)


def _drop_committed_rows(repo: Repository) -> None:
    # The rows are read first. Otherwise a turn that git has not seen could pass for committed.
    if rows := select(repo, "SELECT id, note FROM uncommitted"):
        changed = changed_paths(repo, {note for _, note in rows})
        committed = ([id] for id, note in rows if note not in changed)
        execute(repo, "DELETE FROM uncommitted WHERE id = ?", *committed)


def _list_deleted(call: Call, notes: Collection[str]) -> None:
    """Lists the ids of messages deleted before their first commit, which history cannot show."""
    repo = call.session.repo
    rows = select(repo, "SELECT id, note FROM uncommitted") if notes else []
    present = {id for note in notes for id in ID.findall(readable_text(repo.root, note) or "")}
    rows = [(id, note) for id, note in rows if note != call.settings.layout.portrait]

    def edit(text: str) -> str:
        return text + "".join(f"{id}\n" for id in deleted if id not in text)

    if deleted := [id for id, note in rows if note in notes and id not in present]:
        call.write({_list_path(call): edit}, "episodes: list the deleted", commit=False)


def _drop_quotes_of_deleted(call: Call) -> None:
    """Takes them out of the portrait. Another device's message may only not have come yet."""
    repo, path = call.session.repo, call.settings.layout.portrait

    def is_deleted(line: str) -> bool:
        quote = QUOTED_FROM.search(line)
        if not quote or device_name(repo) not in quote["note"]:
            return False
        return not has_message(repo.root, f"{quote['note']}.md", quote["id"])

    def edit(text: str) -> str:
        return "\n".join(filterfalse(is_deleted, text.split("\n")))

    if (text := readable_text(repo.root, path)) and edit(text) != text:
        call.write({path: edit}, "episodes: drop what quotes deleted messages", commit=False)


def _list_path(call: Call) -> str:
    return f"{call.settings.layout.episodes}/deleted-{device_name(call.session.repo)}.txt"


def _last_turns(repo: Repository) -> list[tuple[str, str, float]]:
    """Each uncommitted note, with its conversation and the time of its last turn."""
    return select(repo, "SELECT note, conversation, max(at) FROM uncommitted GROUP BY note")


def prepare_episodes(call: Call, unsettled: Collection[str]) -> None:
    """Runs before a commit of all edits but those to the `unsettled` paths."""
    with suppress(VaultError):
        _list_deleted(call, uncommitted_notes(call.session.repo).difference(unsettled))
        _drop_quotes_of_deleted(call)
        fill_in_held(call)


def tidy_episodes(session: Session, _: list[str], old_head: str | None) -> bool:
    """Runs after a commit or a sync. Returns whether it made a commit of its own."""
    with suppress(VaultError):
        _drop_committed_rows(session.repo)
        if old_head and old_head != session.repo.head():
            with session.call(quiet=True) as call:
                return _drop_merged_copies(call, old_head)
    return False


def _drop_merged_copies(call: Call, since: str) -> bool:
    """Removes messages that a merge has doubled or brought back. Returns whether it committed.

    That happens when one device has imported a message that another kept at the same time.
    """
    repo, layout = call.session.repo, call.settings.layout
    twice: set[str] = set()
    deleted: set[str] = set()
    # After an erase, `since` is gone. Only the merge that the sync has just made is new then.
    new = f"{since}..HEAD" if repo.git.resolve(f"{since}^{{commit}}") else "HEAD^!"
    merges = repo.git.line("rev-list", "--merges", "--parents", new)
    for _, ours, theirs, *_ in map(str.split, merges.splitlines()):
        added = _ids_added(call, ours, theirs), _ids_added(call, theirs, ours)
        if both := added[0] & added[1]:
            twice |= both
            deleted |= both - (_ids_in(call, ours) & _ids_in(call, theirs))
    if not twice:
        return False
    edits = {}
    # The copy that a hook wrote is kept, or else the first.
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
    return {id for text in texts for id in (*ID.findall(text), *DELETED_ID.findall(text))}


def _ids_in(call: Call, commit: str) -> set[str]:
    search = ("grep", "--no-color", "-h", "-o", "-E", r"\[id: said-[0-9a-f-]+\]", commit)
    return set(ID.findall(call.session.repo.git.line(*search, ok=(0, 1))))
