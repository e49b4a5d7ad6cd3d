"""The id of a message. It is committed, so it never hashes a secret or a personal sentence bare."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

from vaultsync.memory.episodes.list_items import COLOUR
from vaultsync.memory.episodes.redaction import Redacted
from vaultsync.notes.daily import digest
from vaultsync.notes.encoding import one_line
from vaultsync.privacy.encryption import Key
from vaultsync.privacy.secrets import NOT_A_SECRET, mask

# The form of a collected line's id, which recall leaves out.
ID = re.compile(r"\[id: (said-[cd][0-9a-f]{8}-[0-9a-f]{8,})\]")


def of_uuid(role: str, uuid: str, text: str, words: Redacted) -> list[str]:
    """For Claude Code, hooked or imported. The first is written, and either may be there."""
    said = _as_hashed(text)
    found = [_id(role, uuid, said), _id(role, uuid, "")]
    return found if said == _normal(words.public) else found[::-1]


def as_typed(role: str, uuid: str, text: str) -> str:
    """The id of a message that has nothing to hide, and of any that an older release wrote."""
    return _id(role, uuid, _as_hashed(text))


def of_turn(conversation: str, mark: str, role: str, words: Redacted) -> str:
    """For a hooked message that no file gives an id. `mark` tells its exchange from others."""
    return f"said-d{conversation}-{digest(mark, role, _normal(words.public), size=12)}"


def of_early_reply(asked: str, words: Redacted) -> str:
    """A hook keeps Claude Code's last reply before it has a uuid. `asked` is its message's.

    An import must find the same id without knowing what recall gave. The vault lacks `asked`, so
    that keys it."""
    return of_turn(digest(asked, size=8), asked, "assistant", words.alone or words)


def of_part(first: str, number: int) -> str:
    """A long message goes on in further entries."""
    code = digest(first, number, size=16)
    return f"said-c{code[:8]}-{code[8:]}" if number else first


class LogIds:
    """Serves one file, since it counts how often the same was said at the same time."""

    def __init__(self, keys: Callable[[], Sequence[Key]]) -> None:
        self._keys = keys
        self._counts: Counter[str] = Counter()

    def as_typed(self, role: str, mark: str, text: str) -> str:
        return self._counted("typed", role, mark, _as_hashed(text))

    def hiding(self, role: str, mark: str, text: str, words: Redacted, is_timed: bool) -> list[str]:
        """If it has something to hide. With no time, a key tells personal sentences apart."""
        if (public := _normal(words.public)) == _as_hashed(text):
            return []
        if is_timed or not words.personal:
            return [self._counted("public", role, mark, public)]
        codes = (key.derived(f"episode id {_normal(words.text)}").hex() for key in self._keys())
        return [self._counted("keyed", role, mark, code) for code in codes]

    def _counted(self, kind: str, role: str, mark: str, words: str) -> str:
        self._counts[name := digest(kind, role, mark, words, size=32)] += 1
        return _id(role, mark, words, self._counts[name])


def _id(role: str, mark: str, words: str, count: int = 0) -> str:
    code = digest(digest(role, mark, words, size=32), count, 0, size=16)
    return f"said-c{code[:8]}-{code[8:]}"


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))


def _as_hashed(text: str) -> str:
    """Vaults hold ids of exactly this, so it must not change."""
    given = COLOUR.sub("", text).replace(NOT_A_SECRET, NOT_A_SECRET.replace("#", "# "))
    return _normal(mask(given) if one_line(given) == given else mask(one_line(mask(given))))
