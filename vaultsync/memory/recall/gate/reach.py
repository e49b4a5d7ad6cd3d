"""Which rows a message can call up, given where it is said.

In a chat that is all of them. In a project, other projects and the user's private life stay out,
unless the message asks for them.
"""

from collections import defaultdict
from functools import cached_property

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.moved_messages import moved_to
from vaultsync.index.project_names import project_key
from vaultsync.index.sentence_vectors import Passage
from vaultsync.index.storage.pieces import SCOPE_OPENING
from vaultsync.index.view import View, mask_of
from vaultsync.language.classifier import classify
from vaultsync.language.sentences import sentence_spans
from vaultsync.language.words import rarity, stem, words
from vaultsync.memory.guessed_scope import SUBJECT, about_the_user, lasting_chances
from vaultsync.memory.recall.gate.passages import own_passages, words_of
from vaultsync.memory.scope import CHATS, EVERYWHERE, project_in, scope_of
from vaultsync.notes.fact_lines import guessed_category
from vaultsync.privacy.topics import PERSONAL

_LIKELY, _WORTH_READING = 0.5, 0.15
# By its words alone, work is often taken for private life.
_LIKELY_BY_WORDS = 0.7
# Of a long message, this many sentences are read from each end.
_SENTENCES, _SENTENCES_READ_CLOSELY = 20, 2
# An error is the same if a line has this share of its words by rarity, and they say this much.
_SAME_ERROR, _DISTINCTIVE = 0.65, 1.5
_MAYBE_AN_ERROR = 0.3
_MOST_ERRORS = 3
# A quote reaches at most this many sentences from the one that was found.
_NEAR = 4


