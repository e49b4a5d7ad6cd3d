"""A host's own memory: the text that it injects into the prompt, and the writes that it makes."""

import re
from collections.abc import Sequence
from itertools import pairwise

from vaultsync.errors import VaultError
from vaultsync.memory.hot.api import HotMemory, remove_from, replace_in
from vaultsync.memory.hot.excerpts import STOPS, bare_words, is_wrapped, states
from vaultsync.memory.hot.hot_entries import read_hot_entries
from vaultsync.memory.hot.rewording import find_by_words
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.memory.scope import EVERYWHERE, holds_here, project_scope
from vaultsync.notes.blocks import without_markers
from vaultsync.notes.parse import is_marked_private
from vaultsync.screening.screener import screened
from vaultsync.session.call import Call, as_owner

ENTRY_MARKUP = re.compile(
    r"#(?:pinned|pin|private)\b|(?:edited )?\d{4}-\d\d-\d\d:|\bundated:|^\s*(?:[-*+]|\d+[.)]) ",
    re.I | re.M,
)
"""What a note adds to the words of an entry: tags, a date and a list marker."""
_BETWEEN_ENTRIES = re.compile(r"\n\s*§?\s*\n|\n(?=[-*+] )")
# A shorter phrase could be part of a sentence that says something else.
_DISTINCTIVE_WORDS = 5


def comparable(text: str) -> str:
    """An entry's words in a form that is the same in a note, in a host's memory and in a block."""
    return " ".join(re.findall(r"\w+[+#]*", plain_words(ENTRY_MARKUP.sub(" ", text)).casefold()))


class InjectedText:
    """The text that a host puts in the prompt by itself. `in` says if it has some words."""

    def __init__(self, texts: Sequence[str]) -> None:
        text = "\n\n".join(texts).replace("\r\n", "\n")
        entries = list(map(comparable, _BETWEEN_ENTRIES.split(text)))
        self._entries = {*entries, *map(comparable, text.split("\n"))}
        self._whole = f" {' '.join(entries)} "

    def __contains__(self, words: str) -> bool:
        if len(self._entries) < 2 and not self._whole.strip():
            return False
        phrase = comparable(words.removesuffix("…"))
        is_distinctive = len(phrase.split()) >= _DISTINCTIVE_WORDS
        return phrase in self._entries or (is_distinctive and f" {phrase} " in self._whole)


def mirror_write(call: Call, action: str, target: str, content: str, old_text: str) -> None:
    """Makes a host's write in hot memory too. If that has the change already, it does nothing.

    What it adds to its `memory` in a project belongs to that. What it adds to `user` does not.
    """
    if action not in ("add", "replace", "remove") or target not in ("memory", "user"):
        raise VaultError("A memory write is an add, replace or remove, on memory or user.")
    # USER.md is private as a whole.
    private = call.audience.is_owner and target == "memory"
    # Even in a group it is the owner's turn, and the entry to change may be a private one.
    call = as_owner(call) if target == "user" or action != "add" else call
    path, audience = getattr(call.settings.layout, target), call.audience.name
    if not call.audience.sees(path):
        call, audience = as_owner(call), "owner"
    memory, content = HotMemory(call.session), screened(_on_one_line(content))
    listed = read_hot_entries(call)
    entries = [entry for entry in listed if entry.path == path and not entry.pointer]
    holds = holds_here(call)
    here = [entry for entry in entries if holds(entry.scope)]
    is_present = any(states(entry.text, content) for entry in here)
    old_text = screened(old_text or content * (action == "remove"))
    old = bare_words(old_text)
    matches = [
        entry for entry in entries if action != "add" and old and old in bare_words(entry.text)
    ]
    # Another project's entry may be removed from here, but is never rewritten.
    matches = [entry for entry in matches if entry in here] or matches * (action == "remove")
    matches = [entry for entry in matches if bare_words(entry.text) == old] or matches
    matches = [entry for entry in matches if states(entry.text, old_text)] or matches
    if action == "replace" and old in bare_words(content):
        matches = [entry for entry in matches if not states(entry.text, content)]
    matches = [entry for entry in matches if not entry.pinned]
    if len(matches) > 1:
        raise VaultError(
            f"Several entries of {path} hold the text that the host would {action}, so none "
            "was changed. Use `vaultsync hot` to change the right one."
        )
    text = content + " #private" * (private and not is_marked_private(content))
    if matches:
        with call.session.call(audience) as writer:
            if not (match := find_by_words(writer, old_text, (path, matches[0].line))):
                raise VaultError(f"That entry of {path} has just been changed. Try again.")
            if action == "remove" or is_present:
                # A host names a whole entry of its own by a few words, and that is one line here.
                remove_from(writer, match, old_text, by_line=action == "remove")
            else:
                replace_in(writer, match, old_text, text)
    elif action != "remove" and not is_present:
        scope = project_scope(call.project) if call.project and target == "memory" else EVERYWHERE
        memory.add(text, target, scope=scope, audience=audience)


def _on_one_line(content: str) -> str:
    """Each line of a host's entry stays a statement that can be replaced by itself."""
    lines = [line.strip() for line in content.splitlines() if line.strip()]
    return " ".join(
        without_markers(line)
        + ";" * bool(below and line[-1] not in STOPS and not is_wrapped(line, below))
        for line, below in pairwise([*lines, ""])
    )
