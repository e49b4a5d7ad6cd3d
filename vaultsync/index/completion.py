"""Finishes the word that is still being typed, so that a search need not wait for its end."""

import re
from itertools import islice

from vaultsync.index.view import View
from vaultsync.language.lexicon import frequencies
from vaultsync.language.words import fold, stem, words

_UNFINISHED = re.compile(r"(?<![\w'’.-])[^\W\d_]{3,40}\Z")
_MOST_TRIED = 200


def completed(view: View, query: str) -> str:
    """The index holds only stems, so whole words come from titles and from everyday English.
    The one that most entries have wins. A word that some entry has already is left as it is."""

    def entries_with(word: str) -> int:
        return len(view.postings(stem(word))[0])

    if not (last := _UNFINISHED.search(query)) or entries_with(start := fold(last[0])):
        return query
    names = (name for note in view.notes.values() for name in (note.title, *note.aliases))
    named = sorted({word for name in names if start in fold(name) for word in words(name)})
    known = (it for it in (*named, *frequencies("en")) if it.startswith(start))
    best = max(islice(known, _MOST_TRIED), key=entries_with, default="")
    return query[: last.start()] + best if best and entries_with(best) else query
