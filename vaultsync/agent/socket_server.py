"""Answers the command line and hooks, over a Unix socket that only this user can open."""

import logging
import os
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vaultsync import clock
from vaultsync.agent import protocol
from vaultsync.errors import VaultError
from vaultsync.vault import Vault

_LONGEST_REQUEST = 16_000_000
_log = logging.getLogger("vaultsync")


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128


@contextmanager
def serve_socket(vault: Vault, folder: Path) -> Iterator[None]:
    """Answers requests within the block. The caller is the vault's only agent, so a socket that
    exists already was left by a dead one."""
    installation = protocol.installation_id()

    class Handler(socketserver.StreamRequestHandler):
        timeout = 30

        def handle(self) -> None:
            with suppress(OSError):
                self.wfile.write(_reply(vault, installation, self.rfile.readline(_LONGEST_REQUEST)))

    file = folder / "socket"
    try:
        file.unlink(missing_ok=True)
        with protocol.socket_address(folder) as address:
            server = _Server(address, Handler)
        file.chmod(0o600)
        ours = file.stat()
    except OSError as error:
        _log.warning("No socket could be opened (%s), so commands will do their own work.", error)
        yield
        return
    with server:
        threading.Thread(target=server.serve_forever, name="answer", daemon=True).start()
        try:
            yield
        finally:
            # If the vault was replaced, the socket there may be the next agent's.
            with suppress(OSError):
                if os.path.samestat(file.stat(), ours):
                    file.unlink()
            server.shutdown()


def _reply(vault: Vault, installation: str, line: bytes) -> bytes:
    try:
        request = protocol.decode(line)
        if request["build"] != installation or request["method"] not in protocol.METHODS:
            return protocol.encode({"declined": "the agent is of another installation"})
        with clock.using_state(*request["clock"]), vault.acting_as(request["actor"]):
            result = protocol.call(
                vault, request["method"], request["arguments"], request["options"]
            )
        return protocol.encode({"result": result, "notices": vault.notices()})
    except VaultError as error:
        return protocol.encode({"refusal": str(error)})
    # Whatever one request does, the next is answered. Its text may be private, so it is not logged.
    except Exception as error:
        _log.warning("A request could not be answered: %s.", type(error).__name__)
        return protocol.encode({"declined": type(error).__name__})
