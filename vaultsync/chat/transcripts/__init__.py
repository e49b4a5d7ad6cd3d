"""Reads what the person and the assistant said out of the transcripts of coding assistants.

Each host has a module, whose `stored` reads one of its files. Hooks and `import` use the same
readers, so a message has the same id by either route.
"""

from collections.abc import Iterator
from pathlib import Path

from vaultsync.chat.transcripts import claude, codex, gemini, opencode
from vaultsync.chat.transcripts.records import Transcript as Transcript
from vaultsync.errors import os_errors_explained

_READERS = {"claude": claude, "codex": codex, "gemini": gemini, "opencode": opencode}


def stored_transcripts(host: str, file: Path) -> Iterator[Transcript]:
    """Yields the sessions in one of the host's files. Only OpenCode's database has several."""
    with os_errors_explained():
        yield from _READERS[host].stored(file)
