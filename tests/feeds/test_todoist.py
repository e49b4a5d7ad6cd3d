from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import pytest

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_items import Todo
from vaultsync.feeds.todoist import close_todo
from vaultsync.settings.device import load_device

NOW = datetime(2031, 3, 20, 6, 50, tzinfo=ZoneInfo("Pacific/Auckland"))
ONCE = "  attempts: 1\n"


@pytest.fixture
def fetch(todoist, feeds_of):
    return lambda more="", vault="": feeds_of(todoist.settings + more, vault)["todoist"](NOW)


def test_a_token_alone_switches_nothing_on(todoist, feeds_of):
    assert feeds_of("") == {}
    assert feeds_of(todoist.settings + "  enabled: false\n") == {}
    assert list(feeds_of("todoist:\n  enabled: true\n")) == ["todoist"]
    assert load_device().todoist.write_back is False


def test_what_is_due_comes_by_priority(todoist, fetch):
    late = todoist.add("Water the plants", "2031-03-17", recurring=True)
    urgent = todoist.add("Send the\nreport", "2031-03-20", "Work", priority=1)
    todoist.add("Tomorrow's", "2031-03-21")
    todoist.add("Some day")
    todoist.add("Done", "2031-03-20", checked=True)
    assert fetch() == [
        Todo(urgent, "Send the report", "work", "Work", 1, date(2031, 3, 20)),
        Todo(late, "Water the plants", "personal", "Inbox", 4, date(2031, 3, 17), None, True),
    ]


def test_every_page_of_tasks_and_projects_is_read(todoist, fetch):
    ids = {todoist.add(f"Task {n}", "2031-03-20", f"Work/Client {n % 210}") for n in range(401)}
    found = fetch()
    assert sorted(todo.id for todo in found) == sorted(ids)
    assert {todo.category for todo in found} == {"work"}
    assert len(todoist.requests) == 2 + 3


def test_the_nearest_mapped_project_decides(todoist, fetch):
    wanted = {
        "💼 ACME/Clients/Big": "work",
        "💼 ACME/Lunches": "personal",
        "💼 ACME/Lunches/Fridays": "personal",
        "Home/Etsy/Orders": "side",
        "Home/Admin": "personal",
        "Office/Admin": "work",
        "Office": "personal",
        "Renamed": "side",
    }
    for path in wanted:
        todoist.add(path, "2031-03-20", path)
    vault = (
        "feeds:\n  projects:\n    work: [acme, Office/Admin]\n    personal: Lunches\n"
        f"    side: [Etsy, {todoist.project('Renamed')}]\n"
    )
    assert {todo.text: todo.category for todo in fetch(vault=vault)} == wanted


def test_dues_are_in_the_vaults_zone(todoist, fetch):
    todoist.add("UTC, yesterday there", "2031-03-19T20:00:00Z")
    todoist.add("UTC, tomorrow here", "2031-03-20T11:00:00.000000Z")
    todoist.add("Floating", "2031-03-20T23:30:00")
    todoist.add("Deadline", "2031-04-01", deadline={"date": "2031-03-19"})
    todoist.add("Recurs", "2031-04-01", recurring=True, deadline={"date": "2031-03-19"})
    todoist.add("Only a deadline", deadline={"date": "2031-03-20"})
    assert {todo.text: (todo.due.day, todo.at) for todo in fetch()} == {
        "UTC, yesterday there": (20, time(9)),
        "Floating": (20, time(23, 30)),
        "Deadline": (19, None),
        "Only a deadline": (20, None),
    }


def test_a_secret_in_a_task_is_masked(todoist, fetch):
    key = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    todoist.add(f"Rotate {key}", "2031-03-20")
    (found,) = fetch()
    assert found.text.startswith("Rotate ") and key not in found.text


def test_passing_failures_are_waited_out(todoist, fetch):
    todoist.add("Call", "2031-03-20")
    todoist.fail(429, 200, 503)
    assert [todo.text for todo in fetch()] == ["Call"]


@pytest.mark.parametrize("pause", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_pause_is_reported_at_once(todoist, fetch, pause):
    todoist.answer(status=429, Retry_After=pause)
    with pytest.raises(VaultError, match=r"too many requests.*Try again in \d+ seconds"):
        fetch()
    assert len(todoist.requests) == 1


def test_attempts_are_bounded(todoist, fetch):
    todoist.down = True
    with pytest.raises(VaultError, match="Todoist failed with HTTP 500"):
        fetch("  attempts: 2\n")
    assert len(todoist.requests) == 2


def test_a_server_that_hangs_is_given_up(todoist, fetch):
    todoist.hang()
    with pytest.raises(VaultError, match=r"did not answer within 0\.2 seconds"):
        fetch(ONCE + "  timeout_seconds: 0.2\n")


def test_a_failed_page_gives_no_partial_list(todoist, fetch):
    for n in range(201):
        todoist.add(f"Task {n}", "2031-03-20")
    todoist.fail(200, 200, 500)
    with pytest.raises(VaultError, match="HTTP 500"):
        fetch(ONCE)


def test_pages_that_go_round_are_an_error(todoist, fetch):
    for _ in range(2):
        todoist.answer({"results": [], "next_cursor": "same"})
    with pytest.raises(VaultError, match="do not come to an end"):
        fetch()


@pytest.mark.parametrize(
    "body",
    [
        b"<html>Sign in</html>",
        b"",
        b'{"results": [',
        [],
        {"error": "Busy"},
        {"results": []},
        {"results": {}, "next_cursor": None},
        {"results": [{"id": "1", "due": {"date": "soon"}}], "next_cursor": None},
    ],
)
def test_broken_data_is_never_an_empty_day(todoist, fetch, body):
    todoist.fail(200)
    todoist.answer(body)
    with pytest.raises(VaultError, match=r"Todoist sent .*todoist\.url"):
        fetch()


@pytest.mark.parametrize("status", [302, 400, 401, 403, 404, 500])
def test_the_token_is_in_no_error_or_log(todoist, fetch, traces, status):
    todoist.answer(todoist.secret.encode(), status, Location=f"{todoist.url}/{todoist.secret}")
    with pytest.raises(VaultError, match=str(status)) as caught:
        fetch(ONCE)
    assert todoist.secret not in traces(caught.value)
    assert len(todoist.requests) == 1


@pytest.mark.parametrize("token", ["", "wrong", "Bearer abc", "täken"])
def test_a_bad_token_names_its_variable(fetch, monkeypatch, token):
    monkeypatch.setenv("TODOIST_API_TOKEN", token)
    with pytest.raises(VaultError, match="Set TODOIST_API_TOKEN"):
        fetch()


def test_a_task_is_closed_once_and_may_be_gone(todoist, fetch):
    task = todoist.add("Call", "2031-03-20")
    assert len(fetch()) == 1
    todoist.fail(429, retry_after=0)
    close_todo(load_device().todoist, task)
    close_todo(load_device().todoist, task)
    assert (todoist.closed, fetch()) == ([task], [])


def test_a_close_that_may_have_arrived_is_not_repeated(todoist, feeds_of):
    feeds_of(todoist.settings)
    task = todoist.add("Water", "2031-03-20", recurring=True)
    todoist.fail(502)
    with pytest.raises(VaultError, match="HTTP 502"):
        close_todo(load_device().todoist, task)
    todoist.answer()
    with pytest.raises(VaultError, match="web page"):
        close_todo(load_device().todoist, task)
    assert (len(todoist.requests), todoist.closed) == (2, [])
