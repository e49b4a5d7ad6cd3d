"""Where the app listens, and under which names it may be reached."""

from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from vaultsync.errors import VaultError
from vaultsync.settings.device import Device, site_address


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
    def is_loopback(self) -> bool:
        return ip_address(self.host).is_loopback if _is_ip(self.host) else self.host == "localhost"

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

    def is_own(self, origin: str, host_header: str) -> bool:
        """The port counts: another program on this machine is another site."""
        own = (f"//{host_header}", self.url)
        return bool((it := _name_and_port(origin))[0]) and it in map(_name_and_port, own)


def _name_and_port(address: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(address)
        if "@" not in parts.netloc:
            return parts.hostname or "", None if parts.port in (80, 443) else parts.port
    except ValueError:
        pass
    return "", None


def _is_ip(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
