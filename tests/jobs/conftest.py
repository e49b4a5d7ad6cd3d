import pytest


@pytest.fixture
def at(monkeypatch):
    return lambda moment: monkeypatch.setenv("VAULTSYNC_NOW", moment)
