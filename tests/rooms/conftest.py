"""A house with a hub and four rooms. Every wake-up goes through a real command into one file."""

import pytest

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
