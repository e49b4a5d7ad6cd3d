"""A real Dovecot, run from a folder of its own, as root or as anybody else."""

import grp
import imaplib
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest
import trustme

from tests.helpers import not_installed

PASSWORD = 'loopback "Secret" \\ 42'
WIDE_PASSWORD = "loopback-Geheimnis-äß"

_CONFIG = """
base_dir = {home}/run
state_dir = {home}/state
log_path = {home}/log
protocols = imap
listen = 127.0.0.1
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
first_valid_gid = 1
auth_failure_delay = 0
mail_fsync = never
ssl = required
ssl_cert = <{home}/server.pem
ssl_key = <{home}/server.pem
mail_location = maildir:~/mail
passdb {{
  driver = passwd-file
  args = username_format=%d {home}/passwords
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={home}/users/%n
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {plain_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""
_users = count()


@dataclass(frozen=True)
class Dovecot:
    port: int
    plain_port: int
    certificate: Path

    def connect(self):
        trust = ssl.create_default_context(cafile=self.certificate)
        return imaplib.IMAP4_SSL("127.0.0.1", self.port, ssl_context=trust, timeout=30)


class Mailbox:
    """One user's mail. The users of example.org have PASSWORD, those of wide.example the other."""

    secret = PASSWORD

    def __init__(self, server):
        self.server, self.user = server, f"sam{next(_users)}@example.org"
        self.settings = (
            f"mail:\n  host: 127.0.0.1\n  port: {server.port}\n  user: {self.user}\n"
            f"  certificate: {server.certificate}\n"
        )
        self.client = server.connect()
        self.client.login(self.user, PASSWORD)

    def add(self, sender, subject, flags=None, folder="INBOX"):
        self.add_raw(
            f"From: {sender}\r\nSubject: {subject}\r\n\r\nHello\r\n".encode(), flags, folder
        )

    def add_raw(self, message, flags=None, folder="INBOX"):
        self.client.create(folder)
        assert self.client.append(folder, flags, None, message)[0] == "OK"

    def flags(self):
        self.client.select("INBOX", readonly=True)
        return [set(imaplib.ParseFlags(flags)) for flags in self.client.fetch("1:*", "(FLAGS)")[1]]


def _program():
    found = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin")
    version = found and subprocess.run([found, "--version"], capture_output=True, text=True).stdout
    if not (version and version.startswith("2.3")):
        not_installed("Dovecot 2.3 is not installed; on Debian 12, install dovecot-imapd.")
    return found


def _free_ports():
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        return one.getsockname()[1], two.getsockname()[1]


def _prepare(home):
    # Dovecot reads no mail as root.
    owner = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    server = Dovecot(*_free_ports(), home / "authority.pem")
    authority = trustme.CA()
    authority.cert_pem.write_to_path(server.certificate)
    issued = authority.issue_cert("127.0.0.1")
    issued.private_key_and_cert_chain_pem.write_to_path(home / "server.pem")
    passwords = f"example.org:{{PLAIN}}{PASSWORD}\nwide.example:{{PLAIN}}{WIDE_PASSWORD}\n"
    (home / "passwords").write_text(passwords, "utf-8")
    names = {"home": home, "user": owner.pw_name, "group": grp.getgrgid(owner.pw_gid).gr_name}
    config = _CONFIG.format(**names, **vars(server))
    (home / "dovecot.conf").write_text(config)
    if not os.getuid():
        for path in (home, home / "passwords"):
            os.chown(path, owner.pw_uid, owner.pw_gid)
    return server


@pytest.fixture(scope="session")
def dovecot():
    program = _program()
    with ExitStack() as stack:
        # Pytest's own folder is closed to other users, and too deep for a socket's name.
        folder = tempfile.TemporaryDirectory(
            prefix="dovecot", dir="/tmp", ignore_cleanup_errors=True
        )
        home = Path(stack.enter_context(folder))
        server = _prepare(home)
        command = [program, "-F", "-c", home / "dovecot.conf"]
        with (home / "log").open("a") as log:
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        stack.callback(process.terminate)
        for _ in range(600):
            assert process.poll() is None, (home / "log").read_text()
            with suppress(ConnectionRefusedError), server.connect():
                break
            time.sleep(0.05)
        yield server


@pytest.fixture
def mailbox(dovecot, monkeypatch):
    monkeypatch.setenv("IMAP_PASSWORD", PASSWORD)
    box = Mailbox(dovecot)
    yield box
    box.client.logout()
