from datetime import datetime

import pytest

from vaultsync.store.repository import Repository
from vaultsync.store.sure_time import sure_time

ADOPTED = "2031-01-01T09:00"


@pytest.fixture
def _adopted():
    return []


@pytest.fixture
def on(monkeypatch, _adopted):
    """Sets the clock to a day, on which each vault has been in use earlier, so it is believed."""

    def move(day):
        for vault in _adopted:
            sure_time(Repository(vault.root), datetime.fromisoformat(f"{day}T08:00Z"))
        monkeypatch.setenv("VAULTSYNC_NOW", f"{day}T10:00")

    return move


@pytest.fixture
def hot_vault(vault_of, monkeypatch, on, _adopted):
    """A vault that was adopted on 2031-01-01, with the clock at 2031-03-20."""

    def adopt(files, cap=600, settings="", model="none"):
        monkeypatch.setenv("VAULTSYNC_NOW", ADOPTED)
        vault = vault_of(files, f"model: {model}\ntimezone: UTC\nhot:\n  cap: {cap}\n{settings}")
        _adopted.append(vault)
        on("2031-03-20")
        return vault

    return adopt


@pytest.fixture(scope="session")
def filler():
    """Old entries of 50 characters each, oldest first, that belong in context.md."""

    def lines(count, word="crate"):
        texts = (
            f"- 2030-01-{n + 1:02}: The {word} {n:02} stands in the loft" for n in range(count)
        )
        return "".join(f"{text:.<49}\n" for text in texts)

    return lines


@pytest.fixture(scope="session")
def read():
    """A file's text, or that of a living file by its role. A missing one is empty."""

    def text(vault, name):
        file = vault.root / (name if name.endswith(".md") else f"System/Assistant/{name}.md")
        return file.read_text() if file.exists() else ""

    return text
