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
