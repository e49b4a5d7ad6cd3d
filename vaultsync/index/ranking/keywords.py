"""BM25 over entries and over whole notes."""

from dataclasses import dataclass

import numpy as np

from vaultsync.index.query import Query, Term
from vaultsync.index.view import View
from vaultsync.language import german
from vaultsync.language.frequency import is_english
from vaultsync.language.words import stem

# How well another spelling matches. Only the very word makes 1.
RESPELLED = 0.9
_SATURATION = 0.9
_LENGTH_EFFECT = 0.4
# Of a pasted page, only the rarest words are worth the search through the lexicon.
_MOST_RESPELLED = 8
# A word like `the` in more rows than this costs most of the time and changes next to nothing.
_EVERYWHERE = 1000


@dataclass(frozen=True)
class KeywordMatches:
    """`weights`, `rows` and `counts` have one item per term; `entries` and `notes` are scores from
    0 to 1. `meant` gives the vault's words for those of the query that it lacks."""

    weights: np.ndarray
    rows: list[np.ndarray]
    counts: list[np.ndarray]
    entries: np.ndarray
    notes: np.ndarray
    meant: dict[str, str]

    def held_by(self, rows: np.ndarray) -> np.ndarray:
        """How well each term stands in each of the rows: terms by the shape of `rows`."""
        held = np.zeros((len(self.rows), *rows.shape), np.float32)
        # With another type, each search would first convert the whole list.
        rows = rows.astype(np.int32)
        for at, (having, counts) in enumerate(zip(self.rows, self.counts, strict=True)):
            if len(having):
                places = np.searchsorted(having, rows)
                is_held = having.take(places, mode="clip") == rows
                held[at] = is_held * counts.take(places, mode="clip")
        return np.minimum(held, 1)


def match_keywords(view: View, query: Query) -> KeywordMatches:
    entries = np.zeros(len(view.visible), np.float32)
    notes = np.zeros(view.note_count, np.float32)
    note_lengths = view.note_lengths / max(1.0, view.note_lengths.sum() / len(view.notes))
    weights, held, counted, meant = [], [], [], {}
    has_subject = any(term.rarity for term in query.terms)
    for at, term in enumerate(query.terms):
        rows, counts = view.postings(term.key)
        if at < _MOST_RESPELLED and (parts := other_spellings(view, query, term)):
            if not len(rows):
                meant[term.word] = " ".join(forms[0] for forms in parts)
            rows, counts = _respelled(view, parts, rows, counts)
        weight = _importance(term) * _idf(len(rows), view.size)
        weights.append(weight)
        held.append(rows)
        counted.append(counts)
        if has_subject and not term.rarity and len(rows) > _EVERYWHERE:
            continue
        rows = rows.astype(np.intp)
        lengths = view["length"].take(rows).astype(np.float32) / np.float32(view.mean_length)
        entries[rows] += weight * _saturated(counts, lengths)
        in_note = np.bincount(view["note"].take(rows), counts, view.note_count)
        having = np.flatnonzero(in_note)
        note_weight = _importance(term) * _idf(len(having), len(view.notes))
        notes[having] += note_weight * _saturated(in_note[having], note_lengths[having])
    scores = _scaled(entries), _scaled(notes)
    return KeywordMatches(np.array(weights, np.float32), held, counted, *scores, meant)


def _respelled(
    view: View, parts: list[list[str]], rows: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A term's postings, with the rows that have another spelling of it or of a part of it."""
    having = [
        np.unique(np.concatenate([view.postings(stem(word))[0] for word in forms]))
        for forms in parts
    ]
    every = np.unique(np.concatenate([rows, *having]))
    headings = view["heading"][every], view.first_rows[view["note"][every]]
    shares = [np.isin([every, *headings], it).any(axis=0) for it in having]
    merged = (RESPELLED * np.mean(shares, axis=0)).astype(np.float32)
    merged[np.searchsorted(every, rows)] = counts
    return every, merged


def _importance(term: Term) -> float:
    if term.is_informative:
        return 0.7 + 0.3 * term.rarity
    return 0.4 if term.rarity else 0.15


def _idf(having: int, total: int) -> float:
    return float(np.log(1 + (total - having + 0.5) / (having + 0.5)))


def _saturated(counts: np.ndarray, length: np.ndarray) -> np.ndarray:
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length)
    saturated: np.ndarray = counts / (counts + damping)
    return saturated


