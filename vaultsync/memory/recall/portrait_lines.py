"""The portrait's lines for one turn: those that always stand in view, and some from its reserve."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vaultsync.index.sentence_vectors import Passage
from vaultsync.language.pasted import own_words
from vaultsync.language.words import has_run, informative_stems, words
from vaultsync.memory.portrait.lasting import MESSAGE
from vaultsync.memory.portrait.portrait_changes import with_changes
from vaultsync.memory.portrait.portrait_note import Line, by_worth, read_portrait, within
from vaultsync.memory.recall.selection import Memory
from vaultsync.memory.scope import CHATS, holds_here
from vaultsync.session.call import Call

# The most characters of the reserve that a message gets, as a share of `recall.block`.
_SHARE_OF_THE_BLOCK = 0.4
_LEAST_CHANCE, _LEAST_LIKENESS = 0.6, 0.08
# Joining a line to the one that replaced it frees room, so somewhat more lines are looked at.
_SPARE = 1.15
_ALL_BUT_A_WORD, _BARE_REPLY = 0.9, 60


def portrait_sections(call: Call, message: str) -> dict[str, list[Memory]]:
    """Under `portrait` is the standing part, which is the same for every message."""
    settings, today, holds = call.settings.portrait, call.now.date(), holds_here(call)
    lines = read_portrait(call, lambda scope: scope == CHATS or holds(scope))
    lines = [line for line in lines if settings.personal or not line.category]
    lines = by_worth(
        [one for one in lines if holds(one.scope) or _names_the_project(call, one)], today
    )
    likely = [line for line in lines if line.is_the_users or (line.weight or 0) >= 0]
    looked_at = within(likely, int(settings.characters * _SPARE), today)
    current = by_worth(with_changes(call, looked_at, call.project), today)
    standing = within(current, settings.characters, today)
    reserve = [line for line in lines if line not in looked_at]
    related = _related(call, message, [line for line in current if line not in standing], reserve)
    return {"portrait": _as_memories(call, standing), "related": _as_memories(call, related)}


def without_portrayed(found: Sequence[Memory], portrait: Sequence[Memory]) -> list[Memory]:
    """Leaves out a quote of the user that says no more than the portrait's lines of one day do."""
    by_day = defaultdict[str, set[str]](set)
    for line in portrait:
        by_day[line.source].update(informative_stems(line.words))

    def is_in_view(memory: Memory) -> bool:
        speaker, _, said = memory.words.partition(": ")
        message, _, reply = said.partition(" → ")
        if speaker != "User" or memory.later_rows or len(reply) > _BARE_REPLY:
            return False
        own = informative_stems(message)
        shown = (sum(own[key] for key in own.keys() & stems) for stems in by_day.values())
        return max(shown, default=0) > _ALL_BUT_A_WORD * sum(own.values())

    return [memory for memory in found if not is_in_view(memory)]


def _names_the_project(call: Call, line: Line) -> bool:
    """What was said of a project in a chat holds in that project too, unless it is personal."""
    if not (call.project and line.scope == CHATS) or line.category:
        return False
    return has_run(words(call.project), words(line.words)) and call.project in call.read(
        lambda reader: reader.projects.named_in(line.words, [call.project])
    )


def _related(call: Call, message: str, current: list[Line], reserve: list[Line]) -> list[Line]:
    """No likeness tells that a pesto bears on a nut allergy, but it ranks the allergy among the
    first few. So a message that wants advice gets those, and the host's model does the rest."""
    vectors, lines = call.sentence_vectors, [*current, *reserve]
    if not (message and lines and call.settings.recall.memories and vectors.is_available()):
        return []
    chances = vectors.classify(MESSAGE, [Passage(own_words(message))])
    if (chance := chances["advice"][0] + bool(call.project) * chances["work"][0]) < _LEAST_CHANCE:
        return []
    [asked] = vectors.of([Passage(message)])
    likeness = vectors.of([line.passage for line in lines]) @ asked
    nearest = [lines[at] for at in np.argsort(-likeness) if likeness[at] >= _LEAST_LIKENESS]
    size, today = int(chance * _SHARE_OF_THE_BLOCK * call.settings.recall.block), call.now.date()
    chosen = within(nearest, size, today)
    unchecked = [line for line in chosen if line not in current]
    checked = [line for line in chosen if line in current]
    return within([*checked, *with_changes(call, unchecked, call.project)], size, today)


def _as_memories(call: Call, lines: Sequence[Line]) -> list[Memory]:
    path, today = call.settings.layout.portrait, call.now.date()
    memories = (Memory(line.words, "", line.said_when(today), path, line.number) for line in lines)
    return [
        replace(memory, encrypted=(line.words,)) if line.category else memory
        for line, memory in zip(lines, memories, strict=True)
    ]
