"""Unread mail by IMAP. The folder is opened read-only, and only headers are fetched."""

import datetime
import imaplib
import ssl
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from email.errors import MessageError

from imap_tools import BaseMailBox, MailBox, MailBoxStartTls, MailMessage
from imap_tools.errors import ImapToolsError, MailboxFolderSelectError, MailboxLoginError

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_client import pause_after
from vaultsync.feeds.feed_items import Mail, UnreadMail, clean_line
from vaultsync.settings.credentials import credential
from vaultsync.settings.feed_settings import Mailbox

PASSWORD = "IMAP_PASSWORD"
_WHERE = "Check mail.host, mail.port and mail.security."


class _PassingError(VaultError):
    """Another attempt may succeed."""


def unread(account: Mailbox, now: datetime.datetime) -> UnreadMail:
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
        with suppress(_PassingError):
            return _in_time(account, password, trust)
        time.sleep(pause_after(attempt))
    return _in_time(account, password, trust)


def _in_time(account: Mailbox, password: str, trust: ssl.SSLContext) -> UnreadMail:
    """A socket's timeout starts anew with each byte, so the deadline is kept from outside."""
    outcome: Future[UnreadMail] = Future()

    def run() -> None:
        try:
            outcome.set_result(_read(account, password, trust))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="vaultsync-mail", daemon=True).start()
    try:
        return outcome.result(account.timeout_seconds)
    except (OSError, ValueError, imaplib.IMAP4.error, ImapToolsError) as error:
        failure = _explained(error, account)
    # Raised out here, it has no link to the library's error, which may quote the login.
    raise failure


def _read(account: Mailbox, password: str, trust: ssl.SSLContext) -> UnreadMail:
    kind, port = (MailBox, 993) if account.security == "tls" else (MailBoxStartTls, 143)
    box: BaseMailBox = kind(
        account.host, account.port or port, timeout=account.timeout_seconds, ssl_context=trust
    )
    try:
        login = box.login if (account.user + password).isascii() else box.login_utf8
        try:
            login(account.user, password, initial_folder=None)
        except imaplib.IMAP4.abort:
            raise
        except imaplib.IMAP4.error as error:
            raise MailboxLoginError(("NO", [str(error)]), "OK") from None
        box.folder.set(account.folder, readonly=True)
        uids = sorted(box.uids("UNSEEN UNDELETED", charset=None), key=int, reverse=True)
        wanted = uids[: account.newest]
        # With no uid, the library would fetch the whole folder.
        found = box.fetch(uid_list=wanted, mark_seen=False, headers_only=True) if wanted else ()
        return UnreadMail(len(uids), tuple(map(_mail, found)))
    finally:
        with suppress(OSError, imaplib.IMAP4.error):
            box.client.shutdown()


def _mail(message: MailMessage) -> Mail:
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


def _explained(error: Exception, account: Mailbox) -> VaultError:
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
    if isinstance(error, TimeoutError):
        seconds = account.timeout_seconds
        return _PassingError(f"{server} did not answer within {seconds:g} seconds. {_WHERE}")
    if isinstance(error, ImapToolsError):
        return _PassingError(f"{server} failed. Try again later.")
    if isinstance(error, OSError) and not isinstance(error, ssl.SSLError):
        return _PassingError(f"{server} cannot be reached. {_WHERE}")
    return _PassingError(f"{server} broke off, or does not speak IMAP over TLS. {_WHERE}")