def _scaled(scores: np.ndarray) -> np.ndarray:
    scaled: np.ndarray = scores / max(1e-9, scores.max())
    return scaled


# A shorter word is one slip away from too many others. So is a name: Marta is not Maria.
_SHORTEST_TYPO, _SHORTEST_NAME = 5, 7
_SHORTEST_PART = 4
_LONGEST_WORD = 40
_MOST_FORMS = 12


def other_spellings(view: View, query: Query, term: Term) -> list[list[str]]:
    """For each part of the word, the vault's words that stand for it. Only compounds have two."""
    word = term.word
    if not (term.is_informative and word.isalpha() and 2 < len(word) <= _LONGEST_WORD):
        return []
    is_absent = not len(view.postings(term.key)[0])
    if query.is_german:
        if forms := _forms(view, word) or _forms(view, german.with_umlauts(word)):
            return [forms]
    elif not is_absent or is_english(word):
        return []
    is_name = not query.is_german and word.capitalize() in query.text[1:]
    is_long = len(word) >= (_SHORTEST_NAME if is_name else _SHORTEST_TYPO)
    if is_absent and is_long and (meant := _meant(view, word)):
        return [meant]
    return _parts(view, word) if query.is_german else []


def _meant(view: View, typed: str) -> list[str]:
    start, end = spared_ends(typed)
    near = view.words_with(f"\n{start}") | view.words_with(f"{end}\n")
    return _in_sight(view, {word for word in near if is_one_slip(typed, word)})


def _forms(view: View, word: str) -> list[str]:
    """Its inflections, and the compounds that begin or end with it."""
    root = german.root(word)
    if len(root) < _SHORTEST_PART:
        near = view.words_with(f"\n{root}")
        return _in_sight(view, {other for other in near if german.root(other) == root})
    near = view.words_with(root)
    # `Gericht` looks like a participle, but keeps its `ge` in `Gerichtstermin`.
    whole = {other for other in near if word.startswith("ge") and other.startswith(word)}
    return _in_sight(view, whole | {other for other in near if _has_root(other, root)})


def _has_root(word: str, root: str) -> bool:
    own = german.root(word)
    before, _, after = own.partition(root)
    # What is left over must be long enough to be a word: a `Preis` is no `Reis`.
    is_compound = root in own and not (before and after) and len(before + after) > 2
    return own == root or is_compound


def _parts(view: View, word: str) -> list[list[str]]:
    for cut in range(len(word) - _SHORTEST_PART, _SHORTEST_PART - 1, -1):
        if (last := _forms(view, word[cut:])) and (first := _forms(view, word[:cut])):
            return [first, last]
    return []


def _in_sight(view: View, found: set[str]) -> list[str]:
    """The lexicon also lists the words of hidden notes, which must change nothing."""
    seen = []
    for word in sorted(found, key=lambda word: (len(word), word)):
        if len(view.postings(stem(word))[0]):
            seen.append(word)
            if len(seen) == _MOST_FORMS:
                break
    return seen


def is_one_slip(typed: str, meant: str) -> bool:
    """A letter left out, added or mistaken, or two letters swapped."""
    if abs(len(typed) - len(meant)) > 1:
        return False
    same = next((at for at, it in enumerate(typed) if it != meant[at : at + 1]), len(typed))
    typed, meant = typed[same:], meant[same:]
    is_swap = typed[:2] == meant[:2][::-1] and typed[2:] == meant[2:]
    return typed != meant and (
        is_swap or typed[1:] == meant[1:] or typed[1:] == meant or typed == meant[1:]
    )


def spared_ends(typed: str) -> tuple[str, str]:
    """One slip leaves the word's start or its end as it was meant."""
    middle = len(typed) // 2
    return typed[:middle], typed[middle + 1 :]


SYNONYM = 0.65
"""A word this alike counts as that much of a match."""


def term_weights(query: Query) -> np.ndarray:
    """What each term weighs: 0 for one that gives the message no subject."""
    return np.array([term.rarity * term.is_informative for term in query.terms])


def coverage(query: Query, matches: np.ndarray) -> np.ndarray:
    """From 0 to 1, for each entry. `matches` is terms by entries, or the terms of one entry."""
    weights = term_weights(query)
    covered: np.ndarray = weights @ (matches * (matches >= SYNONYM)) / max(weights.sum(), 1e-6)
    return covered
