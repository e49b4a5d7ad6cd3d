import pytest


@pytest.fixture
def at(monkeypatch):
    """Sets the clock: `at("10:05")`, on the vault's Thursday or on another `day` of its month."""
    return lambda time, day=20: monkeypatch.setenv("VAULTSYNC_NOW", f"2031-03-{day}T{time}")
