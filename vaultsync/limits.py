"""Sizes past which input is refused. docs/limits.md states them for users."""

from vaultsync.errors import VaultError

NOTE_BYTES = 10_000_000
# A line counts once more for each list or quote around it. Past this a note is one entry.
NOTE_LINES = 300_000
ATTACHMENT_BYTES = 100_000_000
DOCUMENT_CHARACTERS = 2_000_000
# Of processor time, to read one document.
DOCUMENT_SECONDS = 30
NESTING = 40
YAML_CHARACTERS = 200_000
YAML_VALUES = 50_000
QUERY_CHARACTERS = 100_000
ENTRY_CHARACTERS = 20_000
# These two count characters. A hook cuts what is longer, and says so in the episode.
EPISODE_MESSAGE = 8_000
EPISODE_REPLY = 6_000
NAME_BYTES = 200


def check_message(text: str) -> None:
    if len(text) > QUERY_CHARACTERS:
        raise VaultError(
            f"The message is over the limit of {QUERY_CHARACTERS:,} characters. "
            "Send the part that matters."
        )
