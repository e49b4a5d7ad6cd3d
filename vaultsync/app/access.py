"""The token that opens the app, and the addresses that it answers to."""

import hmac
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from vaultsync.disk.atomic_write import create_once, overwrite
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.install.services import unit_prefix
from vaultsync.settings.device import Device, config_folder, site_address

_TOKEN = re.compile(rb"[A-Za-z0-9_-]{32,200}")


def derive(token: str, purpose: str) -> str:
    """A browser holds only derived values, so neither a cookie nor a page gives the token away."""
    return hmac.digest(token.encode(), purpose.encode(), "sha256").hex()


def is_same(sent: str, expected: str) -> bool:
    return hmac.compare_digest(sent.encode(errors="replace"), expected.encode())


def new_session(token: str) -> str:
    """Each browser has a session of its own, so that it can sign out alone."""
    return _session(token, secrets.token_hex(16))


def _session(token: str, name: str) -> str:
    """The cookies of earlier releases have no name."""
    return f"{name}.{derive(token, f'session {name}')}" if name else derive(token, "session")


class TokenFile:
    """The file is read for each request, so that a renewal signs everyone out at once."""

    def __init__(self, root: Path) -> None:
        self.file = config_folder() / "app" / f"{unit_prefix(root)}.token"
        # Browsers share cookies between the ports of a host, and each vault has its own app.
        self.cookie = f"vaultsync-{unit_prefix(root).rpartition('-')[2]}"
        if self.file.parent.resolve().is_relative_to(root):
            raise VaultError(
                f"The app's token would lie inside the vault, in {self.file.parent}. "
                "Set VAULTSYNC_CONFIG_DIR to a folder outside it."
            )

    @os_errors_explained()
    def read(self) -> str:
        """Returns the token, and makes one if there is none."""
        if not self.file.exists():
            self.renew(create_once)
        stored = self.file.read_bytes().strip()
        if self.file.stat().st_mode & 0o077:
            self.file.chmod(0o600)
        if not _TOKEN.fullmatch(stored):
            raise VaultError(f"{self.file} holds no token. Run `vaultsync app --renew`.")
        return stored.decode()

    @os_errors_explained()
    def renew(self, write: Callable[..., None] = overwrite) -> None:
        self.file.parent.mkdir(0o700, parents=True, exist_ok=True)
        write(self.file, f"{secrets.token_urlsafe(32)}\n".encode(), mode=0o600)

    def is_signed_in(self, token: str, session: str) -> bool:
        is_genuine = is_same(session, _session(token, session.rpartition(".")[0]))
        return is_genuine and not self._signed_out(session).exists()

    @os_errors_explained()
    def sign_out(self, session: str) -> None:
        """Ends the session for every copy of its cookie, also past a restart."""
        self._signed_out(session).parent.mkdir(0o700, exist_ok=True)
        self._signed_out(session).touch(0o600)

    def _signed_out(self, session: str) -> Path:
        return self.file.with_suffix(".signed-out") / derive(session, "signed out")


@dataclass(frozen=True)
class Site:
    """`url` is the address behind a proxy, or empty."""

    host: str
    port: int
    url: str = ""

    @classmethod
    def of(cls, device: Device, host: str | None, port: int | None, url: str | None) -> "Site":
        """An option wins over a setting. Chat links lead to `links.url`, so that must work."""
        app, linked = device.app, device.links.url if device.links.open == "app" else ""
        try:
            address = site_address(url) if url else app.url or linked
        except ValueError as error:
            raise VaultError(f"--url must be {error}.") from None
        return cls(host or app.host or "127.0.0.1", app.port if port is None else port, address)

    @property
    def prefix(self) -> str:
        return urlsplit(self.url).path

    @property
    def is_https(self) -> bool:
        return urlsplit(self.url).scheme == "https"

    @property
    def own_address(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}{self.prefix}"

    def login_link(self, token: str) -> str:
        """A proxy logs a query, but is never sent a fragment. A query needs no JavaScript."""
        if self.url:
            return f"{self.url}/login#token={token}"
        return f"{self.own_address}/login?token={token}"

    def answers_to(self, host_header: str) -> bool:
        """Another site can point a name of its own at this machine, but cannot be an IP address."""
        name, _ = _name_and_port(f"//{host_header}")
        known = ("localhost", self.host.lower(), _name_and_port(self.url)[0])
        return bool(name) and (name in known or _is_ip(name))

    def is_own_origin(self, origin: str, host_header: str) -> bool:
        """The port counts: another program on this machine is another site."""
        sender, own = _name_and_port(origin), (f"//{host_header}", self.url)
        return bool(sender[0]) and sender in map(_name_and_port, own)


def _name_and_port(address: str) -> tuple[str, int | None]:
    with suppress(ValueError):
        parts = urlsplit(address)
        if "@" not in parts.netloc:
            return parts.hostname or "", None if parts.port in (80, 443) else parts.port
    return "", None


def _is_ip(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
