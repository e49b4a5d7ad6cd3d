"""The mark that ends a collected line in a daily note: `[id: todo-a1b2c3d4e-0] [v: 9f3a]`.

The id names the kind, the item and one turn of it, and lets a merge pair the line's versions. `v`
is a checksum of the words, so any device can tell whether a person has changed them.
"""

import hashlib
import re

_ID = re.compile(r"\[id: (?P<key>[a-z]+-(?P<item>[a-f][0-9a-f]{8})-[0-9a-f]+)\]")
_MARK = re.compile(rf" ?{_ID.pattern}(?: \[v: [0-9a-f]{{4}}\])?")


def digest(*parts: object, size: int = 4) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode(errors="replace")).hexdigest()[:size]


def key_for(kind: str, item: object, turn: object = 0) -> str:
    """The item starts with a letter, so that the index holds it as one word."""
    return f"{kind}-c{digest(kind, item, size=8)}-{turn}"


def marked(words: str, key: str) -> str:
    return f"{words} [id: {key}] [v: {digest(words, key)}]"


def key_in(text: str) -> str | None:
    found = _ID.search(text)
    return found and found["key"]


def item_in(text: str) -> str | None:
    """The same on each day that lists the item."""
    found = _ID.search(text)
    return found and found["item"]


def unmarked(text: str) -> str:
    return _MARK.sub("", text) if "[id: " in text else text


def is_untouched(text: str) -> bool:
    """`text` is what follows the bullet and the checkbox."""
    key = key_in(text)
    return key is not None and text == marked(unmarked(text), key)
