import pytest

from vaultsync import VaultError
from vaultsync.settings.device import config_folder, load_device


@pytest.fixture
def config(tmp_path, monkeypatch, save):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    return lambda data: save(tmp_path, {"vaultsync/config.yaml": data})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_is_read_however_it_was_saved(config, encoding):
    config("agent:\r\n  polling: Yes\r\n  settle_seconds: 0.5".encode(encoding))
    agent = load_device().agent
    assert (agent.polling, agent.settle_seconds, agent.sync_seconds) == (True, 0.5, 60)


def test_a_bad_value_and_an_unknown_name_are_told_with_their_line(config):
    config("agent:\n  poling: true\n")
    [warning] = load_device().warnings
    assert (warning.line, warning.remedy[:23]) == (2, "Did you mean 'polling'?")
    config("\nagent:\n  sync_seconds: nan\n")
    with pytest.raises(VaultError, match=r"config\.yaml:3: agent\.sync_seconds .* from 1 to"):
        load_device()


@pytest.mark.parametrize("section", ["llm", "telegram", "todoist", "weather"])
@pytest.mark.parametrize("url", ["http://example.org:99999", "https://me:pw@example.org"])
def test_every_address_is_checked_alike(config, section, url):
    config(f"{section}:\n  url: {url}\n")
    with pytest.raises(VaultError, match=f"{section}.url cannot be that. Make it an address like"):
        load_device()


def test_a_mac_uses_the_usual_folder_unless_its_keys_are_in_the_library(
    tmp_path, monkeypatch, save
):
    usual, library = ".config/vaultsync", "Library/Application Support/vaultsync"
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("sys.platform", "darwin")
    assert (config_folder(), load_device().warnings) == (tmp_path / usual, ())
    save(tmp_path, {f"{library}/config.yaml": "", f"{usual}/secrets.env": ""})
    assert config_folder() == tmp_path / usual
    assert f"{library} is not read" in load_device().warnings[0].message
    save(tmp_path, {f"{library}/keys/k1.key": ""})
    assert config_folder() == tmp_path / library
    assert f"{usual} is not read" in load_device().warnings[0].message
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "chosen"))
    assert (config_folder(), load_device().warnings) == (tmp_path / "chosen/vaultsync", ())
