"""Puts new lines into the notes under Imports/, in few commits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

from vaultsync.importing.entries import ID, Line
from vaultsync.notes.edit import append_item
from vaultsync.notes.parse import parse_note
from vaultsync.session import Call
from vaultsync.store.files import note_texts, readable_text

# Far below the limit on a note, so that an editor opens it and a merge of it is quick.
_NOTE_CHARACTERS = 500_000
_NOTES_IN_A_COMMIT = 500
_CHARACTERS_IN_A_COMMIT = 10_000_000


@dataclass(frozen=True)
class Home:
    """Where lines belong. `stem` is a path without its ending."""

    stem: str
    private: bool


@dataclass
class Addition:
    path: str
    private: bool
    size: int
    lines: list[Line] = field(default_factory=list)

    def apply(self, text: str) -> str:
        there = set(ID.findall(text))
        if not (added := "\n".join(it.text for it in self.lines if it.id not in there)):
            return text
        if text.strip():
            return append_item(text, added)
        return "---\nprivate: true\n---\n" * self.private + f"{added}\n"


def known_ids(call: Call) -> set[str]:
    """From every note, since a person may have moved the lines or their note."""
    return {name for _, text in note_texts(call.session.repo.root) for name in ID.findall(text)}


def additions(call: Call, lines: Mapping[Home, list[Line]]) -> list[Addition]:
    found: dict[str, Addition] = {}
    for home, own in lines.items():
        notes = (it for it in _notes_of(call, home) if it.path not in found)
        note = next(notes)
        for line in own:
            while note.size > _NOTE_CHARACTERS:
                note = next(notes)
            found[note.path] = note
            note.lines.append(line)
            note.size += len(line.text) + 1
    return [found[path] for path in sorted(found)]


def _notes_of(call: Call, home: Home) -> Iterator[Addition]:
    """A note that is more or less private than the lines is passed over."""
    for number in count(1):
        path = f"{home.stem}{f' ({number})' * (number > 1)}.md"
        text = readable_text(call.session.repo.root, path) or ""
        if not text.strip() or parse_note(path, text).private == home.private:
            yield Addition(path, home.private, len(text))


def batches(notes: list[Addition]) -> Iterator[list[Addition]]:
    batch, size = list[Addition](), 0
    for note in notes:
        if len(batch) >= _NOTES_IN_A_COMMIT or size > _CHARACTERS_IN_A_COMMIT:
            yield batch
            batch, size = [], 0
        batch.append(note)
        size += note.size
    if batch:
        yield batch
