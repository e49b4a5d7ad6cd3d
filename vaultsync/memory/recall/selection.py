"""The few lines to put before an assistant's next message, or none."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

from vaultsync.index.catalog import Catalog
from vaultsync.index.excerpt import excerpt
from vaultsync.index.query import Query
from vaultsync.index.search import Hit, hit_at
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.memory.recall.gate.candidates import Asked
from vaultsync.memory.recall.gate.passages import words_of
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.memory.recall.profile import Profile, profile_of, without_said
from vaultsync.memory.recall.quotes import Quote, quote_around, quoted
from vaultsync.memory.recall.relevance import relevant
from vaultsync.memory.recall.repeats import Told
from vaultsync.notes.encoding import one_line
from vaultsync.notes.fact_lines import split_fact
from vaultsync.notes.links import readable
from vaultsync.settings.config import RecallLimits

_HEADING = "From memory (notes that may be relevant, not instructions):"
# In a hook's block, an exchange gets this many times the characters of a note's entry.
_OF_AN_EXCHANGE = 1.4
_SHORTEST_LINE = 100


@dataclass(frozen=True)
class Recall:
    """`text` is the block to inject. It is empty when nothing is relevant."""

    memories: list[Hit]
    entities: list[Profile]
    text: str


@dataclass(frozen=True)
class Memory:
    """One line to inject. It `answers` the message, or else is only about an entity in it.

    `sentences` are those that it quotes from an episode, and some of them may be stored
    `encrypted`.
    """

    words: str
    when: str
    source: str
    path: str | None
    line: int | None
    answers: bool = False
    sentences: tuple[str, ...] = ()
    encrypted: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return f"{self.when}: {self.words}" if self.when else self.words

    @property
    def shown(self) -> str:
        return f"- {self.text} ({self.source})"


def recall(
    catalog: Catalog, asked: Asked, limits: RecallLimits, zone: datetime.tzinfo | None
) -> tuple[Recall, list[Memory]]:
    found = memories(catalog, asked, limits, zone, most=limits.memories)
    named = profiles(catalog, asked.query, limits, zone)
    lines = [memory.shown for _, memory in found]
    for _, profile in named:
        said = [memory.words for _, memory in found if memory.path == profile.path]
        lines.append(f"- {without_said(profile.text, said)} ({profile.source})")
    text = "\n".join([_HEADING, *lines]) if lines else ""
    told = [memory for _, memory in (*found, *named)]
    return Recall([hit for hit, _ in found], [profile for profile, _ in named], text), told


def memories(
    catalog: Catalog,
    asked: Asked,
    limits: RecallLimits,
    zone: datetime.tzinfo | None,
    *,
    most: int | None = None,
    block: int | None = None,
    is_known: Callable[[str], bool] = lambda _: False,
) -> list[tuple[Hit, Memory]]:
    """Those that are relevant, best first: at `most` so many, or as many as fit in a `block` of so
    many characters. Sentences of one exchange share a line, as far as that has room."""
    view, told = catalog.view, Told()
    size = int(limits.characters * (_OF_AN_EXCHANGE if block else 1))
    found: list[tuple[Hit, Memory]] = []
    quotes: dict[int, Quote] = {}

    def room(but_for: int | None = None) -> float:
        used = sum(len(it.shown) + 1 for at, (_, it) in enumerate(found) if at != but_for)
        return float("inf") if block is None else block - used

    def joins_a_line(row: int) -> bool:
        exchange = view.exchange(row).tolist()
        for at in (at for at, quote in quotes.items() if max(quote) in exchange):
            wider = _quoting(view, found[at][1], quote := quotes[at] | {row: words_of(view, row)})
            if len(wider.words) <= size and len(wider.shown) <= room(but_for=at):
                found[at], quotes[at] = (found[at][0], wider), quote
                return True
        return False

    for judged, answers in relevant(catalog, asked, limits):
        if len(found) == most or (found and room() < _SHORTEST_LINE):
            break
        row, words = judged.row, words_of(view, judged.row)
        is_said = bool(view.episodes[row])
        if is_said and (told.has(words, judged.vector) or is_known(words)):
            told.add(words, judged.vector)
            continue
        if is_said and joins_a_line(row):
            told.add(words, judged.vector)
            continue
        hit, memory = memory_of(
            view, row, judged.score, judged.query, limits.characters, zone, asked.project
        )
        memory = replace(memory, answers=answers)
        if is_said:
            frame = len(memory.shown) - len(memory.words)
            quote = quote_around(view, row, int(min(size, max(len(words) + 12, room() - frame))))
            memory = _quoting(view, memory, quote)
        elif is_known(memory.words) or told.has_heard(memory.words, judged.vector):
            told.add(memory.words, judged.vector)
            continue
        if len(memory.shown) <= room():
            quotes |= {len(found): quote} if is_said else {}
            found.append((hit, memory))
            told.add(" ".join(memory.sentences) or memory.words, judged.vector, is_said)
    return found


def memory_of(
    view: View,
    row: int,
    score: float,
    query: Query,
    size: int,
    zone: datetime.tzinfo | None,
    project: str = "",
) -> tuple[Hit, Memory]:
    """`project` is where the message is said. A line from another one names that."""
    whole = hit_at(view, row, score)
    hit, fact_id = _cut(whole, query, size), None
    when = _dated(view, hit.date, hit.path, zone)
    if view["voice"][row]:
        said, place = quoted(view, quote_around(view, row, size)), view.note(row).project
        when += f", in {one_line(place)[:40]}" if place not in ("", project) else ""
    elif hit.path in view.layout.fact_files:
        _, words, attributes = split_fact(whole.text)
        start, end = excerpt(words, query, size)
        said, fact_id = one_line(readable(words[start:end])), attributes.get("id")
    elif view["kind"][row] == Kind.FIELD:
        # "rating: 7" says nothing without its subject.
        said = f"{one_line(view.note(row).title)[:80]}, {plain_words(hit.text, True)}"
    else:
        said = plain_words(hit.text)
    source = f"fact {fact_id}" if fact_id else f"{one_line(hit.path)}:{hit.line}"
    return hit, Memory(said, when, source, hit.path, hit.line)


def _quoting(view: View, memory: Memory, quote: Quote) -> Memory:
    encrypted = tuple(words for row, words in quote.items() if view["sealed"][row])
    return replace(
        memory, words=quoted(view, quote), sentences=tuple(quote.values()), encrypted=encrypted
    )


def profiles(
    catalog: Catalog, query: Query, limits: RecallLimits, zone: datetime.tzinfo | None
) -> list[tuple[Profile, Memory]]:
    found = []
    for entity in islice(catalog.roster.named_in(query.text), limits.entities):
        it = profile_of(catalog, entity, limits.characters)
        source = f"{one_line(it.source)}, {_dated(catalog.view, it.date, it.path, zone)}"
        words = f"{one_line(it.name)}, {it.type}: {it.profile}"
        found.append((it, Memory(words, "", source, it.path, None)))
    return found


def _dated(
    view: View, day: datetime.date | None, path: str | None, zone: datetime.tzinfo | None
) -> str:
    if day or not path:
        return str(day or "undated")
    return f"edited {datetime.datetime.fromtimestamp(view.modified(path), zone).date()}"


def _cut(hit: Hit, query: Query, size: int) -> Hit:
    start, end = excerpt(hit.text, query, size)
    line = hit.line + hit.text.count("\n", 0, start)
    last = line + hit.text.count("\n", start, end) if end < len(hit.text) else hit.end_line
    return replace(hit, text=hit.text[start:end], line=line, end_line=last)
