"""The words that a shard's rows use, unstemmed, to look for by any part of their spelling."""

import mmap
from collections.abc import Iterable, Iterator

from vaultsync.language.words import words


def lexicon_of(texts: Iterable[str]) -> bytes:
    """Each word stands between line breaks."""
    chunks = {chunk for text in texts for chunk in text.split()}
    found = {word for word in words(" ".join(chunks)) if word.isalpha() and len(word) > 2}
    return "\n".join(["", *sorted(found), ""]).encode()


def words_with(lexicon: bytes | mmap.mmap, part: str) -> Iterator[str]:
    """A line break at either end of `part` ties it to that end of the word."""
    wanted = part.encode()
    at = lexicon.find(wanted, 0)
    while at >= 0:
        end = lexicon.find(b"\n", at + 1)
        yield lexicon[lexicon.rfind(b"\n", 0, at + 1) + 1 : end].decode(errors="replace")
        at = lexicon.find(wanted, end)
