"""Puts a statement on one line with what has replaced it: `new (earlier, 2026-11-04: old)`.

That loses nothing if the change was about something else, so it needs far less certainty than
leaving the statement out.
"""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from vaultsync.index.index import IndexReader
from vaultsync.index.project_names import project_key
from vaultsync.index.view import View
from vaultsync.memory.changes.candidates import MAY_STATE
from vaultsync.memory.changes.later_statements import Statement, changes_to
from vaultsync.memory.recall.gate.passages import words_of
from vaultsync.memory.recall.plain_text import cut

_LONGEST = 200
# What was said in another place must not come into a project on a guess.
_FROM_ELSEWHERE = 0.5
# Below this, a link is wrong more often than right, and the model must not be told otherwise.
_MORE_LIKELY_THAN_NOT = 0.4


@dataclass(frozen=True)
class Version:
    """The user's words for a change, which is told in the first of the `rows`."""

    words: str
    day: datetime.date | None
    chance: float
    rows: tuple[int, ...]
    encrypted: tuple[str, ...]


def later_versions(
    reader: IndexReader,
    statements: Sequence[Statement],
    least: Sequence[float],
    project: str,
    personal: bool,
    message: str = "",
) -> list[list[Version]]:
    """For each statement the newest version, and then the likeliest if that is another. Each
    statement has the `least` chance at which a version is worth its room.

    `project` is where they are to be shown. Without `personal`, none is stored encrypted.
    """
    found = []
    for statement, enough, changes in zip(
        statements, least, changes_to(reader, statements, least, message), strict=True
    ):
        versions = [_version(reader.view, c.row, c.chance) for c in changes if c.chance >= enough]
        if project and project_key(statement.project) not in reader.projects.names_of(project):
            versions = [v for v in versions if v.chance >= _FROM_ELSEWHERE and not v.encrypted]
        versions = [version for version in versions if personal or not version.encrypted]
        if versions:
            newest, likeliest = versions[0], max(versions, key=lambda version: version.chance)
            says_more = likeliest.words.rstrip(".") not in newest.words
            versions = [newest, likeliest] if says_more else [newest]
        found.append(versions)
    return found


def with_earlier(words: str, earlier: Sequence[tuple[object, str, float]]) -> str:
    """Each of the `earlier` ones is a date, words, and the chance that they were replaced."""
    parts = (
        f"earlier, {day}{', may still hold' * (chance < _MORE_LIKELY_THAN_NOT)}: {old}"
        for day, old, chance in earlier
    )
    return f"{words} ({'; '.join(parts)})"


def _version(view: View, row: int, chance: float) -> Version:
    """The new value may be in the next sentence, and its subject in the one before."""
    quote, exchange = {row: cut(words_of(view, row), _LONGEST)}, view.exchange_rows(row)
    for other in (row + 1, row - 1):
        if other in exchange and view["tells_state"][other] >= MAY_STATE:
            words = words_of(view, other)
            if not view["asks"][other] and len(" ".join([*quote.values(), words])) <= _LONGEST:
                quote[other] = words
    # A personal fact is indexed in memory, where it is only marked as private.
    column = view["sealed" if view.episodes[row] else "private"]
    encrypted = tuple(words for at, words in quote.items() if column[at])
    words = " ".join(quote[at] for at in sorted(quote)).replace("→", "->")
    return Version(words, view.day(row), chance, tuple(quote), encrypted)
