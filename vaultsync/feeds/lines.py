"""Text from a feed, as one line of bounded length with no secret in it."""

from vaultsync.notes.encoding import one_line
from vaultsync.privacy.secrets import mask

_LONGEST = 500


def line(text: str) -> str:
    # Cut only after masking, since half a token is no longer known for one.
    masked = mask(one_line(text[: 20 * _LONGEST]))
    return masked if len(masked) <= _LONGEST else masked[: _LONGEST - 1] + "…"
