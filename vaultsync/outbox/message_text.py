"""Links for messages: they open a note in SilverBullet, Obsidian or the app."""

import re
from urllib.parse import quote

from vaultsync.errors import VaultError
from vaultsync.notes.encoding import one_line
from vaultsync.notes.links import name_of, without_ending
from vaultsync.settings.config import Settings
from vaultsync.settings.device import Device, load_device

LINK = re.compile(r"\[((?:\\.|[^\[\]\\])++)\]\((\w+://[^\s()]++)\)")
"""As `link_to` writes one: its label, and its address."""
_ESCAPED = re.compile(r"[\\`*_\[\]<>~|&]")
_ENDING = re.compile(r"\.\w+$")


def this_device() -> Device:
    """A fault in its settings costs the links and stops no message. `status` reports it."""
    try:
        return load_device()
    except VaultError:
        return Device()


def address_of(path: str, settings: Settings, device: Device) -> str | None:
    """None if this device has no `links` setting."""
    links, page = device.links, without_ending(path)
    # Both editors would take Node.js for a file that is no note.
    page = path if _ENDING.search(page) else page
    if links.open == "obsidian" and links.vault:
        return f"obsidian://open?vault={quote(links.vault, safe='')}&file={quote(page, safe='')}"
    if links.open == "silverbullet" and links.url:
        return f"{links.url}/{quote(page)}"
    if links.open == "app" and links.url:
        return f"{links.url}/note/{quote(path)}"
    return None


def message_link(path: str, label: str, settings: Settings, device: Device) -> str:
    """In Markdown. With no address, the label and the path."""
    label = one_line(label) or name_of(path)
    if address := address_of(path, settings, device):
        return f"[{_as_markdown(label)}]({address})"
    return unlinked(f"{label} ({one_line(path)})")


def unlinked(words: str) -> str:
    """A message is plain text but for its links, so only what would read as one changes."""
    return words.replace("](", "] (")


def _as_markdown(words: str) -> str:
    return _ESCAPED.sub(r"\\\g<0>", words)


MARKER_KINDS = ("blocked", "decision", "done")


_MARKER = re.compile(rf"\[( ?(?:{'|'.join(MARKER_KINDS)}) ?)\](?!\()", re.I)


def escape_markers(text: str) -> str:
    return _MARKER.sub(r"(\1)", text)


def escape_message(words: str) -> str:
    """They make no link, and no marker if the room that gets them passes them on."""
    return escape_markers(unlinked(words))
