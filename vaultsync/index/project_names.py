"""The projects that the episodes were said in, their notes, and where a text names them.

An episode has its project's name and the marks of its repository. All that is known of projects
is read from those, so there is no list of them for two devices to disagree about.

If two devices give one name to two repositories before they sync, the episodes are told apart
afterwards. The facts and portrait lines from that time stay with the one that keeps the name.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from vaultsync.index.entity_names import EntityNames, EntityRef
from vaultsync.index.moved_messages import moved_rows, project_at
from vaultsync.index.storage.pieces import NoteRecord
from vaultsync.index.view import View
from vaultsync.language.frequency import is_english
from vaultsync.language.words import has_run, rarity, words

BY_PLACE = "at-"
"""Begins the mark of where a repository lies, which is all that an empty one has."""

_NOT_IN_A_NAME = re.compile(r"[^\w .+@&'-]+")
# "Add it to the docs" does not name a project called docs, but "the docs repo" does.
_RARE = 0.6
_ARTICLES = {"the", "a", "an", "this", "our", "some"}
_KINDS = ("project", "repo", "repository", "codebase")


def project_name(text: str) -> str:
    """The name as notes have it."""
    return " ".join(_NOT_IN_A_NAME.sub(" ", text[:100]).split())


def project_key(name: str) -> str:
    return project_name(name).casefold()


@dataclass(eq=False)
class _ProjectEpisodes:
    """The episodes that have one project's name, by their numbers."""

    name: str
    marks: set[str] = field(default_factory=set)
    episodes: list[int] = field(default_factory=list)

    def shares_a_mark(self, marks: Collection[str]) -> bool:
        """Two repositories may have lain in one place, so that counts only for an empty one."""
        if not (shared := self.marks.intersection(marks)):
            return False
        return bool(_lasting(shared)) or not (_lasting(self.marks) and _lasting(marks))


class RepositoryNames:
    """Names each repository, given the project and the marks of each episode, oldest first."""

    def __init__(self, episodes: Mapping[tuple[str, str], Sequence[int]]) -> None:
        self._named: dict[str, _ProjectEpisodes] = {}
        for (name, repository), numbers in episodes.items():
            marks = repository.split()
            # Two devices may have given one name to two repositories. The earlier one keeps it.
            name = self.name_for(name, marks) if project_key(name) in self._named else name
            named = self._named.setdefault(project_key(name), _ProjectEpisodes(name))
            named.episodes += numbers
            named.marks.update(marks)

    def name_for(self, folder: str, marks: Collection[str] = ()) -> str:
        """The project of a repository that has this folder name and these marks."""
        namesake = self._named.get(project_key(folder))
        if namesake and (not (marks and namesake.marks) or namesake.shares_a_mark(marks)):
            return namesake.name
        if same := next((one for one in self._named.values() if one.shares_a_mark(marks)), None):
            return same.name
        if namesake and _lasting(namesake.marks):
            return f"{folder[:90]}-{max(marks)[-4:]}"
        return folder


class ProjectNames(RepositoryNames):
    """`all` has every name that an episode gives. Several may be those of one project."""

    def __init__(self, view: View, entities: EntityNames) -> None:
        self._view, self._entities = view, entities
        self._names: dict[str, dict[str, str]] = {}
        self._rows: dict[frozenset[str], np.ndarray] = {}
        said = {key: own.tolist() for key, own in view.grouped_notes(_origin_of).items() if key}
        first = {key: min([view.notes[number].path for number in said[key]]) for key in said}
        super().__init__({key: said[key] for key in sorted(said, key=first.__getitem__)})
        self.all = [named.name for named in self._named.values()]

    def names_of(self, project: str) -> dict[str, str]:
        """All names of the project by their keys: those of its repository, and of its note."""
        if (key := project_key(project)) not in self._names:
            names, waiting = dict[str, str](), [project]
            while waiting:
                if (own := project_key(name := waiting.pop())) and own not in names:
                    names[own] = name
                    waiting += self._other_names(name)
            self._names[key] = names
        return self._names[key]

    def notes_of(self, project: str) -> list[EntityRef]:
        """A project is tied to a project's note that has one of its names as title or alias."""
        notes = (note for name in self.names_of(project).values() for note in self._notes(name))
        return list(dict.fromkeys(notes))

    def episodes_of(self, project: str) -> list[int]:
        named = filter(None, map(self._named.get, self.names_of(project)))
        return [number for one in named for number in one.episodes]

    def rows_of(self, projects: Collection[str]) -> np.ndarray:
        """Marks the rows of their episodes and notes. A moved message goes by its scope."""
        if (key := frozenset(projects)) not in self._rows:
            self._rows[key] = self._mask_of(key)
        return self._rows[key].copy()

    def _mask_of(self, projects: Collection[str]) -> np.ndarray:
        rows = self._view.mask_of_notes([n for name in projects for n in self.episodes_of(name)])
        for note in {note for name in projects for note in self.notes_of(name)}:
            rows[self._entities.own_rows(note)] = True
        if moved := moved_rows(self._view):
            keys = {key for name in projects for key in self.names_of(name)}
            rows[moved] = [project_key(project_at(self._view, row)) in keys for row in moved]
        return rows

    def named_in(self, text: str, among: Collection[str] | None = None) -> set[str]:
        """Those of `all`, or else of the given projects, that the text names."""
        said = words(text)

        def is_said(name: str) -> bool:
            if not ((run := words(name)) and has_run(run, said)):
                return False
            if len(run) > 1 or not is_english(run[0]):
                return True
            before = {word for word, following in pairwise(["", *said]) if following == run[0]}
            is_bare = before - _ARTICLES if rarity(run[0]) >= _RARE else "in" in before
            return bool(is_bare) or any(has_run([*run, kind], said) for kind in _KINDS)

        names = self.all if among is None else among
        return {name for name in names if any(map(is_said, self.names_of(name).values()))}

    def _notes(self, name: str) -> list[EntityRef]:
        return [entity for entity in self._entities.called(name) if entity.type == "project"]

    def _other_names(self, name: str) -> list[str]:
        marks = named.marks if (named := self._named.get(project_key(name))) else set()
        same = [other.name for other in self._named.values() if other.shares_a_mark(marks)]
        return same + [n for note in self._notes(name) for n in self._entities.names_of(note)]


def _lasting(marks: Collection[str]) -> list[str]:
    return [mark for mark in marks if not mark.startswith(BY_PLACE)]


def _origin_of(note: NoteRecord) -> tuple[str, str] | None:
    return (note.project, note.repository) if note.project else None
