import pytest

from vaultsync.settings.device import config_file


@pytest.fixture
def vault(vault_of, on_thursday):
    files = {
        "Areas/Home.md": "---\nroom: home\nstands: The boiler is serviced\n---\n",
        "Areas/Money.md": "# Money\n",
        "Areas/Health.md": "---\nprivate: true\nstands: Biopsy booked\n---\n",
        "Projects/Refit.md": '---\nareas: ["[[Areas/Home]]", Money]\nroom: kitchen\n---\n',
        "Rooms/kitchen.md": "---\ntype: room\n---\n",
        "Rooms/family.md": "---\ntype: room\naudience: shared\n---\n",
    }
    return vault_of(files, "model: none\ntimezone: UTC")


@pytest.fixture
def woken(woken):
    """Links open SilverBullet."""
    with config_file().open("a") as settings:
        settings.write("links:\n  open: silverbullet\n  url: https://notes.example.org\n")
    return woken
