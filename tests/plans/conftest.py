import itertools

import pytest

from tests.memory.episodes.conftest import clone

__all__ = ["clone"]

SETTINGS = "timezone: Europe/Berlin\nepisodes:\n  keep: true\n"


def origin(session, project=""):
    return {"host": "hermes", "session": session, "chat": {"platform": "cli"}, "project": project}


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
    sessions = itertools.count()

    def turn(text, project=""):
        vault.conversations.turn(origin(f"said {next(sessions)}", project), text, "All right.")

    return turn


@pytest.fixture
def ask(vault):
    """Gives the lines under "By date" that a new conversation gets."""
    sessions = itertools.count()

    def prompt(text, project=""):
        block = vault.conversations.prompt(origin(f"asked {next(sessions)}", project), text)
        lines = block.partition("By date:\n")[2].split("\n")
        return "\n".join(itertools.takewhile(lambda line: line.startswith("- "), lines))

    return prompt


def files_with(vault, word):
    files = (file for file in vault.root.rglob("*") if file.is_file())
    return [file for file in files if word.encode() in file.read_bytes().lower()]
