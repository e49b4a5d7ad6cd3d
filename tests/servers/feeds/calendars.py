"""A calendar at a secret address, as Google serves one."""

from tests.servers.feeds.server import Server


def event(title, start, end=None, *more, uid=None, zone=None):
    """Times are as iCalendar writes them: 20310320, 20310320T090000 or 20310320T090000Z."""

    def timed(name, value):
        kind = ";VALUE=DATE" if len(value) == 8 else f";TZID={zone}" if zone else ""
        return f"{name}{kind}:{value}"

    times = [timed("DTSTART", start), *([timed("DTEND", end)] if end else [])]
    lines = [f"UID:{uid or title}", f"SUMMARY:{title}", *times, *more]
    return "\r\n".join(["BEGIN:VEVENT", *lines, "END:VEVENT"])


def ics(*parts):
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Loopback//EN", *parts, "END:VCALENDAR"]
    return "\r\n".join([*lines, ""]).encode()


class CalendarServer(Server):
    secret = "private-" + "9f8e7d6c" * 4
    path = f"/calendar/ical/sam%40example.org/{secret}/basic.ics"
    settings = "calendars:\n  Work:\n    credential: WORK_CALENDAR_URL\n    category: work\n"

    def __init__(self, tls=None):
        super().__init__(tls)
        self.address, self.events = self.url + self.path, []

    def add(self, *args, **options):
        self.events.append(event(*args, **options))

    def serve(self, handler, path, query):
        assert handler.command == "GET"
        if path == self.path:
            handler.send(200, ics("X-WR-CALNAME:sam@example.org", *self.events))
        else:
            handler.send(404, handler.quoted())
