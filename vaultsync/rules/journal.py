"""Text from the journal is not quoted where the shared audience can read it."""

import re
from collections.abc import Iterable, Iterator

from vaultsync.errors import VaultError
from vaultsync.notes.dates import split_dated
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience, path_key
from vaultsync.rules.change import Change, Finding

# Two texts share a run this long, or a whole sentence this long, only if one was copied.
_RUN, _SENTENCE = 8, 6
# Unspaced scripts count by the character.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_SENTENCE_END = re.compile(r"[.!?:\"“”。]+")
_NO_WORDS = re.compile(r"\w+://\S+|\[\[[^\[\]|]*\||\[\w+: [^\[\]]*\]|#\S+")
_FEW_CLUES = 40
_MESSAGE = (
    "This quotes the journal in a note that may be shared. "
    "Put it in other words, or tag it #private."
)

_Run = tuple[str, ...]


def judge(change: Change) -> Iterator[Finding]:
    try:
        shared = Audience.named("shared", change.settings)
    except VaultError:
        return
    old = {line.strip() for text in change.old_texts.values() for line in text.split("\n")}
    added = {
        (path, number): line
        for path, text in change.notes.items()
        if shared.sees(path)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() not in old
    }
    if not added or not (journal := list(change.journal())):
        return
    runs = {place: set(_runs(line)) for place, line in added.items()}
    # A line that is reworded a little brings nothing out that was not out before.
    quoted = _found(set().union(*runs.values()), journal)
    quoted -= _found(quoted, (text for path, text in change.old_texts.items() if shared.sees(path)))
    for path in dict.fromkeys(path for (path, _), own in runs.items() if own & quoted):
        note = parse_note(path, change.notes[path])
        for entry in () if note.private else note.entries:
            lines = range(entry.line, entry.end_line + 1)
            if not entry.private and any(runs.get((path, n), set()) & quoted for n in lines):
                yield Finding("journal", path, entry.line, _MESSAGE)


def _words(text: str) -> list[str]:
    return _WORD.findall(path_key(_NO_WORDS.sub(" ", text)))


def _runs(line: str) -> Iterator[_Run]:
    line = split_dated(line.lstrip(" \t>-*+"))[1]
    words = _words(line)
    yield from (tuple(words[at : at + _RUN]) for at in range(len(words) - _RUN + 1))
    sentences = map(_words, _SENTENCE_END.split(line))
    yield from (tuple(it) for it in sentences if _SENTENCE <= len(it) < _RUN)


def _found(runs: set[_Run], texts: Iterable[str]) -> set[_Run]:
    """Most texts are ruled out by one word of each run, far quicker than by splitting them."""
    clues, sizes = {max(run, key=len) for run in runs}, {len(run) for run in runs}
    found: set[_Run] = set()
    for text in texts if runs else ():
        folded = path_key(text)
        if len(clues) > _FEW_CLUES or any(clue in folded for clue in clues):
            words = _words(text)
            for size in sizes:
                found |= runs.intersection(zip(*(words[at:] for at in range(size)), strict=False))
    return found
