"""The ids of messages in episodes. Vaults store them, so how they are made must never change.

An id is committed, so no secret or personal sentence goes into it without a key. A `mark` is what
tells a message from others with the same words: a uuid, a host's id or a time.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

from vaultsync.hashing import short_hash
from vaultsync.notes.encoding import one_line
from vaultsync.privacy.encryption import Key
from vaultsync.privacy.secrets import NOT_A_SECRET, mask
from vaultsync.screening.list_items import COLOUR_CODE
from vaultsync.screening.redaction import Redacted

# It has the form of a collected line's id, so recall leaves it out.
ID = re.compile(r"\[id: (said-[cd][0-9a-f]{8}-[0-9a-f]{8,})\]")


def of_uuid(role: str, uuid: str, text: str, redacted: Redacted) -> list[str]:
    """Both ids that a message of Claude Code may have. The first is the one to write."""
    as_hashed = _as_hashed(text)
    ids = [_id(role, uuid, as_hashed), _id(role, uuid, "")]
    return ids if as_hashed == _normal(redacted.public) else ids[::-1]


def as_typed(role: str, uuid: str, text: str) -> str:
    """The id of a message that has nothing to hide, and of any that an older release wrote."""
    return _id(role, uuid, _as_hashed(text))


def of_turn(conversation: str, mark: str, role: str, redacted: Redacted) -> str:
    """The id of a message from a hook that gives no uuid."""
    return (
        f"said-d{conversation}-{short_hash(mark, role, _normal(redacted.for_ids.public), size=12)}"
    )


def of_early_reply(question_uuid: str, redacted: Redacted) -> str:
    """The id of Claude Code's last reply, which a hook stores before it has a uuid.

    An import must find the same id without knowing what recall gave. The question's uuid is not in
    the vault, so it serves as the key.
    """
    return of_turn(
        short_hash(question_uuid, size=8),
        question_uuid,
        "assistant",
        redacted.without_history or redacted,
    )


def of_part(first: str, number: int) -> str:
    """The id of a further entry of a long message."""
    code = short_hash(first, number, size=16)
    return f"said-c{code[:8]}-{code[8:]}" if number else first


class LogIds:
    """Makes ids for one chat log, counting how often the same was said at the same time."""

    def __init__(self, keys: Callable[[], Sequence[Key]]) -> None:
        self._keys = keys
        self._counts: Counter[str] = Counter()

    def as_typed(self, role: str, mark: str, text: str) -> str:
        return self._counted("typed", role, mark, _as_hashed(text))

    def as_redacted(
        self, role: str, mark: str, text: str, redacted: Redacted, is_timed: bool
    ) -> list[str]:
        """The ids of a message that has something to hide, or none if it has not.

        With no time, only a keyed hash can tell two personal sentences apart.
        """
        redacted = redacted.for_ids
        if (public := _normal(redacted.public)) == _as_hashed(text):
            return []
        if is_timed or not redacted.personal:
            return [self._counted("public", role, mark, public)]
        codes = (key.derived(f"episode id {_normal(redacted.text)}").hex() for key in self._keys())
        return [self._counted("keyed", role, mark, code) for code in codes]

    def _counted(self, kind: str, role: str, mark: str, hashed_text: str) -> str:
        self._counts[name := short_hash(kind, role, mark, hashed_text, size=32)] += 1
        return _id(role, mark, hashed_text, self._counts[name])


def _id(role: str, mark: str, hashed_text: str, count: int = 0) -> str:
    code = short_hash(short_hash(role, mark, hashed_text, size=32), count, 0, size=16)
    return f"said-c{code[:8]}-{code[8:]}"


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))


def _as_hashed(text: str) -> str:
    cleaned = COLOUR_CODE.sub("", text).replace(NOT_A_SECRET, NOT_A_SECRET.replace("#", "# "))
    return _normal(mask(cleaned) if one_line(cleaned) == cleaned else mask(one_line(mask(cleaned))))
