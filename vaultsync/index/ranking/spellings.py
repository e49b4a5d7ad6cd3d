"""Other spellings under which the vault has a query's word: a typo mended, or German inflected."""

from vaultsync.index.query import Query, Term
from vaultsync.index.view import View
from vaultsync.language import german
from vaultsync.language.rarity import is_english
from vaultsync.language.spelling import is_one_slip, spared_ends
from vaultsync.language.words import stem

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
