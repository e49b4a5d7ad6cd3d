import pytest


@pytest.fixture
def vault(vault_of, on_thursday):
    files = {
        "Areas/Home.md": "---\ntype: area\n---\n",
        "Areas/Health.md": "---\ntype: area\nprivate: true\n---\n",
        "Rooms/kitchen.md": "---\ntype: room\n---\n",
        "Rooms/family.md": "---\ntype: room\naudience: shared\n---\n",
    }
    return vault_of(files, "model: none\ntimezone: UTC")


@pytest.fixture
def at(monkeypatch):
    """Sets the clock: `at("10:05")`, on the vault's Thursday or on another `day` of its month."""
    return lambda time, day=20: monkeypatch.setenv("VAULTSYNC_NOW", f"2031-03-{day}T{time}")
