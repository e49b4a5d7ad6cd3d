"""Knows the telling words of what was encrypted or left out again, in a later reply.

An assistant has the whole conversation before it, and what recall gave, so it repeats a name or a
diagnosis long after the exchange that told of it.
"""

from collections.abc import Iterable

from vaultsync.language.sentences import Span, prose_spans
from vaultsync.memory.episodes.leaving_out import LEFT_OUT
from vaultsync.memory.episodes.personal import personal_category, telling_words, word_spans
from vaultsync.privacy.keys import Key

_OUT = "out"


class ToldWords:
    """Each of the `marks` has a word's keyed hash, and then its category or "out".
    With no `key`, they are not for storing."""

    def __init__(self, key: Key | None = None, marks: Iterable[str] = ()) -> None:
        self._key = key
        # If a word is both, it is left out.
        pairs = sorted((mark.partition(" ")[::2] for mark in marks), key=lambda it: it[1] == _OUT)
        self._kinds = dict(pairs)

    @property
    def marks(self) -> set[str]:
        return {f"{name} {kind}" for name, kind in self._kinds.items()}

    def learn_left_out(self, text: str) -> None:
        self._kinds |= dict.fromkeys(map(self._name, telling_words(text)), _OUT)

    def learn_personal(self, sentence: str) -> None:
        names = map(self._name, telling_words(sentence))
        self._kinds |= dict.fromkeys(names, personal_category(sentence))

    def forget(self, text: str) -> None:
        """What the user says openly needs no more hiding."""
        for word in {word for _, word in word_spans(text)} if self._kinds else ():
            self._kinds.pop(self._name(word), None)

    def without_left_out(self, reply: str) -> str:
        kept, at = "", 0
        for (start, end), kind in self._found(reply):
            if kind == _OUT:
                kept, at = kept + reply[at:start] + LEFT_OUT, end
        return kept + reply[at:]

    def echo_spans(self, reply: str) -> list[tuple[Span, str]]:
        spans = prose_spans(reply) if self._kinds else ()
        found = ((span, self._found(reply[span[0] : span[1]])) for span in spans)
        return [(span, words[0][1]) for span, words in found if words]

    def _found(self, text: str) -> list[tuple[Span, str]]:
        said = list(word_spans(text)) if self._kinds else []
        kinds = {word: self._kinds.get(self._name(word)) for word in {word for _, word in said}}
        return [(span, kind) for span, word in said if (kind := kinds[word])]

    def _name(self, word: str) -> str:
        return self._key.derived(word).hex()[:12] if self._key else word
