"""Shows a note whose personal sentences are encrypted. Each line stays in its place."""

import json
import re
from collections.abc import Callable

from vaultsync.notes.encoding import one_line
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.inert import escape_markup
from vaultsync.privacy.encryption import Plaintext

HELD = re.compile(r"\(held back ([0-9a-f]{8})\)")
"""Stands for a sentence that waits on a device which lacks the vault's key."""
HIDDEN = re.compile(f"{ENCRYPTED_SENTENCE.pattern}|{HELD.pattern}")
UNREADABLE = "(encrypted)"
MARKDOWN = "markdown"
"""The category of a plaintext that is part of a note. Any other is words as they were said."""

Decrypt = Callable[[str], Plaintext | None]
"""Takes a ciphertext, or the name of a sentence that is held back."""


def has_encrypted(*texts: str | None) -> bool:
    return any(HIDDEN.search(text) for text in texts if text)


def as_markdown(plaintext: Plaintext) -> str:
    is_markdown = plaintext.category == MARKDOWN
    return plaintext.words if is_markdown else escape_markup(one_line(plaintext.words))


def opened_text(text: str, decrypt: Decrypt = lambda _: None) -> str:
    """The note with each sentence decrypted, or UNREADABLE. Never write the result to a file."""
    if not has_encrypted(text):
        return text
    front_end = read_frontmatter(text).end

    def words(match: re.Match[str]) -> str:
        plaintext = decrypt(match[1] or match[2])
        shown = as_markdown(plaintext) if plaintext else UNREADABLE
        if not front_end or text.count("\n", 0, match.start()) >= front_end:
            return shown
        # In frontmatter it stands in quotes, of the kind that the last editor preferred.
        quote = re.search("[\"']", text[text.rfind("\n", 0, match.start()) + 1 : match.start()])
        if quote and quote[0] == "'":
            return shown.replace("'", "''")
        return json.dumps(shown, ensure_ascii=False)[1:-1]

    return HIDDEN.sub(words, text)


def around_encrypted(text: str, change: Callable[[str], str]) -> str:
    """Changes the clear parts of a line, for example to escape them, and keeps the others whole."""
    if not (hidden := HIDDEN.search(text)):
        return change(text)
    before, after = text[: hidden.start()].strip(), text[hidden.end() :].strip()
    parts = before and change(before), hidden[0], after and around_encrypted(after, change)
    return " ".join(filter(None, parts))
