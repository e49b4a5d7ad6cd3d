"""Part of a kept exchange as one line, which says who said what."""

from itertools import groupby

from vaultsync.index.view import View
from vaultsync.memory.recall.gate.passages import words_of

_GAP = "…"
# Of the sentences that only give context.
_OF_A_QUESTION, _OF_AN_ANSWER = 110, 160
# A sentence shorter than this is seldom understood without its neighbours.
_ENOUGH, _ENOUGH_OF_A_REPLY = 120, 300
_BARE_ANSWER = 50

Quote = dict[int, str]
"""The words that are shown of each row."""


def quote_around(view: View, row: int, size: int) -> Quote:
    """The row, and as much as it takes to understand it: an answer comes with its question."""
    quote = {row: _cut(words_of(view, row), size - len(view.voice(row) or "") - 2)}
    # A sentence that this device cannot decrypt has no words.
    exchange = [at for at in view.exchange(row).tolist() if at == row or view.text(at)]
    asked = [at for at in exchange if not view.replies[at]]
    answered = [at for at in exchange if view.replies[at]]

    def add(other: int, most: int = size) -> bool:
        wider = {other: _cut(words_of(view, other), most), **quote}
        if fits := len(quoted(view, wider)) <= size:
            quote.update(wider)
        return fits

    def widen(rows: list[int], enough: int) -> None:
        """The sentences after it come first: they go on with its subject."""
        for other in sorted(rows, key=lambda at: abs(at - row - 0.25)):
            if sum(len(quote.get(at, "")) for at in rows) >= enough or not add(other):
                break

    if row in answered:
        if asked:
            add(next((at for at in reversed(asked) if view["asks"][at]), asked[0]), _OF_A_QUESTION)
        widen(answered, _ENOUGH_OF_A_REPLY)
        return quote
    widen(asked, _ENOUGH)
    is_whole = quote.keys() >= set(asked)
    # "Yes, that one" answers what the assistant had just said.
    before = asked[0] - 1
    follows_a_question = view.replies[before] and view["asks"][before] and view.visible[before]
    if is_whole and follows_a_question and len(quoted(view, quote)) < _BARE_ANSWER:
        add(before, _OF_AN_ANSWER)
    if answered and (view["asks"][row] or (is_whole and len(quoted(view, quote)) < _OF_AN_ANSWER)):
        for other in answered:
            room = _OF_AN_ANSWER - sum(len(quote.get(at, "")) for at in answered)
            if room < _BARE_ANSWER or not add(other, room):
                break
    return quote


def quoted(view: View, quote: Quote) -> str:
    parts = []
    for speaker, group in groupby(sorted(quote), key=view.voice):
        rows = list(group)
        words = [
            f"{_GAP} {quote[row]}" if row != rows[0] and row - 1 not in quote else quote[row]
            for row in rows
        ]
        parts.append(f"{speaker}: {' '.join(words)}")
    return " → ".join(parts)


def _cut(words: str, size: int) -> str:
    """The arrow is kept for a change of speaker, so that a reply cannot put words in a mouth."""
    words = words.replace("→", "->")
    if len(words) <= size:
        return words
    return (words[:size].rpartition(" ")[0] or words[: size - 1]) + _GAP
