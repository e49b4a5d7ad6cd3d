"""The vault's other spellings of a query's word: the word that a typo meant, and outside English
its inflections and compounds.

They are looked up in the lexicon, so the index is the same whatever languages a vault names.
"""

from itertools import islice

from vaultsync.index.query import Query, Term
from vaultsync.index.view import View
from vaultsync.language import unspaced
from vaultsync.language.frequency import is_english
from vaultsync.language.languages import Language
from vaultsync.language.words import fold, is_spelled, stem

_SHORTEST_PART = 4
_LONGEST_ENDING = 3
_MOST_FORMS = 12
# A shorter word is one typo away from too many others. So is a name: Marta is not Maria.
_SHORTEST_TYPO, _SHORTEST_NAME = 5, 7
_LONGEST_WORD = 40


def other_spellings(view: View, query: Query, term: Term, is_absent: bool) -> list[list[str]]:
    """Returns the vault's words for each part of the term. Only a compound has two parts."""
    word = term.word
    if not (term.is_informative and 2 < len(word) <= _LONGEST_WORD and is_spelled(word)):
        return []
    if unspaced.has(word):
        return []
    if language := query.language:
        if forms := _forms_of(view, term.spelled, language):
            return [forms]
    elif not is_absent or is_english(word):
        return []
    # In German, any noun has a capital.
    is_name = language != Language("de") and word.capitalize() in query.text[1:]
    is_long = len(word) >= (_SHORTEST_NAME if is_name else _SHORTEST_TYPO)
    if is_absent and is_long and (corrections := _corrections(view, word)):
        return [corrections]
    return _parts_of(view, word, language) if language else []


def _corrections(view: View, typed: str) -> list[str]:
    # One typo leaves either the start or the end of the word intact.
    start, end = typed[: len(typed) // 2], typed[len(typed) // 2 + 1 :]
    near = view.words_with(f"\n{start}") | view.words_with(f"{end}\n")
    return _visible_words(view, {word for word in near if is_one_typo(typed, word)})


def is_one_typo(typed: str, meant: str) -> bool:
    """Is one letter left out, added or mistaken, or are two letters swapped?"""
    if abs(len(typed) - len(meant)) > 1:
        return False
    same = next((at for at, letter in enumerate(typed) if letter != meant[at : at + 1]), len(typed))
    typed, meant = typed[same:], meant[same:]
    is_swap = typed[:2] == meant[:2][::-1] and typed[2:] == meant[2:]
    return typed != meant and (
        is_swap or typed[1:] == meant[1:] or typed[1:] == meant or typed == meant[1:]
    )


def _forms_of(view: View, spelled: str, language: Language) -> list[str]:
    """Returns the word's inflections, and the compounds that begin or end with it."""
    word, root = fold(spelled), language.root(spelled)
    # The lexicon has no accents, without which a stemmer may stop elsewhere.
    roots = {root, language.root(word)}
    if len(root) < _SHORTEST_PART:
        # Arabic joins articles and prepositions to the front of a word.
        near = view.words_with(root if language.code == "ar" and len(root) > 2 else f"\n{root}")
        return _visible_words(view, {other for other in near if language.root(other) in roots})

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

    return _visible_words(view, set(filter(is_a_form, view.words_with(root))))


def _parts_of(view: View, word: str, language: Language) -> list[list[str]]:
    """Returns the forms of each half of a compound, if the vault has both."""
    cuts = range(len(word) - _SHORTEST_PART, _SHORTEST_PART - 1, -1)
    for at in cuts if language.joins_words else ():
        if (last := _forms_of(view, word[at:], language)) and (
            first := _forms_of(view, word[:at], language)
        ):
            return [first, last]
    return []


def _visible_words(view: View, words: set[str]) -> list[str]:
    """The lexicon also lists the words of hidden notes, which must change nothing."""
    shortest_first = sorted(words, key=lambda word: (len(word), word))
    visible = (word for word in shortest_first if len(view.postings(stem(word))[0]))
    return list(islice(visible, _MOST_FORMS))
