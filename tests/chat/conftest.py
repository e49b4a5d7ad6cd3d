import pytest

NOTES = {
    "MEMORY.md": "# Memory\n\n- 2026-01-12: Never use emoji\n- 2026-01-13: The NAS is loud\n",
    "USER.md": "# User\n\n- 2026-01-12: Keeps bees on the roof\n",
    "Inbox/Boiler.md": "- 2026-01-20: The boiler was descaled by Ottoline\n",
    "Journal/Day.md": "- 2026-01-21: The boiler descaled itself in my dream of Zanzibar\n",
}


@pytest.fixture(autouse=True)
def device(tmp_path, own_config, save):
    return lambda text: save(tmp_path, {"config/vaultsync/config.yaml": text})


@pytest.fixture
def vault(vault_of):
    return vault_of(NOTES, "model: none\n")
