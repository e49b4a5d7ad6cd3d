"""Says exactly what stands in the way of a write that does not fit."""

from vaultsync.errors import VaultError
from vaultsync.memory.hot.plan import Survey
from vaultsync.notes.inert import one_line
from vaultsync.privacy.audience import Audience
from vaultsync.settings.config import Settings

_QUOTED_CHARACTERS = 70
_LISTED = 20


class NoRoomError(VaultError):
    """The write does not fit, even with everything moved that can move."""


def quoted(path: str, line: int, text: str) -> str:
    words = one_line(text)
    return f"{path}:{line}  {words[:_QUOTED_CHARACTERS]}{'…' * (len(words) > _QUOTED_CHARACTERS)}"


def no_room(
    found: Survey, settings: Settings, audience: Audience, growth: int, missing: int
) -> NoRoomError:
    """`missing` is what is still needed once every entry that is free to move has moved."""
    cap = settings.hot.cap
    elsewhere = "save it with `vaultsync log` or in a note of its own, where recall finds it"
    if growth > cap:
        return NoRoomError(
            f"The text takes {growth:,} characters, and all of hot memory holds {cap:,}. "
            f"Nothing was written. Shorten it, or {elsewhere}."
        )
    if not audience.is_owner:
        # Any figure or any choice of entries would tell how much is private.
        return NoRoomError(
            "Hot memory has no room for this, so nothing was written. "
            f"Ask the owner to make room, or {elsewhere}."
        )
    lines, freed = [], 0
    for entry, cause in sorted(found.stuck, key=lambda stuck: -len(stuck[0].text)):
        if freed < missing:
            freed += len(entry.text) + 1
            size = f"{len(entry.text):,} characters"
            lines.append(f"  {quoted(entry.path, entry.line, entry.text)} ({size}; {cause})")
    opening = (
        f"Hot memory has no room for {growth:,} more characters: with everything moved that can "
        f"move, it would still be {missing:,} over its cap of {cap:,}. Nothing was written."
    )
    if freed < missing:
        return NoRoomError(
            f"{opening} Moving every entry would not do either. Shorten the text, trim the "
            f"headings and comments of the hot files, raise hot.cap, or {elsewhere}."
        )
    more = [f"  and the next {len(lines) - _LISTED:,} by size"] * (len(lines) > _LISTED)
    remedy = f"Raise hot.cap, or free these or move them to {settings.layout.context} by hand:"
    return NoRoomError("\n".join([opening, remedy, *lines[:_LISTED], *more]))
