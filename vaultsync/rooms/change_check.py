"""Knows when a room's last look at the board still holds, so that it need not look again."""

import weakref
from dataclasses import dataclass
from datetime import date

from vaultsync.index.scan import is_too_fresh, scan, stamp_of
from vaultsync.session.call import Session
from vaultsync.session.room_audience import Room
from vaultsync.settings.config import Settings


@dataclass(frozen=True)
class Board:
    """The files that news comes from, at one moment. `files` is None while one is too fresh."""

    files: int | None
    folders: tuple[str, ...]
    asked: tuple[Room, Settings, date]
    catalog: weakref.ref[object] | None


class ChangeCheck:
    """For each room, the board as it was when the room last found no news."""

    def __init__(self, session: Session) -> None:
        self._root = session.repo.root
        self._boards: dict[str, Board] = {}

    def board(self, room: Room, settings: Settings, today: date, catalog: object | None) -> Board:
        """`catalog` is the index's, which stays the same object while no note changes. It spares
        a look at every file. A folder's own stamp tells of a write whose event is on its way."""
        layout, last = settings.layout, self._boards.get(room.key)
        places = [layout.tasks, layout.runs, layout.drafts, layout.decisions, layout.rooms]
        places += [layout.areas, layout.projects]
        paths = [self._root / it for it in places]
        folders = tuple(stamp_of(it.stat()) if it.is_dir() else "" for it in paths)
        # The index does not watch what is excluded from it.
        watched = None if catalog is None or settings.exclude else weakref.ref(catalog)
        is_same = last and watched and last.catalog and last.catalog() is catalog
        if last and is_same and last.folders == folders:
            return Board(last.files, folders, (room, settings, today), watched)
        stamps = [scan(path, ()).stamps for path in paths]
        is_fresh = any(is_too_fresh(stamp) for folder in stamps for stamp in folder.values())
        files = None if is_fresh else hash(tuple(frozenset(it.items()) for it in stamps))
        return Board(files, folders, (room, settings, today), watched)

    def holds(self, board: Board) -> bool:
        last = self._boards.pop(board.asked[0].key, None)
        is_quiet = last is not None and (last.files, last.asked) == (board.files, board.asked)
        return is_quiet and self.note(board)

    def note(self, board: Board) -> bool:
        if board.files is not None:
            self._boards[board.asked[0].key] = board
        return board.files is not None
