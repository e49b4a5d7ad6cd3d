"""A house with a hub and four rooms. Every wake-up goes through a real command into one file."""

import json

import pytest

from vaultsync.settings.device import config_file

HOUSE = {
    "Areas/Home.md": "---\ntype: area\nroom: home\n---\n",
    "Projects/Refit.md": "---\ntype: project\narea: '[[Areas/Home]]'\nroom: kitchen\n---\n",
    "Projects/Party.md": "---\ntype: project\narea: '[[Areas/Home]]'\nroom: family\n---\n",
    "Areas/Allotment.md": "---\ntype: area\nroom: garden\n---\n",
    "Rooms/hub.md": "---\naudience: owner\n---\n",
    "Rooms/home.md": "---\naudience: owner\n---\n",
    "Rooms/kitchen.md": "---\naudience: owner\n---\n",
    "Rooms/garden.md": "---\naudience: owner\n---\n",
    "Rooms/family.md": "---\naudience: shared\n---\n",
}
ROOMS = ("hub", "home", "kitchen", "garden", "family")


@pytest.fixture
def woken(tmp_path, monkeypatch):
    """Gives the room and the text of each wake-up since it was last called."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (file := tmp_path / "woken").touch()
    script = '{ echo "$VAULTSYNC_WAKE_ROOM"; cat; printf "\\0"; } >> "$0"'
    config_file().parent.mkdir(parents=True)
    command = json.dumps(["sh", "-c", script, str(file)])
    config_file().write_text(f"wake:\n  default:\n    command: {command}\n")

    def take():
        found = [
            tuple(record.rstrip("\n").split("\n", 1))
            for record in file.read_text().split("\0")[:-1]
        ]
        file.write_text("")
        return found

    return take


@pytest.fixture
def vault(vault_of, woken, on_thursday):
    """Each room has caught up."""
    vault = vault_of(HOUSE, "model: none\ntimezone: UTC\n")
    for room in ROOMS:
        assert vault.rooms.catchup(room).text == ""
    return vault


@pytest.fixture
def news(vault):
    """The lines of a room's catch-up."""
    return lambda room, on=vault, **more: [
        line.text for line in on.rooms.catchup(room, **more).news
    ]


@pytest.fixture
def say(vault):
    """The assistant's message."""
    return lambda room, text, **more: vault.rooms.post(room, text, speaker="assistant", **more)


@pytest.fixture
def at(monkeypatch):
    """Sets the clock: `at("10:05")`, on the vault's Thursday or on another `day` of its month."""
    return lambda time, day=20: monkeypatch.setenv("VAULTSYNC_NOW", f"2031-03-{day}T{time}")
