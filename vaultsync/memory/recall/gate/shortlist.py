"""The shortlist for a message, by keywords and static vectors."""

import datetime
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query, parse_query
from vaultsync.index.ranking.keywords import term_weights
from vaultsync.index.ranking.rank import scores_of
from vaultsync.index.ranking.signals import Candidates, find_candidates
from vaultsync.index.sentence_vectors import Passage
from vaultsync.index.storage.pieces import NoteRecord
from vaultsync.index.view import View
from vaultsync.language.cues import FIRST_PERSON, WANTS_TO_KNOW
from vaultsync.language.frequency import is_english
from vaultsync.language.sentences import QUESTION_MARKS, sentence_spans
from vaultsync.language.words import terms
from vaultsync.memory.recall.gate.reach import RecallableRows
from vaultsync.notes.daily import collected_item_in

_BEST, _BEST_REPLIES, _MOST_ALIKE = 24, 12, 20
_INFORMATIVE_WORDS = 2
_ROUNDS = 4
_READ_CHARACTERS = 10_000


@dataclass(frozen=True)
class RecallRequest:
    """A message, and where it is said. `in_context` marks rows that its model has already."""

    query: Query
    today: datetime.date
    project: str = ""
    in_context: np.ndarray | None = None
    _reaches: dict[IndexReader, RecallableRows] = field(
        default_factory=dict, init=False, compare=False
    )

    def reach(self, reader: IndexReader) -> RecallableRows:
        if reader not in self._reaches:
            self._reaches[reader] = RecallableRows(reader, self.project, self.query.text)
        return self._reaches[reader]


@dataclass(frozen=True)
class Shortlist:
    """For the message or one sentence of it. `places` are among what was `found`, best first."""

    query: Query
    found: Candidates
    scores: np.ndarray
    places: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        rows: np.ndarray = self.found.rows[self.places]
        return rows


def shortlists(reader: IndexReader, request: RecallRequest, wanted: int) -> list[Shortlist]:
    allowed = reader.view.recallable
    if request.in_context is not None:
        allowed = allowed & ~request.in_context
    queries = [request.query, *_questions(request, reader.view.languages)]
    queries = [query for query in queries if query.terms]
    if not (queries and allowed.any()):
        return []
    with ThreadPoolExecutor(1) as meanwhile:
        # MiniLM does not hold up the interpreter, and its vectors are remembered for the next step.
        if is_for_minilm(reader, request.query):
            meanwhile.submit(reader.sentence_vectors.of, [Passage(query.text) for query in queries])
        reach = request.reach(reader)
        lists = [_shortlist(reader, query, allowed, reach, wanted) for query in queries]
    return [found for found in lists if found]


def is_for_minilm(reader: IndexReader, query: Query) -> bool:
    if query.language:
        return reader.sentence_vectors.is_multilingual()
    return is_in_english(query) and reader.sentence_vectors.is_available()


def is_in_english(query: Query) -> bool:
    """A few words are too few to tell, unless by their letters."""
    words = [word for word in query.words if word.isalpha()]
    is_known = is_english if len(words) > 3 else str.isascii
    return not query.language and 3 * sum(map(is_known, words)) >= 2 * len(words)


def _questions(request: RecallRequest, languages: tuple[str, ...]) -> list[Query]:
    """The rest of a long message would drown a question in it, so that is looked up by itself."""
    text = request.query.text[:_READ_CHARACTERS]
    sentences = [text[start:end] for start, end in sentence_spans(text)]

    def urgency(sentence: str) -> tuple[bool, int]:
        signs = WANTS_TO_KNOW.search(sentence), FIRST_PERSON.search(sentence)
        return sentence.endswith(QUESTION_MARKS), sum(map(bool, signs))

    def query_at(at: int) -> Query:
        """A question such as "Any tips?" has its subject in the sentence before."""
        query = parse_query(sentences[at], request.today, languages)
        if at and np.count_nonzero(term_weights(query)) < _INFORMATIVE_WORDS:
            return parse_query(" ".join(sentences[at - 1 : at + 1]), request.today, languages)
        return query

    asking = [at for at, sentence in enumerate(sentences) if any(urgency(sentence))]
    asking.sort(key=lambda at: urgency(sentences[at]), reverse=True)
    # Each costs as much time as the message, so a second one must be a plain question.
    asking = asking[:1] + [at for at in asking[1:2] if urgency(sentences[at])[0]]
    queries = map(query_at, asking if len(sentences) > 1 else ())
    return [
        query
        for query in queries
        if term_weights(query).any() and query.words != request.query.words
    ]


def _shortlist(
    reader: IndexReader, query: Query, allowed: np.ndarray, reach: RecallableRows, wanted: int
) -> Shortlist | None:
    view, allowed = reader.view, allowed & ~reach.closed
    for _ in range(_ROUNDS):
        found = find_candidates(
            reader, query, allowed & ~reach.foreign, wanted, allowed & reach.foreign
        )
        if not len(found.rows):
            return None
        scores = scores_of(view, query, found)
        # Ties must not depend on which shard a note happens to be in.
        paths = [view.notes[number].path for number in view["note"][found.rows].tolist()]
        order = np.lexsort((found.rows, np.array(paths), -scores.round(4)))
        if len(foreign := found.rows[reach.foreign[found.rows]]):
            order = order[~np.isin(found.rows[order], foreign[~reach.are_about_the_user(foreign)])]
        is_reply = view.replies[found.rows[order]]
        others = order[~is_reply]
        chosen = [others[: max(_BEST, wanted)], order[is_reply][:_BEST_REPLIES]]
        if "meaning" in found.signals:
            rest = others[max(_BEST, wanted) :]
            alike = np.argsort(-found.signals["meaning"][rest], kind="stable")
            chosen.append(rest[alike[:_MOST_ALIKE]])
        places = order[np.isin(order, np.concatenate(chosen))]
        earlier = _superseded_rows(view, query, found.rows[places])
        if not allowed[earlier].any():
            break
        allowed[earlier] = False
    places = places[allowed[found.rows[places]]]
    places = places[~reach.are_private(found.rows[places])]
    return Shortlist(query, found, scores, places) if len(places) else None


def rows_in_context(
    view: View, conversation: str, compacted: datetime.datetime | None
) -> np.ndarray:
    """Marks what a conversation's model still has. A compaction takes the earlier part away."""
    rows = view.mask_of_notes(view.notes_with(_conversation_of, conversation))
    if compacted:
        day, minute = compacted.toordinal(), 60 * compacted.hour + compacted.minute
        rows &= (view["day"] > day) | ((view["day"] == day) & (view["minute"] >= minute))
    return rows


def _conversation_of(note: NoteRecord) -> str:
    return note.conversation


def _superseded_rows(view: View, query: Query, rows: np.ndarray) -> list[int]:
    """A task that stays overdue is collected again each day. Of such an item's lines only the
    latest counts, or the latest within the days asked about. These are the others."""

    def lateness(row: int) -> tuple[bool, int]:
        day, period = view.day(row), query.period
        return bool(day and period and day in period), int(view["day"][row])

    items = {collected_item_in(view.text(row)) for row in rows[~view.episodes[rows]].tolist()}
    earlier = []
    for item in filter(None, items):
        alike = view.rows_with(terms(item)).tolist()
        copies = (row for row in alike if collected_item_in(view.text(row)) == item)
        earlier += sorted(copies, key=lateness)[:-1]
    return earlier
