"""The morning's services on loopback. Each fixture has `.settings`, its part of the device's YAML.

def test_it(telegram, todoist, calendar, weather, mailbox):
    todoist.add("Send the report", due="2031-03-20", project="Work/Clients", priority=1)
    calendar.add("Standup", "20310320T090000", "20310320T091500", "RRULE:FREQ=DAILY")
    mailbox.add("Maya <maya@example.org>", "Lunch?")
    weather.fail(500)               # queues the answer to one request; see `Server`
    weather.down = True             # every request fails
    telegram.configure(todoist.settings + calendar.settings + weather.settings + mailbox.settings)

`.settings` ends inside the feed's own section, so `todoist.settings + "  write_back: true\\n"` adds
to it. A request that breaks the service's contract fails the test.
"""

import pytest

from tests.helpers import set_device_settings
from tests.servers.feeds.calendars import CalendarServer
from tests.servers.feeds.dovecot import dovecot, mailbox
from tests.servers.feeds.forecasts import WeatherServer
from tests.servers.feeds.tasks import TodoistServer
from vaultsync.feeds.readings import configured_feeds
from vaultsync.settings.config import parse_settings
from vaultsync.settings.device import load_device

__all__ = ["dovecot", "mailbox"]


@pytest.fixture
def todoist(monkeypatch):
    with TodoistServer().running() as server:
        monkeypatch.setenv("TODOIST_API_TOKEN", server.secret)
        yield server


@pytest.fixture
def calendar(monkeypatch):
    with CalendarServer().running() as server:
        monkeypatch.setenv("WORK_CALENDAR_URL", server.address)
        yield server


@pytest.fixture
def weather():
    with WeatherServer().running() as server:
        yield server


@pytest.fixture
def feeds_of(own_config):
    """The fetchers of these settings: `feeds_of(device_yaml, vault_yaml)["todoist"](now)`."""

    def read(device, vault=""):
        set_device_settings(device)
        return configured_feeds(parse_settings(vault), load_device())

    return read
