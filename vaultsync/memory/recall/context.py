"""Assembles what an assistant should have before it for one turn."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten

from vaultsync.language.tokens import estimate_tokens
from vaultsync.memory.facts.book import Book, Record
from vaultsync.memory.facts.fact import digest_of
from vaultsync.memory.hot.hot_edits import PIN
from vaultsync.memory.hot.hot_entries import HotEntry
from vaultsync.memory.recall.budget import Budget, Item, pack
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.memory.recall.profile import PART_DATE, without_said
from vaultsync.memory.recall.selection import Memory
from vaultsync.memory.recall.window import Message
from vaultsync.notes.encoding import one_line
from vaultsync.notes.links import readable
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.secrets import mask

_MESSAGE_CHARACTERS = {"default": 600, "edge": 240}
_RECALLED_LINE = re.compile(rf"- {PART_DATE}(.*) \((?:fact \w+|[^()]+:\d+)\)")


@dataclass(frozen=True)
class ContextLine:
    """`section` is hot, facts, recall, entities, window or news."""

    section: str
    text: str
    source: str


@dataclass(frozen=True)
class Context:
    """`text` is the block to inject. `budget` counts in `unit`; `tokens` is an estimate."""

    text: str
    profile: str
    unit: str
    budget: int
    characters: int
    tokens: int
    lines: list[ContextLine]
    left_out: list[ContextLine]


@dataclass(frozen=True)
class Material:
    """What there is for a turn. `relevant` is best first; `earlier` is oldest first.

    Besides facts, a block has at most `most_recalled` of the relevant lines.
    """

    hot: Sequence[HotEntry]
    relevant: Sequence[Memory]
    profiles: Sequence[Memory]
    earlier: Sequence[Message]
    book: Book
    audience: Audience
    most_recalled: int


def assemble(
    material: Material, budget: Budget, news: Sequence[Item] = ()
) -> tuple[Context, list[Memory]]:
    """The context, and the memories in it that the message called up."""
    offered: dict[Item, Memory | None] = {}
    seen: set[bytes] = set()
    for item, words, memory in by_need(material, budget, seen):
        if words and (digest := digest_of(words)) not in seen:
            seen.add(digest)
            offered[item] = memory
    # Only what is pinned goes before a room's news.
    items, pinned = list(offered), {_of_hot(it, 0)[0].source for it in material.hot if it.pinned}
    at = sum(item.section == "hot" and item.source in pinned for item in items)
    text, kept, left_out = pack([*items[:at], *news, *items[at:]], budget)
    context = Context(
        *(text, budget.name, budget.unit, budget.total, len(text), estimate_tokens(text)),
        lines=[ContextLine(it.section, it.text, it.source) for it in kept],
        left_out=[ContextLine(it.section, it.text, it.source) for it in left_out],
    )
    return context, [memory for item in kept if (memory := offered.get(item))]


def by_need(
    material: Material, budget: Budget, seen: set[bytes]
) -> Iterator[tuple[Item, str, Memory | None]]:
    """Each item with its bare words. What bears on this message goes before what always may.

    `seen` grows meanwhile, by the digest of each item that is taken.
    """
    hot = {entry: _of_hot(entry, at) for at, entry in enumerate(material.hot)}
    yield from ((*hot[entry], None) for entry in hot if entry.pinned)
    settings = material.book.settings
    counts: Counter[str] = Counter()
    for memory in material.relevant:
        if holder := next((it for it in hot if _holds(it, memory)), None):
            yield *hot[holder], memory
            continue
        section = "facts" if memory.path in settings.layout.fact_files else "recall"
        counts[section] += 1
        if section == "facts" or counts[section] <= material.most_recalled:
            yield Item(section, memory.text, memory.source), memory.words, memory
    yield from ((*hot[entry], None) for entry in hot if entry.standing)
    given = [it for it in material.relevant if digest_of(it.words) in seen]
    for profile in material.profiles:
        text = without_said(profile.words, [it.words for it in given if it.path == profile.path])
        text = _new_parts(text, seen)
        yield Item("entities", text, profile.source), text, profile
    for at, message in reversed(list(enumerate(material.earlier))):
        text = _cut(_unsaid(message.text, seen), _MESSAGE_CHARACTERS[budget.name])
        yield Item("window", text, message.speaker, at), text, None
    today = material.book.today
    newest_first = sorted(hot, key=lambda it: (it.pointer, today - (it.date or today)))
    yield from ((*hot[entry], None) for entry in newest_first)
    for record in _standing_facts(material)[: max(0, budget.facts - counts["facts"])]:
        words = one_line(readable(mask(record.words)))
        line = record.line
        source = f"fact {record.id}" if record.has_id else f"{line.path}:{line.line}"
        yield Item("facts", f"{record.day}: {words}", source, 1), words, None


def _new_parts(profile: str, seen: set[bytes]) -> str:
    """Its parts count as said. Only one that names its subject is dropped: many are a "Chef"."""
    name, _, rest = profile.partition(": ")
    kept = []
    for part in filter(None, rest.split("; ")):
        words = re.sub(rf"^{PART_DATE}", "", part)
        names_subject = name.partition(",")[0].partition(" ")[0] in words
        if not (names_subject and digest_of(words) in seen):
            kept.append(part)
        seen.add(digest_of(words))
    return f"{name}: {'; '.join(kept)}" if kept else name


def _unsaid(message: str, seen: set[bytes]) -> str:
    """An earlier answer may list the very lines that the context has. The others count as said."""
    kept = []
    for line in message.split("\n"):
        recalled = _RECALLED_LINE.fullmatch(line.strip())
        if (digest := digest_of(recalled[1] if recalled else line)) not in seen:
            kept.append(line.strip().removeprefix("- ") if recalled else line)
            seen.update([digest] if recalled else [])
    return one_line(" ".join(kept))


def _of_hot(entry: HotEntry, order: int) -> tuple[Item, str]:
    words = plain_words(entry.text).removesuffix(f" {PIN}")
    heading = f"{plain_words(entry.headings[-1])}: " if entry.headings else ""
    text = f"{entry.date}: {heading}{words}" if entry.date else heading + words
    return Item("hot", text, f"{one_line(entry.path)}:{entry.line}", order), words


def _holds(entry: HotEntry, memory: Memory) -> bool:
    return entry.path == memory.path and entry.line <= (memory.line or 0) <= entry.end_line


def _standing_facts(material: Material) -> list[Record]:
    """A personal fact goes to the assistant's model only when the message calls for it."""
    called_up = {(memory.path, memory.line) for memory in material.relevant}
    general = [
        it
        for it in material.book.live(material.audience)
        if not it.personal and (it.line.path, it.line.line) not in called_up
    ]
    general.sort(
        key=lambda it: (it.category == "preference", it.permanent, it.references, it.stated)
    )
    return general[::-1]


def _cut(text: str, size: int) -> str:
    short = shorten(text, size, placeholder="…")
    return short if short != "…" else text[: size - 1] + "…"
