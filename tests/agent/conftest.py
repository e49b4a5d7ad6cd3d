import pytest

from vaultsync import Vault


@pytest.fixture
def root(tmp_path, git):
    root = Vault.init(tmp_path / "vault").root
    with (root / "vaultsync.yaml").open("a") as settings:
        settings.write("model: none\n")
    git(root, "commit", "-qam", "No model")
    return root
