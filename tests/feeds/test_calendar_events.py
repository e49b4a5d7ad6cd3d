from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.servers.feeds.calendars import event, ics

BERLIN, NEW_YORK = "Europe/Berlin", "America/New_York"
DAILY = "RRULE:FREQ=DAILY"


@pytest.fixture
def read(feeds_of, tmp_path):
    def run(data, day="2031-03-20", zone=BERLIN, vault="", later=False):
        (tmp_path / "a.ics").write_bytes(data)
        device = f"calendars:\n  A:\n    file: {tmp_path}/a.ics\n    me: Sam@example.org\n"
        now = datetime.fromisoformat(f"{day}T06:50").replace(tzinfo=ZoneInfo(zone))
        events = feeds_of(device, vault)["calendar A"](now)
        return [event for event in events if bool(event.day) == later]

    return run


def shown(events):
    return [
        f"{event.start:%d %H:%M}-{event.end:%d %H:%M} {event.title}" if event.start else event.title
        for event in events
    ]


def test_the_coming_days_are_kept_too(read):
    data = ics(event("Fair", "20310320", "20310323"), event("Far off", "20310601"))
    assert [event.day.day for event in read(data, later=True)] == [21, 22]


def test_what_touches_the_day(read):
    data = ics(
        event("Floating", "20310320T120000", None, "DURATION:PT45M"),
        event("Holiday", "20310320"),
        event("Fair", "20310310", "20310321"),
        event("Ended", "20310318", "20310320"),
        event("Tomorrow", "20310321", "20310322"),
        event("Birthday", "19800320", "19800321", "RRULE:FREQ=YEARLY"),
        event("Night train", "20310319T210000Z", "20310320T060000Z"),
        event("Until midnight", "20310319T220000", "20310320T000000", zone=BERLIN),
        event("At midnight", "20310320T000000", zone=BERLIN),
        event("Next midnight", "20310320T230000Z"),
        event("Long", "20310301T090000", None, "DURATION:P3W"),
    )
    assert shown(read(data)) == [
        "Birthday",
        "Fair",
        "Holiday",
        "01 09:00-22 09:00 Long",
        "19 22:00-20 07:00 Night train",
        "20 00:00-20 00:00 At midnight",
        "20 12:00-20 12:45 Floating",
    ]


@pytest.mark.parametrize(
    ("day", "zone", "wanted"),
    [
        ("2031-03-08", BERLIN, "08 15:00-08 15:30"),
        ("2031-03-09", BERLIN, "09 14:00-09 14:30"),
        ("2031-03-30", BERLIN, "30 15:00-30 15:30"),
        ("2031-10-26", BERLIN, "26 14:00-26 14:30"),
        ("2031-03-20", "Pacific/Kiritimati", "20 03:00-20 03:30"),
        ("2031-03-20", "Pacific/Pago_Pago", "20 02:00-20 02:30"),
    ],
)
def test_a_series_keeps_the_hour_of_its_own_zone(read, day, zone, wanted):
    call = event("Call", "20300101T090000", "20300101T093000", DAILY, zone=NEW_YORK)
    data = ics(call, event("Holiday", day.replace("-", "")))
    assert shown(read(data, day, zone)) == ["Holiday", f"{wanted} Call"]


def test_days_of_23_and_25_hours(read):
    data = ics(
        event("Skipped", "20310301T023000", "20310301T040000", f"{DAILY};COUNT=40", zone=BERLIN),
        event("Monday", "20310330T221500Z"),
        event("Second", "20311026T011500Z"),
        event("First", "20311026T004500Z"),
        event("Late", "20311026T224500Z"),
    )
    assert shown(read(data, "2031-03-30")) == ["30 03:30-30 04:00 Skipped"]
    assert [(event.title, f"{event.start:%H:%M%z}") for event in read(data, "2031-10-26")] == [
        ("First", "02:45+0200"),
        ("Second", "02:15+0100"),
        ("Late", "23:45+0100"),
    ]


