import subprocess

import pytest


@pytest.fixture
def vault(vault_of):
    """It keeps no episodes, and so has no key until the screener makes one."""
    return vault_of({}, "model: none\ntimezone: Europe/Berlin\nepisodes:\n  keep: false\n")


@pytest.fixture
def leaks(caplog):
    """The places that hold a word in the clear: files, state, index, git's objects and the log."""

    def find(vault, *words):
        files = (file for file in vault.root.rglob("*") if file.is_file())
        places = {str(file.relative_to(vault.root)): file.read_bytes() for file in files}
        command = ["git", "-C", vault.root, "cat-file", "--batch", "--batch-all-objects"]
        places["git"] = subprocess.run(command, capture_output=True, check=True).stdout
        places["log"] = caplog.text.encode()
        return [
            (word, place)
            for place, data in places.items()
            for word in words
            if word.lower().encode() in place.lower().encode() + data.lower()
        ]

    return find
