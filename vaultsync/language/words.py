"""Splits text into words, and words into the terms that the index holds. No word is dropped."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache

from whoosh.lang.snowball.english import EnglishStemmer

from vaultsync.language.english import BASE_FORMS, FUNCTION_WORDS, NAMES_OR_WORDS
from vaultsync.language.frequency import rarity_in

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul have no spaces to split on.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)
_ACCENTS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_ACCENTS}\u0900-\u0963\u0970-\u0dff])"
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_WORD = re.compile(rf"{_LETTER}++(?:['’]{_LETTER}++)*+|[{_UNSPACED}{_EMOJI}]")
_COMPOUND = re.compile(
    rf"(?<!{_LETTER}){_LETTER}++(?:(?:[-_.:/@]{_LETTER}++)++|(?:\+\+|#)(?!{_LETTER}))"
)
_PAIR = re.compile(f"(?=([{_UNSPACED}]{{2}}))")
_CLITIC = re.compile(r"['’](?:s|ll|ve|re|d|m)$")
_DROPPED = re.compile(f"[{_ACCENTS}'’]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_SUBJECT_FOLLOWS = re.compile(r" (?:I|you|he|she|it|we|they|the|this|that|there|my|do)\b")
_LONGEST = 80
_INFORMATIVE = 0.3
# The cache is small enough that a long-lived process soon stops growing.
_CACHED_WORDS = 16_384
_STEMMER = EnglishStemmer()


@lru_cache(_CACHED_WORDS)
def fold(word: str) -> str:
    """Returns one spelling for every case, accent and Unicode form of a word."""
    word = _CLITIC.sub("", word[:_LONGEST].casefold())
    plain = _DROPPED.sub("", unicodedata.normalize("NFKD", word)).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", plain).lower() or word


@lru_cache(_CACHED_WORDS)
def stem(word: str) -> str:
    is_english = word.isascii() and word.isalpha()
    return str(_STEMMER.stem(BASE_FORMS.get(word, word))) if is_english else word


def light_stem(word: str, *, verbs: bool = False) -> str:
    """Takes off a plural's ending and a final e. With `verbs`, it also takes off -ing.

    This is for matches that close a task or replace a fact, where two words must not be confused.
    No library fits. Porter and Snowball make "accountant" the same as "account", and their first
    step alone "bored" the same as "boring". A lemmatizer makes "lived" the same as "lives", and
    leaves the plurals that its dictionary lacks, such as "webhooks".
    """
    if not word.isalpha():
        return word
    if verbs and len(word) > 4 and word.endswith("ing"):
        word = word[:-4] if word[-4] == word[-5] and word[-4] not in "lsf" else word[:-3]
    elif len(word) > 3 and not word.endswith("ss"):
        word = word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")
    elif not verbs:
        # "Joe" is not "Jo". Among verbs, "use" has to meet "using".
        return word
    return word.removesuffix("e")


def _composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def spelled_words(text: str) -> list[str]:
    """Returns the words in order, as they were typed."""
    return _WORD.findall(_composed(text))


def words(text: str) -> list[str]:
    return [fold(word) for word in spelled_words(text)]


def word_spans(text: str) -> Iterator[tuple[int, int, str]]:
    return ((match.start(), match.end(), fold(match.group())) for match in _WORD.finditer(text))


def exact_terms(text: str) -> list[str]:
    """Returns what splitting and folding would blur: `10.0.0.12`, `Will`, `IT` and Han pairs."""
    text = _composed(text)
    exact = [fold(compound) for compound in _COMPOUND.findall(text)]
    if not text.isascii():
        exact += map(fold, _PAIR.findall(text))
    for match in _WORD.finditer(text):
        if (word := match.group())[0].isupper():
            folded = fold(word)
            is_name = folded in NAMES_OR_WORDS and not _SUBJECT_FOLLOWS.match(text, match.end())
            if is_name or (folded in FUNCTION_WORDS and len(folded) > 1 and word.isupper()):
                exact.append(folded.upper())
    return exact


def terms(text: str) -> list[str]:
    return [stem(word) for word in words(text)] + exact_terms(text)


def is_spelled(word: str) -> bool:
    """Is it all letters? The vowel signs of Indian scripts count as such."""
    return word.isalpha() or (word[0].isalpha() and not any(map(str.isascii, word)))


def has_run(run: list[str], among: list[str]) -> bool:
    """Do the words of `run` stand side by side in `among`?"""
    starts = (at for at, word in enumerate(among) if [word] == run[:1])
    return any(among[at : at + len(run)] == run for at in starts)


def rarity(word: str) -> float:
    """Returns 0 for `the`, 0.3 for `house`, 0.7 for `dentist`, and 1 for the rarest words."""
    if word in FUNCTION_WORDS:
        return 0.0
    is_unspaced_character = len(word) == 1 and _PAIR.match(word * 2)
    return 0.2 if is_unspaced_character else rarity_in(word, "en")


def weighed_stems(text: str) -> dict[str, float]:
    """Returns the stems of all but the function words, each with its rarity."""
    return {stem(word): weight for word in words(text) if (weight := rarity(word))}


@lru_cache(1024)
def informative_stems(text: str) -> Mapping[str, float]:
    """Returns the stems of all but the commonest words, each with its rarity."""
    return {stem(word): weight for word in words(text) if (weight := rarity(word)) >= _INFORMATIVE}