def test_windows_and_custom_zones(read):
    custom = (
        "BEGIN:VTIMEZONE\r\nTZID:Customized Time Zone\r\nBEGIN:STANDARD\r\n"
        "DTSTART:16010101T000000\r\nTZOFFSETFROM:+0530\r\nTZOFFSETTO:+0530\r\n"
        "END:STANDARD\r\nEND:VTIMEZONE"
    )
    data = ics(
        custom,
        event("Outlook", "20310320T090000", zone="Pacific Standard Time"),
        event("Custom", "20310320T090000", zone="Customized Time Zone"),
    )
    assert shown(read(data)) == ["20 04:30-20 04:30 Custom", "20 17:00-20 17:00 Outlook"]


def override(day, start, *more):
    return event("Moved", start, None, f"RECURRENCE-ID:203103{day}T080000Z", *more, uid="Standup")


def test_overrides_and_exceptions(read):
    rule = (f"{DAILY};UNTIL=20310324T080000Z", f"EXDATE;TZID={BERLIN}:20310319T090000")
    series = event("Standup", "20310301T090000", None, *rule, "RDATE:20310420T100000Z", zone=BERLIN)
    data = ics(
        override(10, "20310320T150000Z"),
        series,
        override(20, "20310320T100000Z"),
        override(21, "20310321T080000Z", "STATUS:CANCELLED"),
        override(22, "20310322T080000Z", "ATTENDEE;PARTSTAT=DECLINED:mailto:sam@example.org"),
    )
    assert shown(read(data)) == ["20 11:00-20 11:00 Moved", "20 16:00-20 16:00 Moved"]
    assert [day for day in range(9, 27) if not read(data, f"2031-03-{day:02}")] == [
        *(10, 19, 21, 22, 25, 26)
    ]
    assert shown(read(data, "2031-04-20")) == ["20 12:00-20 12:00 Standup"]
    today, other = (event.id for event in read(data))
    assert today == read(ics(series))[0].id
    assert other == read(ics(series), "2031-03-10")[0].id != today


def test_a_moved_event_keeps_its_id_and_events_need_none(read):
    before, after = (read(ics(event("Call", f"20310320T{hour}0000Z"))) for hour in (10, 11))
    assert before[0].id == after[0].id
    data = ics(event("A", "20310320", uid="x"), event("B", "20310320", uid="x"))
    assert shown(read(data.replace(b"UID:x\r\n", b""))) == ["A", "B"]


def test_events_that_share_a_uid(read):
    first = event("A", "20310320", uid="x")
    assert shown(read(ics(first, first, event("B", "20310320", uid="x")))) == ["A", "B"]
    assert shown(read(ics(first, event("B", "20310320", None, "SEQUENCE:1", uid="x")))) == ["B"]


def test_cancelled_declined_and_noise_are_left_out(read):
    titles = ["Sleep", "😴 sleep (7h 10m)", "Sleep clinic", "[Hold] Focus", "H"]
    data = ics(
        "X-WR-CALNAME:sam@work.example",
        *(event(title, "20310320") for title in titles),
        event("Off", "20310320", None, "STATUS:CANCELLED"),
        event("No", "20310320", None, "ATTENDEE;PARTSTAT=DECLINED:MAILTO:SAM@work.example"),
        event("Yes", "20310320", None, "ATTENDEE;PARTSTAT=DECLINED:mailto:lee@work.example"),
    )
    assert shown(read(data)) == ["H", "Sleep clinic", "Yes", "[Hold] Focus"]
    own = 'feeds:\n  ignore_events: ["[hold]*", "*sleep *"]\n'
    assert shown(read(data, vault=own)) == ["H", "Sleep", "Yes"]


