"""Finds and masks the secrets in a file's bytes, whatever kind of file it is."""

import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass

from vaultsync.disk.decoding import bom_and_codec
from vaultsync.notes.encoding import NotTextError, decode
from vaultsync.privacy.secrets import NOT_A_SECRET, Secret, mask_spans
from vaultsync.rules.privacy_rules import secret_value, secrets_in_file

# ASCII in UTF-16 with no byte order mark, in either byte order.
_WIDE_TEXT = re.compile(rb"(?:[\t\n\r -~]\0){8,}+[\t\n\r -~]?")


@dataclass(frozen=True)
class FileSecrets:
    """`found` maps each value to its first place. `cleared` are those tagged #not-a-secret."""

    found: dict[str, Secret]
    cleared: set[str]


def scan_file(path: str, data: bytes) -> FileSecrets:
    text = _text_in(data)
    found = _by_value(path, text)
    untagged = _by_value(path, text.replace(NOT_A_SECRET, "#")) if NOT_A_SECRET in text else {}
    return FileSecrets(found, untagged.keys() - found.keys())


def mask_file(path: str, data: bytes, allowed: Container[str]) -> bytes:
    """Masks each secret whose value is not `allowed`, and keeps every other byte."""

    def spans(text: str) -> list[tuple[int, int]]:
        secrets = secrets_in_file(path, text)
        return [(x.start, x.end) for x in secrets if secret_value(text, x) not in allowed]

    with suppress(NotTextError):
        decode(data)
        bom, codec = bom_and_codec(data)
        text = data[len(bom) :].decode(codec, "surrogateescape")
        data = bom + mask_spans(text, spans(text)).encode(codec, "surrogateescape")
    # What is left is in a binary file, whose offsets must not shift.
    text = _text_in(data)
    for word in (word for start, end in spans(text) for word in text[start:end].split()):
        for gap in ("", "\0"):
            old, new = gap.join(word), gap.join("*" * len(word))
            data = data.replace(old.encode("latin-1", "replace"), new.encode())
    return data


def _by_value(path: str, text: str) -> dict[str, Secret]:
    secrets: dict[str, Secret] = {}
    for secret in secrets_in_file(path, text):
        secrets.setdefault(secret_value(text, secret), secret)
    return secrets


def _text_in(data: bytes) -> str:
    """Returns a text file's text, or whatever can be read in a binary one."""
    try:
        return decode(data)
    except NotTextError:
        narrow = _WIDE_TEXT.sub(lambda run: run[0].replace(b"\0", b""), data)
        return re.sub(rb"\0+", b"\n", narrow).decode("latin-1")
