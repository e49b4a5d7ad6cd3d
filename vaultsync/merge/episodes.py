"""The merge of an episode: a message that either side has deleted stays deleted."""

from vaultsync.merge.note import merge_text
from vaultsync.notes.episodes import message_ids, without_messages


def merge_episode(base: str, ours: str, theirs: str) -> str:
    """Even if the other side has changed it, as a new key does."""
    deleted = message_ids(base) - (message_ids(ours) & message_ids(theirs))
    old, one, other = (without_messages(text, deleted) for text in (base, ours, theirs))
    return merge_text(old, one, other)


def added_to(base: str, kept: str) -> str:
    """What remains of a note that the other side has deleted; "" if nothing was added to it."""
    rest = without_messages(kept, message_ids(base))
    return "" if rest == without_messages(base, message_ids(base)) else rest
