"""A bare repository on loopback, served by OpenSSH or by `git http-backend` behind TLS.

Each is reached through a relay, which can break a connection part of the way through.
"""

import base64
import getpass
import http.server
import os
import select
import shutil
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.helpers import not_installed, tls_context

_SSHD_CONFIG = """
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/right.pub
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
DisableForwarding yes
PermitUserRC no
ForceCommand git shell -c "$SSH_ORIGINAL_COMMAND"
"""
_SSH_CONFIG = """
IdentityFile {folder}/{key}
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {folder}/known_hosts
GlobalKnownHostsFile none
"""


@contextmanager
def _serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


class Relay(socketserver.ThreadingTCPServer):
    """Once `most` bytes have passed one way, it closes the connection, or it `stalls`."""

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), None)
        self.target, self.port = target, self.server_address[1]
        self.most, self.stalls = None, False

    def finish_request(self, client, _):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.target)) as server:
            other, passed = {client: server, server: client}, {client: 0, server: 0}
            while True:
                for side in select.select(list(other), [], [])[0]:
                    data = side.recv(1 << 14)
                    passed[side] += len(data)
                    is_cut = self.most and passed[side] > self.most
                    while is_cut and self.stalls and client.recv(1 << 14):
                        pass
                    if is_cut or not data:
                        return
                    other[side].sendall(data)


class SshRemote:
    def __init__(self, folder, relay, repository):
        self.folder, self.relay = folder, relay
        self.url = f"ssh://{getpass.getuser()}@127.0.0.1:{relay.port}{repository}"
        self.command = f"ssh -F {folder}/ssh_config"
        self.set_up_client()

    def set_up_client(self, key="right", host_key="host"):
        """The keys are `right`, `wrong`, `host`, and `locked`: the right one with a passphrase."""
        (self.folder / "ssh_config").write_text(_SSH_CONFIG.format(folder=self.folder, key=key))
        public = host_key and (self.folder / f"{host_key}.pub").read_text()
        known = f"[127.0.0.1]:{self.relay.port} {public}" if public else ""
        (self.folder / "known_hosts").write_text(known)


@contextmanager
def ssh_remote(folder, repository):
    program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin")
    if not program:
        not_installed("sshd is not installed; on Debian, install openssh-server.")
    if not os.getuid():
        # As root, Debian's sshd needs this empty folder, which only its service would make.
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
    keygen = ["ssh-keygen", "-q", "-t", "ed25519"]
    for name in ("host", "right", "wrong"):
        subprocess.run([*keygen, "-N", "", "-f", folder / name], check=True)
    locked = shutil.copy(folder / "right", folder / "locked")
    lock = [*keygen, "-p", "-a", "1", "-P", "", "-N", "passphrase", "-f", locked]
    subprocess.run(lock, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    config, log = folder / "sshd_config", folder / "sshd.log"
    config.write_text(_SSHD_CONFIG.format(folder=folder, port=port))
    log.touch()
    with ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen([program, "-D", "-f", config, "-E", log]))
        stack.callback(process.terminate)
        while "Server listening" not in log.read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.02)
        yield SshRemote(folder, stack.enter_context(_serving(Relay(port))), repository)


class _Backend(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        expected = base64.b64encode(f"sam:{self.server.token}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {expected}":
            return self._answer(401, {"WWW-Authenticate": 'Basic realm="git"'}, b"")
        path, _, query = self.path.partition("?")
        request = {
            "GIT_PROJECT_ROOT": str(self.server.projects),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
            "REMOTE_USER": "sam",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
        }
        done = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | request, capture_output=True
        )
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return self._answer(int(headers.pop("Status", "200")[:3]), headers, content)

    do_POST = do_GET

    def _answer(self, status, headers, content):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class HttpsRemote(http.server.ThreadingHTTPServer):
    """It lets in `sam` with `token`. `authority` is the certificate that a client must trust."""

    def __init__(self, folder, repository, token):
        super().__init__(("127.0.0.1", 0), _Backend)
        self.projects, self.name, self.token = repository.parent, repository.name, token
        self.authority = folder / "authority.pem"
        self.socket = tls_context(self.authority).wrap_socket(self.socket, server_side=True)
        self.relay = Relay(self.server_port)

    def url(self, token=None):
        return f"https://sam{f':{token}' if token else ''}@127.0.0.1:{self.relay.port}/{self.name}"

    def handle_error(self, *_):
        """Broken connections are expected here."""


@contextmanager
def https_remote(folder, repository, token):
    with _serving(HttpsRemote(folder, repository, token)) as server, _serving(server.relay):
        yield server
