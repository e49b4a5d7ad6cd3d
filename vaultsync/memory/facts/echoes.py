"""Where else the vault says something."""

from itertools import islice

from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query
from vaultsync.index.ranking.keywords import coverage
from vaultsync.index.ranking.rank import rank
from vaultsync.index.search import Hit, hit_at
from vaultsync.index.storage.pieces import Kind
from vaultsync.memory.facts.fact import digest_of
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.notes.fact_lines import without_marks

_MOST = 50
_SAYS_IT = 0.75


def saying(catalog: IndexReader, query: Query) -> list[Hit]:
    """The entries that hold most of the query's telling words."""
    view = catalog.view
    allowed = view.visible & (view["kind"] != Kind.TITLE)
    found = (it for it in rank(catalog, query, allowed, _MOST) if not it.is_title)
    telling = (it for it in found if coverage(query, it.matches * (it.matches >= 1)) >= _SAYS_IT)
    return [hit_at(view, it.row, it.score) for it in islice(telling, _MOST)]


def is_in_a_note(catalog: IndexReader, query: Query) -> bool:
    """Is this very sentence an entry already? Then it may be one that was recalled.

    An episode does not count: it has the message by the time that is learned from."""
    view, keys = catalog.view, [term.key for term in query.terms if term.is_informative]
    if not keys:
        return False
    rows = view.holding(keys)
    rows = rows[~view.episodes[rows]][:_MOST]
    noted = (row for row in rows if view.note(row).path not in view.layout.fact_files)
    digests = (digest_of(without_marks(plain_words(view.text(row)))[0]) for row in noted)
    return digest_of(query.text) in digests
