"""Languages other than English: which one a text is in, and what libraries know of its words.

wordfreq has their frequencies, Snowball their stems, and Stopwords ISO their commonest words.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from vaultsync.language import english, unspaced
from vaultsync.language.frequency import frequencies, per_billion, rarity_in
from vaultsync.language.words import fold, spelled_words

ENGLISH = "en"
# These are recognised in a vault that names no language.
_UNASKED = ("de", "zh")
# wordfreq has no Thai.
_WITHOUT_FREQUENCIES = "th"
_STOPWORDS_OF = {"nb": "no", "sh": "hr", "fil": "tl"}
_STEMMER_OF = {"nb": "no", "sh": "sr", "ms": "id"}
# These write a compound as one word.
_COMPOUNDING = ("da", "de", "fi", "hu", "is", "nb", "nl", "sv")
# Snowball leaves the two ends of a German participle, and `-ung` after a short stem.
_PARTICIPLE = re.compile(r"^(?:ab|an|auf|aus|ein|mit|um|vor|zu)?ge(?=\w{3,}(?:t|en)$)")
_ENDING = re.compile(r"(?<=\w{4})(?:ung|et|t)$")
# Logarithms of uses in a billion words. The lists of stopwords have "wife" and "car" too, so
# only a word that is this frequent says nothing at all.
_EMPTY_IF_LISTED, _EMPTY = 5.8, 6.5
_READ_CHARACTERS, _FEW_WORDS = 2000, 3
# Words of courtesy give a message no subject, and no library lists them. In other languages,
# recall has to tell small talk by how common its words are.
_SMALL_TALK = {
    "de": english.word_set("""
        hallo hi hey moin servus tschüss tschüs ciao danke dank vielen bitte gern gerne
        entschuldigung sorry ja nein nee ok okay klar genau stimmt richtig falsch gut gute guten
        guter gutes schön schöne schönen schönes super toll prima perfekt passt leider lieber
        vielleicht wirklich eigentlich natürlich einfach morgen tag abend nacht heute bald später
        gleich weiter moment geht gehen mach mache machen macht gemacht weiss weisst wissen sag sage
        sagen gesagt denke glaube zeig gib brauche finde los passiert sache ding bisschen
    """),
    "zh": english.word_set("""
        你好 您好 嗨 早 早上 早安 上午 下午 晚上 晚安 再见 拜拜 见 谢谢 多谢 感谢 谢 请 请问 麻烦
        对不起 抱歉 不好意思 客气 没关系 没事 没错 好 好的 很好 太好了 不错 行 嗯 哈 哈哈 是的 当然
        明白 知道 觉得 想 说 告诉 记得 继续 等 看 做 今天 明天 问题 事 事情 东西
    """),
}


@dataclass(frozen=True)
class Language:
    code: str

    @property
    def joins_words(self) -> bool:
        return self.code in _COMPOUNDING

    @property
    def is_in_syllables(self) -> bool:
        """Does the index hold its syllables, and not its words?"""
        return self.code in ("ja", "ko", "vi", "zh")

    def rarity(self, spelled: str) -> float:
        """Returns 0 for a word like `the`, and up to 1 for one that is hardly ever used."""
        word = _as_listed(spelled, self.code)
        is_listed = word in stopwords(self.code)
        if self.code == _WITHOUT_FREQUENCIES:
            # In any language, the longer words are the rarer ones.
            return 0.0 if is_listed else min(1.0, 0.1 * len(word))
        if per_billion(word, self.code) >= (_EMPTY_IF_LISTED if is_listed else _EMPTY):
            return 0.0
        return rarity_in(word, self.code) / (1 + is_listed)

    def is_filler(self, spelled: str) -> bool:
        return spelled.casefold() in _SMALL_TALK.get(self.code, ())

    def root(self, spelled: str) -> str:
        """Returns what the forms of a word have in common, folded."""
        return _root(spelled, self.code)

    def knows(self, spelled: str) -> bool:
        word = _as_listed(spelled, self.code)
        if self.code == _WITHOUT_FREQUENCIES:
            return unspaced.is_thai(word)
        return word in frequencies(self.code)

    def commonness(self, spelled: str) -> float:
        """Returns the logarithm of the word's uses in a billion, which is at least 3."""
        if self.code == _WITHOUT_FREQUENCIES:
            return 3.0 + 2 * self.knows(spelled)
        return per_billion(_as_listed(spelled, self.code), self.code)


