"""Gives the portrait what lasts of imported chats, in a time that does not grow with them.

Each of the owner's messages is rated by its words alone, and MiniLM reads only the best few
hundred. Their ids wait in a state file, so an import that was killed loses none of them.
"""

import datetime
import math
from collections.abc import Iterable
from typing import NamedTuple

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.memory.portrait.lasting import chance_by_words
from vaultsync.memory.portrait.portrait_note import fading
from vaultsync.memory.portrait.portrait_update import Said, add_earlier_lines, lines_in
from vaultsync.notes.encrypted_text import HELD
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, SENTENCE_BINDING, read_messages
from vaultsync.notes.frontmatter import Frontmatter
from vaultsync.notes.links import unescaped
from vaultsync.notes.stored_sentences import LEFT_OUT
from vaultsync.privacy.device_secrets import device_key
from vaultsync.privacy.encryption import decrypt, load_keys
from vaultsync.progress import Progress
from vaultsync.screening.redaction import Redacted
from vaultsync.session.call import Call
from vaultsync.store.files import readable_text

# So many from chats, and as many from all projects together.
_MOST_READ = 300
_RATED_CHARACTERS = 2000
_LABEL = "Reading for the portrait"


class _Candidate(NamedTuple):
    """`wording` is a keyed hash, so that a message that is often repeated takes one place."""

    worth: float
    day: int
    wording: str
    project: str
    path: str
    id: str


class Shortlist:
    """The imported messages that are most likely to state something lasting."""

    def __init__(self, call: Call) -> None:
        self._call, self._file = call, call.session.repo.state_dir / "portrait-shortlist.json"

    def consider(self, messages: Iterable[tuple[Said, str]]) -> None:
        """Each message comes with its project. Call it before they are written."""
        if not self._call.settings.portrait.characters:
            return
        key, today = device_key(self._call.session.repo.state_dir), self._call.now.date()
        candidates = self._load()
        for said, project in messages:
            text = said.redacted.text[:_RATED_CHARACTERS]
            if chance := chance_by_words(text, project):
                worth = math.log(chance / (1.001 - chance)) - fading(said.day, today)
                wording = key.derived(f"{project} {text}").hex()[:16]
                candidates.append(
                    _Candidate(worth, said.day.toordinal(), wording, project, *said.source)
                )
        best = sorted({one.wording: one for one in sorted(candidates)}.values(), reverse=True)
        of_chats = [one for one in best if not one.project][:_MOST_READ]
        write_state(self._file, of_chats + [one for one in best if one.project][:_MOST_READ])

    def add_to_portrait(self, progress: Progress) -> int:
        """Returns the number of new lines. The words come from the episodes, so that nothing that
        was forgotten or deleted is among them."""
        call, candidates = self._call.renewed(), sorted(self._load(), key=lambda one: one.day)
        vectors, lines = call.sentence_vectors, []
        for done, one in enumerate(candidates):
            progress(_LABEL, done, len(candidates))
            if said := self._as_stored(one):
                lines += lines_in([said], one.project, vectors)[0]
        progress(_LABEL, len(candidates), len(candidates))
        added = add_earlier_lines(call, lines) if lines else 0
        self._file.unlink(missing_ok=True)
        return added

    def _load(self) -> list[_Candidate]:
        return read_state(self._file, lambda rows: [_Candidate(*row) for row in rows], [])

    def _as_stored(self, candidate: _Candidate) -> Said | None:
        note = readable_text(self._call.session.repo.root, candidate.path) or ""
        for message in read_messages(note, Frontmatter()):
            if message.id == candidate.id:
                day = datetime.date.fromordinal(candidate.day)
                return Said(_opened("\n".join(message.lines)), day, (candidate.path, candidate.id))
        return None


def _opened(stored: str) -> Redacted:
    """A sentence that this device cannot decrypt counts as left out."""
    first, *rest = ENCRYPTED_SENTENCE.split(HELD.sub(LEFT_OUT, stored))
    text, personal, keys = unescaped(first), [], load_keys() if rest else {}
    for ciphertext, after in zip(rest[::2], rest[1::2], strict=True):
        if plain := decrypt(ciphertext, SENTENCE_BINDING, keys):
            personal.append(((len(text), len(text) + len(plain.words)), plain.category))
        text += (plain.words if plain else LEFT_OUT) + unescaped(after)
    return Redacted(text, tuple(personal))
