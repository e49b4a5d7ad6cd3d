import pytest

from tests.memory.facts.conftest import (  # noqa: F401
    _clone,
    _clones,
    converge,
    day,
    laptop,
    phone,
    vault,
)
from vaultsync import VaultError


@pytest.fixture
def all_readable():
    """All that the owner can read of some words, now and in the past, in lower case."""

    def run(device, words):
        found = [
            device.search(words),
            device.recall(words),
            device.history(limit=1000, episodes=True),
        ]
        found += [
            device.history(words, episodes=True),
            device.facts.list(),
            device.hot.show(),
            device.tasks.list(),
        ]
        found += [device.context("what did I say today?").lines, device.recover()]
        for path in {revision.path for revision in found[2]} | {
            n.path for n in device.notes.list()
        }:
            versions = device.notes.versions(path)
            found += [versions, *(device.note_at(path, v.commit) for v in versions[-1:])]
            try:
                found.append(device.notes.read(path))
            except VaultError:
                continue
        return repr([getattr(one, "text", one) for one in found]).lower()

    return run


@pytest.fixture
def on_disk():
    """The files that hold a word: notes, state and caches, but not git's own."""

    def run(device, word):
        files = (file for file in device.root.rglob("*") if file.is_file())
        own = (file for file in files if ".git" not in file.parts or "vaultsync" in file.parts)
        return [file.name for file in own if word.encode() in file.read_bytes().lower()]

    return run
