import subprocess

import pytest

from vaultsync import Vault


@pytest.fixture
def erase():
    """Erases the sure matches on a device, or with `doubtful` all of them."""

    def run(device, what, doubtful=False):
        with Vault(device.root) as vault:
            matches = vault.erasing.find(what)
            return vault.erasing.erase([match for match in matches if match.sure or doubtful])

    return run


@pytest.fixture
def holding():
    """Returns the names of those folders that have the word in any git object, or in any file."""

    def run(word, *places):
        names = []
        for folder in (place.root if hasattr(place, "repo") else place for place in places):
            command = ["git", "-C", folder, "cat-file", "--batch-all-objects", "--batch"]
            found = [subprocess.run(command, capture_output=True, check=True).stdout]
            found += (bytes(file.relative_to(folder)) for file in folder.rglob("*"))
            found += (file.read_bytes() for file in folder.rglob("*") if file.is_file())
            names += [folder.name] * any(word.lower().encode() in data.lower() for data in found)
            subprocess.run(["git", "-C", folder, "fsck"], capture_output=True, check=True)
        return names

    return run
