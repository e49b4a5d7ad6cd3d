"""Which of the morning's feeds this device has."""

import datetime
from collections.abc import Callable
from functools import partial

from vaultsync.feeds.items import Event, Todo, Unread, Weather
from vaultsync.settings.config import Settings
from vaultsync.settings.device import Device
from vaultsync.settings.feed_settings import Forecast, Mailbox

Fetch = Callable[[datetime.datetime], list[Todo] | list[Event] | Weather | Unread]
"""Takes the present moment in the vault's zone, and gives that day's data or raises VaultError."""


def configured(settings: Settings, device: Device) -> dict[str, Fetch]:
    """A feed that is half set up is listed too, so that its fetch says what is missing."""
    # Their libraries are slow to load, and every command loads the jobs.
    from vaultsync.feeds import calendars, mail, todoist, weather

    found: dict[str, Fetch] = {}
    if device.todoist.is_on:
        found["todoist"] = partial(todoist.due, device.todoist, settings.feeds.projects)
    for name, calendar in device.calendars:
        found[f"calendar {name}"] = partial(
            calendars.events, name, calendar, settings.feeds.ignore_events
        )
    if device.weather != Forecast():
        found["weather"] = partial(weather.forecast, device.weather)
    if device.mail != Mailbox():
        found["mail"] = partial(mail.unread, device.mail)
    return found
