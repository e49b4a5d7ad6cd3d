"""Finds tokens and passwords: in the environment, among systemd's credentials, or in a file."""

import os
import re
from contextlib import suppress
from pathlib import Path

from vaultsync.disk.decoding import decode_text
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.settings.device import config_folder


def credential(name: str) -> str | None:
    """Reads the variable `name`, else the file that `LoadCredential=name:PATH` provides, else its
    line in the units' environment file, so that a command run by hand finds what a timer finds.

    The value is one printable line, so no library refuses it with an error that quotes it.
    """
    value, folder = os.environ.get(name, "").strip(), os.environ.get("CREDENTIALS_DIRECTORY")
    value = value or (folder and _text_of(Path(folder, name)).strip()) or _from_file(name)
    if not value.isprintable():
        raise VaultError(
            f"{name} holds more than one line, or something that is not text. "
            "Set it to the token or password alone."
        )
    return value or None


def secrets_file() -> Path:
    return config_folder() / "secrets.env"


def _from_file(name: str) -> str:
    """As in systemd, the last line for a name wins, and quotes around the value are dropped."""
    line = rf"^[ \t]*(?:export[ \t]+)?{re.escape(name)}[ \t]*=(.*)$"
    text = _text_of(secrets_file()).replace("\r", "\n")
    value: str = ["", *re.findall(line, text, re.M)][-1].strip()
    if quoted := re.fullmatch(r"'([^']*)'", value):
        return quoted[1]
    if quoted := re.fullmatch(r'"(.*)"', value):
        return re.sub(r'\\(["\\$`])', r"\1", quoted[1])
    return re.sub(r"\\(.)", r"\1", value)


def _text_of(file: Path) -> str:
    with os_errors_explained(), suppress(FileNotFoundError):
        return decode_text(file.read_bytes(), utf8_errors="surrogateescape")
    return ""
