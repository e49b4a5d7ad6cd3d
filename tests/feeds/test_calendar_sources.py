from datetime import UTC, datetime

import pytest

from tests.helpers import tls_context
from tests.servers.feeds.calendars import CalendarServer, event, ics
from vaultsync.errors import VaultError
from vaultsync.settings.device import load_device

NOW = datetime(2031, 3, 20, 6, 50, tzinfo=UTC)
WHOLE = ics(event("Fair", "20310320"), event("Trip", "20310320"))


@pytest.fixture
def fetch(calendar, feeds_of):
    calendar.add("Standup", "20310320T090000Z")
    return lambda more="": feeds_of(calendar.settings + more)["calendar Work"](NOW)


@pytest.fixture
def secure(tmp_path, monkeypatch):
    context = tls_context(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    with CalendarServer(context).running() as server:
        server.add("Secure", "20310320")
        yield server


def test_each_calendar_is_a_feed(calendar, feeds_of, tmp_path):
    calendar.add("Standup", "20310320T090000Z")
    (tmp_path / "home.ics").write_bytes(ics(event("Fair", "20310320")))
    more = (
        f"  My home:\n    file: {tmp_path}/home.ics\n"
        f"  Shop:\n    url: {calendar.address}\n    category: side\n"
    )
    found = {name: event(NOW)[0] for name, event in feeds_of(calendar.settings + more).items()}
    assert {name: (event.title, event.category) for name, event in found.items()} == {
        "calendar Work": ("Standup", "work"),
        "calendar My home": ("Fair", "personal"),
        "calendar Shop": ("Standup", "side"),
    }
    assert calendar.secret not in repr(load_device())


def test_webcal_is_https_and_stays_so(calendar, secure, fetch, monkeypatch):
    monkeypatch.setenv("WORK_CALENDAR_URL", secure.address.replace("https", "webcal"))
    assert [event.title for event in fetch()] == ["Secure"]
    secure.answer(status=302, Location=calendar.address)
    with pytest.raises(VaultError, match="not HTTPS"):
        fetch()
    assert calendar.requests == []


def test_redirects_are_followed_but_not_for_ever(calendar, secure, fetch):
    calendar.answer(status=301, Location="/moved")
    calendar.answer(status=307, Location=secure.address)
    assert [event.title for event in fetch()] == ["Secure"]
    assert calendar.requests[1] == "GET /moved"
    for _ in range(6):
        calendar.answer(status=302, Location=calendar.path)
    with pytest.raises(VaultError, match="too many times"):
        fetch()


def test_passing_failures_are_tried_again(calendar, fetch):
    calendar.fail(429)
    assert [event.title for event in fetch()] == ["Standup"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda server: server.answer(), "is a web page"),
        (lambda server: server.answer(b""), "is empty"),
        (lambda server: server.answer(b"\0" * 99), "is not text"),
        (lambda server: server.answer(server.address.encode()), "is not iCalendar"),
        (lambda server: server.answer(WHOLE[:-20]), "is cut short"),
        (
            lambda server: server.answer(WHOLE.replace(b"END:VEVENT\r\n", b"", 1)),
            "END line is missing",
        ),
        (lambda server: server.answer(ics(server.secret)), "is broken"),
        (lambda server: server.answer(status=302, Location=f"http://[{server.secret}"), "Work"),
        (lambda server: server.fail(404), "HTTP 404. Check WORK_CALENDAR_URL"),
        (lambda server: server.fail(500), "HTTP 500"),
        (lambda server: server.hang(), "did not answer"),
    ],
)
def test_a_failure_is_an_error_without_the_address(calendar, fetch, traces, spoil, cause):
    spoil(calendar)
    seconds = 0.2 if cause == "did not answer" else 20
    with pytest.raises(VaultError, match=cause) as caught:
        fetch(f"    attempts: 1\n    timeout_seconds: {seconds}\n")
    assert calendar.secret not in traces(caught.value)


@pytest.mark.parametrize("value", ["", "ical/private-0123/basic.ics", "file:///private-0123.ics"])
def test_a_credential_that_is_no_address(fetch, monkeypatch, value):
    monkeypatch.setenv("WORK_CALENDAR_URL", value)
    with pytest.raises(VaultError, match="Set WORK_CALENDAR_URL to an address") as caught:
        fetch()
    assert "private" not in str(caught.value)


@pytest.mark.parametrize(
    "rest", [" X", " [X]", "\n  A: X", "\n  A:\n    url: X", "\n  A:\n    credential: X"]
)
def test_a_misplaced_address_is_not_shown(feeds_of, rest):
    with pytest.raises(VaultError, match=r"config.yaml:\d: calendars\S* cannot be that\. Make it"):
        feeds_of("calendars:" + rest.replace("X", "calendar.example/private-0123/basic.ics"))


def test_faults_in_the_settings_are_named(feeds_of, fetch, tmp_path):
    with pytest.raises(VaultError, match="exactly one source"):
        fetch(f"    file: {tmp_path}/a.ics\n")
    with pytest.raises(VaultError, match=r"calendars\.Work is set twice"):
        fetch("  Work:\n    category: side\n")
    with pytest.raises(VaultError, match=r"a\.ics: No such file"):
        feeds_of(f"calendars:\n  A:\n    file: {tmp_path}/a.ics\n    catgory: work\n")[
            "calendar A"
        ](NOW)
    assert "calendars.A.catgory" in load_device().warnings[0].message
