"""`vault.overview`: the whole vault at a glance, for its owner. Nothing here writes."""

import datetime
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from vaultsync.disk.editors import has_obsidian_files, has_silverbullet_files
from vaultsync.errors import require_choice
from vaultsync.feeds import readings
from vaultsync.feeds.readings import load_readings
from vaultsync.index import graph_export
from vaultsync.index.graph_export import NODE_TYPES, Neighbourhood
from vaultsync.index.index import IndexReader
from vaultsync.index.query import parse_query
from vaultsync.index.search import Filters, NoteHits, complete_query, hits_by_note, search
from vaultsync.memory.entities.lookup import find_entity
from vaultsync.outbox.message_text import address_of, this_device
from vaultsync.plans.upcoming import Upcoming, upcoming
from vaultsync.rooms.room_note import RoomLine, read_room_lines
from vaultsync.session.call import Api, counted
from vaultsync.session.room_audience import Room
from vaultsync.settings.device import Links
from vaultsync.store.git.runner import GitError
from vaultsync.store.repository import Repository
from vaultsync.sync import sync_status
from vaultsync.sync.remote import SyncError, remote_name
from vaultsync.sync.unsent import count_unsent
from vaultsync.work.board import Board, read_board
from vaultsync.work.tasks.task import decrypted


@dataclass(frozen=True)
class Activity:
    """A room's markers and digests, the newest first."""

    room: Room
    lines: list[RoomLine]


@dataclass(frozen=True)
class FeedState:
    """`fetched` is when it was last read, and `failure` why the last try failed."""

    name: str
    fetched: datetime.datetime | None
    failure: str


@dataclass(frozen=True)
class SyncState:
    """`unsent` counts the commits that the remote lacked when it was last heard from.

    It is None if nothing is known to have reached that remote yet.
    """

    remote: str | None
    unsent: int | None
    failed: bool


def read_sync_state(repo: Repository) -> SyncState:
    remote, unsent = None, None
    # `status` reports a remote that cannot be chosen, and a damaged repository.
    with suppress(GitError, SyncError):
        if (remote := remote_name(repo, branch := repo.branch())) and branch:
            unsent = count_unsent(repo, remote, branch)
    return SyncState(remote, unsent, bool(sync_status.load_sync_state(repo).failures))


class Overview(Api):
    def today(self) -> datetime.date:
        """Returns the date in the vault's time zone."""
        with self._session.call(quiet=True) as call:
            return call.now.date()

    def work(self) -> Board:
        """Returns every node, task and decision, with the open drafts and the running workers.

        An encrypted reminder has its real title.
        """
        with self._session.call() as call:
            board, last_read = read_board(call), call.notes.last_read
            tasks = [
                decrypted(call, task, file) if (file := last_read(task.path)) else task
                for task in board.tasks
            ]
            return replace(board, tasks=tasks)

    def coming_up(self) -> list[Upcoming]:
        """Returns the tasks that are due, reminders, plans and events, by day."""
        with self._session.call() as call:
            return upcoming(call)

    def rooms(self) -> list[Activity]:
        """Returns each room with its markers and digests, the most recently active first."""

        def latest(activity: Activity) -> list[tuple[datetime.date, str]]:
            return [(line.day or datetime.date.min, line.time) for line in activity.lines[:1]]

        with self._session.call() as call:
            rooms = (Activity(room, lines[::-1]) for room, lines in read_room_lines(call).items())
            return sorted(rooms, key=latest, reverse=True)

    def around(
        self, centre: str | None = None, *, types: Collection[str] = (), most: int = 30
    ) -> Neighbourhood:
        """Returns up to `most` graph nodes near `centre`, an id or a name. With no `centre`, it
        returns the best connected ones."""
        for kind in types:
            require_choice("type", kind, NODE_TYPES)

        def answer(reader: IndexReader) -> Neighbourhood:
            graph, node = reader.graph, None
            if centre:
                node = graph_export.node_with_id(graph, centre) or find_entity(reader, centre)
            return graph_export.neighbourhood_of(graph, node, types, counted(most))

        with self._session.call() as call:
            return call.read(answer)

    def completed(self, query: str) -> str:
        """Returns the query with its last, half-typed word finished as the vault has it."""
        with self._session.call() as call:
            return call.read(lambda reader: complete_query(reader.view, query))

    def search(
        self, query: str, limit: int = 100, *, tag: str = "", note: str = ""
    ) -> list[NoteHits]:
        """Returns the best `limit` hits, grouped by their notes. `note` keeps to that one."""
        with self._session.call() as call:
            asked = parse_query(query, call.now.date(), call.settings.languages)
            filters = Filters((note,) if note else (), (tag,) if tag else ())

            def answer(reader: IndexReader) -> list[NoteHits]:
                return hits_by_note(reader.view, search(reader, asked, filters, counted(limit)))

            return call.read(answer)

    def feeds(self) -> list[FeedState]:
        """Returns the state of each feed that this device has set up."""
        with self._session.call() as call:
            names = readings.configured_feeds(call.settings, this_device())
            read = load_readings(self._session.repo.state_dir).feeds
        return [
            FeedState(name, reading.fetched, reading.failure)
            if (reading := read.get(name))
            else FeedState(name, None, "")
            for name in names
        ]

    def sync(self) -> SyncState:
        """Returns the state as of the last sync. It uses no network."""
        with self._session.call():
            return read_sync_state(self._session.repo)

    def editors(self, path: str) -> dict[str, str]:
        """The address that opens a note, by the editor's name. With no setting for either, it is
        Obsidian's, which calls a vault after its folder, unless the folder is SilverBullet's."""
        device, root = this_device(), self._session.repo.root
        links = device.links
        server = device.app.silverbullet or (links.url if links.open == "silverbullet" else "")
        editors = {"SilverBullet": Links("silverbullet", server)}
        if links.vault or has_obsidian_files(root) or not (server or has_silverbullet_files(root)):
            editors["Obsidian"] = Links("obsidian", vault=links.vault or root.name)
        return {name: url for name in editors if (url := address_of(path, editors[name]))}
