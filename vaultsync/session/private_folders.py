"""The folder of a private area or project is private too, whenever its notes were added."""

import os
from collections.abc import Iterator
from pathlib import Path

from vaultsync.disk.file_kinds import MARKDOWN
from vaultsync.index.view import FOLDER_PAGES
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import path_key
from vaultsync.settings.config import Layout
from vaultsync.store.files import readable_text


def private_node_folders(root: Path, layout: Layout) -> Iterator[str]:
    """A folder's node is the note of its name, in it or beside it, or else its front page."""
    for top in (layout.areas, layout.projects):
        for name in sorted(next(os.walk(root / top), ("", [], []))[1]):
            folder = f"{top}/{name}"
            fronts = {path_key(page + end) for page in (name, *FOLDER_PAGES) for end in MARKDOWN}
            files = next(os.walk(root / folder), ("", [], []))[2]
            pages = [folder + end for end in MARKDOWN]
            pages += (f"{folder}/{file}" for file in files if path_key(file) in fronts)
            if any(_is_marked(root, page) for page in pages):
                yield folder


def _is_marked(root: Path, path: str) -> bool:
    text = readable_text(root, path) or ""
    # The substring test is for speed: this runs on every call of the shared audience.
    return "private" in text.lower() and parse_note(path, text).private
