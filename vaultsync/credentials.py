"""Finds tokens and passwords: in the environment, or else among systemd's credentials."""

import os
from contextlib import suppress
from pathlib import Path

from vaultsync.errors import VaultError, os_errors_explained


def credential(name: str) -> str | None:
    """The variable `name`, or else the file that `LoadCredential=name:PATH` provides.

    It is one printable line, so no library will refuse it with an error that quotes it.
    """
    value = os.environ.get(name, "").strip() or _from_systemd(name).strip()
    if not value.isprintable():
        raise VaultError(
            f"{name} holds more than one line, or something that is not text. "
            "Set it to the token or password alone."
        )
    return value or None


def _from_systemd(name: str) -> str:
    data = b""
    if folder := os.environ.get("CREDENTIALS_DIRECTORY"):
        with os_errors_explained(), suppress(FileNotFoundError):
            data = Path(folder, name).read_bytes()
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", "replace")
    return data.decode("utf-8-sig", "surrogateescape")
