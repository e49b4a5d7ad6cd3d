"""The projects that the episodes were said in, their notes, and where a text names them.

An episode has its project's name, and the marks of its repository (see `chat/projects.py`).
Episodes that share a mark are of one project, which has the name in the earliest of them. So
there is no list of projects for two devices to disagree about.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from vaultsync.index.entity_names import EntityNames, EntityRef
from vaultsync.index.storage.pieces import NoteRecord
from vaultsync.index.view import View
from vaultsync.language.frequency import is_english
from vaultsync.language.words import has_run, rarity, words

BY_PLACE = "at-"
"""Begins the mark of where a repository lies. It counts only for one that had no other mark."""

# "Add it to the docs" does not name a project called docs, but "the docs repo" does.
_RARE = 0.6
_ARTICLES = {"the", "a", "an", "this", "our", "some"}
_KINDS = ("project", "repo", "repository", "codebase")


@dataclass(eq=False)
class KnownProject:
    """`names` are those in its episodes, and `notes` the numbers of these."""

    name: str
    marks: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    notes: list[int] = field(default_factory=list)

    @property
    def is_identified(self) -> bool:
        return any(not mark.startswith(BY_PLACE) for mark in self.marks)


class ProjectNames:
    def __init__(self, view: View, entities: EntityNames) -> None:
        self._view, self._entities = view, entities
        self._by_name: dict[str, KnownProject] = {}
        self._by_mark: dict[str, KnownProject] = {}
        said = defaultdict(list)
        for number, origin in view.map_notes(_origin_of, None).items():
            said[origin].append(number)

        def earliest(origin: tuple[str, str]) -> str:
            return min(view.notes[number].path for number in said[origin])

        for name, marks in sorted(said, key=earliest):
            self._add(name, marks.split(), said[name, marks])
        self.all = list(dict.fromkeys(self._by_name.values()))

    def name_for(self, name: str, marks: Collection[str] = ()) -> str:
        """The project of a repository with this folder name and these marks."""
        if known := next(filter(None, map(self._by_mark.get, marks)), None):
            return known.name
        if (namesake := self._by_name.get(name.casefold())) is None:
            return name
        is_another = marks and namesake.is_identified
        return f"{name}-{min(marks)[-4:]}" if is_another else namesake.name

    def called(self, name: str) -> str:
        """The project that has this name, or whose note has. An unknown name stays as it is."""
        if name.casefold() not in self._by_name:
            entities = set(self._entities.called(name))
            tied = (one.name for one in self.all if self.note_of(one.name) in entities)
            return next(tied, name)
        return self.name_for(name)

    def names_of(self, project: str) -> set[str]:
        known = self._by_name.get(project.casefold())
        return {project, *(known.names if known else ())}

    def note_of(self, project: str) -> EntityRef | None:
        """A project is tied to the project's note that has its name as title or alias."""
        called = (e for name in sorted(self.names_of(project)) for e in self._entities.called(name))
        return next((entity for entity in called if entity.type == "project"), None)

    def named_in(self, text: str, others: Collection[str] = ()) -> set[str]:
        """`others` are projects to look for that may have no episode."""
        said, entities = words(text), self._entities.named_in(text)

        def is_said(name: str) -> bool:
            if not (run := words(name)):
                return False
            if len(run) > 1 or not is_english(run[0]):
                return has_run(run, said)
            before = {word for word, following in pairwise(["", *said]) if following == run[0]}
            is_bare = before - _ARTICLES if rarity(run[0]) >= _RARE else "in" in before
            return bool(is_bare) or any(has_run([*run, kind], said) for kind in _KINDS)

        projects = {*(one.name for one in self.all), *others}
        by_name = {name for name in projects if any(map(is_said, self.names_of(name)))}
        # Several projects may be tied to one note. The name of one does not name them all.
        meant = entities.keys() - set(map(self.note_of, by_name))
        return by_name | {name for name in projects if meant and self.note_of(name) in meant}

    def rows_of(self, projects: Collection[str]) -> np.ndarray:
        """Marks the rows of their episodes and of their notes."""
        known = filter(None, (self._by_name.get(name.casefold()) for name in projects))
        rows = self._view.mask_of_notes([number for one in known for number in one.notes])
        for note in filter(None, map(self.note_of, projects)):
            rows[self._entities.own_rows(note)] = True
        return rows

    def _add(self, name: str, marks: list[str], notes: list[int]) -> None:
        resolved = self.name_for(name, marks)
        project = self._by_name.setdefault(resolved.casefold(), KnownProject(resolved))
        project.notes += notes
        if self._by_name.setdefault(name.casefold(), project) is project:
            project.names.add(name)
        for mark in [mark for mark in marks if not mark.startswith(BY_PLACE)] or marks:
            project.marks.add(mark)
            self._by_mark.setdefault(mark, project)


def _origin_of(note: NoteRecord, _: None) -> tuple[str, str] | None:
    return (note.project, note.repository) if note.project else None
