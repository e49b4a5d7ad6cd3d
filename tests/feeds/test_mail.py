import socket
import threading
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from tests.servers.feeds.dovecot import WIDE_PASSWORD
from vaultsync.errors import VaultError
from vaultsync.feeds.mail import UnreadMail

NOW = datetime(2031, 3, 20, 6, 50, tzinfo=UTC)
ONCE = "  attempts: 1\n"


@pytest.fixture
def fetch(feeds_of):
    return lambda settings: feeds_of(settings)["mail"](NOW)


def test_the_newest_are_listed_and_nothing_is_marked(mailbox, fetch):
    for n in range(12):
        mailbox.add("Maya Chen <maya@example.org>", f"Mail {n}")
    mailbox.add("old@example.org", "Read", r"(\Seen)")
    mailbox.add("old@example.org", "Deleted", r"(\Deleted)")
    found = fetch(mailbox.settings + "  newest: 3\n")
    assert found.count == 12
    assert [(mail.sender, mail.subject) for mail in found.newest] == [
        ("Maya Chen", f"Mail {n}") for n in (11, 10, 9)
    ]
    assert fetch(mailbox.settings + "  newest: 0\n") == UnreadMail(12, ())
    # A folder opened for writing would have lost \Recent.
    assert mailbox.flags()[:12] == [{rb"\Recent"}] * 12


def test_a_folder_with_nothing_unread(mailbox, fetch):
    mailbox.add("old@example.org", "Read", r"(\Seen)")
    assert fetch(mailbox.settings) == UnreadMail(0, ())


@pytest.mark.parametrize(
    ("headers", "sender", "subject"),
    [
        (
            "From: =?iso-8859-1?Q?M=FCller=2C_J=F6rg?= <j@example.org>\r\n"
            "Subject: Re: =?UTF-8?B?5Lya6K2w?=\r\n =?UTF-8?Q?_caf=C3=A9?= now",
            "Müller, Jörg",
            "Re: 会議 café now",
        ),
        ("From: Zoë <z@example.org>\r\nSubject: Grüße", "Zoë", "Grüße"),
        ("From: a@example.org\r\nSubject: One\r\n\ttwo", "a@example.org", "One two"),
        ("From: A <a@b.org>\r\nSubject: =?utf-8?Q?One=0A=23_two?=", "A", "One # two"),
        ("From: A <a@b.org>\r\nSubject: =?x-none?Q?Hello?=", "A", "Hello"),
        ("From: A <a@b.org>\r\nSubject: =?utf-8?B?a?=", "A", "=?utf-8?B?a?="),
        ("From: A <a@b.org>\r\nSubject: C:\\users\\u =?utf-8?Q?=C3=A9?=", "A", "C:\\users\\u é"),
        ("To: sam@example.org", "(no sender)", "(no subject)"),
    ],
)
def test_headers_are_decoded(mailbox, fetch, headers, sender, subject):
    mailbox.add_raw(f"{headers}\r\n\r\nHello\r\n".encode())
    (found,) = fetch(mailbox.settings).newest
    assert (found.sender, found.subject) == (sender, subject)


def test_another_folder(mailbox, fetch):
    mailbox.add("a@example.org", "Draft", folder='"Alte Entw&APw-rfe"')
    assert fetch(mailbox.settings + "  folder: Alte Entwürfe\n").count == 1
    with pytest.raises(VaultError, match=r"cannot open the folder Nowhere\. Check mail\.folder"):
        fetch(mailbox.settings + "  folder: Nowhere\n")


def test_starttls(mailbox, dovecot, fetch):
    mailbox.add("a@example.org", "Hello")
    plain = mailbox.settings.replace(f"port: {dovecot.port}", f"port: {dovecot.plain_port}")
    assert fetch(plain + "  security: starttls\n").count == 1
    with pytest.raises(VaultError, match=r"does not speak IMAP over TLS.*mail\.security"):
        fetch(plain + ONCE)


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_the_certificate_and_its_name_are_checked(mailbox, dovecot, fetch, security):
    port = dovecot.port if security == "tls" else dovecot.plain_port
    settings = f"mail:\n  port: {port}\n  security: {security}\n  user: {mailbox.user}\n"
    for rest in ("  host: 127.0.0.1", f"  host: localhost\n  certificate: {dovecot.certificate}"):
        with pytest.raises(VaultError, match="certificate that this device does not trust"):
            fetch(settings + rest)


def test_a_password_beyond_ascii(mailbox, fetch, monkeypatch):
    monkeypatch.setenv("IMAP_PASSWORD", WIDE_PASSWORD)
    assert fetch(mailbox.settings.replace("@example.org", "@wide.example")) == UnreadMail(0, ())


@pytest.mark.parametrize("password", ["not-the-password", "nicht-das-Paßwort"])
def test_a_wrong_password_is_in_no_error_or_log(mailbox, fetch, monkeypatch, traces, password):
    monkeypatch.setenv("IMAP_PASSWORD", password)
    with pytest.raises(VaultError, match=r"refused the login.*IMAP_PASSWORD") as caught:
        fetch(mailbox.settings)
    assert password not in traces(caught.value)


@pytest.fixture
def listener(monkeypatch):
    monkeypatch.setenv("IMAP_PASSWORD", "anything")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        yield server, f"mail:\n  host: 127.0.0.1\n  port: {server.getsockname()[1]}\n"


def test_a_silent_server_is_tried_again_then_given_up(listener, fetch):
    server, settings = listener
    with pytest.raises(VaultError, match=r"did not answer within 0\.2 seconds"):
        fetch(settings + "  user: sam\n  timeout_seconds: 0.2\n  attempts: 2\n")
    for _ in range(2):
        server.accept()[0].close()


def test_a_server_that_drips_is_given_up(listener, fetch):
    server, settings = listener
    over = threading.Event()

    def drip():
        with suppress(OSError), server.accept()[0] as connection:
            while not over.wait(0.02):
                connection.send(b"*")

    threading.Thread(target=drip, daemon=True).start()
    with pytest.raises(VaultError, match="did not answer"):
        fetch(settings + ONCE + "  user: sam\n  security: starttls\n  timeout_seconds: 0.3\n")
    over.set()


def test_what_is_missing_is_named(listener, fetch, monkeypatch, tmp_path):
    settings = listener[1]
    with pytest.raises(VaultError, match=r"mail\.user"):
        fetch(settings)
    with pytest.raises(VaultError, match=r"mail\.certificate"):
        fetch(settings + f"  user: sam\n  certificate: {tmp_path}/none.pem\n")
    monkeypatch.delenv("IMAP_PASSWORD")
    with pytest.raises(VaultError, match="Set IMAP_PASSWORD"):
        fetch(settings + "  user: sam\n")