def others_than_english(codes: Sequence[str]) -> list[str]:
    return [code for code in codes if code != ENGLISH]


def language_of(text: str, named: Sequence[str]) -> Language | None:
    """Returns the likeliest of the vault's languages, or None for English or an unknown one."""
    return _language_of(text[:_READ_CHARACTERS], tuple(named))


@lru_cache(1024)
def _language_of(text: str, named: tuple[str, ...]) -> Language | None:
    words = words_in(text)
    possible = [
        Language(code)
        for code in others_than_english(named or _UNASKED)
        if _may_be(code, words, is_named=bool(named))
    ]
    if not possible:
        return None
    # With nothing to go by, as for a bare name, the first that the vault names is taken.
    at = named.index(ENGLISH) if ENGLISH in named else len(named)
    best = likeliest(words, [*possible[:at], Language(ENGLISH), *possible[at:]])
    is_known = len(words) <= _FEW_WORDS or 3 * sum(map(best.knows, words)) >= len(words)
    return best if is_known and best.code != ENGLISH else None


def words_in(text: str) -> list[str]:
    """Returns the words as they were typed, without numbers."""
    spaced = (word for word in spelled_words(text) if len(word) > 1 or not unspaced.has(word))
    split = (word for run in unspaced.runs(text) for word in run)
    return [word for word in (*spaced, *split) if word[0].isalpha()]


def likeliest(words: Sequence[str], among: Sequence[Language]) -> Language:
    return max(among, key=lambda language: sum(map(language.commonness, words)))


def _may_be(code: str, words: list[str], is_named: bool) -> bool:
    """This is quick, so that an English message seldom has other frequencies loaded."""
    if code in unspaced.LANGUAGES:
        return any(map(unspaced.has, words))
    if is_named:
        return bool(words)
    own = {word.casefold() for word in words} - english.FUNCTION_WORDS - english.CONVERSATION_WORDS
    listed = {word for word in own & stopwords(code) | own & _SMALL_TALK[code] if len(word) > 1}
    if len(listed) != 1 and all(map(str.isascii, own)):
        return bool(listed)
    # One such word proves nothing, as "die casting" and "a trip to Zürich" show.
    others = [word for word in words if word.casefold() not in listed]
    return len(listed) > 1 or likeliest(others, [Language(code), Language(ENGLISH)]).code == code


@cache
def stopwords(code: str) -> frozenset[str]:
    import stopwordsiso

    listed = stopwordsiso.stopwords(_STOPWORDS_OF.get(code, code))
    return frozenset(word.casefold() for word in listed)


@lru_cache(20_000)
def _as_listed(word: str, code: str) -> str:
    """Returns wordfreq's spelling, which knows of the Turkish I and of Arabic vowel marks."""
    if word.isascii() and code != "tr":
        return word.lower()
    from wordfreq.preprocess import preprocess_text

    return str(preprocess_text(word, code))  # type: ignore[arg-type]


@lru_cache(20_000)
def _root(spelled: str, code: str) -> str:
    from Stemmer import Stemmer

    word = spelled.lower() if code != "tr" else _as_listed(spelled, code)
    try:
        # A stemmer may not be shared between threads, and takes no time to make.
        stem = Stemmer(_STEMMER_OF.get(code, code), 0).stemWord
    except KeyError:
        return fold(word)
    if code == "de":
        return _ENDING.sub("", fold(stem(_PARTICIPLE.sub("", word))))
    # The Greek stemmer takes some words for nothing but an ending.
    return fold(stem(word) or word)
