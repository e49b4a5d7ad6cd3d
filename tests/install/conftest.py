import os

import pytest

from tests.jobs.conftest import at  # noqa: F401
from vaultsync import Vault


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VAULTSYNC_CONFIG_DIR", str(tmp_path / "config"))
    return tmp_path / "home"


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of({}, "model: none")


@pytest.fixture
def make(tmp_path, save):
    """Makes a vault whose name and place matter."""

    def run(name, settings="timezone: UTC\n", files=None):
        all_settings = f"format: 1\nmodel: none\n{settings}"
        save(tmp_path / name, {"vaultsync.yaml": all_settings, **(files or {})})
        return Vault.init(tmp_path / name)

    return run


@pytest.fixture
def add_program(tmp_path, monkeypatch, save):
    """Puts a script first on the PATH."""

    def run(name, script):
        save(tmp_path, {f"bin/{name}": script})
        (tmp_path / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")

    return run
