"""The edits that add an entity, an alias or a relation."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.index.entity_names import EntityRef
from vaultsync.index.index import IndexReader
from vaultsync.index.relations import inverse, relation_name
from vaultsync.index.view import FOLDER_PAGES
from vaultsync.language.words import words
from vaultsync.memory.entities.lookup import check_type, find_entity
from vaultsync.notes.edit import add_to_field, append_item, set_field
from vaultsync.notes.encoding import one_line
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.inert import inert
from vaultsync.notes.links import (
    WIKILINK,
    Resolver,
    link_to,
    name_of,
    readable,
    wikilink,
    without_ending,
)
from vaultsync.notes.parse import is_marked_private, parse_note
from vaultsync.privacy.audience import is_under, path_key
from vaultsync.session.note_fields import with_fields

# What a file system, a link or either editor cannot have in a name.
_UNSAFE = re.compile(r'[/\\@#$<>^:|\[\]*?"`]|%%|\.(?=\w+$)')
_RELATION = re.compile(r"[^\W\d][\w ]{0,39}")
_RESERVED = "name title alias aliases tag tags type private date created displayname".split()
_LONGEST_NAME = 1000


NoteEdit = tuple[EntityRef, Callable[[str], str]]
"""An entity, and the change to the text of its note."""


def add_entity(
    reader: IndexReader,
    name: str,
    kind: str | None,
    aliases: Sequence[str],
    description: str | None,
    private: bool,
) -> NoteEdit:
    """For a name that has a note already, this adds the aliases and the text to that note.

    The `description` has been screened.
    """
    check_type(kind)
    name, aliases = _name(name), [_name(alias) for alias in aliases]
    is_listed = any(known.section is not None for known in reader.entities.called(name))
    usual = "project" if is_listed else "person"
    existing = _with_note(reader, name, kind)
    entity = existing or _new(reader, name, kind or usual)
    tag = " #private" * bool(private and existing and not _is_private(reader, existing))

    def apply(text: str) -> str:
        if not text:
            text = set_field(f"# {_as_text(name)}\n", "type", entity.type)
            text = with_fields(text, {"private": private})
        known = {
            path_key(other) for other in (entity.name, *parse_note(entity.path or "", text).aliases)
        }
        lines = []
        for alias in aliases:
            if path_key(alias) not in known:
                known.add(path_key(alias))
                # Whoever sees a note sees all its aliases, so a private one becomes a line.
                if tag:
                    lines.append(f"- Also called {_as_text(alias)}")
                else:
                    text = add_to_field(text, "aliases", _as_text(alias))
        for line in [*lines, f"- {description}"] if description else lines:
            if {line, line + tag}.isdisjoint(text.split("\n")):
                text = append_item(text, line if is_marked_private(line) else line + tag)
        return text

    return entity, apply


def relate(reader: IndexReader, subject: str, relation: str, other: str, private: bool) -> NoteEdit:
    """Written in the subject's frontmatter; at the other end if only that has a note of its own,
    or only that is private. In a shared note, a `private` relation is a line instead."""
    relation = relation_name(relation)
    if not _RELATION.fullmatch(relation) or relation in _RESERVED:
        raise VaultError(
            f"{relation[:80]!r} cannot name a relation. "
            'Use a word or two, such as parent, colleague, owns or "works on".'
        )
    start, end = find_entity(reader, subject), find_entity(reader, other)
    if start == end:
        raise VaultError(f"{subject!r} and {other!r} are the same. Name two different entities.")
    would_reveal = _is_private(reader, end) and not _is_private(reader, start)
    if not start.own_note or (would_reveal and end.own_note):
        start, relation, end = end, inverse(relation), start
    if not start.own_note:
        raise VaultError("Neither has a note of its own. Make one with `vaultsync entity add`.")
    stated = {(step.relation, step.name, step.path) for step in reader.graph.relations(start)}

    def apply(text: str) -> str:
        if (relation, end.name, end.path) in stated:
            return text
        keys = (field.key for field in read_frontmatter(text).fields)
        key = next((k for k in keys if relation_name(k) == relation), relation.replace(" ", "_"))
        if private and not _is_private(reader, start):
            return append_item(text, f"- [{key}: {_link_to(end)}] #private")
        return add_to_field(text, key, _link_to(end))

    return start, apply


def _link_to(entity: EntityRef) -> str:
    label = " ".join(re.sub(r"[\[\]|]", " ", inert(one_line(entity.name))).split())
    if entity.path is None:
        return f"[[{label}]]"
    if entity.section is None:
        return link_to(entity.path, label)
    return link_to(f"{without_ending(entity.path)}#{label}", label)


def _is_private(reader: IndexReader, entity: EntityRef) -> bool:
    view = reader.view
    if entity.path is None:
        return False
    marked = view.notes[view.numbers[entity.path]].private
    return not replace(view.audience, name="shared").sees(entity.path, marked)


def _name(text: str) -> str:
    name = unicodedata.normalize("NFC", one_line(text))
    if not words(name) or len(name) > _LONGEST_NAME:
        raise VaultError(
            f"{name[:80]!r} cannot be a name. Give a word or a few, such as Maya Chen."
        )
    return name


def _as_text(name: str) -> str:
    return re.sub(r"[\[\]<]|(?<!\w)#|#$|\$(?=\{)|%(?=%)", lambda m: f"&#{ord(m.group())};", name)


def _with_note(reader: IndexReader, name: str, kind: str | None) -> EntityRef | None:
    """Only a full name or an alias will do: adding Maya must not edit Maya Chen."""
    fitting = [
        entity
        for entity in reader.entities.called(name)
        if entity.own_note
        and kind in (None, entity.type)
        and path_key(name) in map(path_key, (entity.name, *entity.aliases))
    ]
    if len(fitting) > 1:
        places = ", ".join(str(entity.path) for entity in fitting)
        raise VaultError(f"{name!r} could mean any of {places}. Give its type, or edit the note.")
    return fitting[0] if fitting else None


def _new(reader: IndexReader, name: str, kind: str) -> EntityRef:
    stem = " ".join(_UNSAFE.sub(" ", name).split()).strip(". ")
    stem = stem.encode()[: limits.NAME_BYTES].decode(errors="ignore").strip()
    folder = reader.view.layout.entity_folders[kind]
    reserved = (f"{folder}/{page}.md" for page in FOLDER_PAGES)
    taken = set(map(path_key, [*reader.view.numbers, *reserved]))
    paths = (f"{folder}/{stem}{f' {n}' if n > 1 else ''}.md" for n in range(1, len(taken) + 2))
    path = next(path for path in paths if path_key(path) not in taken)
    return EntityRef(name, kind, path, () if name_of(path) == name else (name_of(path),))


# The People index

_OWN_LINE = re.compile(rf"- {WIKILINK}")


def listing_edit(
    public: IndexReader, whole: IndexReader, written: EntityRef | None
) -> Callable[[str], str]:
    """`public` is the shared audience's reader: a list that it sees names no private person."""
    layout = public.view.layout
    if not public.view.audience.sees(layout.people_index):
        public = whole
    people = dict(public.entities.by_path)
    path = written.path if written else None
    if written and path and path not in whole.view.numbers and public.view.audience.sees(path):
        people[path] = written
    people = {path: entity for path, entity in people.items() if entity.type == "person"}
    resolver = Resolver({*public.view.numbers, *people})

    def is_stale(line: str) -> bool:
        own = _OWN_LINE.fullmatch(line)
        if not own or "|" not in own["wiki_target"]:
            return False
        link = wikilink(own["wiki_target"])
        is_gone = "/" in link.target and not whole.view.resolver.resolve(link)
        return not resolver.resolve(link) and (is_gone or is_under(link.target, layout.people))

    def apply(text: str) -> str:
        text = "\n".join(line for line in (text or "# People\n").split("\n") if not is_stale(line))
        links = [link for entry in parse_note("", text).entries for link in entry.links]
        listed = {resolver.resolve(link, layout.people_index) for link in links}
        for path in sorted(people.keys() - listed, key=path_key):
            text = _inserted(text, f"- {_link_to(people[path])}")
        return text

    return apply


def _inserted(text: str, line: str) -> str:
    """Inserts it in alphabetical order among the lines that hold nothing but a link."""
    lines = text.split("\n")
    own = [at for at, other in enumerate(lines) if _OWN_LINE.fullmatch(other)]
    key = path_key(readable(line))
    later = next((at for at in own if path_key(readable(lines[at])) > key), None)
    if later is None:
        return append_item(text, line)
    return "\n".join([*lines[:later], line, *lines[later:]])
