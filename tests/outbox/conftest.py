import json

import pytest

from vaultsync.settings.device import config_file


@pytest.fixture
def vault(vault_of, on_thursday, own_config, monkeypatch):
    monkeypatch.delenv("CREDENTIALS_DIRECTORY", raising=False)
    config_file().parent.mkdir(parents=True)
    return vault_of({}, "model: none\ntimezone: UTC\n")


@pytest.fixture
def wake(vault):
    """Sets the hub's target: `wake(command=["true"])`."""

    def configure(**target):
        lines = (f"      {key}: {json.dumps(value)}\n" for key, value in target.items())
        config_file().write_text("wake:\n  rooms:\n    hub:\n" + "".join(lines))

    return configure


@pytest.fixture
def block(vault):
    return lambda text="No tiles": vault.rooms.post("kitchen", f"[blocked] {text}", speaker="bot")


@pytest.fixture
def unsent(vault):
    return lambda: [
        problem.message for problem in vault.status().problems if problem.kind == "wake-up"
    ]
