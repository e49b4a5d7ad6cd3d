"""The sentences of a note. They are found one layer down, where chat is split into them too."""

from vaultsync.statements.sentences import SENTENCE_END, Span, sentence_spans

__all__ = ["SENTENCE_END", "Span", "sentence_spans"]
