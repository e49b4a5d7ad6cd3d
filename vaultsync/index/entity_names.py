"""The people, projects and other entities of a vault, their names, and where a text names them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from vaultsync.disk.file_kinds import is_document
from vaultsync.index.storage.pieces import Kind, NoteRecord
from vaultsync.index.view import FOLDER_PAGES, View, is_boilerplate
from vaultsync.language.english import CONVERSATION_WORDS, FUNCTION_WORDS, NAMES_OR_WORDS, word_set
from vaultsync.language.words import exact_terms, fold, rarity, spelled_words, stem, words
from vaultsync.notes.links import Link, name_of, readable
from vaultsync.privacy.audience import is_under, path_key
from vaultsync.settings.config import Layout

ENTITY_TYPES = ("person", "project", "account", "service", "concept")
_TYPE_WORDS = {word: kind for kind in ENTITY_TYPES for word in (kind, kind + "s")}
_TYPE_WORDS |= dict.fromkeys(("people", "contact", "contacts"), "person")
_ADDRESS = re.compile(r"\b(?:https?://|www\.)[^\s<>()\[\]]+")
_SIGNS = re.compile(r"(?<=\w)\+\+(?!\w)|(?<=\b[A-Za-z])#(?!\w)")
_SIGN_WORDS = {"++": "plusplus", "#": "sharp"}
_EVERYDAY_RARITY = 0.25
# In the project list, a heading made of these words alone groups projects, and is not one.
_GROUPING = word_set("""
    project projects my our all and active current ongoing open in progress paused on hold
    waiting planned upcoming future someday maybe backlog ideas done completed finished closed
    archive archived past old inactive side work personal md
""")
_ORNAMENT = re.compile(r"^(?:\d{1,2}[.)] |[^\w(\"'.])+")
_REMARK = re.compile(r" [(\[—–-]|: ")


@dataclass(frozen=True)
class EntityRef:
    """Identifies an entity, or another node of the graph.

    A speaker may have no note, and so no `path`. A project may be the heading at row `section`.
    """

    name: str
    type: str
    path: str | None = None
    aliases: tuple[str, ...] = ()
    section: int | None = None

    @property
    def own_note(self) -> str | None:
        """The path of the note that is wholly about it."""
        return self.path if self.section is None else None


class EntityNames:
    """Looks up the entities of a view by name. With `only`, it knows just that one."""

    def __init__(self, view: View, only: EntityRef | None = None) -> None:
        self._view = view
        self._by_name: dict[tuple[str, ...], list[EntityRef]] = defaultdict(list)
        self._names: dict[EntityRef, list[str]] = {}
        self._speakers: dict[EntityRef, list[int]] = defaultdict(list)
        self.by_path: dict[str, EntityRef] = {}
        self.sections: dict[EntityRef, int] = {}
        """The row that heads each project in the project list, whether it has a note or not."""
        if only:
            self._add(only)
        else:
            self._add_all()
        self.all = list(self._names)
        self._first_words = {key[0] for key in self._by_name}
        self._longest = max(map(len, self._by_name), default=0)

    def called(self, name: str) -> list[EntityRef]:
        return self._by_name.get(_name_words(name), [])

    def names_of(self, entity: EntityRef) -> list[str]:
        return self._names.get(entity, [])

    def named_in(self, text: str) -> dict[EntityRef, list[str]]:
        """Returns the entities that the text names, in order, with the words that name each."""
        spelled = _spelled(text)
        folded = [fold(word) for word in spelled]
        entities: dict[EntityRef, list[str]] = {}
        capitalised = cache(lambda: set(exact_terms(text)))
        at = 0
        while at < len(folded):
            longest = self._longest if folded[at] in self._first_words else 0
            runs = (tuple(folded[at : at + size]) for size in range(longest, 0, -1))
            run = next((run for run in runs if run in self._by_name), ())
            for entity in self._by_name.get(run, ()):
                if len(run) > 1 or _is_meant_as_name(spelled[at], entity.type, capitalised):
                    entities.setdefault(entity, []).extend(run)
            at += len(run) or 1
        return entities

    def own_rows(self, entity: EntityRef) -> np.ndarray:
        """Returns the rows of its note, then those of its section."""
        if entity.own_note is None:
            return self.section_rows(entity)
        return np.concatenate([self._view.rows_in(entity.own_note), self.section_rows(entity)])

    def section_rows(self, entity: EntityRef) -> np.ndarray:
        if (heading := self.sections.get(entity)) is None:
            return np.zeros(0, np.int64)
        rows = self._view.rows_in(self._view.note(heading).path)
        rows = rows[rows >= heading]
        levels = self._view["level"][rows]
        ends = np.flatnonzero((levels > 0) & (levels <= levels[0]))
        return rows[: ends[1]] if len(ends) > 1 else rows

    def speaker_numbers(self, entity: EntityRef) -> list[int]:
        return self._speakers.get(entity, [])

    def possible_mentions(self, entity: EntityRef) -> np.ndarray:
        """Returns the rows that hold all the words of one of its names."""
        rows = (self._view.rows_with(list(map(stem, words(name)))) for name in self._names[entity])
        return np.unique(np.concatenate([np.zeros(0, np.int32), *rows]))

    def mentions(self, entity: EntityRef) -> list[int]:
        """Returns the rows whose text names it, linked or not."""
        if entity not in self._names:
            # It is a plain note, or a name that is only linked to.
            return EntityNames(self._view, only=entity).mentions(entity)
        rows = self.possible_mentions(entity)
        rows = rows[self._view["kind"][rows] != Kind.TITLE].tolist()
        return [row for row in rows if entity in self.named_in(self._view.text(row))]

    def _add_all(self) -> None:
        view = self._view
        with_notes = view.map_notes(_entity_in, view.layout)
        for number in sorted(with_notes, key=lambda number: view.notes[number].path):
            self.by_path[view.notes[number].path] = self._add(with_notes[number])
        for number in view.notes_at(view.layout.project_list):
            self._add_projects(view.notes[number].path)
        self._add_first_names()
        for name, number in sorted(view.speakers.items()):
            known = self.called(name)
            speaker = known[0] if known else self._add(EntityRef(name, "person"))
            self._speakers[speaker].append(number)
        for name in view.people_in_facts():
            if not self.called(name) and not view.resolver.resolve(Link(name)):
                self._add(EntityRef(name, "person"))

    def _add(self, entity: EntityRef) -> EntityRef:
        self._names[entity] = []
        for name in (entity.name, *entity.aliases):
            self._add_name(entity, name)
        return entity

    def _add_name(self, entity: EntityRef, name: str) -> None:
        if (key := _name_words(name)) and entity not in self.called(name):
            self._by_name[key].append(entity)
            self._names[entity].append(name)

    def _add_projects(self, path: str) -> None:
        for row, name, aliases in _listed_projects(self._view, path):
            known = [entity for other in (name, *aliases) for entity in self.called(other)]
            with_note = (e for e in known if e.type == "project" and e not in self.sections)
            if project := next(with_note, None):
                self.sections[project] = row
                self._add_name(project, name)
            elif not self.called(name):
                project = EntityRef(name, "project", path, () if known else aliases, row)
                self.sections[self._add(project)] = row

    def _add_first_names(self) -> None:
        """Maya Chen is also called Maya, unless there are two of them."""
        by_first_name = defaultdict(list)
        for entity in self._names:
            if entity.type == "person" and len(parts := entity.name.split()) > 1:
                by_first_name[_name_words(parts[0])].append(entity)
        for key, people in by_first_name.items():
            if len(people) == 1 and len("".join(key)) > 2 and key not in self._by_name:
                self._add_name(people[0], people[0].name.split()[0])


def entity_names(view: View) -> EntityNames:
    """Few writes change what the names are made of, so they are seldom worked out again."""
    notes = [*view.map_notes(_entity_in, view.layout), *view.notes_at(view.layout.project_list)]
    people = {name: view.resolver.resolve(Link(name)) for name in view.people_in_facts()}
    names = copy(view.cached_across_views(_names_without_view, (notes, view.speakers, people)))
    names._view = view
    return names


def _names_without_view(view: View) -> EntityNames:
    names = EntityNames(view)
    del names._view
    return names


def entity_of(note: NoteRecord, kind: str) -> EntityRef:
    """A folder's index page takes the name of the folder."""
    name, title = name_of(note.path), note.title
    if name.lower() in FOLDER_PAGES and "/" in note.path:
        name = note.path.split("/")[-2]
        title = name if title.lower() in FOLDER_PAGES else title
    others = dict.fromkeys(other for other in (name, *note.aliases) if other != title)
    return EntityRef(title, kind, note.path, tuple(others))


