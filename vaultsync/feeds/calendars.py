"""Gets a calendar from its address or its file. The address is a secret, and is never shown."""

import datetime
import re
from pathlib import Path
from typing import cast
from urllib.parse import urljoin

from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.feeds.feed_client import Service
from vaultsync.feeds.feed_items import Category, Event
from vaultsync.feeds.ical import NoCalendarError, Reader, events_on
from vaultsync.settings.credentials import credential
from vaultsync.settings.feed_settings import Calendar, calendar_address

_MOST_REDIRECTS = 5


def events(
    name: str, calendar: Calendar, ignored: tuple[str, ...], now: datetime.datetime
) -> list[Event]:
    if sum(map(bool, (calendar.credential, calendar.url, calendar.file))) != 1:
        raise VaultError(
            f"The calendar {name} needs exactly one source. "
            f"Set one of credential, url and file under calendars.{name}."
        )
    setting = calendar.credential or f"calendars.{name}.{'url' if calendar.url else 'file'}"
    service = Service(f"The calendar {name}", setting, calendar)
    if calendar.file:
        with os_errors_explained():
            data = Path(calendar.file).read_bytes()
    else:
        data = _download(service, calendar.url or _secret_address(service, calendar.credential))
    reader = Reader(name, cast(Category, calendar.category), calendar.me, ignored)
    try:
        return events_on(now, data, reader)
    except NoCalendarError as error:
        raise VaultError(
            f"{service.name} {error}. Check that {setting} leads to a whole .ics file; in Google "
            'Calendar, that is the "Secret address in iCal format".'
        ) from None


def _secret_address(service: Service, name: str) -> str:
    try:
        return calendar_address(credential(name))
    except ValueError as wanted:
        raise VaultError(f"{service.name} has no address. Set {name} to {wanted}.") from None


def _download(service: Service, url: str) -> bytes:
    url = _over_https(url)
    for _ in range(_MOST_REDIRECTS + 1):
        reply = service.ask(url)
        if reply.status == 200:
            return reply.body
        if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
            raise service.refusal(reply)
        allowed = ("https://",) if url.lower().startswith("https:") else ("https://", "http://")
        with service.reading():
            url = _over_https(urljoin(url, reply.headers["location"]))
        if not url.lower().startswith(allowed):
            raise VaultError(
                f"{service.name} redirects to an address that is not HTTPS. "
                f"Check {service.setting}."
            )
    raise VaultError(f"{service.name} redirects too many times. Check {service.setting}.")


def _over_https(url: str) -> str:
    return re.sub(r"(?i)^webcals?:", "https:", url)
