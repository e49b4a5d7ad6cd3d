"""Narrows a search to some rows: by folder, tag, entity, date and quoted phrase."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from vaultsync.index.catalog import Catalog
from vaultsync.index.ranking.dating import within
from vaultsync.index.roster import Named
from vaultsync.index.storage.shard import tag_terms
from vaultsync.index.view import View
from vaultsync.language.periods import Period
from vaultsync.language.words import find_run, stem, words
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.links import readable
from vaultsync.privacy.audience import is_under, path_key


@dataclass(frozen=True)
class Filters:
    """A row must lie in any of the folders, and meet all the rest."""

    folders: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    entity: Named | None = None
    period: Period | None = None


def allowed_rows(catalog: Catalog, filters: Filters, phrases: list[list[str]]) -> np.ndarray:
    view = catalog.view
    allowed = view.visible.copy()
    # A folder may have a comma in its name, so only `[...]` is also read as a list.
    named = (name for given in filters.folders for name in (given, *_listed(given)))
    folders = [folder.removeprefix("./").strip("/") for folder in named]
    if folders and not {"", "."} & set(folders):
        inside = [n for path, n in view.numbers.items() if any(is_under(path, f) for f in folders)]
        allowed &= view.rows_of(inside)
    for tag in chain.from_iterable(map(as_list, filters.tags)):
        allowed &= _tagged(view, path_key(tag.lstrip("#")))
    if filters.entity:
        allowed &= _mask(view, rows_about(catalog, filters.entity))
    if filters.period:
        allowed &= within(view["day"], filters.period)
    for phrase in phrases:
        rows = view.holding([stem(word) for word in phrase])
        allowed &= _mask(view, [r for r in rows[allowed[rows]] if _says(view.text(r), phrase)])
    return allowed


def rows_about(catalog: Catalog, entity: Named) -> list[int]:
    """Its own note, and whatever links to it, names it or was said by it."""
    own, mentions = catalog.roster.own_rows(entity), catalog.roster.mentions(entity)
    return sorted({*own.tolist(), *mentions, *catalog.graph.linking_rows(entity)})


def _listed(text: str) -> list[str]:
    return as_list(text) if text.startswith("[") else []


def _says(text: str, phrase: list[str]) -> bool:
    return any(find_run(phrase, words(form)) >= 0 for form in {text, readable(text)})


def _tagged(view: View, tag: str) -> np.ndarray:
    mask = view.rows_of([n for n, note in view.notes.items() if tag in tag_terms(note.tags)])
    mask[view.postings(tag, "tags")[0]] = True
    return mask


def _mask(view: View, rows: list[int]) -> np.ndarray:
    mask = np.zeros(len(view.visible), np.bool_)
    mask[rows] = True
    return mask