class RecallableRows:
    """`own` marks the rows of this project and of those that the message names. Rows that are
    `closed` never come, and `foreign` ones only if they are about the user."""

    def __init__(self, reader: IndexReader, project: str, message: str) -> None:
        self._reader, self._view, self._message = reader, reader.view, message
        view, projects = reader.view, reader.projects
        self._project, self._vectors = project, reader.sentence_vectors
        scoped = defaultdict(list)
        for row in np.flatnonzero(view["has_scope"] & view.visible).tolist():
            scoped[scope_at(view, row)].append(row)
        every = {*projects.all, *map(project_in, scoped)} - {""}

        def rows_of(wanted: set[str]) -> np.ndarray:
            keys = {key for name in wanted for key in projects.names_of(name)}
            rows = projects.rows_of(wanted)
            for scope in filter(project_in, scoped):
                rows[scoped[scope]] = project_key(project_in(scope)) in keys
            return rows

        self.own = rows_of({project, *projects.named_in(message, every)} - {""})
        self.closed = self.foreign = self.same_error = self._open = np.zeros_like(self.own)
        if not project:
            return
        self._open = self.own | mask_of(scoped[EVERYWHERE], len(self.own))
        self._for_chats = mask_of(scoped[CHATS], len(self.own))
        elsewhere = rows_of(every) & ~self._open
        self.same_error = self._exchanges_with_the_error(elsewhere) & ~view["sealed"]
        self.own |= self.same_error
        self._open |= self.own
        elsewhere &= ~self._open
        self.foreign = elsewhere & view.episodes & ~view.replies & ~view["has_scope"]
        self.closed = elsewhere & ~self.foreign

    def are_about_the_user(self, rows: np.ndarray) -> np.ndarray:
        """A wish, or something of the user's life, holds beyond the project it was said in."""
        texts = [words_of(self._view, row) for row in rows.tolist()]
        chances, vectors = about_the_user(lasting_chances(texts, None)), self._vectors
        if len(places := np.flatnonzero(chances >= _WORTH_READING)) and vectors.is_available():
            encoded = vectors.of(own_passages(self._view, rows[places]))
            chances[places] = about_the_user(lasting_chances([texts[at] for at in places], encoded))
        holding: np.ndarray = chances >= _LIKELY
        if self._asks_for_private_life:
            holding |= self._are_personal(rows)
        return holding

    def are_private(self, rows: np.ndarray) -> np.ndarray:
        """Marks those of the rows that are of the user's private life, and were not asked for."""
        private: np.ndarray = ~self._open[rows] & bool(self._project)
        if private.any():
            private[private] = self._are_personal(rows[private])
        return np.zeros_like(private) if private.any() and self._asks_for_private_life else private

    def withheld_around(self, row: int) -> set[int]:
        """The rows near this one that must not come along as its context."""
        if not self._project or self._open[row]:
            return set()
        rows = self._view.exchange_rows(row)
        rows = np.append(rows[0] - 1, rows[rows != row])
        near = rows[self._view.visible[rows] & (abs(rows - row) <= _NEAR) & ~self.foreign[row]]
        return set(rows.tolist()).difference(near[~self.are_private(near)].tolist())

    def _are_personal(self, rows: np.ndarray) -> np.ndarray:
        view, projects, vectors = self._view, self._reader.projects, self._vectors
        passages = own_passages(view, rows)
        chances = vectors.classify(SUBJECT, passages)
        likely = _LIKELY if vectors.is_available() else _LIKELY_BY_WORDS

        def is_personal(row: int, text: str, personal: float, work: float) -> bool:
            if projects.named_in(text, [self._project]):
                return bool(view["sealed"][row]) and personal >= _LIKELY
            is_a_fact = view.note(row).path in view.layout.fact_files
            is_marked = view["sealed"][row] or self._for_chats[row]
            if is_marked or (is_a_fact and guessed_category(text) in PERSONAL):
                return True
            is_beside_one = view["sealed"][view.exchange_rows(row)].any()
            return work < _LIKELY if is_beside_one else personal >= likely

        texts, work = (one.text for one in passages), chances["work"] + chances["error"]
        return np.array(list(map(is_personal, rows.tolist(), texts, chances["personal"], work)))

    @cached_property
    def _sentences(self) -> list[str]:
        lines = _ends(self._message.splitlines(), _SENTENCES)
        spans = ((line[:2000], span) for line in lines for span in sentence_spans(line[:2000]))
        return _ends([line[start:end] for line, (start, end) in spans], _SENTENCES)

    @cached_property
    def _asks_for_private_life(self) -> bool:
        read = list(map(Passage, _ends(self._sentences, _SENTENCES_READ_CLOSELY)))
        if not read:
            return False
        chances = self._vectors.classify(SUBJECT, read)
        # "When is Ines's recital?" is told from a question on a colleague only by what it is not.
        named = self._reader.entities.named_in(self._message)
        names_someone = any(entity.type == "person" for entity in named)
        chance = chances["personal"] + names_someone * chances["other"]
        return bool(chance.max() >= _LIKELY)

    def _exchanges_with_the_error(self, among: np.ndarray) -> np.ndarray:
        """Marks the exchanges that have an error of the message, and the exchange after each."""
        view, found = self._view, np.zeros_like(among)
        among = among & view.episodes
        if not (self._sentences and among.any()):
            return found
        likely = np.argsort(-classify(SUBJECT, self._sentences, None)["error"], kind="stable")
        for sentence in (self._sentences[at] for at in likely[:_MOST_ERRORS]):
            weights = {stem(word): rarity(word) for word in words(sentence) if not word.isdigit()}
            shared = np.zeros(len(among), np.float32)
            for term, weight in weights.items():
                if weight:
                    shared[view.postings(term)[0]] += weight
            enough = max(_DISTINCTIVE, _SAME_ERROR * sum(weights.values()))
            if not len(rows := np.flatnonzero(among & (shared >= enough))):
                continue
            if self._vectors.classify(SUBJECT, [Passage(sentence)])["error"][0] >= _MAYBE_AN_ERROR:
                for at in np.unique(view.exchange_numbers(rows)).tolist():
                    start, *_, end = view.exchange_starts[at : at + 3]
                    found[start:end] = True
        found &= among
        return found


def scope_at(view: View, row: int) -> str:
    """The scope of a row or of the item that it is nested in, or "" if neither gives one."""
    if view.episodes[row]:
        return moved_to(view, row)
    note = view["note"][row]
    while row >= 0 and view["has_scope"][row] and view["note"][row] == note:
        if SCOPE_OPENING in (text := view.text(row)):
            return scope_of(text)
        row -= 1
    return ""


def _ends(texts: list[str], count: int) -> list[str]:
    return texts if len(texts) <= 2 * count else texts[:count] + texts[-count:]
