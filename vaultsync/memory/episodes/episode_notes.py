"""Makes list items of messages, and finds the note that each goes into."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import lru_cache
from itertools import count
from pathlib import Path

from vaultsync.disk.atomic_write import overwrite
from vaultsync.index.project_names import project_name
from vaultsync.index.scan import is_too_fresh, stamp_of
from vaultsync.memory.episodes import message_ids
from vaultsync.notes.edit import yaml_text
from vaultsync.notes.encoding import one_line
from vaultsync.notes.episode_format import ME, TYPE, is_episode
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.encryption import Plaintext
from vaultsync.privacy.secrets import mask
from vaultsync.screening import list_items
from vaultsync.screening.redaction import Passage
from vaultsync.store.files import readable_text
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.store.repository import Repository

# Far below the limit on a note, so that an editor opens it and a merge of it is quick.
_NOTE_CHARACTERS = 500_000


@dataclass(frozen=True)
class Item:
    """A message as the Markdown of a list item."""

    id: str
    text: str


@dataclass(frozen=True)
class Episode:
    """Describes a note. `stem` is its path without `.md`, and the rest is its frontmatter."""

    stem: str
    day: date
    host: str = ""
    project: str = ""
    conversation: str = ""
    me: str = ME
    private: bool = True
    repository: str = ""

    def frontmatter(self) -> str:
        named = {"host": self.host, "project": self.project, "conversation": self.conversation}
        names = {key: project_name(mask(name)) for key, name in named.items()}
        names["repository"] = self.repository
        names["me"] = self.me * (self.me != ME)
        lines = [f"type: {TYPE}", *["private: true"] * self.private, f"date: {self.day}"]
        lines += [f"{key}: {yaml_text(one_line(name))}" for key, name in names.items() if name]
        return "\n".join(["---", *lines, "---", ""])


@dataclass
class NoteAppend:
    """The items to add to one note, which will then have about `size` characters."""

    path: str
    episode: Episode
    size: int
    items: list[Item] = field(default_factory=list)

    def apply(self, text: str) -> str:
        present = set(message_ids.ID.findall(text))
        added = "".join(f"{item.text}\n" for item in self.items if item.id not in present)
        if not added:
            return text
        if not text.strip():
            return self.episode.frontmatter() + added
        return text + "\n" * (not text.endswith("\n")) + added


def paths_by_id(notes: Iterable[NoteAppend]) -> dict[str, str]:
    return {item.id: note.path for note in notes for item in note.items}


def message_item(
    id: str,
    when: date,
    speaker: str,
    passages: Sequence[Passage],
    encrypt: Callable[[Plaintext], str],
    is_private: bool = False,
    more_marks: str = "",
) -> Item:
    stamp = f"{when:%Y-%m-%d %H:%M}" if isinstance(when, datetime) else str(when)
    ciphertexts = [encrypt(sentence) for passage in passages for sentence in passage.personal]
    marks = "#private " * is_private + f"[id: {id}]{more_marks}"
    texts = [passage.text for passage in passages]
    return Item(id, list_items.item(f"- {stamp}: {speaker}: ", texts, marks, ciphertexts))


def has_message(root: Path, path: str, id: str) -> bool:
    """Each message asks this for every line of the portrait, so the answer is kept."""
    try:
        stamp = stamp_of(os.lstat(f"{root}/{path}"))
    except (OSError, ValueError):
        return False
    look = _has_message.__wrapped__ if is_too_fresh(stamp) else _has_message
    return look(root, path, id, stamp)


@lru_cache(maxsize=1000)
def _has_message(root: Path, path: str, id: str, _stamp: str) -> bool:
    return f"[id: {id}]" in (readable_text(root, path) or "")


def device_name(repo: Repository) -> str:
    """This device's name in file names. It is random, so that it tells nothing of the machine."""
    file = repo.state_dir / "device"
    if not file.exists() or not file.read_bytes().isalnum():
        overwrite(file, secrets.token_hex(3).encode())
    return file.read_text()


def plan_appends(repo: Repository, items: Mapping[Episode, list[Item]]) -> list[NoteAppend]:
    """Deals the items out to notes. When a note is full, the next one is begun.

    What was forgotten is taken out only here, since a message's id is made of all its words.
    """
    forgotten = load_forgotten(repo.root)
    appends: dict[str, NoteAppend] = {}
    for episode, episode_items in items.items():
        notes = (note for note in _fitting_notes(repo, episode) if note.path not in appends)
        note = next(notes)
        for item in episode_items:
            while note.size > _NOTE_CHARACTERS:
                note = next(notes)
            appends[note.path] = note
            note.items.append(Item(item.id, forgotten.taken_from(item.text)))
            note.size += len(item.text) + 1
    return [appends[path] for path in sorted(appends)]


def _fitting_notes(repo: Repository, episode: Episode) -> Iterator[NoteAppend]:
    """Yields `stem.md`, `stem (2).md` and so on, but no note with another privacy, `me` or
    project."""
    project = read_frontmatter(episode.frontmatter()).texts("project")
    for number in count(1):
        path = f"{episode.stem}{f' ({number})' * (number > 1)}.md"
        text = readable_text(repo.root, path) or ""
        front = read_frontmatter(text)
        if not text.strip() or (
            is_episode(front)
            and (front.first("me") or ME, front.texts("project")) == (episode.me, project)
            and (front.is_private or parse_note(path, text).private) == episode.private
        ):
            yield NoteAppend(path, episode, len(text))
