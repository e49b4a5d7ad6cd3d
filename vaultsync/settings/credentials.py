"""Finds tokens and passwords: in the environment, among systemd's credentials, or in a file."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from vaultsync.disk.decoding import decode_text
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.settings.device import config_folder

_ASSIGNMENT = re.compile(r"^[ \t]*(?:export[ \t]+)?([^\s=#;\0]+)[ \t]*=(.*)$", re.M)
_callers_environment: ContextVar[Mapping[str, str] | None] = ContextVar("variables", default=None)


def environment() -> Mapping[str, str]:
    """The variables from which secrets come, and with which a wake-up command runs."""
    return _callers_environment.get() or os.environ


@contextmanager
def using_environment(variables: Mapping[str, str] | None) -> Iterator[None]:
    """Within the block, this thread's `environment` is that of the process that it works for."""
    token = _callers_environment.set(variables)
    try:
        yield
    finally:
        _callers_environment.reset(token)


def credential(name: str) -> str | None:
    """Reads the variable `name`, else the file that `LoadCredential=name:PATH` provides, else its
    line in `secrets.env`.

    The value is one printable line, so no library refuses it with an error that quotes it.
    """
    value, folder = environment().get(name, "").strip(), environment().get("CREDENTIALS_DIRECTORY")
    value = value or (_text_of(Path(folder, name)).strip() if folder else "")
    value = value or _variables_in_file().get(name, "")
    if not value.isprintable():
        raise VaultError(
            f"{name} holds more than one line, or something that is not text. "
            "Set it to the token or password alone."
        )
    return value or None


def secrets_file() -> Path:
    return config_folder() / "secrets.env"


def load_secrets_file() -> None:
    """Puts all of the file's variables into the environment, for a service that has next to none.

    systemd could do that, but it logs a line that it rejects, such as `export NAME=token`, whole.
    """
    variables = _variables_in_file().items()
    os.environ.update({name: value for name, value in variables if "\0" not in value})


def has_exported_line() -> bool:
    with suppress(VaultError):
        return bool(re.search(r"^[ \t]*export[ \t].*=", _text_of(secrets_file()), re.M))
    return False


def _variables_in_file() -> dict[str, str]:
    """The last line for a name wins."""
    text = _text_of(secrets_file()).replace("\r", "\n")
    return {name: _unquoted(value.strip()) for name, value in _ASSIGNMENT.findall(text)}


def _unquoted(value: str) -> str:
    if quoted := re.fullmatch(r"'([^']*)'", value):
        return quoted[1]
    if quoted := re.fullmatch(r'"(.*)"', value):
        return re.sub(r'\\(["\\$`])', r"\1", quoted[1])
    return re.sub(r"\\(.)", r"\1", value)


def _text_of(file: Path) -> str:
    with os_errors_explained(), suppress(FileNotFoundError):
        return decode_text(file.read_bytes(), utf8_errors="surrogateescape")
    return ""
