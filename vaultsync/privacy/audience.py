"""The audience filter. Every read and write asks this one class what it may touch."""

import posixpath
import re
import unicodedata
from dataclasses import dataclass, replace

from vaultsync.errors import VaultError
from vaultsync.settings.config import Layout, Settings

AUDIENCES = ("owner", "shared")
CATCH_ALL = "-shared"
"""Ends the name of the room in which all of a platform's chats with no id meet."""
_COPY_MARK = re.compile(r"(?:\.(?:sync-)?conflict| \([^/()]*conflict)[^/]*(?=\.\w+$)", re.I)


def path_key(path: str) -> str:
    """A path or name as people compare them: whatever the case and the Unicode form."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path).casefold()


def bare_room_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().lstrip("#").strip()


def is_under(path: str, place: str) -> bool:
    """Is `path` in the folder `place`, or is it the note `place`, with or without its .md?"""
    path, place = path_key(path), path_key(place)
    return path.startswith(place + "/") or path in (place, place + ".md", place + ".markdown")


@dataclass(frozen=True)
class Audience:
    """The notes in the folder `rooms` hold what guests have said, so `shared` sees only that of
    the `room` in which it listens, by its key."""

    name: str
    private_places: tuple[str, ...]
    shared_folders: tuple[str, ...] | None
    rooms: str = ""
    room: str = ""

    @classmethod
    def named(cls, name: str, settings: Settings) -> "Audience":
        if name not in AUDIENCES:
            raise VaultError(f"There is no audience {name!r}. Use 'owner' or 'shared'.")
        if name == "shared":
            settings.require_clear_privacy()
        # Moving a role elsewhere does not publish what was left in its usual place.
        roles = [
            (layout.journal, layout.personal, layout.user, layout.portrait)
            for layout in (settings.layout, Layout())
        ]
        # In a vault that keeps none, a folder of that name is the user's own.
        episodes = [settings.layout.episodes] * settings.episodes.keep
        places = (*roles[0], *roles[1], *episodes, settings.layout.views, *settings.privacy.private)
        shared = settings.privacy.shared_folders
        return cls(name, tuple(dict.fromkeys(places)), shared, settings.layout.rooms)

    @property
    def is_owner(self) -> bool:
        return self.name == "owner"

    def in_room(self, name: str | None) -> "Audience":
        """In a catch-all room, what was said earlier may be from another chat."""
        key = path_key(bare_room_name(name or ""))
        return replace(self, room="" if self.is_owner or key.endswith(CATCH_ALL) else key)

    def sees(self, path: str, marked_private: bool = False) -> bool:
        """May it read this path? `marked_private` says that the note or entry is marked so."""
        if self.is_owner:
            return True
        path = posixpath.normpath(path)
        if path.startswith(("/", "../")):
            return False
        # An editor's conflict copy of a private note is named after it.
        names = {path, _COPY_MARK.sub("", path)} if "onflict" in path else (path,)
        if marked_private or any(
            is_under(n, place) for place in self.private_places for n in names
        ):
            return False
        key, listed = f"{path_key(path)}/", self.shared_folders
        if key.startswith(f"{path_key(self.rooms)}/") and not key.endswith(f"/{self.room}.md/"):
            return False
        # To share Projects is not to share PROJECTS.md.
        return listed is None or any(key.startswith(f"{path_key(place)}/") for place in listed)


def shared_audience(settings: Settings) -> Audience:
    """The shared audience, or one that sees nothing while the privacy settings are in doubt."""
    try:
        return Audience.named("shared", settings)
    except VaultError:
        return Audience("shared", (), ())
