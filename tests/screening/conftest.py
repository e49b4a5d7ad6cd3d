import pytest

from tests.vault_helpers import places_with


@pytest.fixture
def vault(vault_of):
    """It keeps no episodes, and so has no key until the screener makes one."""
    return vault_of({}, "model: none\ntimezone: Europe/Berlin\nepisodes:\n  keep: false\n")


@pytest.fixture
def leaks(caplog):
    """The places that hold a word in the clear, with the log."""

    def find(vault, *words):
        is_logged = any(word.lower() in caplog.text.lower() for word in words)
        return places_with(vault, *words) + ["the log"] * is_logged

    return find
