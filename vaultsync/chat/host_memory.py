"""The host's own memory: the text that it injects, and the writes that it makes."""

import re
from collections.abc import Sequence

from vaultsync.errors import VaultError
from vaultsync.memory.hot.api import HotMemory
from vaultsync.memory.hot.hot_entries import read_hot_entries
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.notes.parse import is_marked_private
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call, as_owner

_FILING = re.compile(
    r"#(?:pinned|pin|private)\b|(?:edited )?\d{4}-\d\d-\d\d:|\bundated:|^\s*(?:[-*+]|\d+[.)]) ",
    re.I | re.M,
)


_BETWEEN_ENTRIES = re.compile(r"\n\s*§?\s*\n|\n(?=[-*+] )")


# Fewer words may stand within a sentence that says something else, or be true of many a subject.
_TELLING_WORDS = 5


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


def mirror(call: Call, action: str, target: str, content: str, old_text: str) -> None:
    """Done twice, or on a file that the host itself has just changed, it changes nothing."""
    if action not in ("add", "replace", "remove") or target not in ("memory", "user"):
        raise VaultError("A memory write is an add, replace or remove, on memory or user.")
    # USER.md is private as a whole.
    private = call.audience.is_owner and target == "memory"
    call = as_owner(call) if target == "user" else call
    path, audience = getattr(call.settings.layout, target), call.audience.name
    if not call.audience.sees(path):
        call, audience = as_owner(call), "owner"
    memory, content = HotMemory(call.session), mask(content)
    listed = read_hot_entries(call)
    entries = [it for it in listed if it.path == path and not it.pointer]
    is_there = any(bare(it.text) == bare(content) for it in entries)
    old = bare(mask(old_text or content * (action == "remove")))
    holding = [it for it in entries if action != "add" and old and old in bare(it.text)]
    holding = [it for it in holding if bare(it.text) == old] or holding
    if action == "replace":
        holding = [it for it in holding if bare(it.text) != bare(content)]
    holding = [it for it in holding if not it.pinned]
    if len(holding) > 1:
        raise VaultError(
            f"{len(holding)} entries of {path} hold the text that the host would {action}, so none "
            "was changed. Use `vaultsync hot` to change the right one."
        )
    text = content + " #private" * (private and not is_marked_private(content))
    if holding and (action == "remove" or is_there):
        memory.remove(f"{path}:{holding[0].line}", audience=audience)
    elif holding:
        memory.replace(f"{path}:{holding[0].line}", text, audience=audience)
    elif action != "remove" and not is_there:
        memory.add(text, target, audience=audience)