def test_place_and_people(read):
    more = [
        r"LOCATION:Room 4\, Main St\nBerlin",
        "ORGANIZER;CN=Maya Chen:mailto:maya@example.org",
        "ATTENDEE:mailto:maya@example.org",
        'ATTENDEE;CN="Lee, Jo":mailto:jo@example.org',
        "ATTENDEE:mailto:kim@example.org",
        "ATTENDEE;CN=Sam:mailto:sam@example.org",
        "ATTENDEE;CN=Room 4;CUTYPE=ROOM:mailto:room@example.org",
        "ATTENDEE;CN=Away;PARTSTAT=DECLINED:mailto:away@example.org",
    ]
    (found,) = read(ics(event("Review", "20310320T090000", None, *more)))
    assert found.place == "Room 4, Main St Berlin"
    assert found.people == ("Maya Chen", "Lee, Jo", "kim@example.org")


@pytest.mark.parametrize(
    "bad",
    [
        event("Bad", "20310301T090000", None, "RRULE:FREQ=SOMETIMES"),
        event("Bad", "20310301T090000", None, "RRULE:nonsense"),
        event("Bad", "20310301T090000", None, "RRULE FREQ=DAILY"),
        event("Bad", "20310301T090000", None, f"{DAILY};INTERVAL=0"),
        event("Bad", "20010301T090000", None, "RRULE:FREQ=SECONDLY"),
        event("Bad", "20310301T090000", None, DAILY, "EXDATE:never"),
        event("Bad", "20310320T090000", zone="Middle/Earth"),
        event("Bad", "20310320T090000", "tomorrow at 9"),
        event("Bad", "20311340T090000"),
        event("Bad", "20310320").replace("DTSTART;VALUE=DATE:", "DTSTART "),
    ],
)
def test_a_bad_series_is_named_and_the_rest_is_kept(read, bad):
    notice, good = shown(read(ics(bad, event("Good", "20310320T090000"))))
    assert notice.startswith("Could not be read, and may be today: Bad (")
    assert good == "20 09:00-20 09:00 Good"


@pytest.mark.parametrize(
    "line",
    [
        "RRULE:",
        "rrule: ",
        "EXDATE;TZID=UTC:",
        "RDATE:",
        "DTEND:",
        "DURATION:",
        "RECURRENCE-ID:",
        "DTEND;VALUE=DATE:20310320",
        "RRULE:FREQ=YEARLY;",
    ],
)
def test_a_property_that_says_nothing_is_passed_over(read, line):
    assert shown(read(ics(event("Vet", "20310320T090000Z", None, line)))) == [
        "20 10:00-20 10:00 Vet"
    ]


@pytest.mark.parametrize(
    ("start", "zone", "until"),
    [
        ("20310318T180000Z", None, "20310321"),
        ("20310318T180000", None, "20310321"),
        ("20310318T233000", NEW_YORK, "20310321"),
        ("20310318T003000", "Pacific/Auckland", "20310321"),
        ("20310318T180000", NEW_YORK, "20310321T180000"),
        ("20310318", None, "20310321"),
    ],
)
def test_a_series_includes_its_last_day_in_its_own_zone(read, start, zone, until):
    skipped = "EXDATE;VALUE=DATE:20310320"
    data = ics(event("Swim", start, None, f"{DAILY};UNTIL={until}", skipped, zone=zone))
    later = read(data, "2031-03-18", zone or "UTC", later=True)
    assert sorted(event.day.day for event in later) == [19, 21]


def test_a_bad_event_of_another_day_is_no_news(read):
    ended = event("Old", "20200101T090000", None, f"{DAILY};UNTIL=20210101", zone="Middle/Earth")
    assert read(ics(ended, event("Later", "20310601T090000", "soon"))) == []
    assert read(ics()) == []


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\r\n", "\n").rstrip().encode(),
        lambda text: text.replace("\r\n", "\r").encode(),
        lambda text: text.replace("\r\n", "\r\n\r\n").encode(),
        lambda text: text.replace("\r\n", "  \r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("Caf", "Ca\r\n f").encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: text.encode().replace(b"\xc3", b"\xc3\r\n "),
        lambda text: ics() + text.encode() * 2,
    ],
)
def test_files_as_they_are_saved(read, saved):
    data = ics(event("Café", "20300320T090000", "20300320T100000", DAILY, zone=NEW_YORK))
    assert shown(read(saved(data.decode()))) == ["20 14:00-20 15:00 Café"]
