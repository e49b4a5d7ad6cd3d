"""Fetches unread mail by IMAP. The folder is opened read-only, and only headers are fetched."""

import datetime
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.errors import MessageError
from functools import partial
from typing import TYPE_CHECKING

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_client import pause_after
from vaultsync.feeds.feed_items import Fetch, Summary, clean_line, truncate
from vaultsync.language.wording import count_of
from vaultsync.net.background import run_in_thread
from vaultsync.notes.inert import escaped_text
from vaultsync.settings.config import Settings
from vaultsync.settings.credentials import credential
from vaultsync.settings.device import Device
from vaultsync.settings.feed_settings import Mailbox

if TYPE_CHECKING:
    from imap_tools import MailMessage

PASSWORD = "IMAP_PASSWORD"


@dataclass(frozen=True)
class Mail:
    id: str
    sender: str
    subject: str


@dataclass(frozen=True)
class UnreadMail(Summary):
    """`newest` holds only the first few of the `count`."""

    count: int
    newest: tuple[Mail, ...]

    def note_lines(self, day: datetime.date) -> Iterator[tuple[object, str]]:
        for mail in self.newest:
            sender, subject = map(escaped_text, map(truncate, (mail.sender, mail.subject)))
            yield mail.id, f"Unread mail from {sender} — {subject}"
        if (rest := self.count - len(self.newest)) > 0:
            yield "the rest", f"The inbox has {count_of(rest, 'more unread mail')}"

    def briefing_section(self) -> tuple[str, list[str]]:
        lines = [f"{truncate(mail.sender)}: {truncate(mail.subject)}" for mail in self.newest]
        if (rest := self.count - len(self.newest)) > 0:
            lines.append(f"and {count_of(rest, 'more mail')}")
        return f"Mail ({self.count:,} unread)", lines or ["Nothing unread"]


class _TemporaryError(VaultError):
    """Another attempt may succeed."""


def fetchers(_: Settings, device: Device) -> dict[str, Fetch]:
    return {"mail": partial(_fetch, device.mail)} if device.mail != Mailbox() else {}


def _fetch(account: Mailbox, now: datetime.datetime) -> UnreadMail:
    if not (account.host and account.user):
        raise VaultError("The mailbox is not fully named. Set mail.host and mail.user.")
    if not (password := credential(PASSWORD)):
        raise VaultError(f"There is no password for the mailbox. Set {PASSWORD}.")
    try:
        # The library's default accepts any certificate.
        trust = ssl.create_default_context(cafile=account.certificate or None)
    except OSError:
        raise VaultError(
            f"No certificate can be read from {account.certificate}. "
            "Set mail.certificate to a PEM file."
        ) from None
    for attempt in range(1, account.attempts):
        with suppress(_TemporaryError):
            return _attempt(account, password, trust)
        time.sleep(pause_after(attempt))
    return _attempt(account, password, trust)


def _attempt(account: Mailbox, password: str, trust: ssl.SSLContext) -> UnreadMail:
    """A socket's timeout starts anew with each byte, so another thread keeps the deadline."""
    from imaplib import IMAP4

    from imap_tools import ImapToolsError

    read = partial(_read, account, password, trust)
    try:
        return run_in_thread(read, "vaultsync-mail", account.timeout_seconds)
    except (OSError, ValueError, IMAP4.error, ImapToolsError) as error:
        failure = _explain(error, account)
    # Raised outside `except`, it is not chained to the library's error, which may quote the login.
    raise failure


def _read(account: Mailbox, password: str, trust: ssl.SSLContext) -> UnreadMail:
    from imaplib import IMAP4

    from imap_tools import MailBox, MailboxLoginError, MailBoxStartTls

    kind, port = (MailBox, 993) if account.security == "tls" else (MailBoxStartTls, 143)
    box = kind(
        account.host, account.port or port, timeout=account.timeout_seconds, ssl_context=trust
    )
    try:
        login = box.login if (account.user + password).isascii() else box.login_utf8
        try:
            login(account.user, password, initial_folder=None)
        except IMAP4.abort:
            raise
        except IMAP4.error as error:
            raise MailboxLoginError(("NO", [str(error)]), "OK") from None
        box.folder.set(account.folder, readonly=True)
        uids = sorted(box.uids("UNSEEN UNDELETED", charset=None), key=int, reverse=True)
        wanted = uids[: account.newest]
        # With no uid, the library would fetch the whole folder.
        messages = box.fetch(uid_list=wanted, mark_seen=False, headers_only=True) if wanted else ()
        return UnreadMail(len(uids), tuple(map(_mail, messages)))
    finally:
        with suppress(OSError, IMAP4.error):
            box.client.shutdown()


def _mail(message: "MailMessage") -> Mail:
    """A header that cannot be decoded is shown as it came."""
    sender, subject = (str(message.obj.get(name, "")) for name in ("From", "Subject"))
    with suppress(MessageError, ValueError):
        if address := message.from_values:
            sender = address.name or address.email
    with suppress(MessageError, ValueError):
        subject = message.subject
    return Mail(
        message.uid or "",
        clean_line(sender) or "(no sender)",
        clean_line(subject) or "(no subject)",
    )


def _explain(error: Exception, account: Mailbox) -> VaultError:
    from imap_tools import ImapToolsError, MailboxFolderSelectError, MailboxLoginError

    server = f"The mail server {account.host}"
    if isinstance(error, ssl.SSLCertVerificationError):
        return VaultError(
            f"{server} has a certificate that this device does not trust. "
            "Check mail.host; for a server of your own, set mail.certificate."
        )
    if isinstance(error, MailboxLoginError) and "[UNAVAILABLE]" not in str(error):
        return VaultError(
            f"{server} refused the login. Check mail.user and {PASSWORD}; "
            "Gmail and iCloud need an app password."
        )
    if isinstance(error, MailboxFolderSelectError):
        return VaultError(f"{server} cannot open the folder {account.folder}. Check mail.folder.")
    if isinstance(error, ImapToolsError):
        return _TemporaryError(f"{server} failed. Try again later.")
    if isinstance(error, TimeoutError):
        cause = f"did not answer within {account.timeout_seconds:g} seconds"
    elif isinstance(error, OSError) and not isinstance(error, ssl.SSLError):
        cause = "cannot be reached"
    else:
        cause = "broke off, or does not speak IMAP over TLS"
    return _TemporaryError(f"{server} {cause}. Check mail.host, mail.port and mail.security.")
