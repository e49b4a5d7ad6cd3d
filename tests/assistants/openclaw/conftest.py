import os

import pytest


@pytest.fixture(scope="module", autouse=True)
def _no_openclaw_of_the_user():
    with pytest.MonkeyPatch.context() as patch:
        for name in [key for key in os.environ if key.startswith("OPENCLAW_")]:
            patch.delenv(name)
        yield


@pytest.fixture
def state(tmp_path, monkeypatch):
    """OpenClaw's folder, in a home of the test's own."""
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".openclaw").mkdir()
    return tmp_path / ".openclaw"
