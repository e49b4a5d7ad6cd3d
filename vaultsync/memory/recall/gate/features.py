"""Each shortlisted entry in numbers. None of them grows with the size of the vault."""

import re
from dataclasses import dataclass

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query
from vaultsync.index.ranking.keywords import coverage, term_weights
from vaultsync.index.ranking.rank import WEIGHTS
from vaultsync.index.sentence_vectors import Passage
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.language.cues import ASKS_THE_PAST, FIRST_PERSON, TELLS_HABIT, WANTS_TO_KNOW
from vaultsync.language.words import word_spans
from vaultsync.memory.recall.gate import other_languages
from vaultsync.memory.recall.gate.passages import context_passages, own_passages
from vaultsync.memory.recall.gate.shortlist import RecallRequest, Shortlist, is_for_minilm

Signals = dict[str, np.ndarray | float]
_ONESELF = re.compile(r"\b(?:i|my)\b", re.I)
_DEFINITE = frozenset("the my our mein meine meinen meinem meiner unser unsere unseren".split())


@dataclass(frozen=True)
class Features:
    """One line for each row of each shortlist. If MiniLM has read them, `vectors` has those of the
    `entry` and of the `query`."""

    rows: np.ndarray
    signals: dict[str, np.ndarray]
    vectors: dict[str, np.ndarray]


def features_of(reader: IndexReader, request: RecallRequest, lists: list[Shortlist]) -> Features:
    view, rows = reader.view, np.concatenate([shortlist.rows for shortlist in lists])
    parts = [
        _of_message(request, shortlist.query) | _of_ranking(shortlist) | _of_words(view, shortlist)
        for shortlist in lists
    ]
    sizes = [len(shortlist.places) for shortlist in lists]
    signals = {
        name: np.concatenate(
            [np.full(size, part[name], np.float32) for size, part in zip(sizes, parts, strict=True)]
        )
        for name in parts[0]
    }
    distinct, places = np.unique(rows, return_inverse=True)
    signals |= {
        name: values[places] for name, values in _of_entries(reader, request, distinct).items()
    }
    if request.query.language:
        more = [other_languages.signals_of(view, request.query, one) for one in lists]
        signals |= {name: np.concatenate([part[name] for part in more]) for name in more[0]}
    if not is_for_minilm(reader, request.query):
        return Features(rows, signals, {})
    groups = view.exchange_numbers(distinct)
    _, firsts, group_places = np.unique(groups, return_index=True, return_inverse=True)
    vectors = reader.sentence_vectors.of(
        own_passages(view, distinct)
        + context_passages(view, distinct[firsts])
        + [Passage(_corrected(shortlist)) for shortlist in lists]
    )
    own, contexts, each = np.split(vectors, np.cumsum([len(distinct), len(firsts)]))
    entries, contexts = own[places], contexts[group_places[places]]
    owners = np.repeat(np.arange(len(lists)), sizes)
    whole, queries = each[0], each[owners]
    alike, in_context = (np.einsum("ij,ij->i", side, queries) for side in (entries, contexts))
    same_list = owners[:, None] == owners
    same_exchange = same_list & (groups[places][:, None] == groups[places])
    same_note = same_list & (view["note"][rows][:, None] == view["note"][rows])
    signals |= {
        "alike": alike,
        "alike_in_context": in_context,
        "alike_to_the_whole": entries @ whole,
        "context_alike_to_the_whole": contexts @ whole,
        "best_of_exchange": (same_exchange * alike).max(axis=1),
        "best_of_note": (same_note * alike).max(axis=1),
        "best_of_all": (same_list * alike).max(axis=1),
        "best_context_of_all": (same_list * in_context).max(axis=1),
        "usual_likeness": (same_list * alike).sum(axis=1) / (same_list.sum(axis=1) + 5),
        "more_alike": np.log1p((same_list & (alike > alike[:, None])).sum(axis=1)),
    }
    return Features(rows, signals, {"entry": entries, "query": queries})


def _corrected(shortlist: Shortlist) -> str:
    """Returns the query with the vault's words in the place of misspelt ones."""
    text, meant = shortlist.query.text, shortlist.found.keywords.corrections
    for start, end, word in reversed(list(word_spans(text))) if meant else ():
        text = text[:start] + meant.get(word, text[start:end]) + text[end:]
    return text


