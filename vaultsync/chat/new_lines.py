"""The block for one turn of a host's conversation: only what its model does not have yet."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from vaultsync.memory.facts.fact import digest_of
from vaultsync.memory.hot.destinations import is_instruction
from vaultsync.memory.recall.context import Budget, ContextParts, Item, items_by_priority, pack
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.memory.recall.selection import Memory

_FILING = re.compile(
    r"#(?:pinned|pin|private)\b|(?:edited )?\d{4}-\d\d-\d\d:|\bundated:|^\s*(?:[-*+]|\d+[.)]) ",
    re.I | re.M,
)
_BETWEEN_ENTRIES = re.compile(r"\n\s*§?\s*\n|\n(?=[-*+] )")
# Fewer words may stand within a sentence that says something else, or be true of many a subject.
_TELLING_WORDS = 5


@dataclass(frozen=True)
class Untold:
    """`words` are all that `text` says, line by line and part by part."""

    text: str
    items: list[Item]
    memories: list[Memory]
    words: list[str]


def bare(text: str) -> str:
    """Equal for one entry as a note, a host or a block has it."""
    return " ".join(re.findall(r"\w+[+#]*", plain_words(_FILING.sub(" ", text)).casefold()))


class Injected:
    """The text that a host puts in the prompt by itself."""

    def __init__(self, texts: Sequence[str]) -> None:
        text = "\n\n".join(texts).replace("\r\n", "\n")
        entries = [bare(it) for it in _BETWEEN_ENTRIES.split(text)]
        self._entries = {*entries, *map(bare, text.split("\n"))}
        self._whole = f" {' '.join(entries)} "

    def __contains__(self, words: str) -> bool:
        if len(self._entries) < 2 and not self._whole.strip():
            return False
        said = bare(words.removesuffix("…"))
        is_telling = len(said.split()) >= _TELLING_WORDS
        return said in self._entries or (is_telling and f" {said} " in self._whole)


def untold(
    material: ContextParts,
    budget: Budget,
    news: Sequence[Item],
    is_known: Callable[[str], bool],
) -> Untold:
    """Of the facts that the message does not call up, only instructions come."""
    offered: dict[Item, tuple[list[str], Memory | None]] = {}
    for item, words, memory in _each_once(material, budget):
        if item.section == "entities":
            text, parts = _new_in_profile(words, is_known)
            offered |= {replace(item, text=text): (parts, memory)} if text else {}
        elif item.section == "facts" and not memory and not is_instruction(words, ()):
            continue
        elif not is_known(words):
            offered[item] = [words, *(memory.sentences if memory else ())], memory
    # The news has a small pool of its own, so it cannot crowd out the rest.
    items, room = [*news, *offered], budget
    while True:
        text, kept, _ = pack(items, room)
        # A host written in JavaScript counts an emoji twice.
        over = len(text.encode("utf-16-le", "replace")) // 2 - budget.total
        if over <= 0:
            break
        room = replace(room, total=room.total - max(over // 2, 50))
    given = [offered[it] for it in kept if it in offered]
    said = [words for parts, _ in given for words in parts]
    return Untold(text, kept, [memory for _, memory in given if memory], said)


def _each_once(material: ContextParts, budget: Budget) -> Iterator[tuple[Item, str, Memory | None]]:
    seen: set[bytes] = set()
    for item, words, memory in items_by_priority(material, budget, seen):
        if words and (digest := digest_of(words)) not in seen:
            seen.add(digest)
            yield item, words, memory


def _new_in_profile(profile: str, is_known: Callable[[str], bool]) -> tuple[str, list[str]]:
    """A profile is made of its note's lines, which may have been recalled one by one."""
    name, _, rest = profile.partition(": ")
    new, said = [], [name]
    for part in filter(None, rest.split("; ")):
        words = _FILING.sub("", part).strip()
        names = [f"{name}: {words}", *[words] * (len(words.split()) > 2)]
        if not any(map(is_known, names)):
            new.append(part)
            said += names
    if new:
        return f"{name}: {'; '.join(new)}", said
    return "" if is_known(name) or rest else name, said
