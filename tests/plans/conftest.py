import pytest

from tests.vault_helpers import lines_under, origin

SETTINGS = "timezone: Europe/Berlin\nepisodes:\n  keep: true\n"


@pytest.fixture(autouse=True)
def at(monkeypatch, telegram):
    """Sets the clock to a day of March 2026. It is Tuesday the 3rd until then."""
    telegram.configure()

    def set_time(day, time="10:00"):
        monkeypatch.setenv("VAULTSYNC_NOW", f"2026-03-{day:02}T{time}")

    set_time(3)
    return set_time


@pytest.fixture
def vault(vault_of):
    return vault_of({}, SETTINGS)


@pytest.fixture
def say(vault):
    return lambda text, project="": vault.conversations.turn(
        origin(None, project), text, "All right."
    )


@pytest.fixture
def ask(vault):
    """Gives the lines under "By date" that a new conversation gets."""

    def prompt(text, project=""):
        return lines_under("By date", vault.conversations.prompt(origin(None, project), text))

    return prompt
