"""The files that notes link to or embed."""

import mimetypes
from dataclasses import dataclass

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.notebook.reach import missing
from vaultsync.privacy.secrets import find_secrets
from vaultsync.session.call import Call
from vaultsync.store.files import read_bytes, text_or_empty

_UNKNOWN = "application/octet-stream"
# Python's own table, so that the machine's settings make no difference.
_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".webp": "image/webp",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".flac": "audio/flac",
    ".mkv": "video/x-matroska",
    ".epub": "application/epub+zip",
    ".html": _UNKNOWN,
    ".htm": _UNKNOWN,
}
_TEXTS = (".txt", ".csv", ".json", ".canvas", ".base", ".excalidraw", ".html", ".htm")


@dataclass(frozen=True)
class Attachment:
    """HTML has no type of its own here. An SVG can hold scripts: serve it in a sandbox."""

    path: str
    media_type: str
    data: bytes


def read_attachment(call: Call, path: str) -> Attachment:
    data = read_bytes(call.session.repo.root, path, limits.ATTACHMENT_BYTES)
    if data is None:
        raise missing(path, "attachment")
    ending = path[path.rindex(".") :].lower()
    if ending in _TEXTS and find_secrets(text_or_empty(data)):
        raise VaultError(f"{path} holds a secret, so it is not handed out. Open the file itself.")
    return Attachment(path, _TYPES.get(ending, _UNKNOWN), data)
