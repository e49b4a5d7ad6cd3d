"""Makes given text safe to put on one line of a note."""

import re

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.notes.encoding import mended

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
# Escapes and code spans come first, so that what they hold is passed over.
_ACTIVE = re.compile(
    r"\\[\\`]|(?P<ticks>`++)(?:[^`]++|(?!(?P=ticks)(?!`))`++)*+(?P=ticks)(?!`)|`++"
    r"|(?P<opener>\$(?=\{)|<(?=!--)|%(?=%))"
)


def one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", mended(text)).split())


def inert(text: str) -> str:
    """Escapes what an editor would run or hide: `${...}`, `<!--` and `%%`.

    Links, tags and attributes stay as they are: writing those is the point of a note.
    """
    return _ACTIVE.sub(lambda match: match.group() + ("\\" if match["opener"] else ""), text)


def sentence(text: str) -> str:
    """`text` ready to follow a date. Empty and oversized text is refused."""
    if len(text) > limits.ENTRY_CHARACTERS:
        raise VaultError(
            f"The text has {len(text):,} characters, and an entry holds "
            f"{limits.ENTRY_CHARACTERS:,}. Save it as a note of its own, or send it in parts."
        )
    if not (line := one_line(text)):
        raise VaultError("The text is empty, so nothing was written. Give a sentence to keep.")
    return inert(line)
