"""What the user has said since that replaces a line of the portrait."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.moved_messages import project_at
from vaultsync.index.view import View
from vaultsync.language.words import has_run, words
from vaultsync.memory.changes.later_statements import LIKELY, POSSIBLE, Statement
from vaultsync.memory.changes.versions import Version, later_versions, with_earlier
from vaultsync.memory.portrait.portrait_note import Line
from vaultsync.memory.recall.gate.passages import words_of
from vaultsync.memory.scope import EVERYWHERE
from vaultsync.session.call import Call


def versions_of(
    call: Call, lines: Sequence[Line], project: str, personal: bool = True
) -> dict[Line, list[Version]]:
    """The lines that may have been replaced, each with its later versions, the newest first."""

    def read(reader: IndexReader) -> dict[Line, list[Version]]:
        pairs = [(line, one) for line in lines for one in _statements(reader.view, line, project)]
        # What the user wrote there, or asked of every assistant, is not put second on a guess.
        least = [
            LIKELY if line.is_the_users or line.scope == EVERYWHERE else POSSIBLE
            for line, _ in pairs
        ]
        found = later_versions(reader, [one for _, one in pairs], least, project, personal)
        return {line: own for (line, _), own in zip(pairs, found, strict=True) if own}

    asked = versions_of, tuple(lines), project, personal
    return call.read(lambda reader: reader.cached(asked, partial(read, reader))) if lines else {}


def with_changes(call: Call, lines: Sequence[Line], project: str) -> list[Line]:
    """Joins the lines that may have been replaced to the new words. Such a line weighs as much
    as all that it takes the place of."""
    changed = versions_of(call, lines, project, call.settings.portrait.personal and not project)
    by_newest = defaultdict(list)
    for line, versions in changed.items():
        by_newest[versions[0].rows[0]].append(line)
    rest, joined = [line for line in lines if line not in changed], []
    for group in by_newest.values():
        newest, *between = {v.rows[0]: v for line in group for v in changed[line]}.values()
        told = [line for line in rest if any(is_part_of(line, v) for v in (newest, *between))]
        rest = [line for line in rest if line not in told]
        old = [line for line in group if not any(is_part_of(line, v) for v in between)]
        earlier = [(version.day, version.words, newest.chance) for version in between]
        earlier += ((one.day, one.words, max(v.chance for v in changed[one])) for one in old)
        text = with_earlier(newest.words.rstrip("."), earlier)
        weights = [line.weight for line in (*group, *told) if line.weight is not None]
        is_encrypted = any(version.encrypted for version in (newest, *between))
        joined.append(
            replace(
                group[0],
                words=text,
                day=newest.day,
                weight=float(np.logaddexp.reduce(weights)) if weights else None,
                category=max(line.category for line in group) or "personal" * is_encrypted,
                is_pinned=any(line.is_the_users for line in (*group, *told)),
            )
        )
    return [*rest, *joined]


def is_part_of(line: Line, version: Version) -> bool:
    own = words(line.words)
    return line.day == version.day and bool(own) and has_run(own, words(version.words))


def _statements(view: View, line: Line, project: str) -> list[Statement]:
    """A line may be changed where it was said, or here. An undated one is the user's to change."""
    if not line.day:
        return []
    if not (line.source and line.source[0] in view.numbers):
        return [Statement(line.words, line.day, project, None, line.passage)]
    rows, own = view.rows_in(line.source[0]), set(words(line.words))
    said = rows[view.episodes[rows] & ~view.replies[rows]].tolist()
    if not said:
        return []
    row = max(said, key=lambda at: len(own.intersection(words(words_of(view, at)))))
    places = dict.fromkeys([project_at(view, row), project])
    return [Statement(line.words, line.day, place, row, line.passage) for place in places]
