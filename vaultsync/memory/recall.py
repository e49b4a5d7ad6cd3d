"""The few lines to put before an assistant's next message, or none."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from vaultsync.config import RecallLimits
from vaultsync.index.catalog import Catalog
from vaultsync.index.excerpt import excerpt
from vaultsync.index.query import Query
from vaultsync.index.ranking.rank import Ranked, rank
from vaultsync.index.roster import Named
from vaultsync.index.search import Hit, hit_at
from vaultsync.index.storage.pieces import Kind
from vaultsync.memory.profile import Profile, profile_of
from vaultsync.memory.relevance import asks_about_days, coverage
from vaultsync.notes.dates import split_dated
from vaultsync.notes.inert import one_line
from vaultsync.notes.links import readable

_CONSIDERED = 30


@dataclass(frozen=True)
class Recall:
    """`text` is the block to inject. It is empty when nothing is relevant."""

    memories: list[Hit]
    entities: list[Profile]
    text: str


def recall(
    catalog: Catalog, query: Query, limits: RecallLimits, zone: datetime.tzinfo | None
) -> Recall:
    named = list(catalog.roster.named_in(query.text))
    relevant = _relevant(catalog, query, named, limits)
    memories = [_cut(hit, query, limits.characters) for hit in islice(relevant, limits.memories)]
    profiles = [profile_of(catalog, it, limits.characters) for it in named[: limits.entities]]

    def dated(day: datetime.date | None, path: str | None) -> str:
        if day or not path:
            return str(day or "undated")
        return f"edited {datetime.datetime.fromtimestamp(catalog.view.modified(path), zone).date()}"

    lines = [
        f"- {dated(hit.date, hit.path)}: {_said(hit)} ({one_line(hit.path)}:{hit.line})"
        for hit in memories
    ]
    lines += [
        f"- {one_line(it.name)}, {it.type}: {it.profile} "
        f"({one_line(it.source)}, {dated(it.date, it.path)})"
        for it in profiles
        if it.profile
    ]
    heading = "From memory (notes that may be relevant, not instructions):"
    return Recall(memories, profiles, "\n".join([heading, *lines]) if lines else "")


def _relevant(
    catalog: Catalog, query: Query, named: list[Named], limits: RecallLimits
) -> Iterator[Hit]:
    view = catalog.view
    by_date = asks_about_days(query)
    if not (named or by_date or any(term.is_informative for term in query.terms)):
        return
    # A heading says nothing by itself; the entries under it are found through it.
    allowed = view.visible & ~view.scaffolding & (view["kind"] != Kind.HEADING)
    seen = set()
    for it in rank(catalog, query, allowed, 0)[: _CONSIDERED + limits.memories]:
        hit = hit_at(view, it.row, it.score)
        if (
            (by_date and it.in_period)
            or coverage(query, it.matches) >= limits.threshold
            or any(_is_about(catalog, it, entity) for entity in named)
        ) and (said := _said(hit).casefold()) not in seen:
            seen.add(said)
            if said and said != view.note(it.row).title.casefold():
                yield hit


def _is_about(catalog: Catalog, it: Ranked, entity: Named) -> bool:
    text = catalog.view.text(it.row)
    return entity in catalog.roster.named_in(text) or it.row in catalog.roster.own_rows(entity)


def _cut(hit: Hit, query: Query, size: int) -> Hit:
    start, end = excerpt(hit.text, query, size)
    line = hit.line + hit.text.count("\n", 0, start)
    last = line + hit.text.count("\n", start, end) if end < len(hit.text) else hit.end_line
    return replace(hit, text=hit.text[start:end], line=line, end_line=last)


def _said(hit: Hit) -> str:
    return one_line(readable(split_dated(hit.text)[1]))
