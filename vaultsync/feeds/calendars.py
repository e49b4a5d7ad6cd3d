"""Gets a calendar from its address or its file. The address is a secret, and is never shown."""

import datetime
import re
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.feeds.feed_client import FeedClient
from vaultsync.feeds.feed_items import Event, Fetch
from vaultsync.settings.config import Settings
from vaultsync.settings.credentials import credential
from vaultsync.settings.device import Device
from vaultsync.settings.feed_settings import Calendar, calendar_address

_MOST_REDIRECTS = 5


def fetchers(settings: Settings, device: Device) -> dict[str, Fetch]:
    return {
        f"calendar {name}": partial(_fetch, name, calendar, settings.feeds.ignore_events)
        for name, calendar in device.calendars
    }


def _fetch(
    name: str, calendar: Calendar, ignored: tuple[str, ...], now: datetime.datetime
) -> list[Event]:
    from vaultsync.feeds.ical import NoCalendarError, events_from

    if sum(map(bool, (calendar.credential, calendar.url, calendar.file))) != 1:
        raise VaultError(
            f"The calendar {name} needs exactly one source. "
            f"Set one of credential, url and file under calendars.{name}."
        )
    setting = calendar.credential or f"calendars.{name}.{'url' if calendar.url else 'file'}"
    client = FeedClient(f"The calendar {name}", setting, calendar)
    if calendar.file:
        with os_errors_explained():
            data = Path(calendar.file).read_bytes()
    else:
        data = _download(client, calendar.url)
    try:
        return events_from(now, data, name, calendar, ignored)
    except NoCalendarError as error:
        raise VaultError(
            f"{client.name} {error}. Check that {setting} leads to a whole .ics file; in Google "
            'Calendar, that is the "Secret address in iCal format".'
        ) from None


def _download(client: FeedClient, url: str) -> bytes:
    """With no `url`, the client's setting names the credential that holds it."""
    try:
        url = _over_https(url or calendar_address(credential(client.setting)))
    except ValueError as form:
        raise VaultError(f"{client.name} has no address. Set {client.setting} to {form}.") from None
    for _ in range(_MOST_REDIRECTS + 1):
        reply = client.request(url)
        if reply.status == 200:
            return reply.body
        if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
            raise client.status_error(reply)
        allowed = ("https://",) if url.lower().startswith("https:") else ("https://", "http://")
        with client.parsing():
            url = _over_https(urljoin(url, reply.headers["location"]))
        if not url.lower().startswith(allowed):
            raise VaultError(
                f"{client.name} redirects to an address that is not HTTPS. Check {client.setting}."
            )
    raise VaultError(f"{client.name} redirects too many times. Check {client.setting}.")


def _over_https(url: str) -> str:
    return re.sub(r"(?i)^webcals?:", "https:", url)
