import pytest

from tests.memory.episodes.conftest import at  # noqa: F401
from tests.vault_helpers import lines_under, origin


@pytest.fixture
def vault(vault_of):
    return vault_of({}, "timezone: Europe/Berlin\nepisodes:\n  keep: true\n")


@pytest.fixture
def talk(vault, at):  # noqa: F811
    """One conversation on a day of January 2026: the user and the assistant, in turn."""

    def say(day, project, *texts, **changes):
        at("10:00", f"2026-01-{day:02}")
        for message, reply in zip(texts[::2], texts[1::2], strict=True):
            vault.conversations.turn(origin(f"{project} {day}", project), message, reply, **changes)
        at("14:00", "2026-01-28")

    return say


@pytest.fixture
def left_off(vault):
    """The section's lines for a message that opens a conversation."""

    def ask(message, project="", session="new"):
        block = vault.conversations.prompt(origin(session, project), message)
        return lines_under("Where the work was left", block)

    return ask
