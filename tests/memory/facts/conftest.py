"""Facts cut across the layers, so they are tested through Vault and the command line."""

import datetime
import shutil
from contextlib import ExitStack

import pytest

from tests import vault_helpers
from vaultsync import Vault

START = datetime.date(2031, 3, 20)


@pytest.fixture(autouse=True)
def day(own_config, monkeypatch):
    """`day(5)` moves the clock to five days after the start. Each test has keys of its own."""

    def move(number):
        today = START + datetime.timedelta(number)
        monkeypatch.setenv("VAULTSYNC_NOW", f"{today}T10:00")
        return today

    move(0)
    return move


@pytest.fixture(scope="session")
def _clones(tmp_path_factory, git):
    folder = tmp_path_factory.mktemp("clones")
    git(folder, "init", "-q", "--bare", "--template=", "remote")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VAULTSYNC_NOW", f"{START}T09:00")
        with Vault.init(folder / "laptop") as vault:
            with (vault.root / "vaultsync.yaml").open("a") as settings:
                settings.write("model: none\n")
            git(vault.root, "remote", "add", "origin", "../remote")
            assert vault.sync().ok
    git(folder, "clone", "-q", "--template=", "remote", "phone")
    git(Vault.init(folder / "phone").root, "remote", "set-url", "origin", "../remote")
    return folder


@pytest.fixture
def _clone(_clones, tmp_path):
    shutil.copytree(_clones / "remote", tmp_path / "remote")
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(
            Vault(shutil.copytree(_clones / name, tmp_path / name))
        )


@pytest.fixture
def vault(_clone):
    """The starter vault, with a remote and no embedding model."""
    return _clone("laptop")


class Device:
    """A clone with a config folder, and so keys, of its own."""

    def __init__(self, vault, monkeypatch):
        self._vault, self._monkeypatch = vault, monkeypatch

    def __getattr__(self, name):
        self._monkeypatch.setenv("XDG_CONFIG_HOME", f"{self._vault.root}-config")
        return getattr(self._vault, name)


@pytest.fixture
def laptop(_clone, monkeypatch):
    return Device(_clone("laptop"), monkeypatch)


@pytest.fixture
def phone(_clone, monkeypatch):
    return Device(_clone("phone"), monkeypatch)


@pytest.fixture
def converge(laptop, phone):
    return lambda: vault_helpers.converge(laptop, phone)


@pytest.fixture
def texts():
    return lambda vault, **options: [fact.text for fact in vault.facts.list(**options)]


@pytest.fixture
def type_in():
    """Adds lines to a file of facts, as an editor would."""

    def run(vault, text, name="short-term"):
        (vault.root / "Facts").mkdir(exist_ok=True)
        with (vault.root / "Facts" / f"{name}.md").open("a", encoding="utf-8") as file:
            file.write(text)

    return run
