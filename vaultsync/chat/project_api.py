"""`vault.projects`: where the user works, and the note that each project is tied to."""

import datetime
import os
from dataclasses import dataclass

from vaultsync.chat.projects import project_of
from vaultsync.chat.repositories import identify
from vaultsync.errors import VaultError, suggestion
from vaultsync.index.index import IndexReader
from vaultsync.index.project_names import project_key, project_name
from vaultsync.memory.entities.api import EntityApi
from vaultsync.memory.guessed_scope import guess_scope
from vaultsync.memory.remember.file_by_kind import Written
from vaultsync.session.call import Api, Call
from vaultsync.session.note_fields import with_fields
from vaultsync.session.room_audience import Room, find_room, in_room, rooms_of


@dataclass(frozen=True)
class Project:
    """`names` are its other names, `note` the path of the note that it is tied to, and `last`
    the day of its latest episode."""

    name: str
    names: list[str]
    note: str | None
    rooms: list[str]
    episodes: int
    last: datetime.date | None


class Projects(Api):
    def at(self, place: str | os.PathLike[str], *, room: str | None = None) -> str:
        """The project of the repository around an absolute path. Any other text is a name.

        If that gives none, it is the project that the `room` is tied to, or "".
        """
        with self._session.call() as call:
            return _project_at(call, os.fspath(place)) or in_room(call, room).project

    def scope_for(self, text: str, place: str, *, room: str | None = None) -> str:
        """The scope of what is said there: that of the project, unless it is about the user."""
        with self._session.call() as call:
            project = _project_at(call, place, is_fresh=False) or in_room(call, room).project
            return guess_scope(text, project, call.sentence_vectors)

    def tie(self, project: str | os.PathLike[str], note: str) -> Written:
        """Gives a project's note, which is made if it is missing, the project's name as an alias.

        `project` is a name, or an absolute path. Projects that share a note share their memory.
        """
        with self._session.call() as call:
            name, known = _project_at(call, os.fspath(project)), call.read(_all_names)
            if not name:
                raise VaultError(
                    f"{os.fspath(project)[:200]!r} is in no repository. Name a project."
                )
            if not (os.path.isabs(project) or project_key(name) in map(project_key, known)):
                raise VaultError(
                    f"Nothing was said in a project {name!r}. {suggestion(name, known)}"
                    "Give its folder, or a name from `vaultsync project list`."
                )
            return EntityApi(self._session).add_entity(
                _title(call, note), "project", aliases=[name]
            )

    def tie_room(self, room: str, note: str | None) -> Written:
        """What is said in the room belongs to the project of that note. None undoes that."""
        with self._session.call() as call:
            if not (found := find_room(rooms := rooms_of(call), room)):
                hint = suggestion(room, [other.name for other in rooms])
                raise VaultError(
                    f"There is no room {room[:60]!r}. {hint}See `vaultsync room list`."
                )
            name = "" if note is None else _title(call, note)
            if note is not None:
                EntityApi(self._session).add_entity(name, "project")
            edits = {found.path: lambda text: with_fields(text, {"project": name})}
            saved = call.write(edits, f"room: tie {found.name}", room=found.name)
            line = saved.lines.get(found.path)
            return Written(found.path, line or 1, "room", bool(line), saved.held)

    # Last, since its name hides the built-in from the annotations below it.
    def list(self) -> list[Project]:
        """The projects that have an episode or a room, the latest first."""
        with self._session.call() as call:
            rooms = [room for room in rooms_of(call) if room.project]
            return call.read(lambda reader: _projects(reader, rooms))


def _project_at(call: Call, place: str, is_fresh: bool = True) -> str:
    if not os.path.isabs(place):
        return project_name(place)
    # A server or a shell may stand in any folder, so only a repository counts.
    found = identify(call, project_of(place), place, is_fresh)
    return found.project if found.repository else ""


def _all_names(reader: IndexReader) -> list[str]:
    return reader.projects.all


def _title(call: Call, note: str) -> str:
    """A note is given by its name or its path."""
    entity = call.read(lambda reader: reader.entities.by_path.get(note.removesuffix(".md") + ".md"))
    if entity and entity.type == "project":
        return entity.name
    if entity or note.endswith(".md") or "/" in note:
        raise VaultError(f"{note[:200]!r} is no project's note. Give a name, and one is made.")
    return note


def _projects(reader: IndexReader, rooms: list[Room]) -> list[Project]:
    view, known, projects, seen = reader.view, reader.projects, [], set[str]()
    for name in (*known.all, *(room.project for room in rooms)):
        if project_key(name) in seen:
            continue
        names, episodes = known.names_of(name), known.episodes_of(name)
        seen.update(names)
        last = view["day"][view.mask_of_notes(episodes)].max(initial=0)
        projects.append(
            Project(
                name,
                sorted(other for key, other in names.items() if key != project_key(name)),
                next((note.path for note in known.notes_of(name)), None),
                [room.name for room in rooms if project_key(room.project) in names],
                len(episodes),
                datetime.date.fromordinal(last) if last else None,
            )
        )
    return sorted(projects, key=lambda project: project.last or datetime.date.min, reverse=True)
