import json
import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def device(tmp_path, monkeypatch, save):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return lambda text: save(tmp_path, {"config/vaultsync/config.yaml": text})


@pytest.fixture
def vault(vault_of):
    files = {
        "MEMORY.md": "# Memory\n\n- 2026-01-12: Never use emoji\n- 2026-01-13: The NAS is loud\n",
        "USER.md": "# User\n\n- 2026-01-12: Keeps bees on the roof\n",
        "Inbox/Boiler.md": "- 2026-01-20: The boiler was descaled by Ottoline\n",
        "Journal/Day.md": "- 2026-01-21: The boiler descaled itself in my dream of Zanzibar\n",
    }
    return vault_of(files, "model: none\n")


@pytest.fixture
def hook():
    """Runs `vaultsync hook` as a host does, and gives what it printed as JSON, if anything."""

    def run(root, event, *arguments):
        data = event if isinstance(event, bytes) else json.dumps(event).encode()
        patient = () if "--deadline" in arguments else ("--deadline", "120")
        command = [sys.executable, "-m", "vaultsync", "-C", root, "hook", *arguments, *patient]
        done = subprocess.run(command, input=data, capture_output=True)
        assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr
        return json.loads(done.stdout or "null")

    return run