def _of_message(request: RecallRequest, query: Query) -> Signals:
    words, weights = set(query.words), term_weights(query)
    return {
        "message_length": np.log1p(len(request.query.words)),
        "query_length": np.log1p(len(query.words)),
        "query_says": np.log1p(weights.sum()),
        "query_rarest": weights.max(),
        "query_fillers": np.mean([term.is_filler for term in query.terms]),
        "query_keywords": np.mean(weights > 0),
        "is_a_part": query is not request.query,
        "query_asks": "?" in query.text,
        "query_wants_to_know": bool(WANTS_TO_KNOW.search(query.text)),
        "query_looks_back": bool(ASKS_THE_PAST.search(query.text)),
        "query_says_i": bool(FIRST_PERSON.search(query.text)),
        "query_says_my": bool(words & {"my", "our"}),
        "query_says_you": bool(words & {"you", "your"}),
        "query_tells_a_plan": query.is_a_plan,
        "query_has_days": query.period is not None,
    }


def _of_ranking(shortlist: Shortlist) -> Signals:
    scores, signals = shortlist.scores[shortlist.places], shortlist.found.signals
    return {
        **{name: signals[name][shortlist.places] if name in signals else 0.0 for name in WEIGHTS},
        "query_names_someone": signals["entity"].any(),
        "has_vectors": "meaning" in signals,
        "score": scores,
        "score_below_best": scores[0] - scores,
        "place": np.log1p(np.arange(len(scores))),
    }


def _of_words(view: View, shortlist: Shortlist) -> Signals:
    """A word counts by how seldom people use it, and by how seldom this vault does."""
    query, keywords, rows = shortlist.query, shortlist.found.keywords, shortlist.rows
    weights, matches = term_weights(query), shortlist.found.matches[:, shortlist.places]
    own = keywords.in_rows(rows)
    at = view.exchange_numbers(rows)
    edges = view.exchange_starts[np.stack([at, at + 1])].astype(np.int32)
    around = np.array(
        [np.diff(np.searchsorted(found, edges), axis=0)[0] > 0 for found in keywords.rows]
    )
    having = np.array([len(found) for found in keywords.rows])
    scarcity = (weights > 0) / np.log2(1 + np.maximum(1, having) / (1 + view.size / 5000))
    scarcity = np.minimum(scarcity, 1)
    words = query.words
    known = {
        noun for n, word in enumerate(words) if word in _DEFINITE for noun in words[n + 1 : n + 3]
    }
    taken_as_known = weights * [term.word in known for term in query.terms]
    total = max(weights.sum(), 1e-6)
    return {
        "covered": coverage(query, matches),
        "covered_itself": weights @ own / total,
        "covered_in_exchange": weights @ around / total,
        "covered_by_likeness": weights @ matches / total,
        "shared": np.log1p(weights @ own),
        "shared_in_exchange": np.log1p(weights @ around),
        "shared_scarce": np.log1p(scarcity @ own),
        "shared_scarce_in_exchange": np.log1p(scarcity @ around),
        "rarest_shared": (weights[:, None] * own).max(axis=0),
        "rarest_missing": (weights[:, None] * (1 - np.maximum(matches, around))).max(axis=0),
        "taken_as_known": (taken_as_known[:, None] * own).max(axis=0),
        "only_repeats_it": (own.sum(axis=0) / view["length"][rows].clip(1)).clip(max=1) ** 2,
        "unknown_to_the_vault": weights @ (having == 0) / total,
    }


def _of_entries(
    reader: IndexReader, request: RecallRequest, rows: np.ndarray
) -> dict[str, np.ndarray]:
    view = reader.view
    layout, notes = view.layout, [view.note(row) for row in rows.tolist()]
    standing = (layout.preferences, *layout.hot, *layout.fact_files)
    texts = [view.text(row) for row in rows.tolist()]
    projects = np.array([note.project for note in notes])
    is_here = request.reach(reader).own[rows]
    in_a_project = np.full(len(rows), bool(request.project))
    # What the user says of themselves holds everywhere, so it is judged as it would be in a chat.
    if _ONESELF.search(request.query.text):
        in_a_project &= is_here | view.replies[rows] | [not _ONESELF.search(text) for text in texts]
    return {
        "is_said": view.episodes[rows],
        "is_reply": view.replies[rows],
        "is_standing": np.array([note.path in standing for note in notes]),
        "is_dated": view["day"][rows] > 0,
        "is_code": view["kind"][rows] == Kind.CODE,
        "is_title_or_field": view["kind"][rows] <= Kind.FIELD,
        "is_a_question": view["asks"][rows],
        "says_i": np.array([bool(FIRST_PERSON.search(text)) for text in texts]),
        "says_a_number": view["says_number"][rows],
        "says_when": view["tells_time"][rows],
        "tells_a_habit": np.array([bool(TELLS_HABIT.search(text)) for text in texts]),
        "length": np.log1p(view["length"][rows]),
        "in_a_project": in_a_project,
        "same_project": is_here,
        "other_project": in_a_project & ~is_here & (projects != ""),
    }
