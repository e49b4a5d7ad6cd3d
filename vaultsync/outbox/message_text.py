"""The text of a message: links that open a note, and escapes for other people's words."""

import re
from urllib.parse import quote

from vaultsync.errors import VaultError
from vaultsync.notes.encoding import one_line
from vaultsync.notes.links import name_of, without_ending
from vaultsync.settings.device import Device, Links, load_device

LINK = re.compile(r"\[((?:\\.|[^\[\]\\])++)\]\((\w+://[^\s()]++)\)")
"""Matches the label and the address of a `message_link`."""
_ESCAPED = re.compile(r"[\\`*_\[\]<>~|&]")
MARKER_KINDS = ("blocked", "decision", "done")
_MARKER = re.compile(rf"\[( ?(?:{'|'.join(MARKER_KINDS)}) ?)\](?!\()", re.I)
_ENDING = re.compile(r"\.\w+$")


def this_device() -> Device:
    """A fault in its settings costs the links and stops no message. `status` reports it."""
    try:
        return load_device()
    except VaultError:
        return Device()


def address_of(path: str, links: Links) -> str | None:
    """Returns the address that opens a note in SilverBullet, Obsidian or the app, if one is set."""
    page = without_ending(path)
    # Both editors would take Node.js for a file that is no note.
    page = path if _ENDING.search(page) else page
    if links.open == "obsidian" and links.vault:
        return f"obsidian://open?vault={quote(links.vault, safe='')}&file={quote(page, safe='')}"
    if links.open == "silverbullet" and links.url:
        return f"{links.url}/{quote(page)}"
    if links.open == "app" and links.url:
        return f"{links.url}/note/{quote(path)}"
    return None


def message_link(path: str, label: str, links: Links | None = None) -> str:
    """Returns a Markdown link, or with no address, the label and the path. By default it uses this
    device's `links` setting."""
    label = one_line(label) or name_of(path)
    if address := address_of(path, links or this_device().links):
        label = _ESCAPED.sub(r"\\\g<0>", label)
        return f"[{label}]({address})"
    return f"{label} ({one_line(path)})".replace("](", "] (")


def escape_markers(text: str) -> str:
    return _MARKER.sub(r"(\1)", text)


def escape_message(words: str) -> str:
    """Escapes someone's words, so that they hide no address under a label, and set off no marker if
    the room that gets them passes them on."""
    return escape_markers(words.replace("](", "] ("))
