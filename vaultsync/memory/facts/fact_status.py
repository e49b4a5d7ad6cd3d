"""What `status` says about facts and their keys."""

from collections import Counter

from vaultsync.errors import Problem
from vaultsync.memory.facts.book import Book
from vaultsync.privacy.encryption import key_of
from vaultsync.privacy.keys import CARRYING


def problems(book: Book) -> list[Problem]:
    locked = [record.line for record in book.records if record.fate == "locked"]
    counts = Counter(key_of(line.attributes["sealed"]) for line in locked)
    wanted = dict.fromkeys([*book.settings.keys[-1:], *book.settings.keys, *counts])
    missing = [
        name
        for name in wanted
        if name not in book.keys
        and name in (*book.settings.keys[-1:], *counts)
        and (name in book.settings.keys or not book.settings.keys)
    ]
    found = [
        Problem(
            "key",
            f"This device lacks the key {name}, so no personal fact can be added here"
            + (f", and {counts[name]} cannot be read." if counts[name] else "."),
            CARRYING,
            level="error" if counts[name] else "warning",
        )
        for name in missing
    ]
    message = "A personal fact does not decrypt: its ciphertext or its id was changed."
    remedy = "Undo that edit with `git log -p` as a guide, or forget the fact."
    return found + [
        Problem("facts", message, remedy, line.path, line.line)
        for line in locked
        if key_of(line.attributes["sealed"]) not in missing
    ]
