"""Answers the command line and hooks, over a Unix socket that only this user can open."""

import logging
import os
import select
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from vaultsync import clock
from vaultsync.agent import protocol
from vaultsync.agent.activity import Activity
from vaultsync.errors import VaultError
from vaultsync.settings.credentials import using_environment
from vaultsync.vault import Vault

Request = dict[str, Any]

_LONGEST_REQUEST = 16_000_000
_log = logging.getLogger("vaultsync")


@contextmanager
def serve_socket(
    vault: Vault,
    listener: socket.socket,
    folder: Path,
    activity: Activity,
    *,
    accepts: Callable[[Request], bool] = lambda request: True,
    finishes: bool = False,
) -> Iterator[None]:
    """Answers requests within the block. `listener` is what `protocol.listen(folder)` returned.

    If it `finishes`, the block ends only once every caller that has connected has its answer.
    """
    installation = protocol.installation_id()

    def reply(line: bytes) -> bytes:
        try:
            request = protocol.decode(line)
            is_ours = accepts(request) and request["build"] == installation
            if not (is_ours and request["method"] in protocol.METHODS):
                return protocol.encode({"declined": "the agent is of another installation"})
            with activity.answering():
                return _answer(vault, request)
        except VaultError as error:
            return protocol.encode({"refusal": str(error)})
        # The next request is still answered. This one's text may be private, so it is not logged.
        except Exception as error:
            _log.warning("A request could not be answered: %s.", type(error).__name__)
            return protocol.encode({"declined": type(error).__name__})

    class Handler(socketserver.StreamRequestHandler):
        timeout = 30

        def handle(self) -> None:
            with suppress(OSError):
                # One who connects and says nothing only wants to know that this process is there.
                if line := self.rfile.readline(_LONGEST_REQUEST):
                    self.wfile.write(reply(line))

    file = folder / protocol.SOCKET
    ours = file.stat()
    with socketserver.ThreadingUnixStreamServer("", Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket, server.daemon_threads = listener, not finishes
        threading.Thread(target=server.serve_forever, name="answer", daemon=True).start()
        try:
            yield
        finally:
            # If the vault was replaced, the socket there may be the next agent's.
            with suppress(OSError):
                if os.path.samestat(file.stat(), ours):
                    file.unlink()
            server.shutdown()
            while finishes and select.select([listener], [], [], 0)[0]:
                server.handle_request()


def _answer(vault: Vault, request: Request) -> bytes:
    with (
        clock.using_state(*request["clock"]),
        using_environment(request.get("environment")),
        vault.acting_as(request["actor"]),
    ):
        result = protocol.call(vault, request["method"], request["arguments"], request["options"])
    return protocol.encode({"result": result, "notices": vault.notices()})
