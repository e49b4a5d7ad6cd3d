"""Where a query's words stand in a text, and the part of a long text that shows them."""

from vaultsync.index.query import Query
from vaultsync.language.words import stem, word_spans


def matching_spans(text: str, query: Query) -> list[tuple[int, int]]:
    """Words like `the` count only if the query has no better ones."""
    terms = [term for term in query.terms if term.rarity and term.word] or query.terms
    keys = {term.key for term in terms} | {stem(word) for p in query.phrases for word in p}
    return [(start, end) for start, end, word in word_spans(text) if stem(word) in keys]


def excerpt(text: str, query: Query, size: int) -> tuple[int, int]:
    """The span of at most `size` characters that holds the most different words of the query."""
    if len(text) <= size:
        return 0, len(text)
    spans = matching_spans(text, query)

    def shown(start: int) -> int:
        return len({text[a:b].lower() for a, b in spans if start <= a and b <= start + size})

    starts = [min(max(0, start - size // 4), len(text) - size) for start, _ in spans]
    start = max([0, *starts], key=shown)
    if start and (gap := text.find(" ", start - 1, start + size // 8)) >= 0:
        start = gap + 1
    end = min(len(text), start + size)
    if end < len(text) and (gap := text.rfind(" ", end - size // 8, end + 1)) > start:
        end = gap
    return start, end