def _entity_in(note: NoteRecord, layout: Layout) -> EntityRef | None:
    """A note is an entity if it declares a type, or else if its folder implies one."""
    # Most notes of a large vault are episodes.
    if note.conversation or is_document(note.path):
        return None
    if is_boilerplate(note, layout) or note.title.lower() in _TYPE_WORDS:
        return None
    if declared := next(filter(None, map(_TYPE_WORDS.get, note.declared)), None):
        return entity_of(note, declared)
    for kind, folder in layout.entity_folders.items():
        if is_under(note.path, folder):
            inside = path_key(note.path).split("/")[folder.count("/") + 1 :]
            name = name_of(path_key(note.path))
            # Projects/Atlas/ holds notes on Atlas; People/Family/ holds people.
            if len(inside) == 1 or kind == "person":
                return None if name in FOLDER_PAGES else entity_of(note, kind)
            is_main_page = len(inside) == 2 and name in (inside[0], *FOLDER_PAGES)
            return entity_of(note, kind) if is_main_page else None
    return None


def _listed_projects(view: View, path: str) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """Yields the row, name and aliases of each topmost heading under the title and any group."""
    rows = view.rows_in(path)
    rows = rows[view["kind"][rows] == Kind.HEADING]
    levels = view["level"][rows]
    if len(rows) > 1 and levels[0] == 1 and (levels == 1).sum() == 1:
        rows = rows[1:]
    project_level = None
    for row in rows.tolist():
        level = view["level"][row]
        if project_level is not None and level > project_level:
            continue
        name = _ORNAMENT.sub("", readable(view.text(row)).partition(" #")[0]).strip("*_ ")
        project_level = None if _GROUPING.issuperset(words(name)) else level
        if project_level is not None:
            # "Shed (paused)" is also called Shed.
            short = _REMARK.split(name)[0].strip("*_ ")
            yield row, name, (short,) if short != name else ()


def _spelled(text: str) -> list[str]:
    """Splits it into words such that C, C++ and C# differ, and leaves out web addresses."""
    text = _ADDRESS.sub(" ", text)
    return spelled_words(_SIGNS.sub(lambda signs: _SIGN_WORDS[signs[0]], text))


@lru_cache(maxsize=20_000)
def _name_words(name: str) -> tuple[str, ...]:
    return tuple(map(fold, _spelled(name)))


def _is_meant_as_name(spelled: str, kind: str, capitalised: Callable[[], set[str]]) -> bool:
    word = fold(spelled)
    if word in NAMES_OR_WORDS or word in FUNCTION_WORDS:
        return word.upper() in capitalised()
    if not spelled[0].islower():
        return True
    # "Going home" is not about a project called Home.
    return word not in CONVERSATION_WORDS and (kind == "person" or rarity(word) > _EVERYDAY_RARITY)
