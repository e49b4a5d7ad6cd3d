"""Admits a text that a caller gives for a note."""

from vaultsync.privacy.chat_secrets import mask_conversation
from vaultsync.session.call import Call


def screened(call: Call, text: str) -> str:
    """The first step for every text that is admitted: it lacks what may not be kept at all."""
    return mask_conversation([text])[0]
