"""Gives a line of memory that has been replaced only after the words that replace it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from vaultsync.index.index import IndexReader
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.language.words import informative_stems
from vaultsync.memory.changes.candidates import MAY_STATE
from vaultsync.memory.changes.later_statements import FAINT, LIKELY, Statement, statement_at
from vaultsync.memory.changes.versions import Version, later_versions, with_earlier
from vaultsync.memory.recall.gate.passages import words_of
from vaultsync.memory.recall.gate.shortlist import RecallRequest
from vaultsync.memory.recall.selection import (
    Memory,
    Recall,
    memory_of,
    quote_around,
    quoting,
    select_memories,
    with_profiles,
)

_LINE, _SHORTEST_QUOTE = 400, 160
# The model will act on the first lines, so it is there that an old value does most harm.
_FIRST = 2


def current_recall(reader: IndexReader, request: RecallRequest) -> tuple[Recall, list[Memory]]:
    found = select_memories(reader, request, most=reader.view.settings.recall.memories)
    return with_profiles(reader, request.query, up_to_date(reader, found, request))


def up_to_date(
    reader: IndexReader, found: Sequence[Memory], request: RecallRequest, block: int | None = None
) -> list[Memory]:
    """What recall has `found`, with any change to it, within a `block` of so many characters."""
    least = {memory: FAINT if at < _FIRST else LIKELY for at, memory in enumerate(found)}
    changed = _changed(reader, least, request, personal=True)
    told = {row for memory in changed.values() for row in memory.later_rows}
    kept: list[Memory] = []
    for memory in (changed.get(old, old) for old in found if old in changed or old.row not in told):
        if block is None or not kept or sum(len(m.shown) + 1 for m in (*kept, memory)) <= block:
            kept.append(memory)
    return kept


def changed_lines(
    reader: IndexReader, lines: Sequence[Memory], request: RecallRequest
) -> dict[str, Memory]:
    """For lines of notes that come unasked: what to give in the place of each, by its source."""
    view, least = reader.view, dict[Memory, float]()
    for memory in lines:
        if memory.path in view.numbers:
            rows = view.rows_in(memory.path)
            rows = rows[(view["line"][rows] == memory.line) & (view["kind"][rows] > Kind.HEADING)]
            least.update((replace(memory, row=row), LIKELY) for row in rows[:1].tolist())
    personal = view.settings.portrait.personal and not request.project
    changed = _changed(reader, least, request, personal)
    return {old.source: new for old, new in changed.items()}


def _changed(
    reader: IndexReader, least: Mapping[Memory, float], request: RecallRequest, personal: bool
) -> dict[Memory, Memory]:
    """Each memory has the `least` chance at which a change to it is shown."""
    view, project = reader.view, request.project
    pairs = [(memory, one) for memory in least for one in _statements(view, memory, project)]
    chances = [least[memory] for memory, _ in pairs]
    statements, message = [one for _, one in pairs], request.query.text
    found = later_versions(reader, statements, chances, project, personal, message)
    likeliest: dict[Memory, list[Version]] = {}
    for (memory, _), versions in zip(pairs, found, strict=True):
        if _chance(versions) > _chance(likeliest.get(memory, [])):
            likeliest[memory] = versions
    return {old: _joined(reader, old, own, request) for old, own in likeliest.items()}


def _chance(versions: list[Version]) -> float:
    return max((version.chance for version in versions), default=0)


def _statements(view: View, memory: Memory, project: str) -> list[Statement]:
    """A note's line that is about no project may be changed in a chat, or in this `project`.
    A reply may echo a sentence of its message that the line does not quote."""
    if memory.row is None:
        return []
    own = statement_at(view, memory.row)
    if not view.episodes[memory.row]:
        return [own, replace(own, project=own.project or project)]
    quoted, rows = informative_stems(memory.words).keys(), view.exchange_rows(memory.row)
    stating = rows[(view["tells_state"][rows] >= MAY_STATE) & (rows != memory.row)].tolist()
    echoed = (row for row in stating if quoted & informative_stems(words_of(view, row)))
    return [own, *(statement_at(view, row) for row in echoed)]


def _joined(
    reader: IndexReader, old: Memory, versions: list[Version], request: RecallRequest
) -> Memory:
    """A note's line keeps its source, since that is where the user would mend it."""
    view, row, (newest, *between) = reader.view, old.row, versions
    new = replace(old, when=str(newest.day))
    if row is not None and view.episodes[row]:
        room = max(_SHORTEST_QUOTE, _LINE - sum(len(version.words) for version in versions))
        if len(old.words) > room:
            withheld = request.reach(reader).withheld_around(row)
            old = quoting(view, old, quote_around(view, row, room, withheld))
        score = old.hit.score if old.hit else 0
        new = memory_of(reader, newest.rows[0], score, request.query, request.project)
    earlier: list[tuple[object, str, float]] = [(v.day, v.words, newest.chance) for v in between]
    earlier.append((old.when or "undated", old.words, _chance(versions)))
    speaker = view.speaker(newest.rows[0])
    return replace(
        new,
        words=with_earlier(f"{speaker}: {newest.words}" if speaker else newest.words, earlier),
        answers=old.answers,
        sentences=(*old.sentences, *(version.words for version in versions)),
        encrypted=(*old.encrypted, *(words for one in versions for words in one.encrypted)),
        later_rows=tuple(at for version in versions for at in version.rows),
    )
