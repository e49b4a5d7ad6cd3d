import pytest

from tests.agent.conftest import until
from tests.cli.conftest import cli, cli_json

__all__ = ["cli", "cli_json", "until"]


@pytest.fixture
def at(monkeypatch):
    return lambda moment: monkeypatch.setenv("VAULTSYNC_NOW", moment)
