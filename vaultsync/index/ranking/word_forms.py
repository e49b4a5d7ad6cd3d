"""Outside English, finds the vault's inflections and compounds of a query's word.

They are looked up in the lexicon, so the index is the same whatever languages a vault names.
"""

from itertools import islice

from vaultsync.index.view import View
from vaultsync.language.languages import Language
from vaultsync.language.words import fold, stem

_SHORTEST_PART = 4
_LONGEST_ENDING = 3
_MOST_FORMS = 12


def forms_of(view: View, spelled: str, language: Language) -> list[str]:
    """Returns the word's inflections, and the compounds that begin or end with it."""
    word, root = fold(spelled), language.root(spelled)
    # The lexicon has no accents, without which a stemmer may stop elsewhere.
    roots = {root, language.root(word)}
    if len(root) < _SHORTEST_PART:
        # Arabic joins articles and prepositions to the front of a word.
        near = view.words_with(root if language.code == "ar" and len(root) > 2 else f"\n{root}")
        return visible_words(view, {other for other in near if language.root(other) in roots})

    def is_a_form(other: str) -> bool:
        own = language.root(other)
        # `Gericht` looks like a participle, but keeps its `ge` in `Gerichtstermin`.
        if own in roots or (other.startswith(word) and len(word) > _SHORTEST_PART):
            return True
        before, found, after = own.partition(root)
        if not language.joins_words:
            return other.startswith(root) and len(after) <= _LONGEST_ENDING
        # What is left over must be long enough to be a word: a `Preis` is no `Reis`.
        return bool(found) and not (before and after) and len(before + after) > 2

    return visible_words(view, set(filter(is_a_form, view.words_with(root))))


def parts_of(view: View, word: str, language: Language) -> list[list[str]]:
    """Returns the forms of each half of a compound, if the vault has both."""
    cuts = range(len(word) - _SHORTEST_PART, _SHORTEST_PART - 1, -1)
    for at in cuts if language.joins_words else ():
        if (last := forms_of(view, word[at:], language)) and (
            first := forms_of(view, word[:at], language)
        ):
            return [first, last]
    return []


def visible_words(view: View, words: set[str]) -> list[str]:
    """The lexicon also lists the words of hidden notes, which must change nothing."""
    shortest_first = sorted(words, key=lambda word: (len(word), word))
    visible = (word for word in shortest_first if len(view.postings(stem(word))[0]))
    return list(islice(visible, _MOST_FORMS))
