"""Settings that were emptied, cut short or deleted share nothing, and `init` brings them back."""

import pytest

from vaultsync import Vault, VaultError

HEAD = "format: 1\nmodel: none\n"
PRIVACY = "privacy:\n  private:\n    - Work/Pay\n    - Work/Reviews\n"
WHOLE = f"{HEAD}{PRIVACY}local_only: [Keys.md]\n"
NOTES = {"Work/Reviews/Ann.md": "Ann is often late.\n"}


def found(vault, audience="shared"):
    return [hit.path for hit in vault.search("often late", audience=audience)]


@pytest.fixture
def vault(vault_of, git, tmp_path):
    vault = vault_of(NOTES | {"vaultsync.yaml": WHOLE})
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote")
    git(vault.root, "remote", "add", "origin", str(tmp_path / "remote"))
    vault.sync()
    return vault


@pytest.mark.parametrize("left", ["", "\n", HEAD, WHOLE.partition("views")[0]])
def test_what_is_left_shares_nothing_and_is_not_synced(vault, save, git, left):
    save(vault.root, {"vaultsync.yaml": left, "Keys.md": "On this device only.\n"})
    for _ in ("before sync", "after sync"):
        with pytest.raises(VaultError, match="emptied or cut short"):
            found(vault)
        assert "cut short" in str(vault.sync().problems)
    assert found(vault, "owner") == [*NOTES]
    assert not vault.status().ok
    with pytest.raises(VaultError, match="cut short"):
        vault.episodes.on()
    assert git(vault.root, "show", "origin/main:vaultsync.yaml") == WHOLE
    assert "Keys.md" not in git(vault.root, "ls-files")
    Vault.init(vault.root).close()
    assert found(vault) == []
    assert vault.status().ok


@pytest.mark.parametrize("how", ["emptied", "deleted"])
def test_a_loss_that_was_pushed_shares_nothing_on_a_new_device(vault, git, tmp_path, how):
    file, clone = vault.root / "vaultsync.yaml", tmp_path / "clone"
    file.write_text("") if how == "emptied" else file.unlink()
    git(vault.root, "commit", "-qam", "Oops", "--no-verify")
    git(vault.root, "push", "-q", "--no-verify", "origin", "main")
    git(tmp_path, "clone", "-q", "remote", "clone")
    with pytest.raises(VaultError, match="vaultsync init"), Vault(clone) as second:
        found(second)
    with Vault.init(clone) as second:
        assert found(second) == []
        second.sync()
    assert git(tmp_path / "remote", "show", "main:vaultsync.yaml") == WHOLE


def test_an_emptied_file_loses_a_merge(vault, save, git, tmp_path):
    git(tmp_path, "clone", "-q", "remote", "clone")
    save(tmp_path / "clone", {"vaultsync.yaml": ""})
    git(tmp_path / "clone", "commit", "-qam", "Oops")
    git(tmp_path / "clone", "push", "-q")
    save(vault.root, {"vaultsync.yaml": f"{WHOLE}timezone: UTC\n"})
    vault.sync()
    assert found(vault) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (WHOLE, WHOLE.replace(PRIVACY, "")),
        (WHOLE, f"{HEAD}# Nothing is private now.\n"),
        (HEAD + PRIVACY, HEAD),
        (HEAD + PRIVACY, HEAD + PRIVACY.replace("    - Work/Reviews\n", "")),
    ],
)
def test_a_privacy_setting_can_be_taken_out(vault_of, save, before, after):
    vault = vault_of(NOTES | {"vaultsync.yaml": before})
    assert found(vault) == []
    save(vault.root, {"vaultsync.yaml": after})
    assert found(vault) == [*NOTES]
    assert vault.commit().paths == ["vaultsync.yaml"]
